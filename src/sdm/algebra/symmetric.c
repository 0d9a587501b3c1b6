#include "sdm/algebra/symmetric.h"

#include "core/memory.h"
#include <lapacke.h>
#include <math.h>

// LAPACK's eigensolvers are quickest with this much room for each row.
#define WORK_PER_ROW 66

static gfold_status check(lapack_int code) {
    return code == 0
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_DIVERGED,
                            "the fit lost its precision; look for extreme values among the responses "
                            "and covariates, or an offset that lacks its log(), or lower the learning rate");
}

static gfold_status check_finite(size_t order, const double *matrix) {
    double sum = 0;
    for (size_t index = 0; index < order * order; index++) {
        sum += matrix[index];
    }
    return check(!isfinite(sum));
}

void gfold_symmetric_unpack(size_t order, const float *triangle, double off_diagonal, double *matrix) {
    for (size_t row = 0; row < order; row++) {
        for (size_t column = 0; column <= row; column++) {
            matrix[row * order + column] = matrix[column * order + row] =
                *triangle++ * (row == column ? 1 : off_diagonal);
        }
    }
}

void gfold_symmetric_add_identity(size_t order, double multiple, double *matrix) {
    for (size_t row = 0; row < order; row++) {
        matrix[row * order + row] += multiple;
    }
}

void gfold_square_multiply(size_t order, const double *a, const double *b, double *product) {
    memset(product, 0, order * order * sizeof *product);
    for (size_t row = 0; row < order; row++) {
        for (size_t inner = 0; inner < order; inner++) {
            const double factor = a[row * order + inner];
            for (size_t column = 0; column < order; column++) {
                product[row * order + column] += factor * b[inner * order + column];
            }
        }
    }
}

gfold_status gfold_symmetric_invert(size_t order, double *matrix, double *log_determinant) {
    const lapack_int n = (lapack_int)order, stride = GFOLD_MAX(n, 1);
    GFOLD_CHECK(check_finite(order, matrix));
    GFOLD_CHECK(check(LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, matrix, stride)));
    double sum = 0;
    for (size_t row = 0; row < order; row++) {
        sum += 2 * log(matrix[row * order + row]);
    }
    if (log_determinant != NULL) {
        *log_determinant = sum;
    }
    GFOLD_CHECK(check(LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', n, matrix, stride)));
    for (size_t row = 0; row < order; row++) {
        for (size_t column = 0; column < row; column++) {
            matrix[column * order + row] = matrix[row * order + column];
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_symmetric_eigen(size_t order, double *matrix, double *values) {
    const lapack_int n = (lapack_int)order, stride = GFOLD_MAX(n, 1), room = WORK_PER_ROW * stride;
    double *work = NULL;
    GFOLD_CHECK(check_finite(order, matrix));
    GFOLD_CHECK(GFOLD_NEW(work, room));
    const lapack_int code =
        LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'U', n, matrix, stride, values, work, room);
    free(work);
    return check(code);
}

// With square weight x = value x and x' weight x = 1, the root is the sum of sqrt(value) x x'.
gfold_status gfold_symmetric_root(size_t order, double *square, double *weight, double *root) {
    const lapack_int n = (lapack_int)order, stride = GFOLD_MAX(n, 1), room = WORK_PER_ROW * stride;
    double *values = NULL;
    GFOLD_CHECK(check_finite(order, square));
    GFOLD_CHECK(check_finite(order, weight));
    GFOLD_CHECK(GFOLD_NEW(values, n + room));
    const lapack_int code = LAPACKE_dsygv_work(LAPACK_COL_MAJOR, 2, 'V', 'U', n, square, stride, weight,
                                               stride, values, values + n, room);
    memset(root, 0, order * order * sizeof *root);
    for (size_t k = 0; k < order; k++) {
        const double *vector = &square[k * order], size = sqrt(fmax(values[k], 0));
        for (size_t row = 0; row < order; row++) {
            for (size_t column = 0; column < order; column++) {
                root[row * order + column] += size * (vector[row] * vector[column]);
            }
        }
    }
    free(values);
    return check(code);
}
