#include "core/memory.h"
#include "core/text.h"
#include "io/survey/survey.h"
#include <math.h>
#include <stdio.h>

static const gfold_option options_rows[] = {
    {GFOLD_OPTION(TEXT, "formula", gfold_survey_options, formula), .initial = ".", .choices = "F",
     .help = "the environment's terms, as in R: \"a * b + I(a^2) + (1 | plot)\""},
    {GFOLD_OPTION(FLAG, "presence", gfold_survey_options, presence),
     .help = "turn counts or cover into 0 and 1"},
    {GFOLD_OPTION(INT, "min-sites", gfold_survey_options, min_sites), .initial = "0",
     .maximum = GFOLD_TABLE_MAX_ROWS, .help = "leave out species that are found at fewer sites"},
    {GFOLD_OPTION(TEXT, "offset", gfold_survey_options, offset), .choices = "F",
     .help = "a column of the environment added on the link scale: \"log(area)\""},
    {GFOLD_OPTION(FLAG, "depth-offset", gfold_survey_options, depth_offset),
     .help = "add the log of each site's total count: its sequencing depth"},
    {GFOLD_OPTION(CHOICE, "space-basis", gfold_survey_options, space_basis), .initial = "auto",
     .choices = "auto|none|columns|trend|moran",
     .help = "what is made of the coordinates; auto is a trend surface of two"},
    {GFOLD_OPTION(INT, "space-degree", gfold_survey_options, space_degree), .initial = "2", .minimum = 1,
     .maximum = 9, .help = "of the trend surface"},
    {GFOLD_OPTION(INT, "space-vectors", gfold_survey_options, space_vectors),
     .traits = GFOLD_OPTION_ALLOWS_AUTO, .initial = "auto", .minimum = 1, .maximum = GFOLD_MAX_KNOTS,
     .help = "how many of Moran's eigenvectors"},
    {GFOLD_OPTION(TEXT, "space-formula", gfold_survey_options, space_formula), .initial = ".", .choices = "F",
     .help = "the spatial terms, in the coordinates or in MEM1, MEM2, ..."},
    {GFOLD_OPTION(TEXT, "group-column", gfold_survey_options, group_column), .choices = "COLUMN",
     .help = "the column that says which sites belong together, such as the visits to one plot"},
    {GFOLD_OPTION(TEXT, "binomial-size", gfold_survey_options, binomial_size), .choices = "N|COLUMN",
     .help = "the responses are successes out of this many trials, or of as many as a column of --env says"},
    {GFOLD_OPTION(TEXT, "trait-formula", gfold_survey_options, trait_formula), .initial = ".", .choices = "F",
     .help = "the terms of --traits: \"log(height) + growth_form\""},
    {GFOLD_OPTION(FLAG, "unsurveyed", gfold_survey_options, unsurveyed),
     .help = "also model the species that only --traits lists, so as to predict them"},
};

const gfold_option_table *gfold_survey_option_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_survey_options, options_rows);
    return &table;
}

void gfold_survey_options_init(gfold_survey_options *options, size_t size) {
    gfold_options_init(gfold_survey_option_table(), options, size);
}

static gfold_basis basis_of(const gfold_survey *survey, const gfold_survey_options *options) {
    if (options->space_basis == GFOLD_SPACE_MORAN) {
        return GFOLD_BASIS_MORAN;
    }
    const bool two = survey->sources[GFOLD_TABLE_COORDS].frame.columns == 2;
    return options->space_basis == GFOLD_SPACE_TREND || (options->space_basis == GFOLD_SPACE_AUTO && two)
               ? GFOLD_BASIS_TREND
               : GFOLD_BASIS_COLUMNS;
}

static void mark_column(const gfold_frame *frame, size_t column, bool *marks) {
    for (size_t row = 0; column != SIZE_MAX && row < frame->rows; row++) {
        marks[row] = marks[row] || isnan(frame->values[row * frame->columns + column]);
    }
}

// Room for a formula, and for what is left out of its dots.
#define FORMULA_BYTES (4 * sizeof((gfold_survey_options){0}.formula))

static void leave_out(const gfold_frame *env, const char *column, char *left_out) {
    if (column[0] != '\0' && gfold_frame_find(env, column) != SIZE_MAX) {
        gfold_append(left_out, FORMULA_BYTES, " - `%s`", column);
    }
}

// A dot never stands for the columns of random effects or of trials. The offset's variables and the folds'
// groups are not covariates either, unless the formula asks for more than ".".
static void write_env_formula(const gfold_survey *survey, const gfold_survey_options *options,
                              char formula[FORMULA_BYTES]) {
    const gfold_frame *env = &survey->sources[GFOLD_TABLE_ENV].frame;
    const gfold_design_recipe *offset = gfold_design_get_recipe(survey->schema.designs[GFOLD_PART_OFFSET]);
    const char *given = options->formula[0] != '\0' ? options->formula : ".";
    char left_out[FORMULA_BYTES] = "";
    for (size_t index = 0; index < survey->schema.view.groupings; index++) {
        for (size_t column = 0; column < survey->schema.groupings[index].column_count; column++) {
            leave_out(env, survey->schema.groupings[index].columns[column], left_out);
        }
    }
    leave_out(env, options->binomial_size, left_out);
    if (given[strspn(given, "~. ")] == '\0') {
        for (size_t i = 0; offset != NULL && i < offset->inputs->columns; i++) {
            leave_out(env, offset->inputs->variables[i].name, left_out);
        }
        leave_out(env, options->group_column, left_out);
    }
    gfold_formula_narrow_dots(given, left_out, formula, FORMULA_BYTES);
}

gfold_status gfold_survey_mark_incomplete(gfold_survey *survey, const gfold_survey_options *options) {
    const gfold_source *env = &survey->sources[GFOLD_TABLE_ENV];
    const gfold_source *coords = &survey->sources[GFOLD_TABLE_COORDS];
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        const gfold_design_recipe *recipe = gfold_design_get_recipe(survey->schema.designs[part]);
        const gfold_frame *frame = &survey->sources[gfold_survey_table_of(part)].frame;
        for (size_t i = 0; recipe != NULL && i < recipe->inputs->columns; i++) {
            mark_column(frame, gfold_frame_find(frame, recipe->inputs->variables[i].name),
                        survey->incomplete);
        }
    }
    GFOLD_CHECK(survey->streamed ? GFOLD_OK : gfold_survey_mark_ungrouped(survey));
    GFOLD_CHECK(gfold_survey_find_trials(survey));
    if (options == NULL) {
        return GFOLD_OK;
    }
    char formula[FORMULA_BYTES];
    write_env_formula(survey, options, formula);
    GFOLD_CHECK(gfold_source_name_in_error(
        env, gfold_formula_mark_missing(formula, &env->frame, survey->incomplete)));
    if (options->space_basis == GFOLD_SPACE_NONE) {
        return GFOLD_OK;
    }
    if (basis_of(survey, options) == GFOLD_BASIS_COLUMNS) {
        return gfold_source_name_in_error(
            coords, gfold_formula_mark_missing(options->space_formula, &coords->frame, survey->incomplete));
    }
    for (size_t column = 0; column < coords->frame.columns; column++) {
        mark_column(&coords->frame, column, survey->incomplete);
    }
    return GFOLD_OK;
}

gfold_status gfold_survey_make_designs(gfold_survey *survey, const gfold_survey_options *options,
                                       const gfold_observer *observer) {
    const gfold_source *coords = &survey->sources[GFOLD_TABLE_COORDS];
    const gfold_source *env = &survey->sources[GFOLD_TABLE_ENV];
    char formula[FORMULA_BYTES];
    write_env_formula(survey, options, formula);
    GFOLD_CHECK(gfold_source_name_in_error(
        env, gfold_design_create(formula, &env->frame, observer, &survey->schema.designs[GFOLD_PART_ENV])));
    if (options->depth_offset) {
        double sum = 0;
        for (size_t i = 0; i < survey->numbers.sites; i++) {
            sum += log(survey->responses.totals[survey->rows[i]]);
        }
        survey->schema.view.typical_depth = exp(sum / (double)survey->numbers.sites);
    }
    if (coords->table == NULL || options->space_basis == GFOLD_SPACE_NONE) {
        return GFOLD_OK;
    }
    const gfold_basis basis = basis_of(survey, options);
    const int order = basis == GFOLD_BASIS_MORAN ? options->space_vectors : options->space_degree;
    return gfold_source_name_in_error(
        coords, gfold_design_create_spatial(options->space_formula, &coords->frame, basis, order, observer,
                                            &survey->schema.designs[GFOLD_PART_SPACE]));
}

static gfold_status make_matrix(gfold_survey *survey, int part, const gfold_observer *observer) {
    const gfold_design *design = survey->schema.designs[part];
    const gfold_source *source = &survey->sources[gfold_survey_table_of(part)];
    const size_t count = gfold_product(survey->numbers.sites, gfold_design_columns(design));
    free(survey->matrices[part]);
    GFOLD_CHECK(GFOLD_NEW(survey->matrices[part], count));
    double *matrix = survey->matrices[part];
    if (count > 0) {
        GFOLD_CHECK(
            gfold_source_name_in_error(source, gfold_design_apply(design, &source->frame, observer, matrix)));
    }
    for (size_t i = 0; i < count; i++) {
        matrix[i] = isnan(matrix[i]) ? 0 : matrix[i];
    }
    return GFOLD_OK;
}

// A site with no counts to go by has the typical depth.
static gfold_status make_offsets(gfold_survey *survey) {
    const size_t terms = gfold_design_columns(survey->schema.designs[GFOLD_PART_OFFSET]);
    const double typical = survey->schema.view.typical_depth;
    const double *totals = typical > 0 ? survey->responses.totals : NULL;
    free(survey->offsets);
    GFOLD_CHECK(GFOLD_NEW(survey->offsets, survey->numbers.sites));
    for (size_t i = 0; i < survey->numbers.sites; i++) {
        const size_t row = gfold_source_row(&survey->sources[GFOLD_TABLE_SPECIES], survey->rows[i]);
        if (totals != NULL && row != SIZE_MAX && totals[row] > 0) {
            survey->offsets[i] = log(totals[row] / typical);
        }
        for (size_t k = 0; k < terms; k++) {
            survey->offsets[i] += survey->matrices[GFOLD_PART_OFFSET][i * terms + k];
        }
    }
    survey->numbers.offsets = terms > 0 || totals != NULL ? survey->offsets : NULL;
    return GFOLD_OK;
}

static const double *usable_coordinates(const gfold_frame *frame) {
    bool usable =
        frame->columns == 2 && frame->variables[0].levels == NULL && frame->variables[1].levels == NULL;
    for (size_t i = 0; usable && i < 2 * frame->rows; i++) {
        usable = !isnan(frame->values[i]);
    }
    return usable ? frame->values : NULL;
}

static bool sorts_before(const gfold_variable *variable, double a, double b) {
    return variable->levels != NULL ? strcmp(variable->levels[(size_t)a], variable->levels[(size_t)b]) < 0
                                    : a < b;
}

// The place of a label among the sorted ones.
static size_t rank_of(const gfold_variable *variable, const double *labels, size_t count, double label) {
    size_t rank = 0;
    while (rank < count && sorts_before(variable, labels[rank], label)) {
        rank++;
    }
    return rank;
}

static gfold_status make_fold_labels(gfold_survey *survey) {
    const gfold_frame *frame = &survey->sources[GFOLD_TABLE_FOLDS].frame;
    const size_t column = frame->columns == 1 ? 0 : gfold_frame_find(frame, "fold");
    if (column == SIZE_MAX) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "there are several columns; name the one with the labels \"fold\"");
    }
    const gfold_variable *variable = &frame->variables[column];
    double labels[GFOLD_MAX_FOLDS + 1];
    size_t count = 0;
    for (size_t row = 0; row < frame->rows; row++) {
        const double label = frame->values[row * frame->columns + column];
        const size_t rank = isnan(label) ? 0 : rank_of(variable, labels, count, label);
        if (!isnan(label) && (rank == count || labels[rank] != label)) {
            memmove(&labels[rank + 1], &labels[rank], (count++ - rank) * sizeof *labels);
            labels[rank] = label;
        }
        if (count > GFOLD_MAX_FOLDS) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "there are more than %d different labels; merge some folds",
                              GFOLD_MAX_FOLDS);
        }
    }
    free(survey->fold_labels);
    GFOLD_CHECK(GFOLD_NEW(survey->fold_labels, frame->rows));
    for (size_t row = 0; row < frame->rows; row++) {
        const double label = frame->values[row * frame->columns + column];
        survey->fold_labels[row] =
            isnan(label) ? GFOLD_ALWAYS_TRAIN : (uint8_t)rank_of(variable, labels, count, label);
    }
    survey->sites.fold_labels = survey->fold_labels;
    return GFOLD_OK;
}

gfold_status gfold_survey_apply_designs(gfold_survey *survey, const gfold_observer *observer) {
    gfold_sdm_survey *numbers = &survey->numbers;
    for (int part = 0; part < GFOLD_PART_COUNT; part++) {
        GFOLD_CHECK(make_matrix(survey, part, observer));
    }
    GFOLD_CHECK(make_offsets(survey));
    GFOLD_CHECK(gfold_survey_find_trials(survey));
    GFOLD_CHECK(gfold_survey_check_successes(survey));
    numbers->env = survey->matrices[GFOLD_PART_ENV];
    numbers->env_columns = gfold_design_columns(survey->schema.designs[GFOLD_PART_ENV]);
    numbers->space = survey->matrices[GFOLD_PART_SPACE];
    numbers->space_columns = gfold_design_columns(survey->schema.designs[GFOLD_PART_SPACE]);
    survey->sites.coordinates = usable_coordinates(&survey->sources[GFOLD_TABLE_COORDS].frame);
    const gfold_source *folds = &survey->sources[GFOLD_TABLE_FOLDS];
    return folds->table != NULL ? gfold_source_name_in_error(folds, make_fold_labels(survey)) : GFOLD_OK;
}
