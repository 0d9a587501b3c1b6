// Communities drawn from a model.
#include "core/memory.h"
#include "sdm/groups/effects.h"

typedef struct sampler {
    gfold_sdm_model *model;
    const gfold_sdm_survey *survey;
    uint64_t seed;
    int part; // of a hurdle
    double *loadings, *deviations;
    gfold_sdm_shape *shapes;
} sampler;

// A group's stream is the same at all its sites, in whichever block they come.
static void add_new_groups(const sampler *run, size_t site, float *values) {
    const size_t groupings = run->model->layout.groups.groupings;
    for (size_t grouping = 0; grouping < GFOLD_MIN(groupings, run->survey->groupings); grouping++) {
        const uint32_t group = run->survey->groups[site * groupings + grouping];
        gfold_random random = {gfold_random_key(run->seed, "sdm groups", run->part, (int)grouping),
                               (uint64_t)group << 32U};
        for (size_t j = 0;
             !gfold_sdm_knows_group(run->model, grouping, group) && j < run->model->layout.species; j++) {
            values[j] += (float)(run->deviations[j * groupings + grouping] * gfold_random_normal(&random));
        }
    }
}

// Replaces mu by one draw of a site's responses.
static void draw_site(const sampler *run, size_t site, float *values) {
    const gfold_sdm_model *model = run->model;
    const size_t factors = model->layout.factors;
    const uint64_t block_seed = run->seed + ((uint64_t)run->survey->first_site << 32U);
    gfold_random random = {gfold_random_key(block_seed, "sdm sample", run->part, GFOLD_NO_FOLD),
                           (uint64_t)site << 32U};
    double z[GFOLD_SDM_MAX_FACTORS];
    add_new_groups(run, site, values);
    for (size_t d = 0; d < factors; d++) {
        z[d] = gfold_random_normal(&random);
    }
    for (size_t j = 0; j < model->layout.species; j++) {
        double eta = values[j];
        for (size_t d = 0; d < factors; d++) {
            eta += run->loadings[j * factors + d] * z[d];
        }
        run->shapes[j].trials = run->survey->trials != NULL ? run->survey->trials[site] : 1;
        values[j] =
            (float)gfold_sdm_draw(&random, model->options.family, model->options.link, eta, &run->shapes[j]);
    }
}

static gfold_status sample_part(sampler run, const gfold_sdm_data *data, const uint32_t *sites, size_t count,
                                float *responses) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_layout *layout = &run.model->layout;
    GFOLD_CHECK(gfold_sdm_predict(run.model, data, GFOLD_SDM_LINK, sites, count, responses));
    run.survey = &data->survey;
    GFOLD_TRY(GFOLD_NEW(run.loadings, layout->species * layout->factors));
    GFOLD_TRY(GFOLD_NEW(run.deviations, layout->species * layout->groups.groupings));
    GFOLD_TRY(gfold_sdm_model_read(run.model, "loadings", run.loadings));
    GFOLD_TRY(layout->groups.groupings > 0
                  ? gfold_sdm_model_read(run.model, "group_deviations", run.deviations)
                  : GFOLD_OK);
    GFOLD_TRY(gfold_sdm_read_shapes(run.model, &run.shapes));
    for (size_t index = 0; index < count; index++) {
        draw_site(&run, sites != NULL ? sites[index] : index, responses + index * layout->species);
    }
done:
    free(run.loadings);
    free(run.deviations);
    free(run.shapes);
    return status;
}

gfold_status gfold_sdm_sample(gfold_sdm_model *model, const gfold_sdm_data *data, uint64_t seed,
                              const uint32_t *sites, size_t count, float *responses) {
    GFOLD_REQUIRE(model != NULL);
    GFOLD_CHECK(sample_part((sampler){.model = model, .seed = seed}, data, sites, count, responses));
    if (model->amounts == NULL) {
        return GFOLD_OK;
    }
    float *amounts = NULL;
    GFOLD_CHECK(GFOLD_NEW(amounts, count * model->layout.species));
    const gfold_status status =
        sample_part((sampler){.model = model->amounts, .seed = seed, .part = 1}, data, sites, count, amounts);
    for (size_t cell = 0; cell < count * model->layout.species; cell++) {
        responses[cell] *= amounts[cell];
    }
    free(amounts);
    return status;
}
