// Making a model on several devices, and choosing their shares.
#include "compute/split/split.h"
#include "core/memory.h"
#include "core/progress.h"
#include "imaging/model/model.h"
#include "imaging/model/options.h"
#include <math.h>

enum {
    TIMINGS = 2,
    MOST_TIMINGS = 8
};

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

// The least time of an evaluation on one device by itself, or with `part` NULL on them all together. While
// that is above `hoped` it goes on a little longer, since a machine is often busy for a moment.
static gfold_status time_evaluation(const builder *build, gfold_image_model *part, double hoped,
                                    double *least) {
    *least = INFINITY;
    for (int timing = 0; timing < (*least > hoped ? MOST_TIMINGS : TIMINGS); timing++) {
        const double start = gfold_seconds();
        GFOLD_CHECK(part != NULL ? evaluate_apart(part)
                                 : gfold_image_model_each(build->parts[0], evaluate, NULL));
        *least = fmin(*least, gfold_seconds() - start);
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

// Times the model as it is cut, and makes it again if another cut, or the lead alone, would be quicker.
static gfold_status improve_cut(builder *build, gfold_image_model **model) {
    double speeds[GFOLD_MAX_SPLIT] = {0}, together = 0;
    GFOLD_CHECK(gfold_image_model_each(build->parts[0], evaluate, NULL));
    for (size_t index = 0; index < build->count; index++) {
        const size_t device = build->devices[index];
        double seconds = 0;
        GFOLD_CHECK(time_evaluation(build, build->parts[index], INFINITY, &seconds));
        speeds[device] = (double)gfold_cut_size(&build->cut, device) / seconds;
    }
    GFOLD_CHECK(
        time_evaluation(build, NULL, slowest_part(&build->cut, speeds) / WORTH_CUTTING_AGAIN, &together));
    const gfold_cut better = gfold_cut_by(speeds, build->cut.count, build->items),
                    alone = {1, {build->items}};
    const double promised = together - slowest_part(&build->cut, speeds) + slowest_part(&better, speeds);
    const bool pays = (double)build->cut.ends[0] / speeds[0] >= GFOLD_SPLIT_LEAST_SECONDS &&
                      promised < GFOLD_SPLIT_WORTHWHILE * slowest_part(&alone, speeds);
    if (!pays && can_afford(build, &alone)) {
        return make_parts(build, alone, model);
    }
    if (promised <
            fmax(WORTH_CUTTING_AGAIN * together, together > slowest_part(&alone, speeds) ? together : 0) &&
        can_afford(build, &better)) {
        return make_parts(build, better, model);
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
