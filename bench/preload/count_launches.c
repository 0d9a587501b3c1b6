// A library to preload, which prints how many kernels a program launched, those of VkFFT and CLBlast
// included.
#include "support/interpose.h"
#include <gridfold/opencl.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_long launches;

INTERPOSE(cl_int, clEnqueueNDRangeKernel,
          (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
           const size_t *items, const size_t *group, cl_uint waits, const cl_event *list, cl_event *event)) {
    FIND_REAL(clEnqueueNDRangeKernel);
    launches++;
    return real(queue, kernel, dimensions, offset, items, group, waits, list, event);
}

__attribute__((destructor)) static void report(void) {
    if (launches > 0) {
        printf("{\"launches\": %ld}\n", (long)launches);
    }
}
