// Default fits to real surveys: sjSDM's held-out scores, and the counts that break it.
#include "sdm/fixture.h"
#include <gridfold/survey.h>
#include <stdio.h>

// Every fifth site tests in fold 0.
static gfold_sdm_data *read_survey(const char *name, gfold_sdm_family family) {
    char species[64], env[64];
    snprintf(species, sizeof species, "data/sdm/%s/species.csv", name);
    snprintf(env, sizeof env, "data/sdm/%s/env.csv", name);
    const gfold_survey_files files = {
        .size = sizeof files, .species = test_data_path(species), .env = test_data_path(env)};
    gfold_survey *survey = NULL;
    gfold_sdm_data *data = NULL;
    assert_ok(gfold_survey_read(&files, NULL, family, NULL, NULL, &survey));
    assert_ok(gfold_survey_upload(survey, test_context(), &data));
    gfold_survey_destroy(survey);

    const size_t sites = gfold_sdm_data_sites(data);
    uint8_t *labels = test_array(sites, 1);
    for (size_t site = 0; site < sites; site++) {
        labels[site] = site % 5 == 4 ? 0 : GFOLD_ALWAYS_TRAIN;
    }
    gfold_folds *folds = NULL;
    assert_ok(gfold_folds_from_labels(sites, labels, &folds));
    assert_ok(gfold_sdm_data_set_folds(data, folds));
    gfold_folds_destroy(folds);
    return data;
}

// sjSDM 1.0.7 at its defaults, the mean of three seeds, with the latent term integrated out of its
// predictions.
typedef struct reference {
    double auc, log_loss, log_likelihood;
} reference;

// Gives the held-out joint log-likelihood per site.
static double check_scores(const char *name, const char *settings, reference peer) {
    const bool network = strstr(settings, "hidden") != NULL;
    const double auc_margin = network ? 0.01 : 0.005, margin = network ? 1.02 : 1.01;
    gfold_sdm_data *data = read_survey(name, GFOLD_SDM_BINOMIAL);
    gfold_sdm_model *model = sdm_fit(data, 0, settings);
    const gfold_sdm_score score = sdm_score(model, data, 0, GFOLD_ROLE_TEST);
    const double per_site = score.log_likelihood / (double)score.sites;
    gfold_sdm_metrics metrics;
    assert_ok(gfold_sdm_evaluate(model, data, 0, GFOLD_ROLE_TEST, NULL, &metrics, sizeof metrics, NULL));
    printf("%s, %s: AUC %.4f, log-loss %.4f, log-likelihood %.3f\n", name, settings, metrics.auc,
           metrics.log_loss, per_site);
    assert_true(sdm_info(model).converged);
    assert_true(metrics.auc >= peer.auc - auc_margin);
    assert_true(metrics.log_loss <= margin * peer.log_loss);
    assert_true(per_site >= margin * peer.log_likelihood);
    gfold_sdm_model_destroy(model);
    gfold_sdm_data_destroy(data);
    return per_site;
}

// The learned prior must also keep the joint likelihood that the fixed ones give a linear model.
static void check_survey(const char *name, reference linear, reference network, double with_fixed_priors) {
    check_scores(name, "shrinkage=1", linear);
    check_scores(name, "shrinkage=1 hidden=10-10-10", network);
    assert_true(check_scores(name, "shrinkage=auto", linear) >= with_fixed_priors);
    check_scores(name, "shrinkage=auto hidden=10-10-10", network);
}

static void butterflies_score_as_well_as_with_sjsdm(void **state) {
    (void)state;
    check_survey("butterflies", (reference){0.8679, 0.2763, -11.637}, (reference){0.8806, 0.2588, -11.183},
                 -11.45);
}

static void eucalypts_score_as_well_as_with_sjsdm(void **state) {
    (void)state;
    check_survey("eucalypts", (reference){0.8323, 0.2974, -3.437}, (reference){0.8629, 0.2972, -3.501},
                 -3.451);
}

static void check_means(const char *name, const char *settings) {
    gfold_sdm_data *data = read_survey(name, GFOLD_SDM_POISSON);
    gfold_sdm_model *model = sdm_fit(data, GFOLD_NO_FOLD, settings);
    const size_t species = gfold_sdm_data_species(data), cells = species * gfold_sdm_data_sites(data);
    const float *means = sdm_predictions(model, data, GFOLD_SDM_MARGINAL);
    const float *residuals = sdm_predictions(model, data, GFOLD_SDM_RESIDUAL);
    double lowest = 1, highest = 1;
    for (size_t j = 0; j < species; j++) {
        double predicted = 0, observed = 0;
        for (size_t cell = j; cell < cells; cell += species) {
            predicted += means[cell];
            observed += means[cell] + residuals[cell];
        }
        assert_true(isfinite(predicted));
        lowest = fmin(lowest, predicted / observed);
        highest = fmax(highest, predicted / observed);
    }
    printf("%s, %s: mean predictions are %.2f to %.2f times the observed\n", name, settings, lowest, highest);
    assert_true(sdm_info(model).converged && lowest > 1 / 1.5 && highest < 1.5);
    gfold_sdm_model_destroy(model);
    gfold_sdm_data_destroy(data);
}

static void mean_counts_stay_near_the_observed(void **state) {
    (void)state;
    check_means("microbes", "family=poisson");
    check_means("mites", "family=poisson");
    check_means("mites", "family=nbinom");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(butterflies_score_as_well_as_with_sjsdm),
                                       cmocka_unit_test(eucalypts_score_as_well_as_with_sjsdm),
                                       cmocka_unit_test(mean_counts_stay_near_the_observed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
