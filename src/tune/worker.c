// A worker: takes a chain, fits its tasks, hands over each result, and gives the chain back if its device
// fails.
#include "core/memory.h"
#include "core/progress.h"
#include "core/sized.h"
#include "tune/scheduler.h"
#include <math.h>

static const double REPORT_SECONDS = 0.05;

// Called with `calling` held.
static void report(gfold_scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->progress.steps = scheduler->steps;
    scheduler->progress.step_limit = scheduler->step_limit;
    pthread_mutex_unlock(&scheduler->lock);
    scheduler->reported_at = gfold_seconds();
    const gfold_status status = gfold_report(scheduler->observer, scheduler->progress);
    if (status != GFOLD_OK) {
        gfold_scheduler_stop(scheduler, status);
    }
}

static void count_steps(gfold_worker *worker, int64_t steps, int64_t limit) {
    gfold_scheduler *scheduler = worker->scheduler;
    gfold_worker_pool *pool = worker->pool;
    gfold_context_usage usage;
    gfold_context_get_usage(pool->problem->context, &usage, sizeof usage);
    const int64_t added = GFOLD_MAX(steps - worker->steps_seen, 0);
    worker->steps_seen += added;
    pthread_mutex_lock(&scheduler->lock);
    pool->steps += added;
    scheduler->steps += added;
    scheduler->step_limit = GFOLD_MAX(scheduler->step_limit, limit);
    const gfold_concurrency_reading now = {gfold_seconds(), usage.compile_seconds, pool->steps,
                                           pool->running};
    if (gfold_concurrency_update(&pool->concurrency, now)) {
        pthread_cond_broadcast(&scheduler->changed);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

static bool task_progress(void *user, const gfold_progress *progress) {
    gfold_worker *worker = user;
    gfold_scheduler *scheduler = worker->scheduler;
    worker->step_unit = worker->step_unit != NULL ? worker->step_unit : progress->unit;
    if (strcmp(progress->unit, worker->step_unit) == 0) {
        count_steps(worker, progress->done, progress->total);
    }
    // A fit never waits for another worker's callback.
    if (pthread_mutex_trylock(&scheduler->calling) == 0) {
        if (gfold_seconds() - scheduler->reported_at >= REPORT_SECONDS) {
            report(scheduler);
        }
        pthread_mutex_unlock(&scheduler->calling);
    }
    return !atomic_load(&scheduler->stopping);
}

static void warn(gfold_scheduler *scheduler, const char *code, const char *start, const char *message) {
    pthread_mutex_lock(&scheduler->calling);
    gfold_warn(scheduler->observer, code, "%s%s", start, message);
    pthread_mutex_unlock(&scheduler->calling);
}

static void discard_model(gfold_worker *worker) {
    if (worker->model != NULL) {
        worker->pool->problem->destroy_model(worker->model);
        worker->model = NULL;
    }
}

// What a fit would log is left out: its result's state says the same, once, in a table.
static gfold_status fit(gfold_worker *worker, size_t setting, int fold, bool warm,
                        gfold_task_result *result) {
    const gfold_problem *problem = worker->pool->problem;
    memcpy(worker->options, problem->options, problem->option_table->struct_size);
    GFOLD_CHECK(gfold_space_apply(&worker->scheduler->search->space, setting, worker->options));
    if (worker->queue == NULL) {
        gfold_batch *batch = worker->pool->batch;
        GFOLD_CHECK(batch != NULL ? gfold_batch_queue_create(batch, (size_t)worker->rank, &worker->queue)
                                  : gfold_queue_create_private(problem->context, &worker->queue));
    }
    const gfold_observer observer = {.progress = task_progress, .user = worker};
    const gfold_task task = {.queue = worker->queue,
                             .options = worker->options,
                             .setting = (int)setting,
                             .fold = fold,
                             .warm = warm && worker->model != NULL,
                             .memory = worker->pool->task_memory,
                             .observer = &observer};
    worker->step_unit = NULL;
    worker->steps_seen = 0;
    *result = gfold_task_blank(setting, fold, GFOLD_TASK_UNCONVERGED);
    result->train = result->test = 0; // for a problem that has no scores
    const double start = gfold_seconds();
    gfold_batch_set_absent(worker->queue, false);
    gfold_status status = problem->run(problem, &task, &worker->model, result);
    gfold_batch_set_absent(worker->queue, true);
    if (status == GFOLD_OK && !(isfinite(result->train) && isfinite(result->test))) {
        status = GFOLD_ERROR_DIVERGED;
    }
    if (status != GFOLD_OK) {
        discard_model(worker);
    }
    if (status == GFOLD_ERROR_DIVERGED) {
        *result = gfold_task_blank(setting, fold, GFOLD_TASK_DIVERGED);
        status = GFOLD_OK;
    }
    // A journal keeps no infinity, and a resumed search must have the same results.
    for (double *metric = result->metrics; metric < result->metrics + GFOLD_MAX_METRICS; metric++) {
        *metric = isfinite(*metric) ? *metric : NAN;
    }
    result->size = GFOLD_FIRST_SIZE(gfold_task_result);
    result->setting = task.setting;
    result->fold = fold;
    result->seconds = gfold_seconds() - start;
    count_steps(worker, result->steps, 0);
    return status;
}

// Fails only if the callback, which may use the model, ran out of memory as a fit might have.
static gfold_status deliver(gfold_worker *worker, const gfold_task_result *result) {
    gfold_scheduler *scheduler = worker->scheduler;
    const gfold_run_options *options = &scheduler->options;
    pthread_mutex_lock(&scheduler->calling);
    const gfold_status status =
        options->on_task != NULL ? options->on_task(options->user, result, worker->model) : GFOLD_OK;
    if (status == GFOLD_OK) {
        if (options->only_setting == GFOLD_AUTO) {
            *gfold_search_slot(scheduler->search, (size_t)result->setting, result->fold) = *result;
        }
        scheduler->progress.done++;
        report(scheduler);
    } else if (!gfold_lacks_memory(status)) {
        gfold_scheduler_stop(scheduler, status);
    }
    pthread_mutex_unlock(&scheduler->calling);
    return gfold_lacks_memory(status) ? status : GFOLD_OK;
}

// Finished tasks before a pending one are fitted again, since it must start from their result.
static gfold_status run_chain(gfold_worker *worker, gfold_chain chain) {
    gfold_scheduler *scheduler = worker->scheduler;
    bool warm = false;
    for (size_t link = 0; link < chain.length && !atomic_load(&scheduler->stopping); link++) {
        const gfold_task_state state =
            gfold_search_slot(scheduler->search, chain.settings[link], chain.fold)->state;
        const bool revisit = scheduler->options.only_setting != GFOLD_AUTO;
        if (state == GFOLD_TASK_DROPPED && !revisit) {
            continue;
        }
        gfold_task_result result;
        GFOLD_CHECK(fit(worker, chain.settings[link], chain.fold, warm, &result));
        if (state == GFOLD_TASK_PENDING || revisit) {
            GFOLD_CHECK(deliver(worker, &result));
        }
        warm = true;
    }
    return GFOLD_OK;
}

static int64_t fetch_shared_ticket(gfold_scheduler *scheduler) {
    int64_t ticket = -1;
    pthread_mutex_lock(&scheduler->calling);
    const gfold_status status = scheduler->options.next_ticket(scheduler->options.user, &ticket);
    pthread_mutex_unlock(&scheduler->calling);
    if (status != GFOLD_OK) {
        gfold_scheduler_stop(scheduler, status);
    }
    return status == GFOLD_OK ? ticket : -1;
}

// Called with the lock, once the worker has no model.
static void release_place(gfold_worker *worker) {
    worker->holds_memory = false;
    worker->pool->memory_holders--;
    pthread_cond_broadcast(&worker->scheduler->changed);
}

// Called with the lock. After its jobs are lowered, a device starts nothing new until the surplus has left.
static bool has_place(const gfold_worker *worker) {
    const gfold_worker_pool *pool = worker->pool;
    return worker->rank < pool->concurrency.jobs &&
           (worker->holds_memory || pool->memory_holders < pool->concurrency.jobs);
}

// Called with the lock. An idle worker holds no device memory, and frees it without holding up the others.
static void idle(gfold_worker *worker) {
    gfold_scheduler *scheduler = worker->scheduler;
    if (!worker->holds_memory) {
        pthread_cond_wait(&scheduler->changed, &scheduler->lock);
        return;
    }
    pthread_mutex_unlock(&scheduler->lock);
    discard_model(worker);
    pthread_mutex_lock(&scheduler->lock);
    release_place(worker);
}

// Waits for a ticket; false when the round is over. A worker stays to the end, in case a device fails.
static bool take(gfold_worker *worker, int64_t *ticket) {
    gfold_scheduler *scheduler = worker->scheduler;
    bool taken = false;
    pthread_mutex_lock(&scheduler->lock);
    while (!taken && !atomic_load(&scheduler->stopping)) {
        const bool work_left = !scheduler->exhausted || scheduler->returned_count > 0;
        if (!work_left && scheduler->holders == 0) {
            break;
        }
        if (!has_place(worker) || !work_left) {
            idle(worker);
            continue;
        }
        worker->pool->memory_holders += !worker->holds_memory;
        worker->holds_memory = true;
        worker->alone = worker->pool->concurrency.jobs == 1 && worker->pool->memory_holders == 1;
        scheduler->holders++;
        if (scheduler->returned_count > 0) {
            *ticket = scheduler->returned[--scheduler->returned_count];
        } else if (scheduler->options.next_ticket == NULL) {
            *ticket = scheduler->next_ticket++;
        } else {
            pthread_mutex_unlock(&scheduler->lock);
            *ticket = fetch_shared_ticket(scheduler);
            pthread_mutex_lock(&scheduler->lock);
        }
        taken = *ticket >= 0 && *ticket < gfold_scheduler_tickets(scheduler);
        worker->pool->running += taken;
        if (!taken) {
            scheduler->holders--;
            scheduler->exhausted = true;
            pthread_cond_broadcast(&scheduler->changed);
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    return taken;
}

// Takes a device that failed out of the run. One that ran short of memory after all halves its jobs, then
// takes the smallest chunks, and leaves only when such a fit finds no room on its own. False if no device is
// left.
static bool reduce_jobs(gfold_worker *worker, gfold_status status) {
    gfold_scheduler *scheduler = worker->scheduler;
    gfold_worker_pool *pool = worker->pool;
    gfold_concurrency *concurrency = &pool->concurrency;
    pthread_mutex_lock(&scheduler->lock);
    const bool cannot_shrink = worker->alone && pool->task_memory == pool->least_memory;
    const int half = GFOLD_MAX(pool->memory_holders / 2, 1);
    const int jobs = status == GFOLD_ERROR_DEVICE || cannot_shrink ? 0 : GFOLD_MIN(concurrency->jobs, half);
    if (worker->alone) {
        pool->task_memory = pool->least_memory;
    }
    concurrency->jobs = concurrency->most = concurrency->best_jobs = jobs;
    bool any_left = false;
    for (size_t index = 0; index < scheduler->pool_count; index++) {
        any_left |= scheduler->pools[index].concurrency.jobs > 0;
    }
    pthread_mutex_unlock(&scheduler->lock);
    if (any_left) {
        warn(scheduler, jobs > 0 ? "low-memory" : "device-left-out",
             jobs > 0 ? "going on with less memory: " : "other devices take over: ", gfold_last_error());
    }
    return any_left;
}

static void finish_chain(gfold_worker *worker, int64_t ticket, gfold_status status) {
    gfold_scheduler *scheduler = worker->scheduler;
    const bool device_fault = status == GFOLD_ERROR_DEVICE || gfold_lacks_memory(status);
    if (device_fault) {
        // After a failed command, a queue may refuse all others.
        discard_model(worker);
        gfold_queue_destroy(worker->queue);
        worker->queue = NULL;
    }
    if (gfold_lacks_memory(status) && worker->pool->batch != NULL) {
        gfold_batch_free_memory(worker->pool->batch);
    }
    const bool handed_back = device_fault && reduce_jobs(worker, status);
    if (status != GFOLD_OK && !handed_back) {
        gfold_scheduler_stop(scheduler, status);
    }
    pthread_mutex_lock(&scheduler->lock);
    if (handed_back) {
        scheduler->returned[scheduler->returned_count++] = ticket;
        release_place(worker);
    }
    worker->pool->running--;
    scheduler->holders--;
    if (scheduler->exhausted) {
        pthread_cond_broadcast(&scheduler->changed);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

void *gfold_worker_main(void *argument) {
    gfold_worker *worker = argument;
    int64_t ticket = 0;
    while (take(worker, &ticket)) {
        finish_chain(worker, ticket, run_chain(worker, gfold_scheduler_chain(worker->scheduler, ticket)));
    }
    discard_model(worker);
    gfold_queue_destroy(worker->queue);
    return NULL;
}
