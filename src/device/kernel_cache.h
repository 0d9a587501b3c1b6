// PoCL's kernel cache. It trusts whatever it finds there, and builds nothing if it cannot write there.
#ifndef GFOLD_DEVICE_KERNEL_CACHE_H
#define GFOLD_DEVICE_KERNEL_CACHE_H

#include <gridfold/opencl.h>
#include <gridfold/process.h>

// Room for gfold_process_cache_advice.
#define GFOLD_CACHE_ADVICE_BYTES 1536

bool gfold_is_pocl(const char *platform);

// Appends why the platform shows no device, if that is for want of its cache.
void gfold_cache_remark(const char *platform, char *remarks, size_t size);

// Whether a fault in the cache shows as this error.
bool gfold_cache_may_cause(cl_int code);

#endif
