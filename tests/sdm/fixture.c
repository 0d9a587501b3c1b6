#include "sdm/fixture.h"

#include "core/memory.h"
#include "sdm/families/family.h"
#include <stdio.h>

gfold_sdm_options sdm_options(const char *settings) {
    gfold_sdm_options options;
    gfold_sdm_options_init(&options, sizeof options);
    char name[64], value[64];
    for (int used = 0; sscanf(settings, " %63[^=]=%63s%n", name, value, &used) == 2; settings += used) {
        assert_ok(gfold_options_set(gfold_sdm_option_table(), &options, name, value));
    }
    return options;
}

const char *sdm_family_settings(size_t index, const char *more) {
    static const char *const LINKS[] = {"probit", "logit"};
    for (int family = 0; family < GFOLD_SDM_FAMILY_COUNT; family++) {
        const gfold_sdm_family_info *info = gfold_sdm_family_describe((gfold_sdm_family)family);
        const size_t variants = info->amounts != NULL ? 0 : info->has_links ? GFOLD_COUNT_OF(LINKS) : 1;
        if (index < variants) {
            char *text = test_array(256, 1);
            snprintf(text, 256, "family=%s link=%s %s", info->name, LINKS[index], more);
            return text;
        }
        index -= variants;
    }
    return NULL;
}

gfold_sdm_shape sdm_toy_shape(gfold_sdm_family family) {
    const gfold_sdm_family_info *info = gfold_sdm_family_describe(family);
    if (info->has_classes) {
        return (gfold_sdm_shape){.dispersion = 1, .count = 2, .rows = {0.2, -0.1}};
    }
    return (gfold_sdm_shape){.dispersion = 1.5, .trials = 6, .count = info->shapes != NULL, .rows = {-1.4}};
}

double *sdm_normals(gfold_random *random, size_t count, double deviation) {
    double *values = test_array(count, sizeof *values);
    for (size_t index = 0; index < count; index++) {
        values[index] = deviation * gfold_random_normal(random);
    }
    return values;
}

sdm_survey sdm_toy_survey(gfold_sdm_family family, size_t sites, size_t species) {
    gfold_random random = {.key = 1};
    double *env = sdm_normals(&random, 2 * sites, 1), *space = sdm_normals(&random, sites, 50);
    const double *offsets = sdm_normals(&random, sites, 0.3),
                 *effects = sdm_normals(&random, 2 * species, 0.7);
    float *responses = test_array(sites * species, sizeof *responses);
    const gfold_sdm_shape shape = sdm_toy_shape(family);
    double *trials = test_array(sites, sizeof *trials);
    for (size_t site = 0; site < sites; site++) {
        const double z = gfold_random_normal(&random);
        for (size_t j = 0, cell = site * species; j < species; j++, cell++) {
            const double eta = offsets[site] + effects[2 * j] * env[2 * site] + effects[2 * j + 1] * z;
            responses[cell] =
                cell % 7 == 3 ? NAN : (float)gfold_sdm_draw(&random, family, GFOLD_SDM_PROBIT, eta, &shape);
        }
        env[2 * site] = 20 + 4 * env[2 * site];
        space[site] += 5.9e6;
        trials[site] = shape.trials;
    }
    return (sdm_survey){{.size = sizeof(gfold_sdm_survey),
                         sites,
                         species,
                         GFOLD_SDM_FLOATS,
                         2,
                         1,
                         env,
                         space,
                         offsets,
                         gfold_sdm_family_describe(family)->has_trials ? trials : NULL},
                        responses};
}

gfold_sdm_data *sdm_upload(gfold_context *context, const sdm_survey *survey) {
    gfold_sdm_data *data = NULL;
    assert_ok(gfold_sdm_data_create(context, &survey->numbers, &data));
    assert_ok(gfold_sdm_data_add_responses(data, survey->responses, survey->numbers.sites));
    return data;
}

gfold_sdm_data *sdm_upload_folded(gfold_context *context, const sdm_survey *survey, int fold_count) {
    gfold_sdm_data *data = sdm_upload(context, survey);
    gfold_folds *folds = NULL;
    assert_ok(gfold_folds_random(survey->numbers.sites, fold_count, 0, &folds));
    assert_ok(gfold_sdm_data_set_folds(data, folds));
    gfold_folds_destroy(folds);
    return data;
}

gfold_sdm_model *sdm_fit(gfold_sdm_data *data, int fold, const char *settings) {
    const gfold_sdm_options options = sdm_options(settings);
    gfold_sdm_model *model = NULL;
    assert_ok(gfold_sdm_fit(data, fold, &options, NULL, &model));
    return model;
}

sdm_snapshot sdm_snapshot_of(gfold_sdm_model *model) {
    sdm_snapshot snapshot = {.options = *gfold_sdm_model_options(model)};
    for (gfold_sdm_array array; gfold_sdm_model_array(model, snapshot.count, &array); snapshot.count++) {
        assert_true(snapshot.count < GFOLD_COUNT_OF(snapshot.arrays));
        double *values = test_array(array.rows * array.columns + 1, sizeof *values);
        assert_ok(gfold_sdm_model_read(model, array.name, values));
        array.values = values;
        snapshot.arrays[snapshot.count] = array;
    }
    return snapshot;
}

gfold_sdm_model *sdm_restore(const sdm_snapshot *snapshot) {
    gfold_sdm_model *model = NULL;
    assert_ok(gfold_sdm_model_restore(test_context(), &snapshot->options, snapshot->arrays, snapshot->count,
                                      &model));
    return model;
}

const gfold_sdm_array *sdm_array(const sdm_snapshot *snapshot, const char *name) {
    for (size_t index = 0; index < snapshot->count; index++) {
        if (strcmp(snapshot->arrays[index].name, name) == 0) {
            return &snapshot->arrays[index];
        }
    }
    return NULL;
}

double *sdm_values(const sdm_snapshot *snapshot, const char *name) {
    const gfold_sdm_array *array = sdm_array(snapshot, name);
    if (array == NULL) {
        test_fail(__FILE__, __LINE__, "no array %s", name);
    }
    return (double *)array->values;
}

void sdm_forget_uncertainty(const sdm_snapshot *snapshot) {
    const gfold_sdm_array *array = sdm_array(snapshot, "covariances");
    if (array != NULL) {
        memset(sdm_values(snapshot, "covariances"), 0, array->rows * array->columns * sizeof(double));
    }
}

gfold_sdm_shape sdm_shape(const sdm_snapshot *snapshot, size_t species) {
    gfold_sdm_shape shape = sdm_toy_shape(snapshot->options.family);
    const gfold_sdm_array *rows = sdm_array(snapshot, "shapes"), *classes = sdm_array(snapshot, "classes");
    shape.dispersion =
        sdm_array(snapshot, "dispersions")->rows > 0 ? sdm_values(snapshot, "dispersions")[species] : 0;
    shape.lowest_class = classes != NULL ? classes->values[0] : 0;
    shape.count = rows != NULL ? rows->columns : 0;
    for (size_t row = 0; row < shape.count; row++) {
        shape.rows[row] = rows->values[species * shape.count + row];
    }
    return shape;
}

bool sdm_same_parameters(gfold_sdm_model *first, gfold_sdm_model *second) {
    const sdm_snapshot one = sdm_snapshot_of(first), other = sdm_snapshot_of(second);
    bool same = true;
    for (const gfold_sdm_array *array = one.arrays; array < one.arrays + one.count; array++) {
        const double *values = sdm_values(&other, array->name);
        for (size_t at = 0; strcmp(array->name, "history") != 0 && at < array->rows * array->columns; at++) {
            same = same && array->values[at] == values[at];
        }
    }
    return same;
}

gfold_sdm_score sdm_score(gfold_sdm_model *model, const gfold_sdm_data *data, int fold, gfold_role role) {
    gfold_sdm_score score;
    assert_ok(gfold_sdm_log_likelihood(model, data, fold, role, NULL, &score, sizeof score, NULL, NULL));
    return score;
}

float *sdm_predictions(gfold_sdm_model *model, const gfold_sdm_data *data, gfold_sdm_output output) {
    const size_t sites = gfold_sdm_data_sites(data);
    float *values = test_array(sites * sdm_info(model).species, sizeof *values);
    assert_ok(gfold_sdm_predict(model, data, output, NULL, sites, values));
    return values;
}

gfold_sdm_info sdm_info(const gfold_sdm_model *model) {
    gfold_sdm_info info;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    return info;
}
