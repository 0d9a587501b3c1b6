// GRIDFOLD_FAULT breaks the first device that a program opens:
//   open, upload, launch  it fails at that stage; some kernels run first
//   drop:START            kernels whose names start so do not run, and nothing says so
//   refuse:START          such kernels are too large for the device
//   reject:TEXT           programs that hold this text do not compile
#include "core/hash.h"
#include "posed/posed_device/layer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GOOD_LAUNCHES = 100
};

static bool opened;
static cl_context broken;

// What follows `kind`, or NULL if the fault is another.
static const char *fault(const char *kind) {
    const char *given = getenv("GRIDFOLD_FAULT");
    return given != NULL && strncmp(given, kind, strlen(kind)) == 0 ? given + strlen(kind) : NULL;
}

static bool starts_with(const char *name, const char *start) {
    return start != NULL && strncmp(name, start, strlen(start)) == 0;
}

INTERPOSE(cl_context, clCreateContext,
          (const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
           void (*notify)(const char *, const void *, size_t, void *), void *user, cl_int *code)) {
    FIND_REAL(clCreateContext);
    const bool first = !opened;
    opened = true;
    if (first && fault("open") != NULL) {
        *code = CL_DEVICE_NOT_AVAILABLE;
        return NULL;
    }
    cl_context context = real(properties, count, devices, notify, user, code);
    broken = first ? context : broken;
    return context;
}

INTERPOSE(cl_program, clCreateProgramWithSource,
          (cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *code)) {
    FIND_REAL(clCreateProgramWithSource);
    const char *path = getenv("GRIDFOLD_BUILD_LOG");
    FILE *log = path != NULL ? fopen(path, "a") : NULL;
    if (log != NULL) {
        fprintf(log, "%016llx\n", (unsigned long long)gfold_hash_text(0, texts[0]));
        fclose(log);
    }
    if (fault("reject:") != NULL && strstr(texts[0], fault("reject:")) != NULL) {
        return real(context, 1, (const char *[]){"#error rejected"}, NULL, code);
    }
    return real(context, count, texts, lengths, code);
}

bool fault_at_buffer(cl_context context, cl_int *code) {
    const bool fails = context == broken && fault("upload") != NULL;
    *code = fails ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS;
    return fails;
}

bool fault_at_launch(cl_command_queue queue, cl_kernel kernel, cl_int *code) {
    static atomic_int launches;
    cl_context context = NULL;
    char name[256] = "";
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    if (context != broken) {
        return false;
    }
    const bool refused =
        (fault("launch") != NULL && ++launches > GOOD_LAUNCHES) || starts_with(name, fault("refuse:"));
    *code = refused ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
    return refused || starts_with(name, fault("drop:"));
}
