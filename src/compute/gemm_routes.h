// The ways to multiply two matrices, and how one is checked.
#ifndef GFOLD_COMPUTE_GEMM_ROUTES_H
#define GFOLD_COMPUTE_GEMM_ROUTES_H

#include "compute/gemm.h"

// The arguments of gfold_gemm.
typedef struct gfold_matrix_product {
    gfold_queue *queue;
    float alpha, beta;
    gfold_matrix a, b, c;
    size_t depth;
} gfold_matrix_product;

typedef gfold_status gfold_gemm_route(const gfold_matrix_product *work);

// By cl/compute/gemm.cl, in the context's form.
gfold_gemm_route gfold_gemm_by_kernel;
// By CLBlast. A first call of its kind must be the second of these, which runs alone in the process.
gfold_gemm_route gfold_gemm_by_clblast, gfold_gemm_by_clblast_first;
size_t gfold_clblast_scratch_bytes(size_t rows, size_t columns, size_t depth);

// Products with the same checksum have the same sizes, transposes and alignments, so a library treats them
// alike.
uint64_t gfold_gemm_class(const gfold_matrix_product *work);

// Sends a product of that class with a known answer by `route`. The matrices of `work` are left alone.
gfold_status gfold_gemm_check(const gfold_matrix_product *work, gfold_gemm_route *route, bool *right);
// The most device memory that this borrows beside the route's own, with the dimensions in any order.
size_t gfold_gemm_check_bytes(size_t rows, size_t columns, size_t depth);

#endif
