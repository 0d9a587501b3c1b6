// Quantile residuals (Dunn and Smyth 1996). A draw of the factors from their posterior is, over all the
// surveys that the model could give, as good as the true ones, so each response needs only its own
// distribution function.
#include "core/normal.h"
#include "sdm/explain/explain.h"
#include "sdm/model/model.h"
#include "sdm/prediction/predict.h"
#include <math.h>

typedef struct block {
    const gfold_sdm_data *data;
    const uint32_t *sites;
    size_t count;
    float *responses, *mu, *factors;
    float *site_uniforms; // which choose the factors
    double *places;       // in the distribution of each response; at first uniform
} block;

static size_t site_of(const block *at, size_t index) {
    return at->sites != NULL ? at->sites[index] : index;
}

// A response that has a probability of its own takes up a stretch of the distribution, within which it keeps
// the place that it had. So a hurdle's amounts are placed first, and then within the presences.
static double place_response(const gfold_sdm_family_descriptor *family, double y, double eta,
                             const gfold_sdm_shape *shape, double place) {
    y = family->info.presences && y > 0 ? 1 : y;
    if (!(y >= family->info.least)) {
        return place;
    }
    const double most = family->cumulative(y, eta, shape);
    const double own =
        family->info.discrete || y == family->info.most ? fmin(exp(-family->loss(y, eta, shape)), most) : 0;
    return most - (1 - place) * own;
}

static gfold_status place_part(gfold_sdm_model *model, const block *at) {
    gfold_status status = GFOLD_OK;
    const size_t species = model->layout.species, factors = model->layout.factors;
    const gfold_sdm_family_descriptor *family = gfold_sdm_family_of(&model->options);
    const double *trials = at->data->survey.trials, scale = gfold_sdm_link_scale(&model->options);
    gfold_sdm_shape *shapes = NULL;
    double *loadings = NULL;
    GFOLD_TRY(GFOLD_NEW(loadings, species * factors));
    GFOLD_TRY(gfold_sdm_model_read(model, "loadings", loadings));
    GFOLD_TRY(gfold_sdm_read_shapes(model, &shapes));
    GFOLD_TRY(gfold_sdm_predict(model, at->data, GFOLD_SDM_LINK, at->sites, at->count, at->mu));
    GFOLD_TRY(factors > 0 ? gfold_sdm_infer(
                                model, at->data, at->sites, at->count, NULL,
                                &(gfold_sdm_posterior){.factors = at->factors, .uniforms = at->site_uniforms})
                          : GFOLD_OK);
    for (size_t cell = 0; cell < at->count * species; cell++) {
        const size_t index = cell / species, j = cell % species;
        double eta = at->mu[cell];
        for (size_t d = 0; d < factors; d++) {
            eta += loadings[j * factors + d] * at->factors[index * factors + d];
        }
        shapes[j].trials = trials != NULL ? trials[site_of(at, index)] : 1;
        at->places[cell] =
            place_response(family, at->responses[cell], scale * eta, &shapes[j], at->places[cell]);
    }
done:
    free(loadings);
    free(shapes);
    return status;
}

gfold_status gfold_sdm_quantile_residuals(gfold_sdm_model *model, const gfold_sdm_data *data, uint64_t seed,
                                          const uint32_t *sites, size_t count, float *residuals) {
    GFOLD_REQUIRE(model != NULL && data != NULL && residuals != NULL);
    GFOLD_CHECK(gfold_sdm_observe(model, data, sites, count, residuals));
    gfold_status status = GFOLD_OK;
    const size_t species = model->layout.species, cells = count * species;
    block at = {.data = data, .sites = sites, .count = count, .responses = residuals};
    GFOLD_TRY(GFOLD_NEW(at.mu, cells + count * (1 + model->layout.factors)));
    GFOLD_TRY(GFOLD_NEW(at.places, cells));
    at.site_uniforms = at.mu + cells;
    at.factors = at.site_uniforms + count;
    for (size_t index = 0; index < count; index++) {
        gfold_random random = {gfold_random_key(seed, "sdm residuals", 0, GFOLD_NO_FOLD),
                               (uint64_t)site_of(&at, index) << 32U};
        at.site_uniforms[index] = (float)gfold_random_uniform(&random);
        for (size_t j = 0; j < species; j++) {
            at.places[index * species + j] = gfold_random_uniform(&random);
        }
    }
    GFOLD_TRY(count > 0 && model->amounts != NULL ? place_part(model->amounts, &at) : GFOLD_OK);
    GFOLD_TRY(count > 0 ? place_part(model, &at) : GFOLD_OK);
    for (size_t cell = 0; cell < cells; cell++) {
        residuals[cell] = isnan(residuals[cell]) ? NAN : (float)gfold_normal_quantile(at.places[cell]);
    }
done:
    free(at.mu);
    free(at.places);
    return status;
}
