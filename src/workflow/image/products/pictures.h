// The image commands' figures, and their FITS files. A figure is skipped unless the run wants plots.
#ifndef GFOLD_WORKFLOW_IMAGE_PRODUCTS_PICTURES_H
#define GFOLD_WORKFLOW_IMAGE_PRODUCTS_PICTURES_H

#include "plot/plot.h"
#include "workflow/job/command.h"

// Arcsec, mas or µas, whichever gives numbers that are easy to read.
typedef struct image_angle_unit {
    const char *name;
    double per_arcsec;
} image_angle_unit;

image_angle_unit gfold_job_image_unit_for(double arcsec);
const char *gfold_job_image_brightness_label(gfold_brightness_unit unit);
// A plane's radio velocity in km/s, in a frame that has frequencies and a rest frequency.
double gfold_job_image_velocity(const gfold_sky_frame *frame, size_t plane);

// An image or a cube, to be written as NAME.fits and NAME.png.
typedef struct image_product {
    const char *name, *title;
    gfold_sky_image image;
    const gfold_sky_frame *frame;
    bool diverging; // for values of both signs
} image_product;

gfold_status gfold_job_image_write_product(gfold_job *job, const image_product *product);

gfold_status gfold_job_image_draw(gfold_job *job, const char *name, const plot_panel *panel);

// coverage.png, of the cells in one channel. `folds` may be NULL.
gfold_status gfold_job_image_draw_coverage(gfold_job *job, const gfold_cells *cells, int channel,
                                           const gfold_folds *folds);

// amplitude.png, of the same, with the visibilities of a `model` plane unless it is NULL.
gfold_status gfold_job_image_draw_amplitudes(gfold_job *job, const gfold_cells *cells, int channel,
                                             gfold_imager *imager, const float *model);

// amplitude.png, of the visibilities themselves or an even sample of the `total`. The caller frees it.
typedef struct image_amplitudes image_amplitudes;
gfold_status gfold_job_image_amplitudes_create(size_t total, image_amplitudes **amplitudes);
void gfold_job_image_amplitudes_add(image_amplitudes *amplitudes, const gfold_visibilities *model,
                                    const gfold_visibilities *residual);
gfold_status gfold_job_image_amplitudes_draw(gfold_job *job, image_amplitudes *amplitudes);

// The channel whose cells hold the most signal.
int gfold_job_image_brightest_channel(const gfold_cells *cells);

static inline int gfold_job_image_brightest_plane(const gfold_cells *cells) {
    return gfold_job_image_brightest_channel(cells) / gfold_cells_get_info(cells)->pointing_count;
}

#endif
