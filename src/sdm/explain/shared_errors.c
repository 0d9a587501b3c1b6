#include "sdm/explain/shared_errors.h"
#include "sdm/explain/explain.h"
#include "sdm/priors/whitening.h"
#include <math.h>
#include <stdio.h>

// Estimated effects are shrunk, and are scaled up again by at most the inverse of this.
#define LEAST_RELIABILITY 0.2

typedef struct gfold_sdm_error_source source;

static gfold_status read_effects(gfold_sdm_model *model, size_t grouping, const double *deviations,
                                 source *of) {
    const gfold_sdm_group_sizes sizes = model->layout.groups;
    const size_t species = model->layout.species;
    char name[sizeof((gfold_sdm_array){0}.name)];
    double squares = 0, variances = 0;
    snprintf(name, sizeof name, "group_effects_%zu", grouping + 1);
    of->count = model->index[GFOLD_SDM_INDEX_COUNTS(sizes) + grouping];
    GFOLD_CHECK(GFOLD_NEW(of->values, species * of->count));
    GFOLD_CHECK(gfold_sdm_model_read(model, name, of->values));
    for (size_t j = 0; j < species; j++) {
        squares +=
            gfold_dot(of->values + j * of->count, of->values + j * of->count, of->count) / (double)of->count;
        variances += pow(deviations[j * sizes.groupings + grouping], 2);
    }
    of->multiple = pow(fmax(squares / variances, LEAST_RELIABILITY), -2) / (double)of->count;
    return GFOLD_OK;
}

// By least squares, a site's response moves a coefficient in proportion to its own row of X (X'X)^-1, and a
// group's effect by the sum of its sites' rows.
static gfold_status measure_design(gfold_sdm_shared_errors *errors, const gfold_sdm_model *model,
                                   const gfold_sdm_data *data, const uint32_t *sites, size_t count) {
    const size_t features = errors->features,
                 groupings = GFOLD_MIN(errors->sources - 1, data->survey.groupings);
    double row[GFOLD_SDM_MOST_SHARED], squares[GFOLD_SDM_MOST_SHARED] = {0}, *map = NULL;
    GFOLD_CHECK(GFOLD_NEW(map, (features + model->layout.groups.groups) * features));
    double *sums = map + features * features;
    gfold_sdm_unwhitening(model, map);
    for (size_t index = 0; index < count; index++) {
        gfold_sdm_whitened_row(model, data, sites != NULL ? sites[index] : index, row);
        for (size_t feature = 0; feature < features; feature++) {
            squares[feature] += row[feature] * row[feature];
        }
    }
    for (size_t column = 0; column < features; column++) {
        for (size_t feature = 0; feature < features; feature++) {
            map[column * features + feature] /= squares[feature] + 1;
        }
    }
    for (size_t index = 0; index < count; index++) {
        const size_t site = sites != NULL ? sites[index] : index;
        gfold_sdm_whitened_row(model, data, site, row);
        for (size_t column = 0; column < features; column++) {
            const double influence = gfold_dot(map + column * features, row, features);
            errors->of[0].design[column] += influence * influence;
            for (size_t grouping = 0; grouping < groupings; grouping++) {
                const size_t group = data->groups[site * groupings + grouping];
                if (group < errors->of[1 + grouping].count) {
                    sums[(model->index[grouping] + group) * features + column] += influence;
                }
            }
        }
    }
    for (size_t cell = 0; cell < model->layout.groups.groups * features; cell++) {
        const size_t grouping =
            model->index[GFOLD_SDM_INDEX_GROUPINGS(model->layout.groups) + cell / features];
        errors->of[1 + grouping].design[cell % features] += sums[cell] * sums[cell];
    }
    free(map);
    return GFOLD_OK;
}

gfold_status gfold_sdm_shared_errors_create(gfold_sdm_shared_errors *errors, gfold_sdm_model *model,
                                            const gfold_sdm_data *data, const uint32_t *sites, size_t count) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_layout *layout = &model->layout;
    const size_t groupings = layout->groups.groupings;
    double *deviations = NULL;
    *errors = (gfold_sdm_shared_errors){
        layout->species, layout->features, 1 + groupings, {{.count = layout->factors, .multiple = 1}}};
    GFOLD_TRY(GFOLD_NEW(errors->of[0].values, layout->species * layout->factors));
    GFOLD_TRY(gfold_sdm_model_read(model, "loadings", errors->of[0].values));
    GFOLD_TRY(GFOLD_NEW(deviations, layout->species * groupings));
    GFOLD_TRY(groupings > 0 ? gfold_sdm_model_read(model, "group_deviations", deviations) : GFOLD_OK);
    for (size_t grouping = 0; grouping < groupings; grouping++) {
        GFOLD_TRY(read_effects(model, grouping, deviations, &errors->of[1 + grouping]));
    }
    status = measure_design(errors, model, data, sites, count);
done:
    free(deviations);
    return status;
}

void gfold_sdm_shared_errors_release(gfold_sdm_shared_errors *errors) {
    for (size_t index = 0; index < errors->sources; index++) {
        free(errors->of[index].values);
    }
    errors->sources = 0;
}

void gfold_sdm_shared_variances(const gfold_sdm_shared_errors *errors, const double *weights,
                                double *variances) {
    memset(variances, 0, errors->features * sizeof *variances);
    for (const source *of = errors->of; of < errors->of + errors->sources; of++) {
        double between = 0;
        for (size_t index = 0; index < of->count; index++) {
            double sum = 0;
            for (size_t j = 0; j < errors->species; j++) {
                const double term = weights[j] * of->values[j * of->count + index];
                between += 2 * sum * term;
                sum += term;
            }
        }
        for (size_t column = 0; column < errors->features; column++) {
            variances[column] += of->multiple * fmax(between, 0) * of->design[column];
        }
    }
}
