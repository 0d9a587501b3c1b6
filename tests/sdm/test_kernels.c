// Launches every kernel of the species model, in each of its branches, at sizes that a simulator can run.
#include "core/memory.h"
#include "device/buffer.h"
#include "sdm/families/family.h"
#include "sdm/oracle.h"
#include <stdio.h>

#define SITES 3
#define SPECIES 3
#define TINY "epochs=1 factors=2 samples=8 score-samples=16 "

static void check_fit(const char *settings) {
    const sdm_survey survey = sdm_toy_survey(sdm_options(settings).family, SITES, SPECIES);
    gfold_sdm_data *data = sdm_upload(test_context(), &survey);
    gfold_sdm_model *model = sdm_fit(data, GFOLD_NO_FOLD, settings);
    const sdm_snapshot snapshot = sdm_snapshot_of(model);
    sdm_forget_uncertainty(&snapshot);
    gfold_sdm_model_destroy(model);
    model = sdm_restore(&snapshot);
    double exact = 0;
    for (size_t site = 0; site < SITES; site++) {
        exact += oracle_site_log_likelihood(&snapshot, &survey, site);
    }
    assert_near(sdm_score(model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN).log_likelihood, exact, 0.3);
    gfold_sdm_loss losses[SPECIES];
    assert_ok(gfold_sdm_log_loss(model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, NULL, losses));
    for (size_t cell = 0; cell < (size_t)SITES * SPECIES; cell++) {
        losses[0].total -= oracle_log_loss(&snapshot, &survey, cell / SPECIES, cell % SPECIES);
    }
    assert_near(gfold_sdm_mean_loss(losses, SPECIES), 0, 1e-4);
    gfold_sdm_model_destroy(model);
    gfold_sdm_data_destroy(data);
}

static void every_family_and_penalty_trains(void **state) {
    (void)state;
    // A simulator is slow, so each family is fitted once, and the first two bring the other kernels along.
    static const char *const MORE[] = {"hidden=2 dropout=0.1 assoc-l2=0.1", "assoc-l1=0.1"};
    for (size_t family = 0; family < GFOLD_SDM_FAMILY_COUNT; family++) {
        const gfold_sdm_family_info *info = gfold_sdm_family_describe((gfold_sdm_family)family);
        char settings[256];
        // With factors, a family that pools its dispersions would first run its marginal fit to the end.
        const bool is_slow = GFOLD_SDM_FAMILY_IS(POOLED, family) && !info->has_classes;
        snprintf(settings, sizeof settings, TINY "sampler=prior family=%s %s", info->name,
                 family < GFOLD_COUNT_OF(MORE) ? MORE[family]
                 : is_slow                     ? "factors=0"
                                               : "");
        if (info->amounts == NULL) {
            check_fit(settings);
        }
    }
}

// Crossed ones. The last plot has no sites, so that its effect stays unknown. A strong prior saves rounds.
static void groups_train(void **state) {
    (void)state;
    sdm_survey survey = sdm_toy_survey(GFOLD_SDM_BINOMIAL, SITES, SPECIES);
    const sdm_survey plain = survey;
    survey.numbers.groupings = 2;
    survey.numbers.group_counts = (const size_t[]){3, 2};
    survey.numbers.groups = (const uint32_t[]){0, 0, 0, 1, 1, 1};
    gfold_sdm_data *data = sdm_upload(test_context(), &survey);
    gfold_sdm_model *model = sdm_fit(data, GFOLD_NO_FOLD, TINY "shrinkage=100");
    const sdm_snapshot snapshot = sdm_snapshot_of(model);
    double mu[SPECIES];
    float low[SITES * SPECIES];
    oracle_means(&snapshot, &plain, 0, mu);
    mu[0] += sdm_values(&snapshot, "group_effects_1")[0] + sdm_values(&snapshot, "group_effects_2")[0];
    assert_near(sdm_predictions(model, data, GFOLD_SDM_LINK)[0], mu[0], 1e-4);
    assert_ok(gfold_sdm_predict_quantile(model, data, GFOLD_SDM_LINK, 0.05, NULL, SITES, low));
    assert_true(low[0] < mu[0] && isfinite(sdm_predictions(model, data, GFOLD_SDM_CONDITIONAL)[0]));
    gfold_sdm_model_destroy(model);
    gfold_sdm_data_destroy(data);
}

// A rate far from the usual one brings on the Newton steps, as soon as five epochs have stalled.
static void learned_priors_train(void **state) {
    (void)state;
    static const char *const SETTINGS[] = {
        TINY "shrinkage=auto sampler=auto epochs=auto max-epochs=8 patience=1 tolerance=1 learning-rate=1e-4",
        TINY
        "shrinkage=auto family=poisson epochs=auto max-epochs=8 patience=1 tolerance=1 learning-rate=1e-4"};
    for (size_t index = 0; index < GFOLD_COUNT_OF(SETTINGS); index++) {
        const sdm_survey survey = sdm_toy_survey(sdm_options(SETTINGS[index]).family, SITES, SPECIES);
        gfold_sdm_data *data = sdm_upload(test_context(), &survey);
        gfold_sdm_model *model = sdm_fit(data, GFOLD_NO_FOLD, SETTINGS[index]);
        const sdm_snapshot snapshot = sdm_snapshot_of(model);
        const float *link = sdm_predictions(model, data, GFOLD_SDM_LINK);
        const float *conditional = sdm_predictions(model, data, GFOLD_SDM_CONDITIONAL);
        double mu[SPECIES];
        oracle_means(&snapshot, &survey, 1, mu);
        assert_near(link[SPECIES], mu[0], 1e-4);
        // That response is missing.
        assert_true(conditional[SPECIES] > 0 && isfinite(conditional[SPECIES]) && sdm_info(model).gain >= 0);
        gfold_sdm_model_destroy(model);
        gfold_sdm_data_destroy(data);
    }
}

static void predictions_reach_the_hosts_own_buffer(void **state) {
    (void)state;
    const sdm_survey survey = sdm_toy_survey(GFOLD_SDM_BINOMIAL, SITES, SPECIES);
    gfold_sdm_data *data = sdm_upload(test_context(), &survey);
    gfold_sdm_model *model = sdm_fit(data, GFOLD_NO_FOLD, TINY "sampler=posterior");
    float values[SITES * SPECIES];
    gfold_queue *queue = NULL;
    gfold_buffer buffer = {0};
    assert_ok(gfold_queue_create(test_context(), &queue));
    assert_ok(gfold_buffer_create(queue, sizeof values, "the host's buffer", &buffer));
    for (gfold_sdm_output output = GFOLD_SDM_CONDITIONAL; output <= GFOLD_SDM_RESIDUAL; output++) {
        assert_ok(gfold_sdm_predict_cl(model, data, output, NULL, SITES, buffer.memory));
        assert_ok(gfold_buffer_read(queue, &buffer, 0, sizeof values, values));
        assert_memory_equal(values, sdm_predictions(model, data, output), sizeof values);
    }
    assert_fails(
        gfold_sdm_predict_cl(model, data, GFOLD_SDM_LINK, (const uint32_t[]){0, 0, 1, 2}, 4, buffer.memory),
        GFOLD_ERROR_ARGUMENT, "must hold 48 bytes");
    gfold_buffer_release(&buffer);
    gfold_queue_destroy(queue);
    gfold_sdm_model_destroy(model);
    gfold_sdm_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_family_and_penalty_trains),
                                       cmocka_unit_test(groups_train), cmocka_unit_test(learned_priors_train),
                                       cmocka_unit_test(predictions_reach_the_hosts_own_buffer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
