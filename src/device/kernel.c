#include "core/hash.h"
#include "core/memory.h"
#include "core/progress.h"
#include "device/exclusive_launch.h"
#include "device/limits.h"
#include "device/state.h"
#include <math.h>
#include <stdio.h>

// A twentieth of what Windows allows, and a sixth of what Intel's Linux driver does.
static const double PIECE_SECONDS = 0.1;
// From one piece to the next, since a short one's time says little.
static const double MOST_GROWTH = 16;
// A piece is never smaller than this many groups for each compute unit, which run at much the same time.
static const size_t GROUPS_PER_UNIT = 4;

// A range in whole groups, or a part of one.
typedef struct piece {
    size_t offset[3], items[3], group[3];
} piece;

struct gfold_kernel {
    gfold_kernel *next;
    gfold_queue *queue;
    const gfold_program *program;
    char name[64];
    uint64_t identity;
    cl_kernel handle;
    size_t group_limit;
    // A launch with this group size, and no wider than this, is not a first one.
    size_t known_group[3], known_width;
    double short_work; // groups times effort that are known to take less than PIECE_SECONDS
};

void gfold_kernels_destroy(gfold_kernel *kernels) {
    while (kernels != NULL) {
        gfold_kernel *next = kernels->next;
        if (kernels->handle != NULL) {
            clReleaseKernel(kernels->handle);
        }
        free(kernels);
        kernels = next;
    }
}

static gfold_status add_kernel(gfold_queue *queue, const gfold_program *program, const char *name) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = queue->context;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(GFOLD_NEW(kernel, 1));
    kernel->queue = queue;
    snprintf(kernel->name, sizeof kernel->name, "%s", name);
    kernel->program = program;
    kernel->identity = gfold_hash_text((uintptr_t)program, name);
    cl_int code = CL_SUCCESS;
    kernel->handle = clCreateKernel(gfold_program_handle(kernel->program), name, &code);
    GFOLD_TRY(gfold_context_check(context, code, name));
    size_t largest_group = 0;
    code = clGetKernelWorkGroupInfo(kernel->handle, context->device.handle, CL_KERNEL_WORK_GROUP_SIZE,
                                    sizeof largest_group, &largest_group, NULL);
    GFOLD_TRY(gfold_context_check(context, code, name));
    kernel->group_limit = context->group_limit;
    while (kernel->group_limit > GFOLD_MAX(largest_group, 1)) {
        kernel->group_limit /= 2;
    }
    kernel->next = queue->kernels;
    queue->kernels = kernel;
    kernel = NULL;
done:
    gfold_kernels_destroy(kernel);
    return status;
}

static gfold_status get_kernel(gfold_queue *queue, gfold_program_key key, const char *name,
                               gfold_kernel **kernel) {
    for (gfold_kernel *known = queue->kernels; known != NULL; known = known->next) {
        if (strcmp(known->name, name) == 0 && gfold_program_is(known->program, key)) {
            *kernel = known;
            return GFOLD_OK;
        }
    }
    const gfold_program *program = NULL;
    GFOLD_CHECK(gfold_device_check_process());
    GFOLD_CHECK(gfold_program_get(queue->context, key, &program));
    GFOLD_CHECK(add_kernel(queue, program, name));
    *kernel = queue->kernels;
    return GFOLD_OK;
}

gfold_status gfold_kernel_get_like(gfold_queue *queue, const gfold_kernel *other, gfold_kernel **kernel) {
    for (*kernel = queue->kernels; *kernel != NULL; *kernel = (*kernel)->next) {
        if ((*kernel)->identity == other->identity) {
            return GFOLD_OK;
        }
    }
    GFOLD_CHECK(add_kernel(queue, other->program, other->name));
    *kernel = queue->kernels;
    return GFOLD_OK;
}

uint64_t gfold_kernel_identity(const gfold_kernel *kernel) {
    return kernel->identity;
}

gfold_status gfold_kernel_get(gfold_queue *queue, const char *file, const char *defines, const char *name,
                              gfold_kernel **kernel) {
    return get_kernel(queue, (gfold_program_key){file, defines, {"", ""}, queue->member != NULL}, name,
                      kernel);
}

gfold_status gfold_kernel_get_with(gfold_queue *queue, const char *file, gfold_source own, const char *name,
                                   gfold_kernel **kernel) {
    return get_kernel(queue, (gfold_program_key){file, "", own, queue->member != NULL}, name, kernel);
}

size_t gfold_kernel_group_limit(const gfold_kernel *kernel) {
    return kernel->group_limit;
}

// One size for each form, since PoCL compiles a kernel again for every size it meets.
gfold_range gfold_range_of(const gfold_kernel *kernel, size_t items) {
    const size_t group = kernel->queue->context->form == GFOLD_KERNELS_CPU ? 64 : 128;
    return (gfold_range){.items = {items}, .group = {GFOLD_MIN(group, kernel->group_limit)}};
}

static piece in_whole_groups(gfold_range range) {
    piece all = {0};
    for (int dimension = 0; dimension < 3 && range.items[dimension] > 0; dimension++) {
        all.group[dimension] = GFOLD_MAX(range.group[dimension], 1);
        all.items[dimension] = gfold_round_up(range.items[dimension], all.group[dimension]);
    }
    return all;
}

static cl_int enqueue(const gfold_kernel *kernel, piece range, cl_event *event) {
    const cl_uint dimensions = range.items[1] == 0 ? 1 : range.items[2] == 0 ? 2 : 3;
    const bool shifted = range.offset[0] > 0 || range.offset[1] > 0 || range.offset[2] > 0;
    return clEnqueueNDRangeKernel(kernel->queue->handle, kernel->handle, dimensions,
                                  shifted ? range.offset : NULL, range.items, range.group, 0, NULL, event);
}

// How wide a launch is, as far as its driver cares.
static size_t width_of(const gfold_context *context, piece range) {
    return context->needs_exclusive ? GFOLD_MAX(range.items[0], range.items[1]) : 1;
}

// Drivers finish compiling at the first launch of each group size, so that launch is waited for and its time
// counted as compilation.
static gfold_status launch_first(gfold_kernel *kernel, piece range) {
    gfold_context *context = kernel->queue->context;
    GFOLD_CHECK(gfold_queue_finish(kernel->queue));
    GFOLD_CHECK(gfold_limits_allow_compiling());
    cl_int code = context->needs_exclusive ? gfold_exclusive_begin_alone() : CL_SUCCESS;
    const double start = gfold_seconds();
    code = code == CL_SUCCESS ? enqueue(kernel, range, NULL) : code;
    code = code == CL_SUCCESS ? clFinish(kernel->queue->handle) : code;
    gfold_context_add_compile_time(context, gfold_seconds() - start);
    if (context->needs_exclusive) {
        gfold_exclusive_end_alone();
    }
    return gfold_context_check(context, code, kernel->name);
}

// Called with the context's `compiling` lock; `*ran` is false if the context has seen such a launch.
static gfold_status launch_if_first(gfold_kernel *kernel, piece range, bool *ran) {
    gfold_context *context = kernel->queue->context;
    const uint64_t shape = gfold_hash(kernel->identity, range.group, sizeof range.group);
    size_t index = 0;
    while (index < context->launched_count && context->launched[index].shape != shape) {
        index++;
    }
    if (index == context->launched_count) {
        GFOLD_CHECK(GFOLD_RESERVE(context->launched, context->launched_capacity, index + 1));
        context->launched[context->launched_count++] = (gfold_launched){.shape = shape};
    }
    gfold_launched *seen = &context->launched[index];
    *ran = width_of(context, range) > seen->widest;
    if (*ran) {
        GFOLD_CHECK(launch_first(kernel, range));
        seen->widest = width_of(context, range);
    }
    memcpy(kernel->known_group, range.group, sizeof range.group);
    kernel->known_width = seen->widest;
    return GFOLD_OK;
}

static gfold_status launch_again(gfold_kernel *kernel, piece range) {
    gfold_queue *queue = kernel->queue;
    cl_event *event = gfold_queue_next_event(queue);
    if (queue->context->needs_exclusive) {
        gfold_exclusive_begin_shared();
    }
    const cl_int code = enqueue(kernel, range, event);
    if (queue->context->needs_exclusive) {
        gfold_exclusive_end_shared();
    }
    return gfold_queue_enqueued(queue, code, kernel->name, 0);
}

static gfold_status launch(gfold_kernel *kernel, piece range) {
    gfold_context *context = kernel->queue->context;
    bool ran = false;
    if (memcmp(kernel->known_group, range.group, sizeof range.group) != 0 ||
        width_of(context, range) > kernel->known_width) {
        pthread_mutex_lock(&context->compiling);
        const gfold_status status = launch_if_first(kernel, range, &ran);
        pthread_mutex_unlock(&context->compiling);
        GFOLD_CHECK(status);
    }
    return ran ? GFOLD_OK : launch_again(kernel, range);
}

static size_t groups_along(piece range, int dimension) {
    return range.items[dimension] > 0 ? range.items[dimension] / range.group[dimension] : 1;
}

// Waiting for a piece costs nothing beside its own time, and a launch that proves short is never cut again.
static gfold_status launch_in_pieces(gfold_kernel *kernel, piece all, double effort, bool whole) {
    const size_t fewest = GROUPS_PER_UNIT * (size_t)kernel->queue->context->device.info.compute_units;
    const size_t groups = groups_along(all, 0) * groups_along(all, 1) * groups_along(all, 2);
    if (groups <= fewest || (whole && groups_along(all, 2) == 1) ||
        (double)groups * effort <= kernel->short_work) {
        return launch(kernel, all);
    }
    int along = groups_along(all, 1) > groups_along(all, 0) ? 1 : 0;
    along = whole || groups_along(all, 2) > groups_along(all, along) ? 2 : along;
    const size_t slices = groups_along(all, along), slice_groups = groups / slices;
    GFOLD_CHECK(gfold_queue_finish(kernel->queue));
    for (size_t first = 0, count = 0; first < slices; first += count) {
        const double allowed = fmax((double)fewest, kernel->short_work / effort) / (double)slice_groups;
        count = (size_t)fmin(fmax(allowed, 1), (double)(slices - first));
        piece part = all;
        part.offset[along] = first * all.group[along];
        part.items[along] = count * all.group[along];
        const double start = gfold_seconds();
        GFOLD_CHECK(launch(kernel, part));
        GFOLD_CHECK(gfold_queue_finish(kernel->queue));
        const double growth = fmin(PIECE_SECONDS / (gfold_seconds() - start), MOST_GROWTH);
        kernel->short_work = fmax(kernel->short_work, growth * (double)(count * slice_groups) * effort);
    }
    return GFOLD_OK;
}

gfold_status gfold_kernel_launch(gfold_kernel *kernel, gfold_range range, const gfold_argument *arguments) {
    gfold_queue *queue = kernel->queue;
    if (range.items[0] == 0) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_device_check_process());
    if (queue->member != NULL) {
        return gfold_member_launch(queue->member, kernel, range, arguments);
    }
    for (cl_uint index = 0; arguments[index].bytes > 0; index++) {
        GFOLD_REQUIRE(arguments[index].buffer == NULL || arguments[index].buffer->arena == NULL);
        const cl_int code =
            clSetKernelArg(kernel->handle, index, arguments[index].bytes, arguments[index].value);
        if (code != CL_SUCCESS) {
            char action[128];
            snprintf(action, sizeof action, "setting argument %u of %s", index, kernel->name);
            return gfold_context_check(queue->context, code, action);
        }
    }
    const gfold_context *context = queue->context;
    return context->has_watchdog && context->form == GFOLD_KERNELS_GPU
               ? launch_in_pieces(kernel, in_whole_groups(range), fmax(range.effort, 1), range.whole)
               : launch(kernel, in_whole_groups(range));
}
