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
    gfold_sdm_model_destroy(made);
    return status;
}

void gfold_sdm_model_destroy(gfold_sdm_model *model) {
    if (model == NULL) {
        return;
    }
    gfold_buffer_release(&model->parameters);
    gfold_buffer_release(&model->covariances);
    gfold_buffer_release(&model->tie);
    gfold_buffer_release(&model->modes);
    gfold_buffer_release(&model->group_index);
    gfold_buffer_release(&model->effects);
    gfold_optimizer_release(&model->optimizer);
    gfold_queue_destroy(model->queue);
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
    return responses ? gfold_sdm_data_check(data, model->options.family) : GFOLD_OK;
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

gfold_status gfold_sdm_model_move(gfold_sdm_model *model, gfold_context *context) {
    GFOLD_REQUIRE(model != NULL && context != NULL);
    if (context == gfold_sdm_model_context(model)) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    gfold_buffer *const held[] = {
        &model->parameters, &model->covariances, &model->tie,    &model->optimizer.moments,
        &model->modes,      &model->group_index, &model->effects};
    gfold_buffer others[GFOLD_COUNT_OF(held)] = {0};
    gfold_queue *queue = NULL;
    GFOLD_TRY(gfold_queue_create(context, &queue));
    for (size_t index = 0; index < GFOLD_COUNT_OF(held); index++) {
        GFOLD_TRY(gfold_buffer_create(context, held[index]->bytes, "the model", &others[index]));
        GFOLD_TRY(gfold_buffer_transfer(model->queue, held[index], queue, &others[index]));
    }

    // From here on the clean-up releases what was left behind.
    for (size_t index = 0; index < GFOLD_COUNT_OF(held); index++) {
        const gfold_buffer left = *held[index];
        *held[index] = others[index];
        others[index] = left;
    }
    gfold_queue *left = model->queue;
    model->queue = queue;
    queue = left;
done:
    for (size_t index = 0; index < GFOLD_COUNT_OF(held); index++) {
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
    gfold_sdm_info ours = {.species = model->layout.species,
                           .env_columns = networks[GFOLD_SDM_ENV_NETWORK].widths[0],
                           .space_columns = networks[GFOLD_SDM_SPACE_NETWORK].widths[0],
                           .factors = model->layout.factors,
                           .sites = model->sites,
                           .env_linear = networks[GFOLD_SDM_ENV_NETWORK].depth == 0,
                           .space_linear = networks[GFOLD_SDM_SPACE_NETWORK].depth == 0,
                           .epochs = (int)model->epochs,
                           .converged = model->converged,
                           .gain = model->gain,
                           .atypical_species = model->atypical_species,
                           .most_atypical = model->most_atypical,
                           .shares_prior = model->layout.shares_prior,
                           .groupings = model->layout.groups.groupings,
                           .trait_columns = model->layout.trait_columns,
                           .group_cost = model->group_cost,
                           .trait_share = model->trait_share,
                           .phylogenetic_signal = model->phylogenetic_signal,
                           .strength = model->layout.shares_prior && gfold_sdm_learns_priors(&model->options)
                                           ? NAN
                                           : model->strength};
    for (size_t epoch = 0; epoch < model->epochs; epoch++) {
        ours.posterior_epochs += model->history[epoch].posterior != 0;
        ours.seconds = model->history[epoch].seconds;
    }
    gfold_export_struct(info, size, &ours, sizeof ours);
}

const gfold_sdm_options *gfold_sdm_model_options(const gfold_sdm_model *model) {
    return model != NULL ? &model->options : NULL;
}
