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
#define SITE_TILE (CPU_FORM ? 4u : 1u)

// Fills `noise` with standard normal numbers. A work-item owns four.
__kernel void sdm_prior_noise(sdm_chunk chunk, __global float4 *noise) {
    const uint index = get_global_id(0);
    if (index < chunk.factors * chunk.sample_stride / 4) {
        noise[index] = random_normal(chunk.key, (uint4)(index, 0, chunk.serial, 0));
    }
}

// Limits u in place and writes b; both are species x samples. A work-item owns one vector of samples.
__kernel void sdm_prior_tables(sdm_chunk chunk, __global float *latent, __global float *growth) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at < (size_t)chunk.stride * chunk.sample_stride) {
        const floatv u = at_most(at_least(load_v(latent + at), -LATENT_LIMIT), LATENT_LIMIT);
        store_v(u, latent + at);
        store_v(exp_v(u), growth + at);
    }
}

// Writes a and y for a site, both 0 where y is missing, and gives this member's part of log p(y | mu).
static inline float prepare_site(SURVEY_ARGUMENTS, uint site, const __global float *means,
                                 __global float *odds, __global float *counts) {
    const size_t row = (size_t)site * chunk.stride;
    floatv total = 0.0f;
    TEAM_FOR_VECTORS(j, chunk.stride) {
        const sdm_cell cell = load_cell(chunk, responses, parameters, order[chunk.first + site], j);
        const floatv mu = load_v(means + row + j), mean = mean_response(chunk, at_most(mu, LOG_MEAN_LIMIT));
        total += cell_constant(chunk, &cell) + cell_fit(chunk, &cell, mu);
        store_v(cell.seen * (chunk.family == NBINOM ? mean / (mean + cell.dispersion) : mean),
                odds + row + j);
        store_v(cell.y, counts + row + j);
    }
    return sum_lanes(total);
}

// A tile of sites, with a block of species and one vector of samples.
typedef struct {
    const __global float *latent, *growth; // at the block's first species and the vector's first sample
    const __global float *odds[SITE_TILE], *counts[SITE_TILE], *log_sizes;
    uint species; // a multiple of 4
    size_t stride;
} prior_block;

// Multiplies the terms up, and after every four moves the product's exponent into an integer.
static inline void binomial_block(const prior_block *block, floatv *sums) {
    floatv products[SITE_TILE];
    intv exponents[SITE_TILE];
#pragma unroll
    for (uint i = 0; i < SITE_TILE; i++) {
        products[i] = 1.0f;
        exponents[i] = -127 * (int)(block->species / 4);
    }
    for (size_t four = 0; four < block->species; four += 4) {
#pragma unroll
        for (size_t j = four; j < four + 4; j++) {
            const floatv u = load_v(block->latent + j * block->stride);
            const floatv change = load_v(block->growth + j * block->stride) - 1.0f;
#pragma unroll
            for (uint i = 0; i < SITE_TILE; i++) {
                products[i] *= block->odds[i][j] * change + 1.0f;
                sums[i] += block->counts[i][j] * u;
            }
        }
#pragma unroll
        for (uint i = 0; i < SITE_TILE; i++) {
            exponents[i] += as_intv(products[i]) >> 23;
            products[i] = as_floatv((as_intv(products[i]) & 0x007fffff) | 0x3f800000);
        }
    }
#pragma unroll
    for (uint i = 0; i < SITE_TILE; i++) {
        sums[i] -= log_v(products[i]) + M_LN2_F * convert_floatv(exponents[i]);
    }
}

static inline void poisson_block(const prior_block *block, floatv *sums) {
    for (size_t j = 0; j < block->species; j++) {
        const floatv u = load_v(block->latent + j * block->stride);
        const floatv change = load_v(block->growth + j * block->stride) - 1.0f;
#pragma unroll
        for (uint i = 0; i < SITE_TILE; i++) {
            sums[i] += block->counts[i][j] * u - block->odds[i][j] * change;
        }
    }
}

static inline void nbinom_block(const prior_block *block, floatv *sums) {
    for (size_t j = 0; j < block->species; j++) {
        const floatv u = load_v(block->latent + j * block->stride);
        const floatv change = load_v(block->growth + j * block->stride) - 1.0f;
        const floatv size = exp_v((floatv)(block->log_sizes[j]));
#pragma unroll
        for (uint i = 0; i < SITE_TILE; i++) {
            const float y = block->counts[i][j];
            sums[i] += y * u - (y + size) * log_v(block->odds[i][j] * change + 1.0f);
        }
    }
}

// Lists the samples whose weight is not zero, and puts their number in the row's last place.
static inline void list_kept(sdm_chunk chunk, const __global float *weights, __global ushort *kept) {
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
    const uint first_site = get_group_id(0) * SITE_TILE;
    const uint sites = CPU_FORM ? min(SITE_TILE, chunk.sites - first_site) : 1;
    float independent[SITE_TILE];
    for (uint i = 0; i < sites; i++) {
        const float part =
            prepare_site(chunk, order, responses, parameters, first_site + i, means, odds, counts);
        independent[i] = team_sum((float8)(part), shared).s0;
    }

    for (uint first = 0; first < chunk.species; first += SPECIES_BLOCK) {
        prior_block block;
        block.species = min(SPECIES_BLOCK, (chunk.species - first + 3) & ~3u);
        block.stride = chunk.sample_stride;
        block.log_sizes = parameters + chunk.dispersions_at + first;
#pragma unroll
        for (uint i = 0; i < SITE_TILE; i++) {
            // A short tile repeats its last site.
            const size_t row = (size_t)(first_site + min(i, sites - 1)) * chunk.stride + first;
            block.odds[i] = odds + row;
            block.counts[i] = counts + row;
        }
        TEAM_FOR_VECTORS(m, chunk.samples) {
            block.latent = latent + first * block.stride + m;
            block.growth = growth + first * block.stride + m;
            floatv sums[SITE_TILE];
#pragma unroll
            for (uint i = 0; i < SITE_TILE; i++) {
                sums[i] = 0.0f;
            }
            if (chunk.family == BINOMIAL) {
                binomial_block(&block, sums);
            } else if (chunk.family == POISSON) {
                poisson_block(&block, sums);
            } else {
                nbinom_block(&block, sums);
            }
#pragma unroll
            for (uint i = 0; i < SITE_TILE; i++) {
                __global float *total = weights + (first_site + i) * block.stride + m;
                if (i < sites) {
                    store_v(first == 0 ? sums[i] : load_v(total) + sums[i], total);
                }
            }
        }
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
