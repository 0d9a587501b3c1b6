// From trials of a job on each device to advice. Pure, so that it is tested on invented machines.
#ifndef GFOLD_CLI_VERDICT_H
#define GFOLD_CLI_VERDICT_H

#include <gridfold/device.h>

// What one device did with the job, at the number of concurrent fits that suited it.
typedef struct cli_trial {
    gfold_device_info device;
    double steps_per_second; // 0 if the job does not run there
    double seconds;          // measured, without compilation
    double device_seconds;   // the part of that in which the device was busy
    double compile_seconds;
    uint64_t peak_bytes;
    int jobs;
} cli_trial;

typedef struct cli_job_size {
    int64_t tasks;
    int64_t more_fits; // beside the tasks: the best setting's folds again, and a cube's other channels
    bool refits;       // it ends with a fit of all the data, which runs alone
    double read_seconds;
    double steps_per_task;
    size_t batch, largest_batch; // 0 for a model without batches
    uint64_t host_bytes;
} cli_job_size;

typedef enum cli_finding {
    CLI_NO_GPU,
    CLI_GPU_TOO_SLOW,
    CLI_GPU_IDLE,
    CLI_GPU_PAYS,
    CLI_NO_CPU
} cli_finding;

typedef struct cli_verdict {
    cli_finding finding;
    const cli_trial *chosen;    // NULL if the job ran nowhere
    const cli_trial *cpu, *gpu; // the fastest of each, or the fastest GPU that pays; NULL if there is none
    size_t batch;
    double expected_seconds;
    struct {
        int gpus, cores, minutes;
        uint64_t mebibytes;
    } request;
} cli_verdict;

cli_verdict cli_judge(const cli_trial *trials, size_t count, const cli_job_size *job);

double cli_busy_share(const cli_trial *trial);

#endif
