#include "core/memory.h"
#include "core/sized.h"
#include "sdm/explain/explain.h"
#include "sdm/families/family.h"
#include <gridfold/sdm_community.h>
#include <gridfold/sdm_data.h>
#include <math.h>

#define INTERCEPT_VARIANCE 0.25
#define CLASSES 5
#define EXTRA_ZEROS 0.2

typedef struct community_store {
    gfold_community view;
    gfold_community_options options;
} community_store;

#define ROW(kind, name, member) GFOLD_OPTION(kind, name, gfold_community_options, member)
static const gfold_option options_rows[] = {
    {ROW(INT, "sites", sites), .initial = "500", .minimum = 1, .maximum = GFOLD_SDM_MAX_SITES,
     .help = "how many sites"},
    {ROW(INT, "species", species), .initial = "20", .minimum = 1, .maximum = GFOLD_SDM_MAX_SPECIES,
     .help = "how many species"},
    {ROW(INT, "covariates", covariates), .initial = "3", .minimum = 1, .maximum = 1000,
     .help = "how many environmental variables"},
    {ROW(INT, "factors", factors), .initial = "3", .maximum = GFOLD_SDM_MAX_FACTORS,
     .help = "how many latent factors"},
    {ROW(CHOICE, "family", family), .initial = "binomial", .choices = GFOLD_SDM_FAMILY_CHOICES,
     .help = "of the responses"},
    {ROW(CHOICE, "link", link), .initial = "probit", .choices = "probit|logit",
     .help = "of presences, successes and classes"},
    {ROW(REAL, "slope-variance", slope_variance), .initial = "0.25", .maximum = 100,
     .help = "of the true slopes"},
    {ROW(REAL, "loading-variance", loading_variance), .initial = "0.2", .maximum = 100,
     .help = "of the true loadings"},
    {ROW(REAL, "space-variance", space_variance), .initial = "0", .maximum = 100,
     .help = "of each species' trend across the map"},
    {ROW(REAL, "dispersion", dispersion), .initial = "1", .minimum = 1e-3, .maximum = 1e6,
     .help = "the size, deviation, precision or shape of a family that has one"},
    {ROW(UINT64, "seed", seed), .help = "of the random numbers"},
    {ROW(INT, "trials", trials), .initial = "10", .minimum = 1, .maximum = GFOLD_SDM_MAX_TRIALS,
     .help = "at each site, for binomial-trials and beta-binomial"},
    {ROW(INT, "groups", groups), .initial = "0", .maximum = GFOLD_SDM_MAX_SITES,
     .help = "how many plots the sites are visits to; 0 for none"},
    {ROW(REAL, "group-variance", group_variance), .initial = "0.5", .maximum = 100,
     .help = "of the plots' effects"},
    {ROW(INT, "trait-count", traits), .initial = "0", .maximum = GFOLD_SDM_MAX_TRAIT_COLUMNS,
     .help = "how many traits the species have"},
    {ROW(REAL, "trait-variance", trait_variance), .initial = "0.1", .maximum = 100,
     .help = "of the traits' true effects"},
    {ROW(FLAG, "tree", phylogeny), .help = "relate the species by a random tree"},
    {ROW(REAL, "phylogenetic-signal", phylogenetic_signal), .initial = "0.5", .maximum = 1,
     .help = "the share of the coefficients' variance that is inherited along it"},
};

const gfold_option_table *gfold_community_option_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_community_options, options_rows);
    return &table;
}

void gfold_community_options_init(gfold_community_options *options, size_t size) {
    gfold_options_init(gfold_community_option_table(), options, size);
}

// Rounded to floats, which a table holds in half the digits.
static void draw_normals(gfold_random *random, double variance, size_t count, double *values) {
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)(sqrt(variance) * gfold_random_normal(random));
    }
}

static void draw_truth(gfold_community *community) {
    const gfold_community_options *options = community->options;
    const size_t covariates = (size_t)options->covariates;
    const size_t factors = (size_t)options->factors;
    gfold_random random = {.key = gfold_random_key(options->seed, "community's species", 0, 0)};
    for (size_t j = 0; j < (size_t)options->species; j++) {
        double *coefficients = &community->coefficients[j * (covariates + 3)];
        draw_normals(&random, INTERCEPT_VARIANCE, 1, coefficients);
        draw_normals(&random, options->slope_variance, covariates, coefficients + 1);
        // Each coordinate has variance 1/3.
        draw_normals(&random, 1.5 * options->space_variance, 2, coefficients + 1 + covariates);
        draw_normals(&random, options->loading_variance, factors, &community->loadings[j * factors]);
    }
    random = (gfold_random){.key = gfold_random_key(options->seed, "community's sites", 0, 0)};
    for (size_t i = 0; i < (size_t)options->sites; i++) {
        draw_normals(&random, 1, covariates, &community->env[i * covariates]);
        community->coordinates[2 * i] = (float)(2 * gfold_random_uniform(&random) - 1);
        community->coordinates[2 * i + 1] = (float)(2 * gfold_random_uniform(&random) - 1);
    }
}

// Joins two lineages at random, again and again, at the times that pure births would have parted them.
// `heights` has room for every node.
static void draw_tree(gfold_community *community, gfold_random *random, uint32_t *lineages, double *heights) {
    const uint32_t species = (uint32_t)community->options->species, root = 2 * species - 2;
    for (uint32_t j = 0; j < species; j++) {
        lineages[j] = j;
    }
    for (uint32_t node = species, count = species; count > 1; node++) {
        heights[node] = heights[node - 1] - log(gfold_random_uniform(random)) / count;
        for (int child = 0; child < 2; child++) {
            uint32_t *chosen = &lineages[gfold_random_below(random, count)];
            community->tree_parents[*chosen] = node;
            *chosen = lineages[--count];
        }
        lineages[count++] = node;
    }
    for (uint32_t node = 0; node < root; node++) {
        community->tree_lengths[node] =
            (heights[community->tree_parents[node]] - heights[node]) / heights[root];
    }
}

// Replaces a share of each coefficient's variance by Brownian motion along the tree.
static gfold_status inherit(gfold_community *community, gfold_random *random) {
    gfold_status status = GFOLD_OK;
    const gfold_community_options *options = community->options;
    const size_t species = (size_t)options->species, root = 2 * species - 2,
                 covariates = (size_t)options->covariates;
    uint32_t *lineages = NULL;
    double *values = NULL;
    GFOLD_TRY(GFOLD_NEW(community->tree_parents, root + 1));
    GFOLD_TRY(GFOLD_NEW(community->tree_lengths, root + 1));
    GFOLD_TRY(GFOLD_NEW(lineages, species));
    GFOLD_TRY(GFOLD_NEW(values, root + 1));
    draw_tree(community, random, lineages, values);
    values[root] = 0;
    for (size_t column = 0; column <= covariates; column++) {
        const double variance =
            options->phylogenetic_signal * (column == 0 ? INTERCEPT_VARIANCE : options->slope_variance);
        for (size_t node = root; node-- > 0;) {
            values[node] = values[community->tree_parents[node]] +
                           sqrt(variance * community->tree_lengths[node]) * gfold_random_normal(random);
        }
        for (size_t j = 0; j < species; j++) {
            double *coefficient = &community->coefficients[j * (covariates + 3) + column];
            *coefficient = (float)(sqrt(1 - options->phylogenetic_signal) * *coefficient + values[j]);
        }
    }
done:
    free(lineages);
    free(values);
    return status;
}

// From a stream of its own, so that the rest is the same without it.
static gfold_status draw_hierarchy(gfold_community *community) {
    const gfold_community_options *options = community->options;
    const size_t species = (size_t)options->species, traits = (size_t)options->traits,
                 terms = 1 + (size_t)options->covariates;
    gfold_random random = {.key = gfold_random_key(options->seed, "community's hierarchy", 0, 0)};
    if (options->phylogeny && species < 2) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a tree needs 2 or more species");
    }
    GFOLD_CHECK(options->phylogeny ? inherit(community, &random) : GFOLD_OK);
    GFOLD_CHECK(GFOLD_NEW(community->group_effects, gfold_product((size_t)options->groups, species)));
    GFOLD_CHECK(GFOLD_NEW(community->traits, species * traits));
    GFOLD_CHECK(GFOLD_NEW(community->trait_effects, traits * terms));
    draw_normals(&random, options->group_variance, (size_t)options->groups * species,
                 community->group_effects);
    draw_normals(&random, 1, species * traits, community->traits);
    draw_normals(&random, options->trait_variance, traits * terms, community->trait_effects);
    for (size_t j = 0; j < species; j++) {
        for (size_t entry = 0; entry < traits * terms; entry++) {
            community->coefficients[j * (terms + 2) + entry % terms] +=
                community->traits[j * traits + entry / terms] * community->trait_effects[entry];
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_community_create(const gfold_community_options *options, gfold_community **community) {
    GFOLD_REQUIRE(community != NULL);
    *community = NULL;
    gfold_status status = GFOLD_OK;
    community_store *store = NULL;
    GFOLD_CHECK(GFOLD_NEW(store, 1));
    gfold_community *made = &store->view;
    made->options = &store->options;
    GFOLD_TRY(gfold_options_adopt(gfold_community_option_table(), options, &store->options));
    store->options.size = GFOLD_FIRST_SIZE(gfold_community_options);
    const size_t sites = (size_t)store->options.sites;
    const size_t species = (size_t)store->options.species;
    GFOLD_TRY(GFOLD_NEW(made->env, gfold_product(sites, (size_t)store->options.covariates)));
    GFOLD_TRY(GFOLD_NEW(made->coordinates, 2 * sites));
    GFOLD_TRY(GFOLD_NEW(made->coefficients, gfold_product(species, (size_t)store->options.covariates + 3)));
    GFOLD_TRY(GFOLD_NEW(made->loadings, gfold_product(species, (size_t)store->options.factors)));
    draw_truth(made);
    GFOLD_TRY(draw_hierarchy(made));
    *community = made;
    made = NULL;
done:
    gfold_community_destroy(made);
    return status;
}

void gfold_community_destroy(gfold_community *community) {
    if (community != NULL) {
        free(community->env);
        free(community->coordinates);
        free(community->coefficients);
        free(community->loadings);
        free(community->group_effects);
        free(community->traits);
        free(community->trait_effects);
        free(community->tree_parents);
        free(community->tree_lengths);
        free(community);
    }
}

gfold_status gfold_community_responses(const gfold_community *community, size_t first, size_t count,
                                       float *responses) {
    GFOLD_REQUIRE(community != NULL && responses != NULL);
    const gfold_community_options *options = community->options;
    GFOLD_REQUIRE(first <= (size_t)options->sites && count <= (size_t)options->sites - first);
    const size_t covariates = (size_t)options->covariates;
    const size_t factors = (size_t)options->factors;
    const gfold_sdm_family_descriptor *family = gfold_sdm_family_get(options->family);
    const gfold_sdm_shape shape = {
        .dispersion = options->dispersion,
        .trials = options->trials,
        .count = gfold_sdm_shape_rows(family, 0, CLASSES - 1),
        .rows = {family->info.has_classes ? 0 : log(EXTRA_ZEROS / (1 - EXTRA_ZEROS))}};
    for (size_t i = first; i < first + count; i++) {
        gfold_random random = {.key = gfold_random_key(options->seed, "community's responses", (int)i, 0)};
        double latent[GFOLD_SDM_MAX_FACTORS];
        draw_normals(&random, 1, factors, latent);
        for (size_t j = 0; j < (size_t)options->species; j++) {
            const double *coefficients = &community->coefficients[j * (covariates + 3)];
            const double mu =
                coefficients[0] + gfold_dot(coefficients + 1, &community->env[i * covariates], covariates) +
                gfold_dot(coefficients + 1 + covariates, &community->coordinates[2 * i], 2) +
                (options->groups > 0
                     ? community->group_effects[i % (size_t)options->groups * (size_t)options->species + j]
                     : 0);
            const double y =
                gfold_sdm_draw(&random, options->family, options->link,
                               mu + gfold_dot(&community->loadings[j * factors], latent, factors), &shape);
            const gfold_sdm_family_info *amounts = family->info.amounts;
            *responses++ = (float)(amounts != NULL ? y * gfold_sdm_draw(&random, amounts->family,
                                                                        options->link, mu, &shape)
                                                   : y);
        }
    }
    return GFOLD_OK;
}
