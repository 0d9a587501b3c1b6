// Each response family by its textbook definition. The tests run over the library's families, and fail for
// one that has no row here. A hurdle needs none, since its two parts are families.
#include "core/memory.h"
#include "sdm/oracle.h"

// The link's scale is already in eta. `precision` may be NULL.
typedef struct oracle_family {
    double (*log_density)(double y, double eta, const gfold_sdm_shape *shape);
    double (*mean)(double eta, const gfold_sdm_shape *shape);
    double (*precision)(double y, const gfold_sdm_shape *shape);
} oracle_family;

static double logistic(double eta) {
    return 1 / (1 + exp(-eta));
}

static double log_beta(double a, double b) {
    return lgamma(a) + lgamma(b) - lgamma(a + b);
}

static double log_choose(double n, double k) {
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

static double logistic_mean(double eta, const gfold_sdm_shape *unused) {
    (void)unused;
    return logistic(eta);
}

static double exponential_mean(double eta, const gfold_sdm_shape *unused) {
    (void)unused;
    return exp(eta);
}

static double identity_mean(double eta, const gfold_sdm_shape *unused) {
    (void)unused;
    return eta;
}

static double binomial(double y, double eta, const gfold_sdm_shape *unused) {
    (void)unused;
    return -log1p(exp((1 - 2 * y) * eta));
}

static double poisson(double y, double eta, const gfold_sdm_shape *unused) {
    (void)unused;
    return y * eta - exp(eta) - lgamma(y + 1);
}

static double poisson_precision(double y, const gfold_sdm_shape *unused) {
    (void)unused;
    return fmax(y, 0);
}

static double nbinom(double y, double eta, const gfold_sdm_shape *shape) {
    const double size = shape->dispersion;
    return lgamma(y + size) - lgamma(size) - lgamma(y + 1) + size * log(size) + y * eta -
           (y + size) * log(size + exp(eta));
}

static double gaussian(double y, double eta, const gfold_sdm_shape *shape) {
    return -pow((y - eta) / shape->dispersion, 2) / 2 - log(shape->dispersion * sqrt(2 * GFOLD_PI));
}

static double gaussian_precision(double y, const gfold_sdm_shape *shape) {
    (void)y;
    return pow(shape->dispersion, -2);
}

// The probability of a class above the one of this rank.
static double above(double rank, double eta, const gfold_sdm_shape *shape) {
    for (size_t gap = 0; (double)gap < rank && gap < shape->count; gap++) {
        eta -= exp(shape->rows[gap]);
    }
    return rank < 0 ? 1 : rank > (double)shape->count ? 0 : logistic(eta);
}

static double ordinal(double y, double eta, const gfold_sdm_shape *shape) {
    const double rank = y - shape->lowest_class;
    return log(above(rank - 1, eta, shape) - above(rank, eta, shape));
}

static double ordinal_mean(double eta, const gfold_sdm_shape *shape) {
    double mean = shape->lowest_class;
    for (size_t rank = 0; rank <= shape->count; rank++) {
        mean += above((double)rank, eta, shape);
    }
    return mean;
}

static double zinb(double y, double eta, const gfold_sdm_shape *shape) {
    const double extra = logistic(shape->rows[0]), counted = log1p(-extra) + nbinom(y, eta, shape);
    return y > 0 ? counted : log(extra + exp(counted));
}

static double zinb_mean(double eta, const gfold_sdm_shape *shape) {
    return logistic(-shape->rows[0]) * exp(eta);
}

static double binomial_trials(double y, double eta, const gfold_sdm_shape *shape) {
    return log_choose(shape->trials, y) + y * binomial(1, eta, shape) +
           (shape->trials - y) * binomial(0, eta, shape);
}

static double beta_binomial(double y, double eta, const gfold_sdm_shape *shape) {
    const double a = shape->dispersion * logistic(eta), b = shape->dispersion * logistic(-eta);
    return log_choose(shape->trials, y) + log_beta(a + y, b + shape->trials - y) - log_beta(a, b);
}

static double trials_mean(double eta, const gfold_sdm_shape *shape) {
    return shape->trials * logistic(eta);
}

// Full cover has the probability of the last half percent, where y^(a - 1) hardly changes.
static double beta(double y, double eta, const gfold_sdm_shape *shape) {
    const double a = shape->dispersion * logistic(eta), b = shape->dispersion * logistic(-eta);
    const double full = 0.995F;
    return (y < 1 ? (a - 1) * log(y) + (b - 1) * log1p(-y) : a * log(full) + b * log1p(-full) - log(b)) -
           log_beta(a, b);
}

static double gamma_density(double y, double eta, const gfold_sdm_shape *shape) {
    const double k = shape->dispersion;
    return k * (log(k) - eta) + (k - 1) * log(y) - k * y * exp(-eta) - lgamma(k);
}

static const oracle_family FAMILIES[] = {
    [GFOLD_SDM_BINOMIAL] = {binomial, logistic_mean, NULL},
    [GFOLD_SDM_POISSON] = {poisson, exponential_mean, poisson_precision},
    [GFOLD_SDM_NBINOM] = {nbinom, exponential_mean, NULL},
    [GFOLD_SDM_GAUSSIAN] = {gaussian, identity_mean, gaussian_precision},
    [GFOLD_SDM_ORDINAL] = {ordinal, ordinal_mean, NULL},
    [GFOLD_SDM_ZINB] = {zinb, zinb_mean, NULL},
    [GFOLD_SDM_BINOMIAL_TRIALS] = {binomial_trials, trials_mean, NULL},
    [GFOLD_SDM_BETA_BINOMIAL] = {beta_binomial, trials_mean, NULL},
    [GFOLD_SDM_BETA] = {beta, logistic_mean, NULL},
    [GFOLD_SDM_GAMMA] = {gamma_density, exponential_mean, NULL},
};

static const oracle_family *family_of(const gfold_sdm_options *options) {
    if ((size_t)options->family >= GFOLD_COUNT_OF(FAMILIES) || FAMILIES[options->family].mean == NULL) {
        test_fail(__FILE__, __LINE__, "the %s family has no oracle; add a row to FAMILIES",
                  gfold_sdm_family_describe(options->family)->name);
    }
    return &FAMILIES[options->family];
}

static double scale_of(const gfold_sdm_options *options) {
    return gfold_sdm_family_describe(options->family)->has_links && options->link == GFOLD_SDM_PROBIT
               ? 1.70169
               : 1;
}

double oracle_log_density(const gfold_sdm_options *options, double y, double eta,
                          const gfold_sdm_shape *shape) {
    return isnan(y) ? 0 : family_of(options)->log_density(y, scale_of(options) * eta, shape);
}

double oracle_mean(const gfold_sdm_options *options, double eta, const gfold_sdm_shape *shape) {
    return family_of(options)->mean(scale_of(options) * eta, shape);
}

double oracle_precision(const gfold_sdm_options *options, double y, const gfold_sdm_shape *shape) {
    return family_of(options)->precision != NULL ? family_of(options)->precision(y, shape) : 0;
}
