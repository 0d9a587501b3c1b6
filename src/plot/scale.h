// From data to positions along one axis, and the ticks that mark it. No drawing.
#ifndef GFOLD_PLOT_SCALE_H
#define GFOLD_PLOT_SCALE_H

#include "plot/plot.h"

#include <math.h>

#define PLOT_MAX_TICKS 160
#define PLOT_TICK_TEXT 40

static inline bool plot_has(plot_values values) {
    return values.doubles != NULL || values.floats != NULL;
}

// NaN if absent, or so large that a difference of two could overflow.
static inline double plot_value(plot_values values, size_t index) {
    const size_t at = index * (values.stride != 0 ? values.stride : 1);
    const double value = values.doubles != NULL  ? values.doubles[at]
                         : values.floats != NULL ? (double)values.floats[at]
                                                 : (double)NAN;
    return fabs(value) < 1e300 ? value : (double)NAN;
}

// What an axis must show.
typedef struct plot_extent {
    double low, high, least_positive;
} plot_extent;

#define PLOT_NO_EXTENT ((plot_extent){INFINITY, -INFINITY, INFINITY})

static inline void plot_extend(plot_extent *extent, double value) {
    extent->low = value < extent->low ? value : extent->low;
    extent->high = value > extent->high ? value : extent->high;
    extent->least_positive = value > 0 && value < extent->least_positive ? value : extent->least_positive;
}

typedef struct plot_scale {
    plot_axis axis;
    double from, to;   // as plot_axis has them, but logarithms on a log axis
    double zero;       // on a log axis, the logarithm at which 0 is shown, or NaN
    double gap;        // and that of the break
    double start, end; // on the canvas
} plot_scale;

// `margin` is the share of the data's range to leave free at each end.
plot_scale gfold_plot_scale_fit(const plot_axis *axis, plot_extent extent, double margin);

// The place of a value on the canvas; NaN for NaN.
double gfold_plot_place(const plot_scale *scale, double value);
// The same for a number in the terms of `from` and `to`.
double gfold_plot_place_scaled(const plot_scale *scale, double scaled);

typedef struct plot_tick {
    double value;
    char text[PLOT_TICK_TEXT]; // empty for a minor tick
} plot_tick;

typedef struct plot_ticks {
    plot_tick ticks[PLOT_MAX_TICKS];
    size_t count;
    char factor[PLOT_TICK_TEXT]; // " (×10⁻⁵)" if the texts leave it out, for the axis's label
} plot_ticks;

// Round numbers, about `wanted` of them with a text.
void gfold_plot_choose_ticks(const plot_scale *scale, double wanted, plot_ticks *ticks);

#endif
