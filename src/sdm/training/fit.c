// The ways to start a fit: on its own, or as a task of a search.
#include "core/memory.h"
#include "sdm/explain/refit.h"
#include "sdm/groups/pattern.h"
#include "sdm/model/options.h"
#include "sdm/priors/priors.h"
#include "sdm/priors/strength.h"
#include "sdm/priors/whitening.h"
#include "sdm/training/start.h"
#include "sdm/training/train.h"

// Chooses the automatic options, and lays the model out. The caller frees
// the pattern's index, even after a failure.
static gfold_status design_model(const gfold_sdm_data *data, gfold_sdm_options *options,
                                 gfold_sdm_pattern *pattern, gfold_sdm_layout *layout) {
    const gfold_sdm_survey *survey = &data->survey;
    const gfold_sdm_family_descriptor *family = gfold_sdm_family_of(options);
    gfold_sdm_options_choose(options, survey->sites, survey->species);
    GFOLD_CHECK(gfold_sdm_pattern_find(survey, pattern));
    const gfold_sdm_dimensions dimensions = {
        .species = survey->species,
        .env_columns = survey->env_columns,
        .space_columns = survey->space_columns,
        .trait_columns = survey->trait_columns,
        .shape_rows = gfold_sdm_shape_rows(family, data->least, data->most),
        .lowest_class = family->info.has_classes && data->least <= data->most ? (int)data->least : 0,
        .groups = pattern->sizes,
        .has_tree = survey->tree_nodes > 0};
    GFOLD_CHECK(gfold_sdm_layout_init(layout, options, &dimensions));
    return gfold_sdm_priors_check(options, layout);
}

// The model and the largest workspace among the purposes from `first` on.
static size_t peak_bytes(const gfold_sdm_data *data, const gfold_sdm_options *options,
                         const gfold_sdm_layout *layout, gfold_sdm_purpose first) {
    size_t largest = 0;
    for (gfold_sdm_purpose purpose = first; purpose <= GFOLD_SDM_TO_FIT_MARGINALS; purpose++) {
        if (!gfold_sdm_has_purpose(options, layout, purpose)) {
            continue;
        }
        const gfold_sdm_plan plan =
            gfold_sdm_plan_for(data->context, options, layout, purpose, data->survey.sites);
        largest = GFOLD_MAX(largest, plan.total_bytes);
    }
    return gfold_sdm_model_bytes(options, layout, data->survey.sites) + largest;
}

static gfold_status add_part_bytes(const gfold_sdm_data *data, gfold_sdm_options options, size_t *bytes) {
    gfold_sdm_layout layout;
    gfold_sdm_pattern pattern = {0};
    const gfold_status status = design_model(data, &options, &pattern, &layout);
    free(pattern.index);
    *bytes += status == GFOLD_OK ? peak_bytes(data, &options, &layout, GFOLD_SDM_TO_PREDICT) : 0;
    return status;
}

gfold_status gfold_sdm_plan_task(const gfold_sdm_data *data, const gfold_sdm_options *options,
                                 gfold_task_memory *memory) {
    gfold_sdm_options of_amounts;
    size_t bytes = 0;
    GFOLD_CHECK(gfold_sdm_data_check(data, options->family));
    GFOLD_CHECK(add_part_bytes(data, *options, &bytes));
    GFOLD_CHECK(gfold_sdm_amount_options(options, &of_amounts) ? add_part_bytes(data, of_amounts, &bytes)
                                                               : GFOLD_OK);
    memory->least = memory->ideal = bytes;
    return GFOLD_OK;
}

// Of a model that learns its priors but cannot share one. A penalty is the caller's own choice of strength.
static gfold_status choose_strength(gfold_sdm_model *model, const gfold_sdm_data *data, gfold_task task,
                                    gfold_sdm_refit refit) {
    if (!gfold_sdm_learns_priors(&model->options) || model->layout.shares_prior) {
        return GFOLD_OK;
    }
    if (refit.strength > 0 || model->layout.columns == 0 || gfold_sdm_penalises_weights(&model->options)) {
        model->strength = refit.strength > 0 ? refit.strength : 1;
        return GFOLD_OK;
    }
    task.options = &model->options;
    return gfold_sdm_learn_strength(data, &task, &refit, &model->strength);
}

static gfold_status fit_part(const gfold_sdm_data *data, const gfold_task *task, gfold_sdm_options options,
                             const gfold_sdm_refit *refit, gfold_sdm_model **model) {
    const bool without[GFOLD_SDM_NETWORKS] = {refit->without_env, refit->without_space};

    for (int term = 0; term < GFOLD_SDM_NETWORKS; term++) {
        if (without[term]) {
            memcpy(term == GFOLD_SDM_ENV_NETWORK ? options.env.hidden : options.space.hidden, "none",
                   sizeof "none");
        }
    }
    gfold_sdm_layout layout;
    gfold_sdm_pattern pattern = {0};

    gfold_status status = GFOLD_OK;
    gfold_sdm_model *made = NULL;
    uint32_t *every_site = NULL;
    size_t count = refit->count;
    GFOLD_TRY(design_model(data, &options, &pattern, &layout));
    GFOLD_TRY(
        gfold_queue_afford(task->queue, peak_bytes(data, &options, &layout, GFOLD_SDM_TO_TRAIN), "this fit"));
    if (refit->sites == NULL) {
        GFOLD_TRY(gfold_sdm_data_list(data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, &every_site, &count));
    }
    const uint32_t *sites = refit->sites != NULL ? refit->sites : every_site;
    GFOLD_TRY(gfold_sdm_model_create(task->queue, &options, &layout, pattern.index, &made));
    made->setting = task->setting;
    made->fold = task->fold;
    made->finds_atypical = refit->finds_atypical;
    made->is_part = refit->is_part;
    gfold_sdm_model_start_clock(made);
    GFOLD_TRY(choose_strength(made, data, *task,
                              (gfold_sdm_refit){.sites = sites,
                                                .count = count,
                                                .without_env = refit->without_env,
                                                .without_space = refit->without_space,
                                                .strength = refit->strength}));
    GFOLD_TRY(gfold_sdm_model_start(made, data, sites, count, without));
    GFOLD_TRY(gfold_sdm_train_sites(made, data, sites, count, options.epochs, task->observer));
    *model = made;
    made = NULL;
done:
    gfold_sdm_model_destroy(made);
    free(every_site);
    free(pattern.index);
    return status;
}

gfold_status gfold_sdm_fit_task(const gfold_sdm_data *data, const gfold_task *task,
                                const gfold_sdm_refit *refit, gfold_sdm_model **model) {
    const gfold_sdm_options *options = task->options;
    gfold_sdm_options of_amounts;
    gfold_sdm_refit part = *refit;
    part.is_part = true;
    gfold_sdm_model_destroy(*model);
    *model = NULL;
    GFOLD_CHECK(refit->is_part ? GFOLD_OK : gfold_sdm_data_check(data, options->family));
    GFOLD_CHECK(fit_part(data, task, *options, refit, model));
    const gfold_status status = gfold_sdm_amount_options(options, &of_amounts)
                                    ? fit_part(data, task, of_amounts, &part, &(*model)->amounts)
                                    : GFOLD_OK;
    if (status != GFOLD_OK) {
        gfold_sdm_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

gfold_status gfold_sdm_fit(gfold_sdm_data *data, int fold, const gfold_sdm_options *options,
                           const gfold_observer *observer, gfold_sdm_model **model) {
    GFOLD_REQUIRE(data != NULL && model != NULL);
    *model = NULL;
    gfold_sdm_options adopted;
    GFOLD_CHECK(gfold_options_adopt(gfold_sdm_option_table(), options, &adopted));
    gfold_status status = GFOLD_OK;
    gfold_task task = {.options = &adopted, .fold = fold, .observer = observer};
    gfold_sdm_model *made = NULL;
    uint32_t *sites = NULL;
    size_t count = 0;
    GFOLD_TRY(gfold_sdm_data_list(data, fold, GFOLD_ROLE_TRAIN, &sites, &count));
    GFOLD_TRY(gfold_queue_create(data->context, &task.queue));
    const gfold_sdm_refit refit = {.sites = sites, .count = count, .finds_atypical = true};
    GFOLD_TRY(gfold_sdm_fit_task(data, &task, &refit, &made));
    GFOLD_TRY(gfold_sdm_warn_of_collinearity(made, data, sites, count, observer));
    *model = made;
    made = NULL;
done:
    gfold_sdm_model_destroy(made);
    gfold_queue_destroy(task.queue);
    free(sites);
    return status;
}

gfold_status gfold_sdm_train(gfold_sdm_model *model, const gfold_sdm_data *data, int fold, int epochs,
                             const gfold_observer *observer) {
    GFOLD_REQUIRE(model != NULL && data != NULL && (epochs >= 0 || epochs == GFOLD_AUTO));
    GFOLD_CHECK(gfold_sdm_model_check(model, data, true));
    GFOLD_CHECK(gfold_sdm_priors_check(&model->options, &model->layout));
    uint32_t *sites = NULL;
    size_t count = 0;
    GFOLD_CHECK(gfold_sdm_data_list(data, fold, GFOLD_ROLE_TRAIN, &sites, &count));
    gfold_status status = GFOLD_OK;
    for (gfold_sdm_model *part = model; status == GFOLD_OK && part != NULL; part = part->amounts) {
        part->finds_atypical = true;
        gfold_sdm_model_start_clock(part);
        status = gfold_sdm_train_sites(part, data, sites, count, epochs, observer);
    }
    free(sites);
    return status;
}
