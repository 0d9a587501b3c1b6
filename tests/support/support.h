// What every test program shares. Device tests run on GRIDFOLD_DEVICE, in the form GRIDFOLD_KERNELS names;
// GRIDFOLD_TEST_WIDTH (4, 8 or 16) gives the CPU form the vectors of another processor.
#ifndef GFOLD_TESTS_SUPPORT_H
#define GFOLD_TESTS_SUPPORT_H

#include <gridfold/gridfold.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

// Ends the test. Unlike cmocka's own failures, static analysis knows that it does not return.
_Noreturn void test_fail(const char *file, int line, const char *format, ...) GFOLD_PRINTF(3);

void test_check_status(gfold_status status, gfold_status expected, const char *words, const char *file,
                       int line);
void test_check_near(double value, double expected, double tolerance, const char *file, int line);

static inline void test_check_ok(gfold_status status, const char *file, int line) {
    if (status != GFOLD_OK) {
        test_fail(file, line, "status %d: %s", (int)status, gfold_last_error());
    }
}

#define assert_ok(call) test_check_ok((call), __FILE__, __LINE__)
// The call fails with this status, and its message holds these words.
#define assert_fails(call, expected, words) test_check_status((call), (expected), (words), __FILE__, __LINE__)
// Within an absolute tolerance; NaN never is.
#define assert_near(value, expected, tolerance)                                                              \
    test_check_near((value), (expected), (tolerance), __FILE__, __LINE__)

// A new context on the device under test, which the caller destroys. A limit of 0 is none.
gfold_context *test_context_create(uint64_t memory_limit);
// The same in the CPU form, whatever the form under test.
gfold_context *test_cpu_form_context(void);
// One that the whole program shares, so that kernels are built once.
gfold_context *test_context(void);

// Zeroed memory, freed when the program ends.
void *test_array(size_t count, size_t width);

// A path in a folder that is removed when the program ends.
const char *test_scratch_path(const char *name);
// Writes a file there and returns its path.
const char *test_write_file(const char *name, const void *bytes, size_t count);

// A path under GRIDFOLD_TEST_DATA: "data/sdm/frogs/env.csv". Without it the whole program is skipped.
const char *test_data_path(const char *name);

#endif
