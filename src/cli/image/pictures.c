#include "cli/image/pictures.h"

#include <math.h>

enum {
    MOST_MAPS = 9, // of a cube's channels, in one figure
    MOST_NAMED_FOLDS = 12
};

image_angle_unit image_unit_for(double arcsec) {
    if (arcsec >= 0.5) {
        return (image_angle_unit){"arcsec", 1};
    }
    return arcsec >= 1e-3 ? (image_angle_unit){"mas", 1e3} : (image_angle_unit){"µas", 1e6};
}

const char *image_brightness_label(gfold_brightness_unit unit) {
    static const char *const labels[] = {"Jy/beam", "Jy/arcsec²", "relative to the peak"};
    return labels[unit];
}

static gfold_status draw_figure(cli_run *run, const char *name, const plot_figure *figure) {
    const char *path = NULL;
    GFOLD_CHECK(cli_output(run, name, &path));
    return plot_write(path, figure);
}

gfold_status image_draw(cli_run *run, const char *name, const plot_panel *panel) {
    return cli_wants_plots(run) ? draw_figure(run, name, &(plot_figure){.panels = panel, .panel_count = 1})
                                : GFOLD_OK;
}

// Copies a plane with East to the left, and widens the raster's colour range to hold it.
static void turn_to_sky(const float *plane, float *turned, plot_raster *raster) {
    const size_t npix = raster->columns;
    for (size_t row = 0; row < npix; row++) {
        for (size_t column = 0; column < npix; column++) {
            const float value = plane[row * npix + npix - 1 - column];
            turned[row * npix + column] = value;
            raster->low = value < raster->low ? value : raster->low;
            raster->high = value > raster->high ? value : raster->high;
        }
    }
}

// A cube is shown as channels spread evenly through it, on one colour scale.
static gfold_status draw_product(cli_run *run, const image_product *product, const char *name) {
    const gfold_sky_image *image = &product->image;
    const size_t npix = (size_t)image->grid.npix;
    const size_t planes = (size_t)image->planes;
    const size_t count = planes < MOST_MAPS ? planes : MOST_MAPS;
    const image_angle_unit unit = image_unit_for(image->grid.npix * image->grid.cell);
    const double cell = image->grid.cell * unit.per_arcsec;
    const double half = cell * image->grid.npix / 2;
    char east[32];
    char north[32];
    snprintf(east, sizeof east, "East (%s)", unit.name);
    snprintf(north, sizeof north, "North (%s)", unit.name);
    plot_raster raster = {.columns = npix,
                          .rows = npix,
                          .label = image_brightness_label(image->unit),
                          .diverging = product->diverging,
                          .beam = {image->beam.major * unit.per_arcsec, image->beam.minor * unit.per_arcsec,
                                   image->beam.angle}};
    float *turned = NULL;
    GFOLD_CHECK(CLI_NEW(turned, count * npix * npix));
    char titles[MOST_MAPS][64];
    for (size_t i = 0; i < count; i++) {
        const size_t plane = (2 * i + 1) * planes / (2 * count);
        turn_to_sky(image->pixels + plane * npix * npix, turned + i * npix * npix, &raster);
        const int length =
            snprintf(titles[i], sizeof titles[i], "channel %zu", (size_t)product->first_channel + plane);
        if (product->frame->frequency != NULL) {
            snprintf(titles[i] + length, sizeof titles[i] - (size_t)length, ", %.9g GHz",
                     product->frame->frequency[plane] / 1e9);
        }
    }
    if (product->diverging) {
        raster.high = fmax(raster.high, -raster.low);
        raster.low = -raster.high;
    }
    plot_panel panels[MOST_MAPS];
    for (size_t i = 0; i < count; i++) {
        raster.values.floats = turned + i * npix * npix;
        panels[i] = (plot_panel){.kind = PLOT_RASTER,
                                 .title = planes > 1 ? titles[i] : NULL,
                                 .x = {east, half - cell / 2, -half - cell / 2},
                                 .y = {north, -half - cell / 2, half - cell / 2},
                                 .raster = raster};
    }
    const char *object = product->frame->object;
    char title[160];
    snprintf(title, sizeof title, "%s%s%s", object != NULL ? object : "", object != NULL ? ": " : "",
             product->title);
    const gfold_status status = draw_figure(run, name, &(plot_figure){title, panels, count, 0});
    free(turned);
    return status;
}

gfold_status image_write_product(cli_run *run, const image_product *product) {
    char name[64];
    const char *path = NULL;
    snprintf(name, sizeof name, "%s.fits", product->name);
    GFOLD_CHECK(cli_output(run, name, &path));
    GFOLD_CHECK(gfold_fits_write(path, &product->image, product->frame));
    snprintf(name, sizeof name, "%s.png", product->name);
    return cli_wants_plots(run) ? draw_product(run, product, name) : GFOLD_OK;
}

// One channel's cells as a figure takes them.
typedef struct uv_point {
    double u, v, baseline, data, model;
} uv_point;

typedef struct uv_points {
    size_t first, count;
    uv_point *points;
    const char *unit;
} uv_points;

#define UV_VALUES(list, member)                                                                              \
    { .doubles = &(list).points->member, .stride = sizeof(uv_point) / sizeof(double) }

static gfold_status list_points(const gfold_cells *cells, int channel, uv_points *list) {
    static const char *const units[] = {"λ", "kλ", "Mλ", "Gλ"};
    const gfold_cells_info *info = gfold_cells_get_info(cells);
    list->first = info->channel_start[channel];
    list->count = info->channel_start[channel + 1] - list->first;
    GFOLD_CHECK(CLI_NEW(list->points, list->count));
    double longest = 0;
    for (size_t cell = list->first; cell < list->first + list->count; cell++) {
        longest = fmax(longest, hypot(info->iu[cell], info->iv[cell]));
    }
    double spacing = 1 / (info->grid.npix * info->grid.cell * GFOLD_ARCSEC);
    size_t unit = 0;
    for (; unit < 3 && longest * spacing >= 1000; unit++) {
        spacing /= 1000;
    }
    list->unit = units[unit];
    for (size_t i = 0, cell = list->first; i < list->count; i++, cell++) {
        const double u = info->iu[cell] * spacing;
        const double v = info->iv[cell] * spacing;
        list->points[i] = (uv_point){u, v, hypot(u, v), hypot(info->re[cell], info->im[cell]), NAN};
    }
    return GFOLD_OK;
}

gfold_status image_draw_coverage(cli_run *run, const gfold_cells *cells, int channel,
                                 const gfold_folds *folds) {
    if (!cli_wants_plots(run)) {
        return GFOLD_OK;
    }
    uv_points list = {0};
    GFOLD_CHECK(list_points(cells, channel, &list));
    plot_series series[MOST_NAMED_FOLDS + 2] = {
        {.style = PLOT_DOTS,
         .count = list.count,
         .x = UV_VALUES(list, u),
         .y = UV_VALUES(list, v),
         .mirrored = true,
         .groups = folds != NULL ? gfold_folds_labels(folds) + list.first : NULL}};
    size_t count = 1;
    char names[MOST_NAMED_FOLDS][16];
    if (folds != NULL) {
        const int named = gfold_folds_count(folds) <= MOST_NAMED_FOLDS ? gfold_folds_count(folds) : 0;
        for (int fold = 0; fold < named; fold++) {
            snprintf(names[fold], sizeof names[fold], "fold %d", fold);
            series[count++] = (plot_series){.name = names[fold], .style = PLOT_POINTS, .colour = fold};
        }
        series[count++] = (plot_series){.name = "always trains", .style = PLOT_POINTS, .colour = PLOT_GREY};
    }
    char u_label[16];
    char v_label[16];
    snprintf(u_label, sizeof u_label, "u (%s)", list.unit);
    snprintf(v_label, sizeof v_label, "v (%s)", list.unit);
    const gfold_status status = image_draw(run, "coverage.png",
                                           &(plot_panel){.title = "Occupied cells and their mirrors",
                                                         .x.label = u_label,
                                                         .y.label = v_label,
                                                         .equal_scale = true,
                                                         .series = series,
                                                         .series_count = count});
    free(list.points);
    return status;
}

gfold_status image_draw_amplitudes(cli_run *run, const gfold_cells *cells, int channel, gfold_imager *imager,
                                   const float *model) {
    if (!cli_wants_plots(run)) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    uv_points list = {0};
    double *parts = NULL;
    GFOLD_TRY(list_points(cells, channel, &list));
    if (model != NULL) {
        GFOLD_TRY(CLI_NEW(parts, 2 * list.count));
        GFOLD_TRY(gfold_imager_sample(imager, channel, model, parts, parts + list.count));
        for (size_t i = 0; i < list.count; i++) {
            list.points[i].model = hypot(parts[i], parts[list.count + i]);
        }
    }
    const plot_series series[] = {
        {"data", PLOT_DOTS, 0, list.count, UV_VALUES(list, baseline), .y = UV_VALUES(list, data)},
        {"image", PLOT_DOTS, 1, list.count, UV_VALUES(list, baseline), .y = UV_VALUES(list, model)}};
    char label[32];
    snprintf(label, sizeof label, "baseline (%s)", list.unit);
    GFOLD_TRY(image_draw(run, "amplitude.png",
                         &(plot_panel){.title = "Amplitude in each cell",
                                       .x.label = label,
                                       .y.label = "Jy",
                                       .series = series,
                                       .series_count = model != NULL ? 2 : 1}));
done:
    free(parts);
    free(list.points);
    return status;
}

int image_brightest_channel(const gfold_cells *cells) {
    const gfold_cells_info *info = gfold_cells_get_info(cells);
    int brightest = 0;
    double most = 0;
    for (int channel = 0; channel < info->channels; channel++) {
        double power = 0;
        for (size_t cell = info->channel_start[channel]; cell < info->channel_start[channel + 1]; cell++) {
            power += info->weight[cell] * (info->re[cell] * info->re[cell] + info->im[cell] * info->im[cell]);
        }
        if (power > most) {
            most = power;
            brightest = channel;
        }
    }
    return brightest;
}
