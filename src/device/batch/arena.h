// One OpenCL buffer that holds the buffers of all the fits in a batch, since a launch can reach only the
// buffers that are its arguments.
#ifndef GFOLD_DEVICE_BATCH_ARENA_H
#define GFOLD_DEVICE_BATCH_ARENA_H

#include "device/buffer.h"

// Each member has a region of its own, because the commands of two members run in no particular order.
gfold_status gfold_arena_create(gfold_queue *queue, size_t regions, size_t region_bytes, gfold_arena **arena);
// The buffers in it keep it alive.
void gfold_arena_destroy(gfold_arena *arena);

// False if the region has no room.
bool gfold_arena_take(gfold_arena *arena, size_t region, size_t bytes, gfold_buffer *buffer);
void gfold_arena_give_back(const gfold_buffer *buffer);

// The size of a region that will usually hold a fit's buffers, with the gaps between them.
size_t gfold_arena_region_bytes(size_t fit_bytes);

#endif
