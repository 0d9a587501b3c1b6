// The commands that a member of a batch has given since its last round.
#ifndef GFOLD_DEVICE_BATCH_RECORDING_H
#define GFOLD_DEVICE_BATCH_RECORDING_H

#include "device/kernel.h"

#define GFOLD_RECORDING_MOST_BUFFERS 32

// The bytes that a transfer brings to the device, or the place for those that it fetches.
typedef struct gfold_payload {
    const void *from;
    void *to;
    size_t bytes;
} gfold_payload;

typedef struct gfold_command {
    gfold_kernel *kernel;
    gfold_range range;
    uint64_t kind; // a checksum of what commands must share to be merged
    size_t buffer_count;
    cl_mem buffers[GFOLD_RECORDING_MOST_BUFFERS];
    size_t row, row_bytes; // in the recording's rows, where a payload for the device follows it
    gfold_payload fetch;
    size_t fetched_at; // in the round's table
} gfold_command;

// It starts as zeros, but for its limit.
typedef struct gfold_recording {
    size_t limit; // of `table_bytes`
    gfold_command *commands;
    size_t count, capacity;
    char *rows; // as cl/device/shared.h lays them out
    size_t row_bytes, row_capacity;
    size_t table_bytes; // the rows, their places in the lists, and what is fetched
    cl_mem *held;       // the owner may release a buffer before its commands have run
    size_t held_count, held_capacity;
} gfold_recording;

bool gfold_recording_has_room(const gfold_recording *recording, const gfold_argument *arguments,
                              gfold_payload payload);
gfold_status gfold_recording_add(gfold_recording *recording, gfold_kernel *kernel, gfold_range range,
                                 const gfold_argument *arguments, gfold_payload payload);
void gfold_recording_clear(gfold_recording *recording);
void gfold_recording_release(gfold_recording *recording);

#endif
