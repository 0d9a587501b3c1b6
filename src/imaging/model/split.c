// Making a model on several devices, and choosing their shares.
#include "compute/split/split.h"
#include "core/memory.h"
#include "core/progress.h"
#include "imaging/model/model.h"
#include "imaging/model/options.h"
#include <math.h>

enum {
    FEWEST_TIMINGS = 2,
    MOST_TIMINGS = 8
};

// A machine is often busy for a moment, so timings go on until sharing takes this share of the time or less.
static const double CLEAR_GAIN = 0.65;
// Between unlike devices, less than this may be an error of so short a trial.
static const double SURE_GAIN = 0.8;
// Making the parts again costs some evaluations, so another cut must promise this share of the time or less.
static const double WORTH_CUTTING_AGAIN = 0.8;

typedef struct builder {
    gfold_split *split;
    gfold_cells *cells;
    gfold_image_maps maps;
    gfold_image_options options;
    gfold_image_sharing sharing;
    size_t items; // planes or pointings

    gfold_cut cut;
    size_t count; // of the parts, which are the devices that the cut gives any
    size_t devices[GFOLD_MAX_SPLIT];
    gfold_image_model *parts[GFOLD_MAX_SPLIT];
} builder;

static gfold_cells_range range_of(const builder *build, const gfold_cut *cut, size_t device) {
    const int first = (int)gfold_cut_first(cut, device), size = (int)gfold_cut_size(cut, device);
    return build->sharing == GFOLD_SHARING_POINTINGS ? (gfold_cells_range){0, 1, first, size}
           : build->sharing == GFOLD_SHARING_PLANES
               ? gfold_cells_planes(build->cells, first, size)
               : gfold_cells_planes(build->cells, 0, build->cells->info.planes);
}

static gfold_status make_part(void *arguments, size_t index) {
    gfold_status status = GFOLD_OK;
    builder *build = arguments;
    const size_t device = build->devices[index];
    gfold_queue *queue = NULL;
    gfold_image_data *data = NULL;
    GFOLD_TRY(gfold_queue_create(build->split->contexts[device], &queue));
    GFOLD_TRY(gfold_image_data_upload_part(queue, build->cells, range_of(build, &build->cut, device),
                                           &build->maps, &data));
    status = gfold_image_model_make(queue, data, &build->options, &build->parts[index]);
done:
    gfold_image_data_destroy(data);
    gfold_queue_destroy(queue);
    return status;
}

static gfold_image_objective *objective_of(const builder *build, size_t index) {
    return index < build->count ? &build->parts[index]->workspace->objective : NULL;
}

// Replaces `*model`, which the caller destroys even after a failure.
static gfold_status make_parts(builder *build, gfold_cut cut, gfold_image_model **model) {
    gfold_image_model_destroy(*model);
    *model = NULL;
    build->cut = cut;
    build->count = 0;
    for (size_t device = 0; device < cut.count; device++) {
        build->parts[build->count] = NULL;
        build->devices[build->count] = device;
        build->count += gfold_cut_size(&cut, device) > 0;
    }
    gfold_parts *threads = NULL;
    GFOLD_CHECK(gfold_parts_create(build->count, &threads));
    const gfold_status status = gfold_parts_run(threads, make_part, build);
    for (size_t index = build->count; index-- > 0;) {
        if (build->parts[index] != NULL) {
            build->parts[index]->next = *model;
            *model = build->parts[index];
        }
    }
    if (status != GFOLD_OK || build->count == 1) {
        gfold_parts_destroy(threads);
        return status;
    }
    build->parts[0]->parts = threads;
    for (size_t index = 0; index < build->count; index++) {
        objective_of(build, index)->peers =
            (gfold_image_peers){.sharing = build->sharing,
                                .part = {threads, index},
                                .previous = index > 0 ? objective_of(build, index - 1) : NULL,
                                .next = objective_of(build, index + 1)};
        GFOLD_CHECK(gfold_image_peers_prepare(objective_of(build, index)));
    }
    return GFOLD_OK;
}

static gfold_status evaluate(gfold_image_model *part, void *unused) {
    (void)unused;
    gfold_image_terms terms;
    return gfold_image_model_measure(part, GFOLD_NO_FOLD, false, &terms);
}

// As if the part were a whole fit, while the other devices rest.
static gfold_status evaluate_apart(gfold_image_model *part) {
    gfold_image_objective *objective = &part->workspace->objective;
    const gfold_image_sharing sharing = objective->peers.sharing;
    const gfold_part of_sums = objective->sums.part;
    objective->peers.sharing = GFOLD_SHARING_NOTHING;
    objective->sums.part = (gfold_part){0};
    const gfold_status status = evaluate(part, NULL);
    objective->peers.sharing = sharing;
    objective->sums.part = of_sums;
    return status;
}

// Lowers the least time seen of an evaluation: on each part by itself and, after those, on them all together.
static gfold_status time_evaluations(const builder *build, double *least) {
    for (size_t index = 0; index <= build->count; index++) {
        const double start = gfold_seconds();
        GFOLD_CHECK(index < build->count ? evaluate_apart(build->parts[index])
                                         : gfold_image_model_each(build->parts[0], evaluate, NULL));
        least[index] = fmin(least[index], gfold_seconds() - start);
    }
    return GFOLD_OK;
}

static size_t bytes_of(const builder *build, const gfold_cut *cut, size_t device) {
    if (device >= cut->count || gfold_cut_size(cut, device) == 0) {
        return 0;
    }
    const gfold_context *context = build->split->contexts[device];
    const gfold_cells_range range = range_of(build, cut, device);
    const int first = range.first_plane * build->cells->info.pointing_count + range.first_pointing,
              channels = range.planes * range.pointings;
    return gfold_image_data_bytes(context, build->cells, first, channels) +
           gfold_image_model_bytes(context, build->cells, first, channels, &build->maps, &build->options);
}

// A cube may have been split because no one device holds it.
static bool can_afford(const builder *build, const gfold_cut *cut) {
    bool can = true;
    for (size_t device = 0; device < cut->count; device++) {
        can = can &&
              bytes_of(build, cut, device) <= bytes_of(build, &build->cut, device) +
                                                  gfold_context_available(build->split->contexts[device]);
    }
    return can;
}

static double slowest_part(const gfold_cut *cut, const double *speeds) {
    double seconds = 0;
    for (size_t device = 0; device < cut->count; device++) {
        seconds =
            fmax(seconds,
                 gfold_cut_size(cut, device) > 0 ? (double)gfold_cut_size(cut, device) / speeds[device] : 0);
    }
    return seconds;
}

// What the timings say of the quickest cut.
typedef struct estimate {
    gfold_cut cut;
    double gain, present_gain; // its time, and that of the present cut, over the lead's alone
} estimate;

static estimate estimate_from(const builder *build, const double *least) {
    double speeds[GFOLD_MAX_SPLIT] = {0};
    for (size_t index = 0; index < build->count; index++) {
        speeds[build->devices[index]] =
            (double)gfold_cut_size(&build->cut, build->devices[index]) / least[index];
    }
    const gfold_cut cut = gfold_cut_by(speeds, build->cut.count, build->items);
    const double together = least[build->count], alone = (double)build->items / speeds[0];
    return (estimate){cut,
                      (together - slowest_part(&build->cut, speeds) + slowest_part(&cut, speeds)) / alone,
                      together / alone};
}

// Times the model as it is cut, and makes it again if another cut, or the lead alone, would be quicker.
static gfold_status improve_cut(builder *build, gfold_image_model **model) {
    double least[GFOLD_MAX_SPLIT + 1];
    estimate best = {.gain = INFINITY};
    for (size_t index = 0; index <= GFOLD_MAX_SPLIT; index++) {
        least[index] = INFINITY;
    }
    GFOLD_CHECK(gfold_image_model_each(build->parts[0], evaluate, NULL));
    for (int timing = 0; timing < (best.gain > CLEAR_GAIN ? MOST_TIMINGS : FEWEST_TIMINGS); timing++) {
        GFOLD_CHECK(time_evaluations(build, least));
        best = estimate_from(build, least);
    }
    const gfold_cut alone = {1, {build->items}};
    const bool alike = build->split->alike;
    if ((least[0] < GFOLD_SPLIT_LEAST_SECONDS || best.gain > (alike ? 1 : SURE_GAIN)) &&
        can_afford(build, &alone)) {
        return make_parts(build, alone, model);
    }
    if (!alike && best.gain < best.present_gain * (best.present_gain > SURE_GAIN ? 1 : WORTH_CUTTING_AGAIN) &&
        can_afford(build, &best.cut)) {
        return make_parts(build, best.cut, model);
    }
    for (size_t index = 0; index < build->count; index++) {
        gfold_image_objective_forget(objective_of(build, index));
    }
    return GFOLD_OK;
}

gfold_status gfold_image_model_create_split(gfold_split *split, gfold_cells *cells,
                                            const gfold_image_maps *maps, const gfold_image_options *options,
                                            gfold_image_model **model) {
    GFOLD_REQUIRE(split != NULL && cells != NULL && model != NULL);
    *model = NULL;
    gfold_status status = GFOLD_OK;
    builder build = {.split = split, .cells = cells, .items = 1};
    gfold_image_model *made = NULL;
    GFOLD_TRY(gfold_image_options_adopt(options, &build.options));
    GFOLD_TRY(gfold_maps_copy(maps, cells, &build.maps));
    GFOLD_TRY(gfold_image_options_check(&build.options, cells, &build.maps));
    // Every channel and pointing bears on the same gains.
    if (build.options.selfcal == GFOLD_SELFCAL_NONE) {
        build.sharing = cells->info.planes > 1 ? GFOLD_SHARING_PLANES : GFOLD_SHARING_POINTINGS;
        build.items = (size_t)(cells->info.planes > 1 ? cells->info.planes : cells->info.pointing_count);
    }
    GFOLD_TRY(make_parts(&build, gfold_cut_by(split->speeds, split->count, build.items), &made));
    GFOLD_TRY(build.count > 1 && !split->given ? improve_cut(&build, &made) : GFOLD_OK);
    gfold_split_record(split, &build.cut);
    *model = made;
    made = NULL;
done:
    gfold_image_model_destroy(made);
    gfold_maps_release(&build.maps);
    return status;
}
