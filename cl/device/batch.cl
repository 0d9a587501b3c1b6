// What src/device/batch/source.c writes into a kernel so that one launch serves several fits. The third
// dimension counts the fits, each with its planes.

// A group is one item deep, and by asking for the group a compiler knows that its items share their
// arguments.
#define BATCH_DEPTH ((uint)group_index_along(2))
#define OWN_PLANE (BATCH_DEPTH % batch_planes)

#include "compute/inline.cl"
#include "device/shared.h"

// Those that every batched kernel has. After them comes the buffer that each of its pointers leads into.
#define BATCH_PARAMETERS __global uchar *batch_table, uint batch_list, uint batch_planes

// The launch is as wide as its widest fit, so whole groups of the others leave at once.
#define BATCH_BEGIN                                                                                          \
    const __global uchar *batch_next =                                                                       \
        batch_table + ((const __global uint *)(batch_table + batch_list))[BATCH_DEPTH / batch_planes];       \
    const __global gfold_batch_row *batch_row = (const __global gfold_batch_row *)batch_next;                \
    if (group_index_along(0) >= batch_row->groups[0] || group_index_along(1) >= batch_row->groups[1]) {      \
        return;                                                                                              \
    }                                                                                                        \
    batch_next += sizeof(gfold_batch_row);

#define BATCH_VALUE(type, name)                                                                              \
    type name = *(const __global type *)batch_next;                                                          \
    (void)name;                                                                                              \
    batch_next += GFOLD_BATCH_PADDED(sizeof(type));

#define BATCH_POINTER(type, name)                                                                            \
    type name = (type)(name##_base + *(const __global ulong *)batch_next);                                   \
    (void)name;                                                                                              \
    batch_next += GFOLD_BATCH_ALIGNMENT;
