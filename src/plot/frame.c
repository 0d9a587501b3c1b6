#include "plot/frame.h"

#define TICK_LENGTH 4.0
#define TEXT_GAP 7.0
#define LABEL_ROOM 22.0
#define NAME_ROOM 150.0
#define SMALLEST_NAME 7.0

static double length_of(const plot_scale *scale) {
    return fabs(scale->end - scale->start);
}

static void choose_ticks(const plot_scale *scale, bool vertical, plot_ticks *ticks) {
    gfold_plot_choose_ticks(scale, length_of(scale) / (vertical ? 48 : 66), ticks);
}

// How the names along an axis are written: as many as there is room for, turned if they must be.
typedef struct naming {
    plot_lettering lettering;
    size_t every;
    double depth; // how far they reach from the axis
} naming;

static naming plan_names(cairo_t *canvas, const plot_scale *scale, bool vertical) {
    const double pitch = length_of(scale) / (double)scale->axis.name_count;
    naming plan = {.lettering = {.size = fmin(PLOT_TICK_SIZE, fmax(SMALLEST_NAME, pitch / 1.15)),
                                 .room = NAME_ROOM,
                                 .align = 1}};
    plan.every = (size_t)fmax(1, ceil(1.1 * plan.lettering.size / fmax(pitch, 1e-9)));
    for (size_t i = 0; i < scale->axis.name_count; i += plan.every) {
        plan.depth = fmax(plan.depth, gfold_plot_text_width(canvas, scale->axis.names[i], plan.lettering));
    }
    if (!vertical && plan.depth + 6 <= pitch) {
        plan.lettering.align = 0.5;
        plan.depth = plan.lettering.size;
    } else {
        plan.lettering.upright = !vertical;
    }
    return plan;
}

// How far an axis's ticks and their text reach.
static double text_depth(cairo_t *canvas, const plot_scale *scale, bool vertical) {
    if (scale->axis.name_count > 0) {
        return TEXT_GAP + plan_names(canvas, scale, vertical).depth;
    }
    double depth = PLOT_TICK_SIZE;
    if (vertical) {
        const plot_lettering lettering = {.size = PLOT_TICK_SIZE, .room = NAME_ROOM};
        plot_ticks ticks;
        choose_ticks(scale, true, &ticks);
        depth = 30; // so that most panels line up
        for (size_t i = 0; i < ticks.count; i++) {
            depth = fmax(depth, gfold_plot_text_width(canvas, ticks.ticks[i].text, lettering));
        }
    }
    return TEXT_GAP + depth;
}

static void use_area(plot_frame *frame, plot_box area) {
    // Whole points keep the frame's lines sharp.
    frame->area = (plot_box){round(area.left), round(area.top), round(area.right), round(area.bottom)};
    frame->x.start = frame->area.left;
    frame->x.end = frame->area.right;
    frame->y.start = frame->area.bottom;
    frame->y.end = frame->area.top;
}

static plot_box with_equal_scale(const plot_frame *frame, plot_box area) {
    const double width = area.right - area.left;
    const double height = area.bottom - area.top;
    const double shape = fabs((frame->x.to - frame->x.from) / (frame->y.to - frame->y.from));
    const double bounded = fmin(fmax(shape, 0.1), 10);
    const double spare_width = fmax(0, width - height * bounded) / 2;
    const double spare_height = fmax(0, height - width / bounded) / 2;
    return (plot_box){area.left + spare_width, area.top + spare_height, area.right - spare_width,
                      area.bottom - spare_height};
}

void gfold_plot_frame_place(cairo_t *canvas, plot_frame *frame, plot_box cell, bool equal_scale) {
    use_area(frame, cell);
    // The text depends on the area and the area on the text; three rounds settle both.
    for (int round = 0; round < 3; round++) {
        plot_box area = cell;
        area.left += LABEL_ROOM + text_depth(canvas, &frame->y, true);
        area.bottom -= LABEL_ROOM + text_depth(canvas, &frame->x, false);
        use_area(frame, equal_scale ? with_equal_scale(frame, area) : area);
    }
}

void gfold_plot_frame_clip(cairo_t *canvas, const plot_frame *frame) {
    cairo_save(canvas);
    gfold_plot_trace_box(canvas, frame->area);
    cairo_clip(canvas);
}

// A line at one place along an axis, between two places across it.
static void cross(cairo_t *canvas, bool vertical, double along, double from, double to) {
    along = round(along * PLOT_PIXELS_PER_POINT) / PLOT_PIXELS_PER_POINT;
    if (vertical) {
        gfold_plot_line(canvas, from, along, to, along, 1);
    } else {
        gfold_plot_line(canvas, along, from, along, to, 1);
    }
}

static void draw_grid(cairo_t *canvas, const plot_scale *scale, const plot_scale *other, bool vertical) {
    plot_ticks ticks;
    choose_ticks(scale, vertical, &ticks);
    for (size_t i = 0; i < ticks.count && scale->axis.name_count == 0; i++) {
        if (ticks.ticks[i].text[0] != '\0') {
            cross(canvas, vertical, gfold_plot_place(scale, ticks.ticks[i].value), other->start, other->end);
        }
    }
}

void gfold_plot_frame_draw_grid(cairo_t *canvas, const plot_frame *frame) {
    gfold_plot_use_colour(canvas, PLOT_GRID, 0.7);
    draw_grid(canvas, &frame->x, &frame->y, false);
    draw_grid(canvas, &frame->y, &frame->x, true);
}

static void mark(cairo_t *canvas, bool vertical, double along, double edge, const char *text,
                 plot_lettering lettering) {
    const double length = text != NULL && text[0] == '\0' ? TICK_LENGTH / 2 : TICK_LENGTH;
    cross(canvas, vertical, along, edge, vertical ? edge - length : edge + length);
    if (vertical) {
        gfold_plot_text(canvas, text, edge - TEXT_GAP, along, lettering);
    } else {
        gfold_plot_text(canvas, text, along, edge + TEXT_GAP + (lettering.upright ? 0 : lettering.size / 2),
                        lettering);
    }
}

// Two slanted strokes between 0 and the rest of a log axis.
static void draw_break(cairo_t *canvas, const plot_scale *scale, bool vertical, double edge) {
    const double along = gfold_plot_place_scaled(scale, scale->gap);
    for (int stroke = 0; stroke < 3; stroke++) {
        const double at = along + (stroke == 0 ? 0 : stroke == 1 ? -2 : 2);
        const double width = stroke == 0 ? 4 : 1;
        gfold_plot_use_colour(canvas, stroke == 0 ? PLOT_PAPER : PLOT_INK, 1);
        if (vertical) {
            gfold_plot_line(canvas, edge - 4, at + 2, edge + 4, at - 2, width);
        } else {
            gfold_plot_line(canvas, at - 2, edge + 4, at + 2, edge - 4, width);
        }
    }
}

void gfold_plot_axis_label(cairo_t *canvas, const plot_scale *scale, const char *factor, double across,
                           bool upright) {
    plot_lettering lettering = {.size = PLOT_LABEL_SIZE, .room = INFINITY, .upright = upright};
    const double factor_width = gfold_plot_text_width(canvas, factor, lettering);
    lettering.room = fmax(length_of(scale) + 40, 160) - factor_width;
    const double width = gfold_plot_text_width(canvas, scale->axis.label, lettering);
    const double middle = (scale->start + scale->end) / 2;
    const double joint = middle + (upright ? -1 : 1) * (width - factor_width) / 2;
    for (int part = 0; part < 2; part++) {
        lettering.align = 1 - part;
        gfold_plot_text(canvas, part == 0 ? scale->axis.label : factor, upright ? across : joint,
                        upright ? joint : across, lettering);
    }
}

static void draw_axis(cairo_t *canvas, const plot_scale *scale, bool vertical, double edge) {
    plot_ticks ticks = {0};
    gfold_plot_use_colour(canvas, PLOT_INK, 1);
    if (scale->axis.name_count > 0) {
        const naming plan = plan_names(canvas, scale, vertical);
        for (size_t i = 0; i < scale->axis.name_count; i += plan.every) {
            mark(canvas, vertical, gfold_plot_place(scale, (double)i), edge, scale->axis.names[i],
                 plan.lettering);
        }
    } else {
        const plot_lettering lettering = {
            .size = PLOT_TICK_SIZE, .room = NAME_ROOM, .align = vertical ? 1 : 0.5};
        choose_ticks(scale, vertical, &ticks);
        for (size_t i = 0; i < ticks.count; i++) {
            mark(canvas, vertical, gfold_plot_place(scale, ticks.ticks[i].value), edge, ticks.ticks[i].text,
                 lettering);
        }
        draw_break(canvas, scale, vertical, edge);
    }
    const double reach = text_depth(canvas, scale, vertical) + LABEL_ROOM / 2 + 2;
    gfold_plot_axis_label(canvas, scale, ticks.factor, vertical ? edge - reach : edge + reach, vertical);
}

void gfold_plot_title(cairo_t *canvas, const char *title, plot_box area) {
    const plot_lettering lettering = {
        .size = PLOT_TITLE_SIZE, .room = fmax(area.right - area.left + 24, 200), .align = 0.5};
    gfold_plot_text(canvas, title, (area.left + area.right) / 2, area.top - 13, lettering);
}

void gfold_plot_frame_draw_axes(cairo_t *canvas, const plot_frame *frame, const char *title) {
    gfold_plot_use_colour(canvas, PLOT_INK, 1);
    cairo_set_line_width(canvas, 1);
    gfold_plot_trace_box(canvas, frame->area);
    cairo_stroke(canvas);
    draw_axis(canvas, &frame->x, false, frame->area.bottom);
    draw_axis(canvas, &frame->y, true, frame->area.left);
    gfold_plot_title(canvas, title, frame->area);
}
