// Measures the bytes a second that a device reads and writes in a = a + b + c, and prints them as JSON.
//
//     bench_bandwidth DEVICE BYTES
//
// The three arrays take BYTES together, which decides how much of them a cache can hold.
#include "core/progress.h"
#include "device/buffer.h"
#include <stdio.h>
#include <stdlib.h>

enum {
    TRIALS = 30,
    CPU_RUN = 4096, // float4s that a work-item streams through
    GPU_GROUP = 64
};

static const char *const SOURCE = "__kernel void add(__global float4 *a, uint count, uint run) {\n"
                                  "    __global const float4 *b = a + count, *c = b + count;\n"
                                  "    const size_t first = get_global_id(0) * run;\n"
                                  "    for (size_t i = first; i < first + run; i++) a[i] += b[i] + c[i];\n"
                                  "}\n";

typedef struct trial {
    gfold_context *context;
    gfold_buffer arrays;
    cl_uint count;
    double best;
} trial;

static gfold_status measure(cl_command_queue queue, void *arguments) {
    trial *work = arguments;
    const bool cpu = gfold_context_kernels(work->context) == GFOLD_KERNELS_CPU;
    const cl_uint run = cpu ? CPU_RUN : 1;
    const size_t items = work->count / run;
    const size_t group = cpu ? 1 : GPU_GROUP;
    cl_program program = clCreateProgramWithSource(gfold_context_cl_context(work->context), 1,
                                                   (const char *[]){SOURCE}, NULL, NULL);
    cl_int code = clBuildProgram(program, 0, NULL, "-w", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "add", NULL);
    code |= clSetKernelArg(kernel, 0, sizeof(cl_mem), &work->arrays.memory);
    code |= clSetKernelArg(kernel, 1, sizeof work->count, &work->count);
    code |= clSetKernelArg(kernel, 2, sizeof run, &run);
    for (int repeat = 0; repeat < TRIALS && code == CL_SUCCESS; repeat++) {
        const double start = gfold_seconds();
        code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
        code |= clFinish(queue);
        const double rate = 4.0 * sizeof(cl_float4) * work->count / (gfold_seconds() - start);
        work->best = rate > work->best ? rate : work->best;
    }
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    return gfold_context_check(work->context, code, "measuring bandwidth");
}

int main(int argc, char **argv) {
    gfold_status status = GFOLD_OK;
    gfold_queue *queue = NULL;
    trial work = {0};
    GFOLD_TRY(argc == 3 ? GFOLD_OK : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "usage: bench_bandwidth DEVICE BYTES"));
    work.count = (cl_uint)((strtoull(argv[2], NULL, 10) / (3 * sizeof(cl_float4) * CPU_RUN) + 1) * CPU_RUN);
    GFOLD_TRY(gfold_context_create(argv[1], NULL, &work.context));
    GFOLD_TRY(gfold_queue_create(work.context, &queue));
    GFOLD_TRY(
        gfold_buffer_upload(queue, NULL, 3 * sizeof(cl_float4) * work.count, "the arrays", &work.arrays));
    GFOLD_TRY(gfold_queue_call(queue, "add", false, measure, &work));
    printf("{\"bytes_per_second\": %.6g}\n", work.best);
done:
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_buffer_release(&work.arrays);
    gfold_queue_destroy(queue);
    gfold_context_destroy(work.context);
    return status != GFOLD_OK;
}
