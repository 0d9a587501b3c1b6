// The training loss and its gradient. One step of SGD on all the sites, from a restored model, shows both:
// the loss in the history, and the gradient in how far each parameter moved.
#include "core/memory.h"
#include "sdm/model/options.h"
#include "sdm/oracle.h"
#include <stdio.h>

#define RATE 0.01

typedef struct trial {
    const char *settings;
    sdm_survey survey;
    gfold_sdm_data *data;
    sdm_snapshot before, after;
    double loss;
} trial;

static bool is_trained(const char *name) {
    return strstr(name, "weights") != NULL || strstr(name, "biases") != NULL ||
           strcmp(name, "intercepts") == 0 || strcmp(name, "loadings") == 0 ||
           strcmp(name, "dispersions") == 0;
}

// Dispersions are trained as logarithms.
static void shift(const gfold_sdm_array *array, size_t index, double change) {
    double *value = (double *)array->values + index;
    *value = strcmp(array->name, "dispersions") == 0 ? *value * exp(change) : *value + change;
}

static double device_gradient(const trial *run, const gfold_sdm_array *array, size_t index) {
    const double before = array->values[index], after = sdm_values(&run->after, array->name)[index];
    return (strcmp(array->name, "dispersions") == 0 ? log(before / after) : before - after) / RATE;
}

// A restored model always draws the same samples in its first step.
static double take_step(const trial *run, sdm_snapshot *after) {
    gfold_sdm_model *model = sdm_restore(&run->before);
    assert_ok(gfold_sdm_train(model, run->data, GFOLD_NO_FOLD, 1, NULL));
    *after = sdm_snapshot_of(model);
    gfold_sdm_model_destroy(model);
    return sdm_values(after, "history")[5 * (sdm_array(after, "history")->rows - 1) + 1];
}

// A model with random parameters, none near the kink of an L1 penalty.
static trial start_trial(size_t sites, size_t species, const char *settings) {
    char all[512];
    snprintf(all, sizeof all,
             "optimizer=sgd schedule=constant learning-rate=%g batch=1000 epochs=1 shrinkage=0 %s", RATE,
             settings);
    trial run = {.settings = settings, .survey = sdm_toy_survey(sdm_options(all).family, sites, species)};
    run.data = sdm_upload(test_context(), &run.survey);
    gfold_sdm_model *model = sdm_fit(run.data, GFOLD_NO_FOLD, all);
    run.before = sdm_snapshot_of(model);
    gfold_sdm_model_destroy(model);

    gfold_random random = {.key = 2};
    for (const gfold_sdm_array *array = run.before.arrays; array < run.before.arrays + run.before.count;
         array++) {
        const bool positive = strcmp(array->name, "dispersions") == 0;
        for (size_t index = 0; is_trained(array->name) && index < array->rows * array->columns; index++) {
            const double value = 0.3 * gfold_random_normal(&random);
            ((double *)array->values)[index] = positive ? 1.5 * exp(value) : value + copysign(0.05, value);
        }
    }
    for (size_t j = 0; j < species; j++) {
        sdm_values(&run.before, "units")[j] = 1;
    }
    run.loss = take_step(&run, &run.after);
    return run;
}

static double oracle_loss(const trial *run) {
    double loss = oracle_penalty(&run->before);
    for (size_t site = 0; site < run->survey.numbers.sites; site++) {
        loss -=
            oracle_site_log_likelihood(&run->before, &run->survey, site) / (double)run->survey.numbers.sites;
    }
    return loss;
}

static void check_close(const trial *run, const char *what, double value, double expected, double tolerance) {
    if (!(fabs(value - expected) <= tolerance)) {
        test_fail(__FILE__, __LINE__, "with %s, %s: %g is not within %g of %g", run->settings, what, value,
                  tolerance, expected);
    }
}

// Against quadrature and its finite differences, parameter by parameter.
static void check_exactly(trial run, double tolerance) {
    check_close(&run, "the loss", run.loss, oracle_loss(&run), tolerance);
    for (const gfold_sdm_array *array = run.before.arrays; array < run.before.arrays + run.before.count;
         array++) {
        for (size_t index = 0; is_trained(array->name) && index < array->rows * array->columns; index++) {
            shift(array, index, 1e-6);
            const double above = oracle_loss(&run);
            shift(array, index, -2e-6);
            const double below = oracle_loss(&run);
            shift(array, index, 1e-6);
            check_close(&run, array->name, device_gradient(&run, array, index), (above - below) / 2e-6,
                        tolerance);
        }
    }
    gfold_sdm_data_destroy(run.data);
}

static void shift_along(const gfold_sdm_array *array, const double *direction, double distance) {
    for (size_t index = 0; index < array->rows * array->columns; index++) {
        shift(array, index, distance * direction[index]);
    }
}

// Against finite differences of the device's own loss, along each array's gradient: this holds for any number
// of samples and with dropout, since the draws stay the same.
static void check_on_same_draws(trial run) {
    const double step = 0.01;
    sdm_snapshot unused;
    for (const gfold_sdm_array *array = run.before.arrays; array < run.before.arrays + run.before.count;
         array++) {
        const size_t count = array->rows * array->columns;
        if (!is_trained(array->name) || count == 0) {
            continue;
        }
        double *direction = test_array(count, sizeof *direction), length = 0;
        for (size_t index = 0; index < count; index++) {
            direction[index] = device_gradient(&run, array, index);
            length = hypot(length, direction[index]);
        }
        assert_true(length > 1e-3);
        shift_along(array, direction, step / length);
        const double above = take_step(&run, &unused);
        shift_along(array, direction, -2 * step / length);
        const double below = take_step(&run, &unused);
        shift_along(array, direction, step / length);
        check_close(&run, array->name, length, (above - below) / (2 * step),
                    0.003 * length + 2e-5 * fabs(run.loss));
    }
    gfold_sdm_data_destroy(run.data);
}

static const char *joined(const char *first, const char *second) {
    char *text = test_array(256, 1);
    snprintf(text, 256, "%s %s", first, second);
    return text;
}

// Families with shapes train by the marginal fit first, so one step does not show their gradient.
static const char *stepped_family(size_t *index, const char *more) {
    const char *settings = sdm_family_settings(*index, more);
    while (settings != NULL && gfold_sdm_family_describe(sdm_options(settings).family)->shapes != NULL) {
        settings = sdm_family_settings(++*index, more);
    }
    return settings;
}

static void independent_species_are_exact(void **state) {
    (void)state;
    const char *settings = NULL;
    for (size_t index = 0; (settings = stepped_family(&index, "factors=0")) != NULL; index++) {
        check_exactly(start_trial(9, 19, settings), 1e-4);
    }
}

// Averages the loss and the step over more draws than one step may take.
static trial averaged(trial run) {
    for (int draws = 2; draws <= 6; draws++) {
        sdm_snapshot other;
        run.before.options.seed++;
        run.loss += (take_step(&run, &other) - run.loss) / draws;
        for (const gfold_sdm_array *array = other.arrays; array < other.arrays + other.count; array++) {
            double *mean = sdm_values(&run.after, array->name);
            for (size_t index = 0; index < array->rows * array->columns; index++) {
                mean[index] += (array->values[index] - mean[index]) / draws;
            }
        }
    }
    return run;
}

static void both_samplers_match_quadrature(void **state) {
    (void)state;
    const char *settings = NULL;
    for (size_t index = 0; (settings = stepped_family(&index, "factors=2")) != NULL; index++) {

        check_exactly(start_trial(5, 4, joined(settings, "sampler=posterior samples=8000")), 0.01);
        check_exactly(averaged(start_trial(5, 4, joined(settings, "sampler=prior samples=20000"))), 0.03);
    }
}

static void the_prior_sampler_has_the_gradient_of_its_estimate(void **state) {
    (void)state;
    // More species than one block, and sites and samples that fill no tile or vector.
    const char *settings = NULL;
    for (size_t index = 0;
         (settings = sdm_family_settings(index, "factors=3 sampler=prior samples=21")) != NULL; index++) {
        const gfold_sdm_options options = sdm_options(settings);
        if (gfold_sdm_uses_prior(&options)) {
            check_on_same_draws(start_trial(6, 133, settings));
        }
    }
}

static void networks_are_exact_with_every_activation(void **state) {
    (void)state;
    static const char *const ACTIVATIONS[] = {
        "activation=selu space-activation=relu", "activation=relu space-activation=leakyrelu",
        "activation=leakyrelu space-activation=tanh", "activation=tanh space-activation=sigmoid",
        "activation=sigmoid space-activation=selu"};
    for (size_t index = 0; index < GFOLD_COUNT_OF(ACTIVATIONS); index++) {
        check_exactly(
            start_trial(18, 3, joined(ACTIVATIONS[index], "factors=0 hidden=17-3-4 space-hidden=2")), 1e-4);
    }
}

static void dropout_changes_the_loss_and_has_its_gradient(void **state) {
    (void)state;
    const trial run = start_trial(18, 5,
                                  "factors=0 hidden=6-5 activation=tanh dropout=0.4 space-hidden=3 "
                                  "space-activation=sigmoid space-dropout=0.2");
    assert_true(fabs(run.loss - oracle_loss(&run)) > 0.01);
    check_on_same_draws(run);
}

static void weight_penalties_are_exact(void **state) {
    (void)state;
    check_exactly(
        start_trial(5, 3,
                    "factors=0 hidden=3 env-l1=0.1 env-l2=0.2 space-l1=0.3 space-l2=0.4 weight-decay=0.5"),
        1e-4);
}

static void association_penalties_are_exact(void **state) {
    (void)state;
    static const char *const TARGETS[] = {"assoc-target=off-diagonal", "assoc-target=covariance",
                                          "assoc-target=inverse-off-diagonal", "assoc-target=inverse",
                                          "assoc-target=loadings weight-decay=0.3"};
    static const char *const STRENGTHS[] = {"family=gaussian factors=2 assoc-l2=0.4",
                                            "family=gaussian factors=2 assoc-l1=0.3 assoc-l2=0.2"};
    for (size_t index = 0; index < 2 * GFOLD_COUNT_OF(TARGETS); index++) {
        // With no responses the likelihood is 1, and no Monte-Carlo error is left.
        trial run = start_trial(1, 17, joined(TARGETS[index / 2], STRENGTHS[index % 2]));
        gfold_sdm_data_destroy(run.data);
        for (size_t j = 0; j < 17; j++) {
            run.survey.responses[j] = NAN;
        }
        run.data = sdm_upload(test_context(), &run.survey);
        run.loss = take_step(&run, &run.after);
        check_exactly(run, 1e-4);
    }
}

static void the_weak_priors_have_their_gradient(void **state) {
    (void)state;
    // Enough epochs for the prior on factors to be acting.
    check_on_same_draws(
        start_trial(6, 20, "shrinkage=1 sampler=prior factors=18 hidden=3 activation=tanh epochs=50"));
    check_on_same_draws(start_trial(6, 5, "shrinkage=1 sampler=prior factors=2 family=nbinom"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(independent_species_are_exact),
        cmocka_unit_test(both_samplers_match_quadrature),
        cmocka_unit_test(the_prior_sampler_has_the_gradient_of_its_estimate),
        cmocka_unit_test(networks_are_exact_with_every_activation),
        cmocka_unit_test(dropout_changes_the_loss_and_has_its_gradient),
        cmocka_unit_test(weight_penalties_are_exact),
        cmocka_unit_test(association_penalties_are_exact),
        cmocka_unit_test(the_weak_priors_have_their_gradient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
