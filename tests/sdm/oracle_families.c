// Each response family by its textbook definition. The tests run over the library's families, and fail for
// one that has no row here.
#include "core/memory.h"
#include "sdm/oracle.h"

// The link's scale is already in eta. `precision` may be NULL.
typedef struct oracle_family {
    double (*log_density)(double y, double eta, double dispersion);
    double (*mean)(double eta);
    double (*precision)(double y, double dispersion);
} oracle_family;

static double logistic(double eta) {
    return 1 / (1 + exp(-eta));
}

static double identity(double eta) {
    return eta;
}

static double binomial(double y, double eta, double unused) {
    (void)unused;
    return -log1p(exp((1 - 2 * y) * eta));
}

static double poisson(double y, double eta, double unused) {
    (void)unused;
    return y * eta - exp(eta) - lgamma(y + 1);
}

static double poisson_precision(double y, double unused) {
    (void)unused;
    return fmax(y, 0);
}

static double nbinom(double y, double eta, double size) {
    return lgamma(y + size) - lgamma(size) - lgamma(y + 1) + size * log(size) + y * eta -
           (y + size) * log(size + exp(eta));
}

static double gaussian(double y, double eta, double deviation) {
    return -pow((y - eta) / deviation, 2) / 2 - log(deviation * sqrt(2 * GFOLD_PI));
}

static double gaussian_precision(double y, double deviation) {
    (void)y;
    return 1 / (deviation * deviation);
}

static const oracle_family FAMILIES[] = {
    [GFOLD_SDM_BINOMIAL] = {binomial, logistic, NULL},
    [GFOLD_SDM_POISSON] = {poisson, exp, poisson_precision},
    [GFOLD_SDM_NBINOM] = {nbinom, exp, NULL},
    [GFOLD_SDM_GAUSSIAN] = {gaussian, identity, gaussian_precision},
};

static const oracle_family *family_of(const gfold_sdm_options *options) {
    if ((size_t)options->family >= GFOLD_COUNT_OF(FAMILIES)) {
        test_fail(__FILE__, __LINE__, "the %s family has no oracle; add a row to FAMILIES",
                  gfold_sdm_family_describe(options->family)->name);
    }
    return &FAMILIES[options->family];
}

static double scale_of(const gfold_sdm_options *options) {
    return family_of(options)->mean == logistic && options->link == GFOLD_SDM_PROBIT ? 1.70169 : 1;
}

double oracle_log_density(const gfold_sdm_options *options, double y, double eta, double dispersion) {
    return isnan(y) ? 0 : family_of(options)->log_density(y, scale_of(options) * eta, dispersion);
}

double oracle_mean(const gfold_sdm_options *options, double eta) {
    return family_of(options)->mean(scale_of(options) * eta);
}

double oracle_precision(const gfold_sdm_options *options, double y, double dispersion) {
    return family_of(options)->precision != NULL ? family_of(options)->precision(y, dispersion) : 0;
}
