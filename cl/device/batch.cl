// What src/device/batch/source.c writes into a kernel so that one launch serves several fits. The third
// dimension counts the fits, each with its planes.
#include "device/shared.h"

// Those that every batched kernel has. After them comes the buffer that each of its pointers leads into.
#define BATCH_PARAMETERS __global uchar *batch_table, uint batch_list, uint batch_planes

// The launch is as wide as its widest fit, so whole groups of the others leave at once.
#define BATCH_BEGIN                                                                                          \
    const __global uchar *batch_next =                                                                       \
        batch_table +                                                                                        \
        ((const __global uint *)(batch_table + batch_list))[(uint)get_global_id(2) / batch_planes];          \
    const __global gfold_batch_row *batch_row = (const __global gfold_batch_row *)batch_next;                \
    if (get_group_id(0) + get_global_offset(0) / get_local_size(0) >= batch_row->groups[0] ||                \
        get_group_id(1) + get_global_offset(1) / get_local_size(1) >= batch_row->groups[1]) {                \
        return;                                                                                              \
    }                                                                                                        \
    batch_next += sizeof(gfold_batch_row);

#define BATCH_VALUE(type, name)                                                                              \
    type name = *(const __global type *)batch_next;                                                          \
    batch_next += GFOLD_BATCH_PADDED(sizeof(type));

#define BATCH_POINTER(type, name)                                                                            \
    type name = (type)(name##_base + *(const __global ulong *)batch_next);                                   \
    batch_next += GFOLD_BATCH_ALIGNMENT;

#define OWN_PLANE ((uint)get_global_id(2) % batch_planes)
