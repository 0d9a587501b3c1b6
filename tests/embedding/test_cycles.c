// A host that runs for months must not grow.
#include "support/jobs.h"
#include "support/support.h"

#ifdef __GLIBC__
#include <malloc.h>
#else
#include <sys/resource.h>
#endif

enum {
    CYCLES = 1000,
    SAMPLES = 20,
    SMALLEST_BLOCK = 16 // bytes
};

// The driver's memory included.
static double process_bytes(void) {
#ifdef __GLIBC__
    const struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
#else
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss;
#endif
}

// The least over some cycles, since a driver's threads free their share a little later.
static double settled_bytes(void (*cycle)(void), int cycles) {
    double least = INFINITY;
    for (int i = 0; i < cycles; i++) {
        cycle();
        least = i >= cycles - SAMPLES ? fmin(least, process_bytes()) : least;
    }
    return least;
}

static void assert_no_growth(void (*cycle)(void)) {
    const double before = settled_bytes(cycle, 2 * SAMPLES);
    const double growth = settled_bytes(cycle, CYCLES) - before;
    print_message("%d cycles grew the heap by %.0f bytes\n", CYCLES, growth);
    assert_true(growth < SMALLEST_BLOCK * CYCLES);
}

// The context goes first, so its datasets must keep it alive.
static void open_and_upload(void) {
    gfold_context *context = test_context_create(0);
    gfold_image_data *image = NULL;
    gfold_sdm_data *species = NULL;
    assert_ok(job_image_data(context, &image));
    assert_ok(job_species_data(context, &species));
    gfold_context_destroy(context);
    gfold_image_data_destroy(image);
    gfold_sdm_data_destroy(species);
}

static void fit_both_models(void) {
    const job_settings settings = {.context = test_context(), .steps = 2};
    double result = 0;
    assert_ok(job_fit_image(&settings, &result));
    assert_ok(job_fit_species(&settings, &result));
}

static void contexts_and_datasets_leave_nothing(void **state) {
    (void)state;
    assert_no_growth(open_and_upload);
}

static void models_leave_nothing(void **state) {
    (void)state;
    assert_no_growth(fit_both_models);
    gfold_context_usage usage;
    gfold_context_get_usage(test_context(), &usage, sizeof usage);
    assert_int_equal(usage.bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contexts_and_datasets_leave_nothing),
        cmocka_unit_test(models_leave_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
