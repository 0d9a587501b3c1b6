// Imaging as the scheduler sees it: the folds of one dataset, the channels of a cube, or refits to new noise.
#include "folds/problem.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/random.h"
#include "imaging/data/redraw.h"
#include "imaging/model/model.h"
#include "imaging/model/options.h"
#include "imaging/model/own_penalty.h"

typedef struct image_problem {
    gfold_problem base;
    gfold_image_options options;
    gfold_image_data *data; // for folds
    // For channels and refits, each of whose tasks uploads `planes` of these cells.
    gfold_cells *cells;
    gfold_image_maps maps;
    int planes;
    bool adds_noise;
    uint64_t seed;
} image_problem;

static void destroy_model(void *model) {
    gfold_image_model_destroy(model);
}

static void destroy_problem(gfold_problem *base) {
    image_problem *problem = (image_problem *)base;
    gfold_image_data_destroy(problem->data);
    gfold_cells_destroy(problem->cells);
    gfold_maps_release(&problem->maps);
    gfold_context_destroy(base->context);
    free(problem);
}

// Fills in what both kinds share.
static gfold_status create_problem(gfold_context *context, const gfold_image_options *options,
                                   image_problem **problem) {
    gfold_image_options adopted;
    GFOLD_CHECK(gfold_image_options_adopt(options, &adopted));
    GFOLD_CHECK(GFOLD_NEW(*problem, 1));
    (*problem)->options = adopted;
    (*problem)->base = (gfold_problem){.context = gfold_context_retain(context),
                                       .option_table = gfold_image_option_table(),
                                       .options = &(*problem)->options,
                                       .batches = true,
                                       .metrics = {"loss", "flux"},
                                       .destroy_model = destroy_model,
                                       .destroy = destroy_problem};
    return GFOLD_OK;
}

static gfold_status fit_and_score(gfold_image_model *model, int fold, const gfold_task *task,
                                  gfold_task_result *result) {
    gfold_image_fit fit;
    gfold_image_terms terms;
    GFOLD_CHECK(gfold_image_model_descend(model, fold, task->observer, &fit, &terms));
    result->state = fit.converged ? GFOLD_TASK_CONVERGED : GFOLD_TASK_UNCONVERGED;
    result->train = terms.train;
    result->test = fold == GFOLD_NO_FOLD ? terms.train : terms.test;
    result->steps = fit.evaluations;
    result->metrics[0] = fit.loss;
    result->metrics[1] = fit.flux;
    result->metrics[2] = terms.overall;
    return GFOLD_OK;
}

static gfold_status plan_fold(const gfold_problem *base, const void *options, gfold_task_memory *memory) {
    const gfold_image_data *data = ((const image_problem *)base)->data;
    GFOLD_CHECK(gfold_image_options_check(options, data->cells, &data->maps));
    memory->least = memory->ideal = gfold_image_model_bytes(base->context, data->cells, 0,
                                                            data->cells->info.channels, &data->maps, options);
    return GFOLD_OK;
}

static gfold_status run_fold(const gfold_problem *base, const gfold_task *task, void **model,
                             gfold_task_result *result) {
    gfold_image_data *data = ((const image_problem *)base)->data;
    gfold_image_model *own = *model;
    GFOLD_CHECK(own == NULL ? gfold_image_model_make(task->queue, data, task->options, &own)
                            : gfold_image_model_retune(own, task->options, task->warm));
    *model = own;
    return fit_and_score(own, data->folds != NULL ? task->fold : GFOLD_NO_FOLD, task, result);
}

gfold_status gfold_image_problem_create(gfold_image_data *data, const gfold_image_options *options,
                                        gfold_problem **problem) {
    GFOLD_REQUIRE(data != NULL && problem != NULL);
    *problem = NULL;
    image_problem *made = NULL;
    GFOLD_CHECK(create_problem(data->context, options, &made));
    made->data = gfold_image_data_retain(data);
    made->base.data_hash = gfold_hash_text(data->hash, "image folds");
    if (gfold_has_own_penalty(&made->options)) {
        // The penalty sees which plane it has. Its source is hashed with the other options.
        made->base.data_hash = gfold_hash_word(made->base.data_hash, (uint64_t)data->cells->first_plane);
    }
    made->base.fold_count = data->folds != NULL ? gfold_folds_count(data->folds) : 1;
    made->base.warm_starts = made->options.optimizer != GFOLD_IMAGE_OPTIMIZER_ADAM;
    made->base.metrics[2] = gfold_data_term_of(&made->options)->reports_overall ? "overall" : NULL;
    made->base.plan = plan_fold;
    made->base.run = run_fold;
    *problem = &made->base;
    return GFOLD_OK;
}

static gfold_status check_part_options(const image_problem *problem, const gfold_cells *cells,
                                       const gfold_image_options *options) {
    const char *joining = gfold_image_options_joining(options);
    if (joining != NULL && (!problem->adds_noise || problem->planes < cells->info.planes)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s ties the channels together, so they cannot be fitted apart; fit the cube as "
                          "one dataset",
                          joining);
    }
    return gfold_image_options_check(options, cells, &problem->maps);
}

static gfold_image_maps maps_of_part(const image_problem *problem, int first_plane) {
    return gfold_maps_of_planes(&problem->maps, problem->cells->info.grid, first_plane, problem->planes);
}

static gfold_status plan_part(const gfold_problem *base, const void *options, gfold_task_memory *memory) {
    const image_problem *problem = (const image_problem *)base;
    const gfold_cells *cells = problem->cells;
    const gfold_image_maps maps = maps_of_part(problem, 0);
    const int channels = problem->planes * cells->info.pointing_count;
    GFOLD_CHECK(check_part_options(problem, cells, options));
    size_t most = 0;
    for (int first = 0; first < cells->info.channels; first += channels) {
        const size_t bytes = gfold_image_data_bytes(base->context, cells, first, channels) +
                             gfold_image_model_bytes(base->context, cells, first, channels, &maps, options);
        most = GFOLD_MAX(most, bytes);
    }
    memory->least = memory->ideal = most;
    return GFOLD_OK;
}

static gfold_status run_part(const gfold_problem *base, const gfold_task *task, void **model,
                             gfold_task_result *result) {
    const image_problem *problem = (const image_problem *)base;
    const gfold_image_options *options = task->options;
    const int first_plane = task->fold % (problem->cells->info.planes / problem->planes);
    gfold_image_model_destroy(*model);
    *model = NULL;
    if (gfold_cells_in_planes(problem->cells, first_plane, problem->planes) == 0) {
        result->state = GFOLD_TASK_CONVERGED;
        result->train = result->test = result->metrics[0] = result->metrics[1] = 0;
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    const gfold_image_maps maps = maps_of_part(problem, first_plane);
    gfold_cells *cells = NULL;
    gfold_image_data *data = NULL;
    gfold_image_model *own = NULL;
    GFOLD_TRY(gfold_cells_copy(problem->cells,
                               gfold_cells_planes(problem->cells, first_plane, problem->planes), &cells));
    if (problem->adds_noise) {
        gfold_cells_add_noise(cells, options->selfcal == GFOLD_SELFCAL_COMPLEX ? &maps : NULL,
                              gfold_random_key(problem->seed, "redrawn noise", 0, task->fold));
    }
    GFOLD_TRY(gfold_image_data_upload(task->queue, cells, NULL, &maps, &data));
    GFOLD_TRY(gfold_image_model_make(task->queue, data, options, &own));
    *model = own;
    GFOLD_TRY(fit_and_score(own, GFOLD_NO_FOLD, task, result));
done:
    gfold_image_data_destroy(data);
    gfold_cells_destroy(cells);
    return status;
}

// Completes a problem that has its cells and maps. `rounds` is how often each plane is fitted.
static void share_out(image_problem *problem, int rounds, const char *kind) {
    const gfold_cells *cells = problem->cells;
    problem->base.data_hash = gfold_hash_text(
        gfold_maps_hash(gfold_cells_hash(problem->seed, cells), &problem->maps, cells->info.grid), kind);
    problem->base.fold_count = rounds * (cells->info.planes / problem->planes);
    problem->base.plan = plan_part;
    problem->base.run = run_part;
}

gfold_status gfold_image_channel_problem_create(gfold_context *context, gfold_cells *cells,
                                                const gfold_image_maps *maps,
                                                const gfold_image_options *options, gfold_problem **problem) {
    GFOLD_REQUIRE(context != NULL && cells != NULL && problem != NULL);
    *problem = NULL;
    gfold_status status = GFOLD_OK;
    image_problem *made = NULL;
    GFOLD_CHECK(create_problem(context, options, &made));
    made->cells = gfold_cells_retain(cells);
    made->planes = 1;
    GFOLD_TRY(gfold_maps_copy(maps, cells, &made->maps));
    GFOLD_TRY(check_part_options(made, cells, &made->options));
    share_out(made, 1, "image channels");
    *problem = &made->base;
    return GFOLD_OK;
done:
    destroy_problem(&made->base);
    return status;
}

// The gains leave the position free, so refits stay on one place only if they start there.
static gfold_status start_from_image(image_problem *problem, const gfold_cells *cells, const float *image) {
    gfold_image_maps given = problem->maps;
    gfold_image_maps earlier = problem->maps;
    given.start = image;
    given.start_planes = cells->info.planes;
    const gfold_status status = gfold_maps_copy(&given, cells, &problem->maps);
    gfold_maps_release(&earlier);
    return status;
}

gfold_status gfold_image_refit_problem_create(gfold_context *context, gfold_cells *cells,
                                              const gfold_image_maps *maps,
                                              const gfold_image_options *options, const float *image,
                                              bool joint, int refits, uint64_t seed,
                                              gfold_problem **problem) {
    GFOLD_REQUIRE(context != NULL && cells != NULL && image != NULL && problem != NULL);
    *problem = NULL;
    GFOLD_REQUIRE(refits > 0 && refits <= INT32_MAX / cells->info.planes);
    gfold_status status = GFOLD_OK;
    image_problem *made = NULL;
    GFOLD_CHECK(create_problem(context, options, &made));
    made->planes = joint ? cells->info.planes : 1;
    made->adds_noise = true;
    made->seed = seed;
    gfold_image_options_resolve(&made->options, cells);
    GFOLD_TRY(gfold_maps_copy(maps, cells, &made->maps));
    GFOLD_TRY(check_part_options(made, cells, &made->options));
    GFOLD_TRY(made->options.selfcal != GFOLD_SELFCAL_NONE ? start_from_image(made, cells, image) : GFOLD_OK);
    GFOLD_TRY(gfold_cells_predict(context, cells, &made->options, image, &made->cells));
    share_out(made, refits, "image refits");
    *problem = &made->base;
    return GFOLD_OK;
done:
    destroy_problem(&made->base);
    return status;
}
