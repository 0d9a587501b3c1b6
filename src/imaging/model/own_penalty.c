// The check of a caller's slopes against finite differences. A wrong slope would give a wrong image in
// silence.
//
// The device evaluates the penalty at made-up pixels, and again with each of their five values moved up and
// down by two different steps. A slope is refused only if both steps find the same fault, so that neither a
// corner nor rounding is taken for one.
#include "imaging/model/own_penalty.h"

#include "cl/imaging/shared.h"
#include "core/memory.h"
#include "core/random.h"
#include <math.h>
#include <stdio.h>

enum {
    VALUES = 5,
    STEPS = 2,
    TRIALS = 96,
    EMPTY_TRIALS = 9, // the first, with no brightness: the centre, the corners and the middles of the edges
    TRIAL_PIXELS = 1 + VALUES * STEPS * 2,
    PIXELS = TRIALS * TRIAL_PIXELS
};

static const struct {
    const char *name;
    size_t in_pixel, in_slopes;
} MEMBERS[VALUES] = {
#define MEMBER(name)                                                                                         \
    { #name, offsetof(gfold_pixel, name), offsetof(gfold_slopes, name) }
    MEMBER(value), MEMBER(north), MEMBER(south), MEMBER(east), MEMBER(west)};

// Shares of a value. Their ratio is far from any simple fraction, so that rounding treats them differently.
static const float STEP[STEPS] = {0.02F, 0.05236F};
// The trials' brightnesses span so many powers of ten, down from that of a pixel with all the flux.
static const double DECADES = 6;
// A slope may be off by this share of itself, and a cost by this share of the largest in any trial.
static const double SLOPE_TOLERANCE = 0.01;
static const double COST_ROUNDING = 1e-4;
// A smaller cost may be mostly rounding. It counts if the slope is off by the first share, and the steps
// agree within the second.
static const double GROSS_ERROR = 0.25;
static const double STEADY_DIFFERENCE = 0.01;

size_t gfold_own_penalty_check_bytes(void) {
    return PIXELS * (sizeof(gfold_pixel) + sizeof(gfold_pixel_cost));
}

static float *value_of(gfold_pixel *pixel, int member) {
    return (float *)((char *)pixel + MEMBERS[member].in_pixel);
}

static double slope_of(const gfold_pixel_cost *result, int member) {
    return *(const float *)((const char *)&result->slopes + MEMBERS[member].in_slopes);
}

// Within a trial, the pixel whose member has been moved down by a step; the next has it moved up.
static int moved(int member, int step) {
    return 1 + (member * STEPS + step) * 2;
}

static void make_trial(const gfold_image_data *data, int index, gfold_random *random, gfold_pixel *trial) {
    const gfold_cells *cells = data->cells;
    const int n = cells->info.grid.npix;
    const int landmarks[] = {n / 2, 0, n - 1};
    const bool at_landmark = index < EMPTY_TRIALS || index % 4 == 0;
    const int plane = cells->first_plane + index % cells->info.planes;
    const int row = at_landmark ? landmarks[index / 3 % 3] : (int)gfold_random_below(random, (size_t)n);
    const int column = at_landmark ? landmarks[index % 3] : (int)gfold_random_below(random, (size_t)n);
    const bool inside[VALUES] = {true, row + 1 < n, row != 0, column + 1 < n, column != 0};
    const double level =
        index < EMPTY_TRIALS
            ? 0
            : data->units.pixel * pow(10, -DECADES * (index - EMPTY_TRIALS) / (TRIALS - EMPTY_TRIALS));
    trial[0] = gfold_pixel_at(n, (float)cells->info.grid.cell, plane, row, column);
    for (int member = 0; member < VALUES; member++) {
        *value_of(trial, member) = inside[member] ? (float)(level * (0.5 + gfold_random_uniform(random))) : 0;
    }
    for (int member = 0; member < VALUES; member++) {
        for (int step = 0; step < STEPS; step++) {
            gfold_pixel *pair = trial + moved(member, step);
            pair[0] = pair[1] = trial[0];
            *value_of(pair, member) *= 1 - STEP[step];
            *value_of(pair + 1, member) *= 1 + STEP[step];
        }
    }
}

static gfold_status evaluate(gfold_queue *queue, const gfold_image_options *options,
                             const gfold_pixel *pixels, gfold_pixel_cost *results) {
    const char *what = "the check of the penalty";
    gfold_status status = GFOLD_OK;
    gfold_kernel *kernel = NULL;
    gfold_buffer given = {0};
    gfold_buffer found = {0};
    GFOLD_TRY(gfold_own_penalty_kernel(queue, options, "own_penalty_trial", &kernel));
    GFOLD_TRY(gfold_buffer_upload(queue, pixels, PIXELS * sizeof *pixels, what, &given));
    GFOLD_TRY(gfold_buffer_create(queue, PIXELS * sizeof *results, what, &found));
    GFOLD_TRY(GFOLD_LAUNCH(kernel, gfold_range_of(kernel, PIXELS), GFOLD_BUFFER(given), GFOLD_BUFFER(found),
                           GFOLD_UINT(PIXELS)));
    GFOLD_TRY(gfold_buffer_read(queue, &found, 0, PIXELS * sizeof *results, results));
done:
    gfold_buffer_release(&given);
    gfold_buffer_release(&found);
    return status;
}

static gfold_status check_finite(const gfold_pixel *pixel, const gfold_pixel_cost *result) {
    bool finite = isfinite(result->cost);
    for (int member = 0; member < VALUES; member++) {
        finite &= isfinite(slope_of(result, member)) != 0;
    }
    return finite ? GFOLD_OK
                  : GFOLD_FAIL(
                        GFOLD_ERROR_ARGUMENT,
                        "the penalty's %s is not finite where the image is zero, at column %d and row %d; "
                        "add a small number within its logarithms, roots and divisors",
                        isfinite(result->cost) ? "slope" : "cost", pixel->column, pixel->row);
}

typedef struct comparison {
    double difference; // of the cost, over the width
    double error;      // the mean slope across the width, less that
    double width;
    bool differs; // by more than the bending of the slope explains; false if anything is not finite
} comparison;

static comparison compare(gfold_pixel *trial, const gfold_pixel_cost *results, int member, int step) {
    const int low = moved(member, step);
    const double below = slope_of(results + low, member);
    const double here = slope_of(results, member);
    const double above = slope_of(results + low + 1, member);
    comparison found = {.width = (double)*value_of(trial + low + 1, member) - *value_of(trial + low, member)};
    if (found.width > 0) {
        found.difference = ((double)results[low + 1].cost - results[low].cost) / found.width;
        found.error = (below + 4 * here + above) / 6 - found.difference;
        found.differs =
            fabs(found.error) > fabs(below - 2 * here + above) + SLOPE_TOLERANCE * fabs(found.difference);
    }
    return found;
}

// To three digits, whatever the locale.
static const char *brief(double value, char text[GFOLD_NUMBER_TEXT]) {
    const int exponent = value != 0 ? (int)floor(log10(fabs(value))) - 2 : 0;
    snprintf(text, GFOLD_NUMBER_TEXT, "%lde%d", lround(value / pow(10, exponent)), exponent);
    gfold_parse_real(text, &value);
    return gfold_format_real(value, text);
}

static gfold_status check_slope(gfold_pixel *trial, const gfold_pixel_cost *results, int member,
                                double largest_cost) {
    const comparison fine = compare(trial, results, member, 0);
    const comparison coarse = compare(trial, results, member, 1);
    const double error = fabs(coarse.error);
    const double size = fabs(coarse.difference);
    const bool repeated = fine.differs && coarse.differs && fabs(fine.error - coarse.error) < error / 4;
    const bool above_rounding = error * coarse.width > COST_ROUNDING * largest_cost;
    const bool gross =
        error > GROSS_ERROR * size && fabs(fine.difference - coarse.difference) < STEADY_DIFFERENCE * size;
    if (!repeated || !(above_rounding || gross)) {
        return GFOLD_OK;
    }
    char numbers[3][GFOLD_NUMBER_TEXT];
    const char *name = MEMBERS[member].name;
    return GFOLD_FAIL(
        GFOLD_ERROR_ARGUMENT,
        "the penalty sets slope->%s to %s, but finite differences of its cost give %s, where pixel.%s "
        "is %s at column %d and row %d of plane %d; make it the derivative of the cost in pixel.%s",
        name, brief(slope_of(results, member), numbers[0]), brief(fine.difference, numbers[1]), name,
        brief(*value_of(trial, member), numbers[2]), trial->column, trial->row, trial->plane, name);
}

static gfold_status judge(gfold_pixel *pixels, const gfold_pixel_cost *results) {
    double largest_cost = 0;
    for (int i = 0; i < PIXELS; i++) {
        largest_cost = isfinite(results[i].cost) ? fmax(largest_cost, fabsf(results[i].cost)) : largest_cost;
    }
    for (int first = 0; first < PIXELS; first += TRIAL_PIXELS) {
        GFOLD_CHECK(first < EMPTY_TRIALS * TRIAL_PIXELS ? check_finite(pixels + first, results + first)
                                                        : GFOLD_OK);
        for (int member = 0; member < VALUES; member++) {
            GFOLD_CHECK(check_slope(pixels + first, results + first, member, largest_cost));
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_own_penalty_check(gfold_queue *queue, const gfold_image_data *data,
                                     const gfold_image_options *options) {
    gfold_status status = GFOLD_OK;
    gfold_random random = {0};
    gfold_pixel *pixels = NULL;
    gfold_pixel_cost *results = NULL;
    GFOLD_TRY(GFOLD_NEW(pixels, PIXELS));
    GFOLD_TRY(GFOLD_NEW(results, PIXELS));
    for (int index = 0; index < TRIALS; index++) {
        make_trial(data, index, &random, pixels + (size_t)index * TRIAL_PIXELS);
    }
    GFOLD_TRY(evaluate(queue, options, pixels, results));
    GFOLD_TRY(judge(pixels, results));
done:
    free(pixels);
    free(results);
    return status;
}
