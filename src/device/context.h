// What the layers above need to know of a context.
#ifndef GFOLD_DEVICE_CONTEXT_H
#define GFOLD_DEVICE_CONTEXT_H

#include <gridfold/opencl.h>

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

// Gives the thing that the context keeps under `key`, a checksum of what it is for. The first caller makes it
// while others wait; a failure keeps nothing. `destroy`, if any, is called when the context ends, so the
// thing must not retain the context.
typedef gfold_status gfold_cache_maker(void *arguments, void **thing);
gfold_status gfold_context_cached(gfold_context *context, uint64_t key, gfold_cache_maker *make,
                                  void *arguments, void (*destroy)(void *), void **thing);

// Adds to what gfold_context_note gives, unless the same words are there.
gfold_status gfold_context_add_note(gfold_context *context, const char *format, ...) GFOLD_PRINTF(2);

// Refuses to mix contexts; `what` is "the model and the data" or such.
gfold_status gfold_context_match(const gfold_context *first, const gfold_context *second, const char *what);

// Turns an OpenCL error code into a status, with a message that names it, the action and the device.
gfold_status gfold_context_check(const gfold_context *context, cl_int code, const char *action);
// The same for a library's first launch on buffers that have all been written, and so allocated. There
// CL_OUT_OF_RESOURCES means that its kernel is too large for the device, which fewer jobs would not cure.
gfold_status gfold_context_check_first_launch(const gfold_context *context, cl_int code, const char *action);

#endif
