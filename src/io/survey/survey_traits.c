// What a survey knows of its species: a table of traits, and a phylogeny.
#include "core/memory.h"
#include "core/moments.h"
#include "io/survey/newick.h"
#include "io/survey/survey.h"
#include <math.h>

// As a share of a trait's variance: what the others leave of it.
#define LEAST_OWN_VARIANCE 1e-4

typedef struct trait_table {
    gfold_source source;
    gfold_names names; // of its species, with underscores for spaces
} trait_table;

// The options about sites and columns are the other tables'.
static gfold_status open_traits(const char *path, const gfold_table_options *given,
                                const gfold_observer *observer, trait_table *traits) {
    gfold_table_options options;
    GFOLD_CHECK(gfold_options_adopt(gfold_table_option_table(), given, &options));
    GFOLD_CHECK(gfold_options_set(gfold_table_option_table(), &options, "site-column", "auto"));
    options.header = GFOLD_HEADER_AUTO;
    options.long_columns[0] = '\0';
    const gfold_frame none = {.size = sizeof none};
    const gfold_table_request request = {
        .path = path, .options = &options, .known = &none, .observer = observer, .identifier = "species"};
    GFOLD_CHECK(gfold_source_open(&request, &traits->source));
    if (traits->source.names == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s does not name its rows; give it a row for each species, and a column "
                          "\"species\" with their names",
                          path);
    }
    for (size_t row = 0; row < traits->source.count; row++) {
        char name[GFOLD_TABLE_MAX_NAME + 1];
        GFOLD_CHECK(gfold_names_add(
            &traits->names, gfold_name_underscored(gfold_names_get(traits->source.names, row), name)));
    }
    return traits->names.repeat == 0
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has two rows for \"%s\"; keep one, such as their mean",
                            path, gfold_names_get(traits->source.names, traits->names.repeat));
}

static size_t row_of(const trait_table *traits, const gfold_names *species, size_t j) {
    char name[GFOLD_TABLE_MAX_NAME + 1];
    return gfold_names_find(&traits->names, gfold_name_underscored(gfold_names_get(species, j), name));
}

static gfold_status add_unsurveyed(gfold_survey *survey, const trait_table *traits,
                                   const gfold_names *surveyed, const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    gfold_names *species = &survey->schema.species;
    const size_t before = species->count;
    bool *listed = NULL;
    GFOLD_CHECK(GFOLD_NEW(listed, traits->source.count + 1));
    for (size_t j = 0; j < surveyed->count; j++) {
        listed[GFOLD_MIN(row_of(traits, surveyed, j), traits->source.count)] = true;
    }
    for (size_t row = 0; row < traits->source.count; row++) {
        GFOLD_TRY(listed[row] ? GFOLD_OK
                              : gfold_names_add(species, gfold_names_get(traits->source.names, row)));
    }
    gfold_log(observer, GFOLD_LOG_NOTE,
              "%zu species were not surveyed, and are predicted from their traits and their relatives alone",
              species->count - before);
    status = gfold_responses_add_species(&survey->responses, survey->numbers.sites, species->count - before);
done:
    free(listed);
    return status;
}

// Leaves a row for each species in the source's frame.
static gfold_status join_traits(trait_table *traits, const gfold_names *species) {
    gfold_source *source = &traits->source;
    size_t lacking = 0, first = 0;
    GFOLD_CHECK(GFOLD_NEW(source->rows, species->count));
    for (size_t j = species->count; j-- > 0;) {
        source->rows[j] = row_of(traits, species, j);
        lacking += source->rows[j] == SIZE_MAX;
        first = source->rows[j] == SIZE_MAX ? j : first;
    }
    if (lacking > 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no row for %zu of the %zu species, such as \"%s\" (its first is \"%s\"); "
                          "spell the names alike, add "
                          "rows, or leave those species out",
                          source->table->path, lacking, species->count, gfold_names_get(species, first),
                          gfold_names_get(source->names, 0));
    }
    return gfold_source_fetch(source, 0, species->count);
}

static gfold_status check_values(const gfold_source *source, const gfold_design *design,
                                 const gfold_names *species, const gfold_observer *observer) {
    const gfold_frame *inputs = gfold_design_get_recipe(design)->inputs, *frame = &source->frame;
    if (!gfold_design_get_recipe(design)->intercept || gfold_design_columns(design) == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--trait-formula needs an intercept and a trait of %s that varies; name one, and "
                          "take out any 0 or -1",
                          source->table->path);
    }
    for (size_t input = 0; input < inputs->columns; input++) {
        const size_t column = gfold_frame_find(frame, inputs->variables[input].name);
        GFOLD_CHECK(gfold_table_refuse_codes(source->table, column, false));
        if (frame->variables[column].levels != NULL) {
            gfold_table_warn_of_factor(source->table, column, observer);
        }
        for (size_t j = 0; j < species->count; j++) {
            if (isnan(frame->values[j * frame->columns + column])) {
                return GFOLD_FAIL(
                    GFOLD_ERROR_INPUT,
                    "%s has no \"%s\" for \"%s\"; fill it in, or leave that trait out of --trait-formula",
                    source->table->path, frame->variables[column].name, gfold_names_get(species, j));
            }
        }
    }
    return GFOLD_OK;
}

// By Gram and Schmidt's method, after a column of ones.
static gfold_status warn_of_collinear(const gfold_schema *schema, const gfold_observer *observer) {
    const size_t species = schema->species.count, columns = schema->view.trait_columns;
    double *basis = NULL;
    GFOLD_CHECK(GFOLD_NEW(basis, gfold_product(species, 1 + columns)));
    for (size_t column = 0; column <= columns; column++) {
        double *own = basis + column * species, spread = 0;
        for (size_t j = 0; j < species; j++) {
            own[j] = column > 0 ? schema->traits[j * columns + column - 1] : 1;
        }
        for (const double *earlier = basis; earlier < own; earlier += species) {
            const double overlap = gfold_dot(own, earlier, species) / gfold_dot(earlier, earlier, species);
            for (size_t j = 0; j < species; j++) {
                own[j] -= overlap * earlier[j];
            }
            spread = fmax(spread, gfold_dot(own, own, species));
        }
        if (gfold_dot(own, own, species) <= LEAST_OWN_VARIANCE * spread) {
            gfold_warn(observer, "collinear-columns",
                       "the trait \"%s\" follows from those before it, so only the prior divides their "
                       "effects among them; leave it out of --trait-formula",
                       gfold_names_get(&schema->trait_names, column - 1));
            break;
        }
    }
    free(basis);
    return GFOLD_OK;
}

static gfold_status code_traits(const gfold_source *source, const char *formula,
                                const gfold_observer *observer, gfold_schema *schema) {
    gfold_status status = GFOLD_OK;
    gfold_design *design = NULL;
    GFOLD_TRY(
        gfold_source_name_in_error(source, gfold_design_create(formula, &source->frame, observer, &design)));
    GFOLD_TRY(check_values(source, design, &schema->species, observer));
    schema->view.trait_columns = gfold_design_columns(design);
    for (size_t column = 0; column < schema->view.trait_columns; column++) {
        GFOLD_TRY(gfold_names_add(&schema->trait_names, gfold_design_column_name(design, column)));
    }
    GFOLD_TRY(GFOLD_NEW(schema->traits, gfold_product(schema->species.count, schema->view.trait_columns)));
    GFOLD_TRY(gfold_source_name_in_error(
        source, gfold_design_apply(design, &source->frame, observer, schema->traits)));
    status = warn_of_collinear(schema, observer);
done:
    gfold_design_destroy(design);
    return status;
}

gfold_status gfold_survey_relate_species(gfold_survey *survey, const gfold_survey_files *files,
                                         const gfold_table_options *tables,
                                         const gfold_survey_options *options, const gfold_names *surveyed,
                                         const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    gfold_schema *schema = &survey->schema;
    trait_table traits = {0};
    gfold_newick tree = {0};
    if (gfold_path_is_given(files->traits)) {
        GFOLD_TRY(open_traits(files->traits, tables, observer, &traits));
        GFOLD_TRY(options->unsurveyed ? add_unsurveyed(survey, &traits, surveyed, observer) : GFOLD_OK);
        GFOLD_TRY(join_traits(&traits, &schema->species));
        GFOLD_TRY(code_traits(&traits.source, options->trait_formula, observer, schema));
    }
    if (gfold_path_is_given(files->phylogeny)) {
        GFOLD_TRY(gfold_newick_read(files->phylogeny, &tree));
        status = gfold_newick_prune(&tree, files->phylogeny, &schema->species, &schema->view.tree_nodes,
                                    &schema->tree_parents, &schema->tree_lengths);
    }
done:
    gfold_source_clear(&traits.source);
    gfold_names_clear(&traits.names);
    gfold_newick_clear(&tree);
    return status;
}
