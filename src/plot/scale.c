#include "plot/scale.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A range too narrow for its ticks to differ is opened around its middle.
static void open_range(double *low, double *high, double at_zero) {
    const double size = fmax(fabs(*low), fabs(*high));
    if (*high - *low <= fmax(1e-9 * size, 1e-290)) {
        const double half = size > 1e-280 ? 0.1 * size : at_zero;
        *low -= half;
        *high += half;
    }
}

static void fit_logarithms(plot_scale *scale, plot_extent extent) {
    scale->from = log10(fmax(extent.least_positive, 1e-290));
    scale->to = log10(fmax(extent.high, 1e-290));
    if (scale->to - scale->from < 1e-9) {
        scale->from -= 0.5;
        scale->to += 0.5;
    }
    if (extent.low <= 0) {
        const double width = 0.2 * (scale->to - scale->from);
        scale->gap = scale->from - 0.5 * width;
        scale->zero = scale->from - width;
        scale->from = scale->zero;
    }
}

plot_scale gfold_plot_scale_fit(const plot_axis *axis, plot_extent extent, double margin) {
    plot_scale scale = {.axis = *axis, .zero = NAN, .gap = NAN, .start = 0, .end = 1};
    const bool fixed = fabs(axis->from) < 1e300 && fabs(axis->to) < 1e300 && axis->from != axis->to;
    if (axis->names == NULL) {
        scale.axis.name_count = 0;
    }
    if (fixed) {
        const double least = fmin(axis->from, axis->to) > 0 ? (double)INFINITY : extent.least_positive;
        extent = (plot_extent){INFINITY, -INFINITY, least};
        plot_extend(&extent, axis->from);
        plot_extend(&extent, axis->to);
    } else if (scale.axis.name_count > 0) {
        extent = (plot_extent){-0.5, (double)axis->name_count - 0.5, INFINITY};
    } else if (extent.low > extent.high) {
        extent = (plot_extent){0, 1, INFINITY};
    }

    scale.axis.log = axis->log && extent.high >= extent.least_positive;
    if (scale.axis.log) {
        fit_logarithms(&scale, extent);
    } else {
        open_range(&extent.low, &extent.high, 1);
        scale.from = extent.low;
        scale.to = extent.high;
    }

    const double spare = fixed || scale.axis.name_count > 0 ? 0 : margin * (scale.to - scale.from);
    const double low = scale.from - spare;
    const double high = scale.to + spare;
    const bool reversed = fixed && axis->from > axis->to;
    scale.from = reversed ? high : low;
    scale.to = reversed ? low : high;
    return scale;
}

double gfold_plot_place_scaled(const plot_scale *scale, double scaled) {
    const double share = (scaled - scale->from) / (scale->to - scale->from);
    // Far outside is far enough, and cairo's coordinates have 24 bits.
    const double bounded = share < -100 ? -100 : share > 100 ? 100 : share;
    return scale->start + bounded * (scale->end - scale->start);
}

double gfold_plot_place(const plot_scale *scale, double value) {
    if (scale->axis.log && value <= 0) {
        return gfold_plot_place_scaled(scale, isnan(scale->zero) ? -(double)INFINITY : scale->zero);
    }
    return gfold_plot_place_scaled(scale, scale->axis.log ? log10(value) : value);
}

static void write_power(char *text, const char *prefix, int exponent, const char *suffix) {
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    const int size = abs(exponent);
    snprintf(text, PLOT_TICK_TEXT, "%s10%s%s%s%s%s", prefix, exponent < 0 ? "⁻" : "",
             size >= 100 ? raised[size / 100 % 10] : "", size >= 10 ? raised[size / 10 % 10] : "",
             raised[size % 10], suffix);
}

// Writes digits × 10^exponent from integers, so that no rounding or locale shows.
static void write_decimal(char *text, long long digits, int exponent) {
    const char *sign = digits < 0 ? "−" : "";
    const long long unit = llround(pow(10, abs(exponent)));
    if (exponent >= 0) {
        snprintf(text, PLOT_TICK_TEXT, "%s%lld", sign, llabs(digits) * unit);
    } else {
        snprintf(text, PLOT_TICK_TEXT, "%s%lld.%0*lld", sign, llabs(digits) / unit, -exponent,
                 llabs(digits) % unit);
    }
}

static char *add_tick(plot_ticks *ticks, double value) {
    plot_tick *tick = &ticks->ticks[ticks->count < PLOT_MAX_TICKS ? ticks->count++ : PLOT_MAX_TICKS - 1];
    *tick = (plot_tick){.value = value};
    return tick->text;
}

static void add_linear_ticks(double low, double high, double wanted, plot_ticks *ticks) {
    const double rough = (high - low) / wanted;
    int exponent = (int)floor(log10(rough));
    const double leading = rough / pow(10, exponent);
    const long long step = leading < 1.5 ? 1 : leading < 3.3 ? 2 : leading < 7 ? 5 : 1;
    exponent += leading >= 7;

    const int magnitude = (int)floor(log10(fmax(fabs(low), fabs(high))));
    const int shared = magnitude < -3 || magnitude > 5 ? magnitude : 0;
    if (shared != 0) {
        write_power(ticks->factor, " (×", shared, ")");
    }
    const double spacing = (double)step * pow(10, exponent);
    const long long last = llround(floor(high / spacing + 1e-6));
    for (long long i = llround(ceil(low / spacing - 1e-6)); i <= last; i++) {
        write_decimal(add_tick(ticks, (double)i * spacing), i * step, exponent - shared);
    }
}

static void add_log_ticks(double low, double high, double wanted, plot_ticks *ticks) {
    const double decades = high - low;
    const int every = (int)ceil(decades / (wanted + 2));
    const bool plain = low > -3.5 && high < 4.5;
    for (int exponent = (int)floor(low); exponent <= (int)floor(high); exponent++) {
        for (int digit = 1; digit <= (decades <= 8 ? 9 : 1); digit++) {
            const double at = exponent + log10(digit);
            const bool named = digit == 1 ? exponent % every == 0 : decades < 2 && (digit == 2 || digit == 5);
            if (at < low - 1e-9 || at > high + 1e-9 || (!named && decades > 40)) {
                continue;
            }
            char *text = add_tick(ticks, pow(10, at));
            if (named && plain) {
                write_decimal(text, digit, exponent);
            } else if (named) {
                write_power(text, digit == 1 ? "" : digit == 2 ? "2×" : "5×", exponent, "");
            }
        }
    }
}

void gfold_plot_choose_ticks(const plot_scale *scale, double wanted, plot_ticks *ticks) {
    double low = fmin(scale->from, scale->to);
    const double high = fmax(scale->from, scale->to);
    ticks->count = 0;
    ticks->factor[0] = '\0';
    wanted = fmin(fmax(wanted, 2.5), 20);
    if (!scale->axis.log) {
        add_linear_ticks(low, high, wanted, ticks);
        return;
    }
    if (!isnan(scale->zero)) {
        memcpy(add_tick(ticks, 0), "0", 2);
        low = scale->gap + 0.4 * (scale->gap - scale->zero);
    }
    if (high - low < 0.9) {
        add_linear_ticks(pow(10, low), pow(10, high), wanted * 0.8, ticks);
    } else {
        add_log_ticks(low, high, wanted, ticks);
    }
}
