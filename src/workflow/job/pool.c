// Contexts that outlive their jobs. A job has one to itself, so its memory, and so its result, is as if it
// had opened the device afresh.
#include "core/memory.h"
#include "workflow/job/state.h"
#include <unistd.h>

typedef struct idle_context {
    gfold_context *context;
    gfold_context_options options; // as they were asked for
} idle_context;

struct gfold_pool {
    gfold_references references;
    pid_t process;
    pthread_mutex_t lock;
    size_t count;
    idle_context idle[JOB_MAX_DEVICES]; // the longest idle first
};

gfold_status gfold_pool_create(gfold_pool **pool) {
    GFOLD_REQUIRE(pool != NULL);
    gfold_pool *made = NULL;
    *pool = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    pthread_mutex_init(&made->lock, NULL);
    made->process = getpid();
    *pool = made;
    return GFOLD_OK;
}

// Called with the lock.
static gfold_context *take_out(gfold_pool *pool, size_t index) {
    gfold_context *context = pool->idle[index].context;
    pool->count--;
    memmove(&pool->idle[index], &pool->idle[index + 1], (pool->count - index) * sizeof *pool->idle);
    return context;
}

void gfold_pool_destroy(gfold_pool *pool) {
    // A forked child's copy may have been in the middle of a change.
    if (pool == NULL || pool->process != getpid() || !gfold_references_drop(&pool->references)) {
        return;
    }
    while (pool->count > 0) {
        gfold_context_destroy(take_out(pool, pool->count - 1));
    }
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static gfold_status set_pool(gfold_job *job, gfold_pool *pool) {
    GFOLD_REQUIRE(pool != NULL && job->pool == NULL);
    gfold_references_add(&pool->references);
    job->pool = pool;
    return GFOLD_OK;
}

gfold_status gfold_job_set_pool(gfold_job *job, gfold_pool *pool) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    return gfold_job_remember(job, set_pool(job, pool));
}

gfold_context *gfold_pool_lend(gfold_pool *pool, const gfold_device_info *device,
                               const gfold_context_options *options) {
    gfold_context *context = NULL;
    // A profile is of its context's whole life.
    if (pool == NULL || options->profile) {
        return NULL;
    }
    pthread_mutex_lock(&pool->lock);
    for (size_t index = pool->count; context == NULL && index-- > 0;) {
        const idle_context *idle = &pool->idle[index];
        if (strcmp(gfold_context_device(idle->context)->id, device->id) == 0 &&
            idle->options.kernels == options->kernels &&
            idle->options.memory_limit == options->memory_limit) {
            context = take_out(pool, index);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    gfold_context_reset_peak(context);
    return context;
}

void gfold_pool_keep(gfold_pool *pool, gfold_context *context, const gfold_context_options *options) {
    if (pool == NULL || options->profile) {
        return;
    }
    pthread_mutex_lock(&pool->lock);
    gfold_context *oldest = pool->count == JOB_MAX_DEVICES ? take_out(pool, 0) : NULL;
    pool->idle[pool->count++] = (idle_context){gfold_context_retain(context), *options};
    pthread_mutex_unlock(&pool->lock);
    gfold_context_destroy(oldest);
}
