// Device memory, counted against the context's budget.
#ifndef GFOLD_DEVICE_BUFFER_H
#define GFOLD_DEVICE_BUFFER_H

#include "core/large_array.h"
#include "device/queue.h"

typedef struct gfold_arena gfold_arena;

// Held by value. A zeroed one is empty: it may be released, and a kernel receives it as NULL.
typedef struct gfold_buffer {
    cl_mem memory;
    size_t bytes;
    gfold_context *context;
    gfold_arena
        *arena; // for one made in a batch, which is a part of `memory` and for that queue's kernels alone
    size_t offset;
} gfold_buffer;

// The contents are undefined; 0 bytes gives an empty buffer. `what` names it in an error: "the image".
gfold_status gfold_buffer_create(gfold_queue *queue, size_t bytes, const char *what, gfold_buffer *buffer);
// Creates and fills one, with zeros if `host` is NULL. Outside a batch, other queues may read it at once.
gfold_status gfold_buffer_upload(gfold_queue *queue, const void *host, size_t bytes, const char *what,
                                 gfold_buffer *buffer);
// The same from the start of an array, which it takes over, even on failure. A CPU then works on an array in
// a file where it lies, and `*array` stays valid for as long as the buffer; otherwise it is left empty.
gfold_status gfold_buffer_take(gfold_queue *queue, gfold_large_array *array, size_t bytes, const char *what,
                               gfold_buffer *buffer);
// Leaves it empty.
void gfold_buffer_release(gfold_buffer *buffer);

// Offsets and sizes are in bytes. These two may wait for the queue, and are then done with `host`.
gfold_status gfold_buffer_write(gfold_queue *queue, const gfold_buffer *buffer, size_t offset, size_t bytes,
                                const void *host);
gfold_status gfold_buffer_read(gfold_queue *queue, const gfold_buffer *buffer, size_t offset, size_t bytes,
                               void *host);

// These three do not wait. Leave `host` alone until the queue has finished, even after a failure.
gfold_status gfold_buffer_start_write(gfold_queue *queue, const gfold_buffer *buffer, size_t bytes,
                                      const void *host);
gfold_status gfold_buffer_start_read(gfold_queue *queue, const gfold_buffer *buffer, size_t bytes,
                                     void *host);
gfold_status gfold_buffer_zero(gfold_queue *queue, const gfold_buffer *buffer);

// One buffer for the commands of a queue to use in turn. It grows as needed, and is held until released.
gfold_status gfold_queue_scratch(gfold_queue *queue, size_t bytes, const char *what, cl_mem *memory);
void gfold_queue_release_scratch(gfold_queue *queue);

// Copies all of `from` into `to`, of the same size on another context, through a bounded host buffer.
gfold_status gfold_buffer_transfer(gfold_queue *from_queue, const gfold_buffer *from, gfold_queue *to_queue,
                                   const gfold_buffer *to);

// Refuses a host program's buffer that is on another context or has fewer than `bytes`.
gfold_status gfold_buffer_check_foreign(const gfold_context *context, cl_mem memory, size_t bytes);

#endif
