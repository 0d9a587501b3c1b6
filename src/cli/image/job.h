// What `image fit` and `image cv` share: their inputs, the fit of all the data, and its products.
#ifndef GFOLD_CLI_IMAGE_JOB_H
#define GFOLD_CLI_IMAGE_JOB_H

#include "cli/image/input.h"
#include "cli/workload.h"

typedef struct image_job {
    image_input input;
    gfold_image_options *options; // the run's
    gfold_image_maps maps;        // owns its arrays
    bool joint;                   // the planes are one fit; else each is its own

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
} image_job;

extern const cli_workload image_workload;

const gfold_option_table *image_map_table(void);
const gfold_option_table *image_tuning_table(void);
const gfold_option_table *image_product_table(void);

// The groups of options that both commands have.
#define IMAGE_FIT_GROUPS                                                                                     \
    IMAGE_GRID_GROUP, {"Model and solver", gfold_image_option_table, NULL},                                  \
        {"Images that shape the fit", image_map_table, NULL}, IMAGE_READING_GROUPS,                          \
        {"Products", image_product_table, NULL}, {"Radial profile", gfold_disk_geometry_table, NULL}, {      \
        "Residual image", gfold_dirty_option_table, NULL                                                     \
    }

static inline gfold_cells *image_tuned_cells(const image_job *job) {
    return job->one_channel != NULL ? job->one_channel : job->input.cells;
}

// maps.c: --mask, --start and --prior.
gfold_status image_add_map_inputs(cli_run *run);
bool image_has_maps(cli_run *run);
gfold_status image_read_maps(cli_run *run, const image_input *input, gfold_image_maps *maps);
void image_release_maps(gfold_image_maps *maps);

// strengths.c: a strength that is `auto` becomes an axis of a search, as TSV and sparsity do when no strength
// is given. In a fit it becomes one value, so that every channel gets the same.
gfold_status image_resolve_strengths(cli_run *run, image_job *job);
// That one value.
gfold_status image_auto_strength(const gfold_cells *cells, const gfold_image_options *options,
                                 const char *name, double *value);

// field.c: the field in arcsec that an automatic grid should cover, or 0 to leave that to the baselines.
gfold_status image_find_field(cli_run *run, const image_input *input, double *field);

// solve.c: fits all the data, and writes the image, its history and its products.
gfold_status image_solve(cli_run *run, image_job *job);

// products.c
gfold_status image_check_product_options(cli_run *run);
// Claims those of a fit's results that the options alone decide.
gfold_status image_claim_results(cli_run *run);
// Overwrites `cube`, which holds the fitted planes.
gfold_status image_write_products(cli_run *run, gfold_context *context, const image_job *job, float *cube);

// radial_profile.c
gfold_status image_write_profile(cli_run *run, const image_input *input, const float *cube);

#endif
