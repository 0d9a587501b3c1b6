// The table from which a batched launch takes each fit's arguments.
//
// A launch has a list of the places of its rows. A row is a gfold_batch_row and then the arguments in turn,
// each padded to GFOLD_BATCH_ALIGNMENT. A buffer's entry is an offset in bytes, as a gfold_u64.
#ifndef GFOLD_CL_DEVICE_SHARED_H
#define GFOLD_CL_DEVICE_SHARED_H

#include "cl/compute/shared.h"

#define GFOLD_BATCH_ALIGNMENT 16
#define GFOLD_BATCH_PADDED(bytes)                                                                            \
    (((bytes) + GFOLD_BATCH_ALIGNMENT - 1) / GFOLD_BATCH_ALIGNMENT * GFOLD_BATCH_ALIGNMENT)

typedef struct gfold_batch_row {
    gfold_u32 groups[2]; // that this fit wants, along the first two dimensions
    gfold_u32 payload;   // where in the table a transfer's bytes are
    gfold_u32 unused;
} gfold_batch_row;

#endif
