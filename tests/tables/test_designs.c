#include "core/random.h"
#include "core/text.h"
#include "support/support.h"
#include <gridfold/survey.h>

static const char *const soils[] = {"sand", "clay", "peat", "unused"};
static const gfold_variable variables[] = {
    {"a", NULL, 0}, {"b c", NULL, 0}, {"soil", soils, 4}, {"same", NULL, 0}};
static const double values[] = {1, 2, 0, 5, 2, 3, 1, 5, 4, 5, 2, 5};
static const gfold_frame frame = {.size = sizeof frame, 3, 4, variables, values};

static void formulas_expand_as_in_r(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "1|a|b c|soil[peat]|soil[sand]"},
        {"~ 1", "1"},
        {". - soil - 1", "0|a|b c"},
        {"0 + soil + a", "0|soil[clay]|soil[peat]|soil[sand]|a"},
        {"a * `b c`", "1|a|b c|a:b c"},
        {"a:`b c` + `b c`:a + a", "1|a|a:b c"},
        {"a * soil", "1|a|soil[peat]|soil[sand]|a:soil[peat]|a:soil[sand]"},
        {"a:soil", "1|a:soil[clay]|a:soil[peat]|a:soil[sand]"},
        {"(a + `b c` + log(a))^2 - a:log(a)", "1|a|b c|log(a)|a:b c|b c:log(a)"},
        {"poly(a, 2) + scale(log10(a))^2", "1|poly(a, 2)[1]|poly(a, 2)[2]|scale(log10(a))^2"},
        {"poly(log2(a), degree = 2, raw = TRUE) + factor(soil)", "1|log2(a)|log2(a)^2|soil[peat]|soil[sand]"},
        {"A + I(a^2) + a^3 + sqrt(a) + a:same", "1|a|a^2|a^3|sqrt(a)"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        gfold_design *design = NULL;
        char names[256] = "";
        assert_ok(gfold_design_create(cases[i][0], &frame, NULL, &design));
        gfold_append(names, sizeof names, "%d", gfold_design_get_recipe(design)->intercept);
        for (size_t column = 0; column < gfold_design_columns(design); column++) {
            gfold_append(names, sizeof names, "|%s", gfold_design_column_name(design, column));
        }
        assert_string_equal(names, cases[i][1]);
        gfold_design_destroy(design);
    }
}

static void the_first_release_s_structs_are_accepted(void **state) {
    (void)state;
    gfold_design *design = NULL;
    gfold_design *restored = NULL;
    assert_ok(gfold_design_create("a + soil", &frame, NULL, &design));
    gfold_design_recipe recipe = *gfold_design_get_recipe(design);
    recipe.size = offsetof(gfold_design_recipe, notation);
    recipe.notation = 7;
    assert_ok(gfold_design_restore(&recipe, &restored));
    assert_int_equal(gfold_design_get_recipe(restored)->notation, 1);
    gfold_design_destroy(restored);
    gfold_design_destroy(design);
    // New options start beyond the padding of the old struct.
    assert_int_equal(offsetof(gfold_table_options, na) % sizeof(size_t), 0);
    assert_int_equal(offsetof(gfold_survey_options, min_sites) % sizeof(size_t), 0);
}

static void bad_formulas_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a +", "character 4: a column's name is expected"},
        {"b c", "not among the variables (a, b c, soil, same)"},
        {"(a + soil", "closing bracket"},
        {"soil^2", "needs a numeric column"},
        {"exp(a)", "the functions are"},
        {"poly(a, 10)", "a degree from 1 to 9"},
        {"poly(a, 2)^2", "have no power"},
        {"scale(soil)", "needs a numeric column"},
        {"scale(a){1, 2}", "do not suit"},
        {"offset(a)", "a term of its own"},
        {"I(a * a)", "write a product as a:b"},
        {"a^0.5", "whole number"},
        {"`b c", "closing backtick"},
        {"a a", "backticks"},
        {"((((((((((((((((((((((((((((((((((a", "nest more than"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        gfold_design *design = NULL;
        assert_fails(gfold_design_create(cases[i][0], &frame, NULL, &design), GFOLD_ERROR_ARGUMENT,
                     cases[i][1]);
    }
}

static void a_column_of_nearly_numbers_names_the_one_that_is_not(void **state) {
    (void)state;
    static const char *const texts[] = {"1", "2", "3", "4", "5", "6", "7", "8", "9", "9.5", "about 3", "10"};
    static const gfold_variable depth = {"depth", texts, 12};
    static const double codes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    gfold_design *design = NULL;
    assert_fails(
        gfold_design_create("", &(gfold_frame){.size = sizeof frame, 12, 1, &depth, codes}, NULL, &design),
        GFOLD_ERROR_INPUT, "such as \"about 3\"");
}

static void a_restored_design_gives_the_same_columns(void **state) {
    (void)state;
    gfold_design *design = NULL;
    gfold_design *restored = NULL;
    double matrix[3 * 5];
    assert_ok(gfold_design_create("log(a) + I(`b c`^2) + `b c`:soil", &frame, NULL, &design));
    assert_ok(gfold_design_restore(gfold_design_get_recipe(design), &restored));
    gfold_design_destroy(design);
    assert_ok(gfold_design_apply(restored, &frame, NULL, matrix));
    const double expected[] = {0, 4, 0, 0, 2, log(2), 9, 3, 0, 0, log(4), 25, 0, 5, 0};
    assert_memory_equal(matrix, expected, sizeof expected);
    const gfold_frame zero = {.size = sizeof zero, 1, 4, variables, (const double[]){0, 1, 0, 5}};
    assert_fails(gfold_design_apply(restored, &zero, NULL, matrix), GFOLD_ERROR_INPUT,
                 "log(a) is not a finite number where \"a\" is 0");
    gfold_design_destroy(restored);
}

static gfold_frame scattered(size_t sites) {
    static const gfold_variable axes[] = {{"x", NULL, 0}, {"y", NULL, 0}};
    double *points = test_array(2 * sites, sizeof *points);
    gfold_random random = {.key = 3};
    for (size_t i = 0; i < 2 * sites; i++) {
        points[i] = 625000 + 1000 * gfold_random_uniform(&random);
    }
    return (gfold_frame){.size = sizeof(gfold_frame), sites, 2, axes, points};
}

static double *basis_at(const gfold_design *design, const gfold_frame *sites) {
    double *matrix = test_array(sites->rows * gfold_design_columns(design), sizeof *matrix);
    assert_ok(gfold_design_apply(design, sites, NULL, matrix));
    return matrix;
}

static void a_trend_surface_is_centred(void **state) {
    (void)state;
    const gfold_frame sites = scattered(2);
    gfold_design *design = NULL;
    assert_ok(gfold_design_create_spatial(NULL, &sites, GFOLD_BASIS_TREND, 3, NULL, &design));
    assert_int_equal(gfold_design_columns(design), 9);
    assert_string_equal(gfold_design_column_name(design, 7), "x^2:y");
    const double x = (sites.values[0] - sites.values[2]) / 2;
    const double y = (sites.values[1] - sites.values[3]) / 2;
    assert_near(basis_at(design, &sites)[7] / (x * x * y), 1, 1e-9);
    gfold_design_destroy(design);
}

// With C the weights and a centred v, the centred C v must be a positive multiple of v.
static void moran_vectors_are_eigenvectors(void **state) {
    (void)state;
    enum {
        SITES = 60,
        VECTORS = 5
    };
    const gfold_frame sites = scattered(SITES);
    gfold_design *design = NULL;
    assert_ok(gfold_design_create_spatial(NULL, &sites, GFOLD_BASIS_MORAN, VECTORS, NULL, &design));
    const double *basis = basis_at(design, &sites);
    double previous = INFINITY;
    for (size_t k = 0; k < VECTORS; k++) {
        double product[SITES] = {0};
        double mean = 0;
        double value = 0;
        for (size_t i = 0; i < SITES; i++) {
            for (size_t other = 0; other < SITES; other++) {
                const double *points = sites.values;
                const double distance =
                    hypot(points[2 * i] - points[2 * other], points[2 * i + 1] - points[2 * other + 1]);
                product[i] += i == other ? 0
                                         : exp(-distance / gfold_design_get_recipe(design)->range) *
                                               basis[other * VECTORS + k];
            }
            mean += product[i] / SITES;
            value += product[i] * basis[i * VECTORS + k] / SITES;
        }
        for (size_t i = 0; i < SITES; i++) {
            assert_near(product[i] - mean, value * basis[i * VECTORS + k], 1e-9);
        }
        assert_true(value > 0 && value <= previous);
        previous = value;
    }
    gfold_design_destroy(design);
}

static void moran_vectors_ignore_order_and_repeats(void **state) {
    (void)state;
    const size_t counts[] = {40, GFOLD_MAX_KNOTS + 50};
    for (size_t c = 0; c < 2; c++) {
        const gfold_frame sites = scattered(counts[c]);
        gfold_frame shuffled = sites;
        shuffled.rows += 7;
        double *points = test_array(2 * shuffled.rows, sizeof *points);
        for (size_t i = 0; i < shuffled.rows; i++) {
            memcpy(&points[2 * i], &sites.values[2 * ((11 * i + 5) % sites.rows)], 2 * sizeof *points);
        }
        shuffled.values = points;
        gfold_design *first = NULL;
        gfold_design *second = NULL;
        assert_ok(gfold_design_create_spatial(NULL, &sites, GFOLD_BASIS_MORAN, 3, NULL, &first));
        assert_ok(gfold_design_create_spatial(NULL, &shuffled, GFOLD_BASIS_MORAN, 3, NULL, &second));
        const double *basis = basis_at(first, &sites);
        assert_memory_equal(basis, basis_at(second, &sites), 3 * sites.rows * sizeof(double));
        // Between the knots, the extension is continuous.
        const gfold_frame nearby = {.size = sizeof nearby,
                                    1,
                                    2,
                                    sites.variables,
                                    (const double[]){sites.values[0] + 0.01, sites.values[1]}};
        assert_near(basis_at(first, &nearby)[0], basis[0], 1e-3);
        gfold_design_destroy(first);
        gfold_design_destroy(second);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_expand_as_in_r),
        cmocka_unit_test(bad_formulas_are_refused),
        cmocka_unit_test(the_first_release_s_structs_are_accepted),
        cmocka_unit_test(a_column_of_nearly_numbers_names_the_one_that_is_not),
        cmocka_unit_test(a_restored_design_gives_the_same_columns),
        cmocka_unit_test(a_trend_surface_is_centred),
        cmocka_unit_test(moran_vectors_are_eigenvectors),
        cmocka_unit_test(moran_vectors_ignore_order_and_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
