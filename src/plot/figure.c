// Lays out the panels and writes the file.
#include "plot/panels.h"

#include <gridfold/file.h>
#include <png.h>
#include <string.h>

#define MARGIN 8.0
#define TITLE_ROOM 22.0
// In points: many tall panels are squeezed rather than make a picture that no viewer opens.
#define TALLEST_FIGURE 4000.0

typedef struct size {
    double width, height;
} size;

typedef struct layout {
    size_t columns, rows;
    size cell;
    double top; // of the first row
} layout;

static size wanted_size(const plot_panel *panel) {
    const size_t rows = panel->kind == PLOT_INTERVALS ? panel->intervals.count : panel->parts.count;
    switch (panel->kind) {
    case PLOT_RASTER:
        if (panel->x.names != NULL || panel->y.names != NULL) {
            return (size){fmin(fmax(300 + 11 * (double)panel->raster.columns, 520), 1000),
                          fmin(fmax(210 + 11 * (double)panel->raster.rows, 430), 910)};
        }
        return (size){540, 440};
    case PLOT_INTERVALS:
    case PLOT_BARS:
        return (size){panel->kind == PLOT_BARS ? 520 : 400,
                      panel->y.names != NULL ? fmin(fmax(100 + 13 * (double)rows, 220), 1100) : 380};
    case PLOT_TERNARY:
        return (size){plot_has(panel->parts.shade) ? 520 : 440, 400};
    default:
        return panel->equal_scale ? (size){470, 470} : (size){480, 350};
    }
}

static layout lay_out(const plot_figure *figure) {
    const size_t count = figure->panel_count;
    const size_t square = count <= 3 ? count : (size_t)ceil(sqrt((double)count));
    layout plan = {.columns = figure->columns > 0 ? figure->columns : square,
                   .top = figure->title != NULL ? TITLE_ROOM + 6 : 0};
    plan.columns = plan.columns < count ? plan.columns : count;
    plan.columns = plan.columns < 16 ? plan.columns : 16;
    plan.rows = (count + plan.columns - 1) / plan.columns;
    for (size_t i = 0; i < count; i++) {
        const size wanted = wanted_size(&figure->panels[i]);
        plan.cell.width = fmax(plan.cell.width, wanted.width);
        plan.cell.height = fmax(plan.cell.height, wanted.height);
    }
    plan.cell.height = fmin(plan.cell.height, fmax(floor(TALLEST_FIGURE / (double)plan.rows), 250));
    return plan;
}

static void draw_panel(cairo_t *canvas, const plot_panel *panel, plot_box cell) {
    static void (*const drawers[])(cairo_t *, const plot_panel *,
                                   plot_box) = {[PLOT_SERIES] = gfold_plot_draw_series_panel,
                                                [PLOT_RASTER] = gfold_plot_draw_raster_panel,
                                                [PLOT_INTERVALS] = gfold_plot_draw_intervals_panel,
                                                [PLOT_BARS] = gfold_plot_draw_bars_panel,
                                                [PLOT_TERNARY] = gfold_plot_draw_ternary_panel};
    const double top = cell.top + MARGIN + (panel->title != NULL ? TITLE_ROOM : 4);
    cairo_save(canvas);
    drawers[panel->kind](
        canvas, panel, (plot_box){cell.left + MARGIN, top, cell.right - 2.5 * MARGIN, cell.bottom - MARGIN});
    cairo_restore(canvas);
}

static void draw_figure(cairo_t *canvas, const plot_figure *figure, const layout *plan) {
    gfold_plot_use_colour(canvas, PLOT_PAPER, 1);
    cairo_paint(canvas);
    cairo_scale(canvas, PLOT_PIXELS_PER_POINT, PLOT_PIXELS_PER_POINT);
    cairo_select_font_face(canvas, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);

    // Whatever the desktop prefers, a figure gets no coloured fringes and no hinted spacing.
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(canvas, options);
    cairo_font_options_destroy(options);

    const double width = plan->cell.width * (double)plan->columns;
    gfold_plot_text(canvas, figure->title, width / 2, MARGIN + 10,
                    (plot_lettering){.size = PLOT_TITLE_SIZE + 1, .room = width - 2 * MARGIN, .align = 0.5});
    for (size_t i = 0; i < figure->panel_count; i++) {
        const size_t row = i / plan->columns;
        const double left = plan->cell.width * (double)(i % plan->columns);
        const double top = plan->top + plan->cell.height * (double)row;
        draw_panel(canvas, &figure->panels[i],
                   (plot_box){left, top, left + plan->cell.width, top + plan->cell.height});
    }
}

// Packs the pixels in place, without their alpha: the paper is opaque, and that byte would only cost time.
static void pack_colours(unsigned char *data, size_t count) {
    for (size_t index = 0; index < count; index++) {
        uint32_t pixel = 0;
        memcpy(&pixel, data + 4 * index, sizeof pixel);
        data[3 * index] = (unsigned char)(pixel >> 16U);
        data[3 * index + 1] = (unsigned char)(pixel >> 8U);
        data[3 * index + 2] = (unsigned char)pixel;
    }
}

// cairo's own writer compresses so hard that it takes longer than the drawing, and than many a fit. The draft
// notices a failed write, and says why.
static gfold_status write_png(cairo_surface_t *surface, FILE *stream, const char *path) {
    cairo_surface_flush(surface);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)cairo_image_surface_get_width(surface),
                       .height = (png_uint_32)cairo_image_surface_get_height(surface),
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    unsigned char *data = cairo_image_surface_get_data(surface);
    pack_colours(data, (size_t)image.width * image.height);
    const int written = png_image_write_to_stdio(&image, stream, 0, data, 0, NULL);
    return written || ferror(stream)
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot write %s: %s", path, image.message);
}

static gfold_status check_cairo(cairo_status_t status, const char *path) {
    if (status == CAIRO_STATUS_SUCCESS) {
        return GFOLD_OK;
    }
    return GFOLD_FAIL(status == CAIRO_STATUS_NO_MEMORY ? GFOLD_ERROR_HOST_MEMORY : GFOLD_ERROR_SYSTEM,
                      "cannot draw %s: %s; --no-plots leaves figures out", path,
                      cairo_status_to_string(status));
}

static gfold_status check_figure(const plot_figure *figure) {
    if (figure->panel_count == 0 || figure->panel_count > PLOT_MAX_PANELS) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a figure holds 1 to %d panels, not %zu", PLOT_MAX_PANELS,
                          figure->panel_count);
    }
    for (size_t i = 0; i < figure->panel_count; i++) {
        if (figure->panels[i].kind == PLOT_TERNARY && figure->panels[i].parts.part_count != 3) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a ternary plot needs three parts");
        }
    }
    return GFOLD_OK;
}

bool gfold_plot_available(void) {
    return true;
}

gfold_status gfold_plot_draw(const char *path, const plot_figure *figure, plot_picture **picture) {
    GFOLD_CHECK(check_figure(figure));
    const layout plan = lay_out(figure);
    cairo_surface_t *surface = cairo_image_surface_create(
        CAIRO_FORMAT_ARGB32, (int)(PLOT_PIXELS_PER_POINT * plan.cell.width * (double)plan.columns),
        (int)(PLOT_PIXELS_PER_POINT * (plan.top + plan.cell.height * (double)plan.rows)));
    cairo_t *canvas = cairo_create(surface);
    gfold_status status = GFOLD_OK;
    GFOLD_TRY(check_cairo(cairo_status(canvas), path));
    draw_figure(canvas, figure, &plan);
    GFOLD_TRY(check_cairo(cairo_status(canvas), path));
    *picture = (plot_picture *)cairo_surface_reference(surface);
done:
    cairo_destroy(canvas);
    cairo_surface_destroy(surface);
    return status;
}

gfold_status gfold_plot_save(const char *path, plot_picture *picture) {
    cairo_surface_t *surface = (cairo_surface_t *)picture;
    gfold_status status = GFOLD_OK;
    gfold_draft *draft = NULL;
    FILE *stream = NULL;
    GFOLD_TRY(gfold_draft_create(path, &draft));
    GFOLD_TRY(gfold_draft_stream(draft, &stream));
    GFOLD_TRY(write_png(surface, stream, path));
    status = gfold_draft_commit(draft);
done:
    gfold_draft_destroy(draft);
    cairo_surface_destroy(surface);
    return status;
}
