// The automatic number of jobs, on invented devices.
#include "support/support.h"
#include "tune/concurrency.h"

static const gfold_device_info GPU = {.type = GFOLD_DEVICE_GPU, .compute_units = 108};

// Where the pace settles on a device that makes rates[jobs] steps a second, and compiles for its first
// second.
static int settle(gfold_concurrency concurrency, const double rates[9]) {
    gfold_concurrency_reading now = {0};
    double steps = 0;
    for (int tick = 0; tick < 1000; tick++) {
        now.seconds += 0.01;
        now.compile_seconds += tick < 100 ? 0.01 : 0;
        steps += tick < 100 ? 0.1 : 0.01 * rates[concurrency.jobs];
        now.steps = (int64_t)steps;
        now.running = concurrency.jobs;
        gfold_concurrency_update(&concurrency, now);
    }
    assert_int_equal(concurrency.jobs, concurrency.best_jobs);
    return concurrency.jobs;
}

static void jobs_grow_while_throughput_does(void **state) {
    (void)state;
    static const double SCALING[9] = {[1] = 1000, [2] = 2000, [3] = 3000, [4] = 4000, [8] = 8000};
    static const double FULL_AT_FOUR[9] = {[2] = 2000, [4] = 3000, [8] = 3050};
    static const double FULL_AT_ONCE[9] = {[2] = 2000, [4] = 1900};
    assert_int_equal(settle(gfold_concurrency_start(&GPU, GFOLD_AUTO, 100), SCALING), 8);
    assert_int_equal(settle(gfold_concurrency_start(&GPU, GFOLD_AUTO, 100), FULL_AT_FOUR), 4);
    assert_int_equal(settle(gfold_concurrency_start(&GPU, GFOLD_AUTO, 100), FULL_AT_ONCE), 2);
    assert_int_equal(settle(gfold_concurrency_start(&GPU, GFOLD_AUTO, 3), SCALING), 3);
    assert_int_equal(settle(gfold_concurrency_start(&GPU, 4, 100), FULL_AT_ONCE), 4);
    const gfold_device_info one_core = {.type = GFOLD_DEVICE_CPU, .compute_units = 1};
    assert_int_equal(settle(gfold_concurrency_start(&one_core, GFOLD_AUTO, 100), SCALING), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(jobs_grow_while_throughput_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
