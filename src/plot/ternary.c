// Part 0 is whole at the lower left corner, part 1 at the lower right and part 2 at the top.
#include "plot/panels.h"

#include <stdio.h>

#define HEIGHT_PER_SIDE 0.8660254

typedef struct point {
    double x, y;
} point;

static point locate(plot_box triangle, const double shares[3]) {
    return (point){triangle.left + (shares[1] + shares[2] / 2) * (triangle.right - triangle.left),
                   triangle.bottom - shares[2] * (triangle.bottom - triangle.top)};
}

// Where `part` has this share and `other` has the rest.
static point on_edge(plot_box triangle, int part, int other, double share) {
    double shares[3] = {0, 0, 0};
    shares[part] = share;
    shares[other] = 1 - share;
    return locate(triangle, shares);
}

static void draw_scale(cairo_t *canvas, plot_box triangle, int part) {
    const plot_lettering lettering = {.size = PLOT_TICK_SIZE, .room = 40, .align = 0.5};
    for (int fifth = 0; fifth < 5; fifth++) {
        const point near = on_edge(triangle, part, (part + 2) % 3, fifth / 5.0);
        const point far = on_edge(triangle, part, (part + 1) % 3, fifth / 5.0);
        gfold_plot_use_colour(canvas, fifth == 0 ? PLOT_INK : PLOT_GRID, 1);
        gfold_plot_line(canvas, near.x, near.y, far.x, far.y, 1);
        if (fifth > 0) {
            // A tick continues its grid line, which shows the direction to read in.
            const double length = hypot(near.x - far.x, near.y - far.y);
            const point out = {(near.x - far.x) / length, (near.y - far.y) / length};
            char text[16];
            snprintf(text, sizeof text, "0.%d", 2 * fifth);
            gfold_plot_use_colour(canvas, PLOT_INK, 1);
            gfold_plot_line(canvas, near.x, near.y, near.x + 5 * out.x, near.y + 5 * out.y, 1);
            gfold_plot_text(canvas, text, near.x + 16 * out.x, near.y + 15 * out.y, lettering);
        }
    }
}

static void draw_corner_names(cairo_t *canvas, const plot_parts *parts, plot_box triangle) {
    plot_lettering lettering = {.size = PLOT_LABEL_SIZE, .room = (triangle.right - triangle.left) / 2 + 10};
    gfold_plot_text(canvas, parts->part_names[0], triangle.left - 20, triangle.bottom + 32, lettering);
    lettering.align = 1;
    gfold_plot_text(canvas, parts->part_names[1], triangle.right + 20, triangle.bottom + 32, lettering);
    lettering.align = 0.5;
    gfold_plot_text(canvas, parts->part_names[2], (triangle.left + triangle.right) / 2, triangle.top - 13,
                    lettering);
}

static void draw_items(cairo_t *canvas, const plot_parts *parts, const plot_colouring *colouring,
                       plot_box triangle) {
    const bool few = parts->count <= 500;
    for (size_t item = 0; item < parts->count; item++) {
        double shares[3];
        double sum = 0;
        for (size_t part = 0; part < 3; part++) {
            const double value = plot_value(parts->values, item * 3 + part);
            shares[part] = value < 0 ? 0 : value;
            sum += shares[part];
        }
        if (!(sum > 0)) {
            continue;
        }
        const point at =
            locate(triangle, (const double[]){shares[0] / sum, shares[1] / sum, shares[2] / sum});
        const uint32_t colour = plot_has(parts->shade)
                                    ? gfold_plot_colouring_colour(colouring, plot_value(parts->shade, item))
                                    : gfold_plot_series_colour(0);
        if (few) {
            gfold_plot_use_colour(canvas, PLOT_INK, 0.7);
            gfold_plot_disc(canvas, at.x, at.y, 3.6);
        }
        gfold_plot_use_colour(canvas, colour, few ? 1 : 0.6);
        gfold_plot_disc(canvas, at.x, at.y, few ? 3 : 1.8);
    }
}

void gfold_plot_draw_ternary_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell) {
    const plot_parts *parts = &panel->parts;
    const plot_colouring colouring = gfold_plot_colouring_fit(
        &(plot_raster){.values = parts->shade, .label = parts->shade_label}, parts->count);
    cell.right -= plot_has(parts->shade) ? PLOT_COLOUR_BAR_ROOM : 0;
    const double side = fmin(cell.right - cell.left - 60, (cell.bottom - cell.top - 66) / HEIGHT_PER_SIDE);
    const double left = (cell.left + cell.right - side) / 2;
    const plot_box triangle = {left, cell.top + 24, left + side, cell.top + 24 + side * HEIGHT_PER_SIDE};

    gfold_plot_title(canvas, panel->title, cell);
    for (int part = 0; part < 3; part++) {
        draw_scale(canvas, triangle, part);
    }
    if (parts->part_names != NULL) {
        draw_corner_names(canvas, parts, triangle);
    }
    draw_items(canvas, parts, &colouring, triangle);
    if (plot_has(parts->shade)) {
        gfold_plot_colour_bar(
            canvas, &colouring,
            (plot_box){0, round(triangle.top), round(triangle.right + 20), round(triangle.bottom)});
    }
}
