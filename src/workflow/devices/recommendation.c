#include "workflow/devices/recommendation.h"
#include <math.h>

// A GPU is scarce and queued for, so it must be clearly faster and must not sit waiting for its host.
static const double LEAST_SPEED_UP = 2;
static const double LEAST_BUSY_SHARE = 0.5;
static const double WANTED_BUSY_SHARE = 0.8;
// A job that outlives its request is killed, so requests err on the long and large side.
static const double TIME_MARGIN = 2;
static const double MEMORY_MARGIN = 1.5;
enum {
    MOST_BUSY_THREADS = 8, // more jobs are a batch, whose threads sleep while the device works
    LEAST_MINUTES = 5,
    MEMORY_STEP_MIB = 256
};

double gfold_busy_share(const gfold_trial *trial) {
    return trial->seconds > 0 ? fmin(trial->device_seconds / trial->seconds, 1) : 0;
}

static const gfold_trial *fastest(const gfold_trial *trials, size_t count, gfold_device_type type,
                                  double least_share) {
    const gfold_trial *best = NULL;
    for (const gfold_trial *trial = trials; trial < trials + count; trial++) {
        if (trial->device.type == type && gfold_busy_share(trial) >= least_share &&
            trial->steps_per_second > (best != NULL ? best->steps_per_second : 0)) {
            best = trial;
        }
    }
    return best;
}

static gfold_finding compare(const gfold_trial *cpu, const gfold_trial *gpu) {
    if (gpu == NULL || cpu == NULL) {
        return gpu == NULL ? JOB_NO_GPU : JOB_NO_CPU;
    }
    if (gpu->steps_per_second < LEAST_SPEED_UP * cpu->steps_per_second) {
        return JOB_GPU_TOO_SLOW;
    }
    return gfold_busy_share(gpu) < LEAST_BUSY_SHARE ? JOB_GPU_IDLE : JOB_GPU_PAYS;
}

// The host's work for a step is fixed and the device's grows with the batch: double it until the device
// leads.
static size_t suggest_batch(const gfold_trial *trial, const gfold_work_size *size) {
    const double share = gfold_busy_share(trial);
    size_t batch = size->batch;
    for (double busy = share; batch < size->largest_batch && busy < WANTED_BUSY_SHARE * (busy + 1 - share);) {
        batch *= 2;
        busy *= 2;
    }
    return batch < size->largest_batch ? batch : size->largest_batch;
}

gfold_recommendation gfold_recommend(const gfold_trial *trials, size_t count, const gfold_work_size *size) {
    gfold_recommendation recommendation = {.cpu = fastest(trials, count, GFOLD_DEVICE_CPU, 0),
                                           .gpu = fastest(trials, count, GFOLD_DEVICE_GPU, LEAST_BUSY_SHARE)};
    if (compare(recommendation.cpu, recommendation.gpu) != JOB_GPU_PAYS) {
        recommendation.gpu = fastest(trials, count, GFOLD_DEVICE_GPU, 0);
    }
    recommendation.finding = compare(recommendation.cpu, recommendation.gpu);
    const bool on_gpu = recommendation.finding == JOB_GPU_PAYS || recommendation.finding == JOB_NO_CPU;
    const gfold_trial *chosen = recommendation.chosen = on_gpu ? recommendation.gpu : recommendation.cpu;
    if (chosen == NULL) {
        return recommendation;
    }
    // For an idle GPU, the batch is what might make it pay.
    recommendation.batch =
        size->batch > 0
            ? suggest_batch(recommendation.finding == JOB_GPU_IDLE ? recommendation.gpu : chosen, size)
            : 0;
    const double fits = (double)(size->tasks + size->more_fits) + (size->refits ? chosen->jobs : 0);
    recommendation.expected_seconds =
        size->read_seconds + chosen->compile_seconds + fits * size->steps_per_task / chosen->steps_per_second;

    const double bytes =
        (double)size->host_bytes + (chosen->device.shares_host_memory ? (double)chosen->peak_bytes : 0);
    recommendation.request.gpus = on_gpu;
    recommendation.request.cores =
        on_gpu ? (int)fmin(chosen->jobs, MOST_BUSY_THREADS) + 1 : chosen->device.compute_units;
    recommendation.request.minutes =
        (int)fmin(fmax(ceil(TIME_MARGIN * recommendation.expected_seconds / 60), LEAST_MINUTES), 1e6);
    recommendation.request.mebibytes =
        MEMORY_STEP_MIB * (uint64_t)ceil(MEMORY_MARGIN * bytes / 0x1p20 / MEMORY_STEP_MIB);
    return recommendation;
}
