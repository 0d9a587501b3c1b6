// Sums over an array, in two fixed stages: each work-group writes its own, and the host adds those in double.
// A work-group owns one run of the array. On a CPU it is a single work-item, which streams through the run;
// on a GPU its items take turns, so that their accesses coalesce.
#ifndef COMPUTE_SUMS_CL
#define COMPUTE_SUMS_CL

#include "compute/inline.cl"
#include "compute/shared.h"
#include "compute/vector.cl"

typedef struct {
    size_t first, end;
} run;

INLINE run nth_run(ulong index, uint count) {
    const ulong groups = get_num_groups(0);
    return (run){count * index / groups, count * (index + 1) / groups};
}

// This work-group's share of `count` things.
INLINE run own_run(uint count) {
    return nth_run(get_group_id(0), count);
}

// The same with the first group at the end, where the kernel before has left the arrays in the cache.
INLINE run own_run_from_end(uint count) {
    return nth_run(get_num_groups(0) - 1 - get_group_id(0), count);
}

// Steps i through this work-item's share of `count` things.
#define FOR_OWN(i, count)                                                                                    \
    for (size_t i = own_run(count).first + get_local_id(0), end = own_run(count).end; i < end;               \
         i += get_local_size(0))

// Steps i through the first floats of this work-item's vectors, in its group's run of blocks.
#define FOR_VECTORS(i, blocks)                                                                               \
    for (size_t i = (blocks).first * GFOLD_BLOCK_FLOATS + get_local_id(0) * VECTOR_WIDTH,                    \
                end = (blocks).end * GFOLD_BLOCK_FLOATS;                                                     \
         i < end; i += get_local_size(0) * VECTOR_WIDTH)

INLINE float column_sum(__local const float *table, uint size, uint columns, uint column) {
    float sum = 0.0f;
    for (uint at = column; at < size; at += columns) {
        sum += table[at];
    }
    return sum;
}

// Every item calls this once, to sum each of `count` values over the group into `own`. `scratch` holds
// `count` floats for each item. However many values there are, it takes two barriers. Within a loop it
// crashes PoCL 3.1.
TEAMWORK void sum_over_group(const float *values, int count, __local float *scratch, __global float *own) {
#if CPU_FORM
    for (int i = 0; i < count; i++) {
        own[i] = values[i];
    }
#else
    const uint item = get_local_id(0), items = get_local_size(0), parts = count * min(items, 8u);
    for (int i = 0; i < count; i++) {
        scratch[item * count + i] = values[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint part = item; part < parts; part += items) {
        scratch[part] = column_sum(scratch, items * count, parts, part);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = item; i < count; i += items) {
        own[i] = column_sum(scratch, parts, count, i);
    }
#endif
}

// This group's slots of `sums`, from `slot` on.
INLINE __global float *own_slots(__global float *sums, int slot) {
    return sums + get_group_id(0) * GFOLD_SUM_SLOTS + slot;
}

// sum_over_group into those.
TEAMWORK void store_sums(const float *values, int count, __local float *scratch, __global float *sums,
                         int slot) {
    sum_over_group(values, count, scratch, own_slots(sums, slot));
}

#endif
