#include "plot/panels.h"

// Without given ends, an axis counts pixels.
static plot_scale fit_edges(const plot_axis *given, size_t pixels, bool reversed) {
    plot_axis axis = *given;
    axis.log = false;
    if (axis.from == axis.to || axis.names != NULL) {
        const double last = fmax((double)pixels, 1) - 0.5;
        axis.from = reversed ? last : -0.5;
        axis.to = reversed ? -0.5 : last;
        axis.name_count = axis.name_count < pixels ? axis.name_count : pixels;
    }
    return gfold_plot_scale_fit(&axis, PLOT_NO_EXTENT, 0);
}

// The mean of the values that one pixel of a smaller picture covers.
static double block_mean(const plot_raster *raster, size_t x, size_t y, size_t width, size_t height) {
    double sum = 0;
    size_t count = 0;
    for (size_t row = y * raster->rows / height; row < (y + 1) * raster->rows / height; row++) {
        const size_t end = (x + 1) * raster->columns / width;
        for (size_t column = x * raster->columns / width; column < end; column++) {
            const double value = plot_value(raster->values, row * raster->columns + column);
            if (!isnan(value)) {
                sum += value;
                count++;
            }
        }
    }
    return count > 0 ? sum / (double)count : (double)NAN;
}

static void draw_pixels(cairo_t *canvas, const plot_raster *raster, const plot_colouring *colouring,
                        plot_box area, bool top_down) {
    const double across = area.right - area.left;
    const double down = area.bottom - area.top;
    const size_t width = (size_t)fmin((double)raster->columns, across * PLOT_PIXELS_PER_POINT);
    const size_t height = (size_t)fmin((double)raster->rows, down * PLOT_PIXELS_PER_POINT);
    if (width == 0 || height == 0) {
        return;
    }
    cairo_surface_t *picture = cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height);
    unsigned char *pixels = cairo_image_surface_get_data(picture);
    const size_t pitch = (size_t)cairo_image_surface_get_stride(picture);
    for (size_t y = 0; y < height && pixels != NULL; y++) {
        uint32_t *row = (uint32_t *)(void *)(pixels + (top_down ? y : height - 1 - y) * pitch);
        for (size_t x = 0; x < width; x++) {
            row[x] = gfold_plot_colouring_colour(colouring, block_mean(raster, x, y, width, height));
        }
    }
    cairo_surface_mark_dirty(picture);
    cairo_translate(canvas, area.left, area.top);
    cairo_scale(canvas, across / (double)width, down / (double)height);
    // A picture that could not be made passes its error to the canvas here.
    cairo_set_source_surface(canvas, picture, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(canvas), CAIRO_FILTER_NEAREST);
    cairo_pattern_set_extend(cairo_get_source(canvas), CAIRO_EXTEND_PAD);
    cairo_paint(canvas);
    cairo_surface_destroy(picture);
}

static void draw_beam(cairo_t *canvas, plot_beam beam, const plot_frame *frame) {
    const double per_x = (frame->x.end - frame->x.start) / (frame->x.to - frame->x.from);
    const double per_y = (frame->y.end - frame->y.start) / (frame->y.to - frame->y.from);
    const double reach = fmax(beam.major, beam.minor) * fabs(per_x) / 2;
    if (!(beam.major > 0 && beam.minor >= 0 && isfinite(beam.angle) && reach < 1e4)) {
        return;
    }
    const double sine = sin(beam.angle * PLOT_PI / 180);
    const double cosine = cos(beam.angle * PLOT_PI / 180);
    for (int step = 0; step < 64; step++) {
        const double along = beam.major / 2 * cos(step * PLOT_PI / 32);
        const double aside = beam.minor / 2 * sin(step * PLOT_PI / 32);
        cairo_line_to(canvas, frame->area.left + 10 + reach + per_x * (along * sine + aside * cosine),
                      frame->area.bottom - 10 - reach + per_y * (along * cosine - aside * sine));
    }
    cairo_close_path(canvas);
    gfold_plot_use_colour(canvas, PLOT_PAPER, 0.9);
    cairo_fill_preserve(canvas);
    gfold_plot_use_colour(canvas, PLOT_INK, 1);
    cairo_set_line_width(canvas, 0.7);
    cairo_stroke(canvas);
}

void gfold_plot_draw_raster_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell) {
    const plot_raster *raster = &panel->raster;
    const bool top_down = raster->top_down || panel->y.names != NULL;
    const bool named = panel->x.names != NULL || panel->y.names != NULL;
    const plot_colouring colouring = gfold_plot_colouring_fit(raster, raster->columns * raster->rows);
    plot_frame frame = {.x = fit_edges(&panel->x, raster->columns, false),
                        .y = fit_edges(&panel->y, raster->rows, top_down)};
    gfold_plot_draw_legend(canvas, &(plot_legend){.series = panel->series, .count = panel->series_count},
                           &cell);
    cell.right -= PLOT_COLOUR_BAR_ROOM;
    gfold_plot_frame_place(canvas, &frame, cell, !named || raster->columns == raster->rows);

    gfold_plot_frame_clip(canvas, &frame);
    draw_pixels(canvas, raster, &colouring, frame.area, top_down);
    cairo_restore(canvas);
    gfold_plot_frame_clip(canvas, &frame);
    draw_beam(canvas, raster->beam, &frame);
    cairo_restore(canvas);
    gfold_plot_draw_series(canvas, panel, &frame);
    gfold_plot_frame_draw_axes(canvas, &frame, panel->title);
    gfold_plot_colour_bar(canvas, &colouring, frame.area);
}
