// A known sky and an array's noisy view of it, for trying things out.
#ifndef GRIDFOLD_SIMULATED_SKY_H
#define GRIDFOLD_SIMULATED_SKY_H

#include <gridfold/products.h>

GFOLD_BEGIN_DECLS

typedef enum gfold_sky_source {
    GFOLD_SOURCE_DISK = 0, // rings out to 1.1 arcsec, and a clump that orbits from channel to channel
    GFOLD_SOURCE_SPOT = 1  // one compact Gaussian
} gfold_sky_source;

typedef struct gfold_sky_options {
    size_t size;
    gfold_sky_source source;
    double flux;                                     // Jy, in the brightest channel
    double inclination, position_angle, east, north; // as in gfold_disk_geometry
    int visibilities;                                // in each channel
    int channels;
    double max_baseline; // wavelengths
    double noise;        // σ of each visibility's real and imaginary part, in Jy
    uint64_t seed;
} gfold_sky_options;

GFOLD_API const gfold_option_table *gfold_sky_option_table(void);
GFOLD_API void gfold_sky_options_init(gfold_sky_options *options, size_t size);

// Writes one channel's visibilities: the sky's analytic transform, with noise of weight 1 / noise².
GFOLD_API gfold_status gfold_sky_observe(const gfold_sky_options *options, int channel, double *u, double *v,
                                         double *re, double *im);
// The same, reporting its progress through all the channels.
GFOLD_API gfold_status gfold_sky_observe_with_progress(const gfold_sky_options *options, int channel,
                                                       const gfold_observer *observer, double *u, double *v,
                                                       double *re, double *im);

// Writes one channel's true plane, in Jy/arcsec².
GFOLD_API gfold_status gfold_sky_draw(const gfold_sky_options *options, int channel, gfold_image_grid grid,
                                      float *image);

GFOLD_END_DECLS
#endif
