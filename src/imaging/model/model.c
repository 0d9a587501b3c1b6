#include "imaging/model/model.h"

#include "core/memory.h"
#include "core/sized.h"
#include "imaging/model/options.h"

enum {
    ITERATE_VECTORS = 3,
    GIVEN_HEAD_START = 60 // evaluations: a starting image may be a finished fit
};

static bool uses_adam(const gfold_image_options *options) {
    return options->optimizer == GFOLD_IMAGE_OPTIMIZER_ADAM;
}

static size_t pixel_count(const gfold_image_model *model) {
    return gfold_cube_pixels(model->workspace->objective.data->cells);
}

// Where a part's planes start in the whole cube.
static size_t first_pixel(const gfold_image_model *part) {
    const gfold_image_data *data = part->workspace->objective.data;
    return (size_t)(data->cells->first_plane - data->whole->first_plane) *
           gfold_plane_pixels(data->cells->info.grid);
}

size_t gfold_image_model_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                               int channels, const gfold_image_maps *maps,
                               const gfold_image_options *options) {
    const size_t vectors = ITERATE_VECTORS + (uses_adam(options) ? GFOLD_ADAM_VECTORS : GFOLD_SOLVER_VECTORS);
    return vectors * gfold_cube_bytes(cells->info.grid, channels / cells->info.pointing_count) +
           gfold_image_objective_bytes(context, cells, first_channel, channels, maps, options);
}

static void workspace_destroy(gfold_image_workspace *workspace) {
    if (workspace == NULL) {
        return;
    }
    gfold_buffer_release(&workspace->iterate.point);
    gfold_buffer_release(&workspace->iterate.gradient);
    gfold_buffer_release(&workspace->iterate.scratch);
    gfold_solver_release(&workspace->solver);
    gfold_image_adam_release(&workspace->adam);
    gfold_image_objective_release(&workspace->objective);
    free(workspace);
}

// The caller destroys it, even after a failure.
static gfold_status workspace_create(gfold_queue *queue, gfold_image_data *data,
                                     const gfold_image_options *options, gfold_image_workspace **workspace) {
    const gfold_cells_info *info = &data->cells->info;
    const size_t bytes = gfold_cube_bytes(info->grid, info->planes);
    GFOLD_CHECK(gfold_queue_afford(
        queue, gfold_image_model_bytes(data->context, data->cells, 0, info->channels, &data->maps, options),
        "this fit"));
    GFOLD_CHECK(GFOLD_NEW(*workspace, 1));
    gfold_image_workspace *made = *workspace;
    GFOLD_CHECK(gfold_image_objective_create(queue, data, options, &made->objective));
    GFOLD_CHECK(gfold_buffer_upload(queue, NULL, bytes, "the image", &made->iterate.point));
    GFOLD_CHECK(gfold_buffer_upload(queue, NULL, bytes, "the gradient", &made->iterate.gradient));
    GFOLD_CHECK(gfold_buffer_upload(queue, NULL, bytes, "the gradient", &made->iterate.scratch));
    return uses_adam(options) ? gfold_image_adam_create(queue, bytes, &made->adam)
                              : gfold_solver_create(queue, bytes, &made->solver);
}

void gfold_image_model_restart(gfold_image_model *model) {
    gfold_convergence_continue(&model->descent);
    gfold_solver_restart(&model->workspace->solver);
}

gfold_status gfold_image_model_start(gfold_image_model *model, const float *base, int planes) {
    gfold_image_workspace *workspace = model->workspace;
    gfold_image_objective *objective = &workspace->objective;
    const gfold_buffer *point = &workspace->iterate.point;
    const bool adam = uses_adam(&objective->options);
    gfold_image_model_restart(model);
    gfold_image_objective_forget(objective);
    model->descent.head_start = base != NULL ? GIVEN_HEAD_START : 0;
    model->start = base != NULL ? GFOLD_START_GIVEN : GFOLD_START_EMPTY;
    if (base == NULL && !adam) {
        return gfold_buffer_zero(objective->queue, point);
    }
    float *vector = NULL;
    GFOLD_CHECK(GFOLD_NEW(vector, point->bytes / sizeof(float)));
    const size_t given = (size_t)planes * gfold_plane_pixels(objective->data->cells->info.grid);
    const float scale = adam ? 1 : (float)(1 / objective->data->units.pixel);
    for (size_t first = 0; base != NULL && first < pixel_count(model); first += given) {
        for (size_t i = 0; i < given; i++) {
            vector[first + i] = base[i] > 0 || objective->options.is_signed ? scale * base[i] : 0;
        }
    }
    const gfold_status status =
        adam ? gfold_image_adam_start(objective, &workspace->adam, vector, base == NULL, point)
             : gfold_buffer_write(objective->queue, point, 0, point->bytes, vector);
    free(vector);
    return status;
}

gfold_status gfold_image_model_make(gfold_queue *queue, gfold_image_data *data,
                                    const gfold_image_options *options, gfold_image_model **model) {
    gfold_status status = GFOLD_OK;
    gfold_image_model *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    GFOLD_TRY(workspace_create(queue, data, options, &made->workspace));
    GFOLD_TRY(gfold_image_model_start(made, data->maps.start, data->maps.start_planes));
    *model = made;
    made = NULL;
done:
    gfold_image_model_destroy(made);
    return status;
}

gfold_status gfold_image_model_create(gfold_image_data *data, const gfold_image_options *options,
                                      gfold_image_model **model) {
    GFOLD_REQUIRE(data != NULL && model != NULL);
    *model = NULL;
    gfold_image_options adopted;
    gfold_queue *queue = NULL;
    GFOLD_CHECK(gfold_image_options_adopt(options, &adopted));
    GFOLD_CHECK(gfold_image_options_check(&adopted, data->cells, &data->maps));
    GFOLD_CHECK(gfold_queue_create(data->context, &queue));
    const gfold_status status = gfold_image_model_make(queue, data, &adopted, model);
    gfold_queue_destroy(queue);
    return status;
}

void gfold_image_model_destroy(gfold_image_model *model) {
    while (model != NULL) {
        gfold_image_model *next = model->next;
        gfold_parts_destroy(model->parts);
        workspace_destroy(model->workspace);
        gfold_convergence_release(&model->descent);
        free(model->history);
        free(model->gains);
        free(model);
        model = next;
    }
}

typedef struct part_call {
    gfold_image_model *model;
    gfold_image_part_work *work;
    void *arguments;
} part_call;

static gfold_status call_part(void *arguments, size_t index) {
    const part_call *call = arguments;
    gfold_image_model *part = call->model;
    for (; index > 0; index--) {
        part = part->next;
    }
    return call->work(part, call->arguments);
}

gfold_status gfold_image_model_each(gfold_image_model *model, gfold_image_part_work *work, void *arguments) {
    return model->workspace->objective.peers.sharing == GFOLD_SHARING_PLANES
               ? gfold_parts_run(model->parts, call_part, &(part_call){model, work, arguments})
               : work(model, arguments);
}

static gfold_status check_whole(const gfold_image_model *model) {
    return model->next == NULL
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "this model is on several devices; fetch its base image, "
                                                  "and give that to a model on one");
}

gfold_status gfold_image_model_retune(gfold_image_model *model, const gfold_image_options *options,
                                      bool warm) {
    gfold_image_objective *objective = &model->workspace->objective;
    const gfold_image_maps *maps = &objective->data->maps;
    gfold_image_model_restart(model);
    GFOLD_CHECK(gfold_image_objective_retune(objective, options));
    return warm ? GFOLD_OK : gfold_image_model_start(model, maps->start, maps->start_planes);
}

gfold_status gfold_image_model_move(gfold_image_model *model, gfold_image_data *data) {
    GFOLD_REQUIRE(model != NULL && data != NULL);
    GFOLD_CHECK(check_whole(model));
    gfold_image_workspace *from = model->workspace;
    if (data->hash != from->objective.data->hash) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "a model can move only to a copy of its own dataset; make one "
                          "with gfold_image_data_copy");
    }
    gfold_status status = GFOLD_OK;
    gfold_queue *from_queue = from->objective.queue;
    gfold_queue *queue = NULL;
    gfold_image_workspace *spare = NULL;
    GFOLD_TRY(gfold_queue_create(data->context, &queue));
    GFOLD_TRY(workspace_create(queue, data, &from->objective.options, &spare));
    GFOLD_TRY(gfold_buffer_transfer(from_queue, &from->iterate.point, queue, &spare->iterate.point));
    GFOLD_TRY(uses_adam(&from->objective.options)
                  ? gfold_image_adam_transfer(from_queue, &from->adam, queue, &spare->adam)
                  : gfold_solver_transfer(from_queue, &from->solver, queue, &spare->solver));
    gfold_flux_start(&spare->objective.flux, &from->objective.flux);
    model->workspace = spare;
    spare = from;
done:
    workspace_destroy(spare);
    gfold_queue_destroy(queue);
    return status;
}

void gfold_image_model_get_options(const gfold_image_model *model, gfold_image_options *options,
                                   size_t size) {
    if (model != NULL) {
        gfold_export_struct(options, size, &model->workspace->objective.options, sizeof *options);
    } else {
        gfold_export_zeros(options, size);
    }
}

// Fetches a vector, times `scale`, to its place in a cube.
static gfold_status fetch(const gfold_image_model *model, const gfold_buffer *vector, double scale,
                          float *host) {
    const size_t pixels = pixel_count(model);
    host += first_pixel(model);
    GFOLD_CHECK(gfold_buffer_read(model->workspace->objective.queue, vector, 0, pixels * sizeof *host, host));
    for (size_t i = 0; i < pixels; i++) {
        host[i] = (float)(scale * host[i]);
    }
    return GFOLD_OK;
}

gfold_status gfold_image_model_measure(gfold_image_model *model, int fold, bool all_terms,
                                       gfold_image_terms *terms) {
    gfold_image_objective *objective = &model->workspace->objective;
    const gfold_iterate *iterate = &model->workspace->iterate;
    GFOLD_CHECK(gfold_image_objective_define(objective, fold, all_terms));
    GFOLD_CHECK(gfold_image_objective_enqueue(objective, &iterate->point, &iterate->gradient,
                                              &iterate->scratch, NULL));
    GFOLD_CHECK(gfold_sums_read(objective->queue, &objective->sums));
    *terms = gfold_image_objective_terms(objective);
    return GFOLD_OK;
}

typedef struct evaluation {
    int fold;
    float *gradient;
    gfold_image_terms terms;
} evaluation;

static gfold_status evaluate(gfold_image_model *part, void *arguments) {
    evaluation *wanted = arguments;
    gfold_image_objective *objective = &part->workspace->objective;
    const gfold_image_units units = objective->data->units;
    gfold_image_terms same;
    gfold_likelihood_rebase(&objective->likelihood);
    GFOLD_CHECK(gfold_image_model_measure(part, wanted->fold, true,
                                          objective->peers.part.index == 0 ? &wanted->terms : &same));
    return wanted->gradient != NULL
               ? fetch(part, &part->workspace->iterate.gradient, units.loss / units.pixel, wanted->gradient)
               : GFOLD_OK;
}

gfold_status gfold_image_model_evaluate(gfold_image_model *model, int fold, gfold_image_terms *terms,
                                        size_t size, float *gradient) {
    GFOLD_REQUIRE(model != NULL);
    evaluation wanted = {.fold = fold};
    wanted.gradient = gradient;
    GFOLD_CHECK(gfold_image_data_check_fold(model->workspace->objective.data, fold));
    GFOLD_CHECK(gfold_image_model_each(model, evaluate, &wanted));
    gfold_export_struct(terms, size, &wanted.terms, sizeof wanted.terms);
    return GFOLD_OK;
}

// Leaves the image, in the device's units, in the iterate's gradient.
static gfold_status render(const gfold_image_workspace *workspace) {
    const gfold_iterate *iterate = &workspace->iterate;
    return gfold_layers_forward(&workspace->objective.layers, &iterate->point, &iterate->gradient,
                                &iterate->scratch);
}

static gfold_status fetch_image(gfold_image_model *part, void *image) {
    const gfold_image_workspace *workspace = part->workspace;
    GFOLD_CHECK(render(workspace));
    return fetch(part, &workspace->iterate.gradient, workspace->objective.data->units.pixel, image);
}

gfold_status gfold_image_model_get_image(gfold_image_model *model, float *image) {
    GFOLD_REQUIRE(model != NULL && image != NULL);
    return gfold_image_model_each(model, fetch_image, image);
}

gfold_status gfold_image_model_get_image_cl(gfold_image_model *model, cl_mem image) {
    GFOLD_REQUIRE(model != NULL && image != NULL);
    GFOLD_CHECK(check_whole(model));
    const gfold_image_workspace *workspace = model->workspace;
    const gfold_image_objective *objective = &workspace->objective;
    const gfold_buffer theirs = {.memory = image, .bytes = pixel_count(model) * sizeof(float)};
    GFOLD_CHECK(gfold_buffer_check_foreign(objective->data->context, image, theirs.bytes));
    GFOLD_CHECK(render(workspace));
    GFOLD_CHECK(gfold_layers_weigh(&objective->layers, &workspace->iterate.gradient, &theirs,
                                   &(gfold_buffer){0}, objective->data->units.pixel));
    return gfold_queue_finish(objective->queue);
}

static gfold_status fetch_base(gfold_image_model *part, void *base) {
    return fetch(part, &part->workspace->iterate.point, part->workspace->objective.data->units.pixel, base);
}

gfold_status gfold_image_model_get_base(gfold_image_model *model, float *base) {
    GFOLD_REQUIRE(model != NULL && base != NULL);
    return gfold_image_model_each(model, fetch_base, base);
}

static gfold_status start_from_base(gfold_image_model *part, void *base) {
    return gfold_image_model_start(part, *(const float **)base + first_pixel(part),
                                   part->workspace->objective.data->cells->info.planes);
}

gfold_status gfold_image_model_set_base(gfold_image_model *model, const float *base) {
    GFOLD_REQUIRE(model != NULL && base != NULL);
    const gfold_cells_info *info = &model->workspace->objective.data->whole->info;
    GFOLD_CHECK(gfold_image_check_pixels(info->grid, base, info->planes, "the base image"));
    return gfold_image_model_each(model, start_from_base, (void *)&base);
}

gfold_status gfold_image_model_get_gains(gfold_image_model *model, const gfold_gain **gains, size_t *count) {
    GFOLD_REQUIRE(model != NULL && gains != NULL && count != NULL);
    const gfold_likelihood *likelihood = &model->workspace->objective.likelihood;
    *gains = NULL;
    *count = 0;
    if (likelihood->term->get_gains == NULL) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(model->gains == NULL ? GFOLD_NEW(model->gains, likelihood->data->links.gain_count)
                                     : GFOLD_OK);
    GFOLD_CHECK(likelihood->term->get_gains(likelihood, model->gains));
    *gains = model->gains;
    *count = likelihood->data->links.gain_count;
    return GFOLD_OK;
}
