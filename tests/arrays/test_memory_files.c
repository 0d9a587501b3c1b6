// Files that are written to memory, and read back as arrays.
#include "arrays/host.h"
#include "io/npz/npz.h"

#include <pthread.h>

enum {
    NPIX = 40,
    PLANES = 3
};

static void check_as_on_disk(const gfold_memory_file *file, const char *path) {
    size_t count = 0;
    size_t expected = 0;
    const void *bytes = gfold_memory_file_bytes(file, &count);
    const char *on_disk = file_bytes(path, &expected);
    assert_int_equal(count, expected);
    assert_memory_equal(bytes, on_disk, count);
    assert_true(hash_of(gfold_memory_file_path(file)) == hash_of(path));
}

static const char *text_at(const gfold_array *array, size_t index) {
    assert_non_null(array);
    assert_int_equal(array->type, GFOLD_TEXT);
    return ((const char *const *)array->data)[index];
}

static double number_at(const gfold_array *array, size_t index) {
    assert_non_null(array);
    assert_int_equal(array->type, GFOLD_FLOAT64);
    return ((const double *)array->data)[index];
}

static const char *const NAMES[] = {"=1+1", " Total, \"all\"\nsites ", "NA", "007"};
static const double NUMBERS[] = {0.1, NAN, -INFINITY, 1e-300};

static void write_table(const char *path) {
    gfold_csv *csv = NULL;
    assert_ok(gfold_csv_create(path, &csv));
    gfold_csv_names(csv, "site,name,value,value,late");
    assert_ok(gfold_csv_end_row(csv));
    for (int row = 0; row < 4; row++) {
        gfold_csv_integer(csv, row + 1);
        gfold_csv_text(csv, NAMES[row]);
        gfold_csv_real(csv, NUMBERS[row]);
        gfold_csv_integer(csv, row);
        gfold_csv_text(csv, TEXTS("1.50", NULL, "", "total")[row]);
        assert_ok(gfold_csv_end_row(csv));
    }
    assert_ok(gfold_csv_commit(csv));
    gfold_csv_destroy(csv);
}

static void a_table_comes_back_exactly_as_it_was_written(void **state) {
    (void)state;
    const gfold_memory_file *file = new_file(NULL);
    write_table(gfold_memory_file_path(file));
    write_table(test_scratch_path("table.csv"));
    check_as_on_disk(file, test_scratch_path("table.csv"));

    const gfold_arrays *table = new_set(gfold_memory_file_path(file));
    assert_int_equal(gfold_arrays_count(table), 5);
    assert_string_equal(gfold_arrays_name(table, 3), "value");
    assert_int_equal(gfold_arrays_get(table, 0)->shape[0], 4);
    assert_string_equal(text_at(gfold_arrays_find(table, "site"), 2), "3");
    for (size_t row = 0; row < 4; row++) {
        assert_string_equal(text_at(gfold_arrays_find(table, "name"), row), NAMES[row]);
        assert_true(number_at(gfold_arrays_get(table, 3), row) == (double)row);
    }
    assert_memory_equal(gfold_arrays_find(table, "value")->data, NUMBERS, sizeof NUMBERS);
    const gfold_array *late = gfold_arrays_find(table, "late");
    assert_string_equal(text_at(late, 0), "1.50");
    assert_null(text_at(late, 1));
    assert_string_equal(text_at(late, 2), "");
}

static void both_species_of_an_association_are_names(void **state) {
    (void)state;
    const char pairs[] = "species,other,correlation\n01,02,0.5\n";
    const char matrix[] = "species,other,ant\nother,1,0.5\n";
    assert_string_equal(text_at(gfold_arrays_get(new_set(path_of_bytes(pairs, strlen(pairs))), 1), 0), "02");
    assert_true(number_at(gfold_arrays_get(new_set(path_of_bytes(matrix, strlen(matrix))), 1), 0) == 1);
}

static void a_table_may_have_a_quarter_of_a_million_columns(void **state) {
    (void)state;
    const size_t columns = 250000;
    const char *path = path_of(NULL);
    float *values = test_array(columns, sizeof *values);
    gfold_csv *csv = NULL;
    assert_ok(gfold_csv_create(path, &csv));
    for (size_t i = 0; i < columns; i++) {
        char name[GFOLD_NUMBER_TEXT];
        snprintf(name, sizeof name, "otu%zu", i);
        gfold_csv_text(csv, name);
        values[i] = (float)i / 4;
    }
    assert_ok(gfold_csv_end_row(csv));
    gfold_csv_floats(csv, values, columns);
    assert_ok(gfold_csv_commit(csv));
    gfold_csv_destroy(csv);
    const gfold_arrays *table = new_set(path);
    assert_int_equal(gfold_arrays_count(table), columns);
    assert_true(number_at(gfold_arrays_find(table, "otu249999"), 0) == 62499.75);
}

static void check_same_image(const char *path, const char *other) {
    gfold_sky_image *a = NULL;
    gfold_sky_image *b = NULL;
    assert_ok(gfold_fits_read(path, 0, NULL, NULL, &a));
    assert_ok(gfold_fits_read(other, 0, NULL, NULL, &b));
    assert_true(a->grid.npix == b->grid.npix && a->grid.cell == b->grid.cell && a->planes == b->planes);
    assert_true(a->unit == b->unit && a->east == b->east && a->north == b->north);
    assert_memory_equal(&a->beam, &b->beam, sizeof a->beam);
    assert_memory_equal(a->pixels, b->pixels,
                        (size_t)(a->planes * a->grid.npix * a->grid.npix) * sizeof(float));
    gfold_fits_free(a);
    gfold_fits_free(b);
}

// The cube's uneven frequencies add a table, and its history outgrows the room made for a header.
static void images_are_as_on_disk_and_read_back_from_their_arrays(void **state) {
    (void)state;
    static float pixels[PLANES * NPIX * NPIX];
    static char history[9000];
    for (int i = 0; i < PLANES * NPIX * NPIX; i++) {
        pixels[i] = (float)sin(i);
    }
    pixels[5] = NAN;
    pixels[6] = 1e-42F;
    pixels[7] = -0.0F;
    for (int planes = 1; planes <= PLANES; planes += 2) {
        memset(history, 'h', planes > 1 ? sizeof history - 1 : 3);
        const gfold_sky_image image = {.size = sizeof image,
                                       .grid = {NPIX, 0.013},
                                       .planes = planes,
                                       .pixels = pixels,
                                       .unit = GFOLD_JY_PER_BEAM,
                                       .beam = {0.07, 0.03, 21},
                                       .east = 0.004};
        const gfold_sky_frame frame = {.size = sizeof frame,
                                       .object = "Barnard's",
                                       .has_pointing = true,
                                       .ra = 10.1,
                                       .dec = -33,
                                       .frequency = (const double[]){1e9, 2e9, 7e9},
                                       .history = history};
        const gfold_memory_file *file = new_file(NULL);
        const char *path = test_scratch_path("image.fits");
        assert_ok(gfold_fits_write(gfold_memory_file_path(file), &image, &frame));
        assert_ok(gfold_fits_write(path, &image, &frame));
        check_as_on_disk(file, path);
        check_same_image(gfold_memory_file_path(file), path);

        const gfold_arrays *read = new_set(gfold_memory_file_path(file));
        const gfold_array *shown = gfold_arrays_get(read, 0);
        assert_string_equal(gfold_arrays_name(read, 0), "pixels");
        assert_true(shown->type == GFOLD_FLOAT32 && shown->rank == (planes > 1 ? 3 : 2));
        assert_int_equal(shown->shape[0], planes > 1 ? PLANES : NPIX);
        for (int i = 0; i < planes * NPIX * NPIX; i++) { // East is to the left
            assert_memory_equal((const float *)shown->data + i, &pixels[i + NPIX - 1 - 2 * (i % NPIX)],
                                sizeof(float));
        }
        assert_string_equal(text_at(gfold_arrays_find(read, "OBJECT"), 0), "Barnard's");
        assert_true(strncmp(text_at(gfold_arrays_find(read, "HISTORY"), 0), "hhh", 3) == 0);
        assert_true(number_at(gfold_arrays_find(read, "CRVAL1"), 0) == 10.1);
        assert_true(*(const int64_t *)gfold_arrays_find(read, "NAXIS1")->data == NPIX);
        assert_int_equal(gfold_arrays_find(read, "SIMPLE")->type, GFOLD_BOOL);
        check_same_image(path_of(read), path);
    }
}

static void an_archive_is_as_on_disk_and_gives_its_members_types(void **state) {
    (void)state;
    const int16_t small[] = {1, -2, 3, -4, 5, -6};
    const float pairs[] = {1, 2, 3, 4};
    const uint64_t large = UINT64_MAX;
    const gfold_npz_member members[] = {{"small", GFOLD_NPY_INT, 2, 2, {2, 3}, small},
                                        {"pairs", GFOLD_NPY_COMPLEX, 8, 1, {2}, pairs},
                                        {"large", GFOLD_NPY_UNSIGNED, 8, 0, {0}, &large},
                                        {"names", GFOLD_NPY_TEXT, 0, 1, {2}, TEXTS("Ærø", "")}};
    const gfold_memory_file *file = new_file(NULL);
    assert_ok(gfold_npz_write(gfold_memory_file_path(file), members, 4));
    assert_ok(gfold_npz_write(test_scratch_path("members.npz"), members, 4));
    check_as_on_disk(file, test_scratch_path("members.npz"));

    const gfold_arrays *read = new_set(gfold_memory_file_path(file));
    const gfold_array *matrix = gfold_arrays_find(read, "small");
    assert_true(matrix->type == GFOLD_INT16 && matrix->rank == 2 && matrix->shape[1] == 3);
    assert_memory_equal(matrix->data, small, sizeof small);
    assert_int_equal(gfold_arrays_get(read, 1)->type, GFOLD_COMPLEX64);
    assert_memory_equal(gfold_arrays_get(read, 1)->data, pairs, sizeof pairs);
    assert_true(gfold_arrays_get(read, 2)->rank == 0 && gfold_arrays_get(read, 2)->type == GFOLD_UINT64);
    assert_memory_equal(gfold_arrays_get(read, 2)->data, &large, sizeof large);
    assert_string_equal(text_at(gfold_arrays_find(read, "names"), 0), "Ærø");
}

static void a_file_appears_whole_or_not_at_all(void **state) {
    (void)state;
    const gfold_memory_file *file = new_file(NULL);
    const char *path = gfold_memory_file_path(file);
    gfold_csv *csv = NULL;
    gfold_arrays *arrays = NULL;
    gfold_sky_image *image = NULL;
    gfold_sdm_file *model = NULL;
    assert_ok(gfold_csv_create(path, &csv));
    gfold_csv_names(csv, "never,committed");
    gfold_csv_destroy(csv);
    assert_null(gfold_memory_file_bytes(file, &(size_t){0}));
    assert_fails(gfold_arrays_read(path, &arrays), GFOLD_ERROR_INPUT, "nothing has been written to <memory");
    assert_fails(gfold_fits_read(path, 1, NULL, NULL, &image), GFOLD_ERROR_INPUT, "nothing has been written");
    assert_fails(gfold_sdm_file_read(path, &model), GFOLD_ERROR_INPUT, "nothing has been written");

    const char *empty = path_of_bytes("", 0);
    assert_true(hash_of(empty) == hash_of(test_write_file("empty", "", 0)));
    assert_fails(gfold_arrays_read(empty, &arrays), GFOLD_ERROR_INPUT, "row 1, is missing");
    assert_fails(gfold_fits_read(empty, 1, NULL, NULL, &image), GFOLD_ERROR_INPUT, "cannot be read as FITS");
    assert_int_equal(gfold_sdm_file_read(empty, &model), GFOLD_ERROR_INPUT);

    assert_ok(gfold_csv_create(path_of(new_set(NULL)), &csv));
    assert_fails(gfold_csv_commit(csv), GFOLD_ERROR_ARGUMENT, "it is made of arrays");
    gfold_csv_destroy(csv);
}

// Gives NULL if every file held what this thread wrote.
static void *write_files(void *mark) {
    bool right = true;
    for (int i = 0; right && i < 300; i++) {
        gfold_memory_file *file = NULL;
        gfold_csv *csv = NULL;
        size_t count = 0;
        right = gfold_memory_file_create("same", NULL, &file) == GFOLD_OK &&
                gfold_csv_create(gfold_memory_file_path(file), &csv) == GFOLD_OK;
        gfold_csv_text(csv, mark);
        right = right && gfold_csv_commit(csv) == GFOLD_OK &&
                memcmp(gfold_memory_file_bytes(file, &count), mark, 1) == 0 && count == 2;
        gfold_csv_destroy(csv);
        gfold_memory_file_destroy(file);
    }
    return right ? NULL : mark;
}

static void threads_keep_their_files_apart(void **state) {
    (void)state;
    static char marks[][2] = {"a", "b", "c"};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, write_files, marks[i]), 0);
    }
    for (int i = 0; i < 3; i++) {
        void *wrong = NULL;
        assert_int_equal(pthread_join(threads[i], &wrong), 0);
        assert_null(wrong);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {HOST_TEST(a_table_comes_back_exactly_as_it_was_written),
                                       HOST_TEST(both_species_of_an_association_are_names),
                                       HOST_TEST(a_table_may_have_a_quarter_of_a_million_columns),
                                       HOST_TEST(images_are_as_on_disk_and_read_back_from_their_arrays),
                                       HOST_TEST(an_archive_is_as_on_disk_and_gives_its_members_types),
                                       HOST_TEST(a_file_appears_whole_or_not_at_all),
                                       HOST_TEST(threads_keep_their_files_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
