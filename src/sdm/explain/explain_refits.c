// Anova and the bootstrap, as problems whose folds are refits.
#include "core/hash.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/sized.h"
#include "sdm/explain/explain.h"
#include "sdm/model/model.h"
#include <math.h>

typedef struct refit_problem {
    gfold_problem base;
    gfold_sdm_refits *refits;
    gfold_sdm_data *data;
} refit_problem;

static gfold_status create(gfold_sdm_model *model, const gfold_sdm_data *data, gfold_sdm_refits **refits) {
    gfold_sdm_info info;
    GFOLD_CHECK(gfold_sdm_explain_begin(model, data, &info));
    GFOLD_CHECK(GFOLD_NEW(*refits, 1));
    gfold_sdm_refits *made = *refits;
    made->options = *gfold_sdm_model_options(model);
    made->options.size = sizeof made->options;
    made->data_hash = gfold_sdm_data_hash(data);
    made->sites = gfold_sdm_data_sites(data);
    made->species = info.species;
    made->parts = (info.env_columns > 0 ? GFOLD_SDM_ENVIRONMENT : 0U) |
                  (info.factors > 0 ? GFOLD_SDM_ASSOCIATIONS : 0U) |
                  (info.space_columns > 0 ? GFOLD_SDM_SPACE : 0U);
    return GFOLD_OK;
}

void gfold_sdm_refits_destroy(gfold_sdm_refits *refits) {
    if (refits != NULL && gfold_references_drop(&refits->references)) {
        free(refits->finished);
        free(refits->rows);
        free(refits->observations);
        free(refits);
    }
}

// ---- Anova

// The task-th subset of the model's parts, in rising order; the last subset is the model itself.
static unsigned subset_of(unsigned parts, int task) {
    unsigned subset = 0;
    for (; task > 0; task--) {
        subset = (subset - parts) & parts;
    }
    return subset;
}

// Integrates the random effects out. The sites bear that equally.
static gfold_status charge_groups(const gfold_sdm_refits *refits, gfold_sdm_model *model, double *row) {
    double *costs = NULL;
    GFOLD_CHECK(GFOLD_NEW(costs, refits->species));
    const gfold_status status = gfold_sdm_model_read(model, "group_costs", costs);
    row[0] -= model->group_cost;
    for (size_t index = 0; index < refits->species + refits->sites; index++) {
        row[1 + index] -= index < refits->species ? costs[index] : model->group_cost / (double)refits->sites;
    }
    free(costs);
    return status;
}

static gfold_status score_subset(gfold_sdm_refits *refits, unsigned subset, gfold_sdm_model *model,
                                 const gfold_sdm_data *data, const gfold_observer *observer) {
    double *row = &refits->rows[subset * refits->row_length];
    gfold_sdm_score score;
    GFOLD_CHECK(gfold_sdm_log_likelihood(model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, observer, &score,
                                         sizeof score, row + 1 + refits->species, row + 1));
    row[0] = score.log_likelihood;
    refits->errors[subset] = score.error;
    for (gfold_sdm_model *part = model; part != NULL && part->layout.groups.groupings > 0;
         part = part->amounts) {
        GFOLD_CHECK(charge_groups(refits, part, row));
    }
    return GFOLD_OK;
}

// A missing response is one that has no residual.
static gfold_status count_observations(gfold_sdm_refits *refits, gfold_sdm_model *model,
                                       const gfold_sdm_data *data) {
    gfold_status status = GFOLD_OK;
    const size_t species = refits->species;
    const size_t most = GFOLD_MIN(refits->sites, gfold_divide_up(GFOLD_EXPLAIN_CELLS, species));
    uint32_t *sites = NULL;
    float *residuals = NULL;
    GFOLD_TRY(GFOLD_NEW(refits->observations, refits->row_length));
    GFOLD_TRY(GFOLD_NEW(sites, most));
    GFOLD_TRY(GFOLD_NEW(residuals, most * species));
    double *per_species = refits->observations + 1;
    double *per_site = per_species + species;
    for (size_t first = 0; first < refits->sites; first += most) {
        const size_t count = GFOLD_MIN(most, refits->sites - first);
        for (size_t i = 0; i < count; i++) {
            sites[i] = (uint32_t)(first + i);
        }
        GFOLD_TRY(gfold_sdm_predict(model, data, GFOLD_SDM_RESIDUAL, sites, count, residuals));
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; j < species; j++) {
                const bool observed = !isnan(residuals[i * species + j]);
                per_species[j] += observed;
                per_site[first + i] += observed;
            }
            refits->observations[0] += per_site[first + i] > 0;
        }
    }
done:
    free(residuals);
    free(sites);
    return status;
}

gfold_status gfold_sdm_anova_create(gfold_sdm_model *model, const gfold_sdm_data *data,
                                    const gfold_observer *observer, gfold_sdm_refits **refits) {
    GFOLD_REQUIRE(refits != NULL);
    *refits = NULL;
    gfold_status status = GFOLD_OK;
    gfold_sdm_refits *made = NULL;
    GFOLD_TRY(create(model, data, &made));
    made->is_anova = true;
    do {
        made->task_count++;
    } while (subset_of(made->parts, made->task_count) != made->parts);
    made->row_length = 1 + made->species + made->sites;
    GFOLD_TRY(GFOLD_NEW(made->finished, made->task_count));
    GFOLD_TRY(GFOLD_NEW(made->rows, GFOLD_SDM_PART_SETS * made->row_length));
    GFOLD_TRY(count_observations(made, model, data));
    GFOLD_TRY(score_subset(made, made->parts, model, data, observer));
    *refits = made;
    made = NULL;
done:
    gfold_sdm_refits_destroy(made);
    return status;
}

static gfold_status refit_subset(const refit_problem *problem, const gfold_task *task,
                                 gfold_sdm_model **model) {
    const unsigned subset = subset_of(problem->refits->parts, task->fold);
    const gfold_sdm_refit refit = {.without_env = !(subset & GFOLD_SDM_ENVIRONMENT),
                                   .without_space = !(subset & GFOLD_SDM_SPACE)};
    gfold_sdm_options options = *(const gfold_sdm_options *)task->options;
    options.factors = subset & GFOLD_SDM_ASSOCIATIONS ? options.factors : 0;
    options.intercept = options.intercept || refit.without_env;
    gfold_task reduced = *task;
    reduced.options = &options;
    GFOLD_CHECK(gfold_sdm_fit_task(problem->data, &reduced, &refit, model));
    return score_subset(problem->refits, subset, *model, problem->data, task->observer);
}

// What is lost without a set of parts is the sum of the gains that lie wholly within it, so inclusion and
// exclusion, one part at a time, leaves each gain alone.
static void partition(gfold_sdm_anova *anova) {
    const unsigned all = GFOLD_SDM_PART_SETS - 1;
    for (unsigned set = 0; set <= all; set++) {
        anova->gain[set] = anova->log_likelihood[all] - anova->log_likelihood[all & ~set];
    }
    for (unsigned part = 1; part <= all; part *= 2) {
        for (unsigned set = 0; set <= all; set++) {
            anova->gain[set] -= set & part ? anova->gain[set & ~part] : 0;
        }
    }
    for (unsigned set = 1; set <= all; set++) {
        const unsigned members = (set & 1U) + (set >> 1U & 1U) + (set >> 2U);
        for (unsigned part = 0; part < 3; part++) {
            anova->share[part] += set >> part & 1U ? anova->gain[set] / members : 0;
        }
    }
}

gfold_status gfold_sdm_anova_get(const gfold_sdm_refits *refits, gfold_sdm_scope scope, size_t index,
                                 gfold_sdm_anova *anova, size_t size) {
    GFOLD_REQUIRE(refits != NULL && refits->is_anova && (unsigned)scope <= GFOLD_SDM_PER_SITE &&
                  anova != NULL);
    const size_t counts[] = {1, refits->species, refits->sites};
    const size_t starts[] = {0, 1, 1 + refits->species};
    GFOLD_REQUIRE(index < counts[scope]);
    for (int task = 0; task < refits->task_count; task++) {
        if (!refits->finished[task]) {
            return GFOLD_FAIL(
                GFOLD_ERROR_DIVERGED,
                "one of anova's refits diverged or was not run; fit the model with a lower learning rate");
        }
    }
    gfold_sdm_anova result = {.size = sizeof result};
    for (unsigned set = 0; set < GFOLD_SDM_PART_SETS; set++) {
        result.log_likelihood[set] =
            refits->rows[(set & refits->parts) * refits->row_length + starts[scope] + index];
        result.error[set] = scope == GFOLD_SDM_IN_TOTAL ? refits->errors[set & refits->parts] : NAN;
    }
    partition(&result);
    const double null = result.log_likelihood[0];
    const double full = result.log_likelihood[GFOLD_SDM_PART_SETS - 1];
    const double observations = refits->observations[starts[scope] + index];
    // One presence costs the null more than 1, so a species that costs less never varies.
    const bool defined = null < (scope == GFOLD_SDM_PER_SPECIES ? -1 : 0);
    result.mcfadden = defined ? 1 - full / null : NAN;
    // Nagelkerke divides by the most that Cox and Snell's R2 can be, which for a density is 1.
    const double most = !gfold_sdm_family_describe(refits->options.family)->discrete ? 1
                        : defined ? -expm1(2 * null / observations)
                                  : NAN;
    result.nagelkerke = observations > 0 ? -expm1(2 * (null - full) / observations) / most : NAN;
    gfold_export_struct(anova, size, &result, sizeof result);
    return GFOLD_OK;
}

// ---- The bootstrap

gfold_status gfold_sdm_bootstrap_create(gfold_sdm_model *model, const gfold_sdm_data *data, int replicates,
                                        uint64_t seed, gfold_sdm_refits **refits) {
    GFOLD_REQUIRE(refits != NULL && replicates >= 2 && replicates <= GFOLD_SDM_MAX_REPLICATES);
    *refits = NULL;
    gfold_status status = GFOLD_OK;
    gfold_sdm_refits *made = NULL;
    GFOLD_TRY(create(model, data, &made));
    if (!(made->parts & GFOLD_SDM_ASSOCIATIONS)) {
        GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                             "the model has no associations to bootstrap; fit it with 1 or more factors"));
    }
    made->options.seed = seed;
    made->task_count = replicates;
    made->row_length = made->species * (size_t)made->options.factors;
    GFOLD_TRY(GFOLD_NEW(made->finished, replicates));
    GFOLD_TRY(GFOLD_NEW(made->rows, gfold_product((size_t)replicates, made->row_length)));
    *refits = made;
    made = NULL;
done:
    gfold_sdm_refits_destroy(made);
    return status;
}

static gfold_status refit_resample(const refit_problem *problem, const gfold_task *task,
                                   gfold_sdm_model **model) {
    gfold_sdm_refits *refits = problem->refits;
    gfold_random random = {.key = gfold_random_key(refits->options.seed, "bootstrap sites", 0, task->fold)};
    uint32_t *sites = NULL;
    GFOLD_CHECK(GFOLD_NEW(sites, refits->sites));
    for (size_t i = 0; i < refits->sites; i++) {
        sites[i] = (uint32_t)gfold_random_below(&random, refits->sites);
    }
    const gfold_status status = gfold_sdm_fit_task(
        problem->data, task, &(gfold_sdm_refit){.sites = sites, .count = refits->sites}, model);
    free(sites);
    GFOLD_CHECK(status);
    return gfold_sdm_scaled_loadings(*model, &refits->rows[(size_t)task->fold * refits->row_length]);
}

// The k-th of n sorted values estimates the quantile k / (n + 1).
static double quantile(const double *sorted, size_t count, double probability) {
    const double place = fmin(fmax(probability * (double)(count + 1) - 1, 0), (double)(count - 1));
    const size_t below = GFOLD_MIN((size_t)place, count - 2);
    return sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below]);
}

gfold_status gfold_sdm_bootstrap_interval(const gfold_sdm_refits *refits, size_t species, size_t other,
                                          double level, double *low, double *high) {
    GFOLD_REQUIRE(refits != NULL && !refits->is_anova && species < refits->species &&
                  other < refits->species);
    GFOLD_REQUIRE(level > 0 && level < 1 && low != NULL && high != NULL);
    const size_t factors = (size_t)refits->options.factors;
    double *correlations = NULL;
    size_t count = 0;
    GFOLD_CHECK(GFOLD_NEW(correlations, refits->task_count));
    for (size_t task = 0; task < (size_t)refits->task_count; task++) {
        const double *row = &refits->rows[task * refits->row_length];
        if (refits->finished[task]) {
            correlations[count++] =
                species == other ? 1 : gfold_dot(row + species * factors, row + other * factors, factors);
        }
    }
    if (count >= 2) {
        qsort(correlations, count, sizeof *correlations, gfold_compare_reals);
        *low = quantile(correlations, count, (1 - level) / 2);
        *high = quantile(correlations, count, (1 + level) / 2);
    }
    free(correlations);
    return count >= 2 ? GFOLD_OK
                      : GFOLD_FAIL(GFOLD_ERROR_DIVERGED, "the bootstrap's refits diverged or were not run; "
                                                         "fit the model with a lower learning rate");
}

// ---- The problem

static gfold_status plan(const gfold_problem *base, const void *options, gfold_task_memory *memory) {
    return gfold_sdm_plan_task(((const refit_problem *)base)->data, options, memory);
}

static gfold_status run(const gfold_problem *base, const gfold_task *task, void **held,
                        gfold_task_result *result) {
    const refit_problem *problem = (const refit_problem *)base;
    gfold_sdm_refits *refits = problem->refits;
    gfold_sdm_model *model = *held;
    const gfold_status status =
        refits->is_anova ? refit_subset(problem, task, &model) : refit_resample(problem, task, &model);
    *held = model;
    GFOLD_CHECK(status);
    gfold_sdm_info info;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    refits->finished[task->fold] = true;
    result->state = info.converged ? GFOLD_TASK_CONVERGED : GFOLD_TASK_UNCONVERGED;
    result->steps = info.epochs;
    return GFOLD_OK;
}

static void destroy_model(void *model) {
    gfold_sdm_model_destroy(model);
}

static void destroy(gfold_problem *base) {
    refit_problem *problem = (refit_problem *)base;
    gfold_sdm_refits_destroy(problem->refits);
    gfold_sdm_data_destroy(problem->data);
    free(problem);
}

gfold_status gfold_sdm_refits_problem(gfold_sdm_refits *refits, gfold_sdm_data *data,
                                      gfold_problem **problem) {
    GFOLD_REQUIRE(refits != NULL && data != NULL && problem != NULL);
    *problem = NULL;
    GFOLD_REQUIRE(gfold_sdm_data_hash(data) == refits->data_hash);
    refit_problem *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    gfold_references_add(&refits->references);
    made->refits = refits;
    made->data = gfold_sdm_data_retain(data);
    made->base = (gfold_problem){
        .context = gfold_sdm_data_context(data),
        .option_table = gfold_sdm_option_table(),
        .options = &refits->options,
        .data_hash = gfold_hash_text(refits->data_hash, refits->is_anova ? "anova" : "bootstrap"),
        .fold_count = refits->task_count,
        .plan = plan,
        .run = run,
        .destroy_model = destroy_model,
        .destroy = destroy};
    *problem = &made->base;
    return GFOLD_OK;
}
