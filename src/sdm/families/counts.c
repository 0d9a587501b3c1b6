#include "sdm/families/counts.h"

#define LARGEST_LOG_MEAN 60.0

double gfold_sdm_count_intercept(double count, double mean) {
    return log((count * mean + GFOLD_SDM_HALF) / (count + GFOLD_SDM_HALF));
}

// As if the species' overdispersion were that of a size of 1.
double gfold_sdm_count_information(double intercept, double link_scale) {
    (void)link_scale;
    const double mean = exp(intercept);
    return mean / (1 + mean);
}

// The associations of counts are those of the latent term alone.
double gfold_sdm_count_variance(gfold_sdm_link link, double dispersion) {
    (void)link, (void)dispersion;
    return 0;
}

gfold_sdm_null_fit gfold_sdm_fit_counts(gfold_sdm_null_sample seen) {
    double exposure = 0;
    for (size_t i = 0; i < seen.count; i++) {
        exposure += seen.responses[i].exposure;
    }
    return (gfold_sdm_null_fit){
        .intercept = log((gfold_sdm_null_total(seen) + GFOLD_SDM_HALF) / (seen.count > 0 ? exposure : 1))};
}

double gfold_sdm_count_loss(double y, double eta) {
    return y > 0 ? gfold_log_gamma(y + 1) - y * eta : 0;
}

double gfold_sdm_count_mean(double eta) {
    return exp(fmin(eta, LARGEST_LOG_MEAN));
}
