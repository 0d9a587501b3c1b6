// One run of a search: a pool for each device, and worker threads that pull chains of tasks.
#ifndef GFOLD_TUNE_SCHEDULER_H
#define GFOLD_TUNE_SCHEDULER_H

#include "tune/concurrency.h"
#include "tune/search.h"
#include <pthread.h>
#include <stdatomic.h>

typedef struct gfold_worker_pool {
    const gfold_problem *problem;
    size_t task_memory, least_memory;
    gfold_batch *batch;            // NULL if each worker launches for itself
    gfold_concurrency concurrency; // its `jobs` is 0 for a device that has failed or has no room
    int running;                   // workers with a chain
    int memory_holders;            // workers that may hold its memory: those, and any between two chains
    int64_t steps;
} gfold_worker_pool;

typedef struct gfold_scheduler {
    gfold_search *search;
    gfold_run_options options;
    const gfold_observer *observer;
    gfold_round round;
    size_t pool_count;
    gfold_worker_pool pools[GFOLD_MAX_PROBLEMS];
    atomic_bool stopping;

    // Held for every call of the caller's code, which may be slow, and guards the fields down to the gap.
    // Whoever needs both locks takes this one first.
    pthread_mutex_t calling;
    gfold_progress progress;
    double reported_at;

    pthread_mutex_t lock; // guards the pools and the rest
    pthread_cond_t changed;
    int64_t next_ticket, steps, step_limit;
    bool exhausted; // no tickets are left, though a chain may yet be handed back
    size_t holders; // workers that have a chain or are fetching one
    size_t returned_count;
    int64_t *returned; // the tickets of chains that a device handed back
    gfold_status status;
    char message[4096];
} gfold_scheduler;

typedef struct gfold_worker {
    gfold_scheduler *scheduler;
    gfold_worker_pool *pool;
    int rank; // it works while this is below the pool's number of jobs
    bool holds_memory;
    bool alone; // it has had the device to itself since it took its chain
    pthread_t thread;
    gfold_queue *queue;
    void *model, *options;
    const char *step_unit; // the first that the current task reported
    int64_t steps_seen;
} gfold_worker;

// Drivers also call a device's memory the host's, and fewer jobs need less of both.
static inline bool gfold_lacks_memory(gfold_status status) {
    return status == GFOLD_ERROR_DEVICE_MEMORY || status == GFOLD_ERROR_HOST_MEMORY;
}

// The tasks that a ticket stands for.
typedef struct gfold_chain {
    int fold;
    const uint32_t *settings;
    size_t length; // up to the last that is wanted; 0 if none is
} gfold_chain;

int64_t gfold_scheduler_tickets(const gfold_scheduler *scheduler);
gfold_chain gfold_scheduler_chain(const gfold_scheduler *scheduler, int64_t ticket);

// Ends the run with this thread's latest error, unless it has already failed.
void gfold_scheduler_stop(gfold_scheduler *scheduler, gfold_status status);

// A thread's function.
void *gfold_worker_main(void *argument);

#endif
