// Opening a survey's tables: which columns each takes of its file, and which names its sites.
#include "core/memory.h"
#include "io/survey/identifier.h"
#include "io/survey/survey.h"
#include <stdio.h>

static const char *const table_options[GFOLD_TABLE_COUNT] = {"--env", "--coords", "--split", "--species"};

// The variables that the designs read from one table. The caller frees `*variables`.
static gfold_status known_variables(const gfold_schema *schema, gfold_survey_table table,
                                    gfold_variable **variables, gfold_frame *known) {
    size_t capacity = 0;
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        const gfold_design_recipe *recipe = gfold_design_get_recipe(schema->designs[part]);
        for (size_t i = 0;
             recipe != NULL && gfold_survey_table_of(part) == table && i < recipe->inputs->columns; i++) {
            GFOLD_CHECK(GFOLD_RESERVE(*variables, capacity, known->columns + 1));
            (*variables)[known->columns++] = recipe->inputs->variables[i];
            known->variables = *variables;
        }
    }
    // A group's name such as 01 must stay text.
    static const char *const ANY_LEVELS[] = {""};
    for (size_t cell = 0;
         table == GFOLD_TABLE_ENV && cell < schema->view.groupings * GFOLD_MAX_GROUPING_COLUMNS; cell++) {
        const gfold_sdm_grouping *grouping = &schema->groupings[cell / GFOLD_MAX_GROUPING_COLUMNS];
        const char *name = grouping->columns[cell % GFOLD_MAX_GROUPING_COLUMNS];
        if (grouping->is_text[cell % GFOLD_MAX_GROUPING_COLUMNS] && name != NULL &&
            gfold_frame_find(known, name) == SIZE_MAX) {
            GFOLD_CHECK(GFOLD_RESERVE(*variables, capacity, known->columns + 1));
            (*variables)[known->columns++] = (gfold_variable){.name = name, .levels = ANY_LEVELS};
            known->variables = *variables;
        }
    }
    return GFOLD_OK;
}

static void choose_columns(const gfold_table_options *options, gfold_table_request *requests) {
    requests[GFOLD_TABLE_ENV].chosen = (gfold_choice){"--env-columns", options->env_columns};
    requests[GFOLD_TABLE_COORDS].chosen = (gfold_choice){"--coord-columns", options->coord_columns};
    requests[GFOLD_TABLE_SPECIES].chosen = (gfold_choice){"--species-columns", options->species_columns};
    for (int i = 0; i < GFOLD_TABLE_COUNT; i++) {
        size_t count = 0;
        for (int other = 0; i != GFOLD_TABLE_FOLDS && other < GFOLD_TABLE_COUNT; other++) {
            if (other != i && other != GFOLD_TABLE_FOLDS && gfold_path_is_given(requests[i].path) &&
                gfold_path_is_given(requests[other].path) &&
                strcmp(requests[i].path, requests[other].path) == 0) {
                requests[i].taken[count++] = requests[other].chosen;
            }
        }
    }
}

// A prediction may be given the options of its fit, without the table of species.
static gfold_status check_request(const gfold_table_request *request, gfold_survey_table table) {
    if (gfold_path_is_given(request->path) || table == GFOLD_TABLE_SPECIES) {
        return GFOLD_OK;
    }
    if (request->known->columns > 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "the model uses \"%s\"; give a table that holds it, with %s",
                          request->known->variables[0].name, table_options[table]);
    }
    return gfold_choice_is_given(request->chosen)
               ? GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                            "%s chooses among the columns of %s; give that too, even if it is the same file",
                            request->chosen.option, table_options[table])
               : GFOLD_OK;
}

static gfold_status check_long(const gfold_table_options *options, char site[GFOLD_TABLE_MAX_NAME + 1]) {
    gfold_status status = GFOLD_OK;
    gfold_names items = {0};
    GFOLD_TRY(gfold_names_split(options->long_columns, &items));
    if (items.count < 2 || items.count > 3) {
        GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                             "--long names two or three columns, as in --long site,species,count"));
    }
    if (options->species_in_rows || options->species_columns[0] != '\0') {
        GFOLD_TRY(
            GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                       "--long goes with neither --species-in-rows nor --species-columns; leave them out"));
    }
    snprintf(site, GFOLD_TABLE_MAX_NAME + 1, "%s", gfold_names_get(&items, 0));
done:
    gfold_names_clear(&items);
    return status;
}

static gfold_status find_identifier(const gfold_table_options *options, const gfold_table_request *requests,
                                    char name[GFOLD_TABLE_MAX_NAME + 1]) {
    if (options->long_columns[0] != '\0') {
        return check_long(options, name);
    }
    const gfold_table_request *given[GFOLD_TABLE_COUNT];
    size_t count = 0;
    for (int i = 0; i < GFOLD_TABLE_COUNT; i++) {
        given[count] = &requests[(i + GFOLD_TABLE_SPECIES) % GFOLD_TABLE_COUNT];
        count += gfold_path_is_given(given[count]->path);
    }
    const bool settled =
        gfold_names_a_site_column(options->site_column) || strcmp(options->site_column, "none") == 0;
    return settled ? GFOLD_OK : gfold_find_identifier(given, count, name);
}

static gfold_status open_source(const gfold_table_request *request, gfold_source *source) {
    source->frame = (gfold_frame){.size = sizeof(gfold_frame)};
    GFOLD_CHECK(gfold_path_is_given(request->path) ? gfold_source_open(request, source) : GFOLD_OK);
    if (!request->of_species && source->frame.columns > GFOLD_SDM_MAX_COLUMNS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has more than %d columns; keep those that the model needs, or name them in "
                          "--env-columns and --coord-columns",
                          request->path, GFOLD_SDM_MAX_COLUMNS);
    }
    return GFOLD_OK;
}

// A long table has no row for a site where nothing was found, so the first of the others lists the sites.
static gfold_status list_sites(gfold_survey *survey, const gfold_observer *observer) {
    gfold_source *species = &survey->sources[GFOLD_TABLE_SPECIES];
    const gfold_source *listing = NULL;
    for (int i = GFOLD_TABLE_SPECIES; i-- > 0;) {
        listing = survey->sources[i].table != NULL ? &survey->sources[i] : listing;
    }
    return species->table != NULL && species->table->layout.is_long
               ? gfold_source_list_sites(species, listing, observer)
               : GFOLD_OK;
}

gfold_status gfold_survey_open_sources(gfold_survey *survey, const gfold_survey_files *files,
                                       const gfold_table_options *options, const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    const char *const paths[GFOLD_TABLE_COUNT] = {files->env, files->coords, files->folds, files->species};
    gfold_table_request requests[GFOLD_TABLE_COUNT];
    gfold_variable *variables[GFOLD_TABLE_COUNT] = {0};
    gfold_frame known[GFOLD_TABLE_COUNT];
    char identifier[GFOLD_TABLE_MAX_NAME + 1] = "";
    for (int i = 0; i < GFOLD_TABLE_COUNT; i++) {
        known[i] = (gfold_frame){.size = sizeof(gfold_frame)};
        requests[i] = (gfold_table_request){.path = paths[i],
                                            .options = options,
                                            .known = &known[i],
                                            .of_species = i == GFOLD_TABLE_SPECIES,
                                            .observer = observer};
        GFOLD_TRY(known_variables(&survey->schema, (gfold_survey_table)i, &variables[i], &known[i]));
    }
    requests[GFOLD_TABLE_COORDS].of_coordinates = true;
    choose_columns(options, requests);
    for (int i = 0; i < GFOLD_TABLE_COUNT; i++) {
        GFOLD_TRY(check_request(&requests[i], (gfold_survey_table)i));
    }
    GFOLD_TRY(find_identifier(options, requests, identifier));
    for (int i = 0; i < GFOLD_TABLE_COUNT; i++) {
        requests[i].identifier = identifier[0] != '\0' ? identifier : NULL;
        GFOLD_TRY(open_source(&requests[i], &survey->sources[i]));
    }
    status = list_sites(survey, observer);
done:
    for (int i = 0; i < GFOLD_TABLE_COUNT; i++) {
        free(variables[i]);
    }
    return status;
}
