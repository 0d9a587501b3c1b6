#include "plot/canvas.h"

#include "plot/plot.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// More bytes than fit across any figure.
enum {
    LONGEST_TEXT = 400
};

uint32_t gfold_plot_mix(uint32_t from, uint32_t to, double share) {
    uint32_t mixed = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        const double a = (from >> shift) & 255U;
        const double b = (to >> shift) & 255U;
        mixed |= (uint32_t)lrint(a + share * (b - a)) << shift;
    }
    return mixed;
}

uint32_t gfold_plot_series_colour(int number) {
    // Okabe and Ito's colours come first. Later rounds are lighter and darker.
    static const uint32_t colours[] = {0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7,
                                       0x56b4e9, 0x3b2a78, 0xd9c91f, 0x8c2d4f, 0x6b7d1f};
    if (number < 0) {
        return number == PLOT_BLACK ? PLOT_INK : 0x9a9a9aU;
    }
    const int round = number / 10 % 3;
    return gfold_plot_mix(colours[number % 10], round == 1 ? PLOT_PAPER : 0, round == 0 ? 0 : 0.5);
}

uint32_t gfold_plot_map_colour(bool diverging, double share) {
    // Lightness rises steadily along the first, and falls steadily from the middle of the second.
    static const uint32_t maps[2][9] = {
        {0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4},
        {0x0b3568, 0x2a71b2, 0x6bacd1, 0xc2ddec, 0xffffff, 0xfbccb4, 0xe48066, 0xba2832, 0x6a0420}};
    const double along = 8 * fmin(fmax(share, 0), 1);
    const int stop = (int)fmin(along, 7);
    return gfold_plot_mix(maps[diverging][stop], maps[diverging][stop + 1], along - stop);
}

void gfold_plot_use_colour(cairo_t *canvas, uint32_t colour, double opacity) {
    cairo_set_source_rgba(canvas, (colour >> 16U) / 255.0, ((colour >> 8U) & 255U) / 255.0,
                          (colour & 255U) / 255.0, opacity);
}

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0U) == 0x80U;
}

// Copies about `kept` bytes from the two ends of a text, in whole characters.
static void abridge(const char *text, size_t length, size_t kept, char *copy, size_t size) {
    if (kept >= length) {
        snprintf(copy, size, "%s", text);
        return;
    }
    size_t head = kept - kept / 3;
    size_t tail = length - kept / 3;
    while (head > 0 && continues_character(text[head])) {
        head--;
    }
    while (continues_character(text[tail])) {
        tail++;
    }
    snprintf(copy, size, "%.*s…%s", (int)head, text, text + tail);
}

// Text that cairo refuses would spoil the whole canvas, so it is asked first.
static void make_drawable(cairo_t *canvas, char *text) {
    cairo_glyph_t *glyphs = NULL;
    int count = 0;
    const bool refused =
        cairo_scaled_font_text_to_glyphs(cairo_get_scaled_font(canvas), 0, 0, text, -1, &glyphs, &count, NULL,
                                         NULL, NULL) != CAIRO_STATUS_SUCCESS;
    cairo_glyph_free(glyphs);
    for (unsigned char *byte = (unsigned char *)text; *byte != 0; byte++) {
        if (*byte < ' ' || (refused && *byte > '~')) {
            *byte = *byte < ' ' ? ' ' : '?';
        }
    }
}

// Returns the width of what fits.
static double fit_text(cairo_t *canvas, const char *text, plot_lettering lettering, char *fitted,
                       size_t size) {
    const size_t length = strlen(text);
    size_t kept = length < LONGEST_TEXT ? length : LONGEST_TEXT;
    cairo_set_font_size(canvas, lettering.size);
    for (;;) {
        cairo_text_extents_t extents;
        abridge(text, length, kept, fitted, size);
        make_drawable(canvas, fitted);
        cairo_text_extents(canvas, fitted, &extents);
        if (extents.x_advance <= fmax(lettering.room, 0) + 0.01 || kept == 0) {
            return extents.x_advance;
        }
        kept = (size_t)fmin((double)kept - 1, (double)kept * fmax(lettering.room, 0) / extents.x_advance);
    }
}

double gfold_plot_text_width(cairo_t *canvas, const char *text, plot_lettering lettering) {
    char fitted[LONGEST_TEXT + 8];
    return text != NULL ? fit_text(canvas, text, lettering, fitted, sizeof fitted) : 0;
}

void gfold_plot_text(cairo_t *canvas, const char *text, double x, double y, plot_lettering lettering) {
    char fitted[LONGEST_TEXT + 8];
    if (text == NULL) {
        return;
    }
    cairo_save(canvas);
    const double width = fit_text(canvas, text, lettering, fitted, sizeof fitted);
    cairo_translate(canvas, x, y);
    cairo_rotate(canvas, lettering.upright ? -PLOT_PI / 2 : 0);
    cairo_move_to(canvas, -lettering.align * width, 0.36 * lettering.size);
    gfold_plot_use_colour(canvas, PLOT_INK, 1);
    cairo_show_text(canvas, fitted);
    cairo_new_path(canvas);
    cairo_restore(canvas);
}

void gfold_plot_line(cairo_t *canvas, double x0, double y0, double x1, double y1, double width) {
    if (!isnan(x0 + y0 + x1 + y1)) {
        cairo_set_line_width(canvas, width);
        cairo_move_to(canvas, x0, y0);
        cairo_line_to(canvas, x1, y1);
        cairo_stroke(canvas);
    }
}

void gfold_plot_disc(cairo_t *canvas, double x, double y, double radius) {
    if (!isnan(x + y)) {
        cairo_arc(canvas, x, y, radius, 0, 2 * PLOT_PI);
        cairo_fill(canvas);
    }
}

void gfold_plot_trace_box(cairo_t *canvas, plot_box box) {
    cairo_rectangle(canvas, box.left, box.top, box.right - box.left, box.bottom - box.top);
}
