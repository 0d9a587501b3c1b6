// Known answers for the species kernels. With one latent factor, every integral is a short sum.
#include "workflow/devices/check.h"

#include <math.h>
#include <string.h>

enum {
    SITES = 200,
    SPECIES = 6,
    CELLS = SITES * SPECIES,
    NODES = 241 // from -6 to 6
};

// A linear model of one covariate and one factor.
typedef struct parameters {
    double coefficients[SPECIES][2];
    double loadings[SPECIES];
} parameters;

typedef struct community {
    gfold_sdm_family family;
    int sites; // in use
    double env[SITES];
    float responses[CELLS];
    parameters truth;
} community;

static double link_of(const community *survey, const parameters *model, int site, int species) {
    return model->coefficients[species][0] + model->coefficients[species][1] * survey->env[site];
}

// Of the two families whose likelihood is checked here: the Poisson, and the binomial.
static double probability(gfold_sdm_family family, double response, double eta) {
    if (!gfold_sdm_family_describe(family)->presences) {
        return exp(response * eta - exp(eta) - lgamma(response + 1));
    }
    return 1 / (1 + exp((response > 0 ? -1 : 1) * GFOLD_SDM_PROBIT_SCALE * eta));
}

static gfold_status make_community(community *made, gfold_sdm_family family) {
    gfold_community_options options;
    gfold_community_options_init(&options, sizeof options);
    options.sites = made->sites = SITES;
    options.species = SPECIES;
    options.covariates = options.factors = 1;
    options.family = made->family = family;
    options.slope_variance = options.loading_variance = 0.3;
    options.space_variance = 0;
    gfold_community *drawn = NULL;
    GFOLD_CHECK(gfold_community_create(&options, &drawn));
    memcpy(made->env, drawn->env, sizeof made->env);
    memcpy(made->truth.loadings, drawn->loadings, sizeof made->truth.loadings);
    for (size_t species = 0; species < SPECIES; species++) {
        memcpy(made->truth.coefficients[species], &drawn->coefficients[4 * species], 2 * sizeof(double));
    }
    const gfold_status status = gfold_community_responses(drawn, 0, SITES, made->responses);
    gfold_community_destroy(drawn);
    return status;
}

// For each site, by the trapezium rule.
static double log_likelihood(const community *survey, const parameters *model) {
    double total = 0;
    for (int site = 0; site < survey->sites; site++) {
        double integral = 0;
        for (int node = 0; node < NODES; node++) {
            const double factor = 0.05 * node - 6;
            double density = 0.05 * exp(-factor * factor / 2) / 2.5066282746;
            for (int species = 0; species < SPECIES; species++) {
                density *=
                    probability(survey->family, survey->responses[site * SPECIES + species],
                                link_of(survey, model, site, species) + model->loadings[species] * factor);
            }
            integral += density;
        }
        total += log(integral);
    }
    return total / survey->sites;
}

// What the device makes of a community.
typedef struct findings {
    parameters fitted;
    float links[CELLS];
    gfold_sdm_score score;
} findings;

static gfold_status fit(gfold_context *context, const community *survey, const gfold_sdm_options *options,
                        findings *found) {
    const gfold_sdm_survey shape = {.size = sizeof shape,
                                    .sites = (size_t)survey->sites,
                                    .species = SPECIES,
                                    .response_type = GFOLD_SDM_FLOATS,
                                    .env_columns = 1,
                                    .env = survey->env};
    gfold_status status = GFOLD_OK;
    gfold_sdm_data *data = NULL;
    gfold_sdm_model *model = NULL;
    GFOLD_TRY(gfold_sdm_data_create(context, &shape, &data));
    GFOLD_TRY(gfold_sdm_data_add_responses(data, survey->responses, shape.sites));
    GFOLD_TRY(gfold_sdm_fit(data, GFOLD_NO_FOLD, options, NULL, &model));
    GFOLD_TRY(gfold_sdm_predict(model, data, GFOLD_SDM_LINK, NULL, shape.sites, found->links));
    if (options->factors == 1) {
        GFOLD_TRY(gfold_sdm_model_coefficients(model, found->fitted.coefficients[0]));
        GFOLD_TRY(gfold_sdm_model_read(model, "loadings", found->fitted.loadings));
        GFOLD_TRY(gfold_sdm_log_likelihood(model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, NULL, &found->score,
                                           sizeof found->score, NULL, NULL));
    }
done:
    gfold_sdm_model_destroy(model);
    gfold_sdm_data_destroy(data);
    return status;
}

static gfold_sdm_options options_for(gfold_sdm_family family, gfold_sdm_sampler sampler, int epochs) {
    gfold_sdm_options options;
    gfold_sdm_options_init(&options, sizeof options);
    options.family = family;
    options.sampler = sampler;
    options.factors = 1;
    options.epochs = epochs;
    // With few samples from the prior, even a faultless fit is biased.
    options.samples = sampler == GFOLD_SDM_SAMPLER_PRIOR ? 1024 : GFOLD_AUTO;
    return options;
}

// A device that runs nothing leaves zeros, which agree with each other. So errors count against this.
static double largest_link(const findings *found) {
    double largest = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        largest = fmax(largest, fabsf(found->links[cell]));
    }
    return largest;
}

static gfold_status check_products(gfold_context *context, double *error) {
    community survey;
    findings found;
    const gfold_sdm_options options = options_for(GFOLD_SDM_BINOMIAL, GFOLD_SDM_SAMPLER_PRIOR, 10);
    GFOLD_CHECK(make_community(&survey, options.family));
    GFOLD_CHECK(fit(context, &survey, &options, &found));
    for (int cell = 0; cell < CELLS; cell++) {
        const double expected = link_of(&survey, &found.fitted, cell / SPECIES, cell % SPECIES);
        *error = gfold_check_worst(*error, fabs(found.links[cell] - expected));
    }
    *error /= fmin(largest_link(&found), 1);
    return GFOLD_OK;
}

// The reported likelihood must be the true one, and a fit at least as likely as what made the data.
static gfold_status compare_fit(gfold_context *context, gfold_sdm_options options, double *error) {
    community survey;
    findings found;
    GFOLD_CHECK(make_community(&survey, options.family));
    GFOLD_CHECK(fit(context, &survey, &options, &found));
    const double reached = log_likelihood(&survey, &found.fitted);
    *error = gfold_check_worst(fabs(found.score.log_likelihood / SITES - reached),
                               log_likelihood(&survey, &survey.truth) - reached);
    return GFOLD_OK;
}

static gfold_status check_presences(gfold_context *context, double *error) {
    return compare_fit(context, options_for(GFOLD_SDM_BINOMIAL, GFOLD_SDM_SAMPLER_PRIOR, GFOLD_AUTO), error);
}

static gfold_status check_counts(gfold_context *context, double *error) {
    return compare_fit(context, options_for(GFOLD_SDM_POISSON, GFOLD_SDM_SAMPLER_PRIOR, GFOLD_AUTO), error);
}

static gfold_status check_posterior(gfold_context *context, double *error) {
    return compare_fit(context, options_for(GFOLD_SDM_BINOMIAL, GFOLD_SDM_SAMPLER_POSTERIOR, GFOLD_AUTO),
                       error);
}

// With 200 sites the priors cost less likelihood than the truth lacks.
static gfold_status check_learned_priors(gfold_context *context, double *error) {
    gfold_sdm_options options = options_for(GFOLD_SDM_BINOMIAL, GFOLD_SDM_SAMPLER_POSTERIOR, GFOLD_AUTO);
    options.shrinkage = GFOLD_AUTO;
    return compare_fit(context, options, error);
}

// Older versions of Mesa's llvmpipe end a kernel's loops after 65,535 rounds in all, without a sign of it.
static gfold_status check_long_loops(gfold_context *context, double *error) {
    community survey;
    findings found;
    gfold_sdm_options options = options_for(GFOLD_SDM_BINOMIAL, GFOLD_SDM_SAMPLER_POSTERIOR, 1);
    options.score_samples = 100000;
    GFOLD_CHECK(make_community(&survey, options.family));
    survey.sites = 4;
    GFOLD_CHECK(fit(context, &survey, &options, &found));
    *error = fabs(found.score.log_likelihood / survey.sites - log_likelihood(&survey, &found.fitted));
    return GFOLD_OK;
}

static double wave(const community *survey, int cell) {
    return sin(1.5 * survey->env[cell / SPECIES] + cell % SPECIES);
}

// A network must learn waves. The error is the share of their mean square that it misses.
static gfold_status check_network(gfold_context *context, double *error) {
    community survey;
    findings found;
    gfold_sdm_options options = options_for(GFOLD_SDM_GAUSSIAN, GFOLD_SDM_SAMPLER_PRIOR, 100);
    GFOLD_CHECK(make_community(&survey, options.family));
    options.factors = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        const double noise = 0.2 * (gfold_check_noise((uint64_t)cell) - 0.5);
        survey.responses[cell] = (float)(wave(&survey, cell) + noise);
    }
    GFOLD_CHECK(gfold_options_set(gfold_sdm_option_table(), &options, "hidden", "12-12"));
    GFOLD_CHECK(fit(context, &survey, &options, &found));
    double missed = 0;
    double total = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        const double expected = wave(&survey, cell);
        missed += pow(found.links[cell] - expected, 2);
        total += expected * expected;
    }
    *error = missed / total;
    return GFOLD_OK;
}

static gfold_status check_repeats(gfold_context *context, double *error) {
    community survey;
    findings found[2];
    const gfold_sdm_options options = options_for(GFOLD_SDM_BINOMIAL, GFOLD_SDM_SAMPLER_PRIOR, 10);
    GFOLD_CHECK(make_community(&survey, options.family));
    GFOLD_CHECK(fit(context, &survey, &options, &found[0]));
    GFOLD_CHECK(fit(context, &survey, &options, &found[1]));
    *error = fabs(found[0].score.log_likelihood - found[1].score.log_likelihood);
    for (int cell = 0; cell < CELLS; cell++) {
        *error = gfold_check_worst(*error, fabsf(found[0].links[cell] - found[1].links[cell]));
    }
    *error /= largest_link(&found[0]);
    return GFOLD_OK;
}

const gfold_device_check gfold_sdm_checks[] = {{"matrix products", 1e-5, check_products},
                                               {"likelihood of presences", 2e-2, check_presences},
                                               {"likelihood of counts", 2e-2, check_counts},
                                               {"posterior sampling", 2e-2, check_posterior},
                                               {"learned priors", 2e-2, check_learned_priors},
                                               {"long loops", 2e-3, check_long_loops},
                                               {"networks and optimizers", 2e-2, check_network},
                                               {"the same seed gives the same bits", 0, check_repeats},
                                               {NULL, 0, NULL}};
