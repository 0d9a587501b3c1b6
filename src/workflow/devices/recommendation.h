// From trials of a job on each device to advice. Pure, so that it is tested on invented machines.
#ifndef GFOLD_WORKFLOW_DEVICES_RECOMMENDATION_H
#define GFOLD_WORKFLOW_DEVICES_RECOMMENDATION_H

#include <gridfold/device.h>

// What one device did with the job, at the number of concurrent fits that suited it.
typedef struct gfold_trial {
    gfold_device_info device;
    double steps_per_second; // 0 if the job does not run there
    double seconds;          // measured, without compilation
    double device_seconds;   // the part of that in which the device was busy
    double compile_seconds;
    uint64_t peak_bytes;
    int jobs;
} gfold_trial;

typedef struct gfold_work_size {
    int64_t tasks;
    int64_t more_fits; // beside the tasks: the best setting's folds again, and a cube's other channels
    bool refits;       // it ends with a fit of all the data, which runs alone
    double read_seconds;
    double steps_per_task;
    size_t batch, largest_batch; // 0 for a model without batches
    uint64_t host_bytes;
} gfold_work_size;

typedef enum gfold_finding {
    JOB_NO_GPU,
    JOB_GPU_TOO_SLOW,
    JOB_GPU_IDLE,
    JOB_GPU_PAYS,
    JOB_NO_CPU
} gfold_finding;

typedef struct gfold_recommendation {
    gfold_finding finding;
    const gfold_trial *chosen;    // NULL if the job ran nowhere
    const gfold_trial *cpu, *gpu; // the fastest of each, or the fastest GPU that pays; NULL if there is none
    size_t batch;
    double expected_seconds;
    struct {
        int gpus, cores, minutes;
        uint64_t mebibytes;
    } request;
} gfold_recommendation;

gfold_recommendation gfold_recommend(const gfold_trial *trials, size_t count, const gfold_work_size *size);

double gfold_busy_share(const gfold_trial *trial);

#endif
