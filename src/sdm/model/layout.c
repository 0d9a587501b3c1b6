#include "sdm/model/layout.h"

#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/model/data.h"
#include "sdm/model/options.h"

// Kernels index the parameters and their two moments with 32 bits.
#define MOST_PARAMETERS 2000000000

// Of all the species' posterior covariances together, which are held twice while they are learned.
#define MOST_COVARIANCES ((size_t)1 << 27U)

static gfold_status parse_widths(const char *text, gfold_sdm_network *network) {
    if (strcmp(text, "none") == 0 || strcmp(text, "0") == 0 || text[0] == '\0') {
        return GFOLD_OK;
    }
    for (const char *next = text; network->depth < GFOLD_SDM_MAX_HIDDEN_LAYERS; next++) {
        size_t width = 0;
        for (; *next >= '0' && *next <= '9' && width <= GFOLD_SDM_MAX_LAYER_WIDTH; next++) {
            width = 10 * width + (size_t)(*next - '0');
        }
        if (width == 0 || width > GFOLD_SDM_MAX_LAYER_WIDTH || (*next != '-' && *next != '\0')) {
            break;
        }
        network->widths[++network->depth] = width;
        if (*next == '\0') {
            return GFOLD_OK;
        }
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                      "'%s' does not describe hidden layers; give none, or at most %d widths from 1 to %d "
                      "joined by dashes, such as 10-10-10",
                      text, GFOLD_SDM_MAX_HIDDEN_LAYERS, GFOLD_SDM_MAX_LAYER_WIDTH);
}

size_t gfold_sdm_layer_stride(const gfold_sdm_network *network, size_t level) {
    return gfold_round_up(network->widths[level + 1], GFOLD_SDM_PADDING);
}

// A penalty on the standardised weights has no place in whitened coordinates, and without an intercept
// nothing can make up for the latent term's effect on the mean.
static bool can_share_prior(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    return options->intercept && !gfold_sdm_penalises_weights(options) && !gfold_sdm_has_layers(layout) &&
           layout->features <= GFOLD_SDM_MOST_SHARED &&
           gfold_triangle(layout->features) * layout->stride <= MOST_COVARIANCES;
}

gfold_status gfold_sdm_layout_init(gfold_sdm_layout *layout, const gfold_sdm_options *options, size_t species,
                                   size_t env_columns, size_t space_columns) {
    *layout = (gfold_sdm_layout){
        .species = species,
        .stride = gfold_round_up(species, GFOLD_SDM_PADDING),
        .factors = (size_t)options->factors,
        .features = 1,
        .columns = env_columns + space_columns,
        .networks = {{.widths = {env_columns}}, {.first_column = env_columns, .widths = {space_columns}}}};
    for (int term = 0; term < GFOLD_SDM_TERMS; term++) {
        gfold_sdm_network *network = &layout->networks[term];
        GFOLD_CHECK(parse_widths(gfold_sdm_term_of(options, term)->hidden, network));
        if (network->widths[0] == 0) {
            network->depth = 0;
        }
        network->rows[network->depth] = layout->features;
        layout->features += network->widths[network->depth];
    }

    layout->activation_rows = layout->features + 1;
    for (int term = 0; term < GFOLD_SDM_TERMS; term++) {
        gfold_sdm_network *network = &layout->networks[term];
        for (size_t level = 0; level < network->depth; level++) {
            network->rows[level] = layout->activation_rows + 1;
            layout->activation_rows += 1 + network->widths[level];
            network->layers_at[level] = layout->dispersions_at;
            layout->dispersions_at += (1 + network->widths[level]) * gfold_sdm_layer_stride(network, level);
        }
    }

    const size_t rows = layout->factors + layout->features + 3;
    if (gfold_product(rows, layout->stride) > MOST_PARAMETERS - layout->dispersions_at) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "%zu species with %zu factors and %zu features make more than %d parameters; use fewer "
            "factors or covariates, or a narrower last layer",
            species, layout->factors, layout->features, MOST_PARAMETERS);
    }
    layout->loadings_at = layout->dispersions_at + layout->stride;
    layout->output_at = layout->loadings_at + layout->factors * layout->stride;
    layout->trained = layout->output_at + layout->features * layout->stride;
    layout->units_at = layout->trained + layout->stride;
    layout->total = layout->units_at + layout->stride;
    layout->shares_prior = gfold_sdm_learns_priors(options) && can_share_prior(options, layout);
    return GFOLD_OK;
}
