// A batch: several fits on one device, whose like launches are made as one.
//
// Each fit runs its usual code in its own thread, on a queue that only records its commands. Once they all
// wait for results, a round merges what they have recorded and runs it. A work-group serves one fit and sees
// only that fit's arguments, so no result depends on the others.
#ifndef GFOLD_DEVICE_BATCH_BATCH_H
#define GFOLD_DEVICE_BATCH_BATCH_H

#include "device/queue.h"

#define GFOLD_BATCH_MOST_MEMBERS 128

typedef struct gfold_batch gfold_batch;

// The device memory of a batch whose fits each hold `fit_bytes`.
size_t gfold_batch_bytes(size_t members, size_t fit_bytes);
// How many such fits leave the context room for its other work; at least 1.
size_t gfold_batch_affordable(gfold_context *context, size_t fit_bytes);

// For a context in the GPU form.
gfold_status gfold_batch_create(gfold_context *context, size_t members, size_t fit_bytes,
                                gfold_batch **batch);
// After the members' queues.
void gfold_batch_destroy(gfold_batch *batch);

// The queue of one member, counted from 0. It cannot call a library.
gfold_status gfold_batch_queue_create(gfold_batch *batch, size_t member, gfold_queue **queue);

// For a device that ran short after all: the memory set aside for the fits is freed once they have left it.
void gfold_batch_free_memory(gfold_batch *batch);

// Rounds do not wait for a member that is absent, as when it waits for a task. Any other queue, or NULL, is
// left alone.
void gfold_batch_set_absent(gfold_queue *queue, bool absent);

#endif
