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
    const gfold_sdm_family_descriptor *family; // of the part being fitted
    gfold_sdm_shape start;
} fold_data;

// Offsets are taken from their mean over the training sites, where the half observations lie.
static void place_sites(const fold_data *fold, double scale) {
    const double *offsets = fold->survey->offsets;
    double usual = 0, count = 0;
    for (size_t site = 0; offsets != NULL && site < fold->survey->sites; site++) {
        if (fold->roles[site] == GFOLD_ROLE_TRAIN) {
            usual += (offsets[site] - usual) / ++count;
        }
    }
    for (size_t site = 0; site < fold->survey->sites; site++) {
        const double offset = offsets != NULL ? scale * (offsets[site] - usual) : 0;
        fold->sites[site] = (gfold_sdm_null_response){
            .offset = offset,
            .exposure = exp(offset),
            .trials = fold->survey->trials != NULL ? fold->survey->trials[site] : 1};
    }
}

// Valid until the next call.
static gfold_sdm_null_sample gather(const fold_data *fold, size_t species, gfold_role role) {
    gfold_sdm_null_sample seen = {fold->room, 0};
    for (size_t site = 0; site < fold->survey->sites; site++) {
        if (fold->roles[site] == role) {
            seen.responses[seen.count] = fold->sites[site];
            const double y = gfold_sdm_survey_response(fold->survey, fold->responses, site, species);
            // The parts of a hurdle each see only their own side of it.
            seen.responses[seen.count].y = fold->family->info.presences ? y > 0 : y;
            seen.count += y >= fold->family->info.least;
        }
    }
    return seen;
}

static gfold_sdm_shape first_shape(const fold_data *fold) {
    double least = INFINITY, most = -INFINITY;
    for (size_t cell = 0;
         fold->family->info.has_classes && cell < fold->survey->sites * fold->survey->species; cell++) {
        const double y = gfold_sdm_survey_response(fold->survey, fold->responses, 0, cell);
        least = fmin(least, y);
        most = fmax(most, y);
    }
    gfold_sdm_shape shape = {
        .dispersion = 1,
        .lowest_class = isfinite(least) ? least : 0,
        .count = GFOLD_MIN(gfold_sdm_shape_rows(fold->family, least, most), GFOLD_SDM_MOST_SHAPE_ROWS)};
    for (size_t row = 0; row < shape.count; row++) {
        shape.rows[row] = fold->family->first_shape;
    }
    return shape;
}

// Adds the losses of a model, or of one part of a hurdle.
static gfold_status add_part(fold_data *fold, const gfold_sdm_options *options,
                             const gfold_observer *observer, gfold_sdm_loss *per_species) {
    const gfold_sdm_family_descriptor *family = fold->family = gfold_sdm_family_of(options);
    const size_t species = fold->survey->species;
    fold->start = first_shape(fold);
    place_sites(fold, gfold_sdm_offset_weight(options) * gfold_sdm_link_scale(options));
    for (size_t j = 0; j < species; j++) {
        const gfold_sdm_null_sample seen = gather(fold, j, GFOLD_ROLE_TRAIN);
        gfold_sdm_null_fit fit = family->fit_null != NULL ? family->fit_null(seen)
                                                          : gfold_sdm_search_null(family, seen, &fold->start);
        const gfold_sdm_null_sample tested = gather(fold, j, GFOLD_ROLE_TEST);
        per_species[j].responses = GFOLD_MAX(per_species[j].responses, tested.count);
        for (const gfold_sdm_null_response *one = tested.responses; one < tested.responses + tested.count;
             one++) {
            fit.shape.trials = one->trials;
            per_species[j].total += family->loss(one->y, fit.intercept + one->offset, &fit.shape);
        }
        GFOLD_CHECK(gfold_report(observer, (gfold_progress){.unit = "species",
                                                            .done = (int64_t)j + 1,
                                                            .total = (int64_t)species,
                                                            .loss = NAN}));
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_null_log_loss(const gfold_sdm_options *options, const gfold_sdm_survey *survey,
                                     const void *responses, const gfold_folds *folds, int fold,
                                     const gfold_observer *observer, gfold_sdm_loss *per_species) {
    GFOLD_ADOPT(gfold_sdm_survey, survey);
    GFOLD_REQUIRE(responses != NULL && folds != NULL && per_species != NULL);
    GFOLD_REQUIRE(gfold_folds_items(folds) == survey->sites && fold >= 0 && fold < gfold_folds_count(folds));
    gfold_sdm_options adopted;
    GFOLD_CHECK(gfold_options_adopt(gfold_sdm_option_table(), options, &adopted));
    GFOLD_REQUIRE(survey->trials != NULL || !gfold_sdm_family_describe(adopted.family)->has_trials);
    gfold_status status = GFOLD_OK;
    fold_data data = {.survey = survey, .responses = responses};
    GFOLD_TRY(GFOLD_NEW(data.roles, survey->sites));
    GFOLD_TRY(GFOLD_NEW(data.sites, survey->sites));
    GFOLD_TRY(GFOLD_NEW(data.room, survey->sites));
    gfold_folds_roles(folds, fold, data.roles);
    memset(per_species, 0, survey->species * sizeof *per_species);
    gfold_sdm_options of_amounts;
    GFOLD_TRY(add_part(&data, &adopted, observer, per_species));
    status = gfold_sdm_amount_options(&adopted, &of_amounts)
                 ? add_part(&data, &of_amounts, observer, per_species)
                 : GFOLD_OK;
done:
    free(data.roles);
    free(data.sites);
    free(data.room);
    return status;
}
