// Staying within `ulimit -v` and `ulimit -d`. Drivers abort when an allocation fails, so whatever enters one
// first makes sure of room for it. Without a limit, everything here allows all.
#ifndef GFOLD_DEVICE_LIMITS_H
#define GFOLD_DEVICE_LIMITS_H

#include <gridfold/process.h>

// Before the loader is asked for platforms, and before one of them is asked for devices.
gfold_status gfold_limits_allow_loading(void);
gfold_status gfold_limits_allow_platform(const char *name);
// Appends a line on the limit, to explain a missing device.
void gfold_limits_remark(char *remarks, size_t size);

// Before a build, or a launch that may compile.
gfold_status gfold_limits_allow_compiling(void);
// Before a call in which CLBlast or VkFFT compiles.
gfold_status gfold_limits_allow_library(const gfold_device_info *device);
// Before LAPACK, unless a buffer has been allowed, which leaves more room than this.
gfold_status gfold_limits_allow_lapack(void);

// Whether the device's buffers count against a limit. They must then be allocated as they are created.
bool gfold_limits_bind(const gfold_device_info *device);
// The bytes that its buffers may still take.
size_t gfold_limits_available(const gfold_device_info *device);
gfold_status gfold_limits_afford(const gfold_device_info *device, size_t bytes, const char *what);
// How many jobs there is room for, each with a thread and with these buffers; at least 1.
size_t gfold_limits_jobs(const gfold_device_info *device, size_t buffer_bytes, size_t stack_bytes);

#endif
