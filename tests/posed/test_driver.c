// Commands that a GPU's driver would lose or kill. This runs on a posed MI250 with one compute unit, on which
// a work-group takes a millisecond.
#include "device/kernel.h"
#include "support/support.h"

static gfold_queue *queue;

static void a_launch_longer_than_the_watchdog_runs_in_pieces(void **state) {
    (void)state;
    gfold_kernel *kernel = NULL;
    assert_ok(gfold_kernel_get(queue, "compute/self_test.cl", "", "draw", &kernel));
    const size_t groups = 1200, group = gfold_range_of(kernel, 1).group[0], items = groups * group;
    gfold_buffer bits = {0}, normals = {0}, indices = {0};
    assert_ok(gfold_buffer_create(queue, items * sizeof(cl_uint2), "bits", &bits));
    assert_ok(gfold_buffer_create(queue, items * sizeof(cl_float4), "normals", &normals));
    assert_ok(gfold_buffer_create(queue, items * sizeof(uint32_t), "groups", &indices));
    const gfold_argument arguments[] = {
        GFOLD_ULONG(1), GFOLD_BUFFER(bits), GFOLD_BUFFER(normals), GFOLD_BUFFER(indices), {0}};
    gfold_range range = gfold_range_of(kernel, items);
    range.whole = true;
    assert_fails(gfold_kernel_launch(kernel, range, arguments), GFOLD_ERROR_DEVICE_MEMORY,
                 "stopped a kernel");
    range.whole = false;
    assert_ok(gfold_kernel_launch(kernel, range, arguments));

    uint32_t *found = test_array(indices.bytes, 1);
    assert_ok(gfold_buffer_read(queue, &indices, 0, indices.bytes, found));
    for (size_t item = 0; item < items; item++) {
        assert_int_equal(found[item], item / group);
    }
    gfold_buffer_release(&bits);
    gfold_buffer_release(&normals);
    gfold_buffer_release(&indices);
}

static void fills_and_copies_of_two_gibibytes_arrive(void **state) {
    (void)state;
    const size_t count = ((size_t)1 << 29U) + 3, step = count / 16;
    uint32_t *host = test_array(count, sizeof *host);
    gfold_buffer buffer = {0};
    assert_ok(gfold_buffer_create(queue, count * sizeof *host, "a large buffer", &buffer));
    for (size_t index = count - 1; index < count; index -= step) {
        host[index] = (uint32_t)index + 1;
    }
    assert_ok(gfold_buffer_write(queue, &buffer, 0, buffer.bytes, host));
    for (size_t index = count - 1; index < count; index -= step) {
        uint32_t found = 0;
        assert_ok(gfold_buffer_read(queue, &buffer, index * sizeof found, sizeof found, &found));
        assert_int_equal(found, index + 1);
    }
    assert_ok(gfold_buffer_zero(queue, &buffer));
    assert_ok(gfold_buffer_read(queue, &buffer, 0, buffer.bytes, host));
    for (size_t index = count - 1; index < count; index -= step) {
        assert_int_equal(host[index], 0);
    }
    gfold_buffer_release(&buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_launch_longer_than_the_watchdog_runs_in_pieces),
                                       cmocka_unit_test(fills_and_copies_of_two_gibibytes_arrive)};
    assert_ok(gfold_queue_create(test_context(), &queue));
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gfold_queue_destroy(queue);
    return failed;
}
