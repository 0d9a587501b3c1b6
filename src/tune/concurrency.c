#include "tune/concurrency.h"
#include "core/memory.h"

// A GPU has few hardware queues, and its driver may spin a host core for each waiting thread.
enum {
    MOST_ON_A_GPU = 8,
    MOST_ON_A_CPU = 16,
    STEPS_PER_JOB = 8
};

static const double WINDOW_SECONDS = 0.25;
// More jobs cost memory and cache, so they must earn more than the noise.
static const double WORTHWHILE_GAIN = 1.08;

gfold_concurrency gfold_concurrency_start(const gfold_device_info *device, int requested, size_t affordable) {
    const bool cpu = device->type == GFOLD_DEVICE_CPU;
    const int useful = cpu ? GFOLD_MAX(GFOLD_MIN(device->compute_units, MOST_ON_A_CPU), 1) : MOST_ON_A_GPU;
    const int most = (int)GFOLD_MIN((size_t)(requested == GFOLD_AUTO ? useful : requested), affordable);
    // With two, one task's launches fill the gaps in which the other waits for its host.
    const int jobs = requested == GFOLD_AUTO ? GFOLD_MIN(2, most) : most;
    return (gfold_concurrency){.jobs = jobs, .most = most, .best_jobs = jobs};
}

bool gfold_concurrency_update(gfold_concurrency *concurrency, gfold_concurrency_reading now) {
    if (concurrency->best_jobs == concurrency->most) {
        return false;
    }
    // Only a stretch with every job running and nothing compiling says how fast this number is.
    if (concurrency->window.running != concurrency->jobs || now.running != concurrency->jobs ||
        now.compile_seconds != concurrency->window.compile_seconds) {
        concurrency->window = now;
        return false;
    }
    const double seconds = now.seconds - concurrency->window.seconds;
    const int64_t steps = now.steps - concurrency->window.steps;
    if (seconds < WINDOW_SECONDS || steps < (int64_t)STEPS_PER_JOB * concurrency->jobs) {
        return false;
    }
    const int before = concurrency->jobs;
    if ((double)steps / seconds > WORTHWHILE_GAIN * concurrency->best_rate) {
        concurrency->best_rate = (double)steps / seconds;
        concurrency->best_jobs = concurrency->jobs;
        concurrency->jobs = GFOLD_MIN(2 * concurrency->jobs, concurrency->most);
    } else {
        concurrency->jobs = concurrency->most = concurrency->best_jobs;
    }
    concurrency->window = now;
    return concurrency->jobs != before;
}
