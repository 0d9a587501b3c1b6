// An in-order command queue with its own kernel objects, used by one thread at a time.
#ifndef GFOLD_DEVICE_QUEUE_H
#define GFOLD_DEVICE_QUEUE_H

#include "device/context.h"

typedef struct gfold_queue gfold_queue;

// For a call from outside the library: the host's queue if it gave one, else a new one. Retains the context.
gfold_status gfold_queue_create(gfold_context *context, gfold_queue **queue);
// For a worker of a search: always a new one.
gfold_status gfold_queue_create_private(gfold_context *context, gfold_queue **queue);
// Returns `queue`; gfold_queue_destroy lets go of it.
gfold_queue *gfold_queue_retain(gfold_queue *queue);
// The last owner waits for its commands.
void gfold_queue_destroy(gfold_queue *queue);

gfold_context *gfold_queue_context(const gfold_queue *queue);
// Whether it belongs to a batch (device/batch/batch.h).
bool gfold_queue_is_batched(const gfold_queue *queue);
// gfold_context_afford, for work whose memory a batch may have set aside already.
gfold_status gfold_queue_afford(gfold_queue *queue, size_t bytes, const char *what);

gfold_status gfold_queue_finish(gfold_queue *queue);
// Waits as well as it can and reports nothing, for a path that already has an error.
void gfold_queue_settle(gfold_queue *queue);

// Runs a call into CLBlast or VkFFT that enqueues on the OpenCL queue, so that the profile shows it under
// `name`, a literal. With `compiles` it counts as compilation, and no two such calls overlap in a process.
typedef gfold_status gfold_library_call(cl_command_queue queue, void *arguments);
gfold_status gfold_queue_call(gfold_queue *queue, const char *name, bool compiles, gfold_library_call *call,
                              void *arguments);

#endif
