// The npz reader and writer against each other; tests/image_commands tries them against NumPy.
#include "io/npz/npz.h"
#include "support/support.h"

#include <gridfold/file.h>
#include <stdio.h>

static const float MATRIX[] = {1.5F, -2, 3, 4, 5, 6e-20F};
static const int16_t COUNTS[] = {-32768, -1, 7};
static const char *const NAMES[] = {"Pieris rapæ", "", "=蝶🦋"};

static const char *write_sample(const char *name) {
    const gfold_npz_member members[] = {{"matrix", GFOLD_NPY_FLOAT, sizeof(float), 2, {2, 3}, MATRIX},
                                        {"counts", GFOLD_NPY_INT, sizeof(int16_t), 1, {3}, COUNTS},
                                        {"names", GFOLD_NPY_TEXT, 0, 1, {3}, NAMES},
                                        {"empty", GFOLD_NPY_FLOAT, sizeof(float), 2, {4, 0}, NULL}};
    const char *path = test_scratch_path(name);
    assert_ok(gfold_npz_write(path, members, 4));
    return path;
}

static void arrays_come_back(void **state) {
    (void)state;
    gfold_npz *archive = NULL;
    assert_ok(gfold_npz_open(write_sample("sample.npz"), &archive));
    double matrix[6];
    assert_ok(gfold_npz_read_doubles(archive, "matrix", 6, matrix));
    for (size_t i = 0; i < 6; i++) {
        assert_near(matrix[i], ((const float *)MATRIX)[i], 0);
    }
    double counts[3];
    assert_ok(gfold_npz_read_doubles(archive, "counts", 3, counts));
    assert_ok(gfold_npz_read_doubles(archive, "empty", 0, matrix));
    char **names = NULL;
    size_t count = 0;
    assert_ok(gfold_npz_read_texts(archive, "names", &names, &count));
    assert_int_equal(count, 3);
    for (size_t i = 0; i < 3; i++) {
        assert_near(counts[i], COUNTS[i], 0);
        assert_string_equal(names[i], NAMES[i]);
    }
    gfold_npz_free_texts(names, count);
    assert_fails(gfold_npz_read_doubles(archive, "matrix", 5, matrix), GFOLD_ERROR_INPUT, "5 real numbers");
    assert_fails(gfold_npz_read_doubles(archive, "names", 3, matrix), GFOLD_ERROR_INPUT, "holds text");
    assert_fails(gfold_npz_read_doubles(archive, "absent", 3, matrix), GFOLD_ERROR_INPUT, "no array named");
    gfold_npz_close(archive);
}

static void bytes_do_not_depend_on_the_clock(void **state) {
    (void)state;
    uint64_t first = 0;
    uint64_t second = 0;
    assert_ok(gfold_file_hash(write_sample("first.npz"), &first));
    setenv("TZ", "EAST-9", 1);
    assert_ok(gfold_file_hash(write_sample("second.npz"), &second));
    assert_true(first == second);
}

static void a_changed_byte_is_noticed(void **state) {
    (void)state;
    char bytes[2048];
    FILE *file = fopen(write_sample("whole.npz"), "rb");
    assert_non_null(file);
    const size_t count = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    size_t place = 0;
    while (place + 4 < count && memcmp(bytes + place, (const char *)MATRIX, 4) != 0) {
        place++;
    }
    bytes[place] = 1;
    gfold_npz *archive = NULL;
    assert_ok(gfold_npz_open(test_write_file("damaged.npz", bytes, count), &archive));
    double matrix[6];
    assert_fails(gfold_npz_read_doubles(archive, "matrix", 6, matrix), GFOLD_ERROR_INPUT, "CRC");
    gfold_npz_close(archive);
    assert_fails(gfold_npz_open(test_write_file("cut.npz", bytes, count / 2), &archive), GFOLD_ERROR_INPUT,
                 "cut.npz");
    assert_fails(gfold_npz_open(test_scratch_path(""), &archive), GFOLD_ERROR_INPUT, "is a folder");
}

static gfold_status parse(const char *text, gfold_npy_header *header) {
    return gfold_npy_parse_header(text, strlen(text), header);
}

static void headers_are_checked(void **state) {
    (void)state;
    gfold_npy_header header;
    assert_ok(parse("{'shape': (3L, 4L), \"fortran_order\": True, 'descr': '>c8'}  \n", &header));
    assert_true(header.kind == GFOLD_NPY_COMPLEX && header.big_endian && header.fortran_order);
    assert_int_equal(header.count, 12);
    assert_ok(parse("{'descr': '|O', 'fortran_order': False, 'shape': (), }", &header));
    assert_int_equal(header.kind, GFOLD_NPY_OTHER);
    assert_fails(
        parse("{'descr': '<f8', 'fortran_order': False, 'shape': (99999999999999999999999, 2), }", &header),
        GFOLD_ERROR_INPUT, "limit");
    assert_fails(parse("{'descr': '<f8', 'fortran_order': False, 'shape': (-1,), }", &header),
                 GFOLD_ERROR_INPUT, "damaged");
    assert_fails(parse("{'descr': '<f8', 'shape': (1,), }", &header), GFOLD_ERROR_INPUT, "damaged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_come_back),
        cmocka_unit_test(bytes_do_not_depend_on_the_clock),
        cmocka_unit_test(a_changed_byte_is_noticed),
        cmocka_unit_test(headers_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
