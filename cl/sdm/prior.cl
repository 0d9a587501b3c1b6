// The likelihood from prior samples that the sites of a chunk share. With u = c L z and b = exp(u), where c
// is the link's scale, every family but the Gaussian has
//
//     log p(y | mu + L z) = log p(y | mu) + y u - n g(1 + a (b - 1))
//
//     binomial  a = sigmoid(c mu)          n = 1         g = log
//     nbinom    a = mean / (mean + size)   n = y + size  g = log
//     Poisson   a = mean                   n = 1         g(t) = t - 1
//
// so that the loop over sites, species and samples needs no exponential, and the binomial no logarithm
// either.
#ifndef SDM_PRIOR_CL
#define SDM_PRIOR_CL

#include "compute/random.cl"
#include "sdm/family.cl"

// Keeps 1 + a (b - 1) positive in single precision, and the product of four such terms finite.
#define LATENT_LIMIT 15.0f
#define SPECIES_BLOCK 128u
// Sites that share each load of the tables.
#define SITE_TILE (CPU_FORM ? GFOLD_SDM_CPU_SITE_TILE : 1u)

// Fills `noise` with standard normal numbers. A work-item owns four.
__kernel void sdm_prior_noise(gfold_sdm_chunk chunk, __global float4 *noise) {
    const uint index = get_global_id(0);
    if (index < chunk.factors * chunk.sample_stride / 4) {
        noise[index] = random_normal(chunk.key, (uint4)(index, 0, chunk.serial, 0));
    }
}

// Limits u in place and writes b - 1; both are species x samples. In the GPU form the transpose of b - 1
// follows it, for the gradient, whose work-items run along species. A work-item owns one vector of samples.
__kernel void sdm_prior_tables(gfold_sdm_chunk chunk, __global float *latent, __global float *growth) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at < (size_t)chunk.stride * chunk.sample_stride) {
        const floatv u = at_most(at_least(load_row(latent + at), -LATENT_LIMIT), LATENT_LIMIT);
        store_row(u, latent + at);
        const floatv change = exp_v(u) - 1.0f;
        store_row(change, growth + at);
#if !CPU_FORM
        growth[(chunk.sample_stride + at % chunk.sample_stride) * chunk.stride + at / chunk.sample_stride] =
            change;
#endif
    }
}

// Writes a and y for a site, both 0 where y is missing, and gives this member's part of log p(y | mu).
static inline float prepare_site(SURVEY_ARGUMENTS, uint site, const __global float *means,
                                 __global float *odds, __global float *counts) {
    const size_t row = (size_t)site * chunk.stride;
    floatv total = 0.0f, product = 1.0f;
    uint terms = 0;
    TEAM_FOR_VECTORS(j, chunk.stride) {
        const sdm_cell cell = load_cell(chunk, responses, parameters, order[chunk.first + site], j);
        const floatv mu = load_row(means + row + j);
        floatv a;
        if (chunk.family == BINOMIAL) {
            // One exponential gives both, and the logarithm waits until the product is large.
            const floatv x = (M_LOG2E_F * chunk.link_scale) * mu, small = cell.seen * exp2_v(-magnitude(x));
            a = (x > 0.0f ? cell.seen : small) / (1.0f + small);
            total += (M_LN2_F * cell.seen) * (cell.y * x - at_least(x, 0.0f));
            product *= 1.0f + small;
            if (++terms % 64 == 0) {
                total -= log_v(product);
                product = 1.0f;
            }
        } else {
            const floatv mean = exp_v(at_most(mu, LOG_MEAN_LIMIT));
            a = cell.seen * (chunk.family == NBINOM ? mean / (mean + cell.dispersion) : mean);
            total += cell_constant(chunk, &cell) + cell_fit(chunk, &cell, mu);
        }
        store_row(a, odds + row + j);
        store_row(cell.y, counts + row + j);
    }
    return sum_lanes(total - log_v(product));
}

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

// Multiplies the terms up, and after every four moves the product's exponent into an integer.
static inline void subtract_binomial_terms(const prior_block *block, const __global float *growth, uint m) {
    floatv products[SITE_TILE];
    intv exponents[SITE_TILE];
#pragma unroll
    for (uint i = 0; i < SITE_TILE; i++) {
        products[i] = 1.0f;
        exponents[i] = -127 * (int)(block->species / 4);
    }
    growth += m;
    for (size_t j = 0; j < block->species; j += 4, growth += 4 * block->stride) {
        const floatv first = load_row(growth), second = load_row(growth + block->stride);
        const floatv third = load_row(growth + 2 * block->stride),
                     fourth = load_row(growth + 3 * block->stride);
#pragma unroll
        for (uint i = 0; i < SITE_TILE; i++) {
            const __global float *a = block->odds[i] + j;
            const floatv four = ((a[0] * first + 1.0f) * (a[1] * second + 1.0f)) *
                                ((a[2] * third + 1.0f) * (a[3] * fourth + 1.0f));
            const intv bits = as_intv(products[i] * four);
            exponents[i] += bits >> 23;
            products[i] = as_floatv((bits & 0x007fffff) | 0x3f800000);
        }
    }
#pragma unroll
    for (uint i = 0; i < SITE_TILE; i++) {
        if (i < block->sites) {
            add_v(-log_v(products[i]) - M_LN2_F * convert_floatv(exponents[i]),
                  block->weights + i * block->stride + m);
        }
    }
}

static inline void subtract_nbinom_terms(const prior_block *block, const __global float *growth,
                                         const __global float *log_sizes, uint m) {
    floatv sums[SITE_TILE];
#pragma unroll
    for (uint i = 0; i < SITE_TILE; i++) {
        sums[i] = 0.0f;
    }
    for (size_t j = 0; j < block->species; j++) {
        const floatv change = load_row(growth + j * block->stride + m), size = exp_v((floatv)(log_sizes[j]));
#pragma unroll
        for (uint i = 0; i < SITE_TILE; i++) {
            sums[i] -= (block->counts[i][j] + size) * log_v(block->odds[i][j] * change + 1.0f);
        }
    }
    for (uint i = 0; i < block->sites; i++) {
        add_v(sums[i], block->weights + i * block->stride + m);
    }
}

// Adds a block's part of the log weights. A member owns runs of samples.
static inline void weigh_block(gfold_sdm_chunk chunk, const prior_block *block, const __global float *latent,
                               const __global float *growth, const __global float *log_sizes) {
    for (uint run = TEAM_RANK * RUN; run < chunk.samples; run += TEAM_SIZE * RUN) {
        add_products(block, block->counts, latent, 1.0f, run);
        if (chunk.family == POISSON) {
            add_products(block, block->odds, growth, -1.0f, run);
            continue;
        }
        for (uint m = run; m < min(run + RUN, chunk.samples); m += VECTOR_WIDTH) {
            if (chunk.family == BINOMIAL) {
                subtract_binomial_terms(block, growth, m);
            } else {
                subtract_nbinom_terms(block, growth, log_sizes, m);
            }
        }
    }
}

// Lists the samples whose weight is not zero, and puts their number in the row's last place.
static inline void list_kept(gfold_sdm_chunk chunk, const __global float *weights, __global ushort *kept) {
    uint count = 0;
    for (uint m = 0; m < chunk.samples; m++) {
        kept[count] = (ushort)m;
        count += weights[m] != 0.0f;
    }
    kept[chunk.sample_stride] = (ushort)count;
}

// Each site's log mean_m prod_j p(y_j | eta_jm) and the samples' normalised weights. `means`, `odds` and
// `counts` are sites x species and `weights` is sites x samples; `summaries` gets, at the site's place in
// `order`, the log-likelihood and the sum of squared weights. A team owns SITE_TILE sites, and each lane one
// sample.
__kernel void sdm_prior_weights(SURVEY_ARGUMENTS, const __global float *means, const __global float *latent,
                                const __global float *growth, __global float *odds, __global float *counts,
                                __global float *weights, __global ushort *kept, __global float2 *summaries) {
    __local float8 shared[TEAM_LIMIT];
    if (TEAM_IS_BEYOND(chunk.sites)) {
        return;
    }
    const uint first_site = group_index() * SITE_TILE;
    const uint sites = CPU_FORM ? min(SITE_TILE, chunk.sites - first_site) : 1;
    float independent[SITE_TILE];
    for (uint i = 0; i < sites; i++) {
        const float part =
            prepare_site(chunk, order, responses, parameters, first_site + i, means, odds, counts);
        TEAM_FOR_VECTORS(m, chunk.sample_stride) {
            store_row((floatv)(0.0f), weights + (size_t)(first_site + i) * chunk.sample_stride + m);
        }
        independent[i] = team_sum((float8)(part), shared).s0;
    }

    for (uint first = 0; first < chunk.species; first += SPECIES_BLOCK) {
        prior_block block;
        block.sites = sites;
        block.species = min(SPECIES_BLOCK, (chunk.species - first + 3) & ~3u);
        block.stride = chunk.sample_stride;
        block.weights = weights + first_site * block.stride;
#pragma unroll
        for (uint i = 0; i < SITE_TILE; i++) {
            const size_t row = (size_t)(first_site + min(i, sites - 1)) * chunk.stride + first;
            block.odds[i] = odds + row;
            block.counts[i] = counts + row;
        }
        weigh_block(chunk, &block, latent + first * block.stride, growth + first * block.stride,
                    parameters + chunk.dispersions_at + first);
    }

    for (uint i = 0; i < sites; i++) {
        const size_t site = first_site + i;
        const float2 summary = normalise_weights(weights + site * chunk.sample_stride, chunk.samples, shared);
        if (CPU_FORM) {
            list_kept(chunk, weights + site * chunk.sample_stride, kept + site * (chunk.sample_stride + 1));
        }
        if (TEAM_RANK == 0) {
            summaries[chunk.first + site] = (float2)(independent[i] + summary.x, summary.y);
        }
    }
}

#endif
