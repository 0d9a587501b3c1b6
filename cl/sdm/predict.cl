// Marginal predictions, and the summaries of the responses from which a fit starts.
#ifndef SDM_PREDICT_CL
#define SDM_PREDICT_CL

#include "sdm/family.cl"

static inline floatv marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu, floatv variance) {
    FAMILY_RETURN(BUILT, FAMILY_OF(chunk), marginal_mean(chunk, cell, mu, variance));
}

// Replaces mu in `means`, sites x species, by the mean response over z ~ N(0, I) and over what is not known
// of mu. A work-item owns one vector of species at one site.
__kernel void sdm_marginal(SURVEY_ARGUMENTS, const __global float *unknown, __global float *means) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at >= (size_t)chunk.sites * chunk.stride) {
        return;
    }
    const sdm_cell cell = make_cell(chunk, responses, parameters, order[chunk.first + at / chunk.stride],
                                    at % chunk.stride, NAN);
    store_row(marginal_mean(chunk, &cell, load_row(means + at),
                            predictive_variance(chunk, parameters, unknown, at)),
              means + at);
}

// Moves mu by so many of its posterior's standard deviations. A work-item owns one vector.
__kernel void sdm_shift_means(gfold_sdm_chunk chunk, const __global float *parameters,
                              const __global float *unknown, float deviations, __global float *means) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at < (size_t)chunk.sites * chunk.stride) {
        add_v(deviations * load_row(parameters + chunk.units_at + at % chunk.stride) *
                  sqrt(at_least(load_row(unknown + at), 0.0f)),
              means + at);
    }
}

// A mean class is a sum of sigmoids, so more variance is worth a shift of at most half of it, on their scale.
static inline floatv match_mean_class(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu, floatv latent,
                                      floatv whole) {
    const floatv wanted = marginal_mean(chunk, cell, mu, whole);
    floatv reach = 0.5f * chunk.link_scale * (whole - latent), centre = mu;
    for (int halving = 0; halving < 14; halving++) {
        reach *= 0.5f;
        centre += marginal_mean(chunk, cell, centre, latent) < wanted ? reach : -reach;
    }
    return centre;
}

// Moves mu to where the latent term alone gives the mean response that sdm_marginal does, so
// that a conditional prediction starts from the marginal one. A work-item owns one vector of species at one
// site.
__kernel void sdm_absorb_unknown(SURVEY_ARGUMENTS, const __global float *unknown, __global float *means) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at >= (size_t)chunk.sites * chunk.stride) {
        return;
    }
    const floatv mu = load_row(means + at), latent = latent_variance(chunk, parameters, at % chunk.stride);
    const floatv whole = predictive_variance(chunk, parameters, unknown, at);
    if (chunk.inverse_link == GFOLD_SDM_EXPONENTIAL) {
        store_row(mu + 0.5f * (whole - latent), means + at);
        return;
    }
#ifdef FURTHER_FAMILIES
    if (GFOLD_SDM_FAMILY_IS(CLASSED, FAMILY_OF(chunk))) {
        const sdm_cell cell = make_cell(chunk, responses, parameters, order[chunk.first + at / chunk.stride],
                                        at % chunk.stride, NAN);
        store_row(match_mean_class(chunk, &cell, mu, latent, whole), means + at);
        return;
    }
#endif
    // For the rarer outcome the answer lies between mu and 0.
    floatv reach = 0.5f * chunk.link_scale * magnitude(mu), centre = -reach;
    const floatv wanted = mean_sigmoid(-2.0f * reach, chunk.link_scale * sqrt(whole));
    for (int halving = 0; halving < 14; halving++) {
        reach *= 0.5f;
        centre += mean_sigmoid(centre, chunk.link_scale * sqrt(latent)) < wanted ? reach : -reach;
    }
    store_row(-sign_of(mu) * centre / chunk.link_scale, means + at);
}

// Writes the responses of a chunk's sites to `values`, as floats with NaN for missing; with `subtract`, less
// what was there. A work-item owns one vector.
__kernel void sdm_responses(SURVEY_ARGUMENTS, int subtract, __global float *values) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at < (size_t)chunk.sites * chunk.stride) {
        const floatv y =
            load_responses(chunk, responses, order[chunk.first + at / chunk.stride], at % chunk.stride);
        store_row(subtract ? y - load_row(values + at) : y, values + at);
    }
}

// Copies one plane of sites x species, without its padding, to the chunk's rows of `values`. A work-item owns
// one.
__kernel void sdm_unpad(gfold_sdm_chunk chunk, const __global float *padded, uint plane,
                        __global float *values) {
    const size_t index = get_global_id(0), site = index / chunk.species;
    if (site < chunk.sites) {
        values[(size_t)chunk.first * chunk.species + index] =
            padded[(plane * chunk.sites + site) * chunk.stride + index % chunk.species];
    }
}

// Welford's running count, mean and sum of squared deviations of each species' responses, with the site's
// offset beyond `usual_offset` taken out. `summaries` is 3 x species and is carried from chunk to chunk. The
// offset is the last of the covariates' columns. Successes count as their share, and a class above the lowest
// as 1. A work-item owns one vector of species.
__kernel void sdm_summarise(SURVEY_ARGUMENTS, const __global float2 *covariates, uint columns,
                            float usual_offset, __global float *summaries) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    summaries += species;
    floatv count = load_row(summaries + GFOLD_SDM_SUMMARY_COUNT * chunk.stride);
    floatv mean = load_row(summaries + GFOLD_SDM_SUMMARY_MEAN * chunk.stride);
    floatv squares = load_row(summaries + GFOLD_SDM_SUMMARY_SQUARES * chunk.stride);
    for (uint index = 0; index < chunk.sites; index++) {
        const uint site = order[chunk.first + index];
        const float offset = covariates[(size_t)site * columns + columns - 1].x - usual_offset;
        const sdm_cell cell = load_cell(chunk, responses, parameters, site, species);
        floatv y = cell.seen > 0.0f ? cell.y : (floatv)(NAN);
        if (chunk.inverse_link == GFOLD_SDM_LOGISTIC) {
            y = cell.trials > 0.0f ? at_most((y - chunk.lowest_class) / cell.trials, 1.0f) : (floatv)(NAN);
        } else {
            y = chunk.inverse_link == GFOLD_SDM_IDENTITY ? y - offset : y * exp_v((floatv)(-offset));
        }
        count += y == y ? (floatv)(1.0f) : (floatv)(0.0f);
        const floatv deviation = y == y ? y - mean : (floatv)(0.0f), share = 1.0f / at_least(count, 1.0f);
        mean += share * deviation;
        squares += (1.0f - share) * deviation * deviation;
    }
    store_row(count, summaries + GFOLD_SDM_SUMMARY_COUNT * chunk.stride);
    store_row(mean, summaries + GFOLD_SDM_SUMMARY_MEAN * chunk.stride);
    store_row(squares, summaries + GFOLD_SDM_SUMMARY_SQUARES * chunk.stride);
}

#endif
