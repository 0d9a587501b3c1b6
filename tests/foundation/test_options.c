#include "core/options.h"
#include "support/support.h"

typedef enum colour {
    RED,
    GREEN
} colour;

typedef struct sample_options {
    size_t size;
    double rate;
    int jobs;
    colour shade;
    char layers[8];
    uint64_t seed, memory;
    bool quiet;
    int added_later;
} sample_options;

static const gfold_option OPTIONS[] = {
    {GFOLD_OPTION(REAL, "rate", sample_options, rate), .initial = "1e-2", .maximum = 1},
    {GFOLD_OPTION(INT, "jobs", sample_options, jobs),
     .traits = GFOLD_OPTION_ALLOWS_AUTO | GFOLD_OPTION_NEUTRAL, .initial = "auto", .minimum = 1,
     .maximum = 1000},
    {GFOLD_OPTION(CHOICE, "shade", sample_options, shade), .initial = "green", .choices = "red|green"},
    {GFOLD_OPTION(TEXT, "layers", sample_options, layers), .initial = "10-10"},
    {GFOLD_OPTION(UINT64, "seed", sample_options, seed)},
    {GFOLD_OPTION(BYTES, "memory", sample_options, memory)},
    {GFOLD_OPTION(FLAG, "quiet", sample_options, quiet)},
    {GFOLD_OPTION(INT, "added-later", sample_options, added_later), .initial = "7", .maximum = 9},
};
static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(sample_options, OPTIONS);

static sample_options defaults(void) {
    sample_options options;
    gfold_options_init(&TABLE, &options, sizeof options);
    return options;
}

static void values_read_back(void **state) {
    (void)state;
    static const char *const CASES[][3] = {{"rate", "1e-3", "0.001"},
                                           {"rate", "-0", "0"},
                                           {"rate", "0.30000000000000004", "0.30000000000000004"},
                                           {"jobs", "1e2", "100"},
                                           {"jobs", "auto", "auto"},
                                           {"shade", "red", "red"},
                                           {"layers", "5-5-5-5", "5-5-5-5"},
                                           {"quiet", "true", "yes"},
                                           {"memory", "512M", "536870912"},
                                           {"memory", "1.5 GiB", "1610612736"},
                                           {"memory", "4096", "4096"},
                                           {"seed", "18446744073709551615", "18446744073709551615"}};
    for (size_t index = 0; index < sizeof CASES / sizeof CASES[0]; index++) {
        sample_options options = defaults();
        char scratch[GFOLD_NUMBER_TEXT];
        assert_ok(gfold_options_set(&TABLE, &options, CASES[index][0], CASES[index][1]));
        assert_string_equal(gfold_option_text(gfold_option_find(&TABLE, CASES[index][0]), &options, scratch),
                            CASES[index][2]);
    }
}

static void bad_values_are_refused_and_change_nothing(void **state) {
    (void)state;
    static const char *const CASES[][2] = {{"rate", "2"},      {"rate", "nan"},
                                           {"rate", "0,5"},    {"rate", "0x1p-1"},
                                           {"rate", ""},       {"rate", "auto"},
                                           {"rate", "."},      {"rate", "1e"},
                                           {"jobs", "1.5"},    {"jobs", "-1"},
                                           {"shade", "gree"},  {"layers", "10-10-10"},
                                           {"seed", "-1"},     {"seed", "18446744073709551616"},
                                           {"memory", "12X"},  {"memory", "G"},
                                           {"quiet", "maybe"}, {"colour", "red"}};
    const sample_options untouched = defaults();
    for (size_t index = 0; index < sizeof CASES / sizeof CASES[0]; index++) {
        sample_options options;
        memcpy(&options, &untouched, sizeof options);
        assert_fails(gfold_options_set(&TABLE, &options, CASES[index][0], CASES[index][1]),
                     GFOLD_ERROR_ARGUMENT, CASES[index][0]);
        assert_memory_equal(&options, &untouched, sizeof options);
    }
}

static void a_struct_from_an_earlier_release_gets_the_new_defaults(void **state) {
    (void)state;
    const size_t old_size = offsetof(sample_options, added_later);
    sample_options old;
    memset(&old, 0x55, sizeof old);
    gfold_options_init(&TABLE, &old, old_size);
    assert_int_equal(old.added_later, 0x55555555);
    old.rate = 0.5;
    sample_options adopted;
    assert_ok(gfold_options_adopt(&TABLE, &old, &adopted));
    assert_near(adopted.rate, 0.5, 0);
    assert_int_equal(adopted.added_later, 7);

    old.rate = NAN;
    assert_fails(gfold_options_adopt(&TABLE, &old, &adopted), GFOLD_ERROR_ARGUMENT, "rate must be");
    assert_fails(gfold_options_adopt(&TABLE, &(sample_options){0}, &adopted), GFOLD_ERROR_ARGUMENT,
                 "init function");
}

static void the_hash_ignores_neutral_and_later_options(void **state) {
    (void)state;
    gfold_option_table earlier = TABLE;
    earlier.count--;
    sample_options options = defaults();
    const uint64_t initial = gfold_options_hash(0, &TABLE, &options);
    options.jobs = 3;
    assert_true(gfold_options_hash(0, &TABLE, &options) == initial);
    options.shade = RED;
    assert_true(gfold_options_hash(0, &TABLE, &options) != initial);
    assert_true(gfold_options_hash(0, &TABLE, &options) == gfold_options_hash(0, &earlier, &options));
}

static void a_size_shown_is_enough_when_typed_back(void **state) {
    (void)state;
    for (uint64_t bytes = 1025; bytes < (uint64_t)1 << 45U; bytes = bytes * 3 + 1) {
        char text[GFOLD_NUMBER_TEXT];
        sample_options options = defaults();
        assert_ok(gfold_options_set(&TABLE, &options, "memory", gfold_format_bytes(bytes, text)));
        assert_in_range(options.memory, bytes, bytes + bytes / 10);
    }
}

static void messages_are_utf8(void **state) {
    (void)state;
    gfold_set_error("%s", "Gr\xfcn \xc3\xbc \xed\xa0\x80 \xf0\x9f\x8c\xb2 \xe2\x82");
    gfold_set_error("<%s>", gfold_last_error());
    assert_string_equal(gfold_last_error(), "<Gr?n \xc3\xbc ??? \xf0\x9f\x8c\xb2 ?"
                                            "?>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_read_back),
        cmocka_unit_test(bad_values_are_refused_and_change_nothing),
        cmocka_unit_test(a_struct_from_an_earlier_release_gets_the_new_defaults),
        cmocka_unit_test(the_hash_ignores_neutral_and_later_options),
        cmocka_unit_test(a_size_shown_is_enough_when_typed_back),
        cmocka_unit_test(messages_are_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
