// `advise`: a short trial of the user's own job on each device.
#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/tuning.h"
#include <math.h>
#include <sys/resource.h>

typedef struct stopwatch {
    gfold_context *context;
    double limit;
    double began, compiled; // when the measured stretch began, and the compilation before it
    cli_trial *trial;
    cli_advice *advice;
} stopwatch;

static double compile_seconds(gfold_context *context) {
    gfold_context_usage usage;
    gfold_context_get_usage(context, &usage, sizeof usage);
    return usage.compile_seconds;
}

static void restart(stopwatch *watch) {
    gfold_profile_reset(watch->context);
    watch->began = cli_seconds();
    watch->compiled = compile_seconds(watch->context);
}

static bool measure(void *user, const gfold_progress *progress) {
    stopwatch *watch = user;
    cli_trial *trial = watch->trial;
    const double compiled = compile_seconds(watch->context) - watch->compiled;
    const double seconds = cli_seconds() - watch->began - compiled;
    watch->advice->step_limit = progress->step_limit;
    if (progress->steps > 0 && seconds > 0) {
        trial->seconds = seconds;
        trial->device_seconds = fmin(gfold_profile_busy_seconds(watch->context), seconds);
        trial->steps_per_second = (double)progress->steps / seconds;
    }
    return cli_signal() == 0 && (seconds < watch->limit || trial->steps_per_second == 0);
}

static gfold_status count_task(void *user, const gfold_task_result *result, void *model) {
    (void)model;
    stopwatch *watch = user;
    watch->advice->finished_tasks++;
    watch->advice->finished_steps += result->steps;
    return GFOLD_OK;
}

// Runs the job from its start, until it ends or the stopwatch stops it.
static gfold_status time_job(cli_run *run, gfold_problem *problem, stopwatch *watch, int jobs) {
    gfold_search *search = NULL;
    GFOLD_CHECK(cli_create_search(run, problem, &search));
    const int64_t tasks = watch->advice->job.tasks = (int64_t)gfold_search_pending(search);
    const bool revisits = gfold_search_setting_count(search) > 1;
    watch->advice->job.more_fits = revisits ? gfold_search_fold_count(search) : 0;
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
    return status == GFOLD_ERROR_CANCELLED && cli_signal() == 0 ? GFOLD_OK : status;
}

// The first trial compiles, and finds the number of jobs; the second measures that number undisturbed.
static gfold_status try_device(cli_run *run, void *job, const gfold_devices *devices, size_t index,
                               cli_advice *advice) {
    gfold_status status = GFOLD_OK;
    gfold_context_options options =
        *(const gfold_context_options *)cli_options(run, gfold_context_option_table());
    options.profile = true;
    cli_trial *trial = &advice->trials[advice->trial_count++];
    trial->device = *gfold_devices_info(devices, index);
    stopwatch watch = {.limit = run->arguments.common->trial_seconds, .trial = trial, .advice = advice};
    gfold_problem *problem = NULL;
    gfold_log(cli_observer(run), GFOLD_LOG_NOTE, "trying %s (%s)", trial->device.id, trial->device.name);
    GFOLD_TRY(gfold_devices_open(devices, index, &options, &watch.context));
    GFOLD_TRY(run->arguments.command->workload->problem(run, job, watch.context, &problem));
    const gfold_run_options *requested = cli_options(run, gfold_run_option_table());
    GFOLD_TRY(time_job(run, problem, &watch, requested->jobs_per_device));
    GFOLD_TRY(time_job(run, problem, &watch, trial->jobs));
    gfold_context_usage usage;
    gfold_context_get_usage(watch.context, &usage, sizeof usage);
    trial->peak_bytes = usage.peak_bytes;
    trial->compile_seconds = usage.compile_seconds;
done:
    gfold_problem_destroy(problem);
    gfold_context_destroy(watch.context);
    if (status == GFOLD_ERROR_DEVICE || status == GFOLD_ERROR_DEVICE_MEMORY) {
        gfold_warn(cli_observer(run), "device-left-out", "%s", gfold_last_error());
        trial->steps_per_second = 0;
        return GFOLD_OK;
    }
    return status;
}

// A CPU is the yardstick, so one joins any selection, if the machine has one.
static gfold_status select_with_cpu(cli_run *run, gfold_devices **devices) {
    const char *given = run->arguments.common->device;
    GFOLD_CHECK(cli_select_devices(given[0] != '\0' ? given : "all", NULL, devices));
    for (size_t index = 0; index < gfold_devices_count(*devices); index++) {
        if (gfold_devices_info(*devices, index)->type == GFOLD_DEVICE_CPU) {
            return GFOLD_OK;
        }
    }
    char selector[sizeof run->arguments.common->device + 8];
    gfold_devices *widened = NULL;
    snprintf(selector, sizeof selector, "%s,cpu", given);
    if (cli_select_devices(selector, NULL, &widened) == GFOLD_OK) {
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

gfold_status cli_advise(cli_run *run) {
    gfold_status status = GFOLD_OK;
    const cli_workload *workload = run->arguments.command->workload;
    gfold_devices *devices = NULL;
    void *job = NULL;
    cli_advice *advice = NULL;
    GFOLD_TRY(CLI_NEW(advice, 1));
    GFOLD_TRY(select_with_cpu(run, &devices));
    GFOLD_TRY(workload->load(run, &job));
    advice->job.read_seconds = cli_seconds() - run->started;
    for (size_t index = 0; index < gfold_devices_count(devices); index++) {
        GFOLD_TRY(try_device(run, job, devices, index, advice));
    }
    if (workload->batch != NULL) {
        workload->batch(run, job, &advice->job.batch, &advice->job.largest_batch);
    }
    advice->job.more_fits += workload->final_fits != NULL ? (int64_t)workload->final_fits(job) - 1 : 0;
    advice->job.refits = cli_fold_count(run) > 0;
    advice->job.host_bytes = peak_host_bytes();
    advice->job.steps_per_task = advice->finished_tasks > 0
                                     ? (double)advice->finished_steps / (double)advice->finished_tasks
                                     : (double)advice->step_limit;
    advice->verdict = cli_judge(advice->trials, advice->trial_count, &advice->job);
    GFOLD_TRY(advice->verdict.chosen != NULL
                  ? cli_print_advice(run, advice)
                  : GFOLD_FAIL(GFOLD_ERROR_DEVICE, "the job ran on no device; the warnings above say why"));
done:
    if (job != NULL) {
        workload->destroy(job);
    }
    gfold_devices_destroy(devices);
    free(advice);
    return status;
}

const cli_command cli_advise_command = {
    .name = "advise",
    .summary = "try a fit or cv command on each device, and say whether a GPU pays",
    .description =
        "Runs the start of your own job on each device, or on those of --device and the CPU, and writes "
        "nothing. It reports speed, busy share and memory, and suggests a device, the jobs for it, a batch "
        "size, the run time and a Slurm request. Its own options go after the job's.",
    .operands = "FIT-OR-CV-COMMAND...",
    .example = "advise image cv vis.npz --npix 512 --cell 0.02 --tsv 1e-5:1e-2:6",
    .traits = CLI_ADVISED,
};
