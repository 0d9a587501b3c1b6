// A machine's devices. Arranging and selecting them are pure functions.
#ifndef GFOLD_DEVICE_INVENTORY_H
#define GFOLD_DEVICE_INVENTORY_H

#include <gridfold/opencl.h>

#define GFOLD_MAX_DEVICES 64

typedef struct gfold_device {
    gfold_device_info info;
    cl_platform_id platform;
    cl_device_id handle;
    int order; // in which it was found
} gfold_device;

struct gfold_devices {
    size_t count;
    gfold_device devices[GFOLD_MAX_DEVICES];
    char remarks[1024];     // what may explain a missing device, as lines for an error message
    char unregistered[512]; // more such lines, which deserve a warning even when a device is found
};

// Fills in the rest of a device from its handle, all but the id. Fails for one that cannot build kernels.
gfold_status gfold_device_describe(gfold_device *described);

// True of every GPU, unless its driver says that it lets a launch run for ever.
bool gfold_device_has_watchdog(const gfold_device *device);

// Appends the remedy for each driver that could be loaded, but that the loader does not list.
void gfold_find_unregistered_drivers(char *lines, size_t size);

// Keeps one entry for a GPU that several platforms show, sorts, and gives the ids.
void gfold_inventory_arrange(gfold_devices *inventory);

gfold_status gfold_inventory_select(const gfold_devices *inventory, const char *selector,
                                    const gfold_observer *observer, gfold_devices *selection);

// Fails in a child forked after OpenCL was first used, where the driver's threads are gone and calls hang.
gfold_status gfold_device_check_process(void);
bool gfold_device_forked(void);

// "CL_OUT_OF_RESOURCES", and so on.
const char *gfold_device_error_name(cl_int code);

#endif
