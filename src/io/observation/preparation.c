// What is done to samples between their files and their user, and the readings that it needs beforehand.
#include "core/interval.h"
#include "core/progress.h"
#include "io/observation/observation.h"

#include <math.h>

typedef struct reading {
    const gfold_observation *observation;
    gfold_observed_part *part;
    gfold_scans *scans; // gathers these, or else the part's continuum
    const char *need;
    const gfold_channel_ranges *line_free;
    const gfold_observer *observer;
    gfold_progress progress;
} reading;

void gfold_observation_rephase(const gfold_observation *observation, const gfold_observed_part *part,
                               bool averaged, gfold_visibility_batch *batch) {
    if (averaged == observation->info.is_mosaic) {
        gfold_rephasing_apply(&part->rephasing, part->file.header.has_w, batch);
    }
}

static gfold_status gather(void *user, gfold_visibility_batch *batch) {
    reading *work = user;
    gfold_observed_part *part = work->part;
    if (work->scans != NULL) {
        GFOLD_CHECK(gfold_scans_add(work->scans, batch, part->file.path, work->need));
    } else {
        gfold_observation_rephase(work->observation, part, false, batch);
        GFOLD_CHECK(gfold_continuum_add(&part->continuum, work->line_free, batch));
    }
    work->progress.done += (int64_t)batch->count;
    return gfold_report(work->observer, work->progress);
}

static gfold_status check_line_free(const gfold_visibility_file *file, const gfold_channel_ranges *line_free,
                                    int order) {
    uint64_t count = 0;
    for (const gfold_channel_selection *range = line_free->ranges;
         range < line_free->ranges + line_free->count; range++) {
        if (range->last >= (uint32_t)file->header.channels) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "%s has channels 0 to %d, and --line-free names channel %u; count as --channels does",
                file->path, file->header.channels - 1, (unsigned)range->last);
        }
        count += range->last - range->first + 1;
    }
    return count > (uint64_t)order
               ? GFOLD_OK
               : GFOLD_FAIL(
                     GFOLD_ERROR_ARGUMENT,
                     "--continuum-order %d needs at least %d line-free channels; lower it, or name more",
                     order, order + 1);
}

static gfold_status fit_continua(gfold_observation *observation, const gfold_observer *observer) {
    const int order = observation->options.continuum_order;
    gfold_channel_ranges line_free;
    GFOLD_CHECK(gfold_parse_line_free(observation->options.line_free, &line_free));
    reading work = {.observation = observation,
                    .line_free = &line_free,
                    .observer = observer,
                    .progress = {.unit = "visibility", .loss = NAN}};
    for (work.part = observation->parts; work.part < observation->parts + observation->info.files;
         work.part++) {
        gfold_visibility_file *file = &work.part->file;
        GFOLD_CHECK(check_line_free(file, &line_free, order));
        work.part->continuum =
            (gfold_continuum){.frequency = file->header.frequency, .terms = (size_t)order + 1};
        // The line-free channels need not be among those that are imaged.
        GFOLD_CHECK(
            gfold_visibility_file_read(file, (gfold_channel_selection){0, UINT32_MAX, false}, gather, &work));
        gfold_continuum_solve(&work.part->continuum);
    }
    return GFOLD_OK;
}

static gfold_status find_scans(gfold_observation *observation, const char *need,
                               const gfold_observer *observer) {
    GFOLD_CHECK(gfold_observation_read_origins(observation, observer));
    reading work = {.need = need, .observer = observer, .progress = {.unit = "visibility", .loss = NAN}};
    gfold_observed_part *parts = observation->parts;
    for (size_t i = 0; i < observation->info.files; i++) {
        gfold_scans_release(&parts[i].scans);
        work.part = &parts[i];
        work.scans = &parts[parts[i].first].scans;
        // This reading must leave the counts that the passes keep.
        gfold_visibility_file file = parts[i].file;
        file.origins = observation->origins;
        GFOLD_CHECK(gfold_visibility_file_read(&file, observation->selection, gather, &work));
    }
    for (size_t i = 0; i < observation->info.files; i++) {
        gfold_scans_sort(&parts[i].scans);
    }
    return GFOLD_OK;
}

gfold_status gfold_observation_prepare(gfold_observation *observation, const gfold_observer *observer) {
    const gfold_observation_options *options = &observation->options;
    double seconds = 0;
    GFOLD_CHECK(options->average[0] != '\0' ? gfold_parse_interval("average", options->average, &seconds)
                                            : GFOLD_OK);
    GFOLD_CHECK(options->line_free[0] != '\0' ? fit_continua(observation, observer) : GFOLD_OK);
    GFOLD_CHECK(seconds > 0 ? find_scans(observation, "--average", observer) : GFOLD_OK);
    for (size_t i = 0; seconds > 0 && i < observation->info.files; i++) {
        GFOLD_CHECK(gfold_scans_cut(&observation->parts[i].scans, seconds, &observation->parts[i].averages));
    }
    observation->average = seconds;
    return GFOLD_OK;
}

gfold_status gfold_observation_find_intervals(gfold_observation *observation, double seconds,
                                              const gfold_observer *observer) {
    GFOLD_REQUIRE(observation != NULL && seconds > 0 && observation->intervals == NULL);
    GFOLD_CHECK(observation->average == 0 ? find_scans(observation, "--selfcal", observer) : GFOLD_OK);
    size_t count = 0;
    for (size_t i = 0; i < observation->info.files; i++) {
        gfold_time_bins *bins = &observation->parts[i].intervals;
        gfold_time_bins_release(bins);
        GFOLD_CHECK(gfold_scans_cut(&observation->parts[i].scans, seconds, bins));
        bins->first = count;
        count += bins->count;
    }
    GFOLD_CHECK(GFOLD_NEW(observation->intervals, count));
    for (size_t i = 0; i < observation->info.files; i++) {
        const gfold_time_bins *bins = &observation->parts[i].intervals;
        for (size_t bin = 0; bin < bins->count; bin++) {
            observation->intervals[bins->first + bin] = (gfold_solution_interval){bins->bins[bin].time, i};
        }
    }
    observation->info.intervals = observation->intervals;
    observation->info.interval_count = count;
    return GFOLD_OK;
}

gfold_status gfold_observation_apply_gains(gfold_observation *observation, const gfold_gain *gains,
                                           size_t count, const gfold_observer *observer) {
    GFOLD_REQUIRE(observation != NULL && observation->intervals != NULL && (gains != NULL || count == 0));
    gfold_key_index_clear(&observation->gain_index);
    free(observation->gains);
    observation->gains = NULL;
    GFOLD_CHECK(count > 0 ? GFOLD_NEW(observation->gains, count) : GFOLD_OK);
    for (size_t i = 0; i < count; i++) {
        const gfold_gain *gain = &gains[i];
        size_t index = 0;
        GFOLD_CHECK(
            gfold_key_include(&observation->gain_index, (gfold_key){gain->interval, gain->station}, &index));
        observation->gains[index] = *gain;
    }
    return gfold_observation_summarise(observation, observer);
}

static gfold_gain find_gain(const gfold_observation *observation, uint32_t interval, uint32_t station) {
    const size_t index = gfold_key_find(&observation->gain_index, (gfold_key){interval, station});
    return index != SIZE_MAX ? observation->gains[index] : (gfold_gain){0};
}

static void divide_by_gains(gfold_gain a, gfold_gain b, gfold_visibility_batch *batch, size_t i) {
    const double re = a.re * b.re + a.im * b.im;
    const double im = a.im * b.re - a.re * b.im;
    const double square = re * re + im * im;
    if (!isnormal(square)) {
        batch->weight[i] = 0;
        return;
    }
    const double measured = batch->re[i];
    batch->re[i] = (measured * re + batch->im[i] * im) / square;
    batch->im[i] = (batch->im[i] * re - measured * im) / square;
    batch->weight[i] *= square;
}

void gfold_observation_finish_batch(const gfold_observation *observation, const gfold_observed_part *part,
                                    const uint32_t *intervals, gfold_visibility_batch *batch) {
    const double floor = observation->options.error_floor;
    gfold_observation_rephase(observation, part, true, batch);
    for (size_t i = 0; floor > 0 && i < batch->count; i++) {
        const double power = batch->re[i] * batch->re[i] + batch->im[i] * batch->im[i];
        batch->weight[i] = batch->weight[i] > 0 ? 1 / (1 / batch->weight[i] + floor * floor * power) : 0;
    }
    for (size_t i = 0; intervals != NULL && observation->gains != NULL && i < batch->count; i++) {
        divide_by_gains(find_gain(observation, intervals[i], batch->origins->station[0][i]),
                        find_gain(observation, intervals[i], batch->origins->station[1][i]), batch, i);
    }
    for (size_t i = 0; observation->keeps_pointings && i < batch->count; i++) {
        batch->channel[i] = batch->channel[i] * (uint32_t)observation->info.pointing_count + part->pointing;
    }
}
