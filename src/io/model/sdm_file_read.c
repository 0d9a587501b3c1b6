#include "core/memory.h"
#include "io/model/sdm_file.h"
#include "io/npz/npz.h"
#include <math.h>

enum {
    MAX_ARRAYS = 1000
};

typedef struct text_list {
    char **texts;
    size_t count;
} text_list;

// For a failure whose message does not name the file yet.
static gfold_status damaged(const gfold_sdm_file *file, gfold_status status) {
    if (status != GFOLD_ERROR_ARGUMENT && status != GFOLD_ERROR_INPUT) {
        return status;
    }
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s is damaged (%s); fit the model again", file->path,
                      gfold_last_error());
}

static gfold_status expect(const gfold_sdm_file *file, bool condition, const char *name) {
    return condition
               ? GFOLD_OK
               : damaged(file, GFOLD_FAIL(GFOLD_ERROR_INPUT, "\"%s\" has the wrong shape or values", name));
}

static gfold_status read_texts(gfold_npz *archive, const char *prefix, const char *name, text_list *list) {
    char member[GFOLD_MEMBER_NAME];
    return gfold_npz_read_texts(archive, gfold_member_name(prefix, name, member), &list->texts, &list->count);
}

static gfold_status read_numbers(const gfold_sdm_file *file, gfold_npz *archive, const char *prefix,
                                 const char *name, size_t count, double *values) {
    char member[GFOLD_MEMBER_NAME];
    GFOLD_CHECK(gfold_npz_read_doubles(archive, gfold_member_name(prefix, name, member), count, values));
    for (size_t i = 0; i < count; i++) {
        GFOLD_CHECK(expect(file, isfinite(values[i]), member));
    }
    return GFOLD_OK;
}

// The caller frees `*values`.
static gfold_status read_matrix(const gfold_sdm_file *file, gfold_npz *archive, const char *name,
                                size_t *rows, size_t *columns, double **values) {
    gfold_status status = GFOLD_OK;
    gfold_npy *array = NULL;
    GFOLD_CHECK(gfold_npy_open(archive, name, &array));
    const gfold_npy_header *header = gfold_npy_describe(array);
    GFOLD_TRY(expect(file, header->rank == 2 && header->kind == GFOLD_NPY_FLOAT, name));
    *rows = header->shape[0];
    *columns = header->shape[1];
    GFOLD_TRY(GFOLD_NEW(*values, header->count));
    status = gfold_npy_read_doubles(array, header->count, *values);
done:
    gfold_npy_close(array);
    return status;
}

static gfold_status check_format(const gfold_sdm_file *file, gfold_npz *archive) {
    if (!gfold_npz_has(archive, "format") || !gfold_npz_has(archive, "species")) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s is not a species model; give the model.npz that `sdm fit` or `sdm cv` wrote",
                          file->path);
    }
    double format = 0;
    GFOLD_CHECK(read_numbers(file, archive, "", "format", 1, &format));
    if (format > GFOLD_SDM_FILE_FORMAT) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has format %.0f, and this gridfold reads up to %d; use a later release",
                          file->path, format, GFOLD_SDM_FILE_FORMAT);
    }
    return expect(file, format >= 1 && format == floor(format), "format");
}

// An option that this release lacks only concerns training, or the format would have changed.
static gfold_status read_options(gfold_sdm_file *file, gfold_npz *archive) {
    const gfold_option_table *table = gfold_sdm_option_table();
    text_list pairs = {0};
    gfold_sdm_options_init(&file->options, sizeof file->options);
    gfold_status status = read_texts(archive, "", "options", &pairs);
    for (size_t i = 0; status == GFOLD_OK && i + 1 < pairs.count; i += 2) {
        if (gfold_option_find(table, pairs.texts[i]) != NULL) {
            status =
                damaged(file, gfold_options_set(table, &file->options, pairs.texts[i], pairs.texts[i + 1]));
        }
    }
    gfold_npz_free_texts(pairs.texts, pairs.count);
    return status;
}

static gfold_status read_arrays(gfold_sdm_file *file, gfold_npz *archive) {
    gfold_status status = GFOLD_OK;
    text_list names = {0};
    GFOLD_TRY(read_texts(archive, "", "arrays", &names));
    GFOLD_TRY(expect(file, names.count <= MAX_ARRAYS, "arrays"));
    GFOLD_TRY(GFOLD_NEW(file->arrays, names.count));
    GFOLD_TRY(GFOLD_NEW(file->values, names.count));
    file->array_count = names.count;
    for (size_t i = 0; i < names.count; i++) {
        gfold_sdm_array *array = &file->arrays[i];
        for (size_t earlier = 0; earlier < i; earlier++) {
            GFOLD_TRY(expect(file, strcmp(names.texts[earlier], names.texts[i]) != 0, "arrays"));
        }
        snprintf(array->name, sizeof array->name, "%s", names.texts[i]);
        GFOLD_TRY(
            read_matrix(file, archive, names.texts[i], &array->rows, &array->columns, &file->values[i]));
        array->values = file->values[i];
    }
done:
    gfold_npz_free_texts(names.texts, names.count);
    return status;
}

// What a recipe borrows while it is read.
typedef struct recipe_parts {
    text_list pieces, names, levels;
    char *formula;
    gfold_variable *variables;
    double *level_counts, *knots, *projection;
} recipe_parts;

static gfold_status read_formula(gfold_npz *archive, const char *prefix, recipe_parts *parts) {
    size_t bytes = 1;
    GFOLD_CHECK(read_texts(archive, prefix, "formula", &parts->pieces));
    for (size_t i = 0; i < parts->pieces.count; i++) {
        bytes += strlen(parts->pieces.texts[i]) + 1;
    }
    GFOLD_CHECK(GFOLD_NEW(parts->formula, bytes));
    for (size_t i = 0, length = 0; i < parts->pieces.count; i++) {
        length += (size_t)snprintf(parts->formula + length, bytes - length, "%s%s", i > 0 ? " " : "",
                                   parts->pieces.texts[i]);
    }
    return GFOLD_OK;
}

static gfold_status read_inputs(const gfold_sdm_file *file, gfold_npz *archive, const char *prefix,
                                recipe_parts *parts) {
    GFOLD_CHECK(read_texts(archive, prefix, "variables", &parts->names));
    GFOLD_CHECK(read_texts(archive, prefix, "levels", &parts->levels));
    const size_t count = parts->names.count;
    GFOLD_CHECK(expect(file, count <= GFOLD_SDM_MAX_COLUMNS, "variables"));
    GFOLD_CHECK(GFOLD_NEW(parts->variables, count));
    GFOLD_CHECK(GFOLD_NEW(parts->level_counts, count));
    GFOLD_CHECK(read_numbers(file, archive, prefix, "level_counts", count, parts->level_counts));
    for (size_t i = 0, next = 0; i < count; i++) {
        gfold_variable *variable = &parts->variables[i];
        GFOLD_CHECK(expect(file,
                           parts->level_counts[i] >= 0 &&
                               parts->level_counts[i] <= (double)(parts->levels.count - next),
                           "level_counts"));
        variable->name = parts->names.texts[i];
        variable->level_count = (size_t)parts->level_counts[i];
        variable->levels = variable->level_count > 0 ? (const char *const *)parts->levels.texts + next : NULL;
        next += variable->level_count;
    }
    return GFOLD_OK;
}

static gfold_status read_basis(const gfold_sdm_file *file, gfold_npz *archive, const char *prefix,
                               recipe_parts *parts, gfold_design_recipe *recipe) {
    double basis = 0;
    GFOLD_CHECK(read_numbers(file, archive, prefix, "basis", 1, &basis));
    GFOLD_CHECK(expect(file, basis >= 0 && basis <= GFOLD_BASIS_MORAN, "basis"));
    recipe->basis = (gfold_basis)basis;
    GFOLD_CHECK(read_numbers(file, archive, prefix, "centre", 2, recipe->centre));
    if (recipe->basis != GFOLD_BASIS_MORAN) {
        return GFOLD_OK;
    }
    char member[GFOLD_MEMBER_NAME];
    size_t columns = 0;
    size_t rows = 0;
    GFOLD_CHECK(read_numbers(file, archive, prefix, "range", 1, &recipe->range));
    GFOLD_CHECK(read_matrix(file, archive, gfold_member_name(prefix, "knots", member), &recipe->knot_count,
                            &columns, &parts->knots));
    GFOLD_CHECK(read_matrix(file, archive, gfold_member_name(prefix, "projection", member), &rows,
                            &recipe->vector_count, &parts->projection));
    recipe->knots = parts->knots;
    recipe->projection = parts->projection;
    return expect(file, columns == 2 && rows == recipe->knot_count + 1, member);
}

static gfold_status read_design(const gfold_sdm_file *file, gfold_npz *archive, const char *prefix,
                                gfold_design **design) {
    gfold_status status = GFOLD_OK;
    recipe_parts parts = {0};
    gfold_design_recipe recipe = {.size = sizeof recipe};
    GFOLD_TRY(read_formula(archive, prefix, &parts));
    GFOLD_TRY(read_inputs(file, archive, prefix, &parts));
    GFOLD_TRY(read_basis(file, archive, prefix, &parts, &recipe));
    recipe.formula = parts.formula;
    recipe.inputs = &(gfold_frame){
        .size = sizeof(gfold_frame), .columns = parts.names.count, .variables = parts.variables};
    status = damaged(file, gfold_design_restore(&recipe, design));
done:
    gfold_npz_free_texts(parts.pieces.texts, parts.pieces.count);
    gfold_npz_free_texts(parts.names.texts, parts.names.count);
    gfold_npz_free_texts(parts.levels.texts, parts.levels.count);
    free(parts.formula);
    free(parts.variables);
    free(parts.level_counts);
    free(parts.knots);
    free(parts.projection);
    return status;
}

static gfold_status read_grouping(gfold_sdm_file *file, gfold_npz *archive, const char *prefix) {
    gfold_status status = GFOLD_OK;
    gfold_schema *schema = &file->schema;
    const size_t index = schema->view.groupings;
    text_list columns = {0}, groups = {0};
    double is_text[GFOLD_MAX_GROUPING_COLUMNS];
    GFOLD_TRY(read_texts(archive, prefix, "columns", &columns));
    GFOLD_TRY(read_texts(archive, prefix, "groups", &groups));
    GFOLD_TRY(
        damaged(file, gfold_schema_add_grouping(schema, (const char *const *)columns.texts, columns.count)));
    GFOLD_TRY(expect(file, schema->view.groupings > index && groups.count > 0, prefix));
    GFOLD_TRY(read_numbers(file, archive, prefix, "is_text", columns.count, is_text));
    for (size_t column = 0; column < columns.count; column++) {
        schema->groupings[index].is_text[column] = is_text[column] != 0;
    }
    status = gfold_names_add_all(&schema->grouping_names[index].groups, (const char *const *)groups.texts,
                                 groups.count);
done:
    gfold_npz_free_texts(columns.texts, columns.count);
    gfold_npz_free_texts(groups.texts, groups.count);
    return status;
}

static gfold_status read_traits(gfold_sdm_file *file, gfold_npz *archive) {
    gfold_status status = GFOLD_OK;
    gfold_schema *schema = &file->schema;
    text_list names = {0};
    size_t rows = 0;
    GFOLD_TRY(read_texts(archive, "", "trait_names", &names));
    GFOLD_TRY(read_matrix(file, archive, "traits", &rows, &schema->view.trait_columns, &schema->traits));
    GFOLD_TRY(
        expect(file, rows == schema->species.count && schema->view.trait_columns == names.count, "traits"));
    status = gfold_names_add_all(&schema->trait_names, (const char *const *)names.texts, names.count);
done:
    gfold_npz_free_texts(names.texts, names.count);
    return status;
}

// A dataset checks that the branches make a tree.
static gfold_status read_tree(gfold_sdm_file *file, gfold_npz *archive) {
    gfold_schema *schema = &file->schema;
    size_t branches = 0, columns = 0;
    GFOLD_CHECK(read_matrix(file, archive, "tree", &branches, &columns, &schema->tree_lengths));
    GFOLD_CHECK(expect(
        file, columns == 2 && branches >= schema->species.count && branches < 2 * schema->species.count,
        "tree"));
    GFOLD_CHECK(GFOLD_NEW(schema->tree_parents, branches));
    for (size_t node = 0; node < branches; node++) {
        const double parent = schema->tree_lengths[2 * node];
        GFOLD_CHECK(expect(file, parent >= 0 && parent <= (double)branches, "tree"));
        schema->tree_parents[node] = (uint32_t)parent;
        schema->tree_lengths[node] = schema->tree_lengths[2 * node + 1];
    }
    schema->view.tree_nodes = branches + 1;
    return GFOLD_OK;
}

static gfold_status read_binomial_size(gfold_sdm_file *file, gfold_npz *archive) {
    text_list size = {0};
    const gfold_status status = read_texts(archive, "", "binomial_size", &size);
    snprintf(file->schema.binomial_size, sizeof file->schema.binomial_size, "%s",
             status == GFOLD_OK && size.count == 1 ? size.texts[0] : "");
    gfold_npz_free_texts(size.texts, size.count);
    return status;
}

static gfold_status read_hierarchy(gfold_sdm_file *file, gfold_npz *archive) {
    char prefix[GFOLD_MEMBER_NAME], member[GFOLD_MEMBER_NAME];
    while (
        gfold_npz_has(archive, gfold_member_name(gfold_grouping_prefix(file->schema.view.groupings, prefix),
                                                 "columns", member))) {
        GFOLD_CHECK(read_grouping(file, archive, prefix));
    }
    GFOLD_CHECK(gfold_npz_has(archive, "traits") ? read_traits(file, archive) : GFOLD_OK);
    return gfold_npz_has(archive, "tree") ? read_tree(file, archive) : GFOLD_OK;
}

static gfold_status read_schema(gfold_sdm_file *file, gfold_npz *archive) {
    gfold_status status = GFOLD_OK;
    gfold_schema *schema = &file->schema;
    text_list species = {0};
    double presence = 0;
    GFOLD_TRY(read_texts(archive, "", "species", &species));
    GFOLD_TRY(expect(file, species.count > 0 && species.count <= GFOLD_SDM_MAX_SPECIES, "species"));
    GFOLD_TRY(gfold_names_add_all(&schema->species, (const char *const *)species.texts, species.count));
    GFOLD_TRY(read_hierarchy(file, archive));
    GFOLD_TRY(gfold_npz_has(archive, "binomial_size") ? read_binomial_size(file, archive) : GFOLD_OK);
    GFOLD_TRY(read_numbers(file, archive, "", "presence", 1, &presence));
    GFOLD_TRY(read_numbers(file, archive, "", "typical_depth", 1, &schema->view.typical_depth));
    GFOLD_TRY(expect(file, schema->view.typical_depth >= 0, "typical_depth"));
    schema->view.presence = presence != 0;
    schema->view.family = file->options.family;
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        char member[GFOLD_MEMBER_NAME];
        if (gfold_npz_has(archive, gfold_member_name(gfold_design_prefix(part), "formula", member))) {
            GFOLD_TRY(read_design(file, archive, gfold_design_prefix(part), &schema->designs[part]));
        }
    }
    status = gfold_schema_publish(schema);
done:
    gfold_npz_free_texts(species.texts, species.count);
    return status;
}

static gfold_status read_digests(gfold_sdm_file *file, gfold_npz *archive) {
    if (!gfold_npz_has(archive, "digest")) {
        return GFOLD_OK;
    }
    size_t rows = 0, columns = 0;
    double *values = NULL;
    const gfold_status status = read_matrix(file, archive, "digest", &rows, &columns, &values);
    file->digests = (gfold_digest *)values;
    GFOLD_CHECK(status);
    return expect(file, rows == file->schema.view.species && columns == GFOLD_DIGEST_COLUMNS, "digest");
}

gfold_status gfold_sdm_file_read(const char *path, gfold_sdm_file **file) {
    GFOLD_REQUIRE(path != NULL && file != NULL);
    *file = NULL;
    gfold_status status = GFOLD_OK;
    gfold_npz *archive = NULL;
    gfold_sdm_file *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    GFOLD_TRY(gfold_copy_text(path, &made->path));
    GFOLD_TRY(gfold_npz_open(path, &archive));
    GFOLD_TRY(check_format(made, archive));
    GFOLD_TRY(read_options(made, archive));
    GFOLD_TRY(read_schema(made, archive));
    GFOLD_TRY(read_arrays(made, archive));
    GFOLD_TRY(read_digests(made, archive));
    *file = made;
    made = NULL;
done:
    gfold_npz_close(archive);
    gfold_sdm_file_destroy(made);
    return status;
}

void gfold_sdm_file_destroy(gfold_sdm_file *file) {
    if (file == NULL) {
        return;
    }
    for (size_t i = 0; i < file->array_count; i++) {
        free(file->values[i]);
    }
    free(file->values);
    free(file->arrays);
    free(file->digests);
    gfold_schema_clear(&file->schema);
    free(file->path);
    free(file);
}

const gfold_sdm_schema *gfold_sdm_file_schema(const gfold_sdm_file *file) {
    return file != NULL ? &file->schema.view : NULL;
}

gfold_status gfold_sdm_file_model(const gfold_sdm_file *file, gfold_context *context,
                                  gfold_sdm_model **model) {
    GFOLD_REQUIRE(file != NULL && context != NULL && model != NULL);
    GFOLD_CHECK(damaged(
        file, gfold_sdm_model_restore(context, &file->options, file->arrays, file->array_count, model)));
    const gfold_status status =
        expect(file, gfold_schema_suits(&file->schema.view, *model), "species or columns");
    if (status != GFOLD_OK) {
        gfold_sdm_model_destroy(*model);
        *model = NULL;
    }
    return status;
}
