// One fit on several devices. Contexts on the device under test stand in for them.
#include "compute/split/split.h"
#include "core/memory.h"
#include "sdm/fixture.h"
#include <stdio.h>

enum {
    SITES = 90,
    SPECIES = 7,
    DEVICES = 3
};

static gfold_context *contexts[DEVICES];
static const double SHARES[DEVICES] = {3, 2, 1};

static int open_devices(void **state) {
    (void)state;
    contexts[0] = gfold_context_retain(test_context());
    contexts[1] = test_cpu_form_context();
    contexts[2] = test_context_create(0);
    return 0;
}

static int close_devices(void **state) {
    (void)state;
    for (int index = 0; index < DEVICES; index++) {
        gfold_context_destroy(contexts[index]);
    }
    return 0;
}

static gfold_sdm_data *upload_split(const sdm_survey *survey, const double *shares, gfold_split **split) {
    // Without shares, all but one context would be left out for sharing their cores.
    assert_ok(gfold_split_create(contexts, DEVICES, SHARES, split));
    (*split)->given = shares != NULL;
    gfold_sdm_data *data = sdm_upload(gfold_split_lead(*split), survey);
    assert_ok(gfold_sdm_data_split(data, *split));
    return data;
}

// The random numbers are the same, so only the order of sums differs.
static void compare_with_one_device(const sdm_survey *survey, const char *settings, const double *shares) {
    gfold_split *split = NULL;
    gfold_sdm_data *whole = sdm_upload(test_context(), survey),
                   *shared = upload_split(survey, shares, &split);
    gfold_sdm_model *one = sdm_fit(whole, GFOLD_NO_FOLD, settings),
                    *several = sdm_fit(shared, GFOLD_NO_FOLD, settings);
    const sdm_snapshot wanted = sdm_snapshot_of(one), found = sdm_snapshot_of(several);
    assert_int_equal(sdm_info(several).epochs, sdm_info(one).epochs);
    for (size_t index = 0; index < wanted.count; index++) {
        const gfold_sdm_array *array = &wanted.arrays[index];
        for (size_t at = 0; at < array->rows * array->columns; at++) {
            const bool is_time = strstr(array->name, "history") != NULL && at % array->columns == 0;
            const double ours = found.arrays[index].values[at], theirs = array->values[at];
            if (!is_time && !(isnan(ours) && isnan(theirs)) &&
                !(fabs(ours - theirs) <= 5e-3 * (1 + fabs(theirs)))) {
                test_fail(__FILE__, __LINE__, "%s: %s[%zu] is %g, not %g", settings, array->name, at, ours,
                          theirs);
            }
        }
    }
    if (shares != NULL) {
        assert_near(gfold_split_share(split, contexts[1]), 1.0 / 3, 0.02);
    }
    gfold_sdm_model_destroy(one);
    gfold_sdm_model_destroy(several);
    gfold_sdm_data_destroy(whole);
    gfold_sdm_data_destroy(shared);
    gfold_split_destroy(split);
}

static void every_kind_of_pass_adds_up(void **state) {
    (void)state;
    static const char *const SETTINGS[] = {
        "factors=2 epochs=4 sampler=prior",
        "factors=2 epochs=4 sampler=posterior hidden=3 dropout=0.3 assoc-l2=0.1",
        "factors=2 epochs=4 family=poisson shrinkage=1",
        "factors=2 shrinkage=auto patience=1 tolerance=1 learning-rate=1e-4 max-epochs=9",
        "factors=2 shrinkage=auto patience=1 tolerance=1 learning-rate=1e-4 max-epochs=9 family=poisson",
        "factors=1 epochs=3 shrinkage=auto family=ordinal",
        "factors=1 epochs=3 shrinkage=auto family=hurdle-gamma"};
    for (size_t index = 0; index < GFOLD_COUNT_OF(SETTINGS); index++) {
        const sdm_survey survey = sdm_toy_survey(sdm_options(SETTINGS[index]).family, SITES, SPECIES);
        compare_with_one_device(&survey, SETTINGS[index], SHARES);
    }
}

static void random_effects_add_up(void **state) {
    (void)state;
    sdm_survey survey = sdm_toy_survey(GFOLD_SDM_BINOMIAL, SITES, SPECIES);
    uint32_t groups[SITES];
    for (uint32_t site = 0; site < SITES; site++) {
        groups[site] = site % 9;
    }
    survey.numbers.groupings = 1;
    survey.numbers.group_counts = (const size_t[]){9};
    survey.numbers.groups = groups;
    compare_with_one_device(&survey, "factors=2 epochs=8 shrinkage=auto sampler=posterior", SHARES);
}

static void timed_shares_give_the_same_fit(void **state) {
    (void)state;
    const sdm_survey survey = sdm_toy_survey(GFOLD_SDM_BINOMIAL, 300, 200);
    compare_with_one_device(&survey, "factors=4 epochs=8 batch=128 samples=128 sampler=posterior", NULL);
}

static void each_site_and_species_gets_its_own_score(void **state) {
    (void)state;
    const sdm_survey survey = sdm_toy_survey(GFOLD_SDM_BINOMIAL, SITES, SPECIES);
    gfold_split *split = NULL;
    gfold_sdm_data *data[] = {sdm_upload(test_context(), &survey), upload_split(&survey, SHARES, &split)};
    gfold_sdm_model *model = sdm_fit(data[0], GFOLD_NO_FOLD, "factors=2 epochs=4");
    double values[2][SITES + SPECIES];
    for (int index = 0; index < 2; index++) {
        gfold_sdm_score score;
        assert_ok(gfold_sdm_log_likelihood(model, data[index], GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, NULL, &score,
                                           sizeof score, values[index], values[index] + SITES));
        gfold_sdm_data_destroy(data[index]);
    }
    for (int at = 0; at < SITES + SPECIES; at++) {
        assert_near(values[1][at], values[0][at], 1e-4 * fabs(values[0][at]));
    }
    gfold_sdm_model_destroy(model);
    gfold_split_destroy(split);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kind_of_pass_adds_up),
                                       cmocka_unit_test(random_effects_add_up),
                                       cmocka_unit_test(timed_shares_give_the_same_fit),
                                       cmocka_unit_test(each_site_and_species_gets_its_own_score)};
    return cmocka_run_group_tests(tests, open_devices, close_devices);
}
