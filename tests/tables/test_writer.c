#include "core/random.h"
#include "io/tables/table.h"
#include "support/support.h"
#include <float.h>
#include <gridfold/io.h>
#include <unistd.h>

static gfold_table *reopen(const char *path) {
    gfold_table_options options;
    gfold_table *table = NULL;
    gfold_table_options_init(&options, sizeof options);
    assert_ok(gfold_table_open(&(gfold_table_request){.path = path, .options = &options}, &table));
    return table;
}

static const char *contents(const char *path) {
    char *text = test_array(1024, 1);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_true(fread(text, 1, 1023, file) > 0);
    fclose(file);
    return text;
}

static void cells_are_spelt_for_other_programs(void **state) {
    (void)state;
    const char *path = test_scratch_path("spelt.csv");
    gfold_csv *csv = NULL;
    assert_ok(gfold_csv_create(path, &csv));
    gfold_csv_text(csv, "=1+1");
    gfold_csv_text(csv, "a \"b\", c");
    gfold_csv_integer(csv, -7);
    gfold_csv_real(csv, 0.1);
    assert_ok(gfold_csv_end_row(csv));
    gfold_csv_floats(csv, (const float[]){0, 1, -0.25F, 1200, 3e7F, 1.5e-9F, 0.001F, NAN}, 8);
    assert_null(fopen(path, "rb"));
    assert_ok(gfold_csv_commit(csv));
    gfold_csv_destroy(csv);
    assert_string_equal(contents(path),
                        "\"'=1+1\",\"a \"\"b\"\", c\",-7,0.1\n0,1,-0.25,1200,30000000,1.5e-9,0.001,NA\n");
}

static void names_come_back_as_they_were(void **state) {
    (void)state;
    const char *const names[] = {"=SUM(A1)", "+a",         "-b",         "@c",         "'=d", "'plain",
                                 "x,y",      "semi;colon", "say \"so\"", "two\nlines", "Ærø", "-5"};
    const size_t count = sizeof names / sizeof *names;
    const char *path = test_scratch_path("names.csv");
    gfold_csv *csv = NULL;
    assert_ok(gfold_csv_create(path, &csv));
    gfold_csv_names(csv, "site");
    for (size_t i = 0; i < count; i++) {
        gfold_csv_text(csv, names[i]);
    }
    for (size_t i = 0; i < count; i++) {
        assert_ok(gfold_csv_end_row(csv));
        gfold_csv_text(csv, names[i]);
        gfold_csv_floats(csv, test_array(count, sizeof(float)), count);
    }
    assert_ok(gfold_csv_commit(csv));
    gfold_csv_destroy(csv);
    gfold_table *table = reopen(path);
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(gfold_names_get(&table->variables, i), names[i]);
        assert_string_equal(gfold_names_get(&table->sites, i), names[i]);
    }
    gfold_table_close(table);
}

static void floats_come_back_exactly(void **state) {
    (void)state;
    enum {
        ROWS = 50,
        COLUMNS = 2000,
        COUNT = ROWS * COLUMNS
    };
    float *values = test_array(COUNT, sizeof *values);
    double *read = test_array(COUNT, sizeof *read);
    gfold_random random = {.key = 1};
    for (size_t i = 0; i < COUNT; i++) {
        const uint32_t bits = (uint32_t)gfold_random_bits(&random);
        memcpy(&values[i], &bits, sizeof bits);
        values[i] = i % 2 == 0 && isfinite(values[i]) ? values[i] : (float)gfold_random_normal(&random);
    }
    values[0] = FLT_MAX;
    values[1] = FLT_TRUE_MIN;
    const char *path = test_scratch_path("floats.csv");
    gfold_csv *csv = NULL;
    assert_ok(gfold_csv_create(path, &csv));
    for (size_t row = 0; row < ROWS; row++) {
        gfold_csv_floats(csv, &values[row * COLUMNS], COLUMNS);
        assert_ok(gfold_csv_end_row(csv));
    }
    assert_ok(gfold_csv_commit(csv));
    gfold_csv_destroy(csv);
    gfold_table *table = reopen(path);
    assert_ok(gfold_table_read(table, ROWS, read));
    for (size_t i = 0; i < COUNT; i++) {
        assert_near((float)read[i], values[i], 0);
    }
    gfold_table_close(table);
}

static void a_closed_standard_stream_is_not_reused(void **state) {
    (void)state;
    const char *path = test_scratch_path("closed.csv");
    gfold_csv *csv = NULL;
    const int saved = dup(STDERR_FILENO);
    close(STDERR_FILENO);
    const gfold_status status = gfold_csv_create(path, &csv);
    const ssize_t written = write(STDERR_FILENO, "warning", 7);
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_ok(status);
    assert_int_equal(written, -1);
    gfold_csv_text(csv, "cell");
    assert_ok(gfold_csv_end_row(csv));
    assert_ok(gfold_csv_commit(csv));
    gfold_csv_destroy(csv);
    assert_string_equal(contents(path), "cell\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_are_spelt_for_other_programs), cmocka_unit_test(names_come_back_as_they_were),
        cmocka_unit_test(floats_come_back_exactly), cmocka_unit_test(a_closed_standard_stream_is_not_reused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
