#include "sdm/model/layout.h"

#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/model/data.h"
#include "sdm/model/options.h"
#include "sdm/terms/terms.h"

// Kernels index the parameters and their two moments with 32 bits.
#define MOST_PARAMETERS 2000000000

// Of all the species' posterior covariances together, which are held twice while they are learned.
#define MOST_COVARIANCES ((size_t)1 << 27U)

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
        .inputs = GFOLD_SDM_LEADING_INPUTS,
        .columns = env_columns + space_columns,
        .networks = {{.widths = {env_columns}}, {.first_column = env_columns, .widths = {space_columns}}}};
    GFOLD_SDM_FOR_TERMS(term, add_features) {
        GFOLD_CHECK(term->add_features(term, options, layout));
    }
    layout->activation_rows = layout->features + 1;
    GFOLD_SDM_FOR_TERMS(term, lay_out) {
        term->lay_out(term, layout);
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
