// Matrix products by cl/compute/gemm.cl.
#include "cl/compute/shared.h"
#include "compute/gemm_routes.h"
#include "core/memory.h"

// A work-item takes up to this many tiles, to repay the packing of its panel.
#define MOST_TILES 32
#define FEWEST_ITEMS 8

static size_t row_step(gfold_matrix matrix) {
    return matrix.transposed ? 1 : matrix.stride;
}

static size_t column_step(gfold_matrix matrix) {
    return matrix.transposed ? matrix.stride : 1;
}

static size_t cpu_block_rows(size_t rows, size_t panels) {
    const size_t tiles = gfold_divide_up(rows, GFOLD_GEMM_TILE_ROWS);
    const size_t wanted =
        GFOLD_MAX(gfold_divide_up(tiles, MOST_TILES), gfold_divide_up(FEWEST_ITEMS, panels));
    return GFOLD_GEMM_TILE_ROWS * gfold_divide_up(tiles, wanted);
}

gfold_status gfold_gemm_by_kernel(const gfold_matrix_product *work) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(work->queue, "compute/gemm.cl", "", "gemm", &kernel));
    const bool cpu = gfold_context_kernels(gfold_queue_context(work->queue)) == GFOLD_KERNELS_CPU;
    const size_t panels = gfold_divide_up(work->c.columns, cpu ? GFOLD_GEMM_TILE_COLUMNS : 1);
    const size_t block_rows = cpu ? cpu_block_rows(work->c.rows, panels) : GFOLD_GEMM_STRIP_ROWS;
    gfold_range range = gfold_range_of(kernel, panels * gfold_divide_up(work->c.rows, block_rows));
    range.group[0] = cpu ? 1 : range.group[0];
    range.effort = (double)work->depth;
    return GFOLD_LAUNCH(
        kernel, range, GFOLD_UINT(work->c.rows), GFOLD_UINT(work->c.columns), GFOLD_UINT(work->depth),
        GFOLD_UINT(block_rows), GFOLD_FLOAT(work->alpha), GFOLD_FLOAT(work->beta),
        GFOLD_BUFFER(*work->a.buffer), GFOLD_ULONG(work->a.offset), GFOLD_ULONG(row_step(work->a)),
        GFOLD_ULONG(column_step(work->a)), GFOLD_BUFFER(*work->b.buffer), GFOLD_ULONG(work->b.offset),
        GFOLD_ULONG(row_step(work->b)), GFOLD_ULONG(column_step(work->b)), GFOLD_BUFFER(*work->c.buffer),
        GFOLD_ULONG(work->c.offset), GFOLD_ULONG(work->c.stride));
}
