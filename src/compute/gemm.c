#include "compute/gemm_routes.h"

#include "core/memory.h"

// One call of a library cannot be cut for a watchdog, so it gets at most this many multiplications: some
// 50 ms on an integrated GPU. It also gets few enough terms for gfold_gemm_check to stay exact.
#define MOST_MULTIPLICATIONS ((uint64_t)1 << 32U)
#define MOST_TERMS ((size_t)1 << 22U)
// A multiple of the library's tiles.
#define BLOCK_ROWS 128
#define PROOF_SIDE 19

typedef struct chosen_route {
    gfold_gemm_route *multiply;
} chosen_route;

static chosen_route by_clblast = {gfold_gemm_by_clblast}, by_kernel = {gfold_gemm_by_kernel};

static gfold_status prove_kernel(const gfold_matrix_product *work) {
    const gfold_device_info *device = gfold_context_device(gfold_queue_context(work->queue));
    bool right = false;
    GFOLD_CHECK(gfold_gemm_check(work, gfold_gemm_by_kernel, &right));
    if (!right) {
        return GFOLD_FAIL(GFOLD_ERROR_DEVICE,
                          "no product of %zu x %zu and %zu x %zu matrices gives the right answer on %s (%s); "
                          "test the device with `gridfold devices --check`, and update its driver or select "
                          "another",
                          work->c.rows, work->depth, work->depth, work->c.columns, device->id, device->name);
    }
    return GFOLD_OK;
}

gfold_status gfold_gemm_prove(gfold_queue *queue) {
    const gfold_matrix square = {NULL, 0, PROOF_SIDE, PROOF_SIDE, PROOF_SIDE, false};
    return prove_kernel(&(gfold_matrix_product){queue, 1, 1, square, square, square, PROOF_SIDE});
}

// CLBlast picks its kernels and tiles by the device, and few of those choices are ever tested.
static gfold_status choose_route(void *arguments, void **route) {
    const gfold_matrix_product *work = arguments;
    gfold_context *context = gfold_queue_context(work->queue);
    const gfold_device_info *device = gfold_context_device(context);
    bool right = false;
    const gfold_status status = gfold_gemm_check(work, gfold_gemm_by_clblast_first, &right);
    *route = right ? &by_clblast : &by_kernel;
    // Memory may be free at the next attempt, and the choice must not depend on it.
    if (right || (status != GFOLD_OK && status != GFOLD_ERROR_DEVICE)) {
        return status;
    }
    GFOLD_CHECK(prove_kernel(work));
    return gfold_context_add_note(
        context,
        "CLBlast %s for some matrix products on %s, so gridfold's own kernel took its "
        "place. That gave a known answer correctly, but may be slower.",
        status == GFOLD_OK ? "gives wrong answers" : "cannot be used", device->id);
}

static gfold_status multiply_checked(gfold_matrix_product work) {
    void *route = NULL;
    GFOLD_CHECK(gfold_context_cached(gfold_queue_context(work.queue), gfold_gemm_class(&work), choose_route,
                                     &work, NULL, &route));
    return ((const chosen_route *)route)->multiply(&work);
}

// Some rows of what the matrix stands for.
static gfold_matrix rows_of(gfold_matrix matrix, size_t first, size_t count) {
    if (!matrix.transposed) {
        return gfold_matrix_rows(matrix, first, count);
    }
    matrix.offset += first;
    matrix.columns = count;
    return matrix;
}

static gfold_matrix columns_of(gfold_matrix matrix, size_t first, size_t count) {
    return gfold_transposed(rows_of(gfold_transposed(matrix), first, count));
}

gfold_status gfold_gemm(gfold_queue *queue, float alpha, gfold_matrix a, gfold_matrix b, float beta,
                        gfold_matrix c) {
    const size_t depth = a.transposed ? a.rows : a.columns;
    if (gfold_context_kernels(gfold_queue_context(queue)) == GFOLD_KERNELS_CPU ||
        gfold_queue_is_batched(queue)) {
        return gfold_gemm_by_kernel(&(gfold_matrix_product){queue, alpha, beta, a, b, c, depth});
    }
    // Rows are cut first, since that leaves each sum whole.
    const size_t affordable = (size_t)(MOST_MULTIPLICATIONS / c.columns / depth);
    const size_t block_rows = GFOLD_MIN(GFOLD_MAX(affordable / BLOCK_ROWS, 1) * BLOCK_ROWS, c.rows);
    const size_t block_terms =
        GFOLD_MAX(GFOLD_MIN((size_t)(MOST_MULTIPLICATIONS / c.columns / block_rows), MOST_TERMS), 1);
    for (size_t row = 0; row < c.rows; row += block_rows) {
        const size_t rows = GFOLD_MIN(block_rows, c.rows - row);
        for (size_t term = 0; term < depth; term += block_terms) {
            const size_t terms = GFOLD_MIN(block_terms, depth - term);
            GFOLD_CHECK(multiply_checked((gfold_matrix_product){
                queue, alpha, term == 0 ? beta : 1, columns_of(rows_of(a, row, rows), term, terms),
                rows_of(b, term, terms), rows_of(c, row, rows), terms}));
        }
    }
    return GFOLD_OK;
}

size_t gfold_gemm_scratch_bytes(const gfold_context *context, size_t rows, size_t columns, size_t depth) {
    return gfold_context_kernels(context) == GFOLD_KERNELS_CPU
               ? 0
               : gfold_clblast_scratch_bytes(rows, columns, depth) +
                     gfold_gemm_check_bytes(rows, columns, depth);
}
