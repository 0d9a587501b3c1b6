// What an image leaves unexplained in the visibilities.
#ifndef GFOLD_WORKFLOW_IMAGE_CHECKS_MISFIT_H
#define GFOLD_WORKFLOW_IMAGE_CHECKS_MISFIT_H

#include "workflow/image/products/pictures.h"

typedef struct image_peak {
    double value;       // Jy/beam
    double east, north; // arcsec
    double rms;         // of its surroundings, and at least the noise
} image_peak;

typedef struct image_misfit {
    double chi2;                    // χ²/2N over the visibilities
    double faint_chi2, bright_chi2; // the same where the model is weakest and strongest; NaN if it is even
    struct {
        double chi2; // its part of the whole
        double u, v;
    } worst;               // visibility
    gfold_scatter scatter; // of the residuals

    // From the naturally weighted residual image of all channels, which reaches well beyond the field.
    double noise;               // thermal
    double far_rms;             // far outside the field, and at least the noise
    image_peak highest, lowest; // inside the field
    image_peak beside;          // the brightest just outside it
    image_peak outside; // the brightest anywhere outside that stands out from its surroundings; else 0
    // The brightest anywhere once that image is blurred to show extended emission. Its rms is the noise
    // there, and its value is 0 unless it is a notable share of what the short baselines see.
    image_peak extended;
} image_misfit;

// `apparent` is the sky as the antennas see it. `amplitudes` may be NULL. After a failure `chi2` is still
// right, or NaN.
gfold_status gfold_job_image_measure_misfit(gfold_job *job, gfold_context *context,
                                            gfold_observation *observation, const gfold_sky_image *apparent,
                                            image_amplitudes *amplitudes, image_misfit *misfit);

// Whether a peak lies outside a grid.
bool gfold_job_image_peak_is_outside(image_peak peak, gfold_image_grid grid);

// Images cells with natural weights and a taper in arcsec, as they lie on their grid.
gfold_status gfold_job_image_natural_imager(gfold_context *context, gfold_cells *cells, double taper,
                                            gfold_imager **imager);

#endif
