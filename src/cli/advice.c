#include "cli/advice.h"
#include <math.h>

enum {
    SENTENCE_BYTES = 256
};

static double speed_up(const cli_verdict *verdict, const cli_trial *trial) {
    return verdict->cpu != NULL && trial != NULL ? trial->steps_per_second / verdict->cpu->steps_per_second
                                                 : NAN;
}

static int64_t count_fits(const cli_job_size *job) {
    return job->tasks + job->more_fits + job->refits;
}

static const char *explain(const cli_verdict *verdict, char text[SENTENCE_BYTES]) {
    if (verdict->finding == CLI_NO_GPU || verdict->finding == CLI_NO_CPU) {
        return verdict->finding == CLI_NO_GPU
                   ? "no GPU ran the job; try this on a node that has one"
                   : "no CPU device ran the job, so there is nothing to compare with";
    }
    snprintf(text, SENTENCE_BYTES, "%s is %.1f times as fast as the CPU and busy %.0f%% of the time, %s",
             verdict->gpu->device.id, speed_up(verdict, verdict->gpu), 100 * cli_busy_share(verdict->gpu),
             verdict->finding == CLI_GPU_PAYS   ? "so a GPU pays"
             : verdict->finding == CLI_GPU_IDLE ? "and a GPU that mostly waits does not pay"
                                                : "and a GPU pays only from twice as fast");
    return text;
}

static const char *spell_request(const cli_verdict *verdict, char text[SENTENCE_BYTES]) {
    snprintf(text, SENTENCE_BYTES, "%s--cpus-per-task=%d --mem=%lluM --time=%d:%02d:00",
             verdict->request.gpus > 0 ? "--gres=gpu:1 " : "", verdict->request.cores,
             (unsigned long long)verdict->request.mebibytes, verdict->request.minutes / 60,
             verdict->request.minutes % 60);
    return text;
}

static gfold_status print_json(const cli_advice *advice) {
    gfold_status status = GFOLD_OK;
    const cli_verdict *verdict = &advice->verdict;
    char reason[SENTENCE_BYTES];
    char request[SENTENCE_BYTES];
    json_t *report =
        json_pack("{s:i s:s s:b s:s s:i s:o s:I s:I s:o s:b s:s s:[]}", "format", 1, "device",
                  verdict->chosen->device.id, "gpu_pays", verdict->finding == CLI_GPU_PAYS, "reason",
                  explain(verdict, reason), "jobs_per_device", verdict->chosen->jobs, "batch",
                  verdict->batch > 0 ? json_integer((json_int_t)verdict->batch) : json_null(), "tasks",
                  (json_int_t)advice->job.tasks, "fits", (json_int_t)count_fits(&advice->job),
                  "expected_seconds", cli_json_real(verdict->expected_seconds), "upper_bound",
                  advice->finished_tasks == 0, "slurm", spell_request(verdict, request), "trials");
    for (const cli_trial *trial = advice->trials; trial < advice->trials + advice->trial_count; trial++) {
        json_t *row = json_pack(
            "{s:s s:f s:o s:f s:f s:f s:I s:i}", "device", trial->device.id, "steps_per_second",
            trial->steps_per_second, "speed_up", cli_json_real(speed_up(verdict, trial)), "device_seconds",
            trial->device_seconds, "host_seconds", trial->seconds - trial->device_seconds, "busy_share",
            cli_busy_share(trial), "peak_bytes", (json_int_t)trial->peak_bytes, "jobs", trial->jobs);
        GFOLD_TRY(json_array_append_new(json_object_get(report, "trials"), row) == 0 ? GFOLD_OK
                                                                                     : CLI_NO_MEMORY);
    }
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
done:
    json_decref(report);
    return status;
}

static void print_trials(cli_run *run, const cli_advice *advice) {
    cli_result(run, "%-7s %10s %9s %9s %8s %5s %10s %5s  %s", "device", "steps/s", "speed-up", "device s",
               "host s", "busy", "memory", "jobs", "name");
    for (const cli_trial *trial = advice->trials; trial < advice->trials + advice->trial_count; trial++) {
        char memory[GFOLD_NUMBER_TEXT];
        char ratio[GFOLD_NUMBER_TEXT] = "-";
        if (advice->verdict.cpu != NULL) {
            snprintf(ratio, sizeof ratio, "%.2f", speed_up(&advice->verdict, trial));
        }
        cli_result(run, "%-7s %10.1f %9s %9.2f %8.2f %4.0f%% %10s %5d  %s", trial->device.id,
                   trial->steps_per_second, ratio, trial->device_seconds,
                   trial->seconds - trial->device_seconds, 100 * cli_busy_share(trial),
                   gfold_format_bytes(trial->peak_bytes, memory), trial->jobs, trial->device.name);
    }
}

gfold_status cli_print_advice(cli_run *run, const cli_advice *advice) {
    if (run->arguments.common->json) {
        return print_json(advice);
    }
    const cli_verdict *verdict = &advice->verdict;
    char text[SENTENCE_BYTES];
    print_trials(run, advice);
    cli_result(run, "\nRecommended:   --device %s (%s)", verdict->chosen->device.id, explain(verdict, text));
    cli_result(run, "Jobs:          %s%d", advice->job.tasks > 1 ? "--jobs-per-device " : "",
               verdict->chosen->jobs);
    if (verdict->batch > 0) {
        cli_result(run, "Batch size:    --batch %zu (%s)", verdict->batch,
                   verdict->batch == advice->job.batch
                       ? "as now"
                       : "to keep the device busier; it changes the fit, so compare scores");
    }
    cli_result(run, "Expected time: %s %s for %lld fit%s", advice->finished_tasks > 0 ? "about" : "at most",
               cli_format_duration(verdict->expected_seconds, text), (long long)count_fits(&advice->job),
               count_fits(&advice->job) == 1 ? "" : "s");
    cli_result(run, "Slurm request: sbatch %s", spell_request(verdict, text));
    return GFOLD_OK;
}
