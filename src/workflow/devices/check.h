// `devices --check`: each family of kernels against answers worked out on the host, in double precision.
#ifndef GFOLD_WORKFLOW_DEVICES_CHECK_H
#define GFOLD_WORKFLOW_DEVICES_CHECK_H

#include "workflow/job/command.h"

// Prints a report. A wrong answer or a failing driver is a finding, which clears `*passed`, and not an error.
gfold_status gfold_job_check_device(gfold_job *job, gfold_context *context, bool *passed);

typedef struct gfold_device_check {
    const char *name;
    double allowed;
    // Gives the distance from the known answer, as a share of its scale.
    gfold_status (*measure)(gfold_context *context, double *error);
} gfold_device_check;

// Each ends with one that has no name.
extern const gfold_device_check gfold_image_checks[], gfold_sdm_checks[];

// Evenly spread over [0, 1), and the same on every machine.
double gfold_check_noise(uint64_t index);

// The larger of two errors. NaN is larger than any.
double gfold_check_worst(double error, double other);

#endif
