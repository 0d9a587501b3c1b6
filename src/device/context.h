// What the layers above need to know of a context.
#ifndef GFOLD_DEVICE_CONTEXT_H
#define GFOLD_DEVICE_CONTEXT_H

#include <gridfold/opencl.h>

// Returns `context`; gfold_context_destroy lets go of it.
gfold_context *gfold_context_retain(gfold_context *context);

// For a library that caches programs, and so would keep the OpenCL context alive: `forget` runs at the end.
void gfold_context_at_release(gfold_context *context, void (*forget)(void));

// VECTOR_WIDTH in kernels: 4, 8 or 16 in the CPU form, 1 in the GPU form.
int gfold_context_vector_width(const gfold_context *context);

// Lets tests try the widths of other processors. Call it before anything is made on the context.
void gfold_context_set_vector_width(gfold_context *context, int width);

// The bytes that can still be allocated.
size_t gfold_context_available(gfold_context *context);

// Checks a plan before anything is allocated; the error gives the size needed. `what` is "this fit" or such.
gfold_status gfold_context_afford(gfold_context *context, size_t bytes, const char *what);

// Charges the budget for memory that a library such as VkFFT allocates, and gives it back.
gfold_status gfold_context_charge(gfold_context *context, size_t bytes, const char *what);
void gfold_context_refund(gfold_context *context, size_t bytes);

// True for the first matrix product of each kind, below 32, for which CLBlast may compile kernels.
bool gfold_context_first_product(gfold_context *context, unsigned kind);

// Refuses to mix contexts; `what` is "the model and the data" or such.
gfold_status gfold_context_match(const gfold_context *first, const gfold_context *second, const char *what);

// Turns an OpenCL error code into a status, with a message that names it, the action and the device.
gfold_status gfold_context_check(const gfold_context *context, cl_int code, const char *action);

#endif
