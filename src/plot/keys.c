// Legends and colour bars.
#include "plot/frame.h"

#include <stdio.h>

#define SAMPLE_WIDTH 24.0
#define ENTRY_GAP 12.0
#define ROW_HEIGHT 15.0
#define MOST_ROWS 4

static const plot_lettering entry_lettering = {.size = PLOT_TICK_SIZE, .room = 190};

static const char *entry_name(const plot_legend *legend, size_t index) {
    return legend->series != NULL ? legend->series[index].name : legend->part_names[index];
}

static double entry_width(cairo_t *canvas, const plot_legend *legend, size_t index) {
    const char *name = entry_name(legend, index);
    return name != NULL ? SAMPLE_WIDTH + gfold_plot_text_width(canvas, name, entry_lettering) + ENTRY_GAP : 0;
}

static void draw_sample(cairo_t *canvas, const plot_legend *legend, size_t index, double x, double y) {
    if (legend->series == NULL) {
        gfold_plot_use_colour(canvas, gfold_plot_series_colour((int)(index % 255)), 1);
        gfold_plot_line(canvas, x + 7, y, x + 19, y, 10);
        return;
    }
    const plot_style style = legend->series[index].style;
    gfold_plot_use_colour(canvas, gfold_plot_series_colour(legend->series[index].colour), 1);
    if (style == PLOT_POINTS || style == PLOT_DOTS || style == PLOT_RINGS) {
        gfold_plot_disc(canvas, x + 14, y, style == PLOT_RINGS ? 5.5 : 3);
        gfold_plot_use_colour(canvas, PLOT_PAPER, 1);
        gfold_plot_disc(canvas, x + 14, y, style == PLOT_RINGS ? 4 : 0);
        return;
    }
    cairo_set_dash(canvas, (const double[]){5, 2}, style == PLOT_DASHED || style == PLOT_RULE ? 2 : 0, 0);
    gfold_plot_line(canvas, x, y, x + 19, y, 1.6);
    cairo_set_dash(canvas, NULL, 0, 0);
    gfold_plot_disc(canvas, x + 9.5, y, style == PLOT_LINE_POINTS ? 3 : 0);
}

// Takes the entries from *next that fit in one row, and returns their width.
static double fill_row(cairo_t *canvas, const plot_legend *legend, double room, size_t *next) {
    double width = 0;
    for (; *next < legend->count; ++*next) {
        const double more = entry_width(canvas, legend, *next);
        if (width > 0 && width + more > room) {
            break;
        }
        width += more;
    }
    return width;
}

void gfold_plot_draw_legend(cairo_t *canvas, const plot_legend *legend, plot_box *cell) {
    const double room = cell->right - cell->left - 30;
    const double middle = cell->right - room / 2;
    int rows = 0;
    size_t shown = 0;
    while (rows < MOST_ROWS && fill_row(canvas, legend, room, &shown) > 0) {
        rows++;
    }
    size_t left_out = 0;
    for (size_t i = shown; i < legend->count; i++) {
        left_out += entry_name(legend, i) != NULL;
    }
    cell->bottom -= ROW_HEIGHT * (rows + (left_out > 0));

    double y = cell->bottom + ROW_HEIGHT / 2 + 2;
    for (size_t next = 0; next < shown && rows > 0;) {
        size_t i = next;
        double x = middle - fill_row(canvas, legend, room, &next) / 2;
        for (; i < next; i++) {
            if (entry_name(legend, i) != NULL) {
                draw_sample(canvas, legend, i, x, y);
                gfold_plot_text(canvas, entry_name(legend, i), x + SAMPLE_WIDTH, y, entry_lettering);
                x += entry_width(canvas, legend, i);
            }
        }
        y += ROW_HEIGHT;
    }
    if (left_out > 0) {
        char text[48];
        snprintf(text, sizeof text, "and %zu more", left_out);
        gfold_plot_text(canvas, text, middle - 30, y, entry_lettering);
    }
}

plot_colouring gfold_plot_colouring_fit(const plot_raster *style, size_t count) {
    const plot_axis axis = {.label = style->label, .from = style->low, .to = style->high};
    plot_extent extent = PLOT_NO_EXTENT;
    for (size_t i = 0; i < count; i++) {
        plot_extend(&extent, plot_value(style->values, i));
    }
    if (style->diverging) {
        const double reach = fmax(0, fmax(extent.high, -extent.low));
        extent = (plot_extent){-reach, reach, reach};
    } else if (extent.low == 0 && extent.high == 0) {
        extent.high = 1;
    }
    return (plot_colouring){.scale = gfold_plot_scale_fit(&axis, extent, 0),
                            .diverging = style->diverging,
                            .square_root = style->square_root && !style->diverging};
}

// Where a value lies along the bar, from 0 to 1.
static double bar_share(const plot_colouring *colouring, double value) {
    const double share = fmin(fmax(gfold_plot_place(&colouring->scale, value), 0), 1);
    return colouring->square_root ? sqrt(share) : share;
}

// White stays at 0 even when the ends of a diverging bar are not opposite.
static double map_share(const plot_colouring *colouring, double share) {
    const double from = colouring->scale.from;
    const double to = colouring->scale.to;
    return colouring->diverging ? 0.5 + 0.5 * (from + share * (to - from)) / fmax(fabs(from), fabs(to))
                                : share;
}

uint32_t gfold_plot_colouring_colour(const plot_colouring *colouring, double value) {
    return isnan(value) ? PLOT_MISSING
                        : gfold_plot_map_colour(colouring->diverging,
                                                map_share(colouring, bar_share(colouring, value)));
}

void gfold_plot_colour_bar(cairo_t *canvas, const plot_colouring *colouring, plot_box area) {
    const double grown = round(fmax(0, 120 - (area.bottom - area.top)) / 2);
    const plot_box bar = {area.right + 10, area.top - grown, area.right + 22, area.bottom + grown};
    const double height = bar.bottom - bar.top;
    const int rows = (int)(height * PLOT_PIXELS_PER_POINT);
    for (int row = 0; row < rows; row++) {
        const double share = (row + 0.5) / rows;
        const double y = bar.bottom - share * height;
        gfold_plot_use_colour(canvas,
                              gfold_plot_map_colour(colouring->diverging, map_share(colouring, share)), 1);
        gfold_plot_line(canvas, bar.left, y, bar.right, y, 1 / PLOT_PIXELS_PER_POINT);
    }
    gfold_plot_use_colour(canvas, PLOT_INK, 1);
    cairo_set_line_width(canvas, 1);
    gfold_plot_trace_box(canvas, bar);
    cairo_stroke(canvas);

    const plot_lettering lettering = {.size = PLOT_TICK_SIZE, .room = 56};
    plot_ticks ticks;
    double widest = 0;
    gfold_plot_choose_ticks(&colouring->scale, height / 55, &ticks);
    for (size_t i = 0; i < ticks.count; i++) {
        const double y = bar.bottom - height * bar_share(colouring, ticks.ticks[i].value);
        gfold_plot_line(canvas, bar.right, y, bar.right + 3, y, 1);
        gfold_plot_text(canvas, ticks.ticks[i].text, bar.right + 6, y, lettering);
        widest = fmax(widest, gfold_plot_text_width(canvas, ticks.ticks[i].text, lettering));
    }
    plot_scale placed = colouring->scale;
    placed.start = bar.bottom;
    placed.end = bar.top;
    gfold_plot_axis_label(canvas, &placed, ticks.factor, bar.right + 18 + widest, true);
}
