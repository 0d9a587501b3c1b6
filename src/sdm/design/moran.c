#include "sdm/design/moran.h"
#include "core/memory.h"
#include "device/limits.h"
#include <lapacke.h>
#include <math.h>

enum {
    USUAL_VECTORS = 20,    // the most that GFOLD_AUTO takes ...
    KNOTS_PER_VECTOR = 10, // ... and no more than one for this many locations
    WORK_PER_KNOT = 64     // dsyevr needs 26 reals and 10 integers, and blocks better with more
};

static int compare_points(const void *left, const void *right) {
    const double *a = left;
    const double *b = right;
    const size_t axis = a[0] == b[0];
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

static double distance(const double *a, const double *b) {
    return sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]));
}

static size_t sort_distinct(double *points, size_t count) {
    qsort(points, count, 2 * sizeof *points, compare_points);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || compare_points(&points[2 * kept - 2], &points[2 * i]) != 0) {
            memmove(&points[2 * kept++], &points[2 * i], 2 * sizeof *points);
        }
    }
    return kept;
}

// Grows a set from the first point until it has `wanted`, moving each new member to the front. It takes the
// point farthest from the set, which spreads knots evenly, or the nearest, which is Prim's spanning tree.
// Returns the longest step.
static double grow_set(double *points, size_t count, size_t wanted, bool farthest, double *gaps) {
    double longest = 0;
    for (size_t size = 1; size < wanted; size++) {
        size_t best = size;
        for (size_t i = size; i < count; i++) {
            const double gap = distance(&points[2 * i], &points[2 * size - 2]);
            gaps[i] = size == 1 ? gap : GFOLD_MIN(gaps[i], gap);
            best = (farthest ? gaps[i] > gaps[best] : gaps[i] < gaps[best]) ? i : best;
        }
        longest = fmax(longest, gaps[best]);
        const double chosen[2] = {points[2 * best], points[2 * best + 1]};
        memmove(&points[2 * best], &points[2 * size], sizeof chosen);
        memcpy(&points[2 * size], chosen, sizeof chosen);
        gaps[best] = gaps[size];
    }
    return longest;
}

// The doubly centred kernel, whose unit diagonal adds 1 to the eigenvalues of the weights themselves.
static void centred_kernel(const gfold_design_recipe *recipe, double *kernel, double *means) {
    const size_t n = recipe->knot_count;
    double grand_mean = 0;
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < n; k++) {
            kernel[i * n + k] = exp(-distance(&recipe->knots[2 * i], &recipe->knots[2 * k]) / recipe->range);
            means[i] += kernel[i * n + k] / (double)n;
        }
        grand_mean += means[i] / (double)n;
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < n; k++) {
            kernel[i * n + k] += grand_mean - means[i] - means[k];
        }
    }
}

// The largest `count` eigenpairs, in rising order; each vector is contiguous.
static gfold_status largest_eigenpairs(double *matrix, size_t size, size_t count, double *values,
                                       double *vectors) {
    gfold_status status = GFOLD_OK;
    const lapack_int n = (lapack_int)size;
    double *reals = NULL;
    lapack_int *integers = NULL;
    lapack_int found = 0;
    GFOLD_TRY(GFOLD_NEW(reals, WORK_PER_KNOT * size));
    GFOLD_TRY(GFOLD_NEW(integers, (WORK_PER_KNOT + 2) * size));
    GFOLD_TRY(gfold_limits_allow_lapack());
    if (LAPACKE_dsyevr_work(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, matrix, n, 0, 0, n - (lapack_int)count + 1, n,
                            0, &found, values, vectors, n, integers, reals, WORK_PER_KNOT * n,
                            integers + 2 * size, WORK_PER_KNOT * n) != 0) {
        status = GFOLD_FAIL(GFOLD_ERROR_INPUT, "the coordinates give no eigenvectors; use a trend surface");
    }
done:
    free(integers);
    free(reals);
    return status;
}

// Scales one eigenvector to unit variance, with its largest entry positive.
static void store_projection(const gfold_design_recipe *recipe, const double *vector, double value,
                             const double *means, double *column) {
    const size_t n = recipe->knot_count;
    size_t largest = 0;
    for (size_t i = 1; i < n; i++) {
        largest = fabs(vector[i]) > fabs(vector[largest]) ? i : largest;
    }
    const double scale = copysign(sqrt((double)n) / value, vector[largest]);
    for (size_t i = 0; i < n; i++) {
        column[i * recipe->vector_count] = scale * vector[i];
        column[n * recipe->vector_count] -= scale * vector[i] * means[i];
    }
}

// Keeps the vectors of positive autocorrelation, broadest first, up to the recipe's vector_count.
static gfold_status project(gfold_design_recipe *recipe, double *projection) {
    gfold_status status = GFOLD_OK;
    const size_t n = recipe->knot_count;
    const size_t most = recipe->vector_count;
    double *kernel = NULL;
    GFOLD_CHECK(GFOLD_NEW(kernel, n * (n + 2 + most)));
    double *means = kernel + n * n;
    double *values = means + n;
    double *vectors = values + n;
    centred_kernel(recipe, kernel, means);
    GFOLD_TRY(largest_eigenpairs(kernel, n, most, values, vectors));
    recipe->vector_count = 1;
    while (recipe->vector_count < most && values[most - 1 - recipe->vector_count] > 1) {
        recipe->vector_count++;
    }
    for (size_t k = 0; k < recipe->vector_count; k++) {
        store_projection(recipe, &vectors[(most - 1 - k) * n], values[most - 1 - k], means, projection + k);
    }
done:
    free(kernel);
    return status;
}

gfold_status gfold_moran_create(const double *coordinates, size_t sites, int wanted,
                                gfold_design_recipe *recipe, double **storage) {
    gfold_status status = GFOLD_OK;
    double *points = NULL;
    GFOLD_CHECK(GFOLD_NEW(points, 3 * sites));
    double *gaps = points + 2 * sites;
    memcpy(points, coordinates, 2 * sites * sizeof *points);
    const size_t distinct = sort_distinct(points, sites);
    const size_t n = GFOLD_MIN(distinct, GFOLD_MAX_KNOTS);
    if (n < distinct) {
        grow_set(points, distinct, n, true, gaps);
    }
    recipe->range = grow_set(points, n, n, false, gaps);
    if (n < 3 || !(recipe->range > 0) || !isfinite(recipe->range)) {
        GFOLD_TRY(GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "Moran's eigenvectors need 3 or more distinct locations at finite distances, and there are %zu; "
            "leave the coordinates out",
            n));
    }
    const size_t usual = GFOLD_MIN(USUAL_VECTORS, gfold_divide_up(n, KNOTS_PER_VECTOR));
    recipe->knot_count = n;
    recipe->vector_count = wanted == GFOLD_AUTO ? usual : GFOLD_MIN((size_t)wanted, n - 1);
    GFOLD_TRY(GFOLD_NEW(*storage, 2 * n + (n + 1) * recipe->vector_count));
    recipe->knots = memcpy(*storage, points, 2 * n * sizeof *points);
    recipe->projection = *storage + 2 * n;
    status = project(recipe, *storage + 2 * n);
done:
    free(points);
    return status;
}

void gfold_moran_evaluate(const gfold_design_recipe *recipe, const double point[2], double *vectors) {
    const size_t count = recipe->vector_count;
    memcpy(vectors, &recipe->projection[recipe->knot_count * count], count * sizeof *vectors);
    for (size_t i = 0; i < recipe->knot_count; i++) {
        const double weight = exp(-distance(point, &recipe->knots[2 * i]) / recipe->range);
        for (size_t k = 0; k < count; k++) {
            vectors[k] += weight * recipe->projection[i * count + k];
        }
    }
}
