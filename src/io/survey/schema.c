#include "io/survey/schema.h"
#include "core/memory.h"
#include "core/sized.h"
#include "core/text.h"
#include <gridfold/sdm_family.h>
#include <math.h>

gfold_status gfold_schema_add_grouping(gfold_schema *schema, const char *const *columns, size_t count) {
    char name[GFOLD_MAX_GROUPING_COLUMNS * (GFOLD_TABLE_MAX_NAME + 1)] = "";
    GFOLD_REQUIRE(count > 0 && count <= GFOLD_MAX_GROUPING_COLUMNS);
    for (size_t index = 0; index < count; index++) {
        GFOLD_REQUIRE(columns[index] != NULL);
        gfold_append(name, sizeof name, "%s%s", index > 0 ? ":" : "", columns[index]);
    }
    for (size_t other = 0; other < schema->view.groupings; other++) {
        if (schema->groupings[other].column_count == count &&
            strcmp(schema->groupings[other].name, name) == 0) {
            return GFOLD_OK;
        }
    }
    if (schema->view.groupings == GFOLD_SDM_MAX_GROUPINGS) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a model has at most %d random effects; leave some out",
                          GFOLD_SDM_MAX_GROUPINGS);
    }
    gfold_names *names = &schema->grouping_names[schema->view.groupings].columns;
    gfold_sdm_grouping *grouping = &schema->groupings[schema->view.groupings];
    for (size_t index = 0; index <= count; index++) {
        GFOLD_CHECK(gfold_names_add(names, index < count ? columns[index] : name));
    }
    *grouping = (gfold_sdm_grouping){.name = gfold_names_get(names, count), .column_count = count};
    for (size_t index = 0; index < count; index++) {
        grouping->columns[index] = gfold_names_get(names, index);
    }
    schema->view.groupings++;
    return GFOLD_OK;
}

gfold_status gfold_schema_publish(gfold_schema *schema) {
    for (size_t index = 0; index < schema->view.groupings; index++) {
        struct gfold_grouping_names *names = &schema->grouping_names[index];
        GFOLD_CHECK(gfold_names_list(&names->groups, &names->list));
        schema->groupings[index].count = names->groups.count;
        schema->groupings[index].groups = names->list;
    }
    GFOLD_CHECK(gfold_names_list(&schema->trait_names, &schema->trait_list));
    schema->view.grouping_list = schema->groupings;
    schema->view.binomial_size = schema->binomial_size[0] != '\0' ? schema->binomial_size : NULL;
    schema->view.trait_names = schema->trait_list;
    schema->view.traits = schema->traits;
    schema->view.tree_parents = schema->tree_parents;
    schema->view.tree_lengths = schema->tree_lengths;

    GFOLD_CHECK(gfold_names_list(&schema->species, &schema->species_list));
    schema->view.size =
        gfold_schema_is_extended(&schema->view) ? sizeof schema->view : GFOLD_FIRST_SIZE(gfold_sdm_schema);
    schema->view.species = schema->species.count;
    schema->view.species_names = schema->species_list;
    schema->view.env = schema->designs[GFOLD_PART_ENV];
    schema->view.space = schema->designs[GFOLD_PART_SPACE];
    schema->view.offset = schema->designs[GFOLD_PART_OFFSET];
    return GFOLD_OK;
}

const gfold_design *gfold_schema_design(const gfold_sdm_schema *view, gfold_schema_part part) {
    const gfold_design *const designs[GFOLD_PART_COUNT] = {view->env, view->space, view->offset};
    return designs[part];
}

gfold_status gfold_schema_check(const gfold_sdm_schema *given) {
    GFOLD_REQUIRE(given->species > 0 && given->species_names != NULL);
    GFOLD_REQUIRE(gfold_sdm_family_describe(given->family) != NULL && given->typical_depth >= 0 &&
                  isfinite(given->typical_depth));
    for (size_t i = 0; i < given->species; i++) {
        GFOLD_REQUIRE(given->species_names[i] != NULL);
    }
    GFOLD_REQUIRE(given->groupings == 0 ||
                  (given->groupings <= GFOLD_SDM_MAX_GROUPINGS && given->grouping_list != NULL));
    for (size_t i = 0; i < given->groupings; i++) {
        const gfold_sdm_grouping *grouping = &given->grouping_list[i];
        GFOLD_REQUIRE(grouping->column_count <= GFOLD_MAX_GROUPING_COLUMNS && grouping->count > 0 &&
                      grouping->groups != NULL);
    }
    GFOLD_REQUIRE(given->trait_columns == 0 || (given->trait_names != NULL && given->traits != NULL));
    GFOLD_REQUIRE(given->tree_nodes == 0 || (given->tree_parents != NULL && given->tree_lengths != NULL));
    return GFOLD_OK;
}

static gfold_status copy_groupings(const gfold_sdm_schema *given, gfold_schema *schema) {
    schema->view.groupings = 0;
    for (size_t index = 0; index < given->groupings; index++) {
        const gfold_sdm_grouping *grouping = &given->grouping_list[index];
        GFOLD_CHECK(gfold_schema_add_grouping(schema, grouping->columns, grouping->column_count));
        GFOLD_REQUIRE(schema->view.groupings == index + 1);
        memcpy(schema->groupings[index].is_text, grouping->is_text, sizeof grouping->is_text);
        GFOLD_CHECK(
            gfold_names_add_all(&schema->grouping_names[index].groups, grouping->groups, grouping->count));
    }
    return GFOLD_OK;
}

static gfold_status copy_relations(const gfold_sdm_schema *given, gfold_schema *schema) {
    if (given->trait_columns > 0) {
        const size_t cells = gfold_product(given->species, given->trait_columns);
        GFOLD_CHECK(gfold_names_add_all(&schema->trait_names, given->trait_names, given->trait_columns));
        GFOLD_CHECK(GFOLD_NEW(schema->traits, cells));
        memcpy(schema->traits, given->traits, cells * sizeof *schema->traits);
    }
    if (given->tree_nodes > 0) {
        GFOLD_CHECK(GFOLD_NEW(schema->tree_parents, given->tree_nodes));
        GFOLD_CHECK(GFOLD_NEW(schema->tree_lengths, given->tree_nodes));
        memcpy(schema->tree_parents, given->tree_parents,
               (given->tree_nodes - 1) * sizeof *schema->tree_parents);
        memcpy(schema->tree_lengths, given->tree_lengths,
               (given->tree_nodes - 1) * sizeof *schema->tree_lengths);
    }
    return GFOLD_OK;
}

gfold_status gfold_schema_copy(const gfold_sdm_schema *given, gfold_schema *schema) {
    GFOLD_ADOPT(gfold_sdm_schema, given);
    GFOLD_CHECK(gfold_schema_check(given));
    schema->view = *given;
    GFOLD_CHECK(gfold_names_add_all(&schema->species, given->species_names, given->species));
    snprintf(schema->binomial_size, sizeof schema->binomial_size, "%s",
             given->binomial_size != NULL ? given->binomial_size : "");
    GFOLD_CHECK(copy_groupings(given, schema));
    GFOLD_CHECK(copy_relations(given, schema));
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        const gfold_design *design = gfold_schema_design(given, (gfold_schema_part)part);
        if (design != NULL) {
            gfold_design_recipe recipe = *gfold_design_get_recipe(design);
            recipe.size = sizeof recipe;
            GFOLD_CHECK(gfold_design_restore(&recipe, &schema->designs[part]));
        }
    }
    return GFOLD_OK;
}

void gfold_schema_clear(gfold_schema *schema) {
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        gfold_design_destroy(schema->designs[part]);
    }
    gfold_names_clear(&schema->species);
    free(schema->species_list);
    for (size_t index = 0; index < GFOLD_SDM_MAX_GROUPINGS; index++) {
        gfold_names_clear(&schema->grouping_names[index].columns);
        gfold_names_clear(&schema->grouping_names[index].groups);
        free(schema->grouping_names[index].list);
    }
    gfold_names_clear(&schema->trait_names);
    free(schema->trait_list);
    free(schema->traits);
    free(schema->tree_parents);
    free(schema->tree_lengths);
    *schema = (gfold_schema){0};
}
