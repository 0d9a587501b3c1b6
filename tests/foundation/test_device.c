#include "core/random.h"
#include "device/inventory.h"
#include "device/kernel.h"
#include "support/support.h"
#include <Random123/philox.h>
#include <float.h>

enum {
    COUNT = 2048
};

static const char SOURCE[] = "compute/self_test.cl";

static gfold_buffer zeros(gfold_queue *queue, size_t bytes) {
    gfold_buffer buffer;
    assert_ok(gfold_buffer_upload(queue, NULL, bytes, "a test", &buffer));
    return buffer;
}

static void *take(gfold_queue *queue, gfold_buffer *buffer) {
    void *host = test_array(buffer->bytes, 1);
    assert_ok(gfold_buffer_read(queue, buffer, 0, buffer->bytes, host));
    gfold_buffer_release(buffer);
    return host;
}

static void run_exp_and_log(gfold_queue *queue, const float *x, gfold_buffer *exps, gfold_buffer *logs) {
    gfold_buffer input;
    gfold_kernel *kernel = NULL;
    assert_ok(gfold_buffer_upload(queue, x, COUNT * sizeof *x, "x", &input));
    assert_ok(gfold_kernel_get(queue, SOURCE, "", "exp_and_log", &kernel));
    const size_t vectors = COUNT / (size_t)gfold_context_vector_width(gfold_queue_context(queue));
    assert_ok(GFOLD_LAUNCH(kernel, gfold_range_of(kernel, vectors), GFOLD_BUFFER(input), GFOLD_BUFFER(*exps),
                           GFOLD_BUFFER(*logs), GFOLD_INT(COUNT)));
    gfold_buffer_release(&input);
}

static void exp_and_log_match_the_host(void **state) {
    (void)state;
    float x[COUNT];
    for (int index = 0; index < COUNT; index++) {
        x[index] = 86 * powf((float)(2 * index - COUNT) / COUNT, 3);
    }
    gfold_queue *queue = NULL;
    assert_ok(gfold_queue_create(test_context(), &queue));
    gfold_buffer buffers[] = {zeros(queue, sizeof x), zeros(queue, sizeof x)};
    run_exp_and_log(queue, x, &buffers[0], &buffers[1]);
    const float *exps = take(queue, &buffers[0]);
    const float *logs = take(queue, &buffers[1]);
    for (int index = 0; index < COUNT; index++) {
        assert_near(exps[index] / exp((double)x[index]), 1, 3 * FLT_EPSILON);
        const double expected = log((double)exps[index]);
        assert_near(logs[index], expected, 3 * FLT_EPSILON * fabs(expected));
    }
    gfold_queue_destroy(queue);
}

static void the_device_draws_the_hosts_stream(void **state) {
    (void)state;
    gfold_random random = {.key = gfold_random_key(7, "test", 0, 0)};
    gfold_queue *queue = NULL;
    gfold_kernel *kernel = NULL;
    assert_ok(gfold_queue_create(test_context(), &queue));
    assert_ok(gfold_kernel_get(queue, SOURCE, "", "draw", &kernel));
    gfold_buffer buffers[] = {zeros(queue, COUNT * sizeof(uint64_t)), zeros(queue, COUNT * sizeof(cl_float4)),
                              zeros(queue, COUNT * sizeof(uint32_t))};
    assert_ok(GFOLD_LAUNCH(kernel, gfold_range_of(kernel, COUNT), GFOLD_ULONG(random.key),
                           GFOLD_BUFFER(buffers[0]), GFOLD_BUFFER(buffers[1]), GFOLD_BUFFER(buffers[2])));
    const uint64_t *bits = take(queue, &buffers[0]);
    const float *normals = take(queue, &buffers[1]);
    const uint32_t *groups = take(queue, &buffers[2]);
    for (int index = 0; index < COUNT; index++) {
        assert_true(bits[index] == gfold_random_bits(&random));
        // Box and Muller's first number, from the upper 23 bits of two words of the host's own generator.
        const philox4x32_ctr_t words =
            philox4x32(((philox4x32_ctr_t){{(uint32_t)index}}),
                       ((philox4x32_key_t){{(uint32_t)random.key, (uint32_t)(random.key >> 32U)}}));
        const double radius = sqrt(-2 * log(((words.v[0] >> 9U) + 0.5) * 0x1p-23));
        assert_near(normals[4 * (size_t)index],
                    radius * cos(2 * GFOLD_PI * ((words.v[2] >> 9U) + 0.5) * 0x1p-23), 2e-5);
        assert_int_equal(groups[index], (size_t)index / gfold_range_of(kernel, COUNT).group[0]);
    }
    double mean = 0;
    double variance = 0;
    double neighbours = 0;
    for (int index = 0; index < 4 * COUNT; index++) {
        mean += normals[index] / (4.0 * COUNT);
        variance += normals[index] * normals[index] / (4.0 * COUNT);
        neighbours += normals[index] * normals[index ^ 1] / (4.0 * COUNT);
    }
    assert_near(mean, 0, 0.04);
    assert_near(variance, 1, 0.06);
    assert_near(neighbours, 0, 0.06);
    gfold_queue_destroy(queue);
}

static void buffers_count_against_the_limit(void **state) {
    (void)state;
    gfold_context *context = test_context_create(4096);
    gfold_queue *queue = NULL;
    assert_ok(gfold_queue_create(context, &queue));
    gfold_buffer first;
    gfold_buffer second;
    assert_ok(gfold_buffer_create(queue, 3072, "the first", &first));
    assert_fails(gfold_buffer_create(queue, 2048, "the second", &second), GFOLD_ERROR_DEVICE_MEMORY,
                 "5.0 KiB with what is there already, but the memory limit is 4.0 KiB");
    assert_fails(gfold_buffer_create(queue, SIZE_MAX, "an overflow", &second), GFOLD_ERROR_DEVICE_MEMORY,
                 "needs");
    gfold_buffer_release(&first);
    assert_ok(gfold_buffer_create(queue, 2048, "the second", &second));
    gfold_context_usage usage;
    gfold_context_get_usage(context, &usage, sizeof usage);
    assert_int_equal(usage.bytes, 2048);
    assert_int_equal(usage.peak_bytes, 3072);
    gfold_queue_destroy(queue);
    gfold_context_destroy(context);
    gfold_buffer_release(&second); // it kept the context alive
}

static void a_gpus_driver_keeps_a_reserve_unless_a_limit_is_set(void **state) {
    (void)state;
    static const struct {
        gfold_device_type type;
        uint64_t memory, limit, usable; // MiB
    } CASES[] = {{GFOLD_DEVICE_GPU, 2048, 0, 1792},
                 {GFOLD_DEVICE_GPU, 81920, 0, 80896},
                 {GFOLD_DEVICE_GPU, 2048, 2000, 2000},
                 {GFOLD_DEVICE_CPU, 2048, 0, 2048}};
    gfold_devices *devices = NULL;
    assert_ok(gfold_devices_select("auto", NULL, &devices));
    for (size_t index = 0; index < sizeof CASES / sizeof CASES[0]; index++) {
        devices->devices[0].info.type = CASES[index].type;
        devices->devices[0].info.memory_bytes = CASES[index].memory << 20U;
        const gfold_context_options options = {sizeof options, .memory_limit = CASES[index].limit << 20U};
        gfold_context *context = NULL;
        assert_ok(gfold_devices_open(devices, 0, &options, &context));
        assert_int_equal(gfold_context_available(context), CASES[index].usable << 20U);
        gfold_context_destroy(context);
    }
    gfold_devices_destroy(devices);
}

static void a_failed_launch_names_its_kernel(void **state) {
    (void)state;
    gfold_queue *queue = NULL;
    gfold_kernel *kernel = NULL;
    assert_ok(gfold_queue_create(test_context(), &queue));
    assert_fails(gfold_kernel_get(queue, "absent.cl", "", "draw", &kernel), GFOLD_ERROR_ARGUMENT,
                 "absent.cl");
    assert_ok(gfold_kernel_get(queue, SOURCE, "", "draw", &kernel));
    // Oclgrind would report this deliberate mistake as one of ours.
    if (strstr(gfold_context_device(test_context())->platform, "Oclgrind") == NULL) {
        assert_fails(GFOLD_LAUNCH(kernel, gfold_range_of(kernel, 1), GFOLD_ULONG(0)), GFOLD_ERROR_DEVICE,
                     "CL_INVALID_KERNEL_ARGS");
        assert_non_null(strstr(gfold_last_error(), "draw"));
    }
    gfold_queue_destroy(queue);
}

static void the_profile_counts_every_launch_but_the_first(void **state) {
    (void)state;
    gfold_context_options options;
    gfold_context_options_init(&options, sizeof options);
    options.profile = true;
    options.kernels = gfold_context_kernels(test_context());
    gfold_context *context = NULL;
    gfold_queue *queue = NULL;
    assert_ok(gfold_context_create(getenv("GRIDFOLD_DEVICE"), &options, &context));
    assert_ok(gfold_queue_create(context, &queue));
    static const float x[COUNT];
    gfold_buffer output = zeros(queue, sizeof x);
    gfold_buffer other = zeros(queue, sizeof x);
    for (int launch = 0; launch < 4; launch++) {
        run_exp_and_log(queue, x, &output, &other);
    }
    for (int fill = 0; fill < 300; fill++) {
        assert_ok(gfold_buffer_zero(queue, &other));
    }
    assert_ok(gfold_queue_finish(queue));
    gfold_profile_entry entry;
    double seconds = 0;
    size_t count = 0;
    for (; gfold_profile_get(context, count, &entry, sizeof entry); count++) {
        const bool kernel = strcmp(entry.name, "exp_and_log") == 0;
        assert_int_equal(entry.transfer, !kernel);
        assert_true(!kernel || entry.calls == 3);
        assert_true(strcmp(entry.name, "upload") != 0 || entry.bytes == 4 * sizeof x);
        assert_true(strcmp(entry.name, "fill") != 0 || entry.calls == 2 + 300);
        seconds += entry.seconds;
    }
    assert_int_equal(count, 3);
    assert_true(gfold_profile_busy_seconds(context) <= seconds + 1e-9);
    gfold_buffer_release(&output);
    gfold_buffer_release(&other);
    gfold_queue_destroy(queue);
    gfold_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_and_log_match_the_host),
        cmocka_unit_test(the_device_draws_the_hosts_stream),
        cmocka_unit_test(buffers_count_against_the_limit),
        cmocka_unit_test(a_gpus_driver_keeps_a_reserve_unless_a_limit_is_set),
        cmocka_unit_test(a_failed_launch_names_its_kernel),
        cmocka_unit_test(the_profile_counts_every_launch_but_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
