#include "workflow/devices/check.h"

#include <math.h>

double gfold_check_noise(uint64_t index) {
    for (int round = 0; round < 3; round++) {
        index = (index + 1 + (index >> 29U)) * 0x9e3779b97f4a7c15U;
    }
    return ldexp((double)(index >> 11U), -53);
}

double gfold_check_worst(double error, double other) {
    return isnan(error) || error > other ? error : other;
}

static void describe(gfold_job *job, gfold_context *context) {
    const gfold_device_info *device = gfold_context_device(context);
    char memory[GFOLD_NUMBER_TEXT];
    char buffer[GFOLD_NUMBER_TEXT];
    gfold_job_report(job, "%s: %s", device->id, device->name);
    gfold_job_report(job, "  %s, driver %s", device->platform, device->driver);
    gfold_job_report(job, "  %d compute units, %s, buffers up to %s", device->compute_units,
                     gfold_format_bytes(device->memory_bytes, memory),
                     gfold_format_bytes(device->max_buffer_bytes, buffer));
    gfold_job_report(job, "  gridfold %s, kernels in the %s form", gfold_version(),
                     gfold_context_kernels(context) == GFOLD_KERNELS_CPU ? "cpu" : "gpu");
}

static bool run_check(gfold_job *job, gfold_context *context, const gfold_device_check *check) {
    double error = 0;
    if (check->measure(context, &error) != GFOLD_OK) {
        gfold_job_report(job, "  FAILED  %-34s %s", check->name, gfold_last_error());
        return false;
    }
    const bool right = error <= check->allowed;
    gfold_job_report(job, "  %-6s  %-34s error %.1e, allowed %.0e", right ? "ok" : "FAILED", check->name,
                     error, check->allowed);
    return right;
}

gfold_status gfold_job_check_device(gfold_job *job, gfold_context *context, bool *passed) {
    const gfold_device_check *const groups[] = {gfold_image_checks, gfold_sdm_checks};
    const gfold_observer *observer = gfold_job_observer(job);
    gfold_progress progress = {.unit = "check", .loss = NAN};
    int failures = 0;
    describe(job, context);
    for (size_t group = 0; group < sizeof groups / sizeof groups[0]; group++) {
        for (const gfold_device_check *check = groups[group]; check->name != NULL; check++) {
            failures += !run_check(job, context, check);
            progress.done++;
            if (!observer->progress(observer->user, &progress)) {
                return GFOLD_FAIL(GFOLD_ERROR_CANCELLED, "the check was interrupted");
            }
        }
    }
    for (size_t index = 0; gfold_context_note(context, index) != NULL; index++) {
        gfold_job_report(job, "  note: %s", gfold_context_note(context, index));
    }
    gfold_job_report(job, "  %d of %d checks passed", (int)progress.done - failures, (int)progress.done);
    *passed = failures == 0;
    return GFOLD_OK;
}
