// Each round looks along every refined axis from the selected setting: it steps past an edge that wins, and
// halves a gap across which the score changes. It reads nothing but the scores, so every process that shares
// a search, and one that resumes it, adds the same settings.
#include "workflow/search/refine.h"
#include "core/moments.h"
#include "workflow/search/marginal.h"
#include <math.h>
#include <string.h>

// Ratios of neighbouring values: past an edge; the least that is halved; and one that is fine enough for
// smoothing, in which the score is nearly flat, but that may hide another option's minimum.
static const double WIDENING = 10;
static const double FINEST_RATIO = 1.5;
static const double COARSE_RATIO = 4;

// Of the smoothing that suits the data's scale.
static const double TRACE_SHARE = 2e-4;
static const double MILD_SHARE = 0.04;

bool gfold_job_refines(const gfold_job *job) {
    const gfold_search_options *options =
        gfold_job_arguments_values(&job->arguments, gfold_search_option_table());
    return job->arguments.common->refine && options->method == GFOLD_SEARCH_GRID;
}

// Ranges that the user typed are refined only if that was asked for.
bool gfold_job_axis_is_refined(gfold_scores scores, int axis) {
    const gfold_job_entry *entry =
        gfold_job_arguments_find(&scores.job->arguments, gfold_search_axis(scores.search, axis));
    return gfold_job_refines(scores.job) && entry->option->traits & GFOLD_OPTION_ALLOWS_AUTO &&
           (entry->chosen || gfold_job_given(scores.job, "refine"));
}

static bool is_smoother(gfold_scores scores, int axis) {
    const char *smoother = scores.job->arguments.command->workload->smoother;
    return smoother != NULL && strcmp(smoother, gfold_search_axis(scores.search, axis)) == 0;
}

// NaN unless it is positive, since the axes are logarithmic.
static double value_of(gfold_scores scores, int setting, int axis) {
    double value = NAN;
    return gfold_parse_real(gfold_search_value(scores.search, setting, axis), &value) && value > 0 ? value
                                                                                                   : NAN;
}

static bool differ_only_in(const gfold_search *search, int first, int second, int axis) {
    for (int other = 0; gfold_search_axis(search, other) != NULL; other++) {
        if (other != axis && strcmp(gfold_search_value(search, first, other),
                                    gfold_search_value(search, second, other)) != 0) {
            return false;
        }
    }
    return true;
}

// The setting with the next larger value for a `side` of 1, or the next smaller for -1; -1 if there is none.
static int next_along(gfold_scores scores, int from, int axis, int side, bool others_fixed) {
    const double origin = value_of(scores, from, axis);
    double nearest = INFINITY;
    int next = -1;
    for (int setting = 0; setting < gfold_search_setting_count(scores.search); setting++) {
        const double distance = side * log(value_of(scores, setting, axis) / origin);
        if (distance > 0 && distance < nearest &&
            (!others_fixed || differ_only_in(scores.search, from, setting, axis))) {
            nearest = distance;
            next = setting;
        }
    }
    return next;
}

// A signal that lies wholly in what always trains is invisible to the test score, which would discard it.
static double score_of(gfold_scores scores, int setting, int fold) {
    const gfold_task_result *result = gfold_search_result(scores.search, setting, fold);
    return isfinite(result->metrics[scores.scales.metric]) ? result->metrics[scores.scales.metric]
                                                           : result->test;
}

double gfold_job_mean_over_folds(gfold_scores scores, double (*measure)(gfold_scores, int setting, int fold),
                                 int setting, int other, double *error) {
    const int folds = gfold_search_fold_count(scores.search);
    gfold_moments moments = {0};
    for (int fold = 0; fold < folds; fold++) {
        gfold_moments_add(&moments,
                          measure(scores, setting, fold) - (other >= 0 ? measure(scores, other, fold) : 0));
    }
    *error = folds > 1 ? sqrt(moments.squares / (folds - 1) / folds) : 0;
    return moments.mean;
}

// How much worse a setting scores than another, and the standard error of that.
typedef struct comparison {
    double gap;          // infinite for a setting without a score
    double paired_error; // from their differences over the folds
    double plain_error;  // from the other's scores
} comparison;

static comparison compare(gfold_scores scores, int setting, int other) {
    comparison result = {0};
    gfold_job_mean_over_folds(scores, score_of, other, -1, &result.plain_error);
    result.gap = gfold_job_mean_over_folds(scores, score_of, setting, other, &result.paired_error);
    return isnan(result.gap) ? (comparison){.gap = INFINITY} : result;
}

// Smoothing is allowed one standard error: the smaller, so that one wild fold cannot excuse a bad setting.
// The score is sharp in the other options, which are allowed half.
static bool is_worse(gfold_scores scores, int setting, int other, int axis) {
    const comparison found = compare(scores, setting, other);
    const double error = (is_smoother(scores, axis) ? 1 : 0.5) * fmin(found.paired_error, found.plain_error);
    return found.gap > fmax(error, scores.scales.resolution);
}

// The lowest among the settings with a value from `least` to `most`; -1 if there is none.
static int lowest_within(gfold_scores scores, int axis, double least, double most) {
    int lowest = -1;
    double lowest_score = INFINITY;
    for (int setting = 0; setting < gfold_search_setting_count(scores.search); setting++) {
        const double value = value_of(scores, setting, axis);
        const double score = gfold_job_mean_over_folds(scores, score_of, setting, -1, &(double){0});
        if (value >= least && value <= most && score < lowest_score) {
            lowest = setting;
            lowest_score = score;
        }
    }
    return lowest;
}

// If a trace of smoothing does as well as any, and even a mild one is clearly worse, the data are of compact
// sources, which it only blurs.
static int select_smoothing(gfold_scores scores, int lowest, int axis) {
    const int sharp = lowest_within(scores, axis, 0, TRACE_SHARE * scores.scales.smoothing);
    const int mild = lowest_within(scores, axis, MILD_SHARE * scores.scales.smoothing, INFINITY);
    if (sharp >= 0 && mild >= 0) {
        const comparison found = compare(scores, sharp, lowest);
        const double slight = fmax(found.plain_error / 4, scores.scales.resolution);
        if (found.gap <= slight && compare(scores, mild, lowest).gap > slight) {
            return sharp;
        }
    }
    int smoothest = lowest;
    for (int next = lowest; next >= 0 && !is_worse(scores, next, lowest, axis);
         next = next_along(scores, next, axis, 1, true)) {
        smoothest = next;
    }
    return smoothest;
}

static int select_refined(gfold_scores scores, int selected) {
    for (int setting = 0; setting < gfold_search_setting_count(scores.search); setting++) {
        selected = compare(scores, setting, selected).gap < 0 ? setting : selected;
    }
    for (int axis = 0; gfold_search_axis(scores.search, axis) != NULL; axis++) {
        if (is_smoother(scores, axis) && gfold_job_axis_is_refined(scores, axis)) {
            selected = select_smoothing(scores, selected, axis);
        }
    }
    return selected;
}

gfold_status gfold_job_select_setting(gfold_scores scores, int *setting) {
    GFOLD_CHECK(gfold_search_best(scores.search, setting));
    gfold_job_select_marginal(scores, setting);
    for (int axis = 0; gfold_search_axis(scores.search, axis) != NULL; axis++) {
        if (gfold_job_axis_is_refined(scores, axis)) {
            *setting = select_refined(scores, *setting);
            break;
        }
    }
    return GFOLD_OK;
}

static bool wins_towards(gfold_scores scores, int setting, int axis, int side) {
    const int inner = next_along(scores, setting, axis, -side, true);
    return inner >= 0 ? is_worse(scores, inner, setting, axis)
                      : next_along(scores, setting, axis, -side, false) < 0;
}

bool gfold_job_edge_wins(gfold_scores scores, int setting, int axis) {
    return wins_towards(scores, setting, axis, next_along(scores, setting, axis, 1, false) < 0 ? 1 : -1);
}

// The value to try on one side of the selected setting, or NaN.
static double propose(gfold_scores scores, int selected, int axis, int side) {
    const double value = value_of(scores, selected, axis);
    const int neighbour = next_along(scores, selected, axis, side, true);
    if (neighbour >= 0) {
        const double other = value_of(scores, neighbour, axis);
        const double finest = is_smoother(scores, axis) ? COARSE_RATIO : FINEST_RATIO;
        const bool coarse = !is_smoother(scores, axis) && fabs(log(other / value)) > log(COARSE_RATIO);
        const bool matters = coarse || is_worse(scores, neighbour, selected, axis);
        return matters && fabs(log(other / value)) > log(finest) ? sqrt(value * other) : NAN;
    }
    const int tried_elsewhere = next_along(scores, selected, axis, side, false);
    if (tried_elsewhere >= 0) {
        return value_of(scores, tried_elsewhere, axis);
    }
    // More smoothing is preferred even if it only does as well, but noise alone would never stop asking for
    // it.
    const bool too_weak =
        side > 0 && is_smoother(scores, axis) && value < COARSE_RATIO * scores.scales.smoothing;
    return too_weak || wins_towards(scores, selected, axis, side) ? value * pow(WIDENING, side) : NAN;
}

// Writes the proposals for one axis as a list, which may be empty.
static void list_proposals(gfold_scores scores, int selected, int axis, char list[2 * GFOLD_NUMBER_TEXT]) {
    const gfold_job_entry *entry =
        gfold_job_arguments_find(&scores.job->arguments, gfold_search_axis(scores.search, axis));
    size_t length = 0;
    list[0] = '\0';
    for (int side = -1; side <= 1 && gfold_job_axis_is_refined(scores, axis); side += 2) {
        const double value = propose(scores, selected, axis, side);
        if (value > 0 && value < entry->option->maximum) {
            length +=
                (size_t)snprintf(list + length, GFOLD_NUMBER_TEXT, "%s%.2g", length > 0 ? "," : "", value);
        }
    }
}

gfold_status gfold_job_refine(gfold_scores scores) {
    int selected = 0;
    if (!gfold_job_refines(scores.job) || gfold_job_select_setting(scores, &selected) != GFOLD_OK) {
        return GFOLD_OK;
    }
    char lists[GFOLD_MAX_AXES][2 * GFOLD_NUMBER_TEXT];
    gfold_axis axes[GFOLD_MAX_AXES];
    int count = 0;
    for (; gfold_search_axis(scores.search, count) != NULL; count++) {
        list_proposals(scores, selected, count, lists[count]);
    }
    for (int varied = 0; varied < count; varied++) {
        for (int axis = 0; axis < count; axis++) {
            axes[axis] = (gfold_axis){gfold_search_axis(scores.search, axis),
                                      axis == varied ? lists[axis]
                                                     : gfold_search_value(scores.search, selected, axis)};
        }
        GFOLD_CHECK(lists[varied][0] != '\0' ? gfold_search_extend(scores.search, axes, (size_t)count)
                                             : GFOLD_OK);
    }
    return GFOLD_OK;
}
