#include "plot/panels.h"

#define LINE_WIDTH 1.6

static double x_of(const plot_series *series, size_t i) {
    return plot_has(series->x) ? plot_value(series->x, i) : (double)i;
}

// One end of a point's error: side is -1 or 1. NaN if it has none.
static double end_of(const plot_series *series, size_t i, int side) {
    const plot_values given = side < 0 ? series->low : series->high;
    return plot_has(given) ? plot_value(given, i)
                           : plot_value(series->y, i) + side * plot_value(series->error, i);
}

static uint32_t colour_of(const plot_series *series, size_t i) {
    if (series->groups == NULL) {
        return gfold_plot_series_colour(series->colour);
    }
    return gfold_plot_series_colour(series->groups[i] == 255 ? PLOT_GREY : series->groups[i]);
}

static void measure(const plot_series *series, bool log_y, plot_extent *across, plot_extent *up) {
    for (size_t i = 0; i < series->count; i++) {
        const double x = x_of(series, i);
        const double y = plot_value(series->y, i);
        if (series->style == PLOT_RULE) {
            plot_extend(plot_has(series->x) ? across : up, plot_has(series->x) ? x : y);
            continue;
        }
        if (isnan(x + y)) {
            continue;
        }
        plot_extend(across, x);
        plot_extend(up, y);
        if (series->style == PLOT_DOTS) {
            plot_extend(across, series->mirrored ? -x : x);
            plot_extend(up, series->mirrored ? -y : y);
            continue;
        }
        for (int side = -1; side <= 1; side += 2) {
            const double end = end_of(series, i, side);
            plot_extend(up, log_y && end <= 0 ? y : end);
        }
    }
}

static void draw_line(cairo_t *canvas, const plot_series *series, const plot_frame *frame) {
    double last_x = NAN;
    double last_y = NAN;
    size_t segments = 0;
    cairo_set_line_width(canvas, LINE_WIDTH);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    // With round ends, a point between two gaps shows as a dot.
    cairo_set_line_cap(canvas, CAIRO_LINE_CAP_ROUND);
    cairo_set_dash(canvas, (const double[]){4, 4}, series->style == PLOT_DASHED ? 2 : 0, 0);
    for (size_t i = 0; i < series->count; i++) {
        const double x = gfold_plot_place(&frame->x, x_of(series, i));
        const double y = gfold_plot_place(&frame->y, plot_value(series->y, i));
        if (fabs(x - last_x) + fabs(y - last_y) < 0.3) {
            continue;
        }
        if (!isnan(x + y)) {
            if (isnan(last_x + last_y)) {
                cairo_move_to(canvas, x, y);
            }
            cairo_line_to(canvas, x, y);
            // The time to stroke a path grows with the square of its crossings.
            if (++segments % 128 == 0) {
                cairo_stroke(canvas);
                cairo_move_to(canvas, x, y);
            }
        }
        last_x = x;
        last_y = y;
    }
    cairo_stroke(canvas);
}

// Shades each run of points that have both ends.
static void draw_band(cairo_t *canvas, const plot_series *series, const plot_frame *frame) {
    for (size_t first = 0, end = 0; first < series->count; first = ++end) {
        while (end < series->count &&
               !isnan(x_of(series, end) + end_of(series, end, -1) + end_of(series, end, 1))) {
            end++;
        }
        for (size_t step = 0; step < 2 * (end - first); step++) {
            const bool outward = first + step < end;
            const size_t i = outward ? first + step : 2 * end - first - step - 1;
            cairo_line_to(canvas, gfold_plot_place(&frame->x, x_of(series, i)),
                          gfold_plot_place(&frame->y, end_of(series, i, outward ? 1 : -1)));
        }
        cairo_fill(canvas);
    }
}

static void draw_error_bars(cairo_t *canvas, const plot_series *series, const plot_frame *frame) {
    for (size_t i = 0; i < series->count; i++) {
        const double x = gfold_plot_place(&frame->x, x_of(series, i));
        const double low = gfold_plot_place(&frame->y, end_of(series, i, -1));
        const double high = gfold_plot_place(&frame->y, end_of(series, i, 1));
        if (!isnan(x + low + high)) {
            gfold_plot_use_colour(canvas, colour_of(series, i), 1);
            gfold_plot_line(canvas, x, low, x, high, 1);
            gfold_plot_line(canvas, x - 2.5, low, x + 2.5, low, 1);
            gfold_plot_line(canvas, x - 2.5, high, x + 2.5, high, 1);
        }
    }
}

static void draw_marks(cairo_t *canvas, const plot_series *series, const plot_frame *frame) {
    for (size_t i = 0; i < series->count; i++) {
        const double x = gfold_plot_place(&frame->x, x_of(series, i));
        const double y = gfold_plot_place(&frame->y, plot_value(series->y, i));
        gfold_plot_use_colour(canvas, colour_of(series, i), 1);
        if (series->style != PLOT_RINGS) {
            gfold_plot_disc(canvas, x, y, series->count <= 200 ? 3 : 2);
        } else if (!isnan(x + y)) {
            cairo_set_line_width(canvas, LINE_WIDTH);
            cairo_arc(canvas, x, y, 7, 0, 2 * PLOT_PI);
            cairo_stroke(canvas);
        }
    }
}

static void draw_rules(cairo_t *canvas, const plot_series *series, const plot_frame *frame) {
    cairo_set_dash(canvas, (const double[]){5, 3}, 2, 0);
    for (size_t i = 0; i < series->count; i++) {
        if (plot_has(series->x)) {
            const double x = gfold_plot_place(&frame->x, plot_value(series->x, i));
            gfold_plot_line(canvas, x, frame->area.top, x, frame->area.bottom, 1);
        } else {
            const double y = gfold_plot_place(&frame->y, plot_value(series->y, i));
            gfold_plot_line(canvas, frame->area.left, y, frame->area.right, y, 1);
        }
    }
}

// A round dot, `side` pixels across, blended with an opacity out of 256.
static void stamp(unsigned char *corner, size_t pitch, size_t side, uint32_t colour, uint32_t opacity) {
    for (size_t row = 0; row < side; row++) {
        uint32_t *pixels = (uint32_t *)(void *)(corner + row * pitch);
        const size_t inset = side > 3 && (row == 0 || row == side - 1);
        for (size_t column = inset; column < side - inset; column++) {
            const uint32_t old = pixels[column];
            const uint32_t outer = (colour & 0xff00ffU) * opacity + (old & 0xff00ffU) * (256 - opacity);
            const uint32_t green = (colour & 0xff00U) * opacity + (old & 0xff00U) * (256 - opacity);
            pixels[column] = 0xff000000U | ((outer >> 8U) & 0xff00ffU) | ((green >> 8U) & 0xff00U);
        }
    }
}

// Straight into the pixels, since a path for each of millions of points would take minutes.
static void draw_dots(cairo_t *canvas, const plot_series *series, const plot_frame *frame) {
    cairo_surface_t *surface = cairo_get_target(canvas);
    cairo_surface_flush(surface);
    unsigned char *pixels = cairo_image_surface_get_data(surface);
    const size_t pitch = (size_t)cairo_image_surface_get_stride(surface);
    const size_t side = series->count <= 2000 ? 6 : series->count <= 50000 ? 4 : 2;
    const uint32_t opacity = series->count <= 500000 ? 200 : 110;
    const double half = (double)side / 2 - 0.5;
    const plot_box area = frame->area;
    uint32_t colours[256];
    for (int group = 0; group < 256; group++) {
        colours[group] = gfold_plot_series_colour(series->groups == NULL ? series->colour
                                                  : group == 255         ? PLOT_GREY
                                                                         : group);
    }
    for (size_t i = 0; i < series->count && pixels != NULL; i++) {
        for (int sign = 1; sign >= (series->mirrored ? -1 : 1); sign -= 2) {
            const double x = gfold_plot_place(&frame->x, sign * x_of(series, i));
            const double y = gfold_plot_place(&frame->y, sign * plot_value(series->y, i));
            // The area's margins are wider than any dot.
            if (x >= area.left && x <= area.right && y >= area.top && y <= area.bottom) {
                const size_t column = (size_t)(x * PLOT_PIXELS_PER_POINT - half);
                const size_t row = (size_t)(y * PLOT_PIXELS_PER_POINT - half);
                stamp(pixels + row * pitch + column * 4, pitch, side,
                      colours[series->groups != NULL ? series->groups[i] : 0], opacity);
            }
        }
    }
    cairo_surface_mark_dirty(surface);
}

static void draw_one(cairo_t *canvas, const plot_series *series, const plot_frame *frame) {
    const plot_style style = series->style;
    if (style == PLOT_DOTS) {
        draw_dots(canvas, series, frame);
        return;
    }
    if (style == PLOT_BAND) {
        gfold_plot_use_colour(canvas, gfold_plot_series_colour(series->colour), 0.22);
        draw_band(canvas, series, frame);
    } else {
        draw_error_bars(canvas, series, frame);
    }
    gfold_plot_use_colour(canvas, gfold_plot_series_colour(series->colour), 1);
    if (style == PLOT_RULE) {
        draw_rules(canvas, series, frame);
    } else if (style != PLOT_POINTS && style != PLOT_RINGS) {
        draw_line(canvas, series, frame);
    }
    if (style == PLOT_POINTS || style == PLOT_LINE_POINTS || style == PLOT_RINGS) {
        draw_marks(canvas, series, frame);
    }
}

void gfold_plot_draw_series(cairo_t *canvas, const plot_panel *panel, const plot_frame *frame) {
    for (size_t i = 0; i < panel->series_count; i++) {
        gfold_plot_frame_clip(canvas, frame);
        draw_one(canvas, &panel->series[i], frame);
        cairo_restore(canvas);
    }
}

// Widens the narrower of two fitted ranges, so that the panel comes out square.
static void match_ranges(plot_scale *x, plot_scale *y) {
    const double range = fmax(fabs(x->to - x->from), fabs(y->to - y->from));
    plot_scale *scales[] = {x, y};
    for (int i = 0; i < 2; i++) {
        if (scales[i]->axis.from == scales[i]->axis.to && !scales[i]->axis.log) {
            const double middle = (scales[i]->from + scales[i]->to) / 2;
            scales[i]->from = middle - range / 2;
            scales[i]->to = middle + range / 2;
        }
    }
}

void gfold_plot_draw_series_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell) {
    plot_extent across = PLOT_NO_EXTENT;
    plot_extent up = PLOT_NO_EXTENT;
    for (size_t i = 0; i < panel->series_count; i++) {
        measure(&panel->series[i], panel->y.log, &across, &up);
    }
    plot_frame frame = {.x = gfold_plot_scale_fit(&panel->x, across, 0.04),
                        .y = gfold_plot_scale_fit(&panel->y, up, 0.05)};
    if (panel->equal_scale) {
        match_ranges(&frame.x, &frame.y);
    }
    gfold_plot_draw_legend(canvas, &(plot_legend){.series = panel->series, .count = panel->series_count},
                           &cell);
    gfold_plot_frame_place(canvas, &frame, cell, panel->equal_scale);
    gfold_plot_frame_draw_grid(canvas, &frame);
    gfold_plot_draw_series(canvas, panel, &frame);
    gfold_plot_frame_draw_axes(canvas, &frame, panel->title);
}
