#include "sdm/explain/explain.h"
#include "core/random.h"
#include "sdm/families/family.h"
#include <math.h>

gfold_status gfold_sdm_explain_begin(const gfold_sdm_model *model, const gfold_sdm_data *data,
                                     gfold_sdm_info *info) {
    GFOLD_REQUIRE(model != NULL && data != NULL);
    gfold_sdm_model_get_info(model, info, sizeof *info);
    const gfold_sdm_survey *survey = gfold_sdm_data_survey(data);
    if (survey->species != info->species || survey->env_columns != info->env_columns ||
        survey->space_columns != info->space_columns) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the data has other species or columns than the model; give the data that it was fitted to");
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_scaled_loadings(gfold_sdm_model *model, double *loadings) {
    GFOLD_REQUIRE(model != NULL && loadings != NULL);
    gfold_status status = GFOLD_OK;
    const gfold_sdm_options *options = gfold_sdm_model_options(model);
    gfold_sdm_info info;
    double *dispersions = NULL;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    GFOLD_CHECK(GFOLD_NEW(dispersions, info.species));
    GFOLD_TRY(gfold_sdm_model_read(model, "loadings", loadings));
    GFOLD_TRY(gfold_sdm_model_read(model, "dispersions", dispersions));
    for (size_t j = 0; j < info.species; j++) {
        double *row = &loadings[j * info.factors];
        const double deviation =
            sqrt(gfold_dot(row, row, info.factors) +
                 gfold_sdm_family_of(options)->residual_variance(options->link, dispersions[j]));
        for (size_t d = 0; deviation > 0 && d < info.factors; d++) {
            row[d] /= deviation;
        }
    }
done:
    free(dispersions);
    return status;
}
