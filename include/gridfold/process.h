// What an OpenCL driver needs of the process that it runs in: room under `ulimit -v` and `ulimit -d`, and a
// sound kernel cache. A driver that lacks either may crash, so a host can have these words ready.
#ifndef GRIDFOLD_PROCESS_H
#define GRIDFOLD_PROCESS_H

#include <gridfold/device.h>

GFOLD_BEGIN_DECLS

// Under such a limit, keeps malloc's arenas and PoCL's threads to a small share of it, unless the environment
// sets their number. That affects the whole process, so the library never does it unasked. Call it before any
// thread starts. Returns the number of threads that PoCL was lowered to, or 0.
GFOLD_API int gfold_process_fit_limits(void);

// Each writes a sentence with the cause and the remedy, or returns false and writes an empty text.
// For a process whose memory is limited.
GFOLD_API bool gfold_process_limit_advice(char *text, size_t size);
// For a device whose driver trusts the files in its kernel cache, as PoCL does.
GFOLD_API bool gfold_process_cache_advice(const gfold_device_info *device, char *text, size_t size);

GFOLD_END_DECLS
#endif
