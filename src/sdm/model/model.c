#include "sdm/model/model.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/sized.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/groups/effects.h"
#include "sdm/model/options.h"
#include <math.h>

size_t gfold_sdm_covariance_bytes(const gfold_sdm_layout *layout) {
    return layout->shares_prior ? gfold_triangle(layout->features) * layout->stride * sizeof(float) : 0;
}

void gfold_sdm_list_buffers(gfold_sdm_model *model, gfold_buffer *held[GFOLD_SDM_MODEL_BUFFERS]) {
    gfold_buffer *const own[GFOLD_SDM_MODEL_BUFFERS] = {
        &model->parameters, &model->covariances, &model->tie,    &model->optimizer.moments,
        &model->modes,      &model->group_index, &model->effects};
    memcpy((void *)held, (const void *)own, sizeof own);
}

void gfold_sdm_model_release_device(gfold_sdm_model *model) {
    gfold_buffer *held[GFOLD_SDM_MODEL_BUFFERS];
    gfold_sdm_list_buffers(model, held);
    for (size_t index = 0; index < GFOLD_SDM_MODEL_BUFFERS; index++) {
        gfold_buffer_release(held[index]);
    }
    gfold_queue_destroy(model->queue);
}

static void destroy_part(gfold_sdm_model *model) {
    if (model == NULL) {
        return;
    }
    gfold_sdm_model_release_device(model);
    free(model->centres);
    free(model->scales);
    free(model->whitening);
    free(model->prior_mean);
    free(model->prior_covariance);
    free(model->history);
    free(model->index);
    free(model->trait_effects);
    free(model);
}

void gfold_sdm_model_destroy(gfold_sdm_model *model) {
    destroy_part(gfold_sdm_model_amounts(model));
    destroy_part(model);
}

gfold_sdm_model *gfold_sdm_model_amounts(const gfold_sdm_model *model) {
    return model != NULL ? model->amounts : NULL;
}

gfold_status gfold_sdm_model_create(gfold_queue *queue, const gfold_sdm_options *options,
                                    const gfold_sdm_layout *layout, const uint32_t *index,
                                    gfold_sdm_model **model) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_model *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    made->queue = gfold_queue_retain(queue);
    made->options = *options;
    made->options.size = GFOLD_FIRST_SIZE(gfold_sdm_options); // since they are lent
    made->layout = *layout;
    made->fold = GFOLD_NO_FOLD;
    made->posterior = !gfold_sdm_uses_prior(options);
    made->strength = gfold_sdm_learns_priors(options) ? 0 : options->shrinkage;
    made->gain = made->trait_share = made->phylogenetic_signal = NAN;
    if (layout->groups.groupings > 0) {
        const size_t length = GFOLD_SDM_INDEX_LENGTH(layout->groups);
        GFOLD_TRY(GFOLD_NEW(made->index, length));
        memcpy(made->index, index, length * sizeof *index);
        GFOLD_TRY(
            gfold_buffer_upload(queue, index, length * sizeof *index, "the groups", &made->group_index));
        GFOLD_TRY(gfold_buffer_upload(queue, NULL, gfold_sdm_effect_bytes(layout), "the random effects",
                                      &made->effects));
    }
    if (gfold_sdm_relates_species(layout)) {
        const size_t count = 2 * (1 + layout->trait_columns) * layout->features;
        GFOLD_TRY(GFOLD_NEW(made->trait_effects, 2 * count));
        made->marginal_trait_effects = made->trait_effects + count;
    }
    if (layout->shares_prior) {
        GFOLD_TRY(GFOLD_NEW(made->whitening, layout->columns * layout->columns));
        GFOLD_TRY(GFOLD_NEW(made->prior_mean, layout->features));
        GFOLD_TRY(GFOLD_NEW(made->prior_covariance, layout->features * layout->features));
        GFOLD_TRY(gfold_buffer_upload(queue, NULL, gfold_sdm_covariance_bytes(layout),
                                      "the coefficients' covariances", &made->covariances));
    }
    GFOLD_TRY(GFOLD_NEW(made->centres, layout->columns));
    GFOLD_TRY(GFOLD_NEW(made->scales, layout->columns));
    GFOLD_TRY(
        gfold_buffer_upload(queue, NULL, layout->total * sizeof(float), "the parameters", &made->parameters));
    *model = made;
    made = NULL;
done:
    destroy_part(made);
    return status;
}

gfold_context *gfold_sdm_model_context(const gfold_sdm_model *model) {
    return model != NULL ? gfold_queue_context(model->queue) : NULL;
}

gfold_status gfold_sdm_model_check(const gfold_sdm_model *model, const gfold_sdm_data *data, bool responses) {
    GFOLD_CHECK(gfold_context_match(gfold_sdm_model_context(model), data->context, "the model and the data"));
    const gfold_sdm_survey *survey = &data->survey;
    const size_t env_columns = model->layout.networks[GFOLD_SDM_ENV_NETWORK].widths[0];
    const size_t space_columns = model->layout.networks[GFOLD_SDM_SPACE_NETWORK].widths[0];
    if (survey->env_columns != env_columns || survey->space_columns != space_columns) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the model has %zu columns of environment and %zu of space, but the data has %zu and %zu",
            env_columns, space_columns, survey->env_columns, survey->space_columns);
    }
    if (responses && survey->species != model->layout.species) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "this needs responses of the model's %zu species, but the data has %zu",
                          model->layout.species, survey->species);
    }
    GFOLD_CHECK(gfold_sdm_check_groups(model, survey));
    if (!responses || (model->is_part && data->answered == survey->sites)) {
        return gfold_sdm_data_check_trials(data, model->options.family);
    }
    GFOLD_CHECK(gfold_sdm_data_check(data, model->options.family));
    const int lowest = model->layout.lowest_class, highest = lowest + (int)model->layout.shape_rows + 1;
    if (gfold_sdm_family_of(&model->options)->info.has_classes &&
        (data->least < (float)lowest || data->most > (float)highest)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "the responses have classes from %g to %g, and the model knows %d to %d; merge the "
                          "others into those",
                          data->least, data->most, lowest, highest);
    }
    return GFOLD_OK;
}

void gfold_sdm_model_start_clock(gfold_sdm_model *model) {
    gfold_context_usage usage;
    gfold_context_get_usage(gfold_sdm_model_context(model), &usage, sizeof usage);
    model->clock = gfold_seconds() - usage.compile_seconds;
}

gfold_status gfold_sdm_model_add_epoch(gfold_sdm_model *model, gfold_sdm_epoch epoch) {
    const double start = model->clock,
                 before = model->epochs > 0 ? model->history[model->epochs - 1].seconds : 0;
    GFOLD_CHECK(GFOLD_RESERVE(model->history, model->history_capacity, model->epochs + 1));
    gfold_sdm_model_start_clock(model);
    epoch.seconds = before + fmax(model->clock - start, 0);
    model->history[model->epochs++] = epoch;
    return GFOLD_OK;
}

gfold_status gfold_sdm_model_download(gfold_sdm_model *model, float *parameters) {
    return gfold_buffer_read(model->queue, &model->parameters, 0, model->parameters.bytes, parameters);
}

gfold_status gfold_sdm_read_shapes(gfold_sdm_model *model, gfold_sdm_shape **shapes) {
    const gfold_sdm_layout *layout = &model->layout;
    float *parameters = NULL;
    GFOLD_CHECK(GFOLD_NEW(*shapes, layout->species));
    GFOLD_CHECK(GFOLD_NEW(parameters, layout->total));
    const gfold_status status = gfold_sdm_model_download(model, parameters);
    for (size_t j = 0; j < layout->species; j++) {
        gfold_sdm_shape *shape = &(*shapes)[j];
        shape->dispersion =
            parameters[layout->units_at + j] * exp((double)parameters[layout->dispersions_at + j]);
        shape->lowest_class = layout->lowest_class;
        for (; shape->count < layout->shape_rows; shape->count++) {
            shape->rows[shape->count] = parameters[layout->shapes_at + shape->count * layout->stride + j];
        }
    }
    free(parameters);
    return status;
}

gfold_status gfold_sdm_model_shapes(gfold_sdm_model *model, double *shapes) {
    GFOLD_REQUIRE(model != NULL && shapes != NULL);
    const bool classes = gfold_sdm_family_of(&model->options)->info.has_classes;
    gfold_sdm_shape *held = NULL;
    const gfold_status status = gfold_sdm_read_shapes(model, &held);
    for (size_t j = 0; status == GFOLD_OK && j < model->layout.species; j++) {
        if (classes) {
            *shapes++ = 0;
        }
        for (size_t row = 0; row < held[j].count; row++, shapes++) {
            *shapes = classes ? shapes[-1] + exp(held[j].rows[row]) / gfold_sdm_link_scale(&model->options)
                              : gfold_sigmoid(held[j].rows[row]);
        }
    }
    free(held);
    return status;
}

// Of all its parts. Gives how many there are.
static size_t list_all_buffers(gfold_sdm_model *model, gfold_buffer *held[2 * GFOLD_SDM_MODEL_BUFFERS]) {
    size_t count = 0;
    for (gfold_sdm_model *part = model; part != NULL;
         part = part->amounts, count += GFOLD_SDM_MODEL_BUFFERS) {
        gfold_sdm_list_buffers(part, held + count);
    }
    return count;
}

gfold_status gfold_sdm_model_move(gfold_sdm_model *model, gfold_context *context) {
    GFOLD_REQUIRE(model != NULL && context != NULL && !model->is_part);
    if (context == gfold_sdm_model_context(model)) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    gfold_buffer *held[2 * GFOLD_SDM_MODEL_BUFFERS], others[2 * GFOLD_SDM_MODEL_BUFFERS] = {0};
    const size_t count = list_all_buffers(model, held);
    gfold_queue *queue = NULL;
    GFOLD_TRY(gfold_queue_create(context, &queue));
    for (size_t index = 0; index < count; index++) {
        GFOLD_TRY(gfold_buffer_create(queue, held[index]->bytes, "the model", &others[index]));
        GFOLD_TRY(gfold_buffer_transfer(model->queue, held[index], queue, &others[index]));
    }
    // From here on the clean-up releases what was left behind.
    for (size_t index = 0; index < count; index++) {
        const gfold_buffer left = *held[index];
        *held[index] = others[index];
        others[index] = left;
    }
    for (gfold_sdm_model *part = model; part != NULL; part = part->amounts) {
        gfold_queue_destroy(part->queue);
        part->queue = gfold_queue_retain(queue);
    }
done:
    for (size_t index = 0; index < count; index++) {
        gfold_buffer_release(&others[index]);
    }
    gfold_queue_destroy(queue);
    return status;
}

void gfold_sdm_model_get_info(const gfold_sdm_model *model, gfold_sdm_info *info, size_t size) {
    if (model == NULL) {
        gfold_export_zeros(info, size);
        return;
    }
    const gfold_sdm_network *networks = model->layout.networks;
    gfold_sdm_info ours = {
        .species = model->layout.species,
        .env_columns = networks[GFOLD_SDM_ENV_NETWORK].widths[0],
        .space_columns = networks[GFOLD_SDM_SPACE_NETWORK].widths[0],
        .factors = model->layout.factors,
        .sites = model->sites,
        .env_linear = networks[GFOLD_SDM_ENV_NETWORK].depth == 0,
        .space_linear = networks[GFOLD_SDM_SPACE_NETWORK].depth == 0,
        .epochs = (int)model->epochs,
        .converged = model->converged && (model->amounts == NULL || model->amounts->converged),
        .shapes = model->layout.shape_rows + gfold_sdm_family_of(&model->options)->info.has_classes,
        .lowest_class = model->layout.lowest_class,
        .gain = model->gain,
        .atypical_species = model->atypical_species,
        .most_atypical = model->most_atypical,
        .shares_prior = model->layout.shares_prior,
        .groupings = model->layout.groups.groupings,
        .trait_columns = model->layout.trait_columns,
        .group_cost = model->group_cost + (model->amounts != NULL ? model->amounts->group_cost : 0),
        .trait_share = model->trait_share,
        .phylogenetic_signal = model->phylogenetic_signal,
        .strength =
            model->layout.shares_prior && gfold_sdm_learns_priors(&model->options) ? NAN : model->strength};
    for (size_t epoch = 0; epoch < model->epochs; epoch++) {
        ours.posterior_epochs += model->history[epoch].posterior != 0;
        ours.seconds = model->history[epoch].seconds;
    }
    gfold_export_struct(info, size, &ours, sizeof ours);
}

const gfold_sdm_options *gfold_sdm_model_options(const gfold_sdm_model *model) {
    return model != NULL ? &model->options : NULL;
}
