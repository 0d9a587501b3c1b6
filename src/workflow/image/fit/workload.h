// What `image fit` and `image cv` share: their inputs, the fit of all the data, and its products.
#ifndef GFOLD_WORKFLOW_IMAGE_FIT_WORKLOAD_H
#define GFOLD_WORKFLOW_IMAGE_FIT_WORKLOAD_H

#include "workflow/image/fit/input.h"
#include "workflow/job/workload.h"

typedef struct gfold_image_state {
    image_input input;
    gfold_image_options *options; // the run's
    gfold_image_maps maps;        // owns its arrays
    bool joint;                   // the planes are one fit; else each is its own
    int refits;                   // that --uncertainty asks for
    gfold_split *split;           // the devices of a joint fit, unless it ends a search or has refits
    gfold_gain *gains;            // of the fit to all the data
    size_t gain_count;

    // What is tuned or tried: all the cells if they are joint, else one channel's.
    int tuned_plane;
    double tried_tolerance, auto_tsv;
    gfold_cells *one_channel;
    gfold_folds *folds;
    gfold_image_data *data; // on the first device, which is the next
    gfold_context *data_context;
    gfold_stability *stability;
    float *stability_map;
    int fold_images; // that `stability` has seen
} gfold_image_state;

extern const gfold_workload gfold_job_image_workload;

const gfold_option_table *gfold_job_image_map_table(void);
const gfold_option_table *gfold_job_image_penalty_table(void);
const gfold_option_table *gfold_job_image_selfcal_table(void);
const gfold_option_table *gfold_job_image_tuning_table(void);
const gfold_option_table *gfold_job_image_product_table(void);

// The groups of options that both commands have.
#define IMAGE_MOMENT_RESULTS                                                                                 \
    "moment0.fits moment0.png moment1.fits moment1.png moment2.fits moment2.png spectrum.csv spectrum.png"
#define IMAGE_FIT_RESULTS                                                                                    \
    "image.fits image.png residual.fits residual.png history.csv coverage.png amplitude.png profile.csv "    \
    "profile.png convolved.fits convolved.png channels.csv restored.fits restored.png sensitivity.fits "     \
    "sensitivity.png gains.csv gains.png uncertainty.fits uncertainty.png " IMAGE_MOMENT_RESULTS
#define IMAGE_FIT_GROUPS                                                                                     \
    IMAGE_GRID_GROUP, {"Model and solver", gfold_image_option_table, NULL},                                  \
        {"Self-calibration", gfold_job_image_selfcal_table, NULL},                                           \
        {"Mosaics", gfold_job_image_beam_limit_table, NULL},                                                 \
        {"A penalty of your own", gfold_job_image_penalty_table, NULL},                                      \
        {"Images that shape the fit", gfold_job_image_map_table, NULL}, IMAGE_READING_GROUPS,                \
        {"Products", gfold_job_image_product_table, NULL},                                                   \
        {"Radial profile", gfold_disk_geometry_table, NULL}, {                                               \
        "Residual image", gfold_dirty_option_table, NULL                                                     \
    }

static inline gfold_cells *image_tuned_cells(const gfold_image_state *state) {
    return state->one_channel != NULL ? state->one_channel : state->input.cells;
}

// maps.c: --mask, --start, --prior and --prior-fwhm.
gfold_status gfold_job_image_add_map_inputs(gfold_job *job);
bool gfold_job_image_has_maps(gfold_job *job);
gfold_status gfold_job_image_read_maps(gfold_job *job, const image_input *input, gfold_image_maps *maps);
void gfold_job_image_release_maps(gfold_image_maps *maps);

// selfcal.c: the first checks the options and sets the error floor, before the files are opened. The second
// finds the solution intervals, and gives the maps each station's --gain-error.
gfold_status gfold_job_image_settle_selfcal(gfold_job *job, const gfold_image_options *options);
gfold_status gfold_job_image_start_selfcal(gfold_job *job, gfold_image_state *state);

// penalty_file.c: puts the file of --penalty, which becomes an input, into the options.
gfold_status gfold_job_image_read_penalty(gfold_job *job, gfold_image_options *options);

// strengths.c: a strength that is `auto` becomes an axis of a search, as TSV and sparsity do when no strength
// is given. In a fit it becomes one value, so that every channel gets the same.
gfold_status gfold_job_image_resolve_strengths(gfold_job *job, gfold_image_state *state);
// That one value.
gfold_status gfold_job_image_auto_strength(const gfold_cells *cells, const gfold_image_options *options,
                                           const char *name, double *value);

// The option of a penalty that has a strength or an axis, among those that do or do not join the channels;
// NULL if there is none.
const char *gfold_job_image_penalty_in_use(const gfold_job *job, const gfold_image_options *options,
                                           bool joins_channels);

// field.c: the field in arcsec that an automatic grid should cover, or 0 to leave that to the baselines.
gfold_status gfold_job_image_find_field(gfold_job *job, const gfold_image_state *state, double *field);

// solve.c: fits all the data, and writes the image, its history and its products.
gfold_status gfold_job_image_solve(gfold_job *job, gfold_image_state *state);
// Fits each channel alone or, given the fitted `cube`, makes the refits, over all the devices.
gfold_status gfold_job_image_run_fits(gfold_job *job, const gfold_image_state *state, const float *cube,
                                      gfold_status (*visit)(void *user, const gfold_task_result *result,
                                                            void *model),
                                      void *user);

// products.c
gfold_status gfold_job_image_check_product_options(gfold_job *job, int *refits);
// Claims those of a fit's results that the options alone decide.
gfold_status gfold_job_image_claim_results(gfold_job *job);
// The same for those that depend on the data too, which it first checks against the options.
gfold_status gfold_job_image_claim_data_results(gfold_job *job, const gfold_image_state *state);
// `cube` holds the fitted planes.
gfold_status gfold_job_image_write_products(gfold_job *job, gfold_context *context, gfold_image_state *state,
                                            const float *cube);
// Writes NAME.fits and its picture, blank where a mosaic is.
gfold_status gfold_job_image_write_cube(gfold_job *job, const image_input *input, const char *name,
                                        const char *title, gfold_sky_image image, bool diverging);

// gains.c: writes the gains, and calibrates the input with them.
gfold_status gfold_job_image_apply_gains(gfold_job *job, gfold_image_state *state);

// gain_checks.c: after that, warns of gains that are in doubt, and summarises the closure quantities.
gfold_status gfold_job_image_judge_gains(gfold_job *job, gfold_context *context,
                                         const gfold_image_state *state, const float *apparent);

// uncertainty.c: also gives the error of each plane's flux.
gfold_status gfold_job_image_write_uncertainty(gfold_job *job, const gfold_image_state *state,
                                               const float *cube, double chi2, double *flux_errors);

// moments.c: of the pixels of `cube` that are `significant`. `flux_errors` may be NULL.
gfold_status gfold_job_image_check_velocities(const image_input *input);
gfold_status gfold_job_image_write_moments(gfold_job *job, const image_input *input, const float *cube,
                                           const bool *significant, const double *flux_errors);

// radial_profile.c
gfold_status gfold_job_image_write_profile(gfold_job *job, const image_input *input, const float *cube);

#endif
