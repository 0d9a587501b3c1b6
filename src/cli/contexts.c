// Opening the devices that a run selected, and telling their compilation from the time of its phases.
#include "cli/run.h"
#include <math.h>
#include <string.h>

static gfold_status select_devices(cli_run *run, gfold_devices **devices) {
    char *selector = run->arguments.common->device;
    if (selector[0] == '\0') {
        snprintf(selector, sizeof run->arguments.common->device, "auto");
    }
    if (run->cluster == NULL || run->cluster->node_size == 1 || strcmp(selector, "auto") != 0) {
        return cli_select_devices(selector, cli_observer(run), devices);
    }
    // Ranks that share a node share out all its devices of the best kind.
    GFOLD_CHECK(cli_select_devices(selector, NULL, devices));
    const bool gpu = gfold_devices_info(*devices, 0)->type == GFOLD_DEVICE_GPU;
    gfold_devices_destroy(*devices);
    gfold_log(cli_observer(run), GFOLD_LOG_NOTE, "auto chose %s for a node's ranks to share",
              gpu ? "gpu:all" : "cpu:all, since no GPU was found,");
    return cli_select_devices(gpu ? "gpu:all" : "cpu:all", NULL, devices);
}

// Devices are dealt to a node's ranks in turn or, if there are fewer of them, ranks to devices.
static bool belongs_to_rank(const cli_cluster *cluster, size_t device, size_t device_count) {
    if (cluster == NULL) {
        return true;
    }
    const size_t rank = (size_t)cluster->node_rank;
    const size_t ranks = (size_t)cluster->node_size;
    return device_count >= ranks ? device % ranks == rank : rank % device_count == device;
}

gfold_status cli_forgive_device(cli_run *run, gfold_status status, bool others) {
    // Some drivers report a device's memory as the host's.
    const bool device_fault = status == GFOLD_ERROR_DEVICE || status == GFOLD_ERROR_DEVICE_MEMORY ||
                              status == GFOLD_ERROR_HOST_MEMORY;
    if (!device_fault || !others || !(run->arguments.traits & CLI_TUNES)) {
        return status;
    }
    run->console.mute = false; // no other rank knows
    gfold_warn(cli_observer(run), "device-left-out", "a device is left out: %s", gfold_last_error());
    return GFOLD_OK;
}

void cli_retire_context(cli_run *run, size_t index) {
    gfold_context *retired = run->contexts[index];
    for (run->working_count--; index < run->working_count; index++) {
        run->contexts[index] = run->contexts[index + 1];
    }
    run->contexts[index] = retired;
}

static gfold_status open_contexts(cli_run *run) {
    gfold_status status = GFOLD_OK;
    gfold_devices *devices = NULL;
    size_t chosen[CLI_MAX_DEVICES];
    size_t count = 0;
    GFOLD_TRY(select_devices(run, &devices));
    for (size_t index = 0; index < gfold_devices_count(devices) && count < CLI_MAX_DEVICES; index++) {
        chosen[count] = index;
        count += belongs_to_rank(run->cluster, index, gfold_devices_count(devices));
    }
    for (size_t index = 0; index < count; index++) {
        status = gfold_devices_open(devices, chosen[index], cli_options(run, gfold_context_option_table()),
                                    &run->contexts[run->context_count]);
        run->context_count += status == GFOLD_OK;
        GFOLD_TRY(cli_forgive_device(run, status, run->context_count > 0 || index + 1 < count));
    }
    run->working_count = run->context_count;
    cli_note_lowered_threads(run);
done:
    gfold_devices_destroy(devices);
    return status;
}

gfold_status cli_contexts(cli_run *run, gfold_context *const **contexts, size_t *count) {
    GFOLD_CHECK(run->context_count == 0 ? open_contexts(run) : GFOLD_OK);
    *contexts = run->contexts;
    *count = run->working_count;
    return GFOLD_OK;
}

gfold_status cli_context(cli_run *run, gfold_context **context) {
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_CHECK(cli_contexts(run, &contexts, &count));
    // A search has used them all, and finishes on the first that still works.
    if (count > 1 && !(run->arguments.traits & CLI_TUNES)) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "'%s' selects %zu devices, but this is one task and runs on one; select one, such as "
            "--device %s",
            run->arguments.common->device, count, gfold_context_device(contexts[0])->id);
    }
    *context = contexts[0];
    return GFOLD_OK;
}

double cli_compile_seconds(const cli_run *run) {
    double longest = 0;
    for (size_t index = 0; index < run->context_count; index++) {
        gfold_context_usage usage;
        gfold_context_get_usage(run->contexts[index], &usage, sizeof usage);
        longest = fmax(longest, usage.compile_seconds);
    }
    return longest;
}

void cli_enter(cli_run *run, cli_phase phase) {
    const double now = cli_seconds();
    const double compiled = cli_compile_seconds(run);
    run->phase_seconds[run->phase] +=
        fmax(now - run->phase_began - (compiled - run->compiled_before_phase), 0);
    run->phase = phase;
    run->phase_began = now;
    run->compiled_before_phase = compiled;
}

void cli_show_device_notes(cli_run *run) {
    for (size_t index = 0; index < run->context_count; index++) {
        const char *note = NULL;
        for (size_t at = 0; (note = gfold_context_note(run->contexts[index], at)) != NULL; at++) {
            gfold_log(cli_observer(run), GFOLD_LOG_NOTE, "%s", note);
        }
    }
}
