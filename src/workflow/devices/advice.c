#include "workflow/devices/advice.h"
#include <math.h>

enum {
    SENTENCE_BYTES = 256
};

static double speed_up(const gfold_recommendation *recommendation, const gfold_trial *trial) {
    return recommendation->cpu != NULL && trial != NULL
               ? trial->steps_per_second / recommendation->cpu->steps_per_second
               : NAN;
}

static int64_t count_fits(const gfold_work_size *size) {
    return size->tasks + size->more_fits + size->refits;
}

static const char *explain(const gfold_recommendation *recommendation, char text[SENTENCE_BYTES]) {
    if (recommendation->finding == JOB_NO_GPU || recommendation->finding == JOB_NO_CPU) {
        return recommendation->finding == JOB_NO_GPU
                   ? "no GPU ran the job; try this on a node that has one"
                   : "no CPU device ran the job, so there is nothing to compare with";
    }
    snprintf(text, SENTENCE_BYTES, "%s is %.1f times as fast as the CPU and busy %.0f%% of the time, %s",
             recommendation->gpu->device.id, speed_up(recommendation, recommendation->gpu),
             100 * gfold_busy_share(recommendation->gpu),
             recommendation->finding == JOB_GPU_PAYS   ? "so a GPU pays"
             : recommendation->finding == JOB_GPU_IDLE ? "and a GPU that mostly waits does not pay"
                                                       : "and a GPU pays only from twice as fast");
    return text;
}

static const char *spell_request(const gfold_recommendation *recommendation, char text[SENTENCE_BYTES]) {
    snprintf(text, SENTENCE_BYTES, "%s--cpus-per-task=%d --mem=%lluM --time=%d:%02d:00",
             recommendation->request.gpus > 0 ? "--gres=gpu:1 " : "", recommendation->request.cores,
             (unsigned long long)recommendation->request.mebibytes, recommendation->request.minutes / 60,
             recommendation->request.minutes % 60);
    return text;
}

static gfold_status summarise(gfold_job *job, const gfold_advice *advice) {
    gfold_status status = GFOLD_OK;
    const gfold_recommendation *recommendation = &advice->recommendation;
    char reason[SENTENCE_BYTES];
    char request[SENTENCE_BYTES];
    json_t *report = json_pack(
        "{s:i s:s s:b s:s s:i s:o s:I s:I s:o s:b s:s s:[]}", "format", 1, "device",
        recommendation->chosen->device.id, "gpu_pays", recommendation->finding == JOB_GPU_PAYS, "reason",
        explain(recommendation, reason), "jobs_per_device", recommendation->chosen->jobs, "batch",
        recommendation->batch > 0 ? json_integer((json_int_t)recommendation->batch) : json_null(), "tasks",
        (json_int_t)advice->size.tasks, "fits", (json_int_t)count_fits(&advice->size), "expected_seconds",
        gfold_json_real(recommendation->expected_seconds), "upper_bound", advice->finished_tasks == 0,
        "slurm", spell_request(recommendation, request), "trials");
    for (const gfold_trial *trial = advice->trials; trial < advice->trials + advice->trial_count; trial++) {
        json_t *row =
            json_pack("{s:s s:f s:o s:f s:f s:f s:I s:i}", "device", trial->device.id, "steps_per_second",
                      trial->steps_per_second, "speed_up", gfold_json_real(speed_up(recommendation, trial)),
                      "device_seconds", trial->device_seconds, "host_seconds",
                      trial->seconds - trial->device_seconds, "busy_share", gfold_busy_share(trial),
                      "peak_bytes", (json_int_t)trial->peak_bytes, "jobs", trial->jobs);
        GFOLD_TRY(json_array_append_new(json_object_get(report, "trials"), row) == 0 ? GFOLD_OK
                                                                                     : JOB_NO_MEMORY);
    }
    GFOLD_TRY(json_object_update(job->summary, report) == 0 ? GFOLD_OK : JOB_NO_MEMORY);
done:
    json_decref(report);
    return status;
}

static void print_trials(gfold_job *job, const gfold_advice *advice) {
    gfold_job_report(job, "%-7s %10s %9s %9s %8s %5s %10s %5s  %s", "device", "steps/s", "speed-up",
                     "device s", "host s", "busy", "memory", "jobs", "name");
    for (const gfold_trial *trial = advice->trials; trial < advice->trials + advice->trial_count; trial++) {
        char memory[GFOLD_NUMBER_TEXT];
        char ratio[GFOLD_NUMBER_TEXT] = "-";
        if (advice->recommendation.cpu != NULL) {
            snprintf(ratio, sizeof ratio, "%.2f", speed_up(&advice->recommendation, trial));
        }
        gfold_job_report(job, "%-7s %10.1f %9s %9.2f %8.2f %4.0f%% %10s %5d  %s", trial->device.id,
                         trial->steps_per_second, ratio, trial->device_seconds,
                         trial->seconds - trial->device_seconds, 100 * gfold_busy_share(trial),
                         gfold_format_bytes(trial->peak_bytes, memory), trial->jobs, trial->device.name);
    }
}

gfold_status gfold_job_print_advice(gfold_job *job, const gfold_advice *advice) {
    GFOLD_CHECK(summarise(job, advice));
    if (job->arguments.common->json) {
        return gfold_job_report_json(job, job->summary, 6);
    }
    const gfold_recommendation *recommendation = &advice->recommendation;
    char text[SENTENCE_BYTES];
    print_trials(job, advice);
    gfold_job_report(job, "\nRecommended:   --device %s (%s)", recommendation->chosen->device.id,
                     explain(recommendation, text));
    gfold_job_report(job, "Jobs:          %s%d", advice->size.tasks > 1 ? "--jobs-per-device " : "",
                     recommendation->chosen->jobs);
    if (recommendation->batch > 0) {
        gfold_job_report(job, "Batch size:    --batch %zu (%s)", recommendation->batch,
                         recommendation->batch == advice->size.batch
                             ? "as now"
                             : "to keep the device busier; it changes the fit, so compare scores");
    }
    gfold_job_report(job, "Expected time: %s %s for %lld fit%s",
                     advice->finished_tasks > 0 ? "about" : "at most",
                     gfold_format_duration(recommendation->expected_seconds, text),
                     (long long)count_fits(&advice->size), count_fits(&advice->size) == 1 ? "" : "s");
    gfold_job_report(job, "Slurm request: sbatch %s", spell_request(recommendation, text));
    return GFOLD_OK;
}
