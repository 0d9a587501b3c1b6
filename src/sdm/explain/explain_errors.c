// Standard errors. For species j, the other species at a site say that its latent term L_j z has a mean and a
// variance v. Given that, the species is a regression of its own, on the covariates and on the factors'
// means, whose information I covers its coefficients and its loadings together. What the others explain of
// the latent term is as uncertain as a regression of z on X makes it, so
//
//     Var(b_j) = [I^-1]_bb + (|L_j|^2 - mean v) (X'X)^-1
//
// For Gaussian responses with known loadings this is exact. A prior that the species share has shrunk the
// estimates, so its precision joins I, and the errors are then posterior standard deviations.
//
// Two species share that regression of z on X, so Cov(b_j, b_k) = s_j s_k L_j L_k' (X'X)^-1. Here s is 1,
// unless a prior has left a species less variance than that would account for.
//
// A hierarchical model has its posterior covariances from the marginal fit, which allow for the random
// effects and for what the other species say. Only what the loadings and any shapes add to [I^-1]_bb then
// joins them. With shapes, I is the sum of the products of the scores of responses drawn from the model.
#include "core/normal.h"
#include "core/progress.h"
#include "sdm/algebra/regressors.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/explain/stored_errors.h"
#include "sdm/model/options.h"
#include <lapacke.h>
#include <math.h>

// A unit normal prior stands in where the data says nothing of a loading or a shape.
#define LOADING_PRECISION 1.0
// For the scores of shapes.
#define DIFFERENCE 1e-5
#define LEAST_SCORE 1e-9

// Information is held for a block of species at a time, and each block takes a pass over the sites. A block
// has room for this many numbers, 32 MiB, or for 4 rows of every species' matrix, which bounds the passes.
#define INFORMATION_ROOM ((size_t)1 << 22U)
#define ROWS_OF_ROOM 4

typedef struct analysis {
    const gfold_sdm_options *options;
    size_t sites, species, factors;
    gfold_regressors regressors;
    size_t order; // of a species' information: the regressors, the factors, then the shapes
    gfold_sdm_shape *shapes;
    size_t shape_count;
    const double *trials;

    double *loadings, *units;
    double *prior;                  // its precision, over the regressors; NULL without one
    size_t first, end;              // the block of species
    double *information;            // for each of those, the lower triangle, row by row
    double *unexplained, *observed; // for each species: the sum of v, and its number of terms
    double *covariance;             // factors x factors: of z at one site
    double *joint;                  // NULL, or the covariance of all the coefficients
    double *shares, *solved;        // for that: s of each species, and scratch of width x order
    double *row, *direction;        // scratch: order, and factors
    gfold_sdm_stored_errors stored; // of a hierarchical model
} analysis;

// The model at a chunk of sites.
typedef struct chunk {
    uint32_t *sites;
    float *mu, *score, *curvature, *factors;
} chunk;

// Laplace's approximation, (I + L' W L)^-1. False where the curvatures are not finite.
static bool invert_precision(analysis *a, const float *curvature) {
    const size_t n = a->factors;
    for (size_t d = 0; d < n * n; d++) {
        a->covariance[d] = d % (n + 1) == 0;
    }
    for (size_t j = 0; j < a->species; j++) {
        const double *loadings = &a->loadings[j * n];
        for (size_t d = 0; d < n; d++) {
            for (size_t e = 0; e <= d; e++) {
                a->covariance[d * n + e] += curvature[j] * loadings[d] * loadings[e];
            }
        }
    }
    if (n > 0 &&
        (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (lapack_int)n, a->covariance, (lapack_int)n) != 0 ||
         LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', (lapack_int)n, a->covariance, (lapack_int)n) != 0)) {
        return false;
    }
    for (size_t d = 0; d < n; d++) {
        for (size_t e = 0; e < d; e++) {
            a->covariance[e * n + d] = a->covariance[d * n + e];
        }
    }
    return true;
}

// A loading moves the response through the factor's mean, and also by widening v. This is the multiple of
// Cov(z) L_j to add to E[z] for the two together; `kept` is 1 / (1 + curvature v).
static double widening(const analysis *a, double eta, double score, double variance, double kept) {
    const gfold_sdm_inverse_link inverse_link = gfold_sdm_family_of(a->options)->inverse_link;
    if (inverse_link != GFOLD_SDM_LOGISTIC) {
        return inverse_link == GFOLD_SDM_EXPONENTIAL; // the mean of a count grows as exp(v / 2)
    }
    // P(present) is close to Phi(eta / sqrt(own + v)), at the eta that leaves this response out.
    const double own = pow(GFOLD_SDM_PROBIT_SCALE / gfold_sdm_link_scale(a->options), 2);
    return -(score + (eta - variance * score) / (own + variance)) / kept;
}

// Fills the shapes' part of the row, as multiples of the score in eta, and gives the square of that.
static double draw_scores(const analysis *a, size_t j, size_t site, double eta) {
    const gfold_sdm_family_descriptor *family = gfold_sdm_family_of(a->options);
    const double scale = gfold_sdm_link_scale(a->options), x = scale * eta;
    gfold_random random = {gfold_random_key(a->options->seed, "sdm scores of shapes", (int)j, 0),
                           (uint64_t)site << 32U};
    gfold_sdm_shape shape = a->shapes[j];
    shape.trials = a->trials != NULL ? a->trials[site] : 1;
    const double y = family->draw(&random, x, &shape), loss = family->loss(y, x, &shape);
    const double difference = scale * (family->loss(y, x + DIFFERENCE, &shape) - loss) / DIFFERENCE;
    const double score = fabs(difference) > LEAST_SCORE ? difference : LEAST_SCORE;
    for (size_t parameter = 0; parameter < a->shape_count; parameter++) {
        gfold_sdm_shift_shape(&shape, parameter, DIFFERENCE);
        a->row[a->order - a->shape_count + parameter] =
            (family->loss(y, x, &shape) - loss) / DIFFERENCE / score;
        gfold_sdm_shift_shape(&shape, parameter, -DIFFERENCE);
    }
    return score * score;
}

static void add_response(analysis *a, size_t j, const chunk *at, size_t site) {
    const size_t n = a->factors;
    const size_t cell = site * a->species + j;
    const double *loadings = &a->loadings[j * n];
    double *latent = a->row + a->regressors.rank;
    for (size_t d = 0; d < n; d++) {
        a->direction[d] = gfold_dot(&a->covariance[d * n], loadings, n);
        latent[d] = at->factors[site * n + d];
    }
    const double spread = gfold_dot(a->direction, loadings, n);
    const double kept = fmax(1 - at->curvature[cell] * spread, 1e-12);
    const double variance = spread / kept;
    const double eta = at->mu[cell] + gfold_dot(latent, loadings, n),
                 shift = widening(a, eta, at->score[cell], variance, kept);
    const double curvature =
        a->shape_count > 0 ? draw_scores(a, j, at->sites[site], eta) : at->curvature[cell];
    for (size_t d = 0; d < n; d++) {
        latent[d] += shift * a->direction[d];
    }
    double *information = &a->information[(j - a->first) * gfold_triangle(a->order)];
    for (size_t r = 0; r < a->order; information += ++r) {
        const double weighted = curvature * kept * a->row[r];
        for (size_t c = 0; c <= r; c++) {
            information[c] += weighted * a->row[c];
        }
    }
    a->unexplained[j] += variance;
    a->observed[j]++;
}

static gfold_status add_site(analysis *a, const chunk *at, size_t site) {
    const float *curvature = &at->curvature[site * a->species];
    if (!invert_precision(a, curvature)) {
        return GFOLD_FAIL(GFOLD_ERROR_DIVERGED,
                          "the likelihood of site %u has no finite curvature; fit the model again with a "
                          "lower learning rate",
                          at->sites[site] + 1);
    }
    for (size_t k = 0; k < a->regressors.rank; k++) {
        a->row[k] = a->regressors.basis[k * a->sites + at->sites[site]];
    }
    for (size_t j = a->first; j < a->end; j++) {
        if (curvature[j] > 0) {
            add_response(a, j, at, site);
        }
    }
    return GFOLD_OK;
}

static gfold_status gather(analysis *a, gfold_sdm_model *model, const gfold_sdm_data *data,
                           const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    const size_t most =
        GFOLD_MIN(a->sites, gfold_divide_up(GFOLD_EXPLAIN_CELLS, GFOLD_MAX(a->species + a->factors, 1)));
    chunk at = {0};
    GFOLD_TRY(GFOLD_NEW(at.sites, most));
    GFOLD_TRY(GFOLD_NEW(at.mu, most * (3 * a->species + a->factors)));
    at.score = at.mu + most * a->species;
    at.curvature = at.score + most * a->species;
    at.factors = at.curvature + most * a->species;
    for (size_t first = 0; first < a->sites; first += most) {
        const size_t count = GFOLD_MIN(most, a->sites - first);
        for (size_t i = 0; i < count; i++) {
            at.sites[i] = (uint32_t)(first + i);
        }
        GFOLD_TRY(gfold_sdm_predict(model, data, GFOLD_SDM_LINK, at.sites, count, at.mu));
        GFOLD_TRY(gfold_sdm_infer(
            model, data, at.sites, count, observer,
            &(gfold_sdm_posterior){.score = at.score, .curvature = at.curvature, .factors = at.factors}));
        for (size_t i = 0; i < count; i++) {
            GFOLD_TRY(add_site(a, &at, i));
            GFOLD_TRY(gfold_report(observer, (gfold_progress){.unit = "site",
                                                              .done = (int64_t)(first + i + 1),
                                                              .total = (int64_t)a->sites,
                                                              .loss = NAN}));
        }
    }
done:
    free(at.mu);
    free(at.sites);
    return status;
}

// The prior is on the marginal coefficients, which for presences are smaller than the model's.
static void add_prior(const analysis *a, size_t j, double *information) {
    const double *loadings = &a->loadings[j * a->factors];
    const double latent = pow(gfold_sdm_link_scale(a->options) / GFOLD_SDM_PROBIT_SCALE, 2) *
                          gfold_dot(loadings, loadings, a->factors);
    const double variance = gfold_sdm_family_of(a->options)->inverse_link == GFOLD_SDM_LOGISTIC
                                ? 1 + latent
                                : a->units[j] * a->units[j];
    for (size_t r = 0; a->prior != NULL && r < a->regressors.rank; r++) {
        for (size_t c = 0; c <= r; c++) {
            *information++ += a->prior[r * a->regressors.rank + c] / variance;
        }
    }
}

// A multiple of (X'X)^-1 that [I^-1]_bb exceeds, by Gershgorin's bound on the largest eigenvalue of I_bb.
static double least_variance(const analysis *a, const double *information) {
    double largest = 0;
    for (size_t r = 0; r < a->regressors.rank; r++) {
        double sum = 0;
        for (size_t c = 0; c < a->regressors.rank; c++) {
            sum += fabs(information[gfold_triangle(GFOLD_MAX(r, c)) + GFOLD_MIN(r, c)]);
        }
        largest = fmax(largest, sum);
    }
    return (double)a->sites / largest;
}

// An element of (X'X)^-1.
static double design_covariance(const analysis *a, size_t c, size_t other) {
    double sum = 0;
    for (size_t k = 0; k < a->regressors.rank; k++) {
        const double *map = &a->regressors.map[k * a->regressors.width];
        sum += map[c] * map[other];
    }
    return sum / (double)a->sites;
}

// The covariance of two of a species' coefficients, beside what its information gives.
static double own_part(const analysis *a, double explained, size_t c, size_t other) {
    return a->stored.covariance != NULL ? a->stored.covariance[c * a->regressors.width + other]
                                        : explained * design_covariance(a, c, other);
}

// Species j with itself, and with those before it.
static void fill_joint(analysis *a, size_t j, double explained, const gfold_sdm_estimate *all) {
    const size_t width = a->regressors.width;
    const size_t count = a->species * width;
    for (size_t c = 0; c < width; c++) {
        for (size_t other = 0; other < width; other++) {
            const double design = design_covariance(a, c, other);
            for (size_t k = 0; k <= j; k++) {
                const size_t row = j * width + c, column = k * width + other;
                const double value =
                    k == j ? gfold_dot(&a->solved[c * a->order], &a->solved[other * a->order], a->order) +
                                 own_part(a, explained, c, other)
                           : a->shares[j] * a->shares[k] * design *
                                 gfold_dot(&a->loadings[j * a->factors], &a->loadings[k * a->factors],
                                           a->factors);
                a->joint[row * count + column] = a->joint[column * count + row] =
                    isnan(all[row].error + all[column].error) ? NAN : value;
            }
        }
    }
}

// With I = U'U, the variance of t'b is |U'^-1 t|^2.
static void finish_species(analysis *a, size_t j, const double *coefficients, gfold_sdm_estimate *all) {
    const gfold_regressors *regressors = &a->regressors;
    gfold_sdm_estimate *estimates = &all[j * regressors->width];
    const lapack_int order = (lapack_int)a->order;
    const double *loadings = &a->loadings[j * a->factors];
    double *information = &a->information[(j - a->first) * gfold_triangle(a->order)];
    for (size_t r = regressors->rank; r < a->order; r++) {
        information[gfold_triangle(r) + r] += LOADING_PRECISION;
    }
    add_prior(a, j, information);
    const double least = a->joint != NULL ? least_variance(a, information) : 0;
    const bool stored = a->stored.covariance != NULL;
    if (stored) {
        gfold_sdm_stored_errors_select(&a->stored, j);
    }
    const bool informed =
        (a->observed[j] > 0 || stored) && LAPACKE_dpptrf_work(LAPACK_COL_MAJOR, 'U', order, information) == 0;
    const double explained =
        informed && a->observed[j] > 0
            ? fmax(gfold_dot(loadings, loadings, a->factors) - a->unexplained[j] / a->observed[j], 0)
            : 0;
    for (size_t c = 0; c < regressors->width; c++) {
        estimates[c] = (gfold_sdm_estimate){coefficients[c], NAN, NAN, NAN};
        if (!informed || !regressors->estimable[c]) {
            continue;
        }
        for (size_t k = 0; k < a->order; k++) {
            a->row[k] = k < regressors->rank ? regressors->map[k * regressors->width + c] : 0;
        }
        LAPACKE_dtptrs_work(LAPACK_COL_MAJOR, 'U', 'T', 'N', order, 1, information, a->row, order);
        memset(a->row, 0, a->stored.covariance != NULL ? regressors->rank * sizeof *a->row : 0);
        estimates[c].error = sqrt(gfold_dot(a->row, a->row, a->order) + own_part(a, explained, c, c));
        estimates[c].z = estimates[c].value / estimates[c].error;
        estimates[c].p = 2 * gfold_normal_below(-fabs(estimates[c].z));
        if (a->joint != NULL) {
            memcpy(&a->solved[c * a->order], a->row, a->order * sizeof *a->row);
        }
    }
    if (a->joint != NULL) {
        a->shares[j] = sqrt(fmin(1, (explained + least) / gfold_dot(loadings, loadings, a->factors)));
        fill_joint(a, j, explained, all);
    }
}

gfold_status gfold_sdm_estimates_within(size_t room, gfold_sdm_model *model, const gfold_sdm_data *data,
                                        const gfold_observer *observer, gfold_sdm_estimate *estimates,
                                        double *covariance) {
    GFOLD_REQUIRE(estimates != NULL);
    gfold_sdm_info info;
    GFOLD_CHECK(gfold_sdm_explain_begin(model, data, &info));
    gfold_status status = GFOLD_OK;
    analysis a = {.options = gfold_sdm_model_options(model),
                  .sites = gfold_sdm_data_sites(data),
                  .species = info.species,
                  .factors = info.factors};
    double *coefficients = NULL;
    GFOLD_TRY(gfold_regressors_find(gfold_sdm_data_survey(data), &info, a.options->intercept, &a.regressors));
    const size_t width = a.regressors.width;
    if (a.factors > 0 && gfold_sdm_family_of(a.options)->caveat_with_factors != NULL) {
        gfold_warn(observer, "approximate-intervals", "%s",
                   gfold_sdm_family_of(a.options)->caveat_with_factors);
    }
    a.shape_count = model->layout.shape_rows + (GFOLD_SDM_FAMILY_IS(POOLED, a.options->family) &&
                                                gfold_sdm_has_dispersions(gfold_sdm_family_of(a.options)));
    a.trials = data->survey.trials;
    a.order = a.regressors.rank + a.factors + a.shape_count;
    GFOLD_TRY(a.shape_count > 0 ? gfold_sdm_read_shapes(model, &a.shapes) : GFOLD_OK);
    GFOLD_TRY(GFOLD_NEW(coefficients, a.species * width));
    const size_t each = GFOLD_MAX(gfold_triangle(a.order), 1);
    const size_t passes =
        gfold_divide_up(gfold_product(a.species, each), GFOLD_MAX(room, ROWS_OF_ROOM * a.species * a.order));
    const size_t block = gfold_divide_up(a.species, passes);
    GFOLD_TRY(GFOLD_NEW(a.information, gfold_product(block, each)));
    GFOLD_TRY(GFOLD_NEW(a.loadings, (a.species + a.factors + 1) * a.factors + 2 * a.species + a.order));
    a.covariance = a.loadings + a.species * a.factors;
    a.direction = a.covariance + a.factors * a.factors;
    a.unexplained = a.direction + a.factors;
    a.observed = a.unexplained + a.species;
    a.row = a.observed + a.species;
    if (covariance != NULL) {
        GFOLD_TRY(GFOLD_NEW(a.shares, a.species + width * a.order));
        a.solved = a.shares + a.species;
        a.joint = covariance;
    }
    GFOLD_TRY(gfold_sdm_model_coefficients(model, coefficients));
    GFOLD_TRY(gfold_sdm_model_read(model, "loadings", a.loadings));
    GFOLD_TRY(GFOLD_NEW(a.units, a.species));
    GFOLD_TRY(gfold_sdm_model_read(model, "units", a.units));
    GFOLD_TRY(info.shares_prior ? gfold_regressors_prior(&a.regressors, model, data, &a.prior) : GFOLD_OK);
    GFOLD_TRY(model->layout.hierarchical ? gfold_sdm_stored_errors_create(&a.stored, model, data) : GFOLD_OK);
    for (a.first = 0; a.first < a.species; a.first = a.end) {
        a.end = GFOLD_MIN(a.first + block, a.species);
        memset(a.information, 0, block * each * sizeof *a.information);
        GFOLD_TRY(gather(&a, model, data, observer));
        for (size_t j = a.first; j < a.end; j++) {
            finish_species(&a, j, &coefficients[j * width], estimates);
        }
    }
done:
    free(a.loadings);
    free(a.shares);
    free(a.units);
    free(a.shapes);
    free(a.prior);
    free(a.information);
    free(coefficients);
    gfold_regressors_clear(&a.regressors);
    gfold_sdm_stored_errors_release(&a.stored);
    return status;
}

gfold_status gfold_sdm_estimates(gfold_sdm_model *model, const gfold_sdm_data *data,
                                 const gfold_observer *observer, gfold_sdm_estimate *estimates) {
    return gfold_sdm_estimates_within(INFORMATION_ROOM, model, data, observer, estimates, NULL);
}

gfold_status gfold_sdm_covariance(gfold_sdm_model *model, const gfold_sdm_data *data,
                                  const gfold_observer *observer, gfold_sdm_estimate *estimates,
                                  double *covariance) {
    GFOLD_REQUIRE(covariance != NULL);
    return gfold_sdm_estimates_within(INFORMATION_ROOM, model, data, observer, estimates, covariance);
}
