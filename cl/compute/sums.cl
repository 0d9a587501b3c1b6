// Sums over an array, in two fixed stages: each work-group writes its own, and the host adds those in double.
// A work-group owns one run of the array. On a CPU it is a single work-item, which streams through the run;
// on a GPU its items take turns, so that their accesses coalesce.
#ifndef COMPUTE_SUMS_CL
#define COMPUTE_SUMS_CL

#include "compute/reduce.cl"
#include "compute/vector.cl"

// As in src/compute/sums.h.
#define SUM_SLOTS 24
#define BLOCK_FLOATS 32

typedef struct {
    size_t first, end;
} run;

// This work-group's share of `count` things.
static inline run own_run(uint count) {
    const ulong group = get_group_id(0), groups = get_num_groups(0);
    return (run){count * group / groups, count * (group + 1) / groups};
}

// Steps i through this work-item's share of `count` things.
#define FOR_OWN(i, count)                                                                                    \
    for (size_t i = own_run(count).first + get_local_id(0), end = own_run(count).end; i < end;               \
         i += get_local_size(0))

// Steps i through the first floats of this work-item's vectors, in an array of `blocks` blocks.
#define FOR_OWN_VECTORS(i, blocks)                                                                           \
    for (size_t i = own_run(blocks).first * BLOCK_FLOATS + get_local_id(0) * VECTOR_WIDTH,                   \
                end = own_run(blocks).end * BLOCK_FLOATS;                                                    \
         i < end; i += get_local_size(0) * VECTOR_WIDTH)

// Every item calls this, to sum each of `count` values over the group into the slots from `slot` on.
INLINE void store_sums(const float *values, int count, __local float *scratch, __global float *sums,
                       int slot) {
    __global float *own = sums + get_group_id(0) * SUM_SLOTS + slot;
    for (int i = 0; i < count; i++) {
#if CPU_FORM
        own[i] = values[i];
#else
        const float sum = group_sum(values[i], scratch);
        if (get_local_id(0) == 0) {
            own[i] = sum;
        }
#endif
    }
}

#endif
