// Passes over an observation's files: to summarise, to measure the scatter, and to grid.
#include "core/memory.h"
#include "core/progress.h"
#include "core/sized.h"
#include "io/observation/observation.h"

#include <math.h>

// Weights get a warning where the scatter is this far from what they state, over enough cells to tell.
static const double SCATTER_TOLERANCE = 1.2;
enum {
    CELLS_TO_JUDGE = 20
};

typedef struct pass {
    gfold_status (*visit)(void *user, const gfold_visibilities *block); // optional
    void *user;
    const gfold_image_grid *scatter_grid; // measures each file's scatter, unless NULL
    gfold_origins *origins;               // reads them, unless NULL or the observation has its own
    const gfold_observer *observer;
    bool lends; // `visit` is a caller's

    gfold_observation *observation;
    gfold_observed_part *part;
    gfold_pair_filter *pairs;
    gfold_scatter_meter *meter;
    gfold_averager averager;
    uint32_t *numbers; // for each sample of a batch: its moment among the scans, and then its interval
    gfold_progress progress;
} pass;

static gfold_visibilities block_of(const gfold_visibility_batch *batch) {
    return (gfold_visibilities){.size = sizeof(gfold_visibilities),
                                .count = batch->count,
                                .u = batch->u,
                                .v = batch->v,
                                .re = batch->re,
                                .im = batch->im,
                                .weight = batch->weight,
                                .channel = batch->channel};
}

static const gfold_observed_part *first_of_file(const pass *work) {
    return &work->observation->parts[work->part->first];
}

static gfold_status deliver(pass *work, gfold_visibility_batch *batch) {
    const gfold_time_bins *bins = &first_of_file(work)->intervals;
    uint32_t *intervals = work->observation->intervals != NULL ? work->numbers : NULL;
    for (size_t i = 0; intervals != NULL && i < batch->count; i++) {
        intervals[i] =
            batch->weight[i] > 0 ? (uint32_t)bins->first + bins->bin_of[intervals[i]] : GFOLD_UNKNOWN_ORIGIN;
    }
    gfold_observation_finish_batch(work->observation, work->part, intervals, batch);
    gfold_visibilities block = block_of(batch);
    block.size = work->lends ? GFOLD_FIRST_SIZE(gfold_visibilities) : sizeof block;
    block.interval = intervals;
    if (batch->origins != NULL) {
        gfold_origins_lend(batch->origins, &block);
    }
    return work->visit != NULL && block.count > 0 ? work->visit(work->user, &block) : GFOLD_OK;
}

static gfold_status find_moments(pass *work, const gfold_visibility_batch *batch) {
    for (size_t i = 0; work->observation->intervals != NULL && i < batch->count; i++) {
        size_t moment = 0;
        GFOLD_CHECK(batch->weight[i] > 0
                        ? gfold_scans_find(&first_of_file(work)->scans, batch->origins->time[i],
                                           work->part->file.path, &moment)
                        : GFOLD_OK);
        work->numbers[i] = (uint32_t)moment;
    }
    return GFOLD_OK;
}

static size_t count_usable(const gfold_visibility_batch *batch) {
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        count += batch->weight[i] > 0;
    }
    return count;
}

static gfold_status take_batch(void *user, gfold_visibility_batch *batch) {
    pass *work = user;
    gfold_visibility_file *file = &work->part->file;
    const gfold_visibilities block = block_of(batch);
    gfold_observation_rephase(work->observation, work->part, false, batch);
    const size_t unsolved = gfold_continuum_subtract(&work->part->continuum, batch);
    work->part->without_continuum += unsolved;
    file->shown.visibilities -= unsolved;
    file->flagged += unsolved;
    if (work->pairs != NULL) {
        const size_t usable = count_usable(batch);
        GFOLD_CHECK(gfold_pair_filter_apply(work->pairs, &block, batch->weight));
        work->observation->info.mirrors += usable - count_usable(batch);
    }
    if (work->meter != NULL) {
        GFOLD_CHECK(gfold_scatter_meter_add(work->meter, &block));
    }
    if (work->observation->average > 0) {
        GFOLD_CHECK(gfold_averager_add(&work->averager, batch));
    } else {
        GFOLD_CHECK(find_moments(work, batch));
        GFOLD_CHECK(deliver(work, batch));
    }
    work->progress.done += (int64_t)block.count;
    return gfold_report(work->observer, work->progress);
}

static gfold_status deliver_averages(pass *work) {
    gfold_status status = GFOLD_OK;
    gfold_visibility_batch *batch = NULL;
    GFOLD_CHECK(GFOLD_NEW(batch, 1));
    batch->origins = work->observation->origins;
    do {
        gfold_averager_take(&work->averager, batch, work->numbers, &work->observation->averaging_loss);
        GFOLD_TRY(deliver(work, batch));
        GFOLD_TRY(gfold_report(work->observer, work->progress));
    } while (batch->count > 0);
done:
    free(batch);
    return status;
}

// The meter saw scaled weights; what is kept is against the stated ones.
static gfold_status keep_scatter(gfold_visibility_file *file, const gfold_scatter_meter *meter) {
    GFOLD_CHECK(gfold_scatter_meter_read(meter, &file->scatter, sizeof file->scatter));
    file->scatter.re *= file->shown.sigma_scale;
    file->scatter.im *= file->shown.sigma_scale;
    file->scatter.sigma_scale *= file->shown.sigma_scale;
    file->scatter.noise_scale *= file->shown.sigma_scale;
    file->shown.scatter = &file->scatter;
    return GFOLD_OK;
}

static gfold_status read_part(pass *work) {
    gfold_status status = GFOLD_OK;
    gfold_observation *observation = work->observation;
    gfold_visibility_file *file = &work->part->file;
    const gfold_observed_part *first = first_of_file(work);
    work->averager = (gfold_averager){.path = file->path, .scans = &first->scans, .bins = &first->averages};
    work->part->without_continuum = 0;
    GFOLD_TRY(work->scatter_grid != NULL ? gfold_scatter_meter_create(*work->scatter_grid, &work->meter)
                                         : GFOLD_OK);
    file->origins = work->origins != NULL ? work->origins : observation->origins;
    GFOLD_TRY(gfold_visibility_file_read(file, observation->selection, take_batch, work));
    GFOLD_TRY(observation->average > 0 ? deliver_averages(work) : GFOLD_OK);
    GFOLD_TRY(work->meter != NULL ? keep_scatter(file, work->meter) : GFOLD_OK);
done:
    gfold_scatter_meter_destroy(work->meter);
    work->meter = NULL;
    gfold_averager_release(&work->averager);
    return status;
}

static gfold_status run_pass(gfold_observation *observation, pass work) {
    gfold_status status = GFOLD_OK;
    work.observation = observation;
    work.progress = (gfold_progress){.unit = "visibility", .total = observation->samples, .loss = NAN};
    observation->info.mirrors = 0;
    observation->averaging_loss = (gfold_averaging_loss){0};
    GFOLD_TRY(GFOLD_NEW(work.numbers, GFOLD_BATCH_SAMPLES));
    GFOLD_TRY(observation->drops_mirrors ? gfold_pair_filter_create(&work.pairs) : GFOLD_OK);
    for (work.part = observation->parts; work.part < observation->parts + observation->info.files;
         work.part++) {
        GFOLD_TRY(read_part(&work));
    }
    observation->samples = work.progress.done;
done:
    free(work.numbers);
    gfold_pair_filter_destroy(work.pairs);
    return status;
}

gfold_status gfold_observation_read(gfold_observation *observation,
                                    gfold_status (*visit)(void *user, const gfold_visibilities *block),
                                    void *user, const gfold_observer *observer) {
    GFOLD_REQUIRE(observation != NULL && visit != NULL);
    return run_pass(observation, (pass){.visit = visit, .user = user, .lends = true, .observer = observer});
}

gfold_status gfold_observation_read_origins(gfold_observation *observation, const gfold_observer *observer) {
    GFOLD_REQUIRE(observation != NULL);
    if (observation->origins != NULL) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    gfold_origins *origins = NULL;
    gfold_names stations = {0};
    GFOLD_TRY(GFOLD_NEW(origins, 1));
    origins->stations = &stations;
    GFOLD_TRY(run_pass(observation, (pass){.origins = origins, .observer = observer}));
    GFOLD_TRY(gfold_names_list(&stations, &observation->station_list));
    observation->stations = stations;
    observation->info.stations = stations.count;
    observation->info.station_names = observation->station_list;
    origins->stations = &observation->stations;
    origins->is_complete = true;
    observation->origins = origins;
    return GFOLD_OK;
done:
    gfold_names_clear(&stations);
    free(origins);
    return status;
}

static gfold_status add_to_tally(void *tally, const gfold_visibilities *block) {
    return gfold_tally_add(tally, block);
}

gfold_status gfold_observation_summarise(gfold_observation *observation, const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    gfold_tally *tally = NULL;
    GFOLD_TRY(gfold_tally_create(&tally));
    GFOLD_TRY(run_pass(observation, (pass){.visit = add_to_tally, .user = tally, .observer = observer}));
    gfold_tally_get_summary(tally, &observation->summary, sizeof observation->summary);
    // More than the first release's, for gfold_suggest_grid_for_data, which no program of that release calls.
    observation->summary.size = GFOLD_SIZE_UP_TO(gfold_visibility_summary, fine_signal);
    observation->info.flagged = 0;
    for (size_t i = 0; i < observation->info.files; i++) {
        observation->info.flagged += observation->parts[i].file.flagged;
    }
    const gfold_averaging_loss *loss = &observation->averaging_loss;
    observation->info.averaging_spread = loss->weight > 0 ? sqrt(loss->spread / loss->weight) : 0;
    observation->info.rms_w = gfold_observation_rms_w(observation);
done:
    gfold_tally_destroy(tally);
    return status;
}

static bool has_pending_scale(const gfold_observation *observation) {
    for (size_t i = 0; i < observation->info.files; i++) {
        if (observation->parts[i].file.scale_pending) {
            return true;
        }
    }
    return false;
}

static bool shows_scatter(const gfold_visibility_file *file) {
    return file->scatter.cells >= CELLS_TO_JUDGE && isnormal(file->scatter.sigma_scale);
}

// A file's fields share its weights. The one of median scatter speaks for those from `first` up to `end`.
static const gfold_visibility_file *typical_field(const gfold_observation *observation, size_t first,
                                                  size_t *end) {
    const gfold_observed_part *parts = observation->parts;
    for (*end = first; *end < observation->info.files && parts[*end].first == first;) {
        ++*end;
    }
    const gfold_visibility_file *typical = &parts[first].file;
    int least = INT32_MAX;
    for (size_t i = first; i < *end; i++) {
        int balance = 0;
        for (size_t other = first; other < *end; other++) {
            const double gap = parts[other].file.scatter.noise_scale - parts[i].file.scatter.noise_scale;
            balance += shows_scatter(&parts[other].file) ? (gap > 0) - (gap < 0) : 0;
        }
        if (shows_scatter(&parts[i].file) && abs(balance) < least) {
            least = abs(balance);
            typical = &parts[i].file;
        }
    }
    return typical;
}

static gfold_status adopt_measured_scales(gfold_observation *observation, const gfold_observer *observer) {
    for (size_t first = 0, end = 0; first < observation->info.files; first = end) {
        const gfold_visibility_file *file = typical_field(observation, first, &end);
        if (!file->scale_pending) {
            continue;
        }
        if (!shows_scatter(file)) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "%s shows too little scatter to measure: %zu cells hold two visibilities or more, and "
                "%d are needed; give --sigma-scale a number, or use a smaller field",
                file->path, file->scatter.cells, CELLS_TO_JUDGE);
        }
        const bool neighbours = observation->options.scatter == GFOLD_SCATTER_NEIGHBOURS;
        for (gfold_observed_part *part = observation->parts + first; part < observation->parts + end;
             part++) {
            part->file.shown.sigma_scale = neighbours ? file->scatter.noise_scale : file->scatter.sigma_scale;
            part->file.scale_pending = false;
        }
        if (neighbours && isinf(file->scatter.noise_scale_error)) {
            gfold_warn(observer, "weight-scale",
                       "%s: even the nearest visibilities differ by more than noise, so the automatic sigma "
                       "scale may be too large; give --sigma-scale a number",
                       file->path);
        }
        gfold_log(observer, GFOLD_LOG_NOTE, "%s: sigma is scaled by %.3g, to fit the scatter", file->path,
                  file->shown.sigma_scale);
    }
    return gfold_observation_summarise(observation, observer);
}

// Gains that are yet to be solved for make any scatter large, and so do the sources far from the centres of a
// mosaic's fields; there the fit's χ² judges the weights.
static void warn_of_weights(const gfold_observation *observation, const gfold_observer *observer) {
    for (size_t first = 0, end = 0; first < observation->info.files; first = end) {
        const gfold_visibility_file *file = typical_field(observation, first, &end);
        const double ratio = file->scatter.noise_scale / file->shown.sigma_scale;
        // A source can only add to the scatter.
        const double error =
            ratio < 1 && isinf(file->scatter.noise_scale_error) ? 0 : file->scatter.noise_scale_error;
        if (file->scatter.cells >= CELLS_TO_JUDGE &&
            (ratio < 1 || (observation->intervals == NULL && !observation->info.is_mosaic)) &&
            fabs(log(ratio)) > fmax(log(SCATTER_TOLERANCE), 3 * error)) {
            gfold_warn(observer, "weight-scale",
                       "%s: the scatter within cells is %.3g times what the weights say (plain medians %.3g "
                       "real, %.3g imaginary), so %s; --sigma-scale auto corrects the weights",
                       file->path, ratio, file->scatter.re / file->shown.sigma_scale,
                       file->scatter.im / file->shown.sigma_scale,
                       ratio < 1 ? "they are too low" : "they are too high, or the gains are uncalibrated");
        }
    }
}

gfold_status gfold_observation_check_scatter(gfold_observation *observation, gfold_image_grid grid,
                                             const gfold_observer *observer) {
    GFOLD_REQUIRE(observation != NULL);
    GFOLD_CHECK(run_pass(observation, (pass){.scatter_grid = &grid, .observer = observer}));
    if (has_pending_scale(observation)) {
        GFOLD_CHECK(adopt_measured_scales(observation, observer));
    }
    warn_of_weights(observation, observer);
    return GFOLD_OK;
}

// Baselines in the wrong units all fall in the middle of the grid, where they give a flat image.
static gfold_status check_reach(const gfold_observation *observation, gfold_image_grid grid) {
    const double field = grid.npix * grid.cell;
    const double resolution = 1 / (observation->summary.max_baseline * GFOLD_ARCSEC);
    if (resolution > field) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "the longest baseline, %.5g wavelengths, resolves %.3g arcsec, more than the whole field of "
            "%.3g; if the baselines are in kilo-wavelengths or metres, say so with --uv-units klambda "
            "or --uv-units m --wavelength METRES, or else raise --cell",
            observation->summary.max_baseline, resolution, field);
    }
    return GFOLD_OK;
}

static gfold_status add_to_grid(void *gridder, const gfold_visibilities *block) {
    return gfold_gridder_add(gridder, block);
}

gfold_status gfold_observation_grid(gfold_observation *observation, gfold_image_grid grid,
                                    bool keep_visibilities, const gfold_observer *observer,
                                    gfold_cells **cells) {
    GFOLD_REQUIRE(observation != NULL && cells != NULL);
    gfold_status status = GFOLD_OK;
    gfold_gridder *gridder = NULL;
    const bool measures_first = has_pending_scale(observation);
    *cells = NULL;
    const gfold_observation_info *info = &observation->info;
    const int pointings = observation->keeps_pointings ? info->pointing_count : 1;
    GFOLD_TRY(gfold_gridder_create(grid, info->planes * pointings, keep_visibilities, &gridder));
    GFOLD_TRY(observation->keeps_pointings ? gfold_gridder_set_pointings(gridder, info->pointings, pointings)
                                           : GFOLD_OK);
    GFOLD_TRY(check_reach(observation, grid));
    if (measures_first) {
        GFOLD_TRY(gfold_observation_check_scatter(observation, grid, observer));
    }
    GFOLD_TRY(run_pass(observation, (pass){.visit = add_to_grid,
                                           .user = gridder,
                                           .scatter_grid = measures_first ? NULL : &grid,
                                           .observer = observer}));
    GFOLD_TRY(gfold_gridder_finish(gridder, cells));
    if (!measures_first) {
        warn_of_weights(observation, observer);
    }
done:
    gfold_gridder_destroy(gridder);
    return status;
}
