// Matrix products against direct sums, and the optimizers against their definitions.
#include "compute/gemm.h"
#include "compute/optimizer.h"
#include "core/random.h"
#include "support/support.h"

static gfold_queue *queue;

typedef struct operand {
    gfold_buffer buffer;
    gfold_matrix matrix;
    float *values;
} operand;

// At an odd offset and with an odd stride.
static void make_operand(operand *made, size_t rows, size_t columns, bool transposed) {
    const size_t stored_rows = transposed ? columns : rows, stored_columns = transposed ? rows : columns;
    made->matrix =
        (gfold_matrix){&made->buffer, 3, stored_rows, stored_columns, stored_columns + 1, transposed};
    const size_t count = 3 + stored_rows * made->matrix.stride;
    gfold_random random = {.key = count};
    made->values = test_array(count, sizeof(float));
    for (size_t index = 0; index < count; index++) {
        made->values[index] = (float)gfold_random_normal(&random);
    }
    assert_ok(gfold_buffer_upload(queue, made->values, count * sizeof(float), "a matrix", &made->buffer));
}

static double element(const operand *of, size_t row, size_t column) {
    const gfold_matrix matrix = of->matrix;
    return of->values[matrix.offset +
                      (matrix.transposed ? column * matrix.stride + row : row * matrix.stride + column)];
}

static void check_product(size_t rows, size_t columns, size_t depth, unsigned transposes, float beta) {
    operand a, b, c;
    make_operand(&a, rows, depth, (transposes & 1U) != 0);
    make_operand(&b, depth, columns, (transposes & 2U) != 0);
    make_operand(&c, rows, columns, false);
    float *result = test_array(c.buffer.bytes, 1);
    assert_ok(gfold_gemm(queue, -0.5F, a.matrix, b.matrix, beta, c.matrix));
    assert_ok(gfold_buffer_read(queue, &c.buffer, 0, c.buffer.bytes, result));
    for (size_t row = 0; row < rows; row++) {
        const float *got = result + c.matrix.offset + row * c.matrix.stride;
        for (size_t column = 0; column < columns; column++) {
            double expected = beta * element(&c, row, column);
            for (size_t k = 0; k < depth; k++) {
                expected -= 0.5 * element(&a, row, k) * element(&b, k, column);
            }
            assert_near(got[column], expected, 1e-4);
        }
        assert_near(got[columns], element(&c, row, columns), 0);
    }
    gfold_buffer_release(&a.buffer);
    gfold_buffer_release(&b.buffer);
    gfold_buffer_release(&c.buffer);
}

static void products_match_direct_sums(void **state) {
    (void)state;
    // The species model never transposes both, and CLBlast takes seconds to compile each case.
    for (unsigned transposes = 0; transposes < 3; transposes++) {
        check_product(1, 1, 1, transposes, 0);
        check_product(13, 35, 300, transposes, 0);
        check_product(205, 16, 7, transposes, 2);
    }
}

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
        COUNT = 19
    };
    for (gfold_optimizer_method method = GFOLD_OPTIMIZER_SGD; method <= GFOLD_OPTIMIZER_ADAMAX; method++) {
        gfold_optimizer optimizer = {0};
        gfold_buffer parameters = {0}, gradient = {0};
        float values[COUNT];
        double expected[COUNT] = {0};
        moments kept[COUNT] = {0};
        assert_ok(gfold_optimizer_create(queue, method, COUNT, &optimizer));
        assert_ok(gfold_buffer_upload(queue, NULL, sizeof values, "the parameters", &parameters));
        assert_ok(gfold_buffer_create(test_context(), sizeof values, "the gradient", &gradient));
        for (int step = 1; step <= 6; step++) {
            for (int index = 0; index < COUNT; index++) {
                values[index] = (float)(index * sin(step + index));
                expected[index] -= 0.01 * defined_change(method, step, values[index], &kept[index]);
            }
            assert_ok(gfold_buffer_write(queue, &gradient, 0, sizeof values, values));
            assert_ok(gfold_optimizer_step(queue, &optimizer, 0.01, &gradient, &parameters));
        }
        assert_ok(gfold_buffer_read(queue, &parameters, 0, sizeof values, values));
        for (int index = 0; index < COUNT; index++) {
            assert_near(values[index], expected[index], 1e-6);
        }
        gfold_optimizer_release(&optimizer);
        gfold_buffer_release(&parameters);
        gfold_buffer_release(&gradient);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_match_direct_sums),
                                       cmocka_unit_test(optimizers_follow_their_definitions)};
    assert_ok(gfold_queue_create(test_context(), &queue));
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gfold_queue_destroy(queue);
    return failed;
}
