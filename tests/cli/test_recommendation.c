// The advice, on invented measurements.
#include "support/support.h"
#include "workflow/devices/recommendation.h"

static const gfold_work_size JOB = {.tasks = 90,
                                    .more_fits = 6,
                                    .refits = true,
                                    .read_seconds = 7,
                                    .steps_per_task = 1000,
                                    .batch = 50,
                                    .largest_batch = 1000,
                                    .host_bytes = 1U << 30U};

static gfold_trial trial_of(gfold_device_type type, double rate, double busy_share) {
    return (gfold_trial){
        .device = {.type = type, .compute_units = 16, .shares_host_memory = type == GFOLD_DEVICE_CPU},
        .steps_per_second = rate,
        .seconds = 2,
        .device_seconds = 2 * busy_share,
        .compile_seconds = 10,
        .peak_bytes = 1U << 30U,
        .jobs = 4};
}

static void a_gpu_pays_only_when_twice_as_fast_and_busy(void **state) {
    (void)state;
    static const struct {
        double rate, busy_share;
        gfold_finding finding;
    } CASES[] = {
        {200, 0.5, JOB_GPU_PAYS}, {199, 1, JOB_GPU_TOO_SLOW}, {900, 0.49, JOB_GPU_IDLE}, {0, 0, JOB_NO_GPU}};
    for (size_t index = 0; index < sizeof CASES / sizeof CASES[0]; index++) {
        const gfold_trial trials[] = {trial_of(GFOLD_DEVICE_CPU, 100, 0.9),
                                      trial_of(GFOLD_DEVICE_GPU, CASES[index].rate, CASES[index].busy_share)};
        const gfold_recommendation recommendation = gfold_recommend(trials, 2, &JOB);
        assert_int_equal(recommendation.finding, CASES[index].finding);
        assert_ptr_equal(recommendation.chosen, &trials[recommendation.finding == JOB_GPU_PAYS]);
        assert_int_equal(recommendation.request.gpus, recommendation.finding == JOB_GPU_PAYS);
    }
}

static void a_busy_gpu_is_preferred_to_a_faster_idle_one(void **state) {
    (void)state;
    const gfold_trial trials[] = {trial_of(GFOLD_DEVICE_GPU, 500, 0.2), trial_of(GFOLD_DEVICE_GPU, 400, 0.9),
                                  trial_of(GFOLD_DEVICE_CPU, 10, 1), trial_of(GFOLD_DEVICE_CPU, 100, 1)};
    const gfold_recommendation recommendation = gfold_recommend(trials, 4, &JOB);
    assert_ptr_equal(recommendation.chosen, &trials[1]);
    assert_ptr_equal(recommendation.cpu, &trials[3]);
    assert_int_equal(gfold_recommend(trials, 2, &JOB).finding, JOB_NO_CPU);
    assert_null(gfold_recommend(trials, 0, &JOB).chosen);
}

static void time_and_request_follow_the_chosen_device(void **state) {
    (void)state;
    const gfold_trial trials[] = {trial_of(GFOLD_DEVICE_CPU, 100, 0.9),
                                  trial_of(GFOLD_DEVICE_GPU, 1000, 0.9)};
    const gfold_recommendation on_cpu = gfold_recommend(trials, 1, &JOB);
    assert_near(on_cpu.expected_seconds, 7 + 10 + (90 + 6 + 4) * 1000 / 100.0, 1e-9);
    assert_int_equal(on_cpu.request.minutes, 34);
    assert_int_equal(on_cpu.request.cores, 16);
    assert_int_equal(on_cpu.request.mebibytes, 3072);
    const gfold_recommendation on_gpu = gfold_recommend(trials, 2, &JOB);
    assert_int_equal(on_gpu.request.minutes, 5);
    assert_int_equal(on_gpu.request.cores, 5);
    assert_int_equal(on_gpu.request.mebibytes, 1536);
    gfold_trial batched = trials[1];
    batched.jobs = 80;
    assert_int_equal(gfold_recommend(&batched, 1, &JOB).request.cores, 9);
}

static void the_batch_grows_until_the_device_would_be_busy(void **state) {
    (void)state;
    static const double CASES[][2] = {{0.9, 50}, {0.4, 400}, {0.01, 1000}, {0, 1000}};
    for (size_t index = 0; index < sizeof CASES / sizeof CASES[0]; index++) {
        const gfold_trial trials[] = {trial_of(GFOLD_DEVICE_CPU, 100, 1),
                                      trial_of(GFOLD_DEVICE_GPU, 900, CASES[index][0])};
        assert_int_equal(gfold_recommend(trials, 2, &JOB).batch, (size_t)CASES[index][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_pays_only_when_twice_as_fast_and_busy),
        cmocka_unit_test(a_busy_gpu_is_preferred_to_a_faster_idle_one),
        cmocka_unit_test(time_and_request_follow_the_chosen_device),
        cmocka_unit_test(the_batch_grows_until_the_device_would_be_busy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
