// c = alpha a b + beta c, where element (i, k) of a is a[a_offset + i a_row_step + k a_column_step], likewise
// for b, and c is row-major. The GPU form serves batches, and stands in where CLBlast is wrong.
#include "compute/shared.h"
#include "compute/unaligned.cl"

#define GEMM_ARGUMENTS                                                                                       \
    uint rows, uint columns, uint depth, uint block_rows, float alpha, float beta, const __global float *a,  \
        ulong a_offset, ulong a_row_step, ulong a_column_step, const __global float *b, ulong b_offset,      \
        ulong b_row_step, ulong b_column_step, __global float *c, ulong c_offset, ulong c_stride

#if CPU_FORM

#define PANEL_DEPTH 256

DECLARE_UNALIGNED(float16);

// Copies `depth` rows of up to 16 columns into consecutive vectors, with zeros past `columns`.
static inline void pack_panel(const __global float *b, ulong row_step, ulong column_step, uint depth,
                              uint columns, float16 *panel) {
    if (column_step == 1 && columns == GFOLD_GEMM_TILE_COLUMNS) {
        for (uint k = 0; k < depth; k++) {
            panel[k] = UNALIGNED(float16, b + k * row_step);
        }
        return;
    }
    for (uint k = 0; columns < GFOLD_GEMM_TILE_COLUMNS && k < depth; k++) {
        panel[k] = 0.0f;
    }
    for (uint column = 0; column < columns; column++) {
        for (uint k = 0; k < depth; k++) {
            ((float *)panel)[k * GFOLD_GEMM_TILE_COLUMNS + column] = b[k * row_step + column * column_step];
        }
    }
}

static inline void store_row(const float16 *sum, float alpha, float beta, uint columns, __global float *c) {
    if (columns == GFOLD_GEMM_TILE_COLUMNS) {
        UNALIGNED(float16, c) = beta == 0.0f ? alpha * *sum : alpha * *sum + beta * UNALIGNED(float16, c);
        return;
    }
    for (uint column = 0; column < columns; column++) {
        const float term = alpha * ((const float *)sum)[column];
        c[column] = beta == 0.0f ? term : term + beta * c[column];
    }
}

// A work-item owns 16 columns of `block_rows` rows of c. It packs b a panel at a time and keeps a 6 x 16 tile
// of sums in registers.
__kernel void gemm(GEMM_ARGUMENTS) {
    const uint panels = (columns + GFOLD_GEMM_TILE_COLUMNS - 1) / GFOLD_GEMM_TILE_COLUMNS;
    const uint first_column = get_global_id(0) % panels * GFOLD_GEMM_TILE_COLUMNS;
    const uint first_row = get_global_id(0) / panels * block_rows;
    if (first_row >= rows) {
        return;
    }
    const uint end_row = min(rows, first_row + block_rows);
    const uint width = min((uint)GFOLD_GEMM_TILE_COLUMNS, columns - first_column);
    float16 panel[PANEL_DEPTH];

    for (uint first_term = 0; first_term < depth; first_term += PANEL_DEPTH) {
        const uint terms = min((uint)PANEL_DEPTH, depth - first_term);
        pack_panel(b + b_offset + first_term * b_row_step + first_column * b_column_step, b_row_step,
                   b_column_step, terms, width, panel);
        for (uint row = first_row; row < end_row; row += GFOLD_GEMM_TILE_ROWS) {
            // A short tile repeats its last row.
            const uint height = min((uint)GFOLD_GEMM_TILE_ROWS, end_row - row);
            const __global float *left[GFOLD_GEMM_TILE_ROWS];
            float16 sums[GFOLD_GEMM_TILE_ROWS];
#pragma unroll
            for (uint i = 0; i < GFOLD_GEMM_TILE_ROWS; i++) {
                left[i] = a + a_offset + (row + min(i, height - 1)) * a_row_step + first_term * a_column_step;
                sums[i] = 0.0f;
            }
            for (uint k = 0; k < terms; k++) {
#pragma unroll
                for (uint i = 0; i < GFOLD_GEMM_TILE_ROWS; i++) {
                    sums[i] += left[i][k * a_column_step] * panel[k];
                }
            }
#pragma unroll
            for (uint i = 0; i < GFOLD_GEMM_TILE_ROWS; i++) {
                const float16 sum = sums[i];
                if (i < height) {
                    store_row(&sum, alpha, first_term == 0 ? beta : 1.0f, width,
                              c + c_offset + (row + i) * c_stride + first_column);
                }
            }
        }
    }
}

#else

// A work-item owns one column of `block_rows` rows of c, at most GFOLD_GEMM_STRIP_ROWS. Its neighbours read
// the same elements of a.
__kernel void gemm(GEMM_ARGUMENTS) {
    const uint column = get_global_id(0) % columns;
    const size_t first_row = get_global_id(0) / columns * block_rows;
    if (first_row >= rows) {
        return;
    }
    const uint height = min(block_rows, rows - (uint)first_row);
    const __global float *left = a + a_offset + first_row * a_row_step;
    const __global float *right = b + b_offset + column * b_column_step;
    float sums[GFOLD_GEMM_STRIP_ROWS] = {0.0f};
    for (uint k = 0; k < depth; k++) {
        const float factor = right[k * b_row_step];
#pragma unroll
        for (uint i = 0; i < GFOLD_GEMM_STRIP_ROWS; i++) {
            sums[i] += left[min(i, height - 1) * a_row_step + k * a_column_step] * factor;
        }
    }
#pragma unroll
    for (uint i = 0; i < GFOLD_GEMM_STRIP_ROWS; i++) {
        if (i < height) {
            __global float *own = c + c_offset + (first_row + i) * c_stride + column;
            *own = beta == 0.0f ? alpha * sums[i] : alpha * sums[i] + beta * *own;
        }
    }
}

#endif
