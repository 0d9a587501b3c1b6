// Passes over an observation's files: to summarise, to measure the scatter, and to grid.
#include "core/memory.h"
#include "core/progress.h"
#include "core/sized.h"
#include "io/visibilities/observation.h"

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
    gfold_origins *origins;               // reads them too, unless NULL
    const gfold_observer *observer;

    gfold_pair_filter *pairs;
    gfold_scatter_meter *meter;
    bool lends; // `visit` is a caller's
    gfold_progress progress;
} pass;

static gfold_status take_batch(void *user, gfold_visibility_batch *batch) {
    pass *work = user;
    const gfold_visibilities block = {.size = sizeof block,
                                      .count = batch->count,
                                      .u = batch->u,
                                      .v = batch->v,
                                      .re = batch->re,
                                      .im = batch->im,
                                      .weight = batch->weight,
                                      .channel = batch->channel};
    if (work->pairs != NULL) {
        GFOLD_CHECK(gfold_pair_filter_apply(work->pairs, &block, batch->weight));
    }
    if (work->meter != NULL) {
        GFOLD_CHECK(gfold_scatter_meter_add(work->meter, &block));
    }
    if (work->visit != NULL && block.count > 0) {
        gfold_visibilities lent = block;
        lent.size = work->lends ? GFOLD_FIRST_SIZE(gfold_visibilities) : sizeof lent;
        if (batch->origins != NULL) {
            gfold_origins_lend(batch->origins, &lent);
        }
        GFOLD_CHECK(work->visit(work->user, &lent));
    }
    work->progress.done += (int64_t)block.count;
    return gfold_report(work->observer, work->progress);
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

static gfold_status run_pass(gfold_observation *observation, pass work) {
    gfold_status status = GFOLD_OK;
    work.progress = (gfold_progress){.unit = "visibility", .total = observation->samples, .loss = NAN};
    if (observation->drops_mirrors) {
        GFOLD_TRY(gfold_pair_filter_create(&work.pairs));
    }
    for (size_t i = 0; i < observation->info.files; i++) {
        if (work.scatter_grid != NULL) {
            GFOLD_TRY(gfold_scatter_meter_create(*work.scatter_grid, &work.meter));
        }
        observation->files[i].origins = work.origins;
        GFOLD_TRY(
            gfold_visibility_file_read(&observation->files[i], observation->selection, take_batch, &work));
        if (work.meter != NULL) {
            GFOLD_TRY(keep_scatter(&observation->files[i], work.meter));
            gfold_scatter_meter_destroy(work.meter);
            work.meter = NULL;
        }
    }
    observation->samples = work.progress.done;
done:
    gfold_scatter_meter_destroy(work.meter);
    gfold_pair_filter_destroy(work.pairs);
    return status;
}

gfold_status gfold_observation_read(gfold_observation *observation,
                                    gfold_status (*visit)(void *user, const gfold_visibilities *block),
                                    void *user, const gfold_observer *observer) {
    GFOLD_REQUIRE(observation != NULL && visit != NULL);
    return run_pass(observation, (pass){.visit = visit,
                                        .user = user,
                                        .origins = observation->origins,
                                        .lends = true,
                                        .observer = observer});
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
        observation->info.flagged += observation->files[i].flagged;
    }
    observation->info.mirrors = observation->summary.flagged - observation->info.flagged;
    observation->info.rms_w = gfold_observation_rms_w(observation);
done:
    gfold_tally_destroy(tally);
    return status;
}

static bool has_pending_scale(const gfold_observation *observation) {
    for (size_t i = 0; i < observation->info.files; i++) {
        if (observation->files[i].scale_pending) {
            return true;
        }
    }
    return false;
}

static gfold_status adopt_measured_scales(gfold_observation *observation, const gfold_observer *observer) {
    for (size_t i = 0; i < observation->info.files; i++) {
        gfold_visibility_file *file = &observation->files[i];
        if (!file->scale_pending) {
            continue;
        }
        if (file->scatter.cells < CELLS_TO_JUDGE || !isnormal(file->scatter.sigma_scale)) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "%s shows too little scatter to measure: %zu cells hold two visibilities or more, and "
                "%d are needed; give --sigma-scale a number, or use a smaller field",
                file->path, file->scatter.cells, CELLS_TO_JUDGE);
        }
        const bool neighbours = observation->options.scatter == GFOLD_SCATTER_NEIGHBOURS;
        file->shown.sigma_scale = neighbours ? file->scatter.noise_scale : file->scatter.sigma_scale;
        if (neighbours && isinf(file->scatter.noise_scale_error)) {
            gfold_warn(observer, "weight-scale",
                       "%s: even the nearest visibilities differ by more than noise, so the automatic sigma "
                       "scale may be too large; give --sigma-scale a number",
                       file->path);
        }
        file->scale_pending = false;
        gfold_log(observer, GFOLD_LOG_NOTE, "%s: sigma is scaled by %.3g, to fit the scatter", file->path,
                  file->shown.sigma_scale);
    }
    return gfold_observation_summarise(observation, observer);
}

static void warn_of_weights(const gfold_observation *observation, const gfold_observer *observer) {
    for (size_t i = 0; i < observation->info.files; i++) {
        const gfold_visibility_file *file = &observation->files[i];
        const double ratio = file->scatter.noise_scale / file->shown.sigma_scale;
        // A source can only add to the scatter.
        const double error =
            ratio < 1 && isinf(file->scatter.noise_scale_error) ? 0 : file->scatter.noise_scale_error;
        if (file->scatter.cells >= CELLS_TO_JUDGE &&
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
    GFOLD_TRY(gfold_gridder_create(grid, observation->info.planes, keep_visibilities, &gridder));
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
