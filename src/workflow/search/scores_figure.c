// cv.png: for each tuned option, the best that the other options make of each of its values.
#include "plot/plot.h"
#include "workflow/search/tuning.h"
#include <math.h>
#include <string.h>

enum {
    HELD_OUT,
    TRAINING,
    BEST,
    SERIES_PER_PANEL
};

typedef struct point {
    double x, test, error, train;
    const char *value;
} point;

// What one panel borrows.
typedef struct curve {
    point *all, *lowest, best;
    const char **names;
    plot_series series[SERIES_PER_PANEL];
} curve;

#define VALUES(points, member)                                                                               \
    ((plot_values){.doubles = &(points)->member, .stride = sizeof(point) / sizeof(double)})

static point point_of(const gfold_search *search, int setting, int axis) {
    point result = {.value = gfold_search_value(search, setting, axis)};
    gfold_search_score(search, setting, &result.test, &result.error);
    for (int fold = 0; fold < gfold_search_fold_count(search); fold++) {
        result.train += gfold_search_result(search, setting, fold)->train / gfold_search_fold_count(search);
    }
    return result;
}

static int by_x(const void *left, const void *right) {
    const double first = ((const point *)left)->x;
    const double second = ((const point *)right)->x;
    return (first > second) - (first < second);
}

// Places every setting, keeps the lowest for each value, and returns how many values there are. Values that
// are not all numbers stand at 0, 1, 2, ...
static size_t collect(const gfold_search *search, int axis, curve *drawn, bool *numeric) {
    const int settings = gfold_search_setting_count(search);
    *numeric = true;
    for (int setting = 0; setting < settings; setting++) {
        drawn->all[setting] = point_of(search, setting, axis);
        *numeric &= gfold_parse_real(drawn->all[setting].value, &drawn->all[setting].x);
    }
    size_t count = 0;
    for (point *next = drawn->all; next < drawn->all + settings; next++) {
        size_t place = 0;
        while (place < count && strcmp(drawn->names[place], next->value) != 0) {
            place++;
        }
        next->x = *numeric ? next->x : (double)place;
        if (place == count || next->test < drawn->lowest[place].test || isnan(drawn->lowest[place].test)) {
            drawn->lowest[place] = *next;
            drawn->names[place] = next->value;
            count += place == count;
        }
    }
    qsort(drawn->lowest, count, sizeof *drawn->lowest, by_x);
    return count;
}

// Whether the positive values span more than a factor of `ratio`.
static bool spans(plot_values values, size_t count, double ratio) {
    double lowest = INFINITY;
    double highest = 0;
    for (size_t index = 0; index < count; index++) {
        const double value = values.doubles[index * values.stride];
        lowest = value > 0 ? fmin(lowest, value) : lowest;
        highest = fmax(highest, value);
    }
    return highest > ratio * lowest;
}

static gfold_status trace_axis(const gfold_search *search, int axis, int best, curve *drawn,
                               plot_panel *panel) {
    const size_t settings = (size_t)gfold_search_setting_count(search);
    GFOLD_CHECK(JOB_NEW(drawn->all, settings));
    GFOLD_CHECK(JOB_NEW(drawn->lowest, settings));
    GFOLD_CHECK(JOB_NEW(drawn->names, settings));
    bool numeric = false;
    const size_t count = collect(search, axis, drawn, &numeric);
    drawn->best = drawn->all[best];
    const plot_values x = VALUES(drawn->lowest, x);
    // In a random search neighbours differ in every option, so a line through them would mislead.
    const bool joined = numeric && (count < settings || gfold_search_axis(search, 1) == NULL);
    drawn->series[HELD_OUT] = (plot_series){
        "held out", joined ? PLOT_LINE_POINTS : PLOT_POINTS, .count = count,
        .x = x,     .y = VALUES(drawn->lowest, test),        .error = VALUES(drawn->lowest, error)};
    drawn->series[TRAINING] =
        (plot_series){"training", joined ? PLOT_DASHED : PLOT_POINTS, .colour = 1, .count = count,
                      .x = x,     .y = VALUES(drawn->lowest, train)};
    drawn->series[BEST] = (plot_series){"best",
                                        PLOT_RINGS,
                                        PLOT_BLACK,
                                        .count = 1,
                                        .x = VALUES(&drawn->best, x),
                                        .y = VALUES(&drawn->best, test)};
    panel->series = drawn->series;
    panel->series_count = SERIES_PER_PANEL;
    panel->x = (plot_axis){.label = gfold_search_axis(search, axis), .log = numeric && spans(x, count, 9)};
    panel->x.names = numeric ? NULL : drawn->names;
    panel->x.name_count = numeric ? 0 : count;
    panel->y.log =
        spans(VALUES(drawn->lowest, test), count, 10) && drawn->best.test > 0 && drawn->best.train > 0;
    return GFOLD_OK;
}

// With nothing tuned, the folds' own scores are what there is to see.
static gfold_status trace_folds(const gfold_search *search, curve *drawn, plot_panel *panel) {
    const size_t folds = (size_t)gfold_search_fold_count(search);
    GFOLD_CHECK(JOB_NEW(drawn->all, folds));
    for (size_t fold = 0; fold < folds; fold++) {
        const gfold_task_result *result = gfold_search_result(search, 0, (int)fold);
        drawn->all[fold] = (point){.test = result->test, .train = result->train};
    }
    drawn->series[HELD_OUT] =
        (plot_series){"held out", PLOT_POINTS, .count = folds, .y = VALUES(drawn->all, test)};
    drawn->series[TRAINING] =
        (plot_series){"training", PLOT_POINTS, .colour = 1, .count = folds, .y = VALUES(drawn->all, train)};
    *panel = (plot_panel){.x.label = "fold", .series = drawn->series, .series_count = TRAINING + 1};
    return GFOLD_OK;
}

gfold_status gfold_job_draw_scores(gfold_job *job, const gfold_search *search, int best) {
    gfold_status status = GFOLD_OK;
    curve curves[GFOLD_MAX_AXES] = {{0}};
    plot_panel panels[GFOLD_MAX_AXES] = {{0}};
    const bool tuned = gfold_search_axis(search, 0) != NULL;
    int count = 0;
    do {
        GFOLD_TRY(tuned ? trace_axis(search, count, best, &curves[count], &panels[count])
                        : trace_folds(search, &curves[count], &panels[count]));
        panels[count++].y.label = job->arguments.command->workload->score;
    } while (gfold_search_axis(search, count) != NULL);
    const char *title =
        count > 1 ? "Cross-validation: each value with the best of the other options" : "Cross-validation";
    GFOLD_TRY(gfold_job_draw(job, "cv.png",
                             &(plot_figure){.title = title, .panels = panels, .panel_count = (size_t)count}));
done:
    for (curve *drawn = curves; drawn < curves + GFOLD_MAX_AXES; drawn++) {
        free(drawn->all);
        free(drawn->lowest);
        free(drawn->names);
    }
    return status;
}
