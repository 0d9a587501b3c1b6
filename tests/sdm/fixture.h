// Surveys and models for the species tests. Their arrays last until the program ends.
#ifndef GFOLD_TESTS_SDM_FIXTURE_H
#define GFOLD_TESTS_SDM_FIXTURE_H

#include "core/random.h"
#include "sdm/families/shape.h"
#include "support/support.h"

// Options from text such as "family=poisson factors=2".
gfold_sdm_options sdm_options(const char *settings);

// Settings for the index-th family of the registry, one for each link where it has links, followed by `more`.
// NULL past the last. Hurdles are left out, since each of their parts is a family.
const char *sdm_family_settings(size_t index, const char *more);

// What invented responses follow: a dispersion of 1.5, six trials, four classes, a fifth of extra zeros.
gfold_sdm_shape sdm_toy_shape(gfold_sdm_family family);

double *sdm_normals(gfold_random *random, size_t count, double deviation);

typedef struct sdm_survey {
    gfold_sdm_survey numbers;
    float *responses;
} sdm_survey;

// Two columns of environment and one of space, all off-centre and unequally scaled, with offsets. The
// responses suit the family and depend on the first column and on one factor; every seventh is missing.
sdm_survey sdm_toy_survey(gfold_sdm_family family, size_t sites, size_t species);

gfold_sdm_data *sdm_upload(gfold_context *context, const sdm_survey *survey);
// With random folds.
gfold_sdm_data *sdm_upload_folded(gfold_context *context, const sdm_survey *survey, int fold_count);

gfold_sdm_model *sdm_fit(gfold_sdm_data *data, int fold, const char *settings);

// A model on the host, as the arrays that restore it.
typedef struct sdm_snapshot {
    gfold_sdm_options options;
    gfold_sdm_array arrays[48];
    size_t count;
} sdm_snapshot;

sdm_snapshot sdm_snapshot_of(gfold_sdm_model *model);
gfold_sdm_model *sdm_restore(const sdm_snapshot *snapshot);
// NULL if there is none.
const gfold_sdm_array *sdm_array(const sdm_snapshot *snapshot, const char *name);
// They may be changed.
double *sdm_values(const sdm_snapshot *snapshot, const char *name);

// Takes any shared prior's coefficients as exactly known, as the oracle does.
void sdm_forget_uncertainty(const sdm_snapshot *snapshot);

// A species' own, with the toy survey's trials.
gfold_sdm_shape sdm_shape(const sdm_snapshot *snapshot, size_t species);

// Whether two models have the same bits in every array but their history, which holds times.
bool sdm_same_parameters(gfold_sdm_model *first, gfold_sdm_model *second);

gfold_sdm_score sdm_score(gfold_sdm_model *model, const gfold_sdm_data *data, int fold, gfold_role role);
float *sdm_predictions(gfold_sdm_model *model, const gfold_sdm_data *data, gfold_sdm_output output);
gfold_sdm_info sdm_info(const gfold_sdm_model *model);

#endif
