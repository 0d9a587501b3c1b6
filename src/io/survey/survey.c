#include "io/survey/survey.h"
#include "core/memory.h"
#include "core/sized.h"
#include <stdio.h>

static gfold_status join_tables(gfold_survey *survey, const gfold_observer *observer) {
    for (size_t i = 0; i < GFOLD_TABLE_COUNT; i++) {
        // The species lead a fit, and the environment leads a prediction.
        gfold_source *source =
            &survey->sources[survey->streamed ? i : (i + GFOLD_TABLE_SPECIES) % GFOLD_TABLE_COUNT];
        if (source->table == NULL) {
            continue;
        }
        if (survey->lead != NULL) {
            GFOLD_CHECK(gfold_source_join(source, survey->lead, observer));
        }
        if (survey->lead == NULL || (survey->lead->names == NULL && source->names != NULL)) {
            survey->lead = source;
        }
    }
    if (survey->lead == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there is no table of sites; give one with --env");
    }
    survey->sites.rows = survey->lead->count;
    return GFOLD_OK;
}

static gfold_status open_tables(gfold_survey *survey, const gfold_survey_files *files,
                                const gfold_table_options *given, const gfold_observer *observer) {
    if (!survey->streamed && !gfold_path_is_given(files->species)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there is no table of species; give one with --species");
    }
    // Labels are numbered among the sites held, so each block would number them in its own way.
    GFOLD_REQUIRE(!survey->streamed || !gfold_path_is_given(files->folds));
    gfold_table_options options;
    GFOLD_CHECK(gfold_options_adopt(gfold_table_option_table(), given, &options));
    GFOLD_CHECK(gfold_survey_open_sources(survey, files, &options, observer));
    GFOLD_CHECK(gfold_survey_check_columns(survey, &options));
    GFOLD_CHECK(join_tables(survey, observer));
    const gfold_source *species = &survey->sources[GFOLD_TABLE_SPECIES];
    if (species->table != NULL) {
        GFOLD_CHECK(gfold_responses_read(species, &survey->schema, observer, &survey->responses));
    }
    survey->numbers = (gfold_sdm_survey){.size = GFOLD_FIRST_SIZE(gfold_sdm_survey),
                                         .species = survey->responses.species,
                                         .response_type = survey->responses.type};
    return GFOLD_OK;
}

// Reads the covariates of the next `count` sites, and marks those that lack some.
static gfold_status fetch(gfold_survey *survey, size_t count, const gfold_survey_options *options) {
    survey->numbers.sites = 0;
    free(survey->rows);
    GFOLD_CHECK(GFOLD_NEW(survey->rows, count));
    free(survey->incomplete);
    GFOLD_CHECK(GFOLD_NEW(survey->incomplete, count));
    for (int i = 0; i < GFOLD_TABLE_SPECIES; i++) {
        if (survey->sources[i].table != NULL) {
            GFOLD_CHECK(gfold_source_fetch(&survey->sources[i], survey->next_row, count));
        }
    }
    for (size_t i = 0; i < count; i++) {
        survey->rows[i] = survey->next_row++;
    }
    survey->numbers.sites = count;
    survey->sites.incomplete = survey->incomplete;
    return gfold_survey_mark_incomplete(survey, options);
}

static gfold_status drop_incomplete(gfold_survey *survey, bool needs_depth, const gfold_observer *observer) {
    const size_t count = survey->numbers.sites;
    size_t without_counts = 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (needs_depth && !survey->incomplete[i] && !(survey->responses.totals[i] > 0)) {
            survey->incomplete[i] = true;
            without_counts++;
        }
        if (!survey->incomplete[i]) {
            gfold_responses_copy_row(&survey->responses, i,
                                     survey->responses.cells +
                                         kept * gfold_responses_row_bytes(&survey->responses));
            survey->rows[kept++] = i;
        }
    }
    if (kept == 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "none of the %zu sites has every covariate%s; name the better recorded ones in --formula", count,
            needs_depth ? " and some counts" : "");
    }
    if (kept + without_counts < count) {
        gfold_warn(observer, "missing-covariates", "%zu of %zu sites have missing covariates and are dropped",
                   count - kept - without_counts, count);
    }
    if (without_counts > 0) {
        gfold_warn(observer, "empty-sites", "%zu of %zu sites have no counts, so no depth, and are dropped",
                   without_counts, count);
    }
    for (int i = 0; i < GFOLD_TABLE_SPECIES; i++) {
        gfold_source_drop(&survey->sources[i], survey->incomplete);
    }
    memset(survey->incomplete, 0, count * sizeof *survey->incomplete);
    survey->numbers.sites = kept;
    survey->sites.responses = survey->responses.cells;
    return GFOLD_OK;
}

// What only a fit does, once it knows its sites.
static gfold_status learn(gfold_survey *survey, const gfold_survey_files *files,
                          const gfold_table_options *tables, const gfold_survey_options *options,
                          const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    gfold_names surveyed = {0};
    for (size_t j = 0; options->unsurveyed && j < survey->schema.species.count; j++) {
        GFOLD_TRY(gfold_names_add(&surveyed, gfold_names_get(&survey->schema.species, j)));
    }
    if (options->min_sites > 0) {
        GFOLD_TRY(gfold_responses_drop_rare(&survey->responses, survey->numbers.sites,
                                            (size_t)options->min_sites, &survey->schema, observer));
    }
    GFOLD_TRY(options->group_column[0] != '\0'
                  ? gfold_survey_make_groups(survey, options->group_column, observer)
                  : GFOLD_OK);
    GFOLD_TRY(gfold_survey_make_designs(survey, options, observer));
    GFOLD_TRY(gfold_survey_review(survey, observer));
    status = gfold_survey_relate_species(survey, files, tables, options, &surveyed, observer);
    survey->numbers.species = survey->responses.species;
    survey->sites.responses = survey->responses.cells;
done:
    gfold_names_clear(&surveyed);
    return status;
}

// Only a fit has a use for the traits and the tree.
static void lend_schema(gfold_survey *survey) {
    const gfold_sdm_schema *schema = &survey->schema.view;
    gfold_sdm_survey *numbers = &survey->numbers;
    numbers->size = gfold_schema_is_extended(schema) ? sizeof *numbers : numbers->size;
    if (!survey->streamed) {
        numbers->trait_columns = schema->trait_columns;
        numbers->traits = schema->traits;
        numbers->tree_nodes = schema->tree_nodes;
        numbers->tree_parents = schema->tree_parents;
        numbers->tree_lengths = schema->tree_lengths;
    }
}

// Takes the survey. `options` are NULL if it has its designs already.
static gfold_status complete(gfold_survey *made, const gfold_survey_files *files,
                             const gfold_table_options *tables, const gfold_survey_options *options,
                             const gfold_observer *observer, gfold_survey **survey) {
    gfold_status status = GFOLD_OK;
    made->sites.numbers = &made->numbers;
    made->sites.env = &made->sources[GFOLD_TABLE_ENV].frame;
    GFOLD_TRY(open_tables(made, files, tables, observer));
    GFOLD_TRY(options != NULL ? gfold_survey_make_offset(made, options->offset) : GFOLD_OK);
    gfold_survey_warn_of_lacking_species(made, observer);
    if (!made->streamed) {
        GFOLD_TRY(fetch(made, made->sites.rows, options));
        GFOLD_TRY(drop_incomplete(
            made, options != NULL ? options->depth_offset : made->schema.view.typical_depth > 0, observer));
        GFOLD_TRY(options != NULL ? learn(made, files, tables, options, observer) : GFOLD_OK);
        GFOLD_TRY(gfold_survey_number_groups(made, options != NULL, observer));
    }
    GFOLD_TRY(gfold_survey_check_codes(made));
    GFOLD_TRY(made->streamed ? GFOLD_OK : gfold_survey_apply_designs(made, observer));
    GFOLD_TRY(gfold_schema_publish(&made->schema));
    lend_schema(made);
    *survey = made;
    made = NULL;
done:
    gfold_survey_destroy(made);
    return status;
}

gfold_status gfold_survey_read(const gfold_survey_files *files, const gfold_table_options *tables,
                               gfold_sdm_family family, const gfold_survey_options *options,
                               const gfold_observer *observer, gfold_survey **survey) {
    GFOLD_REQUIRE(survey != NULL);
    *survey = NULL;
    GFOLD_ADOPT(gfold_survey_files, files);
    gfold_survey_options adopted;
    gfold_survey *made = NULL;
    GFOLD_CHECK(gfold_options_adopt(gfold_survey_option_table(), options, &adopted));
    GFOLD_CHECK(gfold_survey_check_options(files, family, &adopted));
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    const gfold_status status = gfold_survey_move_terms(&adopted, &made->schema);
    if (status != GFOLD_OK) {
        gfold_survey_destroy(made);
        return status;
    }
    made->schema.view.family = family;
    memcpy(made->schema.binomial_size, adopted.binomial_size, sizeof adopted.binomial_size);
    made->schema.view.presence = adopted.presence;
    return complete(made, files, tables, &adopted, observer, survey);
}

static gfold_status follow_schema(const gfold_survey_files *files, const gfold_table_options *tables,
                                  const gfold_sdm_schema *schema, bool streamed,
                                  const gfold_observer *observer, gfold_survey **survey) {
    GFOLD_REQUIRE(survey != NULL);
    *survey = NULL;
    GFOLD_ADOPT(gfold_survey_files, files);
    gfold_survey *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    made->streamed = streamed;
    const gfold_status status = gfold_schema_copy(schema, &made->schema);
    if (status != GFOLD_OK) {
        gfold_survey_destroy(made);
        return status;
    }
    return complete(made, files, tables, NULL, observer, survey);
}

gfold_status gfold_survey_read_as(const gfold_survey_files *files, const gfold_table_options *tables,
                                  const gfold_sdm_schema *schema, const gfold_observer *observer,
                                  gfold_survey **survey) {
    return follow_schema(files, tables, schema, false, observer, survey);
}

gfold_status gfold_survey_open(const gfold_survey_files *files, const gfold_table_options *tables,
                               const gfold_sdm_schema *schema, const gfold_observer *observer,
                               gfold_survey **survey) {
    return follow_schema(files, tables, schema, true, observer, survey);
}

gfold_status gfold_survey_next(gfold_survey *survey, size_t most, const gfold_observer *observer) {
    GFOLD_REQUIRE(survey != NULL && survey->streamed && most > 0);
    const size_t count = GFOLD_MIN(most, survey->sites.rows - survey->next_row);
    const size_t row_bytes = gfold_responses_row_bytes(&survey->responses);
    survey->numbers.first_site = survey->next_row;
    GFOLD_CHECK(fetch(survey, count, NULL));
    GFOLD_CHECK(gfold_survey_number_groups(survey, false, observer));
    free(survey->gathered_responses);
    GFOLD_CHECK(GFOLD_NEW(survey->gathered_responses, gfold_product(count, row_bytes)));
    for (size_t i = 0; row_bytes > 0 && i < count; i++) {
        const size_t row = gfold_source_row(&survey->sources[GFOLD_TABLE_SPECIES], survey->rows[i]);
        gfold_responses_copy_row(&survey->responses, row, survey->gathered_responses + i * row_bytes);
    }
    survey->sites.responses = row_bytes > 0 ? survey->gathered_responses : NULL;
    return gfold_survey_apply_designs(survey, observer);
}

void gfold_survey_destroy(gfold_survey *survey) {
    if (survey == NULL) {
        return;
    }
    for (int i = 0; i < GFOLD_TABLE_COUNT; i++) {
        gfold_source_clear(&survey->sources[i]);
    }
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        free(survey->matrices[part]);
    }
    gfold_schema_clear(&survey->schema);
    gfold_responses_clear(&survey->responses);
    free(survey->rows);
    free(survey->incomplete);
    free(survey->offsets);
    free(survey->trials);
    free(survey->gathered_responses);
    free(survey->fold_labels);
    free(survey->groups);
    free(survey->effect_groups);
    for (size_t index = 0; index < GFOLD_SDM_MAX_GROUPINGS; index++) {
        gfold_names_clear(&survey->new_groups[index]);
    }
    free(survey);
}

const gfold_survey_sites *gfold_survey_get_sites(const gfold_survey *survey) {
    return survey != NULL ? &survey->sites : NULL;
}

const gfold_sdm_schema *gfold_survey_get_schema(const gfold_survey *survey) {
    return survey != NULL ? &survey->schema.view : NULL;
}

const char *gfold_survey_site_name(const gfold_survey *survey, size_t site, char scratch[GFOLD_NUMBER_TEXT]) {
    if (survey == NULL || site >= survey->numbers.sites || scratch == NULL) {
        return NULL;
    }
    if (survey->lead->names != NULL) {
        return gfold_names_get(survey->lead->names, survey->rows[site]);
    }
    snprintf(scratch, GFOLD_NUMBER_TEXT, "%zu", survey->rows[site] + 1);
    return scratch;
}

gfold_status gfold_survey_upload(const gfold_survey *survey, gfold_context *context, gfold_sdm_data **data) {
    GFOLD_REQUIRE(survey != NULL && data != NULL);
    const gfold_survey_sites *sites = &survey->sites;
    gfold_sdm_survey numbers = survey->numbers;
    numbers.size = sizeof numbers;
    GFOLD_CHECK(gfold_sdm_data_create(context, &numbers, data));
    const gfold_status status =
        sites->responses != NULL
            ? gfold_sdm_data_add_responses(*data, sites->responses, sites->numbers->sites)
            : GFOLD_OK;
    if (status != GFOLD_OK) {
        gfold_sdm_data_destroy(*data);
        *data = NULL;
    }
    return status;
}
