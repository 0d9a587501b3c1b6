#include "compute/split/split.h"

#include "compute/gemm_routes.h"
#include "core/memory.h"
#include "core/progress.h"
#include "device/threads.h"
#include <math.h>

enum {
    FIRST_SIDE = 128,
    LAST_SIDE = 2048,
    TIMINGS = 3
};

// A shorter timing can put one of a CPU's cores ahead of them all.
static const double LONG_ENOUGH_SECONDS = 5e-3;

// The quickest of a few squarings of a matrix, after one that may compile.
static gfold_status time_product(gfold_queue *queue, size_t side, double *seconds) {
    gfold_status status = GFOLD_OK;
    gfold_buffer matrices = {0};
    const gfold_matrix factor = {&matrices, 0, side, side, side, false};
    const gfold_matrix square = {&matrices, side * side, side, side, side, false};
    GFOLD_TRY(
        gfold_buffer_upload(queue, NULL, 2 * side * side * sizeof(float), "timing the device", &matrices));
    *seconds = INFINITY;
    for (int timing = 0; timing <= TIMINGS; timing++) {
        const double start = gfold_seconds();
        GFOLD_TRY(gfold_gemm_by_kernel(&(gfold_matrix_product){queue, 1, 0, factor, factor, square, side}));
        GFOLD_TRY(gfold_queue_finish(queue));
        *seconds = fmin(*seconds, gfold_seconds() - start);
    }
done:
    gfold_buffer_release(&matrices);
    return status;
}

static gfold_status measure_speed(gfold_context *context, double *speed) {
    gfold_status status = GFOLD_OK;
    gfold_queue *queue = NULL;
    double seconds = 0;
    GFOLD_TRY(gfold_queue_create(context, &queue));
    for (size_t side = FIRST_SIDE; side <= LAST_SIDE && seconds < LONG_ENOUGH_SECONDS; side *= 2) {
        if (side == FIRST_SIDE || 2 * side * side * sizeof(float) <= gfold_context_available(context)) {
            GFOLD_TRY(time_product(queue, side, &seconds));
            *speed = pow((double)side, 3) / seconds;
        }
    }
done:
    gfold_queue_destroy(queue);
    return status;
}

static bool are_alike(gfold_context *const *contexts, size_t count) {
    const gfold_device_info *first = gfold_context_device(contexts[0]);
    bool alike = true;
    for (size_t index = 1; index < count; index++) {
        const gfold_device_info *other = gfold_context_device(contexts[index]);
        alike = alike && strcmp(first->name, other->name) == 0 &&
                first->compute_units == other->compute_units &&
                gfold_context_kernels(contexts[0]) == gfold_context_kernels(contexts[index]);
    }
    return alike;
}

static void insert(gfold_split *split, gfold_context *context, double speed) {
    size_t place = split->count++;
    for (; place > 0 && split->speeds[place - 1] < speed; place--) {
        split->contexts[place] = split->contexts[place - 1];
        split->speeds[place] = split->speeds[place - 1];
    }
    split->contexts[place] = gfold_context_retain(context);
    split->speeds[place] = speed;
}

// Two drivers may offer the same processor, and would only take its cores from each other.
static void drop_doubled_cores(gfold_split *split) {
    size_t kept = 0, cores = 0;
    for (size_t part = 0; part < split->count; part++) {
        const gfold_device_info *device = gfold_context_device(split->contexts[part]);
        const size_t own = device->type == GFOLD_DEVICE_CPU ? (size_t)device->compute_units : 0;
        if (own > 0 && cores > 0 && cores + own > gfold_thread_cores()) {
            gfold_context_destroy(split->contexts[part]);
            continue;
        }
        cores += own;
        split->contexts[kept] = split->contexts[part];
        split->speeds[kept++] = split->speeds[part];
    }
    split->count = kept;
}

static gfold_status check_arguments(gfold_context *const *contexts, size_t count, const double *shares) {
    GFOLD_REQUIRE(contexts != NULL && count >= 1);
    if (count > GFOLD_MAX_SPLIT) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "one fit can use %d devices, and not %zu; select fewer",
                          GFOLD_MAX_SPLIT, count);
    }
    double total = 0;
    for (size_t index = 0; index < count; index++) {
        GFOLD_REQUIRE(contexts[index] != NULL);
        for (size_t other = 0; other < index; other++) {
            GFOLD_REQUIRE(contexts[other] != contexts[index]);
        }
        total += shares == NULL ? 1 : shares[index] >= 0 ? shares[index] : NAN;
    }
    return isnormal(total) ? GFOLD_OK
                           : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                        "the devices' shares must be numbers from 0 up, and not all 0");
}

gfold_status gfold_split_create(gfold_context *const *contexts, size_t count, const double *shares,
                                gfold_split **split) {
    GFOLD_REQUIRE(split != NULL);
    *split = NULL;
    GFOLD_CHECK(check_arguments(contexts, count, shares));
    gfold_status status = GFOLD_OK;
    gfold_split *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    pthread_mutex_init(&made->lock, NULL);
    made->given = shares != NULL;
    made->alike = are_alike(contexts, count);
    for (size_t index = 0; index < count; index++) {
        double speed = shares != NULL ? shares[index] : 1;
        GFOLD_TRY(shares == NULL && !made->alike ? measure_speed(contexts[index], &speed) : GFOLD_OK);
        if (speed > 0) {
            insert(made, contexts[index], speed);
        }
    }
    if (shares == NULL) {
        drop_doubled_cores(made);
    }
    *split = made;
    made = NULL;
done:
    gfold_split_destroy(made);
    return status;
}

gfold_split *gfold_split_retain(gfold_split *split) {
    gfold_references_add(&split->references);
    return split;
}

void gfold_split_destroy(gfold_split *split) {
    if (split == NULL || !gfold_references_drop(&split->references)) {
        return;
    }
    for (size_t part = 0; part < split->count; part++) {
        gfold_context_destroy(split->contexts[part]);
    }
    pthread_mutex_destroy(&split->lock);
    free(split);
}

gfold_context *gfold_split_lead(const gfold_split *split) {
    return split != NULL ? split->contexts[0] : NULL;
}

gfold_cut gfold_cut_by(const double *speeds, size_t count, size_t items) {
    size_t sizes[GFOLD_MAX_SPLIT] = {0}, dealt = 0;
    double total = 0;
    for (size_t part = 0; part < count; part++) {
        total += speeds[part];
    }
    for (size_t part = 0; part < count; part++) {
        sizes[part] = GFOLD_MAX((size_t)(speeds[part] / total * (double)(items - 1)), part == 0);
        dealt += sizes[part];
    }
    for (; dealt < items; dealt++) {
        size_t soonest = 0;
        for (size_t part = 1; part < count; part++) {
            // Of two that would end together, the one with less so far.
            const double own = (double)(sizes[part] + 1) * speeds[soonest],
                         best = (double)(sizes[soonest] + 1) * speeds[part];
            soonest = own < best || (own == best && sizes[part] < sizes[soonest]) ? part : soonest;
        }
        sizes[soonest]++;
    }
    gfold_cut cut = {0};
    for (size_t part = 0; part < count; part++) {
        cut.ends[part] = gfold_cut_first(&cut, part) + sizes[part];
        cut.count = sizes[part] > 0 ? part + 1 : cut.count;
    }
    return cut;
}

void gfold_split_record(gfold_split *split, const gfold_cut *cut) {
    pthread_mutex_lock(&split->lock);
    for (size_t part = 0; part < cut->count; part++) {
        split->work[part] += (double)gfold_cut_size(cut, part);
    }
    pthread_mutex_unlock(&split->lock);
}

double gfold_split_share(gfold_split *split, const gfold_context *context) {
    if (split == NULL) {
        return 0;
    }
    double own = 0, total = 0;
    pthread_mutex_lock(&split->lock);
    for (size_t part = 0; part < split->count; part++) {
        own += split->contexts[part] == context ? split->work[part] : 0;
        total += split->work[part];
    }
    pthread_mutex_unlock(&split->lock);
    return total > 0 ? own / total : context == split->contexts[0];
}

double gfold_split_compile_seconds(const gfold_split *split) {
    double seconds = 0;
    for (size_t part = 0; part < split->count; part++) {
        gfold_context_usage usage;
        gfold_context_get_usage(split->contexts[part], &usage, sizeof usage);
        seconds += usage.compile_seconds;
    }
    return seconds;
}
