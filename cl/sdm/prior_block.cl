// What the families' functions for the prior sampler are given. sdm/prior.cl explains the symbols.
#ifndef SDM_PRIOR_BLOCK_CL
#define SDM_PRIOR_BLOCK_CL

#include "sdm/team.cl"

// Sites that share each load of the tables.
#define SITE_TILE (CPU_FORM ? GFOLD_SDM_CPU_SITE_TILE : 1u)

// A member's part of log p(y | mu) at one site: total - log(product).
typedef struct {
    floatv total, product;
    uint terms; // that have joined the product
} prior_sum;

// What stays the same over a cell's samples.
typedef struct {
    floatv y, a, rest, scale; // rest = 1 - a and scale = n a
} prior_cell;

// A tile of sites with a block of species. A short tile repeats its last site.
typedef struct {
    const __global float *odds[SITE_TILE], *counts[SITE_TILE];
    __global float *weights; // of the tile's first site
    uint sites, species;     // the species are a multiple of 4
    size_t stride;           // of the tables and the weights
} prior_block;

// Adds sign sum_j factors[site][j] table[j][m] to the log weights of a run of samples.
static inline void add_products(const prior_block *block, const __global float *const *factors,
                                const __global float *table, float sign, uint m) {
    floatv sums[SITE_TILE * RUN_VECTORS];
#pragma unroll
    for (uint k = 0; k < SITE_TILE * RUN_VECTORS; k++) {
        sums[k] = 0.0f;
    }
    for (size_t j = 0; j < block->species; j++) {
#pragma unroll
        for (uint k = 0; k < SITE_TILE * RUN_VECTORS; k++) {
            sums[k] += factors[k / RUN_VECTORS][j] *
                       load_row(table + j * block->stride + m + k % RUN_VECTORS * VECTOR_WIDTH);
        }
    }
#pragma unroll
    for (uint k = 0; k < SITE_TILE * RUN_VECTORS; k++) {
        if (k / RUN_VECTORS < block->sites) {
            add_v(sign * sums[k],
                  block->weights + k / RUN_VECTORS * block->stride + m + k % RUN_VECTORS * VECTOR_WIDTH);
        }
    }
}

#endif
