// What is made from visibilities and images besides the fit: dirty and residual images, convolved images,
// model visibilities, stability maps and radial profiles. Planes are laid out as in gridfold/cells.h.
#ifndef GRIDFOLD_PRODUCTS_H
#define GRIDFOLD_PRODUCTS_H

#include <gridfold/cells.h>
#include <gridfold/device.h>

GFOLD_BEGIN_DECLS

// An elliptical Gaussian.
typedef struct gfold_beam {
    double major, minor; // FWHM, in arcsec
    double angle;        // of the major axis, in degrees East of North
} gfold_beam;

// In arcsec²: Jy/beam divided by this is Jy/arcsec².
GFOLD_API double gfold_beam_area(gfold_beam beam);

typedef enum gfold_weighting {
    GFOLD_WEIGHTING_NATURAL = 0,
    GFOLD_WEIGHTING_UNIFORM = 1,
    GFOLD_WEIGHTING_BRIGGS = 2
} gfold_weighting;

typedef enum gfold_brightness_unit {
    GFOLD_JY_PER_BEAM = 0,
    GFOLD_JY_PER_ARCSEC2 = 1,
    GFOLD_NO_UNIT = 2,
    GFOLD_KM_PER_S = 3, // these two are for moment maps
    GFOLD_JY_PER_ARCSEC2_KM_PER_S = 4
} gfold_brightness_unit;

typedef struct gfold_dirty_options {
    size_t size;
    gfold_weighting weighting;
    double robust;
    // The weights are multiplied by the transform of this Gaussian on the sky. A taper of 0 is none, and a
    // minor width of 0 makes it round.
    double taper, taper_minor, taper_angle;
    gfold_brightness_unit unit;
    int reserved; // was padding, which holds no default
    // Gridded images the cells' means. The others image each visibility where it lies, with its cell's share
    // of imaging weight, and need cells that kept them.
    gfold_image_likelihood likelihood;
} gfold_dirty_options;

GFOLD_API const gfold_option_table *gfold_dirty_option_table(void);
GFOLD_API void gfold_dirty_options_init(gfold_dirty_options *options, size_t size);

// All zero for a channel with no data.
typedef struct gfold_dirty_result {
    size_t size;
    gfold_beam beam; // fitted to the dirty beam's main lobe
    double noise;    // thermal, from the weights, in the image's unit
} gfold_dirty_result;

// Makes dirty images of one set of cells, a channel at a time. Used by one thread at a time.
typedef struct gfold_imager gfold_imager;

GFOLD_API gfold_status gfold_imager_create(gfold_context *context, gfold_cells *cells,
                                           const gfold_dirty_options *options, gfold_imager **imager);
// Writes one plane to `image`. With a `model` plane, in Jy/arcsec², it is that model's residual image. `beam`
// receives the dirty beam, which peaks at 1. `model`, `beam` and `result` may be NULL.
GFOLD_API gfold_status gfold_imager_run(gfold_imager *imager, int channel, const float *model, float *image,
                                        float *beam, gfold_dirty_result *result, size_t size);
// Writes the visibility of a `model` plane at the centre of each of one channel's cells.
GFOLD_API gfold_status gfold_imager_sample(gfold_imager *imager, int channel, const float *model, double *re,
                                           double *im);
GFOLD_API void gfold_imager_destroy(gfold_imager *imager);

// Convolves planes in Jy/arcsec², taken as zero beyond their edges, into planes in Jy/beam. `convolved` may
// be `image`.
GFOLD_API gfold_status gfold_image_convolve(gfold_context *context, gfold_image_grid grid, int planes,
                                            const float *image, gfold_beam beam, float *convolved);

// An image or a cube on its own grid.
typedef struct gfold_sky_image {
    size_t size;
    gfold_image_grid grid;
    int planes;
    const float *pixels;
    gfold_brightness_unit unit;
    gfold_beam beam;    // zero if there is none
    double east, north; // of pixel (npix / 2, npix / 2) from the phase centre, in arcsec; usually 0
} gfold_sky_image;

// The image's visibilities at the block's baselines, each from its channel's plane or from the only one.
// Reads only u, v and channel. The image must be in Jy/arcsec².
GFOLD_API gfold_status gfold_sky_image_predict(gfold_context *context, const gfold_sky_image *image,
                                               const gfold_visibilities *block, double *re, double *im);

// Writes each plane on another grid, as the mean brightness over each new pixel, so that flux is kept.
GFOLD_API gfold_status gfold_sky_image_resample(const gfold_sky_image *image, gfold_image_grid grid,
                                                float *pixels);

// The scatter between the images of several folds, gathered one image at a time.
typedef struct gfold_stability gfold_stability;

GFOLD_API gfold_status gfold_stability_create(size_t pixels, gfold_stability **stability);
GFOLD_API gfold_status gfold_stability_add(gfold_stability *stability, const float *image);
// Each pixel's sample standard deviation. Needs two images.
GFOLD_API gfold_status gfold_stability_get_map(const gfold_stability *stability, float *map);
GFOLD_API void gfold_stability_destroy(gfold_stability *stability);

// A flat disk on the sky.
typedef struct gfold_disk_geometry {
    size_t size;
    double inclination;    // degrees; 0 is face on
    double position_angle; // of the major axis, in degrees East of North
    double east, north;    // of its centre from the phase centre, in arcsec
} gfold_disk_geometry;

GFOLD_API const gfold_option_table *gfold_disk_geometry_table(void);
GFOLD_API void gfold_disk_geometry_init(gfold_disk_geometry *geometry, size_t size);

// One annulus in the disk's plane. Without pixels, its brightness and deviation are NaN.
typedef struct gfold_annulus {
    double radius;                // the mean of its pixels', in arcsec
    double brightness, deviation; // their mean and standard deviation
    size_t pixels;
} gfold_annulus;

// Writes npix / 2 annuli, one pixel wide, from the centre of one plane outwards.
GFOLD_API gfold_status gfold_radial_profile(gfold_image_grid grid, const float *image,
                                            const gfold_disk_geometry *geometry, gfold_annulus *annuli);

GFOLD_END_DECLS
#endif
