// `advise`: a short trial of the user's own job on each device.
#include "workflow/devices/advice.h"
#include "workflow/job/commands.h"
#include "workflow/search/tuning.h"
#include <math.h>
#include <sys/resource.h>

typedef struct stopwatch {
    const gfold_job *job;
    gfold_context *context;
    double limit;
    double began, compiled; // when the measured stretch began, and the compilation before it
    gfold_trial *trial;
    gfold_advice *advice;
} stopwatch;

static void restart(stopwatch *watch) {
    gfold_profile_reset(watch->context);
    watch->began = gfold_seconds();
    watch->compiled = gfold_compile_seconds(watch->context);
}

static bool measure(void *user, const gfold_progress *progress) {
    stopwatch *watch = user;
    gfold_trial *trial = watch->trial;
    const double compiled = gfold_compile_seconds(watch->context) - watch->compiled;
    const double seconds = gfold_seconds() - watch->began - compiled;
    watch->advice->step_limit = progress->step_limit;
    if (progress->steps > 0 && seconds > 0) {
        trial->seconds = seconds;
        trial->device_seconds = fmin(gfold_profile_busy_seconds(watch->context), seconds);
        trial->steps_per_second = (double)progress->steps / seconds;
    }
    return gfold_job_check_cancelled(watch->job) == GFOLD_OK &&
           (seconds < watch->limit || trial->steps_per_second == 0);
}

static gfold_status count_task(void *user, const gfold_task_result *result, void *model) {
    (void)model;
    stopwatch *watch = user;
    watch->advice->finished_tasks++;
    watch->advice->finished_steps += result->steps;
    return GFOLD_OK;
}

// Runs the job from its start, until it ends or the stopwatch stops it.
static gfold_status time_job(gfold_job *job, gfold_problem *problem, stopwatch *watch, int jobs) {
    gfold_search *search = NULL;
    GFOLD_CHECK(gfold_job_create_search(job, problem, &search));
    const int64_t tasks = watch->advice->size.tasks = (int64_t)gfold_search_pending(search);
    const bool revisits = gfold_search_setting_count(search) > 1;
    watch->advice->size.more_fits = revisits ? gfold_search_fold_count(search) : 0;
    gfold_run_options options;
    gfold_run_options_init(&options, sizeof options);
    options.jobs_per_device = jobs;
    options.on_task = count_task;
    options.user = watch;
    watch->trial->steps_per_second = 0;
    restart(watch);
    const gfold_status status = gfold_search_run(search, &problem, 1, &options,
                                                 &(gfold_observer){.progress = measure, .user = watch});
    watch->trial->jobs = gfold_search_jobs(search, 0) < tasks ? gfold_search_jobs(search, 0) : (int)tasks;
    gfold_search_destroy(search);
    return status == GFOLD_ERROR_CANCELLED ? gfold_job_check_cancelled(job) : status;
}

// The first trial compiles, and finds the number of jobs; the second measures that number undisturbed.
static gfold_status try_device(gfold_job *job, void *state, const gfold_devices *devices, size_t index,
                               gfold_advice *advice) {
    gfold_status status = GFOLD_OK;
    gfold_context_options options =
        *(const gfold_context_options *)gfold_job_values(job, gfold_context_option_table());
    options.profile = true;
    gfold_trial *trial = &advice->trials[advice->trial_count++];
    trial->device = *gfold_devices_info(devices, index);
    stopwatch watch = {
        .job = job, .limit = job->arguments.common->trial_seconds, .trial = trial, .advice = advice};
    gfold_problem *problem = NULL;
    gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE, "trying %s (%s)", trial->device.id,
              trial->device.name);
    GFOLD_TRY(gfold_devices_open(devices, index, &options, &watch.context));
    GFOLD_TRY(job->arguments.command->workload->problem(job, state, watch.context, &problem));
    const gfold_run_options *requested = gfold_job_values(job, gfold_run_option_table());
    GFOLD_TRY(time_job(job, problem, &watch, requested->jobs_per_device));
    GFOLD_TRY(time_job(job, problem, &watch, trial->jobs));
    gfold_context_usage usage;
    gfold_context_get_usage(watch.context, &usage, sizeof usage);
    trial->peak_bytes = usage.peak_bytes;
    trial->compile_seconds = usage.compile_seconds;
done:
    gfold_problem_destroy(problem);
    gfold_context_destroy(watch.context);
    if (status == GFOLD_ERROR_DEVICE || status == GFOLD_ERROR_DEVICE_MEMORY) {
        gfold_warn(gfold_job_observer(job), "device-left-out", "%s", gfold_last_error());
        trial->steps_per_second = 0;
        return GFOLD_OK;
    }
    return status;
}

// A CPU is the yardstick, so one joins any selection, if the machine has one.
static gfold_status select_with_cpu(gfold_job *job, gfold_devices **devices) {
    const char *given = job->arguments.common->device;
    GFOLD_CHECK(gfold_job_select_devices(job, given[0] != '\0' ? given : "all", NULL, devices));
    for (size_t index = 0; index < gfold_devices_count(*devices); index++) {
        if (gfold_devices_info(*devices, index)->type == GFOLD_DEVICE_CPU) {
            return GFOLD_OK;
        }
    }
    char selector[sizeof job->arguments.common->device + 8];
    gfold_devices *widened = NULL;
    snprintf(selector, sizeof selector, "%s,cpu", given);
    if (gfold_job_select_devices(job, selector, NULL, &widened) == GFOLD_OK) {
        gfold_devices_destroy(*devices);
        *devices = widened;
    }
    return GFOLD_OK;
}

static uint64_t peak_host_bytes(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    return (uint64_t)usage.ru_maxrss;
#else
    return (uint64_t)usage.ru_maxrss * 1024;
#endif
}

gfold_status gfold_job_advise(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    const gfold_workload *workload = job->arguments.command->workload;
    gfold_devices *devices = NULL;
    void *state = NULL;
    gfold_advice *advice = NULL;
    GFOLD_TRY(JOB_NEW(advice, 1));
    GFOLD_TRY(select_with_cpu(job, &devices));
    GFOLD_TRY(workload->load(job, &state));
    advice->size.read_seconds = gfold_seconds() - job->started;
    for (size_t index = 0; index < gfold_devices_count(devices); index++) {
        GFOLD_TRY(try_device(job, state, devices, index, advice));
    }
    if (workload->batch != NULL) {
        workload->batch(job, state, &advice->size.batch, &advice->size.largest_batch);
    }
    advice->size.more_fits += workload->final_fits != NULL ? (int64_t)workload->final_fits(state) - 1 : 0;
    advice->size.refits = gfold_job_fold_count(job) > 0;
    advice->size.host_bytes = peak_host_bytes();
    advice->size.steps_per_task = advice->finished_tasks > 0
                                      ? (double)advice->finished_steps / (double)advice->finished_tasks
                                      : (double)advice->step_limit;
    advice->recommendation = gfold_recommend(advice->trials, advice->trial_count, &advice->size);
    GFOLD_TRY(advice->recommendation.chosen != NULL
                  ? gfold_job_print_advice(job, advice)
                  : GFOLD_FAIL(GFOLD_ERROR_DEVICE, "the job ran on no device; the warnings above say why"));
done:
    if (state != NULL) {
        workload->destroy(state);
    }
    gfold_devices_destroy(devices);
    free(advice);
    return status;
}

const gfold_command gfold_advise_command = {
    .name = "advise",
    .summary = "try a fit or cv command on each device, and say whether a GPU pays",
    .description =
        "Runs the start of your own job on each device, or on those of --device and the CPU, and writes "
        "nothing. It reports speed, busy share and memory, and suggests a device, the jobs for it, a batch "
        "size, the run time and a Slurm request. Its own options go after the job's.",
    .operands = "FIT-OR-CV-COMMAND...",
    .example = "advise image cv vis.npz --npix 512 --cell 0.02 --tsv 1e-5:1e-2:6",
    .traits = JOB_ADVISED,
};
