// The optimizers against their definitions.
#include "compute/optimizer.h"
#include "support/support.h"

typedef struct moments {
    double first, second;
} moments;

static double defined_change(gfold_optimizer_method method, int step, double gradient, moments *kept) {
    if (method == GFOLD_OPTIMIZER_SGD) {
        return kept->first = 0.9 * kept->first + gradient;
    }
    if (method == GFOLD_OPTIMIZER_RMSPROP) {
        kept->second += 0.01 * (gradient * gradient - kept->second);
        return kept->first = 0.1 * kept->first + gradient / (sqrt(kept->second) + 1e-8);
    }
    kept->first += 0.1 * (gradient - kept->first);
    const double mean = kept->first / (1 - pow(0.9, step));
    if (method == GFOLD_OPTIMIZER_ADAM) {
        kept->second += 0.001 * (gradient * gradient - kept->second);
        return mean / (sqrt(kept->second / (1 - pow(0.999, step))) + 1e-8);
    }
    kept->second = fmax(0.999 * kept->second, fabs(gradient) + 1e-8);
    return mean / kept->second;
}

static void optimizers_follow_their_definitions(void **state) {
    (void)state;
    enum {
        COUNT = 32
    };
    gfold_queue *queue = NULL;
    gfold_kernel *kernel = NULL;
    assert_ok(gfold_queue_create(test_context(), &queue));
    assert_ok(gfold_kernel_get(queue, "compute/self_test.cl", "", "descend", &kernel));
    for (gfold_optimizer_method method = GFOLD_OPTIMIZER_SGD; method <= GFOLD_OPTIMIZER_ADAMAX; method++) {
        gfold_optimizer optimizer = {0};
        gfold_buffer parameters = {0}, gradient = {0};
        float values[COUNT];
        double expected[COUNT] = {0};
        moments kept[COUNT] = {0};
        assert_ok(gfold_optimizer_create(queue, method, COUNT, &optimizer));
        assert_ok(gfold_buffer_upload(queue, NULL, sizeof values, "the parameters", &parameters));
        assert_ok(gfold_buffer_create(queue, sizeof values, "the gradient", &gradient));
        for (int step = 1; step <= 6; step++) {
            for (int index = 0; index < COUNT; index++) {
                values[index] = (float)(0.5 * index * sin(step + index));
                expected[index] -= 0.01 * defined_change(method, step, values[index], &kept[index]);
            }
            assert_ok(gfold_buffer_write(queue, &gradient, 0, sizeof values, values));
            const gfold_optimizer_rule rule = gfold_optimizer_advance(&optimizer, 0.01);
            assert_ok(GFOLD_LAUNCH(kernel, gfold_range_of(kernel, COUNT), GFOLD_STRUCT(rule),
                                   GFOLD_UINT(COUNT), GFOLD_BUFFER(gradient), GFOLD_BUFFER(optimizer.moments),
                                   GFOLD_BUFFER(parameters)));
        }
        assert_ok(gfold_buffer_read(queue, &parameters, 0, sizeof values, values));
        for (int index = 0; index < COUNT; index++) {
            assert_near(values[index], expected[index], 1e-6);
        }
        gfold_optimizer_release(&optimizer);
        gfold_buffer_release(&parameters);
        gfold_buffer_release(&gradient);
    }
    gfold_queue_destroy(queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(optimizers_follow_their_definitions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
