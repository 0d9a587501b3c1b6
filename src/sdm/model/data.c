#include "sdm/model/data.h"

#include "compute/split/split.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/sized.h"
#include "folds/folds.h"
#include "sdm/explain/refit.h"
#include "sdm/families/family.h"
#include <math.h>

// Squares and sums of such values stay finite in single precision.
#define LARGEST_VALUE 1e15
// Covariates are only ever centred and scaled.
#define LARGEST_COVARIATE 1e30
#define UPLOAD_BYTES ((size_t)1 << 22U)

static size_t response_width(const gfold_sdm_data *data) {
    return data->survey.response_type == GFOLD_SDM_BYTES ? 1 : sizeof(float);
}

size_t gfold_sdm_response_bytes(const gfold_sdm_data *data) {
    return gfold_product(data->survey.sites, data->stride * response_width(data));
}

double gfold_sdm_data_covariate(const gfold_sdm_data *data, size_t site, size_t column) {
    const gfold_sdm_survey *survey = &data->survey;
    if (column + 1 < data->columns) {
        return gfold_sdm_covariate(survey, site, column);
    }
    return survey->offsets != NULL ? survey->offsets[site] : 0;
}

static gfold_status check_survey(const gfold_sdm_survey *survey) {
    GFOLD_REQUIRE(survey->response_type == GFOLD_SDM_BYTES || survey->response_type == GFOLD_SDM_FLOATS);
    GFOLD_REQUIRE(survey->env != NULL || survey->env_columns == 0);
    GFOLD_REQUIRE(survey->space != NULL || survey->space_columns == 0);
    if (survey->sites == 0 || survey->sites > GFOLD_SDM_MAX_SITES ||
        survey->species > GFOLD_SDM_MAX_SPECIES ||
        GFOLD_MAX(survey->env_columns, survey->space_columns) > GFOLD_SDM_MAX_COLUMNS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "a survey has 1 to %d sites, at most %d species and at most %d columns each of "
                          "environment and space; this one has %zu, %zu, %zu and %zu",
                          GFOLD_SDM_MAX_SITES, GFOLD_SDM_MAX_SPECIES, GFOLD_SDM_MAX_COLUMNS, survey->sites,
                          survey->species, survey->env_columns, survey->space_columns);
    }
    return GFOLD_OK;
}

// Copies `count` values to `*next` and moves that on.
static const double *keep_values(const double *values, size_t count, double **next) {
    if (values == NULL || count == 0) {
        return NULL;
    }
    const double *kept = memcpy(*next, values, count * sizeof *values);
    *next += count;
    return kept;
}

static gfold_status split_covariates(const gfold_sdm_data *data, cl_float2 *pairs) {
    for (size_t site = 0; site < data->survey.sites; site++) {
        for (size_t column = 0; column < data->columns; column++) {
            const double value = gfold_sdm_data_covariate(data, site, column);
            if (!(fabs(value) <= LARGEST_COVARIATE)) {
                const bool is_offset = column + 1 == data->columns;
                const bool is_env = column < data->survey.env_columns;
                return GFOLD_FAIL(
                    GFOLD_ERROR_INPUT,
                    "%s column %zu is missing, infinite or beyond 1e30 at site %zu; drop the site "
                    "or rescale the column",
                    is_offset ? "the offset's"
                    : is_env  ? "environment"
                              : "space",
                    1 + (is_offset ? 0
                         : is_env  ? column
                                   : column - data->survey.env_columns),
                    site + 1);
            }
            const float high = (float)value;
            pairs[site * data->columns + column] = (cl_float2){{high, (float)(value - high)}};
        }
    }
    return GFOLD_OK;
}

static gfold_status upload_covariates(gfold_queue *queue, gfold_sdm_data *data) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_survey *survey = &data->survey;
    const size_t count = gfold_product(survey->sites, data->columns);
    cl_float2 *pairs = NULL;
    GFOLD_TRY(GFOLD_NEW(pairs, count));
    GFOLD_TRY(split_covariates(data, pairs));
    GFOLD_TRY(gfold_buffer_upload(queue, pairs, count * sizeof *pairs, "the covariates", &data->covariates));
    const uint64_t shape[] = {survey->sites, survey->species, survey->env_columns, survey->space_columns};
    data->hash = gfold_hash(gfold_hash(0, shape, sizeof shape), pairs, count * sizeof *pairs);
done:
    free(pairs);
    return status;
}

static gfold_status upload_trials(gfold_queue *queue, gfold_sdm_data *data) {
    gfold_status status = GFOLD_OK;
    const size_t sites = data->survey.sites;
    float *trials = NULL;
    GFOLD_TRY(GFOLD_NEW(trials, sites));
    for (size_t site = 0; site < sites; site++) {
        const double count = data->survey.trials[site];
        if (!(count >= 0 && count <= GFOLD_SDM_MAX_TRIALS && count == floor(count))) {
            GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_INPUT,
                                 "the trials of site %zu are not a whole number from 0 to %d; correct them",
                                 site + 1, GFOLD_SDM_MAX_TRIALS));
        }
        trials[site] = (float)count;
    }
    data->hash = gfold_hash(data->hash, trials, sites * sizeof *trials);
    status = gfold_buffer_write(queue, &data->responses, gfold_sdm_response_bytes(data),
                                sites * sizeof *trials, trials);
done:
    free(trials);
    return status;
}

gfold_status gfold_sdm_data_create(gfold_context *context, const gfold_sdm_survey *survey,
                                   gfold_sdm_data **data) {
    GFOLD_REQUIRE(context != NULL && data != NULL);
    *data = NULL;
    GFOLD_ADOPT(gfold_sdm_survey, survey);
    GFOLD_CHECK(check_survey(survey));
    gfold_status status = GFOLD_OK;
    gfold_sdm_data *made = NULL;
    gfold_queue *queue = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    made->context = gfold_context_retain(context);
    made->survey = *survey;
    made->stride = gfold_round_up(survey->species, GFOLD_SDM_PADDING);
    made->columns = survey->env_columns + survey->space_columns + 1;

    const size_t values = gfold_product(survey->sites, made->columns);
    const size_t trials = survey->trials != NULL ? survey->sites : 0,
                 response_bytes = gfold_sdm_response_bytes(made) + trials * sizeof(float);
    made->least = INFINITY;
    made->most = -INFINITY;
    GFOLD_TRY(gfold_context_afford(context, response_bytes + values * sizeof(cl_float2), "this survey"));
    GFOLD_TRY(GFOLD_NEW(made->host, values + trials));
    double *next = made->host;
    made->survey.env = keep_values(survey->env, survey->sites * survey->env_columns, &next);
    made->survey.space = keep_values(survey->space, survey->sites * survey->space_columns, &next);
    made->survey.offsets = keep_values(survey->offsets, survey->sites, &next);
    made->survey.trials = keep_values(survey->trials, trials, &next);
    GFOLD_TRY(gfold_queue_create(context, &queue));
    GFOLD_TRY(upload_covariates(queue, made));
    GFOLD_TRY(gfold_sdm_data_keep_structure(made));
    GFOLD_TRY(gfold_buffer_create(queue, response_bytes, "the responses", &made->responses));
    GFOLD_TRY(trials > 0 ? upload_trials(queue, made) : GFOLD_OK);
    *data = made;
    made = NULL;
done:
    gfold_queue_destroy(queue);
    gfold_sdm_data_destroy(made);
    return status;
}

gfold_sdm_data *gfold_sdm_data_retain(gfold_sdm_data *data) {
    gfold_references_add(&data->references);
    return data;
}

static void release_data(gfold_sdm_data *data) {
    gfold_buffer_release(&data->covariates);
    gfold_buffer_release(&data->responses);
    gfold_folds_destroy(data->folds);
    gfold_context_destroy(data->context);
    gfold_buffer_release(&data->site_groups);
    free(data->group_counts);
    free(data->groups);
    free(data->tree_parents);
    free(data->traits);
    free(data->tree_lengths);
    free(data->host);
    free(data);
}

static void release_copies(gfold_sdm_data *data) {
    for (size_t part = 1; part < GFOLD_MAX_SPLIT && data->copies[part] != NULL; part++) {
        release_data(data->copies[part]);
        data->copies[part] = NULL;
    }
}

void gfold_sdm_data_destroy(gfold_sdm_data *data) {
    if (data == NULL || !gfold_references_drop(&data->references)) {
        return;
    }
    release_copies(data);
    gfold_split_destroy(data->split);
    release_data(data);
}

// Of a site's responses. It tells whether all suit a family, so that they seldom need to be searched.
typedef struct response_range {
    float least, most;
    bool whole;
} response_range;

static response_range stage_bytes(const gfold_sdm_data *data, const uint8_t *row, uint8_t *staged) {
    const size_t species = data->survey.species;
    memcpy(staged, row, species);
    memset(staged + species, GFOLD_SDM_MISSING_BYTE, data->stride - species);
    // Adding 1 turns a missing byte into 0. This loop vectorises.
    uint8_t least = UINT8_MAX, above_most = 0;
    for (size_t j = 0; j < species; j++) {
        least = GFOLD_MIN(least, row[j]);
        above_most = GFOLD_MAX(above_most, (uint8_t)(row[j] + 1));
    }
    return (response_range){least, (float)above_most - 1, true};
}

static gfold_status stage_floats(const gfold_sdm_data *data, const float *row, float *staged,
                                 response_range *range) {
    response_range seen = {INFINITY, -INFINITY, true};
    for (size_t j = 0; j < data->stride; j++) {
        const bool missing = j >= data->survey.species || isnan(row[j]);
        staged[j] = missing ? NAN : row[j];
        if (missing) {
            continue;
        }
        if (fabsf(row[j]) > LARGEST_VALUE) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "species %zu is beyond 1e15 at site %zu; rescale it", j + 1,
                              data->answered + 1);
        }
        seen.least = GFOLD_MIN(seen.least, row[j]);
        seen.most = GFOLD_MAX(seen.most, row[j]);
        seen.whole = seen.whole && row[j] == (float)(int64_t)row[j];
    }
    *range = seen;
    return GFOLD_OK;
}

// The family is not known yet, so the first response that does not suit is noted for each.
static void note_unsuited(gfold_sdm_data *data, const void *row, response_range range) {
    for (int index = 0; index < GFOLD_SDM_FAMILY_COUNT; index++) {
        const gfold_sdm_family_info *family = gfold_sdm_family_describe((gfold_sdm_family)index);
        const double most = family->has_trials && data->survey.trials != NULL
                                ? data->survey.trials[data->answered]
                                : family->most;
        const bool suits =
            range.least >= family->least && range.most <= most && (range.whole || !family->discrete);
        for (size_t j = 0; !suits && !data->unsuited[index].found && j < data->survey.species; j++) {
            const double value = gfold_sdm_survey_response(&data->survey, row, 0, j);
            if (!isnan(value) && (!gfold_sdm_family_accepts(family, value) || value > most)) {
                data->unsuited[index] = (gfold_sdm_cell){data->answered, j, (float)value, true};
            }
        }
    }
}

// Pads, checks and counts the next site's responses.
static gfold_status stage_row(gfold_sdm_data *data, const void *row, void *staged) {
    response_range range;
    if (data->survey.response_type == GFOLD_SDM_BYTES) {
        range = stage_bytes(data, row, staged);
    } else {
        GFOLD_CHECK(stage_floats(data, row, staged, &range));
    }
    note_unsuited(data, row, range);
    data->least = fminf(data->least, range.least);
    data->most = fmaxf(data->most, range.most);
    data->hash = gfold_hash(data->hash, staged, data->stride * response_width(data));
    data->answered++;
    return GFOLD_OK;
}

gfold_status gfold_sdm_data_add_responses(gfold_sdm_data *data, const void *responses, size_t sites) {
    GFOLD_REQUIRE(data != NULL && responses != NULL && data->survey.species > 0);
    if (sites > data->survey.sites - data->answered) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "responses for %zu more sites were given, but only %zu remain", sites,
                          data->survey.sites - data->answered);
    }
    gfold_status status = GFOLD_OK;
    const size_t row_bytes = data->stride * response_width(data);
    const size_t given_bytes = data->survey.species * response_width(data);
    const size_t run = GFOLD_MIN(sites, gfold_divide_up(UPLOAD_BYTES, row_bytes));
    const size_t answered = data->answered;
    const uint64_t hash = data->hash;
    const float least = data->least, most = data->most;
    gfold_sdm_cell unsuited[GFOLD_SDM_FAMILY_COUNT];
    memcpy(unsuited, data->unsuited, sizeof unsuited);
    unsigned char *staged = NULL;
    gfold_queue *queue = NULL;
    GFOLD_TRY(GFOLD_NEW(staged, run * row_bytes));
    GFOLD_TRY(gfold_queue_create(data->context, &queue));
    for (size_t first = 0; first < sites; first += run) {
        const size_t rows = GFOLD_MIN(run, sites - first);
        for (size_t row = 0; row < rows; row++) {
            GFOLD_TRY(stage_row(data, (const char *)responses + (first + row) * given_bytes,
                                staged + row * row_bytes));
        }
        GFOLD_TRY(gfold_buffer_write(queue, &data->responses, (answered + first) * row_bytes,
                                     rows * row_bytes, staged));
    }
done:
    if (status != GFOLD_OK) {
        data->answered = answered;
        data->hash = hash;
        data->least = least;
        data->most = most;
        memcpy(data->unsuited, unsuited, sizeof unsuited);
    }
    gfold_queue_destroy(queue);
    free(staged);
    return status;
}

gfold_status gfold_sdm_data_set_folds(gfold_sdm_data *data, gfold_folds *folds) {
    GFOLD_REQUIRE(data != NULL);
    if (folds != NULL && gfold_folds_items(folds) != data->survey.sites) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "the folds label %zu sites, but the survey has %zu",
                          gfold_folds_items(folds), data->survey.sites);
    }
    gfold_folds *previous = data->folds;
    data->folds = gfold_folds_retain(folds);
    gfold_folds_destroy(previous);
    return GFOLD_OK;
}

gfold_status gfold_sdm_data_copy(const gfold_sdm_data *data, gfold_context *context, gfold_sdm_data **copy) {
    GFOLD_REQUIRE(data != NULL && context != NULL && copy != NULL);
    *copy = NULL;
    gfold_status status = GFOLD_OK;
    gfold_sdm_data *made = NULL;
    gfold_queue *from = NULL, *to = NULL;
    GFOLD_TRY(gfold_sdm_data_create(context, &data->survey, &made));
    GFOLD_TRY(gfold_queue_create(data->context, &from));
    GFOLD_TRY(gfold_queue_create(context, &to));
    GFOLD_TRY(gfold_buffer_transfer(from, &data->responses, to, &made->responses));
    made->answered = data->answered;
    memcpy(made->unsuited, data->unsuited, sizeof made->unsuited);
    made->hash = data->hash;
    made->least = data->least;
    made->most = data->most;
    made->folds = gfold_folds_retain(data->folds);
    *copy = made;
    made = NULL;
done:
    gfold_queue_destroy(from);
    gfold_queue_destroy(to);
    gfold_sdm_data_destroy(made);
    return status;
}

gfold_status gfold_sdm_data_split(gfold_sdm_data *data, gfold_split *split) {
    GFOLD_REQUIRE(data != NULL && split != NULL && data->split == NULL &&
                  data->answered == data->survey.sites);
    GFOLD_CHECK(gfold_context_match(data->context, split->contexts[0], "the dataset and the split's lead"));
    for (size_t part = 1; part < split->count; part++) {
        const gfold_status status = gfold_sdm_data_copy(data, split->contexts[part], &data->copies[part]);
        if (status != GFOLD_OK) {
            release_copies(data);
            return status;
        }
    }
    data->split = gfold_split_retain(split);
    return GFOLD_OK;
}

gfold_status gfold_sdm_data_check_trials(const gfold_sdm_data *data, gfold_sdm_family family) {
    const gfold_sdm_family_info *info = gfold_sdm_family_describe(family);
    return info->has_trials && data->survey.trials == NULL
               ? GFOLD_FAIL(GFOLD_ERROR_INPUT,
                            "the %s family needs each site's number of trials; give them with the survey",
                            info->name)
               : GFOLD_OK;
}

gfold_status gfold_sdm_data_check(const gfold_sdm_data *data, gfold_sdm_family family) {
    if (data->survey.species == 0 || data->answered < data->survey.sites) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "this needs responses at all %zu sites, and %zu have them; add the rest with "
                          "gfold_sdm_data_add_responses",
                          data->survey.sites, data->answered);
    }
    GFOLD_CHECK(gfold_sdm_data_check_trials(data, family));
    const gfold_sdm_cell *cell = &data->unsuited[family];
    if (!cell->found) {
        return GFOLD_OK;
    }
    char text[GFOLD_NUMBER_TEXT];
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "species %zu is %s at site %zu, but %s", cell->species + 1,
                      gfold_format_real(cell->value, text), cell->site + 1,
                      gfold_sdm_family_accepts(gfold_sdm_family_describe(family), cell->value)
                          ? "the site has fewer trials; correct one or the other"
                          : gfold_sdm_family_get(family)->array_refusal);
}

gfold_status gfold_sdm_data_list(const gfold_sdm_data *data, int fold, gfold_role role, uint32_t **sites,
                                 size_t *count) {
    const int fold_count = data->folds != NULL ? gfold_folds_count(data->folds) : 0;
    if (fold < GFOLD_NO_FOLD || fold >= fold_count) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there is no fold %d: the dataset has %d, counted from 0",
                          fold, fold_count);
    }
    gfold_status status = GFOLD_OK;
    uint8_t *roles = NULL;
    uint32_t *list = NULL;
    GFOLD_TRY(GFOLD_NEW(roles, data->survey.sites));
    GFOLD_TRY(GFOLD_NEW(list, data->survey.sites));
    if (fold != GFOLD_NO_FOLD) {
        gfold_folds_roles(data->folds, fold, roles);
    }
    *count = 0;
    for (uint32_t site = 0; site < data->survey.sites; site++) {
        if (roles[site] == role) {
            list[(*count)++] = site;
        }
    }
    if (*count == 0) {
        GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                             "no site has that role in fold %d; without a fold all train", fold));
    }
    *sites = list;
    list = NULL;
done:
    free(roles);
    free(list);
    return status;
}

size_t gfold_sdm_data_sites(const gfold_sdm_data *data) {
    return data != NULL ? data->survey.sites : 0;
}

size_t gfold_sdm_data_species(const gfold_sdm_data *data) {
    return data != NULL ? data->survey.species : 0;
}

gfold_context *gfold_sdm_data_context(const gfold_sdm_data *data) {
    return data->context;
}

uint64_t gfold_sdm_data_hash(const gfold_sdm_data *data) {
    return gfold_folds_hash(data->hash, data->folds);
}

const gfold_sdm_survey *gfold_sdm_data_survey(const gfold_sdm_data *data) {
    return &data->survey;
}

// Called for every cell, so it reads the caller's survey in place: the first release's fields only.
double gfold_sdm_survey_response(const gfold_sdm_survey *survey, const void *responses, size_t site,
                                 size_t species) {
    if (survey == NULL || responses == NULL) {
        return NAN;
    }
    const size_t cell = site * survey->species + species;
    if (survey->response_type == GFOLD_SDM_FLOATS) {
        return ((const float *)responses)[cell];
    }
    const uint8_t byte = ((const uint8_t *)responses)[cell];
    return byte == GFOLD_SDM_MISSING_BYTE ? NAN : (double)byte;
}
