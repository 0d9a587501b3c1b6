// Kernels: built from the embedded sources when first asked for, and launched through one function.
#ifndef GFOLD_DEVICE_KERNEL_H
#define GFOLD_DEVICE_KERNEL_H

#include "device/buffer.h"
#include "device/sources.h"

typedef struct gfold_kernel gfold_kernel;

// `file` is a path under cl/, such as "compute/fft.cl"; `defines` is "" or "-DNAME=INTEGER ...". Each pair
// is built once per context, with VECTOR_WIDTH, CPU_FORM (1 or 0) and GROUP_LIMIT defined too. The queue
// owns the kernel; asking again is a short search.
gfold_status gfold_kernel_get(gfold_queue *queue, const char *file, const char *defines, const char *name,
                              gfold_kernel **kernel);

// The same for a file followed by a caller's own source, which the compiler's log calls `own.name`. If the
// two do not compile, that is the caller's fault: GFOLD_ERROR_ARGUMENT.
gfold_status gfold_kernel_get_with(gfold_queue *queue, const char *file, gfold_source own, const char *name,
                                   gfold_kernel **kernel);

// The largest work-group that this kernel may use: a power of two, at most GROUP_LIMIT, itself at most 256.
size_t gfold_kernel_group_limit(const gfold_kernel *kernel);

// Work-items and work-group in up to three dimensions; unused ones are 0. `items` is rounded up to whole
// groups, so kernels check their bounds. A launch with items[0] == 0 does nothing.
//
// A GPU's watchdog kills a long launch, so one that is not known to be short runs in timed pieces, which the
// kernel sees only as a global offset.
typedef struct gfold_range {
    size_t items[3];
    size_t group[3];
    double effort; // in proportion to an item's work, where that differs between a kernel's launches; else 0
    bool whole; // the kernel shares out its work by the size of the launch, so only its third dimension can
                // be cut
} gfold_range;

// One dimension, with a group size that suits element-wise work.
gfold_range gfold_range_of(const gfold_kernel *kernel, size_t items);

typedef struct gfold_argument {
    size_t bytes;
    const void *value;
    const gfold_buffer *buffer; // if it is one
} gfold_argument;

#define GFOLD_BUFFER(buffer) ((gfold_argument){sizeof(cl_mem), &(buffer).memory, &(buffer)})
#define GFOLD_INT(value) ((gfold_argument){sizeof(cl_int), &(cl_int){(cl_int)(value)}, NULL})
#define GFOLD_UINT(value) ((gfold_argument){sizeof(cl_uint), &(cl_uint){(cl_uint)(value)}, NULL})
#define GFOLD_ULONG(value) ((gfold_argument){sizeof(cl_ulong), &(cl_ulong){(cl_ulong)(value)}, NULL})
#define GFOLD_FLOAT(value) ((gfold_argument){sizeof(cl_float), &(cl_float){(cl_float)(value)}, NULL})
#define GFOLD_STRUCT(variable) ((gfold_argument){sizeof(variable), &(variable), NULL})

// Enqueues on the kernel's queue and does not wait. `arguments` ends with one of 0 bytes.
gfold_status gfold_kernel_launch(gfold_kernel *kernel, gfold_range range, const gfold_argument *arguments);

// GFOLD_LAUNCH(scale, gfold_range_of(scale, count), GFOLD_BUFFER(image), GFOLD_FLOAT(2), GFOLD_INT(count))
#define GFOLD_LAUNCH(kernel, range, ...)                                                                     \
    gfold_kernel_launch((kernel), (range), (const gfold_argument[]){__VA_ARGS__, {0}})

#endif
