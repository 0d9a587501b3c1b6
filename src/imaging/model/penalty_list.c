#include "imaging/model/penalty_list.h"

#include <math.h>

static double tsv_automatic(gfold_data_scales scales) {
    return scales.stiffness;
}

// 3/8 is the diagonal of its Hessian between two Hann filters.
static double tsv_curvature(double strength, double sigma) {
    return 3.0 / 8 * strength / pow(1 + 2 * sigma * sigma, 2);
}

static double noise_slope(gfold_data_scales scales) {
    return scales.slope;
}

static double tv_roots(double npix, double planes) {
    return planes * (npix - 1) * (npix - 1);
}

static double entropy_automatic(gfold_data_scales scales) {
    return 0.1 * scales.slope;
}

static double entropy_divisor(const gfold_image_options *options) {
    return options->entropy_flux;
}

static double tv_channel_automatic(gfold_data_scales scales) {
    return 0.3 * scales.slope;
}

static double tv_channel_roots(double npix, double planes) {
    return (planes - 1) * npix * npix;
}

// The option, and the member of that name in gfold_image_options and in gfold_image_terms.
#define NAMED(name, member, help_text)                                                                       \
    .description.strength = {GFOLD_OPTION(REAL, name, gfold_image_options, member),                          \
                             .traits = GFOLD_OPTION_TUNABLE | GFOLD_OPTION_ALLOWS_AUTO, .maximum = 1e30,     \
                             .help = (help_text)},                                                           \
    .description.term = offsetof(gfold_image_terms, member)
#define FIRST_SEARCHED(lowest, highest, values)                                                              \
    .description.first_lowest = (lowest), .description.first_highest = (highest),                            \
    .description.first_values = (values)

const gfold_penalty gfold_penalty_list[GFOLD_PENALTIES] = {
    [GFOLD_PENALTY_TSV] =
        {
            NAMED("tsv", tsv, "strength of total squared variation, which favours smooth images"),
            // Points want far less of it than their power spectrum suggests.
            FIRST_SEARCHED(1e-4, 1, 5),
            .description.tuned_by_default = true,
            .squared = true,
            .always = true,
            .automatic = tsv_automatic,
            .curvature = tsv_curvature,
        },
    [GFOLD_PENALTY_TV] =
        {
            NAMED("tv", tv, "strength of total variation, which favours flat regions with sharp edges"),
            FIRST_SEARCHED(0.1, 10, 3),
            .corner = GFOLD_CORNER_ROOT,
            .roots = tv_roots,
            .automatic = noise_slope,
        },
    [GFOLD_PENALTY_SPARSITY] =
        {
            NAMED("sparsity", sparsity, "strength of the summed brightness, which favours an empty sky"),
            FIRST_SEARCHED(0.1, 10, 3),
            .description.tuned_by_default = true,
            .always = true,
            .corner = GFOLD_CORNER_SIZE,
            .automatic = noise_slope,
        },
    [GFOLD_PENALTY_ENTROPY] =
        {
            NAMED("entropy", entropy, "strength of entropy, which favours the prior image"),
            FIRST_SEARCHED(0.1, 10, 3),
            .corner = GFOLD_CORNER_LOGARITHM,
            .automatic = entropy_automatic,
            .divisor = entropy_divisor,
        },
    [GFOLD_PENALTY_TV_CHANNEL] =
        {
            NAMED("tv-channel", tv_channel, "strength of total variation from each channel to the next"),
            FIRST_SEARCHED(0.1, 10, 3),
            .description.joins_channels = true,
            .corner = GFOLD_CORNER_ROOT,
            .roots = tv_channel_roots,
            .automatic = tv_channel_automatic,
        },
    [GFOLD_PENALTY_OWN] =
        {
            .description.strength = {GFOLD_OPTION(REAL, "penalty-strength", gfold_image_options,
                                                  penalty_strength),
                                     .traits = GFOLD_OPTION_TUNABLE, .maximum = 1e30,
                                     .help = "strength of your own penalty"},
            .description.term = offsetof(gfold_image_terms, penalty),
        },
};

const gfold_image_penalty *gfold_image_penalty_at(size_t index) {
    return index < GFOLD_PENALTIES ? &gfold_penalty_list[index].description : NULL;
}

bool gfold_penalties_have_corner(const gfold_image_options *options, gfold_penalty_corner corner) {
    for (int i = 0; i < GFOLD_PENALTIES; i++) {
        const gfold_penalty_corner own = gfold_penalty_list[i].corner;
        const bool as_root = own == GFOLD_CORNER_SIZE && options->is_signed && corner == GFOLD_CORNER_ROOT;
        if ((own == corner || as_root) && gfold_penalty_strength(i, options) > 0) {
            return true;
        }
    }
    return false;
}

const char *gfold_penalty_joining_channels(const gfold_image_options *options) {
    for (int i = 0; i < GFOLD_PENALTIES; i++) {
        const gfold_image_penalty *penalty = &gfold_penalty_list[i].description;
        if (penalty->joins_channels && gfold_penalty_strength(i, options) != 0) {
            return penalty->strength.name;
        }
    }
    return NULL;
}
