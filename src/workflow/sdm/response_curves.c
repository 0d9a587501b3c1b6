// Each species' mean response along each variable of the environment, at an otherwise typical site: one with
// the median of each number, the commonest level of each factor, the mean of space and of the offsets, a
// single trial, and no random effects.
#include "core/memory.h"
#include "plot/plot.h"
#include "workflow/sdm/sdm.h"
#include <math.h>
#include <string.h>

enum {
    POINTS = 25,
    MOST_PANELS = 12,
    PANELS_ACROSS = 3,
    DRAWN_SPECIES = 6,
    MEAN = 0, // the three curves
    LOW = 1,
    HIGH = 2,
    CURVES = 3
};

#define MOST_ROWS ((size_t)10000000)

typedef struct drawn_variable {
    double x[POINTS], y[DRAWN_SPECIES][CURVES][POINTS];
    const char *levels[POINTS];
    plot_series series[DRAWN_SPECIES];
} drawn_variable;

typedef struct curves {
    const gfold_survey_sites *sites;
    const gfold_sdm_schema *schema;
    gfold_sdm_model *model;
    bool has_intervals;
    double *sorted;  // room for a column
    size_t *tallies; // two for each level of a factor
    double *rows;    // POINTS x the environment's variables
    double *typical; // one of those rows
    double *env, *space, offsets[POINTS], trials[POINTS];
    float *values; // CURVES x POINTS x species
    size_t drawn[DRAWN_SPECIES], drawn_count;
    drawn_variable variables[MOST_PANELS];
    plot_panel panels[MOST_PANELS];
} curves;

// A factor's levels are in the order of their names, whatever order the table had.
static size_t place_of(const gfold_variable *variable, size_t level) {
    size_t place = 0;
    for (size_t other = 0; other < variable->level_count; other++) {
        place += strcmp(variable->levels[other], variable->levels[level]) < 0;
    }
    return place;
}

// The levels that occur, in order, and the commonest. Too many for a curve are cut short.
static size_t list_levels(const curves *run, size_t column, double *points, double *commonest) {
    const gfold_frame *env = run->sites->env;
    const gfold_variable *variable = &env->variables[column];
    size_t *sites = run->tallies, *levels = sites + variable->level_count, count = 0, most = 0;
    for (size_t level = 0; level < variable->level_count; level++) {
        levels[place_of(variable, level)] = level;
        sites[level] = 0;
    }
    for (size_t row = 0; row < env->rows; row++) {
        sites[(size_t)env->values[row * env->columns + column]]++;
    }
    for (const size_t *level = levels; level < levels + variable->level_count; level++) {
        *commonest = sites[*level] > most ? (double)*level : *commonest;
        most = sites[*level] > most ? sites[*level] : most;
        if (sites[*level] > 0 && count < POINTS) {
            points[count++] = (double)*level;
        }
    }
    return count;
}

// A variable that the design uses has no missing value.
static void sort_column(const curves *run, size_t column) {
    const gfold_frame *env = run->sites->env;
    for (size_t row = 0; row < env->rows; row++) {
        run->sorted[row] = env->values[row * env->columns + column];
    }
    qsort(run->sorted, env->rows, sizeof *run->sorted, gfold_compare_reals);
}

static double typical_value(const curves *run, size_t column) {
    const gfold_frame *env = run->sites->env;
    double commonest = 0, points[POINTS];
    if (env->variables[column].levels != NULL) {
        list_levels(run, column, points, &commonest);
        return commonest;
    }
    sort_column(run, column);
    // Of two middle values the upper, since a formula may be undefined between them.
    return run->sorted[env->rows / 2];
}

// Values that occur, since a formula may be undefined between them: all if there are few, and else the first
// at or beyond each of some even steps.
static size_t choose_points(const curves *run, size_t column, double *points) {
    size_t distinct = 0, count = 0;
    if (run->sites->env->variables[column].levels != NULL) {
        return list_levels(run, column, points, &(double){0});
    }
    sort_column(run, column);
    for (size_t row = 0; row < run->sites->env->rows; row++) {
        if (row == 0 || run->sorted[row] != run->sorted[distinct - 1]) {
            run->sorted[distinct++] = run->sorted[row];
        }
    }
    const double step = distinct > POINTS ? (run->sorted[distinct - 1] - run->sorted[0]) / (POINTS - 1) : 0;
    for (size_t index = 0; index + 1 < distinct && count + 1 < POINTS; index++) {
        if (run->sorted[index] >= run->sorted[0] + (double)count * step) {
            points[count++] = run->sorted[index];
        }
    }
    points[count] = run->sorted[distinct - 1];
    return count + 1;
}

// The species that are found at most sites.
static gfold_status choose_species(curves *run) {
    const gfold_sdm_survey *numbers = run->sites->numbers;
    size_t *found = NULL;
    GFOLD_CHECK(JOB_NEW(found, numbers->species));
    for (size_t cell = 0; cell < numbers->sites * numbers->species; cell++) {
        found[cell % numbers->species] +=
            fabs(gfold_sdm_survey_response(numbers, run->sites->responses, 0, cell)) > 0;
    }
    for (size_t j = 0; j < numbers->species; j++) {
        size_t place = run->drawn_count;
        run->drawn_count += run->drawn_count < DRAWN_SPECIES;
        for (; place > 0 && found[run->drawn[place - 1]] < found[j]; place--) {
            run->drawn[JOB_SDM_MIN(place, DRAWN_SPECIES - 1)] = run->drawn[place - 1];
        }
        if (place < DRAWN_SPECIES) {
            run->drawn[place] = j;
        }
    }
    free(found);
    return GFOLD_OK;
}

static gfold_status prepare(curves *run, const gfold_frame *inputs) {
    const gfold_sdm_survey *numbers = run->sites->numbers;
    const size_t columns = run->sites->env->columns;
    GFOLD_CHECK(JOB_NEW(run->sorted, numbers->sites + (POINTS + 1) * columns +
                                         POINTS * (numbers->env_columns + numbers->space_columns)));
    GFOLD_CHECK(JOB_NEW(run->values, (size_t)CURVES * POINTS * numbers->species));
    size_t levels = 1;
    for (size_t column = 0; column < columns; column++) {
        levels += run->sites->env->variables[column].level_count;
    }
    GFOLD_CHECK(JOB_NEW(run->tallies, 2 * levels));
    run->rows = run->sorted + numbers->sites;
    run->typical = run->rows + POINTS * columns;
    run->env = run->typical + columns;
    run->space = run->env + POINTS * numbers->env_columns;
    for (size_t column = 0; column < columns; column++) {
        run->typical[column] = NAN;
    }
    for (size_t input = 0; input < inputs->columns; input++) {
        const size_t column = gfold_frame_find(run->sites->env, inputs->variables[input].name);
        run->typical[column] = typical_value(run, column);
    }
    for (size_t site = 0; site < numbers->sites; site++) {
        run->offsets[0] += numbers->offsets != NULL ? numbers->offsets[site] / (double)numbers->sites : 0;
        for (size_t column = 0; column < numbers->space_columns; column++) {
            run->space[column] +=
                numbers->space[site * numbers->space_columns + column] / (double)numbers->sites;
        }
    }
    for (size_t point = 0; point < POINTS; point++) {
        memmove(run->space + point * numbers->space_columns, run->space,
                numbers->space_columns * sizeof *run->space);
        run->offsets[point] = run->offsets[0];
        run->trials[point] = 1;
    }
    return choose_species(run);
}

static gfold_status predict_along(curves *run, size_t column, const double *points, size_t count) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_survey *numbers = run->sites->numbers;
    const size_t columns = run->sites->env->columns, plane = POINTS * run->schema->species;
    const gfold_frame frame = {.size = sizeof frame,
                               .rows = count,
                               .columns = columns,
                               .variables = run->sites->env->variables,
                               .values = run->rows};
    const gfold_sdm_survey survey = {.size = sizeof survey,
                                     .sites = count,
                                     .env_columns = numbers->env_columns,
                                     .space_columns = numbers->space_columns,
                                     .env = run->env,
                                     .space = run->space,
                                     .offsets = run->offsets,
                                     .trials = run->trials};
    gfold_sdm_data *data = NULL;
    for (size_t cell = 0; cell < count * columns; cell++) {
        run->rows[cell] = cell % columns == column ? points[cell / columns] : run->typical[cell % columns];
    }
    GFOLD_TRY(gfold_design_apply(run->schema->env, &frame, NULL, run->env));
    GFOLD_TRY(gfold_sdm_data_create(gfold_sdm_model_context(run->model), &survey, &data));
    GFOLD_TRY(gfold_sdm_predict(run->model, data, GFOLD_SDM_MARGINAL, NULL, count, run->values));
    for (size_t curve = LOW; run->has_intervals && curve <= HIGH; curve++) {
        const double probability = (1 + (curve == LOW ? -JOB_SDM_LEVEL : JOB_SDM_LEVEL)) / 2;
        GFOLD_TRY(gfold_sdm_predict_quantile(run->model, data, GFOLD_SDM_MARGINAL, probability, NULL, count,
                                             run->values + curve * plane));
    }
done:
    gfold_sdm_data_destroy(data);
    return status;
}

static float value_at(const curves *run, size_t curve, size_t point, size_t species) {
    return curve == MEAN || run->has_intervals
               ? run->values[(curve * POINTS + point) * run->schema->species + species]
               : NAN;
}

static gfold_status add_rows(const curves *run, const gfold_variable *variable, const double *points,
                             size_t count, gfold_csv *csv) {
    for (size_t row = 0; row < run->schema->species * count; row++) {
        const size_t j = row / count, point = row % count;
        GFOLD_CHECK(gfold_csv_end_row(csv));
        gfold_csv_text(csv, run->schema->species_names[j]);
        gfold_csv_text(csv, variable->name);
        gfold_csv_text(csv, variable->levels != NULL ? variable->levels[(size_t)points[point]] : "");
        gfold_csv_real(csv, variable->levels != NULL ? NAN : points[point]);
        gfold_csv_floats(csv,
                         (const float[]){value_at(run, MEAN, point, j), value_at(run, LOW, point, j),
                                         value_at(run, HIGH, point, j)},
                         CURVES);
    }
    return GFOLD_OK;
}

static void keep_panel(curves *run, size_t panel, const gfold_variable *variable, const double *points,
                       size_t count) {
    drawn_variable *kept = &run->variables[panel];
    const bool is_factor = variable->levels != NULL;
    for (size_t point = 0; point < count; point++) {
        kept->x[point] = is_factor ? (double)point : points[point];
        kept->levels[point] = is_factor ? variable->levels[(size_t)points[point]] : NULL;
    }
    for (size_t index = 0; index < run->drawn_count; index++) {
        for (size_t cell = 0; cell < CURVES * count; cell++) {
            kept->y[index][cell / count][cell % count] =
                value_at(run, cell / count, cell % count, run->drawn[index]);
        }
        kept->series[index] =
            (plot_series){.name = panel == 0 ? run->schema->species_names[run->drawn[index]] : NULL,
                          .style = is_factor ? PLOT_POINTS : PLOT_BAND,
                          .colour = (int)index,
                          .count = count,
                          .x.doubles = kept->x,
                          .y.doubles = kept->y[index][MEAN],
                          .low.doubles = run->has_intervals ? kept->y[index][LOW] : NULL,
                          .high.doubles = run->has_intervals ? kept->y[index][HIGH] : NULL};
    }
    run->panels[panel] = (plot_panel){.x = {.label = variable->name,
                                            .names = is_factor ? kept->levels : NULL,
                                            .name_count = is_factor ? count : 0},
                                      .y.label = "mean response",
                                      .series = kept->series,
                                      .series_count = run->drawn_count};
}

static gfold_status write_variables(gfold_job *job, curves *run, const gfold_frame *inputs) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "response_curves.csv", "species,variable,level,value,mean,low,high",
                                    &csv));
    for (size_t input = 0; input < inputs->columns; input++) {
        const size_t column = gfold_frame_find(run->sites->env, inputs->variables[input].name);
        double points[POINTS];
        const size_t count = choose_points(run, column, points);
        GFOLD_TRY(gfold_job_check_cancelled(job));
        GFOLD_TRY(predict_along(run, column, points, count));
        GFOLD_TRY(add_rows(run, &run->sites->env->variables[column], points, count, csv));
        if (input < MOST_PANELS) {
            keep_panel(run, input, &run->sites->env->variables[column], points, count);
        }
    }
done:
    return gfold_job_end_table(csv, status);
}

gfold_status gfold_job_sdm_write_curves(gfold_job *job, const gfold_survey *survey, gfold_sdm_model *model) {
    const gfold_sdm_schema *schema = gfold_survey_get_schema(survey);
    if (gfold_design_columns(schema->env) == 0) {
        return GFOLD_OK;
    }
    const gfold_frame *inputs = gfold_design_get_recipe(schema->env)->inputs;
    if (schema->species * inputs->columns * POINTS > MOST_ROWS) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
                  "response_curves.csv is left out above %zu rows; `sdm predict --interval` gives any curve",
                  MOST_ROWS);
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    const size_t panels = JOB_SDM_MIN(inputs->columns, MOST_PANELS);
    gfold_sdm_info info;
    curves *run = NULL;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    GFOLD_CHECK(JOB_NEW(run, 1));
    run->sites = gfold_survey_get_sites(survey);
    run->schema = schema;
    run->model = model;
    run->has_intervals = info.shares_prior;
    GFOLD_TRY(prepare(run, inputs));
    GFOLD_TRY(write_variables(job, run, inputs));
    const plot_figure figure = {info.shares_prior ? "The commonest species' responses, with 95% intervals"
                                                  : "The commonest species' responses",
                                run->panels, panels, JOB_SDM_MIN(panels, PANELS_ACROSS)};
    status = gfold_job_wants_plots(job) ? gfold_job_draw(job, "response_curves.png", &figure) : GFOLD_OK;
done:
    free(run->sorted);
    free(run->tallies);
    free(run->values);
    free(run);
    return status;
}
