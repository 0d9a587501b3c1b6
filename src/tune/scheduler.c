// Planning a run of a search, and starting and joining its workers round by round.
#include "tune/scheduler.h"
#include "compute/gemm.h"
#include "core/memory.h"
#include "device/limits.h"
#include "device/threads.h"
#include <math.h>
#include <stdio.h>

// Fits up to this size run as a batch in the GPU form: a step that sweeps such memory a few times takes a
// large GPU no longer than its launches do. It decides which FFT and matrix product run, and so the last
// bits.
static const size_t MOST_BATCHED_BYTES = (size_t)32 << 20U;

static const gfold_option OPTIONS[] = {
    {GFOLD_OPTION(INT, "jobs-per-device", gfold_run_options, jobs_per_device),
     .traits = GFOLD_OPTION_ALLOWS_AUTO | GFOLD_OPTION_NEUTRAL, .initial = "auto", .minimum = 1,
     .maximum = GFOLD_MAX_JOBS,
     .help = "fits that run at once on each device; auto batches small fits on a GPU, and else measures what "
             "is fastest"},
    {GFOLD_OPTION(INT, "shard-index", gfold_run_options, shard), .traits = GFOLD_OPTION_NEUTRAL,
     .maximum = GFOLD_MAX_TASKS, .help = "which share of the tasks to run, from 0"},
    {GFOLD_OPTION(INT, "shard-count", gfold_run_options, shard_count), .traits = GFOLD_OPTION_NEUTRAL,
     .initial = "1", .minimum = 1, .maximum = GFOLD_MAX_TASKS, .help = "how many shares there are"},
    {GFOLD_OPTION(INT, "only-setting", gfold_run_options, only_setting),
     .traits = GFOLD_OPTION_ALLOWS_AUTO | GFOLD_OPTION_NEUTRAL, .initial = "auto", .maximum = GFOLD_MAX_TASKS,
     .help = "the one setting to fit afresh"},
};
static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(gfold_run_options, OPTIONS);

const gfold_option_table *gfold_run_option_table(void) {
    return &TABLE;
}

void gfold_run_options_init(gfold_run_options *options, size_t size) {
    gfold_options_init(&TABLE, options, size);
}

static size_t chains_per_fold(const gfold_scheduler *scheduler) {
    return scheduler->options.only_setting == GFOLD_AUTO ? scheduler->search->chains.count : 1;
}

int64_t gfold_scheduler_tickets(const gfold_scheduler *scheduler) {
    return (int64_t)chains_per_fold(scheduler) * (scheduler->round.end - scheduler->round.first);
}

gfold_chain gfold_scheduler_chain(const gfold_scheduler *scheduler, int64_t ticket) {
    const gfold_search *search = scheduler->search;
    const gfold_run_options *options = &scheduler->options;
    // Folds vary fastest, so that each shard gets its share of cheap and of dear settings. A line's last
    // chain has its weakest penalties and takes longest, so it must not be the one that the others wait for.
    const int folds = scheduler->round.end - scheduler->round.first;
    const size_t index = chains_per_fold(scheduler) - 1 - (size_t)(ticket / folds);
    gfold_chain chain = {.fold = scheduler->round.first + (int)(ticket % folds)};
    if (ticket % options->shard_count != options->shard) {
        return chain;
    }
    if (options->only_setting != GFOLD_AUTO) {
        return (gfold_chain){chain.fold, (const uint32_t *)&options->only_setting, 1};
    }
    chain.settings = search->chains.settings + search->chains.starts[index];
    chain.length = search->chains.starts[index + 1] - search->chains.starts[index];
    while (chain.length > 0 &&
           gfold_search_slot(search, chain.settings[chain.length - 1], chain.fold)->state !=
               GFOLD_TASK_PENDING) {
        chain.length--;
    }
    return chain;
}

void gfold_scheduler_stop(gfold_scheduler *scheduler, gfold_status status) {
    pthread_mutex_lock(&scheduler->lock);
    if (scheduler->status == GFOLD_OK) {
        scheduler->status = status;
        snprintf(scheduler->message, sizeof scheduler->message, "%s", gfold_last_error());
    }
    atomic_store(&scheduler->stopping, true);
    pthread_cond_broadcast(&scheduler->changed);
    pthread_mutex_unlock(&scheduler->lock);
}

static gfold_status check_arguments(const gfold_search *search, gfold_problem *const *problems, size_t count,
                                    const gfold_run_options *options) {
    GFOLD_REQUIRE(options->shard < options->shard_count);
    GFOLD_REQUIRE(options->only_setting < gfold_search_setting_count(search));
    if (search->options.prune && options->shard_count > 1) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "pruning needs every setting's scores between rounds, and a shard "
                          "has only its own; drop one of the two, or use gridfold-mpi");
    }
    for (size_t index = 0; index < count; index++) {
        GFOLD_REQUIRE(problems[index] != NULL);
        if (gfold_problem_hash(problems[index]) != search->problem_hash) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "problem %zu has other data, folds or options than the search "
                              "was made for; give each device a copy of the same one",
                              index);
        }
        for (size_t other = 0; other < index; other++) {
            GFOLD_REQUIRE(problems[other]->context != problems[index]->context);
        }
    }
    return GFOLD_OK;
}

// The most that any setting needs.
static gfold_status plan_memory(const gfold_search *search, const gfold_problem *problem,
                                gfold_task_memory *most) {
    gfold_status status = GFOLD_OK;
    char *options = NULL;
    GFOLD_CHECK(GFOLD_NEW(options, problem->option_table->struct_size));
    memcpy(options, problem->options, problem->option_table->struct_size);
    *most = (gfold_task_memory){1, 1};
    for (size_t setting = 0; setting < search->space.setting_count; setting++) {
        gfold_task_memory memory = {0};
        GFOLD_TRY(gfold_space_apply(&search->space, setting, options));
        GFOLD_TRY(problem->plan(problem, options, &memory));
        most->least = GFOLD_MAX(most->least, memory.least);
        most->ideal = GFOLD_MAX(most->ideal, GFOLD_MAX(memory.least, memory.ideal));
    }
done:
    free(options);
    return status;
}

// A batch calls no library whose first use would show a faulty driver, so it gives a known answer of its own.
static gfold_status start_batch(gfold_context *context, size_t members, size_t fit_bytes,
                                gfold_batch **batch) {
    gfold_status status = GFOLD_OK;
    gfold_queue *last = NULL;
    GFOLD_TRY(gfold_batch_create(context, members, fit_bytes, batch));
    GFOLD_TRY(gfold_batch_queue_create(*batch, members - 1, &last));
    status = gfold_gemm_prove(last);
done:
    gfold_queue_destroy(last);
    if (status != GFOLD_OK) {
        gfold_batch_destroy(*batch);
        *batch = NULL;
    }
    return status;
}

// As many fits as there are chains and room for, and fewer if the driver then finds less room.
static gfold_status plan_batch(const gfold_scheduler *scheduler, gfold_worker_pool *pool, size_t fit_bytes,
                               size_t allowed) {
    gfold_context *context = pool->problem->context;
    const int requested = scheduler->options.jobs_per_device;
    const size_t chains = chains_per_fold(scheduler) * (size_t)scheduler->search->fold_count;
    const size_t wanted =
        requested != GFOLD_AUTO
            ? (size_t)requested
            : gfold_divide_up(chains, scheduler->pool_count * (size_t)scheduler->options.shard_count);
    size_t members =
        GFOLD_MIN(GFOLD_MIN(wanted, chains), GFOLD_MIN(allowed, gfold_batch_affordable(context, fit_bytes)));
    GFOLD_CHECK(gfold_context_afford(context, gfold_batch_bytes(1, fit_bytes), "one fit"));
    gfold_status status = start_batch(context, members, fit_bytes, &pool->batch);
    if (gfold_lacks_memory(status) && members > 1) {
        gfold_warn(scheduler->observer, "low-memory", "going on with less memory: %s", gfold_last_error());
    }
    while (gfold_lacks_memory(status) && members > 1) {
        members /= 2;
        status = start_batch(context, members, fit_bytes, &pool->batch);
    }
    GFOLD_CHECK(status);
    pool->least_memory = pool->task_memory = fit_bytes;
    pool->concurrency = gfold_concurrency_start(gfold_context_device(context), (int)members, members);
    return GFOLD_OK;
}

// Short memory lowers the concurrency first, and only a lone task's chunks after that.
static gfold_status plan_pool(const gfold_scheduler *scheduler, gfold_worker_pool *pool) {
    gfold_context *context = pool->problem->context;
    gfold_task_memory memory;
    GFOLD_CHECK(plan_memory(scheduler->search, pool->problem, &memory));
    const size_t allowed =
        gfold_limits_jobs(gfold_context_device(context), memory.ideal, GFOLD_THREAD_STACK_BYTES);
    if (pool->problem->batches && gfold_context_kernels(context) == GFOLD_KERNELS_GPU &&
        memory.ideal <= MOST_BATCHED_BYTES) {
        return plan_batch(scheduler, pool, memory.ideal, allowed);
    }
    GFOLD_CHECK(gfold_context_afford(context, memory.least, "one fit"));
    const size_t available = gfold_context_available(context);
    pool->least_memory = memory.least;
    pool->task_memory = GFOLD_MIN(memory.ideal, available);

    pool->concurrency =
        gfold_concurrency_start(gfold_context_device(context), scheduler->options.jobs_per_device,
                                GFOLD_MIN(GFOLD_MAX(available / memory.ideal, 1), allowed));
    return GFOLD_OK;
}

// A device that fails or has no room sits out, unless it is the last.
static gfold_status plan_pools(gfold_scheduler *scheduler, gfold_problem *const *problems, size_t count) {
    size_t usable = count;
    scheduler->pool_count = count;
    for (size_t index = 0; index < count; index++) {
        gfold_worker_pool *pool = &scheduler->pools[index];
        pool->problem = problems[index];
        const gfold_status status = plan_pool(scheduler, pool);
        if ((status == GFOLD_ERROR_DEVICE || gfold_lacks_memory(status)) && --usable > 0) {
            gfold_warn(scheduler->observer, "device-left-out", "a device is left out: %s",
                       gfold_last_error());
        } else {
            GFOLD_CHECK(status);
        }
    }
    return GFOLD_OK;
}

static gfold_status start_worker(gfold_worker *worker) {
    char *options = NULL;
    GFOLD_CHECK(GFOLD_NEW(options, worker->pool->problem->option_table->struct_size));
    worker->options = options;
    const gfold_status status =
        gfold_thread_start(&worker->thread, gfold_worker_main, worker, "run fewer jobs per device");
    if (status != GFOLD_OK) {
        free(options);
    }
    return status;
}

// Lists the workers rank by rank, so that each device gets a task before any gets its second.
static size_t list_workers(gfold_scheduler *scheduler, gfold_worker *workers) {
    size_t count = 0;
    for (int rank = 0; rank < GFOLD_MAX_JOBS; rank++) {
        for (size_t index = 0; index < scheduler->pool_count; index++) {
            gfold_worker_pool *pool = &scheduler->pools[index];
            if (rank < pool->concurrency.most && rank < gfold_scheduler_tickets(scheduler)) {
                workers[count++] = (gfold_worker){.scheduler = scheduler, .pool = pool, .rank = rank};
            }
        }
    }
    return count;
}

static gfold_status run_round(gfold_scheduler *scheduler, gfold_worker *workers) {
    scheduler->next_ticket = 0;
    scheduler->exhausted = false;
    for (size_t index = 0; index < scheduler->pool_count; index++) {
        scheduler->pools[index].memory_holders = 0;
    }
    const size_t count = list_workers(scheduler, workers);
    size_t started = 0;
    for (; started < count; started++) {
        const gfold_status status = start_worker(&workers[started]);
        if (status != GFOLD_OK) {
            gfold_scheduler_stop(scheduler, status);
            break;
        }
    }
    for (size_t index = 0; index < started; index++) {
        pthread_join(workers[index].thread, NULL);
        free(workers[index].options);
    }
    return scheduler->status == GFOLD_OK ? GFOLD_OK : GFOLD_FAIL(scheduler->status, "%s", scheduler->message);
}

// The tasks that this run will deliver, if nothing more is dropped and no other process takes any.
static int64_t count_wanted(gfold_scheduler *scheduler) {
    int64_t wanted = 0;
    scheduler->round = (gfold_round){0, scheduler->search->fold_count};
    for (int64_t ticket = 0; ticket < gfold_scheduler_tickets(scheduler); ticket++) {
        const gfold_chain chain = gfold_scheduler_chain(scheduler, ticket);
        for (size_t link = 0; link < chain.length; link++) {
            wanted += scheduler->options.only_setting != GFOLD_AUTO ||
                      gfold_search_slot(scheduler->search, chain.settings[link], chain.fold)->state ==
                          GFOLD_TASK_PENDING;
        }
    }
    return wanted;
}

static gfold_status run_rounds(gfold_scheduler *scheduler, gfold_worker *workers) {
    const gfold_run_options *options = &scheduler->options;
    scheduler->progress = (gfold_progress){.unit = "task", .total = count_wanted(scheduler), .loss = NAN};
    if (options->only_setting != GFOLD_AUTO) {
        return run_round(scheduler, workers);
    }
    gfold_round round;
    for (bool more = true; more && gfold_search_next_round(scheduler->search, &round);) {
        scheduler->progress.total = scheduler->progress.done + count_wanted(scheduler);
        scheduler->round = round;
        GFOLD_CHECK(run_round(scheduler, workers));
        more = options->next_ticket == NULL && options->shard_count == 1;
    }
    return GFOLD_OK;
}

gfold_status gfold_search_run(gfold_search *search, gfold_problem *const *problems, size_t problem_count,
                              const gfold_run_options *options, const gfold_observer *observer) {
    GFOLD_REQUIRE(search != NULL && problems != NULL && problem_count >= 1 &&
                  problem_count <= GFOLD_MAX_PROBLEMS);
    gfold_status status = GFOLD_OK;
    gfold_scheduler *scheduler = NULL;
    gfold_worker *workers = NULL;
    GFOLD_CHECK(GFOLD_NEW(scheduler, 1));
    pthread_mutex_init(&scheduler->calling, NULL);
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_cond_init(&scheduler->changed, NULL);
    scheduler->search = search;
    scheduler->observer = observer;
    GFOLD_TRY(gfold_options_adopt(&TABLE, options, &scheduler->options));
    GFOLD_TRY(check_arguments(search, problems, problem_count, &scheduler->options));
    GFOLD_TRY(plan_pools(scheduler, problems, problem_count));
    GFOLD_TRY(GFOLD_NEW(workers, problem_count * GFOLD_MAX_JOBS));
    GFOLD_TRY(GFOLD_NEW(scheduler->returned, problem_count * GFOLD_MAX_JOBS));
    GFOLD_TRY(run_rounds(scheduler, workers));
done:
    for (size_t index = 0; index < GFOLD_MAX_PROBLEMS; index++) {
        search->jobs[index] = scheduler->pools[index].concurrency.best_jobs;
        gfold_batch_destroy(scheduler->pools[index].batch);
    }
    pthread_mutex_destroy(&scheduler->calling);
    pthread_mutex_destroy(&scheduler->lock);
    pthread_cond_destroy(&scheduler->changed);
    free(scheduler->returned);
    free(scheduler);
    free(workers);
    return status;
}
