#include "sdm/algebra/regressors.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/priors/whitening.h"
#include <math.h>

// A column of which less than this part is new repeats the others; one with more than this part in such a
// relation takes part in it.
#define TOLERANCE 1e-7

static double root_mean_square(const double *values, size_t count) {
    return sqrt(gfold_dot(values, values, count) / (double)count);
}

// Takes the basis out of its next vector, twice over, since once leaves rounding errors in.
static void orthogonalise(gfold_regressors *regressors, size_t sites) {
    double *vector = &regressors->basis[regressors->rank * sites];
    double *recipe = &regressors->map[regressors->rank * regressors->width];
    for (size_t step = 0; step < 2 * regressors->rank; step++) {
        const size_t k = step % regressors->rank;
        const double overlap = gfold_dot(vector, &regressors->basis[k * sites], sites) / (double)sites;
        for (size_t i = 0; i < sites; i++) {
            vector[i] -= overlap * regressors->basis[k * sites + i];
        }
        for (size_t c = 0; c < regressors->width; c++) {
            recipe[c] -= overlap * regressors->map[k * regressors->width + c];
        }
    }
}

// `sizes` holds each column's root mean square.
static void add_column(gfold_regressors *regressors, const gfold_sdm_survey *survey, size_t column,
                       double *sizes) {
    const size_t sites = survey->sites;
    double *vector = &regressors->basis[regressors->rank * sites];
    double *recipe = &regressors->map[regressors->rank * regressors->width];
    for (size_t i = 0; i < sites; i++) {
        vector[i] = column == 0 ? 1 : gfold_sdm_covariate(survey, i, column - 1);
    }
    memset(recipe, 0, regressors->width * sizeof *recipe);
    recipe[column] = 1;
    sizes[column] = root_mean_square(vector, sites);
    orthogonalise(regressors, sites);
    const double novelty = root_mean_square(vector, sites);
    if (!(novelty > TOLERANCE * sizes[column])) {
        for (size_t c = 0; c < column; c++) {
            regressors->estimable[c] =
                regressors->estimable[c] && !(fabs(recipe[c]) * sizes[c] > TOLERANCE * sizes[column]);
        }
        return;
    }
    for (size_t i = 0; i < sites; i++) {
        vector[i] /= novelty;
    }
    for (size_t c = 0; c <= column; c++) {
        recipe[c] /= novelty;
    }
    regressors->estimable[column] = true;
    regressors->rank++;
}

gfold_status gfold_regressors_find(const gfold_sdm_survey *survey, const gfold_sdm_info *info, bool intercept,
                                   gfold_regressors *regressors) {
    const size_t width = regressors->width = 1 + survey->env_columns + survey->space_columns;
    const size_t most = GFOLD_MIN(width, survey->sites + 1);
    double *sizes = NULL;
    GFOLD_CHECK(GFOLD_NEW(regressors->basis, gfold_product(most, survey->sites)));
    GFOLD_CHECK(GFOLD_NEW(regressors->map, most * width));
    GFOLD_CHECK(GFOLD_NEW(regressors->estimable, width));
    GFOLD_CHECK(GFOLD_NEW(sizes, width));
    for (size_t column = intercept ? 0 : 1; column < width && regressors->rank < most; column++) {
        if (column == 0 || (column <= survey->env_columns ? info->env_linear : info->space_linear)) {
            add_column(regressors, survey, column, sizes);
        }
    }
    // A network can shift mu as the intercept does.
    regressors->estimable[0] = regressors->estimable[0] && (info->env_linear || info->env_columns == 0) &&
                               (info->space_linear || info->space_columns == 0);
    free(sizes);
    return GFOLD_OK;
}

// Each whitened column, the intercept's first, as coefficients of the basis: rank x width.
static void project_columns(const gfold_regressors *regressors, const gfold_sdm_model *model,
                            const gfold_sdm_data *data, double *overlaps) {
    const size_t sites = data->survey.sites;
    for (size_t i = 0; i < sites; i++) {
        double whitened[GFOLD_SDM_MOST_SHARED];
        gfold_sdm_whitened_row(model, data, i, whitened);
        for (size_t at = 0; at < regressors->rank * regressors->width; at++) {
            overlaps[at] += regressors->basis[at / regressors->width * sites + i] *
                            whitened[at % regressors->width] / (double)sites;
        }
    }
}

gfold_status gfold_regressors_prior(const gfold_regressors *regressors, const gfold_sdm_model *model,
                                    const gfold_sdm_data *data, double **precision) {
    const size_t rank = regressors->rank, width = regressors->width;
    double *overlaps = NULL;
    GFOLD_CHECK(GFOLD_NEW(*precision, rank * rank));
    GFOLD_CHECK(GFOLD_NEW(overlaps, rank * width));
    project_columns(regressors, model, data, overlaps);
    for (size_t row = 0; row < rank; row++) {
        double product[GFOLD_SDM_MOST_SHARED];
        for (size_t k = 0; k < width; k++) {
            product[k] = gfold_dot(&model->prior_covariance[k * width], &overlaps[row * width], width);
        }
        for (size_t column = 0; column < rank; column++) {
            (*precision)[row * rank + column] = gfold_dot(product, &overlaps[column * width], width);
        }
    }
    free(overlaps);
    // With the identity link the intercept has no prior. The small term is for a relation that only the basis
    // takes to be inexact.
    (*precision)[0] += gfold_sdm_family_of(&model->options)->inverse_link == GFOLD_SDM_IDENTITY ? 1e12 : 0;
    gfold_symmetric_add_identity(rank, 1e-12, *precision);
    return gfold_symmetric_invert(rank, *precision, NULL);
}

void gfold_regressors_clear(gfold_regressors *regressors) {
    free(regressors->basis);
    free(regressors->map);
    free(regressors->estimable);
    *regressors = (gfold_regressors){0};
}
