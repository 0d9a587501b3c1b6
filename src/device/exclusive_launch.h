// A workaround for PoCL before 7. It keeps one process-wide list of loaded kernels, with a new entry whenever
// a kernel is launched wider than before, but a launch that ends releases the newest entry and not its own.
// If the two overlap, it aborts. So on that driver such a launch runs alone in the process.
#ifndef GFOLD_DEVICE_EXCLUSIVE_LAUNCH_H
#define GFOLD_DEVICE_EXCLUSIVE_LAUNCH_H

#include "device/queue.h"

bool gfold_exclusive_needed(const gfold_device_info *device);

// Every queue of such a device is a member for as long as it may hold commands.
void gfold_exclusive_join(gfold_queue *queue);
void gfold_exclusive_leave(gfold_queue *queue);

// Around the enqueueing of any other launch.
void gfold_exclusive_begin_shared(void);
void gfold_exclusive_end_shared(void);

// Waits until no member has anything to run, and holds them back until the end, which must follow even a
// failure.
cl_int gfold_exclusive_begin_alone(void);
void gfold_exclusive_end_alone(void);

#endif
