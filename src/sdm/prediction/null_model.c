// Intercepts alone: the yardstick for a held-out log-loss. It is fitted on the host, a species at a time, so
// that no option of training moves it.
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/sized.h"
#include "sdm/families/family.h"
#include <gridfold/sdm.h>
#include <math.h>

typedef struct fold_data {
    const gfold_sdm_survey *survey;
    const void *responses;
    uint8_t *roles;
    gfold_sdm_null_response *sites; // without their y
    gfold_sdm_null_response *room;
} fold_data;

// Offsets are taken from their mean over the training sites, where the half observations lie.
static void place_sites(const fold_data *fold, double link_scale) {
    const double *offsets = fold->survey->offsets;
    double usual = 0, count = 0;
    for (size_t site = 0; offsets != NULL && site < fold->survey->sites; site++) {
        if (fold->roles[site] == GFOLD_ROLE_TRAIN) {
            usual += (offsets[site] - usual) / ++count;
        }
    }
    for (size_t site = 0; site < fold->survey->sites; site++) {
        const double offset = offsets != NULL ? link_scale * (offsets[site] - usual) : 0;
        fold->sites[site] = (gfold_sdm_null_response){.offset = offset, .exposure = exp(offset)};
    }
}

// Valid until the next call.
static gfold_sdm_null_sample gather(const fold_data *fold, size_t species, gfold_role role) {
    gfold_sdm_null_sample seen = {fold->room, 0};
    for (size_t site = 0; site < fold->survey->sites; site++) {
        if (fold->roles[site] == role) {
            seen.responses[seen.count] = fold->sites[site];
            seen.responses[seen.count].y =
                gfold_sdm_survey_response(fold->survey, fold->responses, site, species);
            seen.count += isnan(seen.responses[seen.count].y) ? 0U : 1U;
        }
    }
    return seen;
}

gfold_status gfold_sdm_null_log_loss(const gfold_sdm_options *options, const gfold_sdm_survey *survey,
                                     const void *responses, const gfold_folds *folds, int fold,
                                     const gfold_observer *observer, gfold_sdm_loss *per_species) {
    GFOLD_ADOPT(gfold_sdm_survey, survey);
    GFOLD_REQUIRE(responses != NULL && folds != NULL && per_species != NULL);
    GFOLD_REQUIRE(gfold_folds_items(folds) == survey->sites && fold >= 0 && fold < gfold_folds_count(folds));
    gfold_sdm_options adopted;
    GFOLD_CHECK(gfold_options_adopt(gfold_sdm_option_table(), options, &adopted));
    const gfold_sdm_family_descriptor *family = gfold_sdm_family_of(&adopted);
    gfold_status status = GFOLD_OK;
    fold_data data = {.survey = survey, .responses = responses};
    GFOLD_TRY(GFOLD_NEW(data.roles, survey->sites));
    GFOLD_TRY(GFOLD_NEW(data.sites, survey->sites));
    GFOLD_TRY(GFOLD_NEW(data.room, survey->sites));
    gfold_folds_roles(folds, fold, data.roles);
    place_sites(&data, gfold_sdm_link_scale(&adopted));
    for (size_t j = 0; j < survey->species; j++) {
        const gfold_sdm_null_fit fit = family->fit_null(gather(&data, j, GFOLD_ROLE_TRAIN));
        const gfold_sdm_null_sample tested = gather(&data, j, GFOLD_ROLE_TEST);
        per_species[j] = (gfold_sdm_loss){.responses = tested.count};
        for (size_t i = 0; i < tested.count; i++) {
            const gfold_sdm_null_response held_out = tested.responses[i];
            per_species[j].total += family->loss(held_out.y, fit.intercept + held_out.offset, fit.dispersion);
        }
        GFOLD_TRY(gfold_report(observer, (gfold_progress){.unit = "species",
                                                          .done = (int64_t)j + 1,
                                                          .total = (int64_t)survey->species,
                                                          .loss = NAN}));
    }
done:
    free(data.roles);
    free(data.sites);
    free(data.room);
    return status;
}
