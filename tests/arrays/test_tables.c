// A host's arrays as a survey's tables, against the same data in files.
#include "arrays/host.h"
#include "core/hash.h"
#include "core/text.h"

enum {
    SITES = 40, // more than are converted at once
    SPECIES = 3,
    TEXT_BYTES = 8192
};

static const char *const SPECIES_NAMES[] = {"ant", "bee", "cow"};
static const char *const SOILS[] = {"clay", "peat", "sand"};

static struct {
    char site_text[SITES][8];
    const char *sites[SITES], *soil[SITES];
    double counts[SPECIES][SITES]; // as R stores sites x species
    float depth[SITES];
    int32_t soil_code[SITES], plot[SITES];
    uint8_t wet[SITES];
    const char *species_file, *env_file;
} data;

static const char *write_text(const char *name, const char *text) {
    return test_write_file(name, text, strlen(text));
}

static int make_data(void **state) {
    (void)state;
    char species[TEXT_BYTES] = ",ant,bee,cow\n";
    char env[TEXT_BYTES] = "site,depth,soil,plot,wet\n";
    char number[GFOLD_NUMBER_TEXT];
    for (int i = 0; i < SITES; i++) {
        snprintf(data.site_text[i], sizeof data.site_text[i], "s%d", i);
        data.sites[i] = data.site_text[i];
        data.depth[i] = i == 5 ? NAN : (float)sin(i);
        data.soil_code[i] = i == 9 ? -1 : (i + 2) % 3;
        data.soil[i] = i == 9 ? NULL : SOILS[data.soil_code[i]];
        data.plot[i] = i == 11 ? -9999 : 100000 * (i % 4);
        data.wet[i] = i % 5 < 2;
        gfold_append(species, sizeof species, "%s", data.sites[i]);
        for (int j = 0; j < SPECIES; j++) {
            data.counts[j][i] = i == 3 && j == 1 ? NAN : (double)((i * i + j) % 5 * 100);
            gfold_append(species, sizeof species, ",%s", gfold_format_real(data.counts[j][i], number));
        }
        gfold_append(species, sizeof species, "\n");
    }
    for (int i = SITES; i-- > 0;) { // in another order, to be joined by name
        gfold_append(env, sizeof env, "%s,%s,%s,%d,%s\n", data.sites[i],
                     gfold_format_real(data.depth[i], number), i == 9 ? "NA" : data.soil[i], data.plot[i],
                     data.wet[i] ? "TRUE" : "FALSE");
    }
    data.species_file = write_text("species.csv", species);
    data.env_file = write_text("env.csv", env);
    return 0;
}

static const char *species_matrix(void) {
    return path_of_one(NULL, ARRAY(.data = data.counts, .rank = 2, .shape = {SITES, SPECIES},
                                   .strides = {sizeof(double), sizeof data.counts[0]},
                                   .labels = {data.sites, SPECIES_NAMES}));
}

#define BACKWARDS(kind, values, ...)                                                                         \
    ARRAY(.data = &(values)[SITES - 1], .type = (kind), .rank = 1, .shape = {SITES},                         \
          .strides = {-(ptrdiff_t)sizeof *(values)}, __VA_ARGS__)

// `levels` is NULL for the soil as text.
static const char *env_columns(const char *const *levels) {
    gfold_arrays *set = new_set(NULL);
    assert_ok(gfold_arrays_add(set, "site", BACKWARDS(GFOLD_TEXT, data.sites, .levels = NULL)));
    assert_ok(gfold_arrays_add(set, "depth", BACKWARDS(GFOLD_FLOAT32, data.depth, .levels = NULL)));
    assert_ok(gfold_arrays_add(
        set, "soil",
        levels != NULL ? BACKWARDS(GFOLD_INT32, data.soil_code, .levels = levels, .level_count = 3)
                       : BACKWARDS(GFOLD_TEXT, data.soil, .levels = NULL)));
    assert_ok(gfold_arrays_add(set, "plot", BACKWARDS(GFOLD_INT32, data.plot, .levels = NULL)));
    assert_ok(gfold_arrays_add(set, "wet", BACKWARDS(GFOLD_BOOL, data.wet, .levels = NULL)));
    return path_of(set);
}

// `settings` are names and values in turn, up to a NULL.
static gfold_table_options table_options(const char *const *settings) {
    gfold_table_options options;
    gfold_table_options_init(&options, sizeof options);
    assert_ok(gfold_options_set(gfold_table_option_table(), &options, "na", "-9999"));
    for (; settings != NULL && *settings != NULL; settings += 2) {
        assert_ok(gfold_options_set(gfold_table_option_table(), &options, settings[0], settings[1]));
    }
    return options;
}

static gfold_status read_survey(const char *species, const char *env, const char *const *settings,
                                gfold_survey **survey) {
    const gfold_table_options options = table_options(settings);
    const gfold_survey_files files = {.size = sizeof files, .species = species, .env = env};
    return gfold_survey_read(&files, &options, GFOLD_SDM_POISSON, NULL, NULL, survey);
}

// Of all that a fit or a prediction takes from the sites now held.
static uint64_t hash_sites(uint64_t hash, const gfold_survey *survey) {
    const gfold_survey_sites *sites = gfold_survey_get_sites(survey);
    const gfold_sdm_survey *numbers = sites->numbers;
    const gfold_sdm_schema *schema = gfold_survey_get_schema(survey);
    char scratch[GFOLD_NUMBER_TEXT];
    hash =
        gfold_hash(hash, sites->responses,
                   numbers->sites * numbers->species * (numbers->response_type == GFOLD_SDM_FLOATS ? 4 : 1));
    hash = gfold_hash(hash, numbers->env, numbers->sites * numbers->env_columns * sizeof *numbers->env);
    for (size_t i = 0; i < numbers->sites; i++) {
        hash = gfold_hash_text(hash, gfold_survey_site_name(survey, i, scratch));
    }
    for (size_t i = 0; i < schema->species; i++) {
        hash = gfold_hash_text(hash, schema->species_names[i]);
    }
    for (size_t i = 0; i < numbers->env_columns; i++) {
        hash = gfold_hash_text(hash, gfold_design_column_name(schema->env, i));
    }
    return hash;
}

static uint64_t hash_survey(const char *species, const char *env, const char *const *settings) {
    gfold_survey *survey = NULL;
    gfold_survey *streamed = NULL;
    assert_ok(read_survey(species, env, settings, &survey));
    uint64_t hash = hash_sites(0, survey);
    const gfold_table_options options = table_options(settings);
    const gfold_survey_files files = {.size = sizeof files, .species = species, .env = env};
    assert_ok(gfold_survey_open(&files, &options, gfold_survey_get_schema(survey), NULL, &streamed));
    do {
        assert_ok(gfold_survey_next(streamed, 7, NULL));
        hash = hash_sites(hash, streamed);
    } while (gfold_survey_get_sites(streamed)->numbers->sites > 0);
    gfold_survey_destroy(streamed);
    gfold_survey_destroy(survey);
    return hash;
}

static void arrays_give_what_their_files_give(void **state) {
    (void)state;
    const char *const *const settings[] = {
        NULL, TEXTS("text-columns", "plot,wet", NULL), TEXTS("na", "-9999,peat,400", NULL),
        TEXTS("env-columns", "depth:soil", "species-columns", "ant,c*", NULL),
        TEXTS("site-column", "site", NULL)};
    uint64_t earlier = 0;
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        const uint64_t expected = hash_survey(data.species_file, data.env_file, settings[i]);
        assert_true(expected != earlier);
        assert_true(hash_survey(species_matrix(), env_columns(NULL), settings[i]) == expected);
        assert_true(hash_survey(species_matrix(), env_columns(SOILS), settings[i]) == expected);
        assert_true(hash_survey(species_matrix(), data.env_file, settings[i]) == expected);
        assert_true(hash_survey(copy_to_memory(data.species_file), copy_to_memory(data.env_file),
                                settings[i]) == expected);
        earlier = expected;
    }
}

static void species_may_be_in_rows_or_in_records(void **state) {
    (void)state;
    const uint64_t expected = hash_survey(data.species_file, data.env_file, NULL);
    const char *turned = path_of_one(NULL, ARRAY(.data = data.counts, .rank = 2, .shape = {SPECIES, SITES},
                                                 .labels = {SPECIES_NAMES, data.sites}));
    assert_true(hash_survey(turned, env_columns(NULL), TEXTS("species-in-rows", "true", NULL)) == expected);

    const char *sites[SPECIES * SITES];
    uint8_t species[SPECIES * SITES];
    char text[TEXT_BYTES] = "site,taxon,count\n";
    for (int i = 0; i < SPECIES * SITES; i++) {
        sites[i] = data.sites[i % SITES];
        species[i] = (uint8_t)(i / SITES);
        gfold_append(text, sizeof text, "%s,%s,%g\n", sites[i], SPECIES_NAMES[species[i]],
                     data.counts[i / SITES][i % SITES]);
    }
    const size_t rows = sizeof species;
    gfold_arrays *set = new_set(NULL);
    assert_ok(gfold_arrays_add(set, "site", COLUMN(GFOLD_TEXT, sites, rows)));
    assert_ok(gfold_arrays_add(set, "taxon",
                               ARRAY(.data = species, .type = GFOLD_UINT8, .rank = 1, .shape = {rows},
                                     .levels = SPECIES_NAMES, .level_count = SPECIES)));
    assert_ok(gfold_arrays_add(set, "count", COLUMN(GFOLD_FLOAT64, data.counts, rows)));
    const char *const *settings = TEXTS("long", "site,taxon,count", NULL);
    assert_true(hash_survey(path_of(set), env_columns(NULL), settings) ==
                hash_survey(write_text("long.csv", text), data.env_file, settings));
    gfold_survey *survey = NULL;
    assert_fails(read_survey(path_of(set), env_columns(NULL), NULL, &survey), GFOLD_ERROR_INPUT,
                 "--long site,taxon,count");
    assert_fails(read_survey(path_of(set), NULL, TEXTS("long", "site,count,taxon", NULL), &survey),
                 GFOLD_ERROR_INPUT, "row 1, column \"taxon\": \"ant\" is text");
}

static void bare_matrices_are_tables_without_a_header(void **state) {
    (void)state;
    const uint8_t seen[] = {1, 0, 0, 1, 1, 1, 0, 0, 1, 0};
    const double env[] = {0.5, 7, -1, 3, 2.25, 4, 8, 1, 3, 3};
    assert_true(
        hash_survey(path_of_one("seen", ARRAY(.data = seen, .type = GFOLD_BOOL, .rank = 2, .shape = {5, 2})),
                    path_of_one(NULL, ARRAY(.data = env, .rank = 2, .shape = {5, 2})),
                    NULL) == hash_survey(write_text("seen.csv", "1,0\n0,1\n1,1\n0,0\n1,0\n"),
                                         write_text("bare.csv", "0.5,7\n-1,3\n2.25,4\n8,1\n3,3\n"), NULL));
}

static void types_are_not_guessed_and_a_factor_keeps_its_order(void **state) {
    (void)state;
    const char *codes[SITES];
    for (int i = 0; i < SITES; i++) {
        codes[i] = TEXTS("1", "2", "NA")[i % 3];
    }
    gfold_arrays *set = new_set(NULL);
    assert_ok(gfold_arrays_add(set, "code", COLUMN(GFOLD_TEXT, codes, SITES)));
    assert_ok(gfold_arrays_add(set, "level",
                               ARRAY(.data = data.soil_code, .type = GFOLD_INT32, .rank = 1, .shape = {SITES},
                                     .levels = TEXTS("low", "mid", "high", "unused"), .level_count = 4)));
    gfold_survey *survey = NULL;
    assert_ok(read_survey(species_matrix(), path_of(set), NULL, &survey));
    const gfold_design *design = gfold_survey_get_schema(survey)->env;
    assert_int_equal(gfold_survey_get_sites(survey)->numbers->sites, SITES - 1);
    assert_int_equal(gfold_design_columns(design), 4);
    for (size_t i = 0; i < 4; i++) {
        assert_string_equal(gfold_design_column_name(design, i),
                            TEXTS("code[2]", "code[NA]", "level[mid]", "level[high]")[i]);
    }
    // A saved model keeps that baseline.
    gfold_design *restored = NULL;
    assert_ok(gfold_design_restore(gfold_design_get_recipe(design), &restored));
    assert_string_equal(gfold_design_column_name(restored, 3), "level[high]");
    gfold_design_destroy(restored);
    gfold_survey_destroy(survey);
}

static void labels_that_number_the_rows_yield_to_a_column_of_sites(void **state) {
    (void)state;
    const double depth[] = {3, 1, 2};
    gfold_arrays *set = new_set(NULL);
    assert_ok(gfold_arrays_add(
        set, "depth", ARRAY(.data = depth, .rank = 1, .shape = {3}, .labels = {TEXTS("2", "5", "7")})));
    assert_ok(gfold_arrays_add(set, "site", COLUMN(GFOLD_TEXT, TEXTS("s4", "s1", "s2"), 3)));
    assert_true(hash_survey(species_matrix(), path_of(set), NULL) ==
                hash_survey(data.species_file,
                            write_text("filtered.csv", ",depth,site\n2,3,s4\n5,1,s1\n7,2,s2\n"), NULL));
}

static void identifiers_keep_every_digit(void **state) {
    (void)state;
    const int64_t sites[] = {INT64_MAX, INT64_MAX - 1, INT64_MIN};
    gfold_arrays *set = new_set(NULL);
    assert_ok(gfold_arrays_add(set, "site", COLUMN(GFOLD_INT64, sites, 3)));
    assert_ok(gfold_arrays_add(set, "ant", COLUMN(GFOLD_FLOAT64, data.counts, 3)));
    gfold_survey *survey = NULL;
    char scratch[GFOLD_NUMBER_TEXT];
    assert_ok(read_survey(path_of(set), NULL, NULL, &survey));
    assert_string_equal(gfold_survey_site_name(survey, 1, scratch), "9223372036854775806");
    assert_string_equal(gfold_survey_site_name(survey, 2, scratch), "-9223372036854775808");
    gfold_survey_destroy(survey);
}

static void what_is_no_table_is_refused_by_array_or_row(void **state) {
    (void)state;
    const double x[] = {1, 5, INFINITY, 2, 0, -3};
    const struct {
        const gfold_array *second;
        const char *words;
    } cases[] = {
        {COLUMN(GFOLD_FLOAT64, x, 2), "array 'b': it has 2 rows, but the first has 3"},
        {COLUMN(GFOLD_COMPLEX128, x, 3), "no complex numbers"},
        {ARRAY(.data = x, .rank = 3, .shape = {3, 1, 1}), "a rank of 1 or 2"},
        {COLUMN(GFOLD_FLOAT64, x, 3), "row 3, column \"b\": \"Inf\" is not a finite number"},
        {COLUMN(GFOLD_FLOAT64, x + 3, 3), "row 3, column \"b\": -3 is negative"},
        {ARRAY(.data = x, .rank = 2, .shape = {3, 1}, .labels = {TEXTS("s0", "s2", "s1")}), "other labels"},
        {ARRAY(.data = data.counts, .rank = 2, .shape = {3, 1}, .labels = {NULL, TEXTS("a")}),
         "two columns named \"a\""}};
    gfold_survey *survey = NULL;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        gfold_arrays *set = new_set(NULL);
        assert_ok(gfold_arrays_add(
            set, "a", ARRAY(.data = data.counts, .rank = 1, .shape = {3}, .labels = {data.sites})));
        assert_ok(gfold_arrays_add(set, "b", cases[i].second));
        assert_fails(read_survey(path_of(set), NULL, NULL, &survey), GFOLD_ERROR_INPUT, cases[i].words);
    }
    assert_fails(read_survey(path_of(new_set(NULL)), NULL, NULL, &survey), GFOLD_ERROR_INPUT,
                 "0 rows and 0 columns");
    assert_fails(read_survey(species_matrix(), env_columns(NULL), TEXTS("na", "", NULL), &survey),
                 GFOLD_ERROR_INPUT, "row 29, column \"plot\": -9999 is far");
}

int main(void) {
    const struct CMUnitTest tests[] = {HOST_TEST(arrays_give_what_their_files_give),
                                       HOST_TEST(species_may_be_in_rows_or_in_records),
                                       HOST_TEST(bare_matrices_are_tables_without_a_header),
                                       HOST_TEST(types_are_not_guessed_and_a_factor_keeps_its_order),
                                       HOST_TEST(labels_that_number_the_rows_yield_to_a_column_of_sites),
                                       HOST_TEST(identifiers_keep_every_digit),
                                       HOST_TEST(what_is_no_table_is_refused_by_array_or_row)};
    return cmocka_run_group_tests(tests, make_data, NULL);
}
