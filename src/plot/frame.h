// What surrounds a panel's data: axes, a legend, a colour bar. Each takes its room from a box.
#ifndef GFOLD_PLOT_FRAME_H
#define GFOLD_PLOT_FRAME_H

#include "plot/canvas.h"
#include "plot/scale.h"

// The width to leave at the right for gfold_plot_colour_bar.
#define PLOT_COLOUR_BAR_ROOM 84.0

typedef struct plot_frame {
    plot_scale x, y;
    plot_box area; // where the data goes
} plot_frame;

// Leaves room in `cell` for both axes' text and places the scales on the rest.
void gfold_plot_frame_place(cairo_t *canvas, plot_frame *frame, plot_box cell, bool equal_scale);
void gfold_plot_frame_draw_grid(cairo_t *canvas, const plot_frame *frame);
void gfold_plot_frame_draw_axes(cairo_t *canvas, const plot_frame *frame, const char *title);
// Confines drawing to the area, until cairo_restore.
void gfold_plot_frame_clip(cairo_t *canvas, const plot_frame *frame);

// Centred above an area.
void gfold_plot_title(cairo_t *canvas, const char *title, plot_box area);

// Of series, or else of the parts of bars.
typedef struct plot_legend {
    const plot_series *series;
    const char *const *part_names;
    size_t count;
} plot_legend;

// Draws it along the bottom of the cell, where it hides no data, and shrinks the cell.
void gfold_plot_draw_legend(cairo_t *canvas, const plot_legend *legend, plot_box *cell);

typedef struct plot_colouring {
    plot_scale scale;
    bool diverging, square_root;
} plot_colouring;

// Fits `style`'s colour bar to `count` of its values.
plot_colouring gfold_plot_colouring_fit(const plot_raster *style, size_t count);

uint32_t gfold_plot_colouring_colour(const plot_colouring *colouring, double value);
// To the right of an area.
void gfold_plot_colour_bar(cairo_t *canvas, const plot_colouring *colouring, plot_box area);

// A scale's label, with the factor that its ticks leave out.
void gfold_plot_axis_label(cairo_t *canvas, const plot_scale *scale, const char *factor, double across,
                           bool upright);

#endif
