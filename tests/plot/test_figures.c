// Draws figures, reads them back and looks for colours where the data says they belong.
#include "plot/canvas.h"
#include "plot/scale.h"
#include "support/support.h"

#include <gridfold/io.h>
#include <stdio.h>

#define VALUES(...) ((plot_values){.doubles = (const double[]){__VA_ARGS__}})

// The pixels of one colour: their number and their centre, with y running down.
typedef struct patch {
    double count, x, y;
} patch;

static gfold_status write_figure(const char *path, const plot_figure *figure) {
    plot_picture *picture = NULL;
    GFOLD_CHECK(gfold_plot_draw(path, figure, &picture));
    return gfold_plot_save(path, picture);
}

static const char *draw(const plot_panel *panel) {
    const char *path = test_scratch_path("figure.png");
    assert_ok(write_figure(path, &(plot_figure){.panels = panel, .panel_count = 1}));
    return path;
}

static patch find(const char *path, uint32_t colour) {
    cairo_surface_t *picture = cairo_image_surface_create_from_png(path);
    assert_int_equal(cairo_surface_status(picture), CAIRO_STATUS_SUCCESS);
    patch found = {0};
    const unsigned char *row = cairo_image_surface_get_data(picture);
    for (int y = 0; y < cairo_image_surface_get_height(picture); y++) {
        for (int x = 0; x < cairo_image_surface_get_width(picture); x++) {
            if ((((const uint32_t *)(const void *)row)[x] & 0xffffffU) == colour) {
                found = (patch){found.count + 1, found.x + x, found.y + y};
            }
        }
        row += cairo_image_surface_get_stride(picture);
    }
    cairo_surface_destroy(picture);
    return (patch){found.count, found.x / found.count, found.y / found.count};
}

static void assert_ticks(plot_axis axis, double low, double least_positive, double high,
                         const char *expected) {
    const plot_scale scale = gfold_plot_scale_fit(&axis, (plot_extent){low, high, least_positive}, 0);
    plot_ticks ticks;
    char joined[512] = "";
    gfold_plot_choose_ticks(&scale, 4, &ticks);
    for (size_t i = 0; i <= ticks.count; i++) {
        const char *text = i < ticks.count ? ticks.ticks[i].text : ticks.factor;
        snprintf(joined + strlen(joined), sizeof joined - strlen(joined), "%s%s", text, text[0] ? "|" : "");
    }
    assert_string_equal(joined, expected);
}

static void ticks_are_round_numbers(void **state) {
    (void)state;
    const plot_axis linear = {0};
    const plot_axis logarithmic = {.log = true};
    assert_ticks(linear, -0.31, 0.1, 0.52, "−0.2|0.0|0.2|0.4|");
    assert_ticks(linear, 0, 1e9, 2.1e9, "0.0|0.5|1.0|1.5|2.0| (×10⁹)|");
    assert_ticks(linear, 5, 5, 5, "4.6|4.8|5.0|5.2|5.4|");
    assert_ticks(logarithmic, 1, 1, 1000, "1|10|100|1000|");
    assert_ticks(logarithmic, 0, 1e-19, 1e-16, "0|10⁻¹⁹|10⁻¹⁸|10⁻¹⁷|10⁻¹⁶|");
}

static void a_log_axis_spaces_decades_evenly_and_shows_zero(void **state) {
    (void)state;
    const plot_series points = {.style = PLOT_POINTS,
                                .count = 5,
                                .x = VALUES(0, 1e-4, 1e-3, 1e-2, NAN),
                                .y = VALUES(1, 2, 3, 4, 5),
                                .groups = (const uint8_t[]){0, 1, 2, 3, 4}};
    const char *path = draw(&(plot_panel){.x.log = true, .series = &points, .series_count = 1});
    patch at[5];
    for (int i = 0; i < 5; i++) {
        at[i] = find(path, gfold_plot_series_colour(i));
    }
    assert_true(at[0].x < at[1].x - 50 && at[1].x < at[2].x && at[0].y > at[1].y);
    assert_near(at[2].x - at[1].x, at[3].x - at[2].x, 1);
    assert_near(at[1].y - at[0].y, at[3].y - at[2].y, 1);
    assert_true(at[4].count == 0);
}

static void an_image_has_north_up_and_follows_a_reversed_axis(void **state) {
    (void)state;
    const plot_series east = {.style = PLOT_POINTS, .count = 1, .x = VALUES(0.5), .y = VALUES(0.5)};
    const char *path =
        draw(&(plot_panel){.kind = PLOT_RASTER,
                           .x = {.from = 1, .to = -1},
                           .y = {.from = -1, .to = 1},
                           .raster = {.columns = 2, .rows = 2, .values = VALUES(0, 0.5, 1, 0.75)},
                           .series = &east,
                           .series_count = 1});
    const patch first = find(path, gfold_plot_map_colour(false, 0));
    const patch right = find(path, gfold_plot_map_colour(false, 0.5));
    const patch above = find(path, gfold_plot_map_colour(false, 1));
    const patch marker = find(path, gfold_plot_series_colour(0));
    assert_true(right.x > first.x + 300);
    assert_near(right.x - first.x, first.y - above.y, 2);
    assert_near(marker.x, above.x, 2);
    assert_near(marker.y, above.y, 2);
}

static void bars_are_as_long_as_their_parts(void **state) {
    (void)state;
    const char *path = draw(&(plot_panel){
        .kind = PLOT_BARS, .parts = {.count = 1, .part_count = 3, .values = VALUES(0.6, -0.1, 0.3)}});
    const patch first = find(path, gfold_plot_series_colour(0));
    const patch third = find(path, gfold_plot_series_colour(2));
    assert_near(first.count / third.count, 2, 0.03);
    assert_true(find(path, gfold_plot_series_colour(1)).x < first.x && first.x < third.x);
}

static void intervals_around_zero_are_grey(void **state) {
    (void)state;
    const char *path = draw(&(plot_panel){.kind = PLOT_INTERVALS,
                                          .intervals = {2, VALUES(2, 0.1), VALUES(1, -0.9), VALUES(3, 1.1)}});
    const patch clear = find(path, gfold_plot_series_colour(0));
    const patch doubtful = find(path, gfold_plot_series_colour(PLOT_GREY));
    assert_true(clear.x > doubtful.x + 100 && clear.y < doubtful.y - 100);
}

static void ternary_points_lie_at_their_weighted_corners(void **state) {
    (void)state;
    const plot_values items[] = {VALUES(2, 0, -1), VALUES(0, 2, 0), VALUES(0, 0, 2), VALUES(1, 1, 2)};
    patch at[4];
    for (int i = 0; i < 4; i++) {
        const plot_panel panel = {.kind = PLOT_TERNARY,
                                  .parts = {.count = 1, .part_count = 3, .values = items[i]}};
        at[i] = find(draw(&panel), gfold_plot_series_colour(0));
    }
    assert_true(at[0].x < at[2].x && at[2].x < at[1].x && at[2].y < at[0].y);
    assert_near(at[3].x, (at[0].x + at[1].x + 2 * at[2].x) / 4, 1);
    assert_near(at[3].y, (at[0].y + at[1].y + 2 * at[2].y) / 4, 1);
}

static void any_text_and_any_values_draw(void **state) {
    (void)state;
    enum {
        LONG = 100000
    };
    char *endless = memset(test_array(LONG + 1, 1), 0xe2, LONG);
    const char *const names[] = {endless, "caf\xe9\n\xef\xbf\xbf%s", NULL};
    const plot_values cases[] = {VALUES(NAN, NAN, NAN),
                                 VALUES(0, 0, 0),
                                 VALUES(-1e308, 1e299, INFINITY),
                                 VALUES(5e-324, 1e-320, 0),
                                 {0}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        const plot_values values = cases[i];
        const size_t count = plot_has(values) ? 3 : 0;
        plot_series series[PLOT_RULE + 1];
        plot_panel panels[PLOT_TERNARY + 1];
        for (int style = 0; style <= PLOT_RULE; style++) {
            series[style] = (plot_series){.name = names[style % 3],
                                          .style = (plot_style)style,
                                          .count = count,
                                          .x = values,
                                          .y = values,
                                          .error = values,
                                          .mirrored = true};
        }
        for (int kind = 0; kind <= PLOT_TERNARY; kind++) {
            panels[kind] =
                (plot_panel){.kind = (plot_kind)kind,
                             .title = endless,
                             .x = {.label = names[1], .log = i > 1},
                             .y = {.names = kind == PLOT_SERIES ? NULL : names, .name_count = 3},
                             .series = series,
                             .series_count = PLOT_RULE + 1,
                             .raster = {.columns = 1, .rows = count, .values = values, .beam = {1e9, NAN, 0}},
                             .intervals = {count, values, values, values},
                             .parts = {count / 3, 3, names, values, values, endless}};
        }
        const char *path = test_scratch_path("awkward.png");
        assert_ok(write_figure(path, &(plot_figure){endless, panels, PLOT_TERNARY + 1, 0}));
        assert_true(find(path, PLOT_INK).count > 10000);
    }
}

static void a_figure_that_cannot_be_written_names_its_file(void **state) {
    (void)state;
    const plot_figure figure = {.panels = &(plot_panel){0}, .panel_count = 1};
    assert_fails(write_figure(test_scratch_path("absent/figure.png"), &figure), GFOLD_ERROR_SYSTEM,
                 "figure.png");
}

static void a_figure_in_memory_is_as_on_disk(void **state) {
    (void)state;
    const plot_panel panel = {0};
    gfold_memory_file *file = NULL;
    uint64_t hashes[2] = {0};
    assert_ok(gfold_memory_file_create("figure.png", NULL, &file));
    assert_ok(write_figure(gfold_memory_file_path(file), &(plot_figure){.panels = &panel, .panel_count = 1}));
    assert_ok(gfold_file_hash(gfold_memory_file_path(file), &hashes[0]));
    assert_ok(gfold_file_hash(draw(&panel), &hashes[1]));
    assert_true(hashes[0] == hashes[1]);
    gfold_memory_file_destroy(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_are_round_numbers),
        cmocka_unit_test(a_log_axis_spaces_decades_evenly_and_shows_zero),
        cmocka_unit_test(an_image_has_north_up_and_follows_a_reversed_axis),
        cmocka_unit_test(bars_are_as_long_as_their_parts),
        cmocka_unit_test(intervals_around_zero_are_grey),
        cmocka_unit_test(ternary_points_lie_at_their_weighted_corners),
        cmocka_unit_test(any_text_and_any_values_draw),
        cmocka_unit_test(a_figure_in_memory_is_as_on_disk),
        cmocka_unit_test(a_figure_that_cannot_be_written_names_its_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
