// Means and deviations of pixels: between folds, and around the annuli of a disk.
#include "core/memory.h"
#include "imaging/data/samples.h"

#include <gridfold/products.h>

// Welford's update of a mean and a sum of squared deviations, for the count'th value.
static void accumulate(double value, size_t count, double *mean, double *squares) {
    const double step = value - *mean;
    *mean += step / (double)count;
    *squares += step * (value - *mean);
}

struct gfold_stability {
    size_t pixels, images;
    double *moments; // each pixel's mean and squares
};

gfold_status gfold_stability_create(size_t pixels, gfold_stability **stability) {
    GFOLD_REQUIRE(pixels > 0 && stability != NULL);
    GFOLD_CHECK(GFOLD_NEW(*stability, 1));
    (*stability)->pixels = pixels;
    const gfold_status status = GFOLD_NEW((*stability)->moments, gfold_product(pixels, 2));
    if (status != GFOLD_OK) {
        gfold_stability_destroy(*stability);
        *stability = NULL;
    }
    return status;
}

void gfold_stability_destroy(gfold_stability *stability) {
    if (stability != NULL) {
        free(stability->moments);
        free(stability);
    }
}

gfold_status gfold_stability_add(gfold_stability *stability, const float *image) {
    GFOLD_REQUIRE(stability != NULL && image != NULL);
    stability->images++;
    for (size_t i = 0; i < stability->pixels; i++) {
        accumulate(image[i], stability->images, &stability->moments[2 * i], &stability->moments[2 * i + 1]);
    }
    return GFOLD_OK;
}

gfold_status gfold_stability_get_map(const gfold_stability *stability, float *map) {
    GFOLD_REQUIRE(stability != NULL && stability->images > 1 && map != NULL);
    for (size_t i = 0; i < stability->pixels; i++) {
        map[i] = (float)sqrt(stability->moments[2 * i + 1] / (double)(stability->images - 1));
    }
    return GFOLD_OK;
}

static const gfold_option geometry_options[] = {
    {GFOLD_OPTION(REAL, "inclination", gfold_disk_geometry, inclination), .maximum = 89, .choices = "DEGREES",
     .help = "of the disk; 0 is face on, and 140 is the same as 40"},
    {GFOLD_OPTION(REAL, "position-angle", gfold_disk_geometry, position_angle), .minimum = -360,
     .maximum = 360, .choices = "DEGREES", .help = "of its major axis, East of North"},
    {GFOLD_OPTION(REAL, "east", gfold_disk_geometry, east), .minimum = -1e6, .maximum = 1e6,
     .choices = "ARCSEC", .help = "how far East of the phase centre its centre is"},
    {GFOLD_OPTION(REAL, "north", gfold_disk_geometry, north), .minimum = -1e6, .maximum = 1e6,
     .choices = "ARCSEC", .help = "and how far North"},
};

const gfold_option_table *gfold_disk_geometry_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_disk_geometry, geometry_options);
    return &table;
}

void gfold_disk_geometry_init(gfold_disk_geometry *geometry, size_t size) {
    gfold_options_init(gfold_disk_geometry_table(), geometry, size);
}

gfold_status gfold_radial_profile(gfold_image_grid grid, const float *image,
                                  const gfold_disk_geometry *geometry, gfold_annulus *annuli) {
    GFOLD_REQUIRE(image != NULL && annuli != NULL);
    GFOLD_CHECK(gfold_image_grid_check(grid));
    gfold_disk_geometry disk;
    GFOLD_CHECK(gfold_options_adopt(gfold_disk_geometry_table(), geometry, &disk));
    const size_t npix = (size_t)grid.npix;
    const gfold_rotation axis = gfold_rotation_by(disk.position_angle);
    const double squash = cos(disk.inclination * GFOLD_DEGREE);
    memset(annuli, 0, npix / 2 * sizeof *annuli);
    for (size_t pixel = 0; pixel < npix * npix; pixel++) {
        const double east = gfold_grid_offset(grid, pixel % npix) - disk.east;
        const double north = gfold_grid_offset(grid, pixel / npix) - disk.north;
        const double radius = hypot(gfold_along(axis, east, north), gfold_across(axis, east, north) / squash);
        const double nearest = radius / grid.cell + 0.5;
        if (nearest < 0.5 * grid.npix) {
            gfold_annulus *annulus = &annuli[(size_t)nearest];
            annulus->radius += radius;
            accumulate(image[pixel], ++annulus->pixels, &annulus->brightness, &annulus->deviation);
        }
    }
    for (size_t i = 0; i < npix / 2; i++) {
        if (annuli[i].pixels == 0) {
            annuli[i] = (gfold_annulus){.radius = (double)i * grid.cell, .brightness = NAN, .deviation = NAN};
        } else {
            annuli[i].radius /= (double)annuli[i].pixels;
            annuli[i].deviation = sqrt(annuli[i].deviation / (double)annuli[i].pixels);
        }
    }
    return GFOLD_OK;
}
