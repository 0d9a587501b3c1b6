// A small valid value for every kind of argument that the public functions take.
#ifndef GFOLD_TESTS_ABI_ARGUMENTS_H
#define GFOLD_TESTS_ABI_ARGUMENTS_H

#include "support/support.h"
#include <gridfold/io.h>
#include <gridfold/opencl.h>
#include <gridfold/workflow.h>

enum {
    NPIX = 16,
    BASELINES = 24,
    SITES = 12,
    SPECIES = 2,
    MOST_ARRAYS = 32
};
#define GRID ((gfold_image_grid){NPIX, 0.1})

typedef struct valid_arguments {
    struct {
        const char *visibilities, *timed, *image, *model, *journal, *output, *results;
    } paths;
    gfold_observer observer;
    gfold_cluster cluster;
    cl_command_queue queue;
    cl_mem buffer;
    double ones[BASELINES], u[BASELINES], v[BASELINES];
    float pixels[NPIX * NPIX];
    gfold_array array;
    gfold_visibilities block, timed_block;
    gfold_visibility_summary summary;
    gfold_sky_image sky_image;
    gfold_sky_frame sky_frame;
    gfold_sky_options sky_options;
    gfold_image_maps maps;
    gfold_image_options image_options;
    gfold_problem *problem;
    gfold_axis axis;
    gfold_task_result task;
    double coordinates[2 * SITES];
    uint8_t presences[SITES * SPECIES], labels[SITES];
    gfold_frame frame;
    gfold_design_recipe recipe;
    gfold_survey_files files;
    gfold_survey *survey;
    gfold_sdm_survey numbers;
    gfold_sdm_options sdm_options;
    gfold_sdm_array arrays[MOST_ARRAYS];
    size_t array_count;
    gfold_sdm_loss loss;
} valid_arguments;

// Filled in and released by the two functions that follow, which are a cmocka group's.
extern valid_arguments valid;
int make_valid(void **state);
int release_valid(void **state);

// Zeroed memory, enough for any result, for the parameter at this position.
void *room(int position);
// Fills in `options` and returns it.
void *defaults(const gfold_option_table *table, void *options);

gfold_status visit_block(void *user, const gfold_visibilities *block);
gfold_status visit_value(void *user, const char *name, const char *value);

// Handles in a state that suits any call on them. The caller destroys each.
gfold_devices *new_devices(void);
gfold_folds *new_folds(void);
gfold_split *new_split(void);
gfold_gridder *new_gridder(void);
gfold_cells *new_cells(void);
gfold_tally *new_tally(void);
gfold_scatter_meter *new_scatter_meter(void);
gfold_closure_meter *new_closure_meter(void);
gfold_pair_filter *new_pair_filter(void);
gfold_stability *new_stability(void);
gfold_imager *new_imager(void);
gfold_predictor *new_predictor(void);
gfold_image_data *new_image_data(void);
gfold_image_model *new_image_model(void);
gfold_problem *new_problem(void);
gfold_search *new_search(void);
gfold_community *new_community(void);
gfold_design *new_design(void);
gfold_sdm_data *new_empty_sdm_data(void);
gfold_sdm_data *new_sdm_data(void);
gfold_sdm_model *new_sdm_model(void);
gfold_sdm_model *new_shared_sdm_model(void);
gfold_sdm_refits *new_sdm_refits(void);
gfold_sdm_refits *new_bootstrap(void);
gfold_arrays *new_arrays(void);
gfold_memory_file *new_memory_file(void);
gfold_csv *new_csv(void);
gfold_draft *new_draft(void);
gfold_journal *new_journal(void);
gfold_observation *new_observation(void);
gfold_observation *new_timed_observation(void);
gfold_observation *new_scanned_observation(void);
gfold_survey *new_survey(void);
gfold_survey *new_streamed_survey(void);
gfold_sdm_file *new_sdm_file(void);
gfold_job *new_job(void);
gfold_job *new_short_job(void);
gfold_job *new_started_job(void);
gfold_results *new_results(void);
gfold_arrays *new_stored_results(void);
gfold_pool *new_pool(void);

#endif
