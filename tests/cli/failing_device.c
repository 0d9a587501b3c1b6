// Preloaded into the command, to break the first device that it opens. GRIDFOLD_FAULT says where: "open",
// "upload", or "launch", which lets some kernels run first.
#include "support/interpose.h"

#include <gridfold/opencl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    GOOD_LAUNCHES = 100
};

static bool opened;
static cl_context broken;

static bool fails_at(const char *stage) {
    const char *given = getenv("GRIDFOLD_FAULT");
    return given != NULL && strcmp(given, stage) == 0;
}

INTERPOSE(cl_context, clCreateContext,
          (const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
           void (*notify)(const char *, const void *, size_t, void *), void *user, cl_int *code)) {
    FIND_REAL(clCreateContext);
    const bool first = !opened;
    opened = true;
    if (first && fails_at("open")) {
        *code = CL_DEVICE_NOT_AVAILABLE;
        return NULL;
    }
    cl_context context = real(properties, count, devices, notify, user, code);
    broken = first ? context : broken;
    return context;
}

INTERPOSE(cl_mem, clCreateBuffer,
          (cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *code)) {
    FIND_REAL(clCreateBuffer);
    if (context == broken && fails_at("upload")) {
        *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    return real(context, flags, bytes, host, code);
}

INTERPOSE(cl_int, clEnqueueNDRangeKernel,
          (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
           const size_t *items, const size_t *group, cl_uint waits, const cl_event *wait_list,
           cl_event *event)) {
    FIND_REAL(clEnqueueNDRangeKernel);
    static atomic_int launches;
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (context == broken && fails_at("launch") && ++launches > GOOD_LAUNCHES) {
        return CL_OUT_OF_RESOURCES;
    }
    return real(queue, kernel, dimensions, offset, items, group, waits, wait_list, event);
}
