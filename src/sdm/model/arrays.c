// A model as named arrays of doubles, and back. docs/reference/model-format.md lists them; saved models hold
// them, so a name and its meaning never change.
#include "sdm/model/arrays.h"

#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/groups/effects.h"
#include "sdm/groups/pattern.h"
#include "sdm/model/model.h"
#include "sdm/model/options.h"
#include "sdm/priors/whitening.h"
#include <math.h>

#include "sdm/terms/terms.h"

// Before the names of a hurdle's second part's.
#define AMOUNT_PREFIX "amount_"
#define HISTORY_COLUMNS (sizeof(gfold_sdm_epoch) / sizeof(double))

char *gfold_sdm_add_array(gfold_sdm_array_list *list, gfold_sdm_array_kind kind, size_t rows, size_t columns,
                          size_t at, size_t stride) {
    gfold_sdm_array_entry *added = &list->entries[list->count++];
    *added = (gfold_sdm_array_entry){{.rows = rows, .columns = columns}, kind, at, stride, NULL};
    return added->array.name;
}

char *gfold_sdm_add_host_array(gfold_sdm_array_list *list, double *values, size_t rows, size_t columns) {
    char *name = gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_HOST_VALUES, rows, columns, 0, 0);
    list->entries[list->count - 1].values = values;
    return name;
}

static void list_arrays(gfold_sdm_model *model, gfold_sdm_array_list *list) {
    const gfold_sdm_layout *layout = &model->layout;
    const size_t species = layout->species, stride = layout->stride;
    const size_t dispersed = gfold_sdm_has_dispersions(gfold_sdm_family_of(&model->options)) ? species : 0;
    list->count = 0;
    GFOLD_SDM_NAME_ARRAY(
        gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_PARAMETERS, species, 1, layout->output_at, stride),
        "intercepts");
    GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_PARAMETERS, species, layout->factors,
                                             layout->loadings_at, stride),
                         "loadings");
    GFOLD_SDM_NAME_ARRAY(
        gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_PARAMETERS, species, 1, layout->units_at, stride), "units");
    GFOLD_SDM_NAME_ARRAY(
        gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_DISPERSIONS, dispersed, 1, layout->dispersions_at, stride),
        "dispersions");
    if (gfold_sdm_family_of(&model->options)->info.shapes != NULL) {
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_PARAMETERS, species,
                                                 layout->shape_rows, layout->shapes_at, stride),
                             "shapes");
    }
    if (gfold_sdm_family_of(&model->options)->info.has_classes) {
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_CLASSES, 1, 2, 0, 0), "classes");
    }
    GFOLD_SDM_FOR_TERMS(term, list_arrays) {
        term->list_arrays(term, model, list);
    }
    GFOLD_SDM_NAME_ARRAY(
        gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_HISTORY, model->epochs, HISTORY_COLUMNS, 0, 0), "history");
    GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_TRAINING, 1, 2, 0, 0), "training");
    if (layout->shares_prior) {
        GFOLD_SDM_NAME_ARRAY(
            gfold_sdm_add_host_array(list, model->whitening, layout->columns, layout->columns), "whitening");
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_COVARIANCES, species,
                                                 gfold_triangle(layout->features), 0, stride),
                             "covariances");
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_host_array(list, model->prior_mean, layout->features, 1),
                             "prior_mean");
        GFOLD_SDM_NAME_ARRAY(
            gfold_sdm_add_host_array(list, model->prior_covariance, layout->features, layout->features),
            "prior_covariance");
    } else if (gfold_sdm_learns_priors(&model->options)) {
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_host_array(list, &model->strength, 1, 1), "strength");
    }
    if (gfold_sdm_relates_species(layout)) {
        const size_t rows = 1 + layout->trait_columns;
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_host_array(list, model->trait_effects, rows, layout->features),
                             "trait_effects");
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_host_array(list, model->trait_effects + rows * layout->features,
                                                      rows, layout->features),
                             "trait_errors");
    }
    if (layout->trait_columns > 0) {
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_host_array(list, &model->trait_share, 1, 1), "trait_share");
    }
    if (layout->has_tree) {
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_host_array(list, &model->phylogenetic_signal, 1, 1),
                             "phylogenetic_signal");
    }
}

bool gfold_sdm_model_array(const gfold_sdm_model *model, size_t index, gfold_sdm_array *array) {
    if (model == NULL || array == NULL) {
        return false;
    }
    for (const gfold_sdm_model *part = model; part != NULL; part = part->amounts) {
        gfold_sdm_array_list list;
        gfold_sdm_model copy = *part; // the list has pointers that could change it
        list_arrays(&copy, &list);
        if (index < list.count) {
            *array = list.entries[index].array;
            GFOLD_SDM_NAME_ARRAY(array->name, "%s%s", part != model ? AMOUNT_PREFIX : "",
                                 list.entries[index].array.name);
            return true;
        }
        index -= list.count;
    }
    return false;
}

// The model's buffers that arrays lie in.
enum {
    IN_PARAMETERS,
    IN_COVARIANCES,
    IN_EFFECTS,
    PLACES
};

static int place_of(gfold_sdm_array_kind kind) {
    return kind == GFOLD_SDM_ARRAY_COVARIANCES ? IN_COVARIANCES
           : kind == GFOLD_SDM_ARRAY_EFFECTS   ? IN_EFFECTS
                                               : IN_PARAMETERS;
}

static const gfold_buffer *buffer_at(const gfold_sdm_model *model, int place) {
    const gfold_buffer *const buffers[PLACES] = {&model->parameters, &model->covariances, &model->effects};
    return buffers[place];
}

// `parameters` is a copy of the array's buffer.
static double read_value(const gfold_sdm_model *model, const float *parameters,
                         const gfold_sdm_array_entry *from, size_t row, size_t column) {
    switch (from->kind) {
    case GFOLD_SDM_ARRAY_PARAMETERS:
    case GFOLD_SDM_ARRAY_COVARIANCES:
    case GFOLD_SDM_ARRAY_EFFECTS:
        return parameters[from->at + column * from->stride + row];
    case GFOLD_SDM_ARRAY_PATTERN:
    case GFOLD_SDM_ARRAY_GROUP_SITES:
        return model->index[from->at + row];
    case GFOLD_SDM_ARRAY_WHITENED:
        return gfold_sdm_standard_weight(model, parameters, from->at + column, row);
    case GFOLD_SDM_ARRAY_DISPERSIONS:
        return parameters[model->layout.units_at + row] * exp((double)parameters[from->at + row]);
    case GFOLD_SDM_ARRAY_HOST_VALUES:
        return from->values[row * from->array.columns + column];
    case GFOLD_SDM_ARRAY_CLASSES:
        return model->layout.lowest_class + (double)(column * (model->layout.shape_rows + 1));
    case GFOLD_SDM_ARRAY_HISTORY: {
        double fields[HISTORY_COLUMNS];
        memcpy(fields, &model->history[row], sizeof fields);
        return fields[column];
    }
    default:
        return column == 0 ? (double)model->sites : model->converged;
    }
}

gfold_status gfold_sdm_model_read(gfold_sdm_model *model, const char *name, double *values) {
    GFOLD_REQUIRE(model != NULL && name != NULL && values != NULL);
    if (model->amounts != NULL && strncmp(name, AMOUNT_PREFIX, strlen(AMOUNT_PREFIX)) == 0) {
        model = model->amounts;
        name += strlen(AMOUNT_PREFIX);
    }
    gfold_sdm_array_list list;
    list_arrays(model, &list);
    const gfold_sdm_array_entry *from = list.entries;
    while (from < list.entries + list.count && strcmp(from->array.name, name) != 0) {
        from++;
    }
    if (from == list.entries + list.count) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "the model has no array '%s'; gfold_sdm_model_array lists them", name);
    }
    if (from->kind == GFOLD_SDM_ARRAY_PAIRS) {
        gfold_sdm_pattern_list_pairs(model->layout.groups, model->index, values);
        return GFOLD_OK;
    }
    float *parameters = NULL;
    const gfold_buffer *source = buffer_at(model, place_of(from->kind));
    const size_t bytes = from->kind == GFOLD_SDM_ARRAY_HOST_VALUES ? 0 : source->bytes;
    GFOLD_CHECK(GFOLD_NEW(parameters, bytes / sizeof *parameters));
    const gfold_status status = gfold_buffer_read(model->queue, source, 0, bytes, parameters);
    for (size_t index = 0; index < from->array.rows * from->array.columns; index++) {
        values[index] =
            read_value(model, parameters, from, index / from->array.columns, index % from->array.columns);
    }
    free(parameters);
    return status;
}

gfold_status gfold_sdm_model_coefficients(gfold_sdm_model *model, double *coefficients) {
    GFOLD_REQUIRE(model != NULL && coefficients != NULL);
    const gfold_sdm_layout *layout = &model->layout;
    float *parameters = NULL;
    GFOLD_CHECK(GFOLD_NEW(parameters, layout->total));
    const gfold_status status = gfold_sdm_model_download(model, parameters);
    for (size_t j = 0; j < layout->species; j++) {
        double *row = coefficients + j * (1 + layout->columns);
        row[0] = parameters[layout->output_at + j];
        for (int term = 0; term < GFOLD_SDM_NETWORKS; term++) {
            const gfold_sdm_network *network = &layout->networks[term];
            const float *weights = parameters + gfold_sdm_output_of(layout, term) + j;
            for (size_t index = 0; index < network->widths[0]; index++) {
                const size_t column = network->first_column + index;
                const double weight = layout->shares_prior
                                          ? gfold_sdm_standard_weight(model, parameters, column, j)
                                      : network->depth > 0 ? NAN
                                                           : weights[index * layout->stride];
                row[1 + column] = weight * model->scales[column];
                row[0] -= network->depth > 0 ? 0 : row[1 + column] * model->centres[column];
            }
        }
    }
    free(parameters);
    return status;
}

typedef struct given_arrays {
    const gfold_sdm_array *arrays;
    size_t count;
    const char *prefix;
} given_arrays;

// NULL if there is none.
static const gfold_sdm_array *look_up(given_arrays given, const char *name) {
    gfold_sdm_array wanted;
    GFOLD_SDM_NAME_ARRAY(wanted.name, "%s%s", given.prefix, name);
    for (size_t index = 0; index < given.count; index++) {
        if (strncmp(given.arrays[index].name, wanted.name, sizeof wanted.name) == 0) {
            return &given.arrays[index];
        }
    }
    return NULL;
}

static gfold_status find_given(given_arrays given, const char *name, const gfold_sdm_array **found) {
    *found = look_up(given, name);
    return *found != NULL
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_INPUT, "the model lacks its array '%s%s'; fit and save it again",
                            given.prefix, name);
}

static gfold_status check_given(const gfold_sdm_array_entry *expected, const gfold_sdm_array *given) {
    const gfold_sdm_array *array = &expected->array;
    if (given->rows != array->rows || given->columns != array->columns) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "the model's array '%s' is %zu x %zu where its options and other arrays need %zu x %zu; "
            "fit and save it again",
            array->name, given->rows, given->columns, array->rows, array->columns);
    }
    GFOLD_REQUIRE(given->values != NULL || array->rows * array->columns == 0);
    const bool positive = expected->kind == GFOLD_SDM_ARRAY_DISPERSIONS ||
                          strcmp(array->name, "units") == 0 || strcmp(array->name, "strength") == 0;
    const bool counts = expected->kind == GFOLD_SDM_ARRAY_TRAINING ||
                        expected->kind == GFOLD_SDM_ARRAY_GROUP_SITES ||
                        expected->kind == GFOLD_SDM_ARRAY_CLASSES;
    const double least = positive ? 1e-30 : counts ? 0 : -3e38;
    const double most = expected->kind == GFOLD_SDM_ARRAY_CLASSES ? GFOLD_SDM_MAX_CLASS + 1
                        : counts                                  ? UINT32_MAX
                                                                  : 3e38;
    for (size_t index = 0; index < array->rows * array->columns; index++) {
        if (!(given->values[index] >= least && given->values[index] <= most)) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "value %zu of the model's array '%s' is impossible; fit and save it again",
                              index + 1, array->name);
        }
    }
    return GFOLD_OK;
}

// The units come before the dispersions in the gfold_sdm_array_list.
static void store_array(gfold_sdm_model *model, float *parameters, const gfold_sdm_array_entry *to,
                        const double *values) {
    const size_t columns = to->array.columns;
    for (size_t row = 0; row < to->array.rows; row++) {
        switch (to->kind) {
        case GFOLD_SDM_ARRAY_WHITENED: // they wait for the whitening
        case GFOLD_SDM_ARRAY_PATTERN:
        case GFOLD_SDM_ARRAY_PAIRS:
        case GFOLD_SDM_ARRAY_CLASSES:
            break;
        case GFOLD_SDM_ARRAY_GROUP_SITES:
            model->index[to->at + row] = (uint32_t)values[row];
            break;
        case GFOLD_SDM_ARRAY_PARAMETERS:
        case GFOLD_SDM_ARRAY_COVARIANCES:
        case GFOLD_SDM_ARRAY_EFFECTS:
            for (size_t column = 0; column < columns; column++) {
                parameters[to->at + column * to->stride + row] = (float)values[row * columns + column];
            }
            break;
        case GFOLD_SDM_ARRAY_DISPERSIONS:
            parameters[to->at + row] = (float)log(values[row] / parameters[model->layout.units_at + row]);
            break;
        case GFOLD_SDM_ARRAY_HOST_VALUES:
            memcpy(to->values + row * columns, values + row * columns, columns * sizeof *values);
            break;
        case GFOLD_SDM_ARRAY_HISTORY:
            memcpy(&model->history[row], values + row * columns, sizeof *model->history);
            model->posterior |=
                model->history[row].posterior != 0 && gfold_sdm_uses_posterior(&model->options);
            break;
        default:
            model->sites = (size_t)values[0];
            model->converged = values[1] != 0;
        }
    }
}

// Into `copies` of the model's buffers, and the model itself.
static gfold_status store_arrays(gfold_sdm_model *model, given_arrays given, float *const copies[PLACES]) {
    const gfold_sdm_layout *layout = &model->layout;
    const double *weights[GFOLD_SDM_NETWORKS] = {NULL, NULL};
    gfold_sdm_array_list list;
    list_arrays(model, &list);
    for (size_t at = layout->trained; at < layout->total; at++) {
        copies[IN_PARAMETERS][at] = 1;
    }
    for (size_t index = 0, term = 0; index < list.count; index++) {
        const gfold_sdm_array_entry *to = &list.entries[index];
        const gfold_sdm_array *array = NULL;
        GFOLD_CHECK(find_given(given, to->array.name, &array));
        GFOLD_CHECK(check_given(to, array));
        store_array(model, copies[place_of(to->kind)], to, array->values);
        if (to->kind == GFOLD_SDM_ARRAY_WHITENED) {
            weights[term++] = array->values;
        }
    }
    return layout->shares_prior ? gfold_sdm_whiten_weights(model, weights, copies[IN_PARAMETERS]) : GFOLD_OK;
}

static gfold_status fill_model(gfold_sdm_model *model, given_arrays given) {
    gfold_status status = GFOLD_OK;
    float *copies[PLACES] = {NULL};
    GFOLD_TRY(GFOLD_NEW(model->history, model->epochs));
    model->history_capacity = model->epochs;
    for (int place = 0; place < PLACES; place++) {
        GFOLD_TRY(GFOLD_NEW(copies[place], buffer_at(model, place)->bytes / sizeof(float)));
    }
    GFOLD_TRY(store_arrays(model, given, copies));
    for (int place = 0; place < PLACES; place++) {
        GFOLD_TRY(gfold_buffer_write(model->queue, buffer_at(model, place), 0, buffer_at(model, place)->bytes,
                                     copies[place]));
    }
    GFOLD_TRY(
        gfold_buffer_write(model->queue, &model->group_index, 0, model->group_index.bytes, model->index));
    status = gfold_sdm_total_group_cost(model);
done:
    for (int place = 0; place < PLACES; place++) {
        free(copies[place]);
    }
    return status;
}

// What only some models have.
static gfold_status infer_hierarchy(given_arrays given, const gfold_sdm_family_descriptor *family,
                                    gfold_sdm_pattern *pattern, gfold_sdm_dimensions *dimensions) {
    const gfold_sdm_array *classes = NULL;
    double lowest = 0, highest = 0;
    if (family->info.has_classes) {
        GFOLD_CHECK(find_given(given, "classes", &classes));
        GFOLD_CHECK(check_given(
            &(gfold_sdm_array_entry){.array = {"classes", 1, 2, NULL}, .kind = GFOLD_SDM_ARRAY_CLASSES},
            classes));
        lowest = classes->values[0];
        highest = classes->values[1];
    }
    dimensions->lowest_class = (int)lowest;
    dimensions->shape_rows =
        GFOLD_MIN(gfold_sdm_shape_rows(family, lowest, highest), GFOLD_SDM_MOST_SHAPE_ROWS);
    const gfold_sdm_array *counts = look_up(given, "group_counts"), *pairs = NULL,
                          *traits = look_up(given, "trait_effects");
    if (counts != NULL) {
        GFOLD_CHECK(find_given(given, "group_pairs", &pairs));
        GFOLD_CHECK(gfold_sdm_pattern_restore(counts, pairs, pattern));
    }
    dimensions->groups = pattern->sizes;
    dimensions->trait_columns =
        traits != NULL && traits->rows > 0 ? GFOLD_MIN(traits->rows - 1, GFOLD_SDM_MAX_TRAIT_COLUMNS) : 0;
    dimensions->has_tree = look_up(given, "phylogenetic_signal") != NULL;
    return GFOLD_OK;
}

// The layout that the options and the arrays' shapes give. The arrays must be large enough to fill it, so
// that a small damaged file cannot ask for a vast model.
static gfold_status infer_layout(given_arrays given, gfold_sdm_options *options, gfold_sdm_pattern *pattern,
                                 gfold_sdm_layout *layout) {
    const gfold_sdm_array *loadings = NULL, *env = NULL, *space = NULL;
    GFOLD_CHECK(find_given(given, "loadings", &loadings));
    GFOLD_CHECK(find_given(given, "env_centres", &env));
    GFOLD_CHECK(find_given(given, "space_centres", &space));
    if (loadings->rows == 0 || loadings->rows > GFOLD_SDM_MAX_SPECIES ||
        loadings->columns > GFOLD_SDM_MAX_FACTORS ||
        GFOLD_MAX(env->rows, space->rows) > GFOLD_SDM_MAX_COLUMNS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "the model has no species, or too many species, factors or covariates; "
                          "fit and save it again");
    }
    if (options->factors == GFOLD_AUTO) {
        options->factors = (int)loadings->columns;
    }
    gfold_sdm_options_choose(options, GFOLD_SDM_MAX_SITES, loadings->rows);
    gfold_sdm_dimensions dimensions = {
        .species = loadings->rows, .env_columns = env->rows, .space_columns = space->rows};
    GFOLD_CHECK(infer_hierarchy(given, gfold_sdm_family_of(options), pattern, &dimensions));
    GFOLD_CHECK(gfold_sdm_layout_init(layout, options, &dimensions));
    double values = 0;
    for (size_t index = 0; index < given.count; index++) {
        values += (double)given.arrays[index].rows * (double)given.arrays[index].columns;
    }
    const size_t held =
        layout->total + (gfold_sdm_covariance_bytes(layout) + gfold_sdm_effect_bytes(layout)) / sizeof(float);
    if ((double)held > 4 * GFOLD_SDM_PADDING * values + 1e6) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "the model's arrays are too small for its options; fit and save it again");
    }
    return GFOLD_OK;
}

// `*model` may be set even after a failure.
static gfold_status restore_part(gfold_queue *queue, gfold_sdm_options options, given_arrays given,
                                 gfold_sdm_model **model) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_array *history = NULL;
    gfold_sdm_pattern pattern = {0};
    gfold_sdm_layout layout;
    GFOLD_TRY(infer_layout(given, &options, &pattern, &layout));
    GFOLD_TRY(find_given(given, "history", &history));
    GFOLD_TRY(gfold_sdm_model_create(queue, &options, &layout, pattern.index, model));
    (*model)->epochs = history->columns == HISTORY_COLUMNS ? history->rows : 0;
    status = fill_model(*model, given);
done:
    free(pattern.index);
    return status;
}

static gfold_status join_parts(const gfold_sdm_model *model) {
    const gfold_sdm_layout *own = &model->layout, *other = &model->amounts->layout;
    model->amounts->is_part = true;
    const bool alike = own->species == other->species && own->columns == other->columns &&
                       own->trait_columns == other->trait_columns && own->has_tree == other->has_tree &&
                       own->groups.groupings == other->groups.groupings &&
                       (own->groups.groupings == 0 ||
                        memcmp(model->index, model->amounts->index,
                               GFOLD_SDM_INDEX_GROUPINGS(own->groups) * sizeof *model->index) == 0);
    return alike ? GFOLD_OK
                 : GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "the two parts of the hurdle differ in shape; fit and save it again");
}

gfold_status gfold_sdm_model_restore(gfold_context *context, const gfold_sdm_options *options,
                                     const gfold_sdm_array *arrays, size_t count, gfold_sdm_model **model) {
    GFOLD_REQUIRE(context != NULL && arrays != NULL && model != NULL);
    *model = NULL;
    gfold_sdm_options adopted, of_amounts;
    GFOLD_CHECK(gfold_options_adopt(gfold_sdm_option_table(), options, &adopted));
    gfold_status status = GFOLD_OK;
    gfold_queue *queue = NULL;
    gfold_sdm_model *made = NULL;
    GFOLD_TRY(gfold_queue_create(context, &queue));
    GFOLD_TRY(restore_part(queue, adopted, (given_arrays){arrays, count, ""}, &made));
    if (gfold_sdm_amount_options(&adopted, &of_amounts)) {
        GFOLD_TRY(
            restore_part(queue, of_amounts, (given_arrays){arrays, count, AMOUNT_PREFIX}, &made->amounts));
        GFOLD_TRY(join_parts(made));
    }
    *model = made;
    made = NULL;
done:
    gfold_sdm_model_destroy(made);
    gfold_queue_destroy(queue);
    return status;
}
