// Matrix products: a register-tiled kernel in the CPU form, and in the GPU form CLBlast, for each shape of
// product that it has got right on the device. A batch has a plain kernel of its own.
#ifndef GFOLD_COMPUTE_GEMM_H
#define GFOLD_COMPUTE_GEMM_H

#include "device/kernel.h"

// A row-major matrix of floats within a buffer; `offset` and `stride` count floats.
typedef struct gfold_matrix {
    const gfold_buffer *buffer;
    size_t offset, rows, columns, stride;
    bool transposed; // it stands for its transpose; the other fields describe what is stored
} gfold_matrix;

static inline gfold_matrix gfold_transposed(gfold_matrix matrix) {
    matrix.transposed = !matrix.transposed;
    return matrix;
}

// Some of the stored rows.
static inline gfold_matrix gfold_matrix_rows(gfold_matrix matrix, size_t first, size_t count) {
    matrix.offset += first * matrix.stride;
    matrix.rows = count;
    return matrix;
}

// Enqueues c = alpha a b + beta c. `c` is not transposed, and is not read if beta is 0. The product has at
// least one row, column and term.
gfold_status gfold_gemm(gfold_queue *queue, float alpha, gfold_matrix a, gfold_matrix b, float beta,
                        gfold_matrix c);

// Fails unless a small product with a known answer comes out right on the queue, by gridfold's own kernel.
gfold_status gfold_gemm_prove(gfold_queue *queue);

// The most device memory that a product borrows while it runs, with its three dimensions in any order.
size_t gfold_gemm_scratch_bytes(const gfold_context *context, size_t rows, size_t columns, size_t depth);

#endif
