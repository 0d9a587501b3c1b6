#include "io/survey/schema.h"
#include "core/memory.h"
#include "core/sized.h"
#include <gridfold/sdm_family.h>
#include <math.h>

gfold_status gfold_schema_publish(gfold_schema *schema) {
    GFOLD_CHECK(gfold_names_list(&schema->species, &schema->species_list));
    schema->view.size = GFOLD_FIRST_SIZE(gfold_sdm_schema);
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
    return GFOLD_OK;
}

gfold_status gfold_schema_copy(const gfold_sdm_schema *given, gfold_schema *schema) {
    GFOLD_ADOPT(gfold_sdm_schema, given);
    GFOLD_CHECK(gfold_schema_check(given));
    schema->view = *given;
    for (size_t i = 0; i < given->species; i++) {
        GFOLD_CHECK(gfold_names_add(&schema->species, given->species_names[i]));
    }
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
    *schema = (gfold_schema){0};
}
