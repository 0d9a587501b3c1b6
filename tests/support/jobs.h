// Small whole jobs, written as a host would write them: public headers only, and valid as C and as C++.
// Each cleans up after any failure, and gives a number that depends on all of its work.
#ifndef GFOLD_TESTS_JOBS_H
#define GFOLD_TESTS_JOBS_H

#include <gridfold/gridfold.h>

#define JOB_NPIX 16

typedef struct job_settings {
    gfold_context *context;
    const gfold_observer *observer;
    int steps;    // evaluations or epochs in each fit
    int workers;  // concurrent tasks in a search
    bool varied;  // the exact likelihood and every regularizer; a network and posterior samples
    bool learned; // the species' priors
} job_settings;

typedef gfold_status job_function(const job_settings *settings, double *result);

// A Gaussian source of 1 Jy. The fit gives its flux, and the search the best held-out score.
job_function job_fit_image, job_search_image;
// Species that follow one gradient. The fit gives its log-loss.
job_function job_fit_species, job_search_species;

// The datasets of those jobs, with two folds. The caller destroys them, even after a failure.
gfold_status job_image_data(gfold_context *context, gfold_image_data **data);
gfold_status job_species_data(gfold_context *context, gfold_sdm_data **data);

#endif
