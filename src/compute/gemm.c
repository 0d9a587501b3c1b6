#include "compute/gemm.h"

#include "core/memory.h"
#include <clblast_c.h>

// As in cl/compute/gemm.cl.
#define TILE_ROWS 6
#define TILE_COLUMNS 16
// A work-item takes up to this many tiles, to repay the packing of its panel.
#define MOST_TILES 32
#define FEWEST_ITEMS 8

// CLBlast pads and copies its operands for large products only. These bound its thresholds and tiles.
#define CLBLAST_DIRECT_SIDE 128
#define CLBLAST_PADDING 128

typedef struct product {
    gfold_queue *queue;
    float alpha, beta;
    gfold_matrix a, b, c;
    size_t depth;
} product;

static size_t row_step(gfold_matrix matrix) {
    return matrix.transposed ? 1 : matrix.stride;
}

static size_t column_step(gfold_matrix matrix) {
    return matrix.transposed ? matrix.stride : 1;
}

static gfold_status multiply_in_tiles(const product *work) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(work->queue, "compute/gemm.cl", "", "gemm", &kernel));
    const size_t panels = gfold_divide_up(work->c.columns, TILE_COLUMNS);
    const size_t tiles = gfold_divide_up(work->c.rows, TILE_ROWS);
    const size_t wanted =
        GFOLD_MAX(gfold_divide_up(tiles, MOST_TILES), gfold_divide_up(FEWEST_ITEMS, panels));
    const size_t block_rows = TILE_ROWS * gfold_divide_up(tiles, wanted);
    const gfold_range range = {{panels * gfold_divide_up(work->c.rows, block_rows)}, {1}};
    return GFOLD_LAUNCH(
        kernel, range, GFOLD_UINT(work->c.rows), GFOLD_UINT(work->c.columns), GFOLD_UINT(work->depth),
        GFOLD_UINT(block_rows), GFOLD_FLOAT(work->alpha), GFOLD_FLOAT(work->beta),
        GFOLD_BUFFER(*work->a.buffer), GFOLD_ULONG(work->a.offset), GFOLD_ULONG(row_step(work->a)),
        GFOLD_ULONG(column_step(work->a)), GFOLD_BUFFER(*work->b.buffer), GFOLD_ULONG(work->b.offset),
        GFOLD_ULONG(row_step(work->b)), GFOLD_ULONG(column_step(work->b)), GFOLD_BUFFER(*work->c.buffer),
        GFOLD_ULONG(work->c.offset), GFOLD_ULONG(work->c.stride));
}

static CLBlastTranspose transposition(gfold_matrix matrix) {
    return matrix.transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
}

// CLBlast cannot forget just one context. The others get their programs again when they next need them.
static void clear_clblast_cache(void) {
    CLBlastClearCache();
}

static gfold_status call_clblast(cl_command_queue queue, void *arguments) {
    const product *work = arguments;
    const gfold_matrix a = work->a, b = work->b, c = work->c;
    gfold_context *context = gfold_queue_context(work->queue);
    size_t bytes = 0;
    gfold_context_at_release(context, clear_clblast_cache);
    CLBlastStatusCode code = CLBlastSGemmTempBufferSize(
        CLBlastLayoutRowMajor, transposition(a), transposition(b), c.rows, c.columns, work->depth, a.offset,
        a.stride, b.offset, b.stride, c.offset, c.stride, &queue, &bytes);
    GFOLD_CHECK(gfold_context_check(context, code, "planning a matrix product with CLBlast"));

    cl_mem scratch = NULL;
    GFOLD_CHECK(gfold_queue_scratch(work->queue, bytes, "a matrix product", &scratch));
    code = CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, transposition(a), transposition(b), c.rows,
                                      c.columns, work->depth, work->alpha, a.buffer->memory, a.offset,
                                      a.stride, b.buffer->memory, b.offset, b.stride, work->beta,
                                      c.buffer->memory, c.offset, c.stride, &queue, NULL, scratch);
    return gfold_context_check(context, code, "multiplying matrices with CLBlast");
}

gfold_status gfold_gemm(gfold_queue *queue, float alpha, gfold_matrix a, gfold_matrix b, float beta,
                        gfold_matrix c) {
    gfold_context *context = gfold_queue_context(queue);
    product work = {queue, alpha, beta, a, b, c, a.transposed ? a.rows : a.columns};
    if (gfold_context_kernels(context) == GFOLD_KERNELS_CPU) {
        return multiply_in_tiles(&work);
    }
    const bool large = gfold_gemm_scratch_bytes(context, c.rows, c.columns, work.depth) > 0;
    const unsigned kind = (a.transposed ? 1U : 0) | (b.transposed ? 2U : 0) | (large ? 4U : 0);
    return gfold_queue_call(queue, "CLBlast gemm", gfold_context_first_product(context, kind), call_clblast,
                            &work);
}

size_t gfold_gemm_scratch_bytes(const gfold_context *context, size_t rows, size_t columns, size_t depth) {
    const size_t direct = (size_t)CLBLAST_DIRECT_SIDE * CLBLAST_DIRECT_SIDE * CLBLAST_DIRECT_SIDE;
    if (gfold_context_kernels(context) == GFOLD_KERNELS_CPU ||
        gfold_product(gfold_product(rows, columns), depth) < direct) {
        return 0;
    }
    const size_t m = gfold_round_up(rows, CLBLAST_PADDING);
    const size_t n = gfold_round_up(columns, CLBLAST_PADDING);
    const size_t k = gfold_round_up(depth, CLBLAST_PADDING);
    return (m * k + k * n + m * n) * sizeof(float);
}
