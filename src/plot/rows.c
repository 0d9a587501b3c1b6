// Panels with one row for each item: intervals and stacked bars.
#include "plot/panels.h"

static plot_frame place_rows(cairo_t *canvas, const plot_panel *panel, plot_box cell, size_t count,
                             plot_extent extent) {
    plot_axis rows = panel->y;
    rows.from = fmax((double)count, 1) - 0.5;
    rows.to = -0.5;
    rows.log = false;
    rows.name_count = rows.name_count < count ? rows.name_count : count;
    plot_frame frame = {.x = gfold_plot_scale_fit(&panel->x, extent, 0.04),
                        .y = gfold_plot_scale_fit(&rows, PLOT_NO_EXTENT, 0)};
    gfold_plot_frame_place(canvas, &frame, cell, false);
    gfold_plot_frame_draw_grid(canvas, &frame);
    return frame;
}

static double row_pitch(const plot_frame *frame, size_t count) {
    return (frame->area.bottom - frame->area.top) / fmax((double)count, 1);
}

static void draw_zero(cairo_t *canvas, const plot_frame *frame) {
    const double x = gfold_plot_place(&frame->x, 0);
    gfold_plot_use_colour(canvas, PLOT_INK, 1);
    gfold_plot_line(canvas, x, frame->area.top, x, frame->area.bottom, 0.7);
}

void gfold_plot_draw_intervals_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell) {
    const plot_intervals *intervals = &panel->intervals;
    plot_extent extent = {0, 0, INFINITY};
    for (size_t i = 0; i < intervals->count; i++) {
        plot_extend(&extent, plot_value(intervals->centre, i));
        plot_extend(&extent, plot_value(intervals->low, i));
        plot_extend(&extent, plot_value(intervals->high, i));
    }
    const plot_frame frame = place_rows(canvas, panel, cell, intervals->count, extent);
    const double radius = fmin(3, fmax(0.6, 0.4 * row_pitch(&frame, intervals->count)));

    gfold_plot_frame_clip(canvas, &frame);
    draw_zero(canvas, &frame);
    for (size_t i = 0; i < intervals->count; i++) {
        const double low = plot_value(intervals->low, i);
        const double high = plot_value(intervals->high, i);
        const double y = gfold_plot_place(&frame.y, (double)i);
        gfold_plot_use_colour(canvas, gfold_plot_series_colour(low <= 0 && high >= 0 ? PLOT_GREY : 0), 1);
        gfold_plot_line(canvas, gfold_plot_place(&frame.x, low), y, gfold_plot_place(&frame.x, high), y,
                        radius / 2);
        gfold_plot_disc(canvas, gfold_plot_place(&frame.x, plot_value(intervals->centre, i)), y, radius);
    }
    cairo_restore(canvas);
    gfold_plot_frame_draw_axes(canvas, &frame, panel->title);
}

// Lays one more part on the side of its sign, and returns where it starts. A missing part is empty.
static double stack(const plot_parts *parts, size_t item, size_t part, double ends[2], double *end) {
    const double value = plot_value(parts->values, item * parts->part_count + part);
    const double start = ends[value > 0];
    *end = isnan(value) ? start : start + value;
    ends[value > 0] = *end;
    return start;
}

void gfold_plot_draw_bars_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell) {
    const plot_parts *parts = &panel->parts;
    plot_extent extent = {0, 0, INFINITY};
    for (size_t item = 0; item < parts->count; item++) {
        double ends[2] = {0, 0};
        for (size_t part = 0; part < parts->part_count; part++) {
            double end = 0;
            stack(parts, item, part, ends, &end);
            plot_extend(&extent, end);
        }
    }
    if (parts->part_names != NULL) {
        gfold_plot_draw_legend(
            canvas, &(plot_legend){.part_names = parts->part_names, .count = parts->part_count}, &cell);
    }
    const plot_frame frame = place_rows(canvas, panel, cell, parts->count, extent);
    const double pitch = row_pitch(&frame, parts->count);
    const double half = pitch > 4 ? fmin(0.38 * pitch, 16) : pitch / 2;

    gfold_plot_frame_clip(canvas, &frame);
    // Without smoothing, neighbours leave no seam.
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_NONE);
    for (size_t item = 0; item < parts->count; item++) {
        const double y = gfold_plot_place(&frame.y, (double)item);
        double ends[2] = {0, 0};
        for (size_t part = 0; part < parts->part_count; part++) {
            double end = 0;
            const double start = stack(parts, item, part, ends, &end);
            gfold_plot_use_colour(canvas, gfold_plot_series_colour((int)(part % 255)), 1);
            gfold_plot_trace_box(canvas, (plot_box){gfold_plot_place(&frame.x, start), y - half,
                                                    gfold_plot_place(&frame.x, end), y + half});
            cairo_fill(canvas);
        }
    }
    draw_zero(canvas, &frame);
    cairo_restore(canvas);
    gfold_plot_frame_draw_axes(canvas, &frame, panel->title);
}
