// Finding OpenCL devices, choosing among them, and opening a context on one.
#ifndef GRIDFOLD_DEVICE_H
#define GRIDFOLD_DEVICE_H

#include <gridfold/observer.h>
#include <gridfold/options.h>

GFOLD_BEGIN_DECLS

typedef enum gfold_device_type {
    GFOLD_DEVICE_GPU = 0,
    GFOLD_DEVICE_CPU = 1
} gfold_device_type;

// Made by the library, which may add fields at the end.
typedef struct gfold_device_info {
    char id[16]; // "gpu:0", "cpu:1": itself a selector; "host" on a host's own queue
    gfold_device_type type;
    char name[256];
    char platform[256];
    char driver[128];
    char pci[16];  // "0000:3b:00.0", or empty if the driver does not say
    char uuid[40]; // 32 hexadecimal digits, or empty
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes;
    int compute_units;
    bool shares_host_memory;
} gfold_device_info;

typedef struct gfold_devices gfold_devices;

// The devices that a selector names (docs/how-to/devices.md), each once; NULL is "auto", and "all" lists the
// machine. Never empty: finding none is GFOLD_ERROR_NO_DEVICE.
GFOLD_API gfold_status gfold_devices_select(const char *selector, const gfold_observer *observer,
                                            gfold_devices **devices);
GFOLD_API size_t gfold_devices_count(const gfold_devices *devices);
GFOLD_API const gfold_device_info *gfold_devices_info(const gfold_devices *devices, size_t index);
GFOLD_API void gfold_devices_destroy(gfold_devices *devices);

typedef enum gfold_kernel_form {
    GFOLD_KERNELS_AUTO = 0, // by the device's type
    GFOLD_KERNELS_CPU = 1,
    GFOLD_KERNELS_GPU = 2
} gfold_kernel_form;

typedef struct gfold_context_options {
    size_t size;
    gfold_kernel_form kernels;
    bool profile;          // time every command; see profile.h
    uint64_t memory_limit; // bytes; 0 is the device's memory, less a reserve for a GPU's driver
} gfold_context_options;

GFOLD_API const gfold_option_table *gfold_context_option_table(void);
GFOLD_API void gfold_context_options_init(gfold_context_options *options, size_t size);

// One device, its compiled kernels and its memory budget. Threads may share a context and the datasets on
// it; a model belongs to one thread at a time.
typedef struct gfold_context gfold_context;

// Opens the one device that `selector` names. `options` may be NULL, here and everywhere.
GFOLD_API gfold_status gfold_context_create(const char *selector, const gfold_context_options *options,
                                            gfold_context **context);
// Opens one device of a selection, which may be destroyed afterwards.
GFOLD_API gfold_status gfold_devices_open(const gfold_devices *devices, size_t index,
                                          const gfold_context_options *options, gfold_context **context);
// Returns the context, which then lasts until one more gfold_context_destroy.
GFOLD_API gfold_context *gfold_context_retain(gfold_context *context);
// Whatever was made on the context keeps it alive.
GFOLD_API void gfold_context_destroy(gfold_context *context);

GFOLD_API const gfold_device_info *gfold_context_device(const gfold_context *context);
// The form in use; never GFOLD_KERNELS_AUTO.
GFOLD_API gfold_kernel_form gfold_context_kernels(const gfold_context *context);

// Sentences on what the context has had to work around so far, such as a library that gives wrong answers on
// this device. They are counted from 0, with NULL after the last, and last as long as the context.
GFOLD_API const char *gfold_context_note(gfold_context *context, size_t index);

typedef struct gfold_context_usage {
    size_t size;
    uint64_t bytes, peak_bytes, limit_bytes;
    double compile_seconds; // builds, and each kernel's first launch
} gfold_context_usage;

GFOLD_API void gfold_context_get_usage(gfold_context *context, gfold_context_usage *usage, size_t size);
// Starts `peak_bytes` again from what is in use now.
GFOLD_API void gfold_context_reset_peak(gfold_context *context);

GFOLD_END_DECLS
#endif
