#include "sdm/oracle.h"

#include <stdio.h>

#define WIDEST 32
#define MOST_PAIRED 20

static double activate(gfold_sdm_activation activation, double x) {
    switch (activation) {
    case GFOLD_SDM_SELU:
        return 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * expm1(x));
    case GFOLD_SDM_RELU:
        return fmax(x, 0);
    case GFOLD_SDM_LEAKY_RELU:
        return fmax(x, 0.01 * x);
    case GFOLD_SDM_TANH:
        return tanh(x);
    default:
        return 1 / (1 + exp(-x));
    }
}

// Layer 0 stands for the arrays without a number.
static const gfold_sdm_array *term_array(const sdm_snapshot *model, const char *term, const char *what,
                                         int layer) {
    char name[32];
    snprintf(name, sizeof name, layer > 0 ? "%s_%s_%d" : "%s_%s", term, what, layer);
    return sdm_array(model, name);
}

static void add_product(const gfold_sdm_array *weights, const double *inputs, double *sums) {
    for (size_t row = 0; row < weights->rows; row++) {
        for (size_t column = 0; column < weights->columns; column++) {
            sums[row] += weights->values[row * weights->columns + column] * inputs[column];
        }
    }
}

static void add_term(const sdm_snapshot *model, const char *term, gfold_sdm_activation activation,
                     const double *x, double *mu) {
    double inputs[WIDEST] = {0};
    const gfold_sdm_array *centres = term_array(model, term, "centres", 0), *weights = NULL;
    for (size_t column = 0; column < centres->rows; column++) {
        inputs[column] =
            (x[column] - centres->values[column]) * term_array(model, term, "scales", 0)->values[column];
    }
    for (int layer = 1; (weights = term_array(model, term, "weights", layer)) != NULL; layer++) {
        double sums[WIDEST] = {0};
        add_product(weights, inputs, sums);
        for (size_t unit = 0; unit < weights->rows; unit++) {
            inputs[unit] =
                activate(activation, sums[unit] + term_array(model, term, "biases", layer)->values[unit]);
        }
    }
    add_product(term_array(model, term, "weights", 0), inputs, mu);
}

void oracle_means(const sdm_snapshot *model, const sdm_survey *survey, size_t site, double *mu) {
    const gfold_sdm_survey *numbers = &survey->numbers;
    for (size_t j = 0; j < numbers->species; j++) {
        mu[j] = sdm_values(model, "intercepts")[j] + numbers->offsets[site];
    }
    add_term(model, "env", model->options.env.activation, numbers->env + site * numbers->env_columns, mu);
    add_term(model, "space", model->options.space.activation, numbers->space + site * numbers->space_columns,
             mu);
}

double oracle_site_log_likelihood(const sdm_snapshot *model, const sdm_survey *survey, size_t site) {
    const size_t species = survey->numbers.species, factors = sdm_array(model, "loadings")->columns;
    const double *loadings = sdm_values(model, "loadings");
    const double step = 0.4;
    const int reach[2] = {factors > 0 ? 13 : 0, factors > 1 ? 13 : 0};
    double mu[ORACLE_MOST_SPECIES] = {0}, sum = 0, total = 0;
    static gfold_sdm_shape shapes[ORACLE_MOST_SPECIES];
    for (size_t j = 0; j < species; j++) {
        shapes[j] = sdm_shape(model, j);
    }
    oracle_means(model, survey, site, mu);
    for (int first = -reach[0]; first <= reach[0]; first++) {
        for (int second = -reach[1]; second <= reach[1]; second++) {
            const double z[2] = {step * first, step * second}, log_prior = -(z[0] * z[0] + z[1] * z[1]) / 2;
            double fit = 0;
            for (size_t j = 0; j < species; j++) {
                const double eta = mu[j] + (factors > 0 ? loadings[j * factors] * z[0] : 0) +
                                   (factors > 1 ? loadings[j * factors + 1] * z[1] : 0);
                fit += oracle_log_density(&model->options, survey->responses[site * species + j], eta,
                                          &shapes[j]);
            }
            sum += exp(log_prior + fit);
            total += exp(log_prior);
        }
    }
    return log(sum / total);
}

static double elastic(const double *values, size_t count, double l1, double l2) {
    double sum = 0;
    for (size_t index = 0; index < count; index++) {
        sum += l1 * fabs(values[index]) + l2 * values[index] * values[index];
    }
    return sum;
}

static double penalise_term(const sdm_snapshot *model, const char *name, const gfold_sdm_term *term) {
    double sum = 0;
    const gfold_sdm_array *weights = NULL;
    for (int layer = 0; (weights = term_array(model, name, "weights", layer)) != NULL; layer++) {
        sum += elastic(weights->values, weights->rows * weights->columns, term->l1,
                       term->l2 + model->options.weight_decay / 2);
    }
    return sum;
}

// (I + L L')^-1, by adding one factor at a time with the Sherman-Morrison formula.
static void invert_covariance(const gfold_sdm_array *loadings, double *inverse) {
    const size_t species = loadings->rows;
    for (size_t j = 0; j < species; j++) {
        inverse[j * species + j] = 1;
    }
    for (size_t d = 0; d < loadings->columns; d++) {
        double image[MOST_PAIRED] = {0}, denominator = 1;
        for (size_t at = 0; at < species * species; at++) {
            image[at / species] += inverse[at] * loadings->values[at % species * loadings->columns + d];
        }
        for (size_t j = 0; j < species; j++) {
            denominator += image[j] * loadings->values[j * loadings->columns + d];
        }
        for (size_t at = 0; at < species * species; at++) {
            inverse[at] -= image[at / species] * image[at % species] / denominator;
        }
    }
}

static double penalise_associations(const gfold_sdm_options *options, const gfold_sdm_array *loadings) {
    const size_t species = loadings->rows, factors = loadings->columns;
    const gfold_sdm_assoc_target target = options->assoc_target;
    if (target == GFOLD_SDM_LOADINGS) {
        return elastic(loadings->values, species * factors, options->assoc_l1, options->assoc_l2);
    }
    double matrix[MOST_PAIRED * MOST_PAIRED] = {0};
    if (target == GFOLD_SDM_INVERSE || target == GFOLD_SDM_INVERSE_OFF_DIAGONAL) {
        invert_covariance(loadings, matrix);
    } else {
        for (size_t j = 0; j < species; j++) {
            add_product(loadings, loadings->values + j * factors, matrix + j * species);
        }
    }
    for (size_t j = 0;
         (target == GFOLD_SDM_OFF_DIAGONAL || target == GFOLD_SDM_INVERSE_OFF_DIAGONAL) && j < species; j++) {
        matrix[j * species + j] = 0;
    }
    return elastic(matrix, species * species, options->assoc_l1, options->assoc_l2);
}

double oracle_penalty(const sdm_snapshot *model) {
    const gfold_sdm_options *options = &model->options;
    const gfold_sdm_array *loadings = sdm_array(model, "loadings");
    return penalise_term(model, "env", &options->env) + penalise_term(model, "space", &options->space) +
           penalise_associations(options, loadings) +
           elastic(loadings->values, loadings->rows * loadings->columns, 0, options->weight_decay / 2);
}

double oracle_log_loss(const sdm_snapshot *model, const sdm_survey *survey, size_t site, size_t species) {
    const double y = survey->responses[site * survey->numbers.species + species];
    const size_t factors = sdm_array(model, "loadings")->columns;
    const gfold_sdm_shape shape = sdm_shape(model, species);
    double mu[ORACLE_MOST_SPECIES] = {0}, variance = 0;
    oracle_means(model, survey, site, mu);
    for (size_t d = 0; d < factors; d++) {
        variance += pow(sdm_values(model, "loadings")[species * factors + d], 2);
    }
    const double spread = sqrt(variance);
    // A surprising response puts the peak far out, and a precise one makes it narrow.
    double centre = 0, highest = -INFINITY, log_sum = -INFINITY;
    for (int node = -2000; node <= 2000; node++) {
        const double z = 0.1 * node;
        const double term =
            oracle_log_density(&model->options, y, mu[species] + spread * z, &shape) - z * z / 2;
        // Far out, a mean rounds to 0 or 1, where some densities are undefined.
        centre = isfinite(term) && term > highest ? z : centre;
        highest = isfinite(term) ? fmax(highest, term) : highest;
    }
    const double precision = oracle_precision(&model->options, y, &shape);
    const double step = fmin(0.01, 0.5 / sqrt(1 + precision * variance));
    for (int node = (int)(-8 / step); node * step < 8; node++) {
        const double z = centre + node * step;
        const double term =
            oracle_log_density(&model->options, y, mu[species] + spread * z, &shape) - z * z / 2;
        log_sum = isfinite(term) ? fmax(log_sum, term) + log1p(exp(-fabs(log_sum - term))) : log_sum;
    }
    return -log_sum - log(step / sqrt(2 * GFOLD_PI));
}
