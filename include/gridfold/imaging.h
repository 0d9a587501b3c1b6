// Regularized maximum likelihood imaging; docs/explanation/imaging-model.md gives the mathematics.
#ifndef GRIDFOLD_IMAGING_H
#define GRIDFOLD_IMAGING_H

#include <gridfold/cells.h>
#include <gridfold/device.h>
#include <gridfold/problem.h>
#include <gridfold/split.h>

GFOLD_BEGIN_DECLS

typedef enum gfold_image_optimizer {
    GFOLD_IMAGE_OPTIMIZER_AUTO = 0, // quasi-Newton, with the bound b >= 0
    GFOLD_IMAGE_OPTIMIZER_ADAM = 1  // on b = softplus(x), as MPoL does it
} gfold_image_optimizer;

typedef enum gfold_mask_mode {
    GFOLD_MASK_SUPPORT = 0, // the image is zero outside the mask
    GFOLD_MASK_SPARSITY = 1 // the sparsity term counts only what is outside the mask
} gfold_mask_mode;

typedef enum gfold_primary_beam {
    GFOLD_PRIMARY_BEAM_NONE = 0,
    GFOLD_PRIMARY_BEAM_GAUSSIAN = 1,
    GFOLD_PRIMARY_BEAM_AIRY = 2
} gfold_primary_beam;

// What is solved for besides the image: each station's gain in each interval.
typedef enum gfold_selfcal {
    GFOLD_SELFCAL_NONE = 0,
    GFOLD_SELFCAL_PHASE = 1,
    GFOLD_SELFCAL_COMPLEX = 2
} gfold_selfcal;

// The error that a gain's amplitude is expected to have, unless gfold_image_maps gives one.
#define GFOLD_GAIN_ERROR 0.1

// Room for the source of a penalty.
#define GFOLD_PENALTY_SOURCE_TEXT 16384

typedef struct gfold_image_options {
    size_t size;
    // Strengths. In a single fit GFOLD_AUTO is the middle value of gfold_image_auto_values.
    double tsv, tv, sparsity, entropy, tv_channel;
    double entropy_prior;    // p, in Jy/arcsec², where there is no prior image
    double entropy_flux;     // F
    double total_flux;       // Jy in each channel; 0 leaves it free
    double total_flux_error; // as a fraction of total_flux
    double smoothing;        // FWHM in arcsec of a Gaussian between the base image and the image; 0 is none
    gfold_mask_mode mask_mode;
    gfold_primary_beam primary_beam;
    double primary_beam_fwhm; // arcsec; 0 takes each pointing's own
    gfold_image_likelihood likelihood;
    gfold_image_optimizer optimizer;
    double learning_rate; // Adam's
    int max_evaluations;  // in one call to fit
    double tolerance;     // the χ² that may remain to be gained, over twice the cells; 0 runs to the limit
    // A penalty of your own: OpenCL C that defines `float penalty(gfold_pixel pixel, gfold_slopes *slope)`,
    // which returns one pixel's cost and sets its derivatives. It is compiled, and checked against finite
    // differences, when a model is made; a fault in it is GFOLD_ERROR_ARGUMENT.
    double penalty_strength;
    char penalty_source[GFOLD_PENALTY_SOURCE_TEXT];
    gfold_selfcal selfcal; // needs cells that kept their samples' stations and intervals
    bool is_signed;        // pixels may be negative
} gfold_image_options;

GFOLD_API const gfold_option_table *gfold_image_option_table(void);
GFOLD_API void gfold_image_options_init(gfold_image_options *options, size_t size);

// A term of the loss that a strength multiplies. The library owns these, and a later release may add fields.
typedef struct gfold_image_penalty {
    gfold_option strength; // its row in gfold_image_option_table
    size_t term;           // the offset of its double in gfold_image_terms
    bool joins_channels;   // it compares the planes of a cube, so they cannot be fitted apart
    bool tuned_by_default; // by a search that is given no strength
    // Where a search that can widen its range starts: so many values, between these multiples of the
    // automatic strength, if it has one.
    int first_values;
    double first_lowest, first_highest;
} gfold_image_penalty;

// The penalties, counted from 0; NULL past the last.
GFOLD_API const gfold_image_penalty *gfold_image_penalty_at(size_t index);

// Room for the text of gfold_image_auto_values.
#define GFOLD_AUTO_VALUES_TEXT 256

// The values worth trying for the strength with this option name, scaled to the data, as the list that a
// gfold_axis takes, in rising order. `options` gives the likelihood and the entropy's F.
GFOLD_API gfold_status gfold_image_auto_values(const gfold_cells *cells, const gfold_image_options *options,
                                               const char *name, char values[GFOLD_AUTO_VALUES_TEXT]);

// Writes the plane, 1 at the phase centre, by which the options' primary beam multiplies the image.
GFOLD_API gfold_status gfold_image_primary_beam(gfold_image_grid grid, const gfold_image_options *options,
                                                float *beam);
// The same for any pointing.
GFOLD_API gfold_status gfold_image_pointing_beam(gfold_image_grid grid, const gfold_image_options *options,
                                                 gfold_pointing pointing, float *beam);

// Arrays that shape a fit. Each may be NULL, and is copied.
typedef struct gfold_image_maps {
    size_t size;
    const uint8_t *mask; // one plane, not zero inside
    const float *start;  // the base image that a fit starts from; negative pixels count as 0 unless signed
    const float *prior;  // the entropy's p; pixels below entropy_prior count as entropy_prior
    int start_planes, prior_planes; // 1 for all channels, or one for each
    const double *gain_errors;      // of the amplitudes, for each station; 0 holds them at 1
    size_t stations;
} gfold_image_maps;

// Cells, their folds and the maps, on one device. Immutable.
typedef struct gfold_image_data gfold_image_data;

// `folds` and `maps` may be NULL.
GFOLD_API gfold_status gfold_image_data_create(gfold_context *context, gfold_cells *cells, gfold_folds *folds,
                                               const gfold_image_maps *maps, gfold_image_data **data);
// The same dataset on another device.
GFOLD_API gfold_status gfold_image_data_copy(const gfold_image_data *data, gfold_context *context,
                                             gfold_image_data **copy);
GFOLD_API void gfold_image_data_destroy(gfold_image_data *data);

// An image, with a plane for each of the dataset's channels, and its optimizer's state.
typedef struct gfold_image_model gfold_image_model;

GFOLD_API gfold_status gfold_image_model_create(gfold_image_data *data, const gfold_image_options *options,
                                                gfold_image_model **model);
// A model of all the cells, whose channels are shared out among several devices, or whose pointings are if it
// has one channel. One with neither, or with gains, is on the split's lead alone. It has no folds, and cannot
// move or write to an OpenCL buffer. `maps` may be NULL.
GFOLD_API gfold_status gfold_image_model_create_split(gfold_split *split, gfold_cells *cells,
                                                      const gfold_image_maps *maps,
                                                      const gfold_image_options *options,
                                                      gfold_image_model **model);
GFOLD_API void gfold_image_model_destroy(gfold_image_model *model);

// Moves the model and its optimizer's state to `data`, a copy of its dataset on another device. A failure
// leaves it where it was.
GFOLD_API gfold_status gfold_image_model_move(gfold_image_model *model, gfold_image_data *data);

// The options in use, with numbers in place of GFOLD_AUTO.
GFOLD_API void gfold_image_model_get_options(const gfold_image_model *model, gfold_image_options *options,
                                             size_t size);

typedef struct gfold_image_fit {
    size_t size;
    double loss; // with the penalties
    double flux; // Jy, summed over the channels
    int64_t evaluations;
    bool converged;
    double seconds;
} gfold_image_fit;

// Fits the cells that train in `fold`, or all of them with GFOLD_NO_FOLD, going on from where the model is.
// `fit` may be NULL.
GFOLD_API gfold_status gfold_image_model_fit(gfold_image_model *model, int fold,
                                             const gfold_observer *observer, gfold_image_fit *fit,
                                             size_t size);

typedef struct gfold_image_step {
    int64_t evaluation; // from 1
    double seconds;
    double loss;
} gfold_image_step;

// One step for each evaluation of the latest fit; valid until the next.
GFOLD_API const gfold_image_step *gfold_image_model_history(const gfold_image_model *model, size_t *count);

// The loss, and its terms before they are multiplied by their strengths.
typedef struct gfold_image_terms {
    size_t size;
    double loss;
    double data; // the likelihood's term, over what trains in the fold
    double test; // χ²/2N over what the fold holds out; NaN with GFOLD_NO_FOLD
    double tsv, tv, sparsity, entropy, tv_channel;
    double total_flux; // the constraint's penalty
    double flux;       // Jy, summed over the channels
    double train;      // as `test`, over what trains; only the auto likelihood's `data` differs from it
    // The mean of `test`, standing for all that any fold holds out, and of the χ²/2N of what always trains,
    // weighted by their visibilities. NaN under the gridded likelihood.
    double overall;
    double penalty; // the summed costs of penalty_source
} gfold_image_terms;

// Scores the model as it stands. `gradient`, unless NULL, receives the loss's gradient in the base image.
GFOLD_API gfold_status gfold_image_model_evaluate(gfold_image_model *model, int fold,
                                                  gfold_image_terms *terms, size_t size, float *gradient);

// These three take a plane for each channel. Setting the base image restarts the optimizer.
GFOLD_API gfold_status gfold_image_model_get_image(gfold_image_model *model, float *image);
GFOLD_API gfold_status gfold_image_model_get_base(gfold_image_model *model, float *base);
GFOLD_API gfold_status gfold_image_model_set_base(gfold_image_model *model, const float *base);

// A visibility between stations a and b is measured as g_a conj(g_b) times the sky's.
typedef struct gfold_gain {
    uint32_t interval, station;
    double re, im;
} gfold_gain;

// The gains that suit the image in the latest fit or evaluation, by interval and then station; none without
// self-calibration. In each interval the station with most weight overall has a phase of 0. They are valid
// until the next call.
GFOLD_API gfold_status gfold_image_model_get_gains(gfold_image_model *model, const gfold_gain **gains,
                                                   size_t *count);

// For a search over the dataset's folds. Its metrics are "loss" and "flux", and under the auto likelihood
// "overall".
GFOLD_API gfold_status gfold_image_problem_create(gfold_image_data *data, const gfold_image_options *options,
                                                  gfold_problem **problem);

// For a search whose "folds" are the channels of a cube, each uploaded and fitted alone, so that the device
// never holds the cube. A task lends on_task a model of one plane, or NULL for a channel with no data, and
// its test score repeats its train score. Its metrics are "loss" and "flux". Refuses tv_channel
// and self-calibration.
GFOLD_API gfold_status gfold_image_channel_problem_create(gfold_context *context, gfold_cells *cells,
                                                          const gfold_image_maps *maps,
                                                          const gfold_image_options *options,
                                                          gfold_problem **problem);

// For a search whose "folds" are refits: `image`, with all its planes, is observed as the cells were, with
// new noise and gain errors each time. Unless `joint`, the planes are fitted alone, and fold f
// is plane f % planes of refit f / planes. Tasks are otherwise those of a channel problem.
GFOLD_API gfold_status gfold_image_refit_problem_create(gfold_context *context, gfold_cells *cells,
                                                        const gfold_image_maps *maps,
                                                        const gfold_image_options *options,
                                                        const float *image, bool joint, int refits,
                                                        uint64_t seed, gfold_problem **problem);

// The visibilities of an image at any baselines, by a non-uniform FFT. Used by one thread at a time.
typedef struct gfold_predictor gfold_predictor;

GFOLD_API gfold_status gfold_predictor_create(gfold_context *context, gfold_image_grid grid,
                                              gfold_predictor **predictor);
// One plane, which may hold negative pixels.
GFOLD_API gfold_status gfold_predictor_set_image(gfold_predictor *predictor, const float *image);
// Baselines beyond the grid get what the sum over the pixels gives there; those not finite get NaN.
GFOLD_API gfold_status gfold_predictor_run(gfold_predictor *predictor, size_t count, const double *u,
                                           const double *v, double *re, double *im);
GFOLD_API void gfold_predictor_destroy(gfold_predictor *predictor);

GFOLD_END_DECLS
#endif
