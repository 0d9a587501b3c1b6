// A model's linear columns as an orthonormal basis, in which information matrices are well conditioned.
#ifndef GFOLD_SDM_ALGEBRA_REGRESSORS_H
#define GFOLD_SDM_ALGEBRA_REGRESSORS_H

#include "sdm/explain/explain.h"

// With X the intercept and all columns, X map is the basis. Start one zeroed.
typedef struct gfold_regressors {
    size_t width; // of X
    size_t rank;
    double *basis;   // [rank][site]; each vector has a mean square of 1
    double *map;     // [rank][width]
    bool *estimable; // for each column of X: it is linear, and in no exact relation with others
} gfold_regressors;

gfold_status gfold_regressors_find(const gfold_sdm_survey *survey, const gfold_sdm_info *info, bool intercept,
                                   gfold_regressors *regressors);
// The precision of the model's shared prior for coefficients of the basis, rank x rank, in a new array.
gfold_status gfold_regressors_prior(const gfold_regressors *regressors, const gfold_sdm_model *model,
                                    const gfold_sdm_data *data, double **precision);
void gfold_regressors_clear(gfold_regressors *regressors);

#endif
