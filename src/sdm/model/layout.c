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
static const char *obstacle_to_sharing(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    if (!options->intercept) {
        return "an intercept; take the 0 or -1 out of the formula";
    }
    if (gfold_sdm_penalises_weights(options)) {
        return "weights without a penalty; leave out --env-l1, --env-l2, their spatial twins and "
               "--weight-decay";
    }
    if (gfold_sdm_has_layers(layout)) {
        return "a linear response; leave out --hidden and --space-hidden, and give the formula poly() for "
               "curves";
    }
    return layout->features > GFOLD_SDM_MOST_SHARED ||
                   gfold_triangle(layout->features) * layout->stride > MOST_COVARIANCES
               ? "at most 127 columns, and fewer with very many species; use a shorter formula"
               : NULL;
}

static gfold_status check_hierarchy(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    const char *obstacle = obstacle_to_sharing(options, layout);
    if (obstacle != NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a model with %s needs %s",
                          layout->groups.groupings > 0        ? "random effects"
                          : gfold_sdm_relates_species(layout) ? "traits or a phylogeny"
                                                              : "this family",
                          obstacle);
    }
    if (gfold_sdm_relates_species(layout) && !gfold_sdm_learns_priors(options)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "traits and a phylogeny shape the learned prior; use --shrinkage auto");
    }
    if ((1 + layout->trait_columns) * layout->features > GFOLD_SDM_MOST_TRAIT_EFFECTS) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%zu columns of traits and %zu coefficients make more than %d effects; use a "
                          "shorter --trait-formula or --formula",
                          layout->trait_columns, layout->features, GFOLD_SDM_MOST_TRAIT_EFFECTS);
    }
    if (gfold_product(GFOLD_SDM_GROUP_ROWS(layout->groups), layout->stride) > MOST_COVARIANCES) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the random effects need %zu numbers for each of %zu species, and all may have %zu; use fewer "
            "groups, columns or species",
            GFOLD_SDM_GROUP_ROWS(layout->groups), layout->species, MOST_COVARIANCES);
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_layout_init(gfold_sdm_layout *layout, const gfold_sdm_options *options,
                                   const gfold_sdm_dimensions *dimensions) {
    const size_t species = dimensions->species, env_columns = dimensions->env_columns,
                 space_columns = dimensions->space_columns;
    *layout = (gfold_sdm_layout){
        .species = species,
        .stride = gfold_round_up(species, GFOLD_SDM_PADDING),
        .factors = (size_t)options->factors,
        .features = 1,
        .inputs = GFOLD_SDM_LEADING_INPUTS,
        .columns = env_columns + space_columns,
        .shape_rows = dimensions->shape_rows,
        .lowest_class = dimensions->lowest_class,
        .groups = dimensions->groups,
        .trait_columns = dimensions->trait_columns,
        .has_tree = dimensions->has_tree,
        .networks = {{.widths = {env_columns}}, {.first_column = env_columns, .widths = {space_columns}}}};
    GFOLD_SDM_FOR_TERMS(term, add_features) {
        GFOLD_CHECK(term->add_features(term, options, layout));
    }
    layout->activation_rows = layout->features + 1;
    GFOLD_SDM_FOR_TERMS(term, lay_out) {
        term->lay_out(term, layout);
    }

    layout->shapes_at = layout->dispersions_at;
    const size_t rows = layout->shape_rows + layout->factors + layout->features + 3;
    if (gfold_product(rows, layout->stride) > MOST_PARAMETERS - layout->dispersions_at) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "%zu species with %zu factors and %zu features make more than %d parameters; use fewer "
            "factors or covariates, or a narrower last layer",
            species, layout->factors, layout->features, MOST_PARAMETERS);
    }
    layout->dispersions_at += layout->shape_rows * layout->stride;
    layout->loadings_at = layout->dispersions_at + layout->stride;
    layout->output_at = layout->loadings_at + layout->factors * layout->stride;
    layout->trained = layout->output_at + layout->features * layout->stride;
    layout->units_at = layout->trained + layout->stride;
    layout->total = layout->units_at + layout->stride;
    layout->groups.features = (gfold_u32)layout->features;
    const gfold_sdm_family_descriptor *family = gfold_sdm_marginal_family(options);
    const bool needs_sharing =
        layout->groups.groupings > 0 || gfold_sdm_relates_species(layout) || family->info.shapes != NULL;
    layout->shares_prior =
        needs_sharing || (gfold_sdm_learns_priors(options) && obstacle_to_sharing(options, layout) == NULL);
    const bool pools = layout->shares_prior && GFOLD_SDM_FAMILY_IS(POOLED, family->info.family);
    layout->shape_pools = pools ? layout->shape_rows + gfold_sdm_has_dispersions(family) : 0;
    layout->hierarchical = needs_sharing || pools;
    return needs_sharing ? check_hierarchy(options, layout) : GFOLD_OK;
}
