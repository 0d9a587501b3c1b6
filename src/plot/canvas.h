// Colours, text and simple marks. Lengths are in points, with y running down.
#ifndef GFOLD_PLOT_CANVAS_H
#define GFOLD_PLOT_CANVAS_H

#include <cairo.h>
#include <stdbool.h>
#include <stdint.h>

#define PLOT_PI 3.14159265358979323846
#define PLOT_PIXELS_PER_POINT 2.0

// Sizes of text.
#define PLOT_TITLE_SIZE 13.0
#define PLOT_LABEL_SIZE 12.0
#define PLOT_TICK_SIZE 10.5

// Colours are 0xRRGGBB.
#define PLOT_INK 0x222222U
#define PLOT_PAPER 0xffffffU
#define PLOT_GRID 0xe6e6e6U
#define PLOT_MISSING 0xb8b8b8U

typedef struct plot_box {
    double left, top, right, bottom;
} plot_box;

uint32_t gfold_plot_series_colour(int number);
// The colour at `share`, from 0 to 1, along a map.
uint32_t gfold_plot_map_colour(bool diverging, double share);
uint32_t gfold_plot_mix(uint32_t from, uint32_t to, double share);
void gfold_plot_use_colour(cairo_t *canvas, uint32_t colour, double opacity);

typedef struct plot_lettering {
    double size;
    double room;  // the greatest length; longer text loses its middle
    double align; // which part is at the given point: 0 the start, 0.5 the middle, 1 the end
    bool upright; // reads from bottom to top
} plot_lettering;

// Text may be NULL, and may hold any bytes.
double gfold_plot_text_width(cairo_t *canvas, const char *text, plot_lettering lettering);
// The middle of a digit's height goes through the point.
void gfold_plot_text(cairo_t *canvas, const char *text, double x, double y, plot_lettering lettering);

// These use the current colour.
void gfold_plot_line(cairo_t *canvas, double x0, double y0, double x1, double y1, double width);
void gfold_plot_disc(cairo_t *canvas, double x, double y, double radius);

// Adds the box to the current path.
void gfold_plot_trace_box(cairo_t *canvas, plot_box box);

#endif
