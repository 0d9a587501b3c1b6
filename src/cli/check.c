#include "cli/check.h"

#include <math.h>

double cli_check_noise(uint64_t index) {
    for (int round = 0; round < 3; round++) {
        index = (index + 1 + (index >> 29U)) * 0x9e3779b97f4a7c15U;
    }
    return ldexp((double)(index >> 11U), -53);
}

double cli_check_worst(double error, double other) {
    return isnan(error) || error > other ? error : other;
}

static void describe(cli_run *run, gfold_context *context) {
    const gfold_device_info *device = gfold_context_device(context);
    char memory[GFOLD_NUMBER_TEXT];
    char buffer[GFOLD_NUMBER_TEXT];
    cli_result(run, "%s: %s", device->id, device->name);
    cli_result(run, "  %s, driver %s", device->platform, device->driver);
    cli_result(run, "  %d compute units, %s, buffers up to %s", device->compute_units,
               gfold_format_bytes(device->memory_bytes, memory),
               gfold_format_bytes(device->max_buffer_bytes, buffer));
    cli_result(run, "  gridfold %s, kernels in the %s form", gfold_version(),
               gfold_context_kernels(context) == GFOLD_KERNELS_CPU ? "cpu" : "gpu");
}

static bool run_check(cli_run *run, gfold_context *context, const cli_check *check) {
    double error = 0;
    if (check->measure(context, &error) != GFOLD_OK) {
        cli_result(run, "  FAILED  %-34s %s", check->name, gfold_last_error());
        return false;
    }
    const bool right = error <= check->allowed;
    cli_result(run, "  %-6s  %-34s error %.1e, allowed %.0e", right ? "ok" : "FAILED", check->name, error,
               check->allowed);
    return right;
}

gfold_status cli_check_device(cli_run *run, gfold_context *context, bool *passed) {
    const cli_check *const groups[] = {cli_image_checks, cli_sdm_checks};
    const gfold_observer *observer = cli_observer(run);
    gfold_progress progress = {.unit = "check", .loss = NAN};
    int failures = 0;
    describe(run, context);
    fflush(stdout);
    for (size_t group = 0; group < sizeof groups / sizeof groups[0]; group++) {
        for (const cli_check *check = groups[group]; check->name != NULL; check++) {
            failures += !run_check(run, context, check);
            // If the driver hangs or crashes next, the report shows how far it came.
            fflush(stdout);
            progress.done++;
            if (!observer->progress(observer->user, &progress)) {
                return GFOLD_FAIL(GFOLD_ERROR_CANCELLED, "the check was interrupted");
            }
        }
    }
    for (size_t index = 0; gfold_context_note(context, index) != NULL; index++) {
        cli_result(run, "  note: %s", gfold_context_note(context, index));
    }
    cli_result(run, "  %d of %d checks passed", (int)progress.done - failures, (int)progress.done);
    *passed = failures == 0;
    return GFOLD_OK;
}
