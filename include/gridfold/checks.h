// What to know about visibilities before imaging them. Each check takes them a block at a time, on the host,
// and skips the samples that the gridder would. gridfold/observation.h runs them all on files.
#ifndef GRIDFOLD_CHECKS_H
#define GRIDFOLD_CHECKS_H

#include <gridfold/cells.h>

GFOLD_BEGIN_DECLS

typedef struct gfold_visibility_summary {
    size_t size;
    uint64_t visibilities, flagged;
    double min_baseline, max_baseline; // wavelengths
    double short_baseline;             // about one in twenty is shorter, of those over 1/400 of the longest
    double weight_sum;
    double mean_re, mean_im; // weighted
    double paired;           // the share that comes with its Hermitian mirror, estimated from a few thousand
    double resolution; // arcsec: the FWHM of the round Gaussian with the natural beam's curvature at its peak
    double fine_signal; // Σ (w |V|² - 2) q⁴ over baselines of q cycles per arcsec: large for compact sources
} gfold_visibility_summary;

// Summarises visibilities in constant memory.
typedef struct gfold_tally gfold_tally;

GFOLD_API gfold_status gfold_tally_create(gfold_tally **tally);
GFOLD_API gfold_status gfold_tally_add(gfold_tally *tally, const gfold_visibilities *block);
GFOLD_API void gfold_tally_get_summary(const gfold_tally *tally, gfold_visibility_summary *summary,
                                       size_t size);
GFOLD_API void gfold_tally_destroy(gfold_tally *tally);

// Fills in whichever of npix and cell is 0: five pixels across the finest fringe, and a field of two fringes
// of the short baseline, within 64 to 1024 pixels.
GFOLD_API gfold_status gfold_suggest_grid(const gfold_visibility_summary *summary, gfold_image_grid *grid);

// The same from the visibilities as well as their baselines: pixels as fine as the signal on long baselines
// needs, 5 to 14 across the resolution, and 32 to 1024 of them to cover `field` arcsec. A field of 0 is that
// of the short baseline, but no more than so many samples can fill.
GFOLD_API gfold_status gfold_suggest_grid_for_data(const gfold_visibility_summary *summary, double field,
                                                   gfold_image_grid *grid);

// How much the samples in one cell disagree, in units of their stated σ. NaN if no cell holds two.
typedef struct gfold_scatter {
    size_t size;
    double re, im;      // the median standard deviation, as MPoL gives it; low where cells hold few samples
    double sigma_scale; // without that bias: the factor on σ that makes the weights fit the scatter
    size_t cells;       // with two samples or more
    // A bright source away from the centre varies across a cell. This is sigma_scale in parts of cells that
    // are too small for that, and its relative error: infinite if even the nearest samples show the source.
    double noise_scale, noise_scale_error;
} gfold_scatter;

// Follows the first 262,144 cells that it meets.
typedef struct gfold_scatter_meter gfold_scatter_meter;

GFOLD_API gfold_status gfold_scatter_meter_create(gfold_image_grid grid, gfold_scatter_meter **meter);
GFOLD_API gfold_status gfold_scatter_meter_add(gfold_scatter_meter *meter, const gfold_visibilities *block);
GFOLD_API gfold_status gfold_scatter_meter_read(const gfold_scatter_meter *meter, gfold_scatter *scatter,
                                                size_t size);
GFOLD_API void gfold_scatter_meter_destroy(gfold_scatter_meter *meter);

// How well a model fits what no station's gain can change. Each is a mean of squared errors, about 1 for a
// good fit, or NaN if there is nothing to close.
typedef struct gfold_closure {
    size_t size;
    double phase_chi2, amplitude_chi2;
    size_t phases, amplitudes; // how many triangles and quadrangles
} gfold_closure;

// Holds 80 bytes for each baseline at each time.
typedef struct gfold_closure_meter gfold_closure_meter;

GFOLD_API gfold_status gfold_closure_meter_create(gfold_closure_meter **meter);
// The block needs stations and times; `re` and `im` are the model's visibilities there. Samples close only
// with others of their time and, if the block has them, their interval.
GFOLD_API gfold_status gfold_closure_meter_add(gfold_closure_meter *meter, const gfold_visibilities *block,
                                               const double *re, const double *im);
GFOLD_API gfold_status gfold_closure_meter_read(const gfold_closure_meter *meter, gfold_closure *closure,
                                                size_t size);
GFOLD_API void gfold_closure_meter_destroy(gfold_closure_meter *meter);

// Keeps the first of each Hermitian pair, at a cost of up to 32 bytes for each sample that it keeps.
typedef struct gfold_pair_filter gfold_pair_filter;

GFOLD_API gfold_status gfold_pair_filter_create(gfold_pair_filter **filter);
// Copies the block's weights to `weight`, which may be the same array, with 0 for each sample whose mirror,
// V(-u, -v) = conj V(u, v), came earlier.
GFOLD_API gfold_status gfold_pair_filter_apply(gfold_pair_filter *filter, const gfold_visibilities *block,
                                               double *weight);
GFOLD_API void gfold_pair_filter_destroy(gfold_pair_filter *filter);

GFOLD_END_DECLS
#endif
