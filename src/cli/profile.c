// --profile: each device's time by kernel, printed and added to the summary.
#include "cli/run.h"
#include <math.h>

static void print_entry(cli_run *run, const gfold_profile_entry *entry, double total) {
    char bytes[GFOLD_NUMBER_TEXT] = "";
    if (entry->transfer) {
        gfold_format_bytes(entry->bytes, bytes);
    }
    cli_result(run, "  %-28s %9lld %10.4f %6.1f%% %11.1f%s%s", entry->name, (long long)entry->calls,
               entry->seconds, total > 0 ? 100 * entry->seconds / total : 0,
               1e6 * entry->seconds / (double)entry->calls, entry->transfer ? "  " : "", bytes);
}

// Prints the kernels or the transfers, and adds them to `list`.
static gfold_status report_entries(cli_run *run, gfold_context *context, bool transfers, json_t *list) {
    gfold_profile_entry entry;
    double total = 0;
    for (size_t index = 0; gfold_profile_get(context, index, &entry, sizeof entry); index++) {
        total += entry.seconds;
    }
    cli_result(run, "  %-28s %9s %10s %7s %11s", transfers ? "transfers" : "kernels", "calls", "seconds",
               "share", "us each");
    for (size_t index = 0; gfold_profile_get(context, index, &entry, sizeof entry); index++) {
        if (entry.transfer == transfers) {
            print_entry(run, &entry, total);
            json_t *row = json_pack("{s:s s:I s:f s:I}", "name", entry.name, "calls", (json_int_t)entry.calls,
                                    "seconds", entry.seconds, "bytes", (json_int_t)entry.bytes);
            GFOLD_CHECK(json_array_append_new(list, row) == 0 ? GFOLD_OK : CLI_NO_MEMORY);
        }
    }
    return GFOLD_OK;
}

static gfold_status report_device(cli_run *run, gfold_context *context, json_t *profiles) {
    const gfold_device_info *device = gfold_context_device(context);
    gfold_context_usage usage;
    gfold_context_get_usage(context, &usage, sizeof usage);
    const double busy = gfold_profile_busy_seconds(context);
    // A command that trains nothing has no such phase, and is measured against its whole time.
    const double trained = run->phase_seconds[CLI_PHASE_TRAIN];
    const double wall =
        fmax(busy, trained > 0 ? trained : cli_seconds() - run->started - usage.compile_seconds);
    const double share = wall > 0 ? busy / wall : 0;
    json_t *profile = json_pack("{s:s s:f s:f s:f s:I s:[] s:[]}", "device", device->id, "busy_seconds", busy,
                                "host_seconds", wall - busy, "busy_share", share, "peak_bytes",
                                (json_int_t)usage.peak_bytes, "kernels", "transfers");
    GFOLD_CHECK(json_array_append_new(profiles, profile) == 0 ? GFOLD_OK : CLI_NO_MEMORY);
    cli_result(run, "\nProfile of %s (%s)", device->id, device->name);
    GFOLD_CHECK(report_entries(run, context, false, json_object_get(profile, "kernels")));
    GFOLD_CHECK(report_entries(run, context, true, json_object_get(profile, "transfers")));
    char peak[GFOLD_NUMBER_TEXT];
    cli_result(run, "  device busy %.3f s (%.0f%%), host %.3f s, compiling %.3f s, peak memory %s", busy,
               100 * share, wall - busy, usage.compile_seconds, gfold_format_bytes(usage.peak_bytes, peak));
    return GFOLD_OK;
}

gfold_status cli_report_profile(cli_run *run) {
    const gfold_context_options *options = cli_options(run, gfold_context_option_table());
    if (!options->profile) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(cli_summarise(run, "{s:[]}", "profile"));
    for (size_t index = 0; index < run->context_count; index++) {
        GFOLD_CHECK(report_device(run, run->contexts[index], json_object_get(run->summary, "profile")));
    }
    return GFOLD_OK;
}
