#include "cli/verdict.h"
#include <math.h>

// A GPU is scarce and queued for, so it must be clearly faster and must not sit waiting for its host.
static const double LEAST_SPEED_UP = 2;
static const double LEAST_BUSY_SHARE = 0.5;
static const double WANTED_BUSY_SHARE = 0.8;
// A job that outlives its request is killed, so requests err on the long and large side.
static const double TIME_MARGIN = 2;
static const double MEMORY_MARGIN = 1.5;
enum {
    LEAST_MINUTES = 5,
    MEMORY_STEP_MIB = 256
};

double cli_busy_share(const cli_trial *trial) {
    return trial->seconds > 0 ? fmin(trial->device_seconds / trial->seconds, 1) : 0;
}

static const cli_trial *fastest(const cli_trial *trials, size_t count, gfold_device_type type,
                                double least_share) {
    const cli_trial *best = NULL;
    for (const cli_trial *trial = trials; trial < trials + count; trial++) {
        if (trial->device.type == type && cli_busy_share(trial) >= least_share &&
            trial->steps_per_second > (best != NULL ? best->steps_per_second : 0)) {
            best = trial;
        }
    }
    return best;
}

static cli_finding compare(const cli_trial *cpu, const cli_trial *gpu) {
    if (gpu == NULL || cpu == NULL) {
        return gpu == NULL ? CLI_NO_GPU : CLI_NO_CPU;
    }
    if (gpu->steps_per_second < LEAST_SPEED_UP * cpu->steps_per_second) {
        return CLI_GPU_TOO_SLOW;
    }
    return cli_busy_share(gpu) < LEAST_BUSY_SHARE ? CLI_GPU_IDLE : CLI_GPU_PAYS;
}

// The host's work for a step is fixed and the device's grows with the batch: double it until the device
// leads.
static size_t suggest_batch(const cli_trial *trial, const cli_job_size *job) {
    const double share = cli_busy_share(trial);
    size_t batch = job->batch;
    for (double busy = share; batch < job->largest_batch && busy < WANTED_BUSY_SHARE * (busy + 1 - share);) {
        batch *= 2;
        busy *= 2;
    }
    return batch < job->largest_batch ? batch : job->largest_batch;
}

cli_verdict cli_judge(const cli_trial *trials, size_t count, const cli_job_size *job) {
    cli_verdict verdict = {.cpu = fastest(trials, count, GFOLD_DEVICE_CPU, 0),
                           .gpu = fastest(trials, count, GFOLD_DEVICE_GPU, LEAST_BUSY_SHARE)};
    if (compare(verdict.cpu, verdict.gpu) != CLI_GPU_PAYS) {
        verdict.gpu = fastest(trials, count, GFOLD_DEVICE_GPU, 0);
    }
    verdict.finding = compare(verdict.cpu, verdict.gpu);
    const bool on_gpu = verdict.finding == CLI_GPU_PAYS || verdict.finding == CLI_NO_CPU;
    const cli_trial *chosen = verdict.chosen = on_gpu ? verdict.gpu : verdict.cpu;
    if (chosen == NULL) {
        return verdict;
    }
    // For an idle GPU, the batch is what might make it pay.
    verdict.batch =
        job->batch > 0 ? suggest_batch(verdict.finding == CLI_GPU_IDLE ? verdict.gpu : chosen, job) : 0;
    const double fits = (double)(job->tasks + job->more_fits) + (job->refits ? chosen->jobs : 0);
    verdict.expected_seconds =
        job->read_seconds + chosen->compile_seconds + fits * job->steps_per_task / chosen->steps_per_second;

    const double bytes =
        (double)job->host_bytes + (chosen->device.shares_host_memory ? (double)chosen->peak_bytes : 0);
    verdict.request.gpus = on_gpu;
    verdict.request.cores = on_gpu ? chosen->jobs + 1 : chosen->device.compute_units;
    verdict.request.minutes =
        (int)fmin(fmax(ceil(TIME_MARGIN * verdict.expected_seconds / 60), LEAST_MINUTES), 1e6);
    verdict.request.mebibytes =
        MEMORY_STEP_MIB * (uint64_t)ceil(MEMORY_MARGIN * bytes / 0x1p20 / MEMORY_STEP_MIB);
    return verdict;
}
