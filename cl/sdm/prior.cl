// The likelihood from prior samples that the sites of a chunk share. With u = c L z and b = exp(u), where c
// is the link's scale, it serves the families that have
//
//     log p(y | mu + L z) = log p(y | mu) + y u - n g(t)        t = 1 + a (b - 1)
//
// for some a and n, where g(t) is log t or t - 1. The loop over sites, species and samples then needs no
// exponential, and where n is 1 no logarithm either.
#ifndef SDM_PRIOR_CL
#define SDM_PRIOR_CL

#include "compute/random.cl"
#include "sdm/family.cl"

// Keeps 1 + a (b - 1) positive in single precision, and the product of four such terms finite.
#define LATENT_LIMIT 15.0f
#define SPECIES_BLOCK 128u

// Fills `noise` with standard normal numbers. A work-item owns four for each lane.
__kernel void sdm_prior_noise(gfold_sdm_chunk chunk, __global float4 *noise) {
    const uint first = get_global_id(0) * VECTOR_WIDTH, count = chunk.factors * chunk.sample_stride / 4;
    if (first < count) {
        float4 normals[VECTOR_WIDTH];
        random_normals(chunk.key, (uint4)(first, 0, chunk.serial, 0), (uint2)(1, 0), normals);
        for (uint lane = 0; lane < VECTOR_WIDTH && first + lane < count; lane++) {
            noise[first + lane] = normals[lane];
        }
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

static inline floatv prior_odds(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu, prior_sum *sum) {
    FAMILY_RETURN(PRIOR_SAMPLED, FAMILY_OF(chunk), prior_odds(chunk, cell, mu, sum));
}

// Writes a and y for a site, both 0 where y is missing, and gives this member's part of log p(y | mu).
OUTLINED float prepare_site(SURVEY_ARGUMENTS, uint site, const __global float *means, __global float *odds,
                            __global float *counts) {
    const size_t row = (size_t)site * chunk.stride;
    prior_sum sum = {(floatv)(0.0f), (floatv)(1.0f), 0};
    TEAM_FOR_VECTORS(j, chunk.stride) {
        const sdm_cell cell = load_cell(chunk, responses, parameters, order[chunk.first + site], j);
        store_row(prior_odds(chunk, &cell, load_row(means + row + j), &sum), odds + row + j);
        store_row(cell.y, counts + row + j);
    }
    return sum_lanes(sum.total - log_v(sum.product));
}

// Adds a block's part of the log weights. A member owns runs of samples.
OUTLINED void weigh_block(gfold_sdm_chunk chunk, const prior_block *block, const __global float *latent,
                          const __global float *growth, const __global float *log_dispersions) {
    for (uint run = TEAM_RANK * RUN; run < chunk.samples; run += TEAM_SIZE * RUN) {
        add_products(block, block->counts, latent, 1.0f, run);
        FAMILY_CALL(PRIOR_SAMPLED, FAMILY_OF(chunk),
                    prior_subtract(chunk, block, growth, log_dispersions, run));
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
