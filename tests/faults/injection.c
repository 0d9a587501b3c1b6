#include "faults/injection.h"

#include <errno.h>
#include <gridfold/opencl.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_long calls_left, blocks, handles;
static const char *_Atomic failed;

void injection_arm(long call) {
    failed = NULL;
    calls_left = call;
}

const char *injection_disarm(void) {
    calls_left = 0;
    return failed;
}

long injection_live_blocks(void) {
    return blocks;
}

long injection_live_handles(void) {
    return handles;
}

static bool fails(const char *function) {
    const bool now = atomic_fetch_sub(&calls_left, 1) == 1;
    if (now) {
        failed = function;
        errno = ENOMEM;
    }
    return now;
}

// CMakeLists.txt reads the functions' names from the lines below that start with WRAP.
#define WRAP(name, type, parameters)                                                                         \
    type real_##name parameters __asm__("__real_" #name);                                                    \
    type wrapped_##name parameters __asm__("__wrap_" #name);                                                 \
    type wrapped_##name parameters

#define WRAP_ALLOCATION(name, parameters, arguments)                                                         \
    WRAP(name, void *, parameters) {                                                                         \
        void *block = fails(#name) ? NULL : real_##name arguments;                                           \
        blocks += block != NULL;                                                                             \
        return block;                                                                                        \
    }

// `acquired` is the number of handles that a success gives the caller.
#define WRAP_CALL(name, acquired, parameters, arguments)                                                     \
    WRAP(name, cl_int, parameters) {                                                                         \
        const cl_int code = fails(#name) ? CL_OUT_OF_RESOURCES : real_##name arguments;                      \
        handles += code == CL_SUCCESS && (acquired);                                                         \
        return code;                                                                                         \
    }

#define WRAP_CREATE(name, type, parameters, arguments)                                                       \
    WRAP(name, type, parameters) {                                                                           \
        if (fails(#name)) {                                                                                  \
            *code = CL_OUT_OF_HOST_MEMORY;                                                                   \
            return NULL;                                                                                     \
        }                                                                                                    \
        handles++;                                                                                           \
        return real_##name arguments;                                                                        \
    }

// Nothing can be done about a release that fails, so these only count.
#define WRAP_RELEASE(name, type)                                                                             \
    WRAP(name, cl_int, (type handle)) {                                                                      \
        handles--;                                                                                           \
        return real_##name(handle);                                                                          \
    }

#define QUERY size_t size, void *value, size_t *needed
#define EVENTS cl_uint waits, const cl_event *list, cl_event *event

// clang-format off
WRAP_ALLOCATION(malloc, (size_t bytes), (bytes))
WRAP_ALLOCATION(calloc, (size_t count, size_t width), (count, width))
WRAP_ALLOCATION(strdup, (const char *text), (text))

WRAP_CALL(clGetPlatformIDs, 0, (cl_uint room, cl_platform_id *ids, cl_uint *count), (room, ids, count))
WRAP_CALL(clGetPlatformInfo, 0, (cl_platform_id id, cl_uint name, QUERY), (id, name, size, value, needed))
WRAP_CALL(clGetDeviceIDs, 0, (cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *ids, cl_uint *count),
          (id, type, room, ids, count))
WRAP_CALL(clGetDeviceInfo, 0, (cl_device_id id, cl_uint name, QUERY), (id, name, size, value, needed))
WRAP_CALL(clGetCommandQueueInfo, 0, (cl_command_queue queue, cl_uint name, QUERY), (queue, name, size, value, needed))
WRAP_CALL(clGetMemObjectInfo, 0, (cl_mem memory, cl_uint name, QUERY), (memory, name, size, value, needed))
WRAP_CALL(clGetEventProfilingInfo, 0, (cl_event event, cl_uint name, QUERY), (event, name, size, value, needed))
WRAP_CALL(clGetKernelWorkGroupInfo, 0, (cl_kernel kernel, cl_device_id id, cl_uint name, QUERY),
          (kernel, id, name, size, value, needed))
WRAP_CALL(clRetainContext, 1, (cl_context context), (context))
WRAP_CALL(clRetainCommandQueue, 1, (cl_command_queue queue), (queue))
WRAP_CALL(clBuildProgram, 0, (cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                              void (*notify)(cl_program, void *), void *user),
          (program, count, ids, options, notify, user))
WRAP_CALL(clSetKernelArg, 0, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
          (kernel, index, size, value))
WRAP_CALL(clEnqueueNDRangeKernel, event, (cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset,
                                          const size_t *items, const size_t *group, EVENTS),
          (queue, kernel, rank, offset, items, group, waits, list, event))
WRAP_CALL(clEnqueueReadBuffer, event,
          (cl_command_queue queue, cl_mem memory, cl_bool blocks_host, size_t at, size_t bytes, void *host, EVENTS),
          (queue, memory, blocks_host, at, bytes, host, waits, list, event))
WRAP_CALL(clEnqueueWriteBuffer, event,
          (cl_command_queue queue, cl_mem memory, cl_bool blocks_host, size_t at, size_t bytes, const void *host, EVENTS),
          (queue, memory, blocks_host, at, bytes, host, waits, list, event))
WRAP_CALL(clEnqueueFillBuffer, event,
          (cl_command_queue queue, cl_mem memory, const void *pattern, size_t width, size_t at, size_t bytes, EVENTS),
          (queue, memory, pattern, width, at, bytes, waits, list, event))
WRAP_CALL(clEnqueueMarkerWithWaitList, event, (cl_command_queue queue, EVENTS), (queue, waits, list, event))
WRAP_CALL(clFlush, 0, (cl_command_queue queue), (queue))

WRAP_CREATE(clCreateContext, cl_context, (const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
                                          void (*notify)(const char *, const void *, size_t, void *), void *user,
                                          cl_int *code),
            (properties, count, ids, notify, user, code))
WRAP_CREATE(clCreateCommandQueue, cl_command_queue,
            (cl_context context, cl_device_id id, cl_command_queue_properties properties, cl_int *code),
            (context, id, properties, code))
WRAP_CREATE(clCreateBuffer, cl_mem, (cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *code),
            (context, flags, bytes, host, code))
WRAP_CREATE(clCreateProgramWithSource, cl_program,
            (cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *code),
            (context, count, texts, lengths, code))
WRAP_CREATE(clCreateKernel, cl_kernel, (cl_program program, const char *name, cl_int *code), (program, name, code))

WRAP_RELEASE(clReleaseContext, cl_context)
WRAP_RELEASE(clReleaseCommandQueue, cl_command_queue)
WRAP_RELEASE(clReleaseMemObject, cl_mem)
WRAP_RELEASE(clReleaseProgram, cl_program)
WRAP_RELEASE(clReleaseKernel, cl_kernel)
WRAP_RELEASE(clReleaseEvent, cl_event)
// clang-format on

// As on a device that has failed, the commands are over when the error arrives.
WRAP(clFinish, cl_int, (cl_command_queue queue)) {
    const cl_int code = real_clFinish(queue);
    return fails("clFinish") ? CL_OUT_OF_RESOURCES : code;
}

WRAP(clWaitForEvents, cl_int, (cl_uint count, const cl_event *events)) {
    const cl_int code = real_clWaitForEvents(count, events);
    return fails("clWaitForEvents") ? CL_OUT_OF_RESOURCES : code;
}

WRAP(realloc, void *, (void *block, size_t bytes)) {
    const bool first = block == NULL;
    void *moved = fails("realloc") ? NULL : real_realloc(block, bytes);
    blocks += first && moved != NULL;
    return moved;
}

WRAP(free, void, (void *block)) {
    blocks -= block != NULL;
    real_free(block);
}

WRAP(pthread_create, int,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*start)(void *), void *user)) {
    return fails("pthread_create") ? EAGAIN : real_pthread_create(thread, attributes, start, user);
}
