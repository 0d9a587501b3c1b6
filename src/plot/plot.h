// Figures as PNG files. Describe one in plain structs, which only borrow their data, and call
// gfold_plot_write. A field left zero takes a sensible default:
//
//     const plot_series loss = {.count = epochs, .y = {.doubles = history}};
//     const plot_panel panel = {.x.label = "epoch", .y.label = "loss", .series = &loss, .series_count = 1};
//     GFOLD_CHECK(gfold_plot_write(path, &(plot_figure){.panels = &panel, .panel_count = 1}));
//
// Text is UTF-8, never markup, and is shortened to fit. Values that are not finite are left out.
#ifndef GFOLD_PLOT_PLOT_H
#define GFOLD_PLOT_PLOT_H

#include <gridfold/status.h>

// An array of either type, or absent if both are NULL. Value i is at [i * stride]; a stride of 0 is 1.
typedef struct plot_values {
    const double *doubles;
    const float *floats;
    size_t stride;
} plot_values;

typedef struct plot_axis {
    const char *label;
    double from, to; // left and right, or bottom and top; from > to reverses; if equal, fits the data
    bool log;        // values of 0 or less are drawn at a "0" beyond a break in the axis
    const char *const *names; // categories at 0, 1, 2, ... in place of numbers; thinned out if crowded
    size_t name_count;
} plot_axis;

// Colours are numbered from 0 and tell many series apart; the first eight suit colour-blind readers.
enum {
    PLOT_BLACK = -1,
    PLOT_GREY = -2
};

typedef enum plot_style {
    PLOT_LINE,
    PLOT_DASHED,
    PLOT_POINTS,
    PLOT_LINE_POINTS,
    PLOT_BAND,  // a line, with its errors shaded
    PLOT_DOTS,  // small and fast, for up to millions of points; no errors
    PLOT_RINGS, // large open circles, to mark the best of something
    PLOT_RULE   // a dashed line across the panel at each value of x, or of y if x is absent
} plot_style;

typedef struct plot_series {
    const char *name; // in the legend; NULL for none. A series with a count of 0 is only a legend entry.
    plot_style style;
    int colour;
    size_t count;
    plot_values x, y;      // without x, point i is at i
    plot_values error;     // optional: y - error to y + error
    plot_values low, high; // optional: the ends themselves
    const uint8_t *groups; // optional, for dots and points: each one's colour, such as its fold; 255 is grey
    bool mirrored;         // dots only: also at (-x, -y)
} plot_series;

// An ellipse in the lower left corner, in the axes' units. The angle is in degrees, from +y towards +x.
typedef struct plot_beam {
    double major, minor, angle; // full widths; a major of 0 draws none
} plot_beam;

// Row 0 is at the bottom and column 0 at the left, as in FITS; the axes' `from` and `to` are the outer edges
// of the pixels. If y has names, or `top_down` is set, row 0 is at the top, as in a matrix. The units of x
// and y are drawn at equal scale.
typedef struct plot_raster {
    size_t columns, rows;
    plot_values values; // [row][column]
    const char *label;  // of the colour bar
    double low, high;   // the ends of the colour bar; if equal, fits the data
    bool diverging;     // blue to red, and white at 0
    bool square_root;   // a stretch that shows faint structure; not with `diverging`
    bool top_down;
    plot_beam beam;
} plot_raster;

// One row for each item, from the top, named by y.names. Intervals that include 0 are drawn in grey.
typedef struct plot_intervals {
    size_t count;
    plot_values centre, low, high; // low and high are optional
} plot_intervals;

// The shares of several parts in each item.
typedef struct plot_parts {
    size_t count, part_count;
    const char *const *part_names;
    plot_values values; // [item][part]
    // For a ternary plot, optional: a value that colours each point, and the label of its colour bar.
    plot_values shade;
    const char *shade_label;
} plot_parts;

typedef enum plot_kind {
    PLOT_SERIES,    // `series`
    PLOT_RASTER,    // `raster`, with any `series` drawn over it
    PLOT_INTERVALS, // `intervals`
    PLOT_BARS,      // `parts`, stacked in one row for each item, named by y.names; negative parts go left
    PLOT_TERNARY    // three `parts`; negative ones count as 0, and each item is scaled to a sum of 1
} plot_kind;

typedef struct plot_panel {
    plot_kind kind;
    bool equal_scale; // for series, such as uv coverage
    const char *title;
    plot_axis x, y;
    const plot_series *series;
    size_t series_count;
    plot_raster raster;
    plot_intervals intervals;
    plot_parts parts;
} plot_panel;

#define PLOT_MAX_PANELS 64

// Panels fill a grid, row by row. The picture's size follows from what they hold.
typedef struct plot_figure {
    const char *title;
    const plot_panel *panels;
    size_t panel_count;
    size_t columns; // 0 chooses
} plot_figure;

// False in a build without cairo, where drawing fails.
bool gfold_plot_available(void);

// Saving takes longer than drawing, may run on another thread, and frees the picture.
typedef struct plot_picture plot_picture;
gfold_status gfold_plot_draw(const char *path, const plot_figure *figure, plot_picture **picture);
gfold_status gfold_plot_save(const char *path, plot_picture *picture);

#endif
