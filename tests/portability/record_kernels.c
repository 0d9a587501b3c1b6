// Preloaded into a program, writes what it asks of OpenCL to the folder GRIDFOLD_RECORD: each program as
// HASH.cl, with its build options in the first line, and an empty NAME.launched for each kernel that ran.
#include "core/hash.h"
#include "support/interpose.h"

#include <gridfold/opencl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *create(const char *name, const char *extension) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", getenv("GRIDFOLD_RECORD"), name, extension);
    FILE *file = fopen(path, "w");
    if (file == NULL) {
        perror(path);
        abort();
    }
    return file;
}

static void record_program(cl_program program, const char *options) {
    size_t bytes = 0;
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &bytes);
    char *source = calloc(bytes + 1, 1);
    if (source == NULL || clGetProgramInfo(program, CL_PROGRAM_SOURCE, bytes, source, NULL) != CL_SUCCESS) {
        abort();
    }
    char name[32];
    snprintf(name, sizeof name, "%016llx",
             (unsigned long long)gfold_hash_text(gfold_hash_text(0, source), options));
    FILE *file = create(name, "cl");
    fprintf(file, "// %s\n%s", options, source);
    fclose(file);
    free(source);
}

INTERPOSE(cl_int, clBuildProgram,
          (cl_program program, cl_uint num_devices, const cl_device_id *device_list, const char *options,
           void (*pfn_notify)(cl_program, void *), void *user_data)) {
    FIND_REAL(clBuildProgram);
    // Only gridfold's programs have this option. CLBlast and VkFFT write theirs for the device at hand.
    if (options != NULL && strstr(options, "-DCPU_FORM=") != NULL) {
        record_program(program, options);
    }
    return real(program, num_devices, device_list, options, pfn_notify, user_data);
}

INTERPOSE(cl_int, clEnqueueNDRangeKernel,
          (cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
           const size_t *global_work_offset, const size_t *global_work_size, const size_t *local_work_size,
           cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event)) {
    FIND_REAL(clEnqueueNDRangeKernel);
    char name[256] = "";
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
    fclose(create(name, "launched"));
    return real(command_queue, kernel, work_dim, global_work_offset, global_work_size, local_work_size,
                num_events_in_wait_list, event_wait_list, event);
}
