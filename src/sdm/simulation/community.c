#include "core/memory.h"
#include "core/sized.h"
#include "sdm/explain/explain.h"
#include "sdm/families/family.h"
#include <gridfold/sdm_community.h>
#include <gridfold/sdm_data.h>
#include <math.h>

#define INTERCEPT_VARIANCE 0.25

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
     .help = "of the binomial family"},
    {ROW(REAL, "slope-variance", slope_variance), .initial = "0.25", .maximum = 100,
     .help = "of the true slopes"},
    {ROW(REAL, "loading-variance", loading_variance), .initial = "0.2", .maximum = 100,
     .help = "of the true loadings"},
    {ROW(REAL, "space-variance", space_variance), .initial = "0", .maximum = 100,
     .help = "of each species' trend across the map"},
    {ROW(REAL, "dispersion", dispersion), .initial = "1", .minimum = 1e-3, .maximum = 1e6,
     .help = "nbinom's size, or the Gaussian's deviation"},
    {ROW(UINT64, "seed", seed), .help = "of the random numbers"},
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
    for (size_t i = first; i < first + count; i++) {
        gfold_random random = {.key = gfold_random_key(options->seed, "community's responses", (int)i, 0)};
        double latent[GFOLD_SDM_MAX_FACTORS];
        draw_normals(&random, 1, factors, latent);
        for (size_t j = 0; j < (size_t)options->species; j++) {
            const double *coefficients = &community->coefficients[j * (covariates + 3)];
            const double eta = coefficients[0] +
                               gfold_dot(coefficients + 1, &community->env[i * covariates], covariates) +
                               gfold_dot(coefficients + 1 + covariates, &community->coordinates[2 * i], 2) +
                               gfold_dot(&community->loadings[j * factors], latent, factors);
            *responses++ =
                (float)gfold_sdm_draw(&random, options->family, options->link, eta, options->dispersion);
        }
    }
    return GFOLD_OK;
}
