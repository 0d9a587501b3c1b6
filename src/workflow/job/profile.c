// --profile: each device's time by kernel, printed and added to the summary.
#include "workflow/job/state.h"
#include <math.h>

static void print_entry(gfold_job *job, const gfold_profile_entry *entry, double total) {
    char bytes[GFOLD_NUMBER_TEXT] = "";
    if (entry->transfer) {
        gfold_format_bytes(entry->bytes, bytes);
    }
    gfold_job_report(job, "  %-28s %9lld %10.4f %6.1f%% %11.1f%s%s", entry->name, (long long)entry->calls,
                     entry->seconds, total > 0 ? 100 * entry->seconds / total : 0,
                     1e6 * entry->seconds / (double)entry->calls, entry->transfer ? "  " : "", bytes);
}

// Prints the kernels or the transfers, and adds them to `list`.
static gfold_status report_entries(gfold_job *job, gfold_context *context, bool transfers, json_t *list) {
    gfold_profile_entry entry;
    double total = 0;
    for (size_t index = 0; gfold_profile_get(context, index, &entry, sizeof entry); index++) {
        total += entry.seconds;
    }
    gfold_job_report(job, "  %-28s %9s %10s %7s %11s", transfers ? "transfers" : "kernels", "calls",
                     "seconds", "share", "us each");
    for (size_t index = 0; gfold_profile_get(context, index, &entry, sizeof entry); index++) {
        if (entry.transfer == transfers) {
            print_entry(job, &entry, total);
            json_t *row = json_pack("{s:s s:I s:f s:I}", "name", entry.name, "calls", (json_int_t)entry.calls,
                                    "seconds", entry.seconds, "bytes", (json_int_t)entry.bytes);
            GFOLD_CHECK(json_array_append_new(list, row) == 0 ? GFOLD_OK : JOB_NO_MEMORY);
        }
    }
    return GFOLD_OK;
}

static gfold_status report_device(gfold_job *job, gfold_context *context, json_t *profiles) {
    const gfold_device_info *device = gfold_context_device(context);
    gfold_context_usage usage;
    gfold_context_get_usage(context, &usage, sizeof usage);
    const double busy = gfold_profile_busy_seconds(context);
    // A command that trains nothing has no such phase, and is measured against its whole time.
    const double trained = job->phase_seconds[JOB_PHASE_TRAIN];
    const double wall =
        fmax(busy, trained > 0 ? trained : gfold_seconds() - job->started - usage.compile_seconds);
    const double share = wall > 0 ? busy / wall : 0;
    json_t *profile = json_pack("{s:s s:f s:f s:f s:I s:[] s:[]}", "device", device->id, "busy_seconds", busy,
                                "host_seconds", wall - busy, "busy_share", share, "peak_bytes",
                                (json_int_t)usage.peak_bytes, "kernels", "transfers");
    GFOLD_CHECK(json_array_append_new(profiles, profile) == 0 ? GFOLD_OK : JOB_NO_MEMORY);
    gfold_job_report(job, "\nProfile of %s (%s)", device->id, device->name);
    GFOLD_CHECK(report_entries(job, context, false, json_object_get(profile, "kernels")));
    GFOLD_CHECK(report_entries(job, context, true, json_object_get(profile, "transfers")));
    char peak[GFOLD_NUMBER_TEXT];
    gfold_job_report(job, "  device busy %.3f s (%.0f%%), host %.3f s, compiling %.3f s, peak memory %s",
                     busy, 100 * share, wall - busy, usage.compile_seconds,
                     gfold_format_bytes(usage.peak_bytes, peak));
    return GFOLD_OK;
}

gfold_status gfold_job_report_profile(gfold_job *job) {
    const gfold_context_options *options = gfold_job_values(job, gfold_context_option_table());
    if (!options->profile) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_job_summarise(job, "{s:[]}", "profile"));
    for (size_t index = 0; index < job->context_count; index++) {
        GFOLD_CHECK(report_device(job, job->contexts[index], json_object_get(job->summary, "profile")));
    }
    return GFOLD_OK;
}
