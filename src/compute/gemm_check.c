// The matrices hold small odd integers, so their product is exact in any order. Freivalds's identity,
// c x = a (b x) for a random x, then checks every element in the time that it takes to read them.
#include "compute/gemm_routes.h"
#include "core/hash.h"
#include "core/memory.h"
#include <math.h>

// The floats in the widest vector that a library loads.
#define ALIGNMENT 8
#define ALPHA 2
#define BETA 3
#define DEEP 65536

// The least number that is like `floats` in being 0 or not, and in its alignment.
static size_t reduced(size_t floats) {
    return floats == 0 ? 0 : (floats - 1) % ALIGNMENT + 1;
}

static gfold_matrix compact(gfold_matrix matrix, const gfold_buffer *buffer) {
    matrix.buffer = buffer;
    matrix.offset = reduced(matrix.offset);
    matrix.stride = matrix.columns + reduced(matrix.stride - matrix.columns);
    return matrix;
}

uint64_t gfold_gemm_class(const gfold_matrix_product *work) {
    uint64_t hash = gfold_hash_word(gfold_hash_text(0, "product"), work->beta == 0);
    const gfold_matrix matrices[] = {compact(work->a, NULL), compact(work->b, NULL), compact(work->c, NULL)};
    for (const gfold_matrix *matrix = matrices; matrix < matrices + GFOLD_COUNT_OF(matrices); matrix++) {
        const size_t traits[] = {matrix->offset, matrix->rows, matrix->columns, matrix->stride,
                                 matrix->transposed};
        hash = gfold_hash(hash, traits, sizeof traits);
    }
    return hash;
}

static size_t extent(gfold_matrix matrix) {
    return matrix.offset + matrix.rows * matrix.stride;
}

// a and b lie over each other in one buffer, and c has another.
size_t gfold_gemm_check_bytes(size_t rows, size_t columns, size_t depth) {
    const size_t m = rows + ALIGNMENT, n = columns + ALIGNMENT, k = depth + ALIGNMENT;
    return (m * k + k * n + m * n - GFOLD_MIN(GFOLD_MIN(m * k, k * n), m * n)) * sizeof(float);
}

static uint64_t random_word(size_t index) {
    return gfold_hash_word(gfold_hash_word(1, index), 0);
}

// A row may meet itself, and the sum of its squares must stay below 2^24: so a deep product gets only 1 and
// -1.
static void fill_noise(float *noise, size_t count, size_t depth) {
    const int most = depth < DEEP ? 3 : 1;
    uint64_t bits = 0;
    for (size_t index = 0; index < count; index++, bits >>= 2U) {
        bits = index % 32 == 0 ? random_word(index) : bits;
        noise[index] = (float)(2 * (int)(bits & (unsigned)most) - most);
    }
}

// Adds `factor` times the matrix times x to y, modulo 2^64.
static void accumulate(int64_t factor, gfold_matrix matrix, const float *values, const uint64_t *x,
                       uint64_t *y) {
    for (size_t row = 0; row < matrix.rows; row++) {
        const float *stored = values + matrix.offset + row * matrix.stride;
        for (size_t column = 0; column < matrix.columns; column++) {
            const uint64_t element = (uint64_t)(factor * (int64_t)stored[column]);
            y[matrix.transposed ? column : row] += element * x[matrix.transposed ? row : column];
        }
    }
}

// Whether c holds whole numbers, and what lies between its rows is as it was.
static bool is_tidy(gfold_matrix c, const float *before, const float *after) {
    bool tidy = memcmp(before, after, c.offset * sizeof(float)) == 0;
    for (size_t row = c.offset; row < extent(c); row += c.stride) {
        for (size_t at = row; at < row + c.columns; at++) {
            tidy &= fabsf(after[at]) <= 0x1p24F && after[at] == (float)(int32_t)after[at];
        }
        tidy &= memcmp(before + row + c.columns, after + row + c.columns,
                       (c.stride - c.columns) * sizeof(float)) == 0;
    }
    return tidy;
}

// All three matrices began as `noise`.
static gfold_status compare(const gfold_matrix_product *work, const float *noise, const float *result,
                            bool *right) {
    const gfold_matrix c = work->c;
    *right = is_tidy(c, noise, result);
    if (!*right) {
        return GFOLD_OK;
    }
    uint64_t *x = NULL;
    GFOLD_CHECK(GFOLD_NEW(x, c.columns + work->depth + c.rows));
    uint64_t *inner = x + c.columns, *misfit = inner + work->depth;
    for (size_t column = 0; column < c.columns; column++) {
        x[column] = random_word(~column) | 1U;
    }
    accumulate(1, work->b, noise, x, inner);
    accumulate(ALPHA, work->a, noise, inner, misfit);
    accumulate((int64_t)work->beta, c, noise, x, misfit);
    accumulate(-1, c, result, x, misfit);
    for (size_t row = 0; row < c.rows; row++) {
        *right &= misfit[row] == 0;
    }
    free(x);
    return GFOLD_OK;
}

gfold_status gfold_gemm_check(const gfold_matrix_product *work, gfold_gemm_route *route, bool *right) {
    gfold_status status = GFOLD_OK;
    gfold_buffer factors = {0}, product = {0};
    float *noise = NULL, *result = NULL;
    gfold_matrix_product probe = {work->queue,
                                  ALPHA,
                                  work->beta == 0 ? 0 : BETA,
                                  compact(work->a, &factors),
                                  compact(work->b, &factors),
                                  compact(work->c, &product),
                                  work->depth};
    const size_t factor_count = GFOLD_MAX(extent(probe.a), extent(probe.b)), count = extent(probe.c);
    GFOLD_TRY(GFOLD_NEW(noise, GFOLD_MAX(factor_count, count)));
    GFOLD_TRY(GFOLD_NEW(result, count));
    fill_noise(noise, GFOLD_MAX(factor_count, count), work->depth);
    memcpy(result, noise, count * sizeof(float));
    for (size_t row = probe.c.offset; probe.beta == 0 && row < count; row += probe.c.stride) {
        for (size_t at = row; at < row + probe.c.columns; at++) {
            result[at] = NAN;
        }
    }
    GFOLD_TRY(
        gfold_buffer_upload(work->queue, noise, factor_count * sizeof(float), "a matrix product", &factors));
    GFOLD_TRY(gfold_buffer_upload(work->queue, result, count * sizeof(float), "a matrix product", &product));
    GFOLD_TRY(route(&probe));
    GFOLD_TRY(gfold_buffer_read(work->queue, &product, 0, product.bytes, result));
    status = compare(&probe, noise, result, right);
done:
    free(noise);
    free(result);
    gfold_buffer_release(&factors);
    gfold_buffer_release(&product);
    return status;
}
