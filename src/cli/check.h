// `devices --check`: each family of kernels against answers worked out on the host, in double precision.
#ifndef GFOLD_CLI_CHECK_H
#define GFOLD_CLI_CHECK_H

#include "cli/command.h"

// Prints a report. A wrong answer or a failing driver is a finding, which clears `*passed`, and not an error.
gfold_status cli_check_device(cli_run *run, gfold_context *context, bool *passed);

typedef struct cli_check {
    const char *name;
    double allowed;
    // Gives the distance from the known answer, as a share of its scale.
    gfold_status (*measure)(gfold_context *context, double *error);
} cli_check;

// Each ends with one that has no name.
extern const cli_check cli_image_checks[], cli_sdm_checks[];

// Evenly spread over [0, 1), and the same on every machine.
double cli_check_noise(uint64_t index);

// The larger of two errors. NaN is larger than any.
double cli_check_worst(double error, double other);

#endif
