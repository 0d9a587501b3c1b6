// Small symmetric matrices on the host, in double precision. Each is `order` square, with both triangles.
#ifndef GFOLD_SDM_ALGEBRA_SYMMETRIC_H
#define GFOLD_SDM_ALGEBRA_SYMMETRIC_H

#include <gridfold/status.h>
#include <stddef.h>

// The entries of a lower triangle, which devices hold row by row.
static inline size_t gfold_triangle(size_t order) {
    return order * (order + 1) / 2;
}

// From such a triangle, with the entries off the diagonal multiplied by `off_diagonal`.
void gfold_symmetric_unpack(size_t order, const float *triangle, double off_diagonal, double *matrix);

void gfold_symmetric_add_identity(size_t order, double multiple, double *matrix);

// product = a b, of any two square matrices. It overlaps neither.
void gfold_square_multiply(size_t order, const double *a, const double *b, double *product);

// The calls below fail with GFOLD_ERROR_DIVERGED if a matrix is not finite, or not positive where it must be.

// In place. `log_determinant`, of the matrix as it was, may be NULL.
gfold_status gfold_symmetric_invert(size_t order, double *matrix, double *log_determinant);

// Replaces the matrix by its eigenvectors, as rows. The values rise.
gfold_status gfold_symmetric_eigen(size_t order, double *matrix, double *values);

// The positive X with X weight X = square, which for an identity weight is the square root. Both are lost.
gfold_status gfold_symmetric_root(size_t order, double *square, double *weight, double *root);

#endif
