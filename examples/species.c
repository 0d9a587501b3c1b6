// Cross-validates a joint species model over its number of factors, refits the best, and predicts a new site.
#include <gridfold/gridfold.h>
#include <gridfold/sdm_community.h>
#include <stdio.h>

#define SITES 200
#define SPECIES 8
#define COVARIATES 2

// A real program would read its own survey here.
static gfold_status upload_survey(gfold_context *context, gfold_sdm_data **data) {
    static float presences[SITES * SPECIES];
    gfold_community_options options;
    gfold_community_options_init(&options, sizeof options);
    options.sites = SITES;
    options.species = SPECIES;
    options.covariates = COVARIATES;
    options.factors = 2;
    options.loading_variance = 1;

    gfold_status status = GFOLD_OK;
    gfold_community *community = NULL;
    gfold_folds *folds = NULL;
    GFOLD_TRY(gfold_community_create(&options, &community));
    GFOLD_TRY(gfold_community_responses(community, 0, SITES, presences));
    const gfold_sdm_survey survey = {.size = sizeof survey,
                                     .sites = SITES,
                                     .species = SPECIES,
                                     .response_type = GFOLD_SDM_FLOATS,
                                     .env_columns = COVARIATES,
                                     .env = community->env};
    GFOLD_TRY(gfold_sdm_data_create(context, &survey, data));
    GFOLD_TRY(gfold_sdm_data_add_responses(*data, presences, SITES));
    GFOLD_TRY(gfold_folds_random(SITES, 3, 0, &folds));
    GFOLD_TRY(gfold_sdm_data_set_folds(*data, folds));
done:
    gfold_folds_destroy(folds);
    gfold_community_destroy(community);
    return status;
}

// Leaves the best number of factors in `options`.
static gfold_status choose_factors(gfold_sdm_data *data, gfold_sdm_options *options) {
    gfold_status status = GFOLD_OK;
    gfold_problem *problem = NULL;
    gfold_search *search = NULL;
    int best = 0;
    GFOLD_TRY(gfold_sdm_problem_create(data, options, &problem));
    GFOLD_TRY(gfold_search_create(problem, &(gfold_axis){"factors", "0,2"}, 1, NULL, &search));
    GFOLD_TRY(gfold_search_run(search, &problem, 1, NULL, NULL));
    for (int setting = 0; setting < gfold_search_setting_count(search); setting++) {
        double mean = 0;
        if (gfold_search_score(search, setting, &mean, NULL)) {
            printf("%s factors: held-out loss %.3f per site\n", gfold_search_value(search, setting, 0), mean);
        }
    }
    GFOLD_TRY(gfold_search_best(search, &best));
    GFOLD_TRY(gfold_search_apply(search, best, options));
done:
    gfold_search_destroy(search);
    gfold_problem_destroy(problem);
    return status;
}

static gfold_status predict_site(gfold_sdm_model *model) {
    const double env[COVARIATES] = {0.5, -1};
    const gfold_sdm_survey survey = {
        .size = sizeof survey, .sites = 1, .env_columns = COVARIATES, .env = env};
    gfold_sdm_data *site = NULL;
    float chances[SPECIES];
    GFOLD_CHECK(gfold_sdm_data_create(gfold_sdm_model_context(model), &survey, &site));
    const gfold_status status = gfold_sdm_predict(model, site, GFOLD_SDM_MARGINAL, NULL, 1, chances);
    for (int species = 0; status == GFOLD_OK && species < SPECIES; species++) {
        printf("species %d is present with probability %.2f\n", species + 1, chances[species]);
    }
    gfold_sdm_data_destroy(site);
    return status;
}

int main(void) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    gfold_sdm_data *data = NULL;
    gfold_sdm_model *model = NULL;
    gfold_sdm_options options;
    gfold_sdm_options_init(&options, sizeof options);

    GFOLD_TRY(gfold_context_create(NULL, NULL, &context));
    GFOLD_TRY(upload_survey(context, &data));
    GFOLD_TRY(choose_factors(data, &options));
    GFOLD_TRY(gfold_sdm_fit(data, GFOLD_NO_FOLD, &options, NULL, &model));
    GFOLD_TRY(predict_site(model));
done:
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_sdm_model_destroy(model);
    gfold_sdm_data_destroy(data);
    gfold_context_destroy(context);
    return status == GFOLD_OK ? 0 : 1;
}
