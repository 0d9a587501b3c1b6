// What gridfold writes, it reads back unchanged.
#include "core/text.h"
#include "io/npz/npz.h"
#include "properties/chance.h"

#include <gridfold/io.h>

enum {
    CASES = 40,
    NAME_BYTES = 64
};

static double any_finite_double(void) {
    double value = NAN;
    while (!isfinite(value)) {
        memcpy(&value, &(uint64_t){chance_bits()}, sizeof value);
    }
    return value;
}

// Whatever trips up a table or a spreadsheet, and then a number that tells the names apart.
static const char *awkward_name(int number) {
    static const char *const pieces[] = {"=", "+",   "-", "@",  "'",  "\"", ",",
                                         ";", "a b", "é", "鳥", "\\", "%s", "#"};
    char *name = test_array(NAME_BYTES, 1);
    for (int left = chance_int(1, 5); left > 0; left--) {
        gfold_append(name, NAME_BYTES, "%s", pieces[chance_int(0, sizeof pieces / sizeof pieces[0] - 1)]);
    }
    gfold_append(name, NAME_BYTES, "n%d", number);
    return name;
}

static void numbers_through_text(void **state) {
    (void)state;
    for (int trial = 0; trial < 500 * CASES; trial++) {
        const double value = trial % 2 ? any_finite_double() : round(chance_real(-1e6, 1e6)) / 1000;
        char text[GFOLD_NUMBER_TEXT];
        double back = 0;
        assert_true(gfold_parse_real(gfold_format_real(value, text), &back));
        assert_near(back, value, 0);
    }
}

static void arrays_and_names_through_npz(void **state) {
    (void)state;
    const char *path = test_scratch_path("arrays.npz");
    for (int trial = 0; trial < CASES; trial++) {
        const size_t rows = (size_t)chance_int(0, 40);
        const size_t columns = (size_t)chance_int(1, 300);
        double *values = test_array(2 * rows * columns, sizeof *values);
        for (size_t i = 0; i < rows * columns; i++) {
            values[i] = any_finite_double();
        }
        const char *names[] = {awkward_name(0), "", awkward_name(2)};
        const gfold_npz_member members[] = {
            {"values", GFOLD_NPY_FLOAT, sizeof *values, 2, {rows, columns}, values},
            {"names", GFOLD_NPY_TEXT, 0, 1, {3}, names}};
        gfold_npz *archive = NULL;
        char **texts = NULL;
        size_t count = 0;
        assert_ok(gfold_npz_write(path, members, 2));
        assert_ok(gfold_npz_open(path, &archive));
        assert_ok(gfold_npz_read_doubles(archive, "values", rows * columns, values + rows * columns));
        assert_ok(gfold_npz_read_texts(archive, "names", &texts, &count));
        assert_memory_equal(values, values + rows * columns, rows * columns * sizeof *values);
        assert_int_equal(count, 3);
        for (size_t i = 0; i < 3; i++) {
            assert_string_equal(texts[i], names[i]);
        }
        gfold_npz_free_texts(texts, count);
        gfold_npz_close(archive);
    }
}

enum {
    SITES = 6,
    SPECIES = 4
};

static void write_table(const char *path, const char *const *names, float responses[SITES][SPECIES]) {
    gfold_csv *csv = NULL;
    assert_ok(gfold_csv_create(path, &csv));
    gfold_csv_text(csv, "site");
    for (int species = 0; species < SPECIES; species++) {
        gfold_csv_text(csv, names[species]);
    }
    assert_ok(gfold_csv_end_row(csv));
    for (int site = 0; site < SITES; site++) {
        gfold_csv_text(csv, names[SPECIES + site]);
        gfold_csv_floats(csv, responses[site], SPECIES);
        assert_ok(gfold_csv_end_row(csv));
    }
    assert_ok(gfold_csv_commit(csv));
    gfold_csv_destroy(csv);
}

static void names_and_responses_through_csv(void **state) {
    (void)state;
    const gfold_survey_files files = {.size = sizeof files, .species = test_scratch_path("species.csv")};
    for (int trial = 0; trial < 5 * CASES; trial++) {
        const char *names[SPECIES + SITES];
        float responses[SITES][SPECIES];
        for (int i = 0; i < SPECIES + SITES; i++) {
            names[i] = awkward_name(i);
        }
        for (int cell = 0; cell < SITES * SPECIES; cell++) {
            responses[cell / SPECIES][cell % SPECIES] =
                (float)(chance_real(-1, 1) * pow(10, chance_real(-9, 9)));
        }
        write_table(files.species, names, responses);
        gfold_survey *survey = NULL;
        char scratch[GFOLD_NUMBER_TEXT];
        assert_ok(gfold_survey_read(&files, NULL, GFOLD_SDM_GAUSSIAN, NULL, NULL, &survey));
        assert_memory_equal(gfold_survey_get_sites(survey)->responses, responses, sizeof responses);
        for (size_t i = 0; i < SPECIES + SITES; i++) {
            assert_string_equal(i < SPECIES ? gfold_survey_get_schema(survey)->species_names[i]
                                            : gfold_survey_site_name(survey, i - SPECIES, scratch),
                                names[i]);
        }
        gfold_survey_destroy(survey);
    }
}

static void cubes_through_fits(void **state) {
    (void)state;
    const char *path = test_scratch_path("cube [1].fits");
    for (int trial = 0; trial < CASES; trial++) {
        gfold_sky_image cube = {.size = sizeof cube,
                                .grid = {2 * chance_int(2, 30), pow(10, chance_real(-6, 1))},
                                .planes = chance_int(1, 4),
                                .unit = GFOLD_JY_PER_ARCSEC2};
        const size_t count = (size_t)cube.planes * (size_t)cube.grid.npix * (size_t)cube.grid.npix;
        float *pixels = test_array(count, sizeof *pixels);
        for (size_t i = 0; i < count; i++) {
            pixels[i] = (float)chance_real(-1, 1e3);
        }
        cube.pixels = pixels;
        gfold_sky_image *back = NULL;
        assert_ok(gfold_fits_write(path, &cube, NULL));
        assert_ok(gfold_fits_read(path, 0, NULL, NULL, &back));
        assert_true(back->grid.npix == cube.grid.npix && back->planes == cube.planes);
        assert_near(back->grid.cell / cube.grid.cell, 1, 1e-12);
        assert_near(hypot(back->east, back->north), 0, 1e-9 * cube.grid.cell);
        assert_memory_equal(back->pixels, pixels, count * sizeof *pixels);
        gfold_fits_free(back);
    }
}

// Takes each block off the front of what was written.
static gfold_status compare_block(void *user, const gfold_visibilities *block) {
    gfold_visibilities *left = user;
    assert_true(block->count <= left->count);
    for (size_t i = 0; i < block->count; i++, left->count--) {
        assert_near(block->u[i] / *left->u++, 1, 1e-14);
        assert_near(block->v[i] / *left->v++, 1, 1e-14);
        assert_near(block->re[i], *left->re++, 0);
        assert_near(block->im[i], *left->im++, 0);
        assert_near(block->weight[i], *left->weight++, 0);
    }
    return GFOLD_OK;
}

static void visibilities_through_npz(void **state) {
    (void)state;
    const char *path = test_scratch_path("visibilities.npz");
    for (int trial = 0; trial < CASES; trial++) {
        gfold_visibilities left =
            chance_visibilities((size_t)chance_int(10, 3000), pow(10, chance_real(5, 9)), 1);
        gfold_observation *observation = NULL;
        assert_ok(gfold_visibilities_write(path, &left, 1, NULL));
        assert_ok(gfold_observation_open(&path, NULL, 1, NULL, NULL, &observation));
        assert_ok(gfold_observation_read(observation, compare_block, &left, NULL));
        assert_int_equal(left.count, 0);
        gfold_observation_destroy(observation);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_through_text),
        cmocka_unit_test(arrays_and_names_through_npz),
        cmocka_unit_test(names_and_responses_through_csv),
        cmocka_unit_test(cubes_through_fits),
        cmocka_unit_test(visibilities_through_npz),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
