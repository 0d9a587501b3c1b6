// Matrix products against direct sums.
#include "compute/gemm.h"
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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_match_direct_sums)};
    assert_ok(gfold_queue_create(test_context(), &queue));
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gfold_queue_destroy(queue);
    return failed;
}
