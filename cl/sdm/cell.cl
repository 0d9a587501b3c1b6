// What the families' functions are given: the responses of a vector of species at one site.
#ifndef SDM_CELL_CL
#define SDM_CELL_CL

#include "sdm/special.cl"

// What the kernels that read responses begin with. `order` lists the sites, and the chunk is a run of it.
#define SURVEY_ARGUMENTS                                                                                     \
    gfold_sdm_chunk chunk, const __global uint *order, const __global uchar *responses,                      \
        const __global float *parameters

// NaN where one is missing, and in the padding after the last species.
static inline floatv load_responses(gfold_sdm_chunk chunk, const __global uchar *responses, uint site,
                                    uint species) {
    const size_t at = (size_t)site * chunk.stride + species;
    if (!chunk.byte_responses) {
        return load_row((const __global float *)responses + at);
    }
    const floatv y = convert_floatv(convert_intv(load_v(responses + at)));
    return y == (float)GFOLD_SDM_CL_MISSING_BYTE ? (floatv)(NAN) : y;
}

// What does not depend on eta.
typedef struct {
    floatv seen;         // 1, or 0 for a missing response, which then counts for nothing
    floatv y;            // 0 if missing
    floatv log_y;        // of counts; 0 where y is 0
    floatv dispersion;   // 1 in a family without one
    floatv lower, upper; // for the family's own use
    float trials;
    const __global float *shapes; // the first row, at these species
} sdm_cell;

// With nothing yet of the family's own.
static inline sdm_cell plain_cell(floatv y) {
    const floatv zero = 0.0f, one = 1.0f;
    const sdm_cell cell = {y == y ? one : zero, y == y ? y : zero, zero, one, zero, zero, 1.0f, 0};
    return cell;
}

static inline sdm_cell load_plain_cell(gfold_sdm_chunk chunk, const __global uchar *responses, uint site,
                                       uint species) {
    return plain_cell(load_responses(chunk, responses, site, species));
}

// The squared length of the species' rows of L. `parameters` holds L transposed.
static inline floatv latent_variance(gfold_sdm_chunk chunk, const __global float *parameters, uint species) {
    floatv variance = 0.0f;
    for (uint d = 0; d < chunk.factors; d++) {
        const floatv loading = load_row(parameters + chunk.loadings_at + (size_t)d * chunk.stride + species);
        variance += loading * loading;
    }
    return variance;
}

// That, and what is not known of mu at one cell. `unknown`, sites x species and in the species' units, may be
// NULL.
static inline floatv predictive_variance(gfold_sdm_chunk chunk, const __global float *parameters,
                                         const __global float *unknown, size_t at) {
    const floatv latent = latent_variance(chunk, parameters, at % chunk.stride);
    if (!unknown) {
        return latent;
    }
    const floatv unit = load_row(parameters + chunk.units_at + at % chunk.stride);
    return latent + unit * unit * at_least(load_row(unknown + at), 0.0f);
}

#endif
