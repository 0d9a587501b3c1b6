#include "workflow/image/products/pictures.h"

#include "workflow/image/checks/warnings.h"
#include "workflow/image/products/settings.h"

#include <math.h>

enum {
    MOST_MAPS = 9 // of a cube's channels, in one figure
};

image_angle_unit gfold_job_image_unit_for(double arcsec) {
    if (arcsec >= 0.5) {
        return (image_angle_unit){"arcsec", 1};
    }
    return arcsec >= 1e-3 ? (image_angle_unit){"mas", 1e3} : (image_angle_unit){"µas", 1e6};
}

const char *gfold_job_image_brightness_label(gfold_brightness_unit unit) {
    static const char *const labels[] = {"Jy/beam", "Jy/arcsec²", "relative to the peak", "km/s",
                                         "Jy/arcsec² km/s"};
    return labels[unit];
}

double gfold_job_image_velocity(const gfold_sky_frame *frame, size_t plane) {
    return GFOLD_LIGHT_SPEED / 1000 * (frame->rest_frequency - frame->frequency[plane]) /
           frame->rest_frequency;
}

gfold_status gfold_job_image_draw(gfold_job *job, const char *name, const plot_panel *panel) {
    return gfold_job_wants_plots(job)
               ? gfold_job_draw(job, name, &(plot_figure){.panels = panel, .panel_count = 1})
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

// A compact peak on a dark field hides whatever is faint, unless the colours are stretched.
static bool needs_stretch(const plot_raster *raster, const float *pixels, size_t count) {
    size_t bright = 0;
    for (size_t i = 0; i < count; i++) {
        bright += pixels[i] > raster->high / 2;
    }
    return raster->low > -1e-4 * raster->high && bright * 600 < count;
}

// A cube is shown as channels spread evenly through it, on one colour scale.
static gfold_status draw_product(gfold_job *job, const image_product *product, const char *name) {
    const gfold_sky_image *image = &product->image;
    const size_t npix = (size_t)image->grid.npix;
    const size_t planes = (size_t)image->planes;
    const size_t count = planes < MOST_MAPS ? planes : MOST_MAPS;
    const image_angle_unit unit = gfold_job_image_unit_for(image->grid.npix * image->grid.cell);
    const double cell = image->grid.cell * unit.per_arcsec;
    const double half = cell * image->grid.npix / 2;
    char east[32];
    char north[32];
    snprintf(east, sizeof east, "East (%s)", unit.name);
    snprintf(north, sizeof north, "North (%s)", unit.name);
    const gfold_beam beam =
        gfold_job_image_beam_fills_field(image->grid, image->beam) ? (gfold_beam){0} : image->beam;
    plot_raster raster = {.columns = npix,
                          .rows = npix,
                          .label = gfold_job_image_brightness_label(image->unit),
                          .diverging = product->diverging,
                          .beam = {beam.major * unit.per_arcsec, beam.minor * unit.per_arcsec, beam.angle}};
    float *turned = NULL;
    GFOLD_CHECK(JOB_NEW(turned, count * npix * npix));
    char titles[MOST_MAPS][64];
    for (size_t i = 0; i < count; i++) {
        const size_t plane = (2 * i + 1) * planes / (2 * count);
        turn_to_sky(image->pixels + plane * npix * npix, turned + i * npix * npix, &raster);
        const int length = snprintf(titles[i], sizeof titles[i], "channel %zu",
                                    (size_t)product->frame->first_channel + plane);
        if (product->frame->velocity_axis) {
            snprintf(titles[i] + length, sizeof titles[i] - (size_t)length, ", %.6g km/s",
                     gfold_job_image_velocity(product->frame, plane));
        } else if (product->frame->frequency != NULL) {
            snprintf(titles[i] + length, sizeof titles[i] - (size_t)length, ", %.9g GHz",
                     product->frame->frequency[plane] / 1e9);
        }
    }
    if (product->diverging) {
        raster.high = fmax(raster.high, -raster.low);
        raster.low = -raster.high;
    } else if (image->unit == GFOLD_KM_PER_S) {
        raster.low = raster.high = 0; // the data's own range, since a velocity's zero means little
    } else {
        raster.square_root = needs_stretch(&raster, turned, count * npix * npix);
    }
    plot_panel panels[MOST_MAPS];
    for (size_t i = 0; i < count; i++) {
        raster.values.floats = turned + i * npix * npix;
        panels[i] = (plot_panel){.kind = PLOT_RASTER,
                                 .title = planes > 1 ? titles[i] : NULL,
                                 .x = {.label = east, .from = half - cell / 2, .to = -half - cell / 2},
                                 .y = {.label = north, .from = -half - cell / 2, .to = half - cell / 2},
                                 .raster = raster};
    }
    const char *object = product->frame->object;
    char title[160];
    snprintf(title, sizeof title, "%s%s%s", object != NULL ? object : "", object != NULL ? ": " : "",
             product->title);
    const gfold_status status = gfold_job_draw(job, name, &(plot_figure){title, panels, count, 0});
    free(turned);
    return status;
}

gfold_status gfold_job_image_write_product(gfold_job *job, const image_product *product) {
    gfold_status status = GFOLD_OK;
    gfold_sky_frame frame = *product->frame;
    frame.size = sizeof frame;
    char *settings = NULL;
    char name[64];
    const char *path = NULL;
    snprintf(name, sizeof name, "%s.fits", product->name);
    GFOLD_TRY(gfold_job_output(job, name, &path));
    GFOLD_TRY(gfold_job_image_describe_settings(job, &settings));
    frame.history = settings;
    GFOLD_TRY(gfold_fits_write(path, &product->image, &frame));
    snprintf(name, sizeof name, "%s.png", product->name);
    GFOLD_TRY(gfold_job_wants_plots(job) ? draw_product(job, product, name) : GFOLD_OK);
done:
    free(settings);
    return status;
}
