#include "tune/pace.h"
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

gfold_pace gfold_pace_start(const gfold_device_info *device, int requested, size_t affordable) {
    const bool cpu = device->type == GFOLD_DEVICE_CPU;
    const int useful = cpu ? GFOLD_MAX(GFOLD_MIN(device->compute_units, MOST_ON_A_CPU), 1) : MOST_ON_A_GPU;
    const int most = (int)GFOLD_MIN((size_t)(requested == GFOLD_AUTO ? useful : requested), affordable);
    // With two, one task's launches fill the gaps in which the other waits for its host.
    const int jobs = requested == GFOLD_AUTO ? GFOLD_MIN(2, most) : most;
    return (gfold_pace){.jobs = jobs, .most = most, .best_jobs = jobs};
}

bool gfold_pace_update(gfold_pace *pace, gfold_pace_reading now) {
    if (pace->best_jobs == pace->most) {
        return false;
    }
    // Only a stretch with every job running and nothing compiling says how fast this number is.
    if (pace->window.running != pace->jobs || now.running != pace->jobs ||
        now.compile_seconds != pace->window.compile_seconds) {
        pace->window = now;
        return false;
    }
    const double seconds = now.seconds - pace->window.seconds;
    const int64_t steps = now.steps - pace->window.steps;
    if (seconds < WINDOW_SECONDS || steps < (int64_t)STEPS_PER_JOB * pace->jobs) {
        return false;
    }
    const int before = pace->jobs;
    if ((double)steps / seconds > WORTHWHILE_GAIN * pace->best_rate) {
        pace->best_rate = (double)steps / seconds;
        pace->best_jobs = pace->jobs;
        pace->jobs = GFOLD_MIN(2 * pace->jobs, pace->most);
    } else {
        pace->jobs = pace->most = pace->best_jobs;
    }
    pace->window = now;
    return pace->jobs != before;
}
