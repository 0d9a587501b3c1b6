// The response families: log p(y | eta) and its derivatives, for a vector of species at one site. Each has a
// file in sdm/families/ that defines these functions, with its name before them:
//
//     prepare                      adds to a cell what the others need of y alone
//     constant, fit                log p is their sum, and only the second depends on eta
//     slope                        the derivative of log p in eta, and minus the second derivative
//     mean, marginal_mean          the mean response at eta, and over eta ~ N(mu, variance)
//
// A missing response must give 0 in log p and its derivatives. The searches for a mode need `fit` to have
// one peak in eta and never be positive, and the curvature to be positive, so it may be Fisher's. The lists
// of sdm/families/list.h ask for more:
//
// DISPERSED
//     dispersion_slope_constant,   the derivative of log p in the log of the dispersion is their sum
//     dispersion_slope
// UNPOOLED
//     dispersion_curvature         for a Newton step, from the sums over sites of that and of its square
// SHAPED
//     shape_slope                  a second derivative of log p beside that in eta, of the family's choosing
//     shape_score                  the derivative in one shape, from those two
// CONJUGATE
//     add_variance                 changes a cell so that its log p has a normal term in eta integrated out
// TILED, whose constant must be 0
//     fit_tile                     adds a cell to -log p = sums log 2 + log products, with a factor of 1 to 2
//     slope_tile                   replaces eta by the slope times the sample's weight
// PRIOR_SAMPLED, with the symbols of sdm/prior.cl
//     prior_odds                   gives a, and adds log p(y | mu) to a sum
//     prior_subtract               takes a block's n g(t) from the log weights of a run of samples
//     prior_is_linear              whether g(t) is t - 1 and not log t
//     prior_trials                 n
//     prior_dispersion_slope       of the site's log-likelihood, from the weighted means of the slope and log
//     t
#ifndef SDM_FAMILY_CL
#define SDM_FAMILY_CL

#include "sdm/cell.cl"
#include "sdm/prior_block.cl"

// The families' own files build on those two.
#include "sdm/families/list.h"

// FAMILY_RETURN(BUILT, family, fit(chunk, cell, eta)) returns binomial_fit(chunk, cell, eta) for the
// binomial, and so on. The family must be on the list: its first is the default, so that no branch is spent
// on a check.
#define FAMILY_RETURN(list, family, call)                                                                    \
    switch (family) {                                                                                        \
    default:                                                                                                 \
        GFOLD_SDM_##list(FAMILY_RETURN_CASE, call)                                                           \
    }
#define FAMILY_RETURN_CASE(name, call)                                                                       \
    case GFOLD_SDM_FAMILY_##name:                                                                            \
        return name##_##call;

// The same for a function that returns nothing.
#define FAMILY_CALL(list, family, call)                                                                      \
    switch (family) {                                                                                        \
    default:                                                                                                 \
        GFOLD_SDM_##list(FAMILY_CALL_CASE, call)                                                             \
    }
#define FAMILY_CALL_CASE(name, call)                                                                         \
    case GFOLD_SDM_FAMILY_##name:                                                                            \
        name##_##call;                                                                                       \
        break;

// Runs a statement that is compiled once for each family of the list, which it knows as `constant_family`.
#define WITH_CONSTANT_FAMILY(list, family, statement)                                                        \
    switch (family) {                                                                                        \
    default:                                                                                                 \
        GFOLD_SDM_##list(CONSTANT_FAMILY_CASE, statement)                                                    \
    }
#define CONSTANT_FAMILY_CASE(name, statement)                                                                \
    case GFOLD_SDM_FAMILY_##name: {                                                                          \
        const int constant_family = GFOLD_SDM_FAMILY_##name;                                                 \
        statement;                                                                                           \
        break;                                                                                               \
    }

static inline bool has_dispersion(int family) {
    return GFOLD_SDM_FAMILY_IS(BUILT_DISPERSED, family);
}

// For a mean response, y may be missing.
static inline sdm_cell make_cell(gfold_sdm_chunk chunk, const __global uchar *responses,
                                 const __global float *parameters, uint site, uint species, floatv y) {
    sdm_cell cell = plain_cell(y);
#ifdef FURTHER_FAMILIES
    cell.shapes = parameters + chunk.shapes_at + species;
    cell.trials = chunk.has_trials ? ((const __global float *)(responses + chunk.trials_at))[site] : 1.0f;
#endif
    if (has_dispersion(FAMILY_OF(chunk))) {
        cell.dispersion = load_row(parameters + chunk.units_at + species) *
                          exp_v(load_row(parameters + chunk.dispersions_at + species));
    }
    FAMILY_CALL(BUILT, FAMILY_OF(chunk), prepare(chunk, &cell));
    return cell;
}

static inline sdm_cell load_cell(gfold_sdm_chunk chunk, const __global uchar *responses,
                                 const __global float *parameters, uint site, uint species) {
    return make_cell(chunk, responses, parameters, site, species,
                     load_responses(chunk, responses, site, species));
}

static inline floatv cell_constant(gfold_sdm_chunk chunk, const sdm_cell *cell) {
    FAMILY_RETURN(BUILT, FAMILY_OF(chunk), constant(cell));
}

static inline floatv cell_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    FAMILY_RETURN(BUILT, FAMILY_OF(chunk), fit(chunk, cell, eta));
}

static inline floatv cell_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta, floatv *curvature) {
    FAMILY_RETURN(BUILT, FAMILY_OF(chunk), slope(chunk, cell, eta, curvature));
}

static inline floatv mean_response(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    FAMILY_RETURN(BUILT, FAMILY_OF(chunk), mean(chunk, cell, eta));
}

static inline floatv dispersion_slope_constant(gfold_sdm_chunk chunk, const sdm_cell *cell) {
    FAMILY_RETURN(BUILT_DISPERSED, FAMILY_OF(chunk), dispersion_slope_constant(cell));
}

static inline floatv dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta, floatv slope) {
    FAMILY_RETURN(BUILT_DISPERSED, FAMILY_OF(chunk), dispersion_slope(chunk, cell, eta, slope));
}

#endif
