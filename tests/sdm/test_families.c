// Every family of the registry, on the host: its description, its null model and its random responses.
#include "core/memory.h"
#include "sdm/families/family.h"
#include "sdm/oracle.h"
#include <gridfold/sdm_community.h>

#define DRAWS 20000
#define DISPERSION 1.5

static void the_enum_the_list_and_the_options_agree(void **state) {
    (void)state;
    for (int index = 0; index < GFOLD_SDM_FAMILY_COUNT; index++) {
        const gfold_sdm_family_info *info = gfold_sdm_family_describe((gfold_sdm_family)index);
        gfold_sdm_options options = sdm_options("");
        gfold_community_options community;
        gfold_community_options_init(&community, sizeof community);
        assert_ok(gfold_options_set(gfold_sdm_option_table(), &options, "family", info->name));
        assert_ok(gfold_options_set(gfold_community_option_table(), &community, "family", info->name));
        assert_int_equal(info->family, index);
        assert_int_equal(options.family, index);
        assert_int_equal(community.family, index);
    }
    assert_null(gfold_sdm_family_describe((gfold_sdm_family)GFOLD_SDM_FAMILY_COUNT));
    assert_null(gfold_sdm_family_describe((gfold_sdm_family)-1));
}

static void every_descriptor_is_complete(void **state) {
    (void)state;
    for (int index = 0; index < GFOLD_SDM_FAMILY_COUNT; index++) {
        const gfold_sdm_family_descriptor *family = gfold_sdm_family_get((gfold_sdm_family)index);
        const gfold_sdm_family_info *info = &family->info;
        if (info->amounts != NULL) {
            assert_true(family->presences != NULL && info->refusal != NULL && family->array_refusal != NULL);
            continue;
        }
        const bool dispersed = GFOLD_SDM_FAMILY_IS(DISPERSED, index) && !info->has_classes;
        assert_true(info->size == sizeof *info && info->title != NULL && family->sgd_learning_rate > 0);
        assert_true((info->dispersion != NULL) == dispersed &&
                    (family->log_dispersion_bound > 0) == dispersed);
        assert_true((info->refusal != NULL && family->array_refusal != NULL) ||
                    !(info->discrete || isfinite(info->least) || isfinite(info->most)));
        // A species that was never recorded still starts somewhere.
        const double intercept = family->start_intercept(0, 0);
        assert_true(isfinite(intercept) && family->information(intercept, 1) > 0);
        assert_true(family->residual_variance(GFOLD_SDM_LOGIT, DISPERSION) >= 0);
    }
}

static double null_loss(const gfold_sdm_options *options, gfold_sdm_null_sample seen, double intercept,
                        const gfold_sdm_shape *shape) {
    double total = 0;
    for (size_t i = 0; i < seen.count; i++) {
        total -=
            oracle_log_density(options, seen.responses[i].y,
                               (intercept + seen.responses[i].offset) / gfold_sdm_link_scale(options), shape);
    }
    return total;
}

static void draws_and_the_null_model_follow_the_density(void **state) {
    (void)state;
    const char *settings = NULL;
    for (size_t index = 0; (settings = sdm_family_settings(index, "")) != NULL; index++) {
        const gfold_sdm_options options = sdm_options(settings);
        const gfold_sdm_family_descriptor *family = gfold_sdm_family_of(&options);
        const double scale = gfold_sdm_link_scale(&options), truth = 0.4;
        gfold_random random = {.key = 4};
        const gfold_sdm_null_sample seen = {test_array(DRAWS, sizeof *seen.responses), DRAWS};
        const gfold_sdm_shape shape = sdm_toy_shape(options.family);
        double residuals = 0, squares = 0, loss = 0, below = 0, expected_below = 0;
        for (size_t i = 0; i < DRAWS; i++) {
            const double offset = gfold_random_uniform(&random) - 0.5, eta = truth + offset;
            const double y = gfold_sdm_draw(&random, options.family, options.link, eta, &shape);
            assert_true(gfold_sdm_family_accepts(&family->info, y));
            seen.responses[i] =
                (gfold_sdm_null_response){y, scale * offset, exp(scale * offset), shape.trials, 1};
            residuals += y - oracle_mean(&options, eta, &shape);
            squares += pow(y - oracle_mean(&options, eta, &shape), 2);
            loss += family->loss(y, scale * eta, &shape);
            // Any response will do as the place where the distribution function is checked.
            below += y <= seen.responses[i / 2].y && i > 0;
            expected_below += i > 0 ? family->cumulative(seen.responses[i / 2].y, scale * eta, &shape) : 0;
        }
        assert_near(residuals, 0, 4 * sqrt(squares));
        assert_near(below, expected_below, 2 * sqrt(DRAWS));
        assert_near(loss, null_loss(&options, seen, scale * truth, &shape), 1e-8 * DRAWS);

        // The search may merge the responses, so it has a copy.
        const gfold_sdm_null_sample copy = {test_array(DRAWS, sizeof *seen.responses), DRAWS};
        memcpy(copy.responses, seen.responses, DRAWS * sizeof *seen.responses);
        const gfold_sdm_shape start = {.dispersion = 1, .trials = shape.trials, .count = shape.count};
        gfold_sdm_null_fit fit =
            family->fit_null != NULL ? family->fit_null(copy) : gfold_sdm_search_null(family, copy, &start);
        fit.shape.trials = shape.trials;
        const double best = null_loss(&options, seen, fit.intercept, &fit.shape);
        const size_t parameters = shape.count + gfold_sdm_has_dispersions(family);
        assert_near(fit.intercept / scale, truth, 0.05);
        assert_true(!gfold_sdm_has_dispersions(family) ||
                    fabs(fit.shape.dispersion - DISPERSION) < (shape.count > 0 ? 0.3 : 0.1));
        for (int side = -1; side <= 1; side += 2) {
            assert_true(best < null_loss(&options, seen, fit.intercept + 0.002 * side, &fit.shape));
            for (size_t parameter = 0; parameter < parameters; parameter++) {
                gfold_sdm_shape moved = fit.shape;
                gfold_sdm_shift_shape(&moved, parameter, (shape.count > 0 ? 0.02 : 0.002) * side);
                assert_true(best <= null_loss(&options, seen, fit.intercept, &moved));
            }
        }
    }
}

// The second of two sites has this response in its last species, after a missing one.
static void check_response(gfold_sdm_response_type type, float response) {
    const float floats[] = {1, 1, NAN, response};
    const uint8_t bytes[] = {1, 1, GFOLD_SDM_MISSING_BYTE, type == GFOLD_SDM_BYTES ? (uint8_t)response : 0};
    const gfold_sdm_survey survey = {.size = sizeof survey,
                                     .sites = 2,
                                     .species = 2,
                                     .response_type = type,
                                     .trials = (const double[]){300, 300}};
    gfold_sdm_data *data = NULL;
    assert_ok(gfold_sdm_data_create(test_context(), &survey, &data));
    assert_ok(gfold_sdm_data_add_responses(data, type == GFOLD_SDM_BYTES ? (const void *)bytes : floats, 2));
    const char *settings = NULL;
    for (size_t index = 0; (settings = sdm_family_settings(index, "")) != NULL; index++) {
        const gfold_sdm_options options = sdm_options(settings);
        const gfold_sdm_family_descriptor *family = gfold_sdm_family_of(&options);
        gfold_problem *problem = NULL;
        if (gfold_sdm_family_accepts(&family->info, response)) {
            assert_ok(gfold_sdm_problem_create(data, &options, &problem));
        } else {
            assert_fails(gfold_sdm_problem_create(data, &options, &problem), GFOLD_ERROR_INPUT,
                         family->array_refusal);
            assert_fails(gfold_sdm_problem_create(data, &options, &problem), GFOLD_ERROR_INPUT, "at site 2");
        }
        gfold_problem_destroy(problem);
    }
    gfold_sdm_data_destroy(data);
}

static void a_dataset_is_refused_by_the_families_that_it_does_not_suit(void **state) {
    (void)state;
    static const float RESPONSES[] = {0, 1, 2, 254, -1, 0.5F, 1e10F};
    for (size_t index = 0; index < GFOLD_COUNT_OF(RESPONSES); index++) {
        check_response(GFOLD_SDM_FLOATS, RESPONSES[index]);
        if (index < 4) {
            check_response(GFOLD_SDM_BYTES, RESPONSES[index]);
        }
    }
}

static void an_unknown_family_is_refused(void **state) {
    (void)state;
    const float one = 1;
    gfold_sdm_metrics metrics;
    assert_int_equal(gfold_sdm_compare((gfold_sdm_family)GFOLD_SDM_FAMILY_COUNT, 1, 1, &one, &one, &metrics,
                                       sizeof metrics, NULL),
                     GFOLD_ERROR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_enum_the_list_and_the_options_agree),
        cmocka_unit_test(every_descriptor_is_complete),
        cmocka_unit_test(draws_and_the_null_model_follow_the_density),
        cmocka_unit_test(a_dataset_is_refused_by_the_families_that_it_does_not_suit),
        cmocka_unit_test(an_unknown_family_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
