// The sites' factors and the species' loadings, on the principal axes of the latent term.
#include "sdm/algebra/symmetric.h"
#include "sdm/explain/explain.h"
#include <math.h>

// Replaces each row by its products with the axes, from the last, which has the most variance.
static void rotate(size_t rows, size_t factors, const double *axes, double *values) {
    for (double *row = values; row < values + rows * factors; row += factors) {
        double turned[GFOLD_SDM_MAX_FACTORS];
        for (size_t d = 0; d < factors; d++) {
            turned[d] = gfold_dot(axes + (factors - 1 - d) * factors, row, factors);
        }
        memcpy(row, turned, factors * sizeof *row);
    }
}

// An axis has no sign of its own, so its loadings get a positive sum of cubes.
static gfold_status find_axes(size_t species, size_t factors, const double *loadings, const double *units,
                              double *axes, double *shares) {
    double variances[GFOLD_SDM_MAX_FACTORS], total = 0;
    for (size_t j = 0; j < species; j++) {
        for (size_t entry = 0; entry < factors * factors; entry++) {
            axes[entry] += loadings[j * factors + entry / factors] * loadings[j * factors + entry % factors] /
                           (units[j] * units[j]);
        }
    }
    GFOLD_CHECK(gfold_symmetric_eigen(factors, axes, variances));
    for (size_t d = 0; d < factors; d++) {
        double cubes = 0;
        for (size_t j = 0; j < species; j++) {
            cubes += pow(gfold_dot(axes + d * factors, loadings + j * factors, factors) / units[j], 3);
        }
        for (size_t k = 0; cubes < 0 && k < factors; k++) {
            axes[d * factors + k] *= -1;
        }
        total += fmax(variances[d], 0);
    }
    for (size_t d = 0; d < factors; d++) {
        shares[d] = total > 0 ? fmax(variances[factors - 1 - d], 0) / total : 0;
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_ordination(gfold_sdm_model *model, const gfold_sdm_data *data,
                                  const gfold_observer *observer, double *scores, double *loadings,
                                  double *shares) {
    GFOLD_REQUIRE(scores != NULL && loadings != NULL && shares != NULL);
    gfold_sdm_info info;
    GFOLD_CHECK(gfold_sdm_explain_begin(model, data, &info));
    if (info.factors == 0) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    const size_t sites = gfold_sdm_data_sites(data), factors = info.factors;
    double *units = NULL;
    float *means = NULL;
    GFOLD_TRY(GFOLD_NEW(units, info.species + factors * factors));
    GFOLD_TRY(GFOLD_NEW(means, sites * factors));
    double *axes = units + info.species;
    GFOLD_TRY(gfold_sdm_model_read(model, "units", units));
    GFOLD_TRY(gfold_sdm_model_read(model, "loadings", loadings));
    GFOLD_TRY(gfold_sdm_infer(model, data, NULL, sites, observer, &(gfold_sdm_posterior){.factors = means}));
    GFOLD_TRY(find_axes(info.species, factors, loadings, units, axes, shares));
    for (size_t cell = 0; cell < sites * factors; cell++) {
        scores[cell] = means[cell];
    }
    rotate(sites, factors, axes, scores);
    rotate(info.species, factors, axes, loadings);
done:
    free(units);
    free(means);
    return status;
}
