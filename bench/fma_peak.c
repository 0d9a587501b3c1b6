// Measures a device's peak rate of single-precision multiply-adds and prints it, in operations a second, as
// JSON.
//
//     bench_fma_peak DEVICE
#include "core/progress.h"
#include "device/context.h"
#include <stdio.h>

#define CHAINS 12
#define ROUNDS 20000
#define TRIALS 20

// Independent chains, enough to hide the latency of two pipelines.
static const char *const SOURCE =
    "__kernel void chains(float factor, __global TYPE *out) {\n"
    "    TYPE x[CHAINS], sum = 0.0f;\n"
    "    _Pragma(\"unroll\") for (int k = 0; k < CHAINS; k++) x[k] = out[k];\n"
    "    for (int round = 0; round < ROUNDS; round++)\n"
    "        _Pragma(\"unroll\") for (int k = 0; k < CHAINS; k++) x[k] = x[k] * factor + factor;\n"
    "    _Pragma(\"unroll\") for (int k = 0; k < CHAINS; k++) sum += x[k];\n"
    "    out[CHAINS + get_global_id(0)] = sum;\n"
    "}\n";

// The best of several trials; 0 if OpenCL fails. The process ends at once, and that releases the objects.
static double measure(gfold_context *context) {
    const int width = gfold_context_vector_width(context);
    const size_t group = width == 1 ? 128 : 1;
    const size_t items = (size_t)gfold_context_device(context)->compute_units * (width == 1 ? 2048 : 64);
    char flags[128];
    snprintf(flags, sizeof flags, "-w -DCHAINS=%d -DROUNDS=%d -DTYPE=float%.0d", CHAINS, ROUNDS,
             width == 1 ? 0 : width);

    cl_context handle = gfold_context_cl_context(context);
    cl_device_id device = gfold_context_cl_device(context);
    cl_command_queue queue = clCreateCommandQueue(handle, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(handle, 1, (const char *[]){SOURCE}, NULL, NULL);
    const size_t bytes = (CHAINS + items) * (size_t)width * sizeof(float);
    cl_mem out = clCreateBuffer(handle, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    const cl_float factor = 0.5F;
    cl_int code = clBuildProgram(program, 1, &device, flags, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "chains", NULL);
    code |= clEnqueueFillBuffer(queue, out, &factor, sizeof factor, 0, bytes, 0, NULL, NULL);
    code |= clSetKernelArg(kernel, 0, sizeof factor, &factor);
    code |= clSetKernelArg(kernel, 1, sizeof(cl_mem), &out);

    double best = 0;
    for (int trial = 0; trial < TRIALS && code == CL_SUCCESS; trial++) {
        const double start = gfold_seconds();
        code =
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL) | clFinish(queue);
        const double rate = (double)items * width * CHAINS * ROUNDS / (gfold_seconds() - start);
        best = rate > best ? rate : best;
    }
    return code == CL_SUCCESS ? best : 0;
}

int main(int argc, char **argv) {
    gfold_context *context = NULL;
    if (gfold_context_create(argc > 1 ? argv[1] : NULL, NULL, &context) != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
        return 1;
    }
    const double rate = measure(context);
    gfold_context_destroy(context);
    printf("{\"multiply_adds\": %.6g}\n", rate);
    return rate == 0;
}
