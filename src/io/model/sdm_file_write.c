#include "core/memory.h"
#include "core/sized.h"
#include "io/model/sdm_file.h"
#include "io/npz/npz.h"
#include <math.h>
#include <stdio.h>

#define FAMILIES_BEFORE_FORMAT_3 4

// The members of an archive, with whatever had to be made for them.
typedef struct archive {
    gfold_npz_member *members;
    size_t count, capacity;
    void **blocks;
    size_t block_count, block_capacity;
} archive;

// Points `pointer` at zeroed elements that last as long as the archive.
#define BORROW(out, pointer, count)                                                                          \
    (((pointer) = borrow((out), (count), sizeof *(pointer))) != NULL ? GFOLD_OK : GFOLD_ERROR_HOST_MEMORY)

static void *borrow(archive *out, size_t count, size_t width) {
    char *block = NULL;
    if (GFOLD_RESERVE(out->blocks, out->block_capacity, out->block_count + 1) != GFOLD_OK ||
        GFOLD_NEW(block, gfold_product(count, width)) != GFOLD_OK) {
        return NULL;
    }
    out->blocks[out->block_count++] = block;
    return block;
}

static gfold_status add(archive *out, const char *prefix, gfold_npz_member member) {
    char *name = NULL;
    GFOLD_CHECK(BORROW(out, name, GFOLD_MEMBER_NAME));
    member.name = gfold_member_name(prefix, member.name, name);
    GFOLD_CHECK(GFOLD_RESERVE(out->members, out->capacity, out->count + 1));
    out->members[out->count++] = member;
    return GFOLD_OK;
}

static gfold_status add_texts(archive *out, const char *prefix, const char *name, const char *const *texts,
                              size_t count) {
    return add(out, prefix, (gfold_npz_member){name, GFOLD_NPY_TEXT, 0, 1, {count}, texts});
}

static gfold_status add_matrix(archive *out, const char *prefix, const char *name, const double *values,
                               size_t rows, size_t columns) {
    return add(out, prefix,
               (gfold_npz_member){name, GFOLD_NPY_FLOAT, sizeof *values, 2, {rows, columns}, values});
}

static gfold_status add_real(archive *out, const char *prefix, const char *name, const double *value) {
    return add(out, prefix, (gfold_npz_member){name, GFOLD_NPY_FLOAT, sizeof *value, 0, {0}, value});
}

static gfold_status add_integer(archive *out, const char *prefix, const char *name, int64_t value) {
    int64_t *held = NULL;
    GFOLD_CHECK(BORROW(out, held, 1));
    *held = value;
    return add(out, prefix, (gfold_npz_member){name, GFOLD_NPY_INT, sizeof *held, 0, {0}, held});
}

static gfold_status add_options(archive *out, const gfold_sdm_options *options) {
    const gfold_option_table *table = gfold_sdm_option_table();
    const char **texts = NULL;
    char *scratch = NULL;
    GFOLD_CHECK(BORROW(out, texts, 2 * table->count));
    GFOLD_CHECK(BORROW(out, scratch, table->count * GFOLD_NUMBER_TEXT));
    for (size_t i = 0; i < table->count; i++) {
        texts[2 * i] = table->options[i].name;
        texts[2 * i + 1] = gfold_option_text(&table->options[i], options, scratch + i * GFOLD_NUMBER_TEXT);
    }
    return add(out, "", (gfold_npz_member){"options", GFOLD_NPY_TEXT, 0, 2, {table->count, 2}, texts});
}

static gfold_status add_arrays(archive *out, gfold_sdm_model *model) {
    gfold_sdm_array array;
    size_t count = 0;
    while (gfold_sdm_model_array(model, count, &array)) {
        count++;
    }
    gfold_sdm_array *arrays = NULL;
    const char **names = NULL;
    GFOLD_CHECK(BORROW(out, arrays, count));
    GFOLD_CHECK(BORROW(out, names, count));
    for (size_t i = 0; i < count && gfold_sdm_model_array(model, i, &arrays[i]); i++) {
        double *values = NULL;
        names[i] = arrays[i].name;
        GFOLD_CHECK(BORROW(out, values, arrays[i].rows * arrays[i].columns));
        GFOLD_CHECK(gfold_sdm_model_read(model, names[i], values));
        GFOLD_CHECK(add_matrix(out, "", names[i], values, arrays[i].rows, arrays[i].columns));
    }
    return add_texts(out, "", "arrays", names, count);
}

static gfold_status add_inputs(archive *out, const char *prefix, const gfold_frame *inputs) {
    size_t level_count = 0;
    const char **names = NULL;
    const char **levels = NULL;
    int64_t *counts = NULL;
    GFOLD_CHECK(BORROW(out, names, inputs->columns));
    GFOLD_CHECK(BORROW(out, counts, inputs->columns));
    for (size_t i = 0; i < inputs->columns; i++) {
        names[i] = inputs->variables[i].name;
        counts[i] = (int64_t)inputs->variables[i].level_count;
        level_count += inputs->variables[i].level_count;
    }
    GFOLD_CHECK(BORROW(out, levels, level_count));
    for (size_t i = 0, next = 0; i < inputs->columns; i++) {
        for (size_t level = 0; level < inputs->variables[i].level_count; level++) {
            levels[next++] = inputs->variables[i].levels[level];
        }
    }
    GFOLD_CHECK(add_texts(out, prefix, "variables", names, inputs->columns));
    GFOLD_CHECK(
        add(out, prefix,
            (gfold_npz_member){"level_counts", GFOLD_NPY_INT, sizeof *counts, 1, {inputs->columns}, counts}));
    return add_texts(out, prefix, "levels", levels, level_count);
}

static gfold_status add_design(archive *out, const char *prefix, const gfold_design *design) {
    const gfold_design_recipe *recipe = gfold_design_get_recipe(design);
    const size_t columns = gfold_design_columns(design);
    // One string has a limit that a long formula could pass, so it is stored in pieces that end at spaces.
    const char **pieces = NULL;
    char *formula = NULL;
    size_t piece_count = 0;
    const size_t length = strlen(recipe->formula);
    GFOLD_CHECK(BORROW(out, formula, length + 1));
    GFOLD_CHECK(BORROW(out, pieces, length / GFOLD_FORMULA_PIECE + 1));
    for (char *next = memcpy(formula, recipe->formula, length + 1); next != NULL;) {
        pieces[piece_count++] = next;
        next = strlen(next) > GFOLD_FORMULA_PIECE ? strchr(next + GFOLD_FORMULA_PIECE, ' ') : NULL;
        if (next != NULL) {
            *next++ = '\0';
        }
    }
    const char **names = NULL;
    GFOLD_CHECK(BORROW(out, names, columns));
    for (size_t i = 0; i < columns; i++) {
        names[i] = gfold_design_column_name(design, i);
    }
    GFOLD_CHECK(add_texts(out, prefix, "formula", pieces, piece_count));
    GFOLD_CHECK(add_texts(out, prefix, "columns", names, columns));
    GFOLD_CHECK(add_inputs(out, prefix, recipe->inputs));
    GFOLD_CHECK(add_integer(out, prefix, "basis", recipe->basis));
    GFOLD_CHECK(add_matrix(out, prefix, "centre", recipe->centre, 1, 2));
    if (recipe->basis != GFOLD_BASIS_MORAN) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(add_real(out, prefix, "range", &recipe->range));
    GFOLD_CHECK(add_matrix(out, prefix, "knots", recipe->knots, recipe->knot_count, 2));
    return add_matrix(out, prefix, "projection", recipe->projection, recipe->knot_count + 1,
                      recipe->vector_count);
}

static gfold_status add_groupings(archive *out, const gfold_sdm_schema *schema) {
    for (size_t index = 0; index < schema->groupings; index++) {
        const gfold_sdm_grouping *grouping = &schema->grouping_list[index];
        char prefix[GFOLD_MEMBER_NAME];
        int64_t *is_text = NULL;
        GFOLD_CHECK(BORROW(out, is_text, grouping->column_count));
        for (size_t column = 0; column < grouping->column_count; column++) {
            is_text[column] = grouping->is_text[column];
        }
        GFOLD_CHECK(add_texts(out, gfold_grouping_prefix(index, prefix), "columns", grouping->columns,
                              grouping->column_count));
        GFOLD_CHECK(
            add(out, prefix,
                (gfold_npz_member){
                    "is_text", GFOLD_NPY_INT, sizeof *is_text, 1, {grouping->column_count}, is_text}));
        GFOLD_CHECK(add_texts(out, prefix, "groups", grouping->groups, grouping->count));
    }
    return GFOLD_OK;
}

static gfold_status add_relations(archive *out, const gfold_sdm_schema *schema) {
    if (schema->trait_columns > 0) {
        GFOLD_CHECK(add_texts(out, "", "trait_names", schema->trait_names, schema->trait_columns));
        GFOLD_CHECK(add_matrix(out, "", "traits", schema->traits, schema->species, schema->trait_columns));
    }
    if (schema->tree_nodes == 0) {
        return GFOLD_OK;
    }
    double *branches = NULL;
    GFOLD_CHECK(BORROW(out, branches, 2 * schema->tree_nodes));
    for (size_t node = 0; node + 1 < schema->tree_nodes; node++) {
        branches[2 * node] = schema->tree_parents[node];
        branches[2 * node + 1] = schema->tree_lengths[node];
    }
    return add_matrix(out, "", "tree", branches, schema->tree_nodes - 1, 2);
}

static gfold_status add_schema(archive *out, const gfold_sdm_schema *schema) {
    if (schema->binomial_size != NULL) {
        GFOLD_CHECK(add_texts(out, "", "binomial_size", &schema->binomial_size, 1));
    }
    GFOLD_CHECK(add_groupings(out, schema));
    GFOLD_CHECK(add_relations(out, schema));
    GFOLD_CHECK(add_texts(out, "", "species", schema->species_names, schema->species));
    GFOLD_CHECK(add_integer(out, "", "presence", schema->presence));
    GFOLD_CHECK(add_real(out, "", "typical_depth", &schema->typical_depth));
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        const gfold_design *design = gfold_schema_design(schema, (gfold_schema_part)part);
        if (design != NULL) {
            GFOLD_CHECK(add_design(out, gfold_design_prefix(part), design));
        }
    }
    return GFOLD_OK;
}

// So that earlier releases open whatever they can predict from.
static int earliest_format(const gfold_sdm_model *model, const gfold_sdm_schema *schema) {
    const gfold_sdm_options *options = gfold_sdm_model_options(model);
    gfold_sdm_info info;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    if ((size_t)options->family >= FAMILIES_BEFORE_FORMAT_3 || info.groupings + info.trait_columns > 0 ||
        !isnan(info.phylogenetic_signal)) {
        return 3;
    }
    if (options->shrinkage == GFOLD_AUTO) {
        return 2;
    }
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        const gfold_design *design = gfold_schema_design(schema, (gfold_schema_part)part);
        if (design != NULL && gfold_design_get_recipe(design)->notation > 1) {
            return 2;
        }
    }
    return 1;
}

static gfold_status add_digest(archive *out, const gfold_survey *survey) {
    const size_t species = gfold_survey_get_schema(survey)->species;
    gfold_digest *digests = NULL;
    GFOLD_CHECK(BORROW(out, digests, species));
    GFOLD_CHECK(gfold_survey_digest(survey, digests));
    return add_matrix(out, "", "digest", (const double *)digests, species, GFOLD_DIGEST_COLUMNS);
}

// `survey` may be NULL.
static gfold_status save(const char *path, gfold_sdm_model *model, const gfold_sdm_schema *schema,
                         const gfold_survey *survey) {
    GFOLD_REQUIRE(path != NULL && model != NULL);
    GFOLD_CHECK(gfold_schema_check(schema));
    GFOLD_REQUIRE(gfold_schema_suits(schema, model));
    gfold_status status = GFOLD_OK;
    archive out = {0};
    gfold_sdm_options options = *gfold_sdm_model_options(model);
    options.size = sizeof options;
    GFOLD_TRY(add_integer(&out, "", "format", earliest_format(model, schema)));
    GFOLD_TRY(add_options(&out, &options));
    GFOLD_TRY(add_schema(&out, schema));
    GFOLD_TRY(add_arrays(&out, model));
    GFOLD_TRY(survey != NULL ? add_digest(&out, survey) : GFOLD_OK);
    status = gfold_npz_write(path, out.members, out.count);
done:
    for (size_t i = 0; i < out.block_count; i++) {
        free(out.blocks[i]);
    }
    free(out.blocks);
    free(out.members);
    return status;
}

gfold_status gfold_sdm_save(const char *path, gfold_sdm_model *model, const gfold_sdm_schema *schema) {
    GFOLD_ADOPT(gfold_sdm_schema, schema);
    return save(path, model, schema, NULL);
}

gfold_status gfold_sdm_save_fitted(const char *path, gfold_sdm_model *model, const gfold_survey *survey) {
    GFOLD_REQUIRE(survey != NULL && gfold_survey_get_sites(survey)->numbers->species > 0);
    return save(path, model, gfold_survey_get_schema(survey), survey);
}
