// Each kind of panel, drawn into its cell of the figure.
#ifndef GFOLD_PLOT_PANELS_H
#define GFOLD_PLOT_PANELS_H

#include "plot/frame.h"

void gfold_plot_draw_series_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell);
void gfold_plot_draw_raster_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell);
void gfold_plot_draw_intervals_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell);
void gfold_plot_draw_bars_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell);
void gfold_plot_draw_ternary_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell);

// A panel's series, within a frame that is already placed.
void gfold_plot_draw_series(cairo_t *canvas, const plot_panel *panel, const plot_frame *frame);

#endif
