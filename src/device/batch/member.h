// What the queue of a batch's member does in place of OpenCL calls.
#ifndef GFOLD_DEVICE_BATCH_MEMBER_H
#define GFOLD_DEVICE_BATCH_MEMBER_H

#include "device/batch/recording.h"

typedef struct gfold_batch_member gfold_batch_member;

// False if the buffer must be an ordinary one, whose launches then merge with no others.
bool gfold_member_take_buffer(gfold_batch_member *member, size_t bytes, gfold_buffer *buffer);
// The memory that was set aside for its fit.
size_t gfold_member_reserved_bytes(gfold_batch_member *member);

// These two wait only if the recording is full. With neither `from` nor `to`, a transfer writes zeros.
gfold_status gfold_member_launch(gfold_batch_member *member, gfold_kernel *kernel, gfold_range range,
                                 const gfold_argument *arguments);
gfold_status gfold_member_transfer(gfold_batch_member *member, const gfold_buffer *buffer, size_t offset,
                                   gfold_payload payload);

// Waits for a round to run what it has recorded. Unless `reports`, a failure leaves the last error alone.
gfold_status gfold_member_wait(gfold_batch_member *member, bool reports);
// For a member that has nothing recorded.
void gfold_member_leave(gfold_batch_member *member);

#endif
