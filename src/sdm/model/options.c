#include "sdm/model/options.h"

#include "cl/sdm/shared.h"
#include "core/memory.h"
#include "core/sized.h"
#include <gridfold/sdm_data.h>

#define ROW(kind, name, member) GFOLD_OPTION(kind, name, gfold_sdm_options, member)
#define TUNABLE GFOLD_OPTION_TUNABLE
#define AUTO GFOLD_OPTION_ALLOWS_AUTO
#define ACTIVATIONS "selu|relu|leakyrelu|tanh|sigmoid"
#define PENALTY(name, member, text)                                                                          \
    { ROW(REAL, name, member), .traits = TUNABLE, .initial = "0", .maximum = 1e6, .help = (text) }

static const gfold_option OPTIONS[] = {
    {ROW(CHOICE, "family", family), .initial = "binomial", .choices = GFOLD_SDM_FAMILY_CHOICES,
     .help = "the distribution of a response"},
    {ROW(CHOICE, "link", link), .initial = "probit", .choices = "probit|logit",
     .help = "of presences, successes and classes"},
    {ROW(FLAG, "intercept", intercept), .initial = "yes", .help = "give each species an intercept"},
    {ROW(INT, "factors", factors), .traits = TUNABLE | AUTO, .initial = "auto",
     .maximum = GFOLD_SDM_MAX_FACTORS,
     .help = "latent factors; 0 makes the species independent; auto is half the species, at most 10"},
    {ROW(TEXT, "hidden", env.hidden), .traits = TUNABLE, .initial = "none", .choices = "WIDTHS",
     .help = "hidden layers of the environment's network, such as 10-10-10; none is linear"},
    {ROW(CHOICE, "activation", env.activation), .traits = TUNABLE, .initial = "selu", .choices = ACTIVATIONS,
     .help = "of those layers"},
    {ROW(REAL, "dropout", env.dropout), .traits = TUNABLE, .initial = "0", .maximum = 0.95,
     .help = "the share of their units that a training step leaves out"},
    PENALTY("env-l1", env.l1, "L1 penalty on the environment's weights"),
    PENALTY("env-l2", env.l2, "L2 penalty on the environment's weights"),
    {ROW(TEXT, "space-hidden", space.hidden), .traits = TUNABLE, .initial = "none", .choices = "WIDTHS",
     .help = "hidden layers of the spatial network; none is linear"},
    {ROW(CHOICE, "space-activation", space.activation), .traits = TUNABLE, .initial = "selu",
     .choices = ACTIVATIONS, .help = "of those layers"},
    {ROW(REAL, "space-dropout", space.dropout), .traits = TUNABLE, .initial = "0", .maximum = 0.95,
     .help = "the share of their units that a training step leaves out"},
    PENALTY("space-l1", space.l1, "L1 penalty on the spatial weights"),
    PENALTY("space-l2", space.l2, "L2 penalty on the spatial weights"),
    PENALTY("assoc-l1", assoc_l1, "L1 penalty on the associations"),
    PENALTY("assoc-l2", assoc_l2, "L2 penalty on the associations"),
    {ROW(CHOICE, "assoc-target", assoc_target), .traits = TUNABLE, .initial = "off-diagonal",
     .choices = "off-diagonal|covariance|inverse-off-diagonal|inverse|loadings",
     .help = "what those two act on: L L', the inverse of L L' + I, or L"},
    {ROW(REAL, "shrinkage", shrinkage), .traits = TUNABLE | AUTO, .initial = "1", .maximum = 1e6,
     .help = "auto learns the priors on weights and loadings from the community; a number is the strength of "
             "fixed, weak ones, and 0 is plain maximum likelihood"},
    {ROW(CHOICE, "sampler", sampler), .initial = "auto", .choices = "auto|prior|posterior",
     .help = "where training draws the factors; auto leaves the prior when few of its samples carry weight"},
    {ROW(INT, "samples", samples), .traits = AUTO, .initial = "auto", .minimum = 1, .maximum = 20000,
     .help =
         "Monte-Carlo samples for each site in a step; auto is 100 from the prior, 16 from the posterior"},
    {ROW(INT, "epochs", epochs), .traits = AUTO, .initial = "auto", .minimum = 1, .maximum = 1e7,
     .help = "run exactly this many; auto stops at convergence"},
    {ROW(INT, "max-epochs", max_epochs), .initial = "2000", .minimum = 1, .maximum = 1e7,
     .help = "where auto gives up"},
    {ROW(INT, "batch", batch), .traits = TUNABLE | AUTO, .initial = "auto", .minimum = 1,
     .maximum = GFOLD_SDM_MAX_SITES, .help = "sites in a step; auto is a tenth of them, from 32 to 128"},
    {ROW(CHOICE, "optimizer", optimizer), .traits = TUNABLE, .initial = "adam",
     .choices = "sgd|rmsprop|adam|adamax", .help = "as PyTorch defines them"},
    {ROW(REAL, "learning-rate", learning_rate), .traits = TUNABLE | AUTO, .initial = "auto", .minimum = 1e-12,
     .maximum = 1e6, .help = "at the start; auto suits the optimizer and the model"},
    PENALTY("weight-decay", weight_decay, "added to the gradient for each unit of a weight or loading"),
    {ROW(CHOICE, "schedule", schedule), .initial = "plateau", .choices = "plateau|constant",
     .help = "plateau halves the learning rate whenever the loss stops falling"},
    {ROW(INT, "patience", patience), .traits = AUTO, .initial = "auto", .minimum = 1, .maximum = 1e6,
     .help = "epochs over which progress is judged; auto is about 50 steps"},
    {ROW(REAL, "tolerance", tolerance), .initial = "5e-4", .maximum = 1,
     .help = "the relative fall in the loss over that time that counts as progress"},
    {ROW(INT, "score-samples", score_samples), .traits = AUTO, .initial = "auto", .minimum = 16,
     .maximum = 100000,
     .help =
         "posterior samples for each site in a reported likelihood; auto is 512, fewer past 2,000 species"},
    {ROW(UINT64, "seed", seed), .initial = "0", .help = "of every random choice"},
};
static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(gfold_sdm_options, OPTIONS);

const gfold_option_table *gfold_sdm_option_table(void) {
    return &TABLE;
}

void gfold_sdm_options_init(gfold_sdm_options *options, size_t size) {
    gfold_options_init(&TABLE, options, size);
}

static size_t clamp(size_t value, size_t least, size_t most) {
    return GFOLD_MIN(GFOLD_MAX(value, least), most);
}

double gfold_sdm_usual_learning_rate(const gfold_sdm_options *options) {
    if (options->optimizer == GFOLD_SDM_SGD) {
        return gfold_sdm_family_of(options)->sgd_learning_rate;
    }
    if (options->optimizer < GFOLD_SDM_ADAM) {
        return 0.01;
    }
    const bool linear =
        strcmp(options->env.hidden, "none") == 0 && strcmp(options->space.hidden, "none") == 0;
    return linear ? 0.03 : 0.02;
}

static void choose(gfold_sdm_options *options, size_t sites, size_t species) {
    if (options->factors == GFOLD_AUTO) {
        options->factors = (int)GFOLD_MIN(species / 2, 10);
    }
    if (options->batch == GFOLD_AUTO) {
        options->batch = (int)clamp(gfold_divide_up(sites, 10), 32, 128);
    }
    options->batch = (int)GFOLD_MIN((size_t)options->batch, sites);
    if (options->learning_rate == GFOLD_AUTO) {
        options->learning_rate = gfold_sdm_usual_learning_rate(options);
    }
    if (options->patience == GFOLD_AUTO) {
        options->patience = (int)gfold_divide_up(50, gfold_divide_up(sites, (size_t)options->batch));
    }
}

size_t gfold_sdm_prior_samples(const gfold_sdm_options *options) {
    return options->samples == GFOLD_AUTO ? 100 : (size_t)options->samples;
}

// The more species a site has, the closer its posterior is to the Gaussian that is sampled.
static size_t from_posterior(const gfold_sdm_options *options, int given, size_t automatic) {
    return options->factors == 0
               ? 1
               : gfold_round_up(given == GFOLD_AUTO ? automatic : (size_t)given, GFOLD_SDM_SAMPLE_TILE);
}

size_t gfold_sdm_posterior_samples(const gfold_sdm_options *options, size_t species) {
    return from_posterior(options, options->samples, species > 10000 ? 8 : 16);
}

size_t gfold_sdm_score_samples(const gfold_sdm_options *options, size_t species) {
    return from_posterior(options, options->score_samples, clamp(1024000 / species, 16, 512));
}

bool gfold_sdm_uses_prior(const gfold_sdm_options *options) {
    // Without factors the posterior sampler's likelihood is exact.
    return options->sampler != GFOLD_SDM_SAMPLER_POSTERIOR && options->factors > 0 &&
           GFOLD_SDM_FAMILY_IS(PRIOR_SAMPLED, gfold_sdm_family_of(options)->info.family);
}

bool gfold_sdm_uses_posterior(const gfold_sdm_options *options) {
    return options->sampler != GFOLD_SDM_SAMPLER_PRIOR || !gfold_sdm_uses_prior(options);
}

void gfold_sdm_options_choose(gfold_sdm_options *options, size_t sites, size_t species) {
    gfold_sdm_options whole;
    gfold_sdm_options_init(&whole, sizeof whole);
    if (gfold_adopt_struct(TABLE.name, options, sizeof(size_t), &whole, sizeof whole) == GFOLD_OK &&
        sites > 0 && whole.batch != 0 && gfold_sdm_family_describe(whole.family) != NULL) {
        choose(&whole, sites, species);
        gfold_export_struct(options, options->size, &whole, sizeof whole);
    }
}
