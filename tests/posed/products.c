// posed_products ROWS COLUMNS DEPTH TRANSPOSES ...: prints, for each product, which code ran it and the
// largest error of some rows against direct sums, as a fraction of the answer's root mean square. TRANSPOSES
// adds 1 for the left matrix and 2 for the right.
#include "compute/gemm.h"
#include "core/memory.h"
#include "core/random.h"
#include <math.h>
#include <stdio.h>

enum {
    SAMPLED_ROWS = 24
};

typedef struct operand {
    gfold_buffer buffer;
    gfold_matrix matrix;
    float *values;
} operand;

static gfold_status make_operand(gfold_queue *queue, size_t rows, size_t columns, bool transposed,
                                 gfold_random *random, operand *made) {
    const size_t stride = transposed ? rows : columns;
    made->matrix = (gfold_matrix){&made->buffer, 0, transposed ? columns : rows, stride, stride, transposed};
    GFOLD_CHECK(GFOLD_NEW(made->values, rows * columns));
    for (size_t index = 0; index < rows * columns; index++) {
        made->values[index] = (float)(gfold_random_uniform(random) - 0.5);
    }
    gfold_buffer buffer = {0};
    const gfold_status status =
        gfold_buffer_upload(queue, made->values, rows * columns * sizeof(float), "a matrix", &buffer);
    made->buffer = buffer;
    return status;
}

static double element(const operand *of, size_t row, size_t column) {
    return of
        ->values[of->matrix.transposed ? column * of->matrix.stride + row : row * of->matrix.stride + column];
}

// Of a b - c, from the first row to the last.
static double largest_error(const operand *a, const operand *b, const operand *c, size_t depth,
                            const float *result) {
    const size_t columns = c->matrix.columns;
    double largest = 0, squares = 0;
    for (size_t sample = 0; sample < SAMPLED_ROWS; sample++) {
        const size_t row = sample * (c->matrix.rows - 1) / (SAMPLED_ROWS - 1);
        for (size_t column = 0; column < columns; column++) {
            double expected = -element(c, row, column);
            for (size_t k = 0; k < depth; k++) {
                expected += element(a, row, k) * element(b, k, column);
            }
            const double error = fabs(result[row * columns + column] - expected);
            largest = error > largest || isnan(error) ? error : largest;
            squares += expected * expected;
        }
    }
    return largest / sqrt(squares / (double)(SAMPLED_ROWS * columns));
}

// On a context of its own, whose notes then say which code ran.
static gfold_status measure(size_t rows, size_t columns, size_t depth, size_t transposes) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    gfold_queue *queue = NULL;
    gfold_random random = {.key = rows};
    operand operands[3] = {0}, *a = operands, *b = a + 1, *c = b + 1;
    float *result = NULL;
    GFOLD_TRY(gfold_context_create("gpu", NULL, &context));
    GFOLD_TRY(gfold_queue_create(context, &queue));
    GFOLD_TRY(make_operand(queue, rows, depth, (transposes & 1U) != 0, &random, a));
    GFOLD_TRY(make_operand(queue, depth, columns, (transposes & 2U) != 0, &random, b));
    GFOLD_TRY(make_operand(queue, rows, columns, false, &random, c));
    GFOLD_TRY(GFOLD_NEW(result, rows * columns));
    GFOLD_TRY(gfold_gemm(queue, 1, a->matrix, b->matrix, -1, c->matrix));
    GFOLD_TRY(gfold_buffer_read(queue, &c->buffer, 0, c->buffer.bytes, result));
    printf("%zux%zux%zu %s %.2e\n", rows, columns, depth,
           gfold_context_note(context, 0) != NULL ? "own" : "CLBlast", largest_error(a, b, c, depth, result));
done:
    for (operand *each = operands; each < operands + GFOLD_COUNT_OF(operands); each++) {
        gfold_buffer_release(&each->buffer);
        free(each->values);
    }
    free(result);
    gfold_queue_destroy(queue);
    gfold_context_destroy(context);
    return status;
}

int main(int count, char **words) {
    for (char **word = words + 1; word + 4 <= words + count; word += 4) {
        if (measure(strtoul(word[0], NULL, 10), strtoul(word[1], NULL, 10), strtoul(word[2], NULL, 10),
                    strtoul(word[3], NULL, 10)) != GFOLD_OK) {
            fprintf(stderr, "%s\n", gfold_last_error());
            return 1;
        }
    }
    return 0;
}
