#include "compute/sums.h"

#include "core/memory.h"

enum {
    // Runs on a CPU are long enough for its prefetcher, and short enough to add up in single precision.
    CPU_RUN_FLOATS = 16384,
    // A small array is cut into smaller groups, so that 128² pixels still reach every compute unit of a GPU.
    SMALL_ARRAY_FLOATS = 65536,
    SMALL_GROUP = 64,
    // A batch fills a device with its many fits, and every group's sums must cross to the host.
    BATCHED_GROUPS = 64
};

gfold_range gfold_sweep(const gfold_queue *queue, const gfold_kernel *kernel, size_t count, size_t floats) {
    const bool cpu = gfold_context_kernels(gfold_queue_context(queue)) == GFOLD_KERNELS_CPU;
    const size_t size = gfold_product(count, floats);
    const size_t limit = cpu ? 1 : gfold_kernel_group_limit(kernel);
    const size_t group = size < SMALL_ARRAY_FLOATS ? GFOLD_MIN(limit, SMALL_GROUP) : limit;
    const size_t wanted = gfold_divide_up(size, cpu ? CPU_RUN_FLOATS : group);
    const size_t groups = GFOLD_MIN(GFOLD_MIN(wanted, count),
                                    gfold_queue_is_batched(queue) ? BATCHED_GROUPS : GFOLD_SWEEP_GROUPS);
    return (gfold_range){.items = {groups * group}, .group = {group}, .whole = true};
}

gfold_status gfold_sums_create(gfold_queue *queue, gfold_sums *sums) {
    *sums = (gfold_sums){0};
    GFOLD_CHECK(GFOLD_NEW(sums->fetched, GFOLD_SUMS_BYTES / sizeof(float)));
    return gfold_buffer_upload(queue, NULL, GFOLD_SUMS_BYTES, "partial sums", &sums->partials);
}

void gfold_sums_release(gfold_sums *sums) {
    gfold_buffer_release(&sums->partials);
    free(sums->fetched);
    sums->fetched = NULL;
}

gfold_range gfold_sums_sweep(gfold_sums *sums, const gfold_queue *queue, const gfold_kernel *kernel,
                             size_t count, size_t floats) {
    const gfold_range range = gfold_sweep(queue, kernel, count, floats);
    sums->groups = GFOLD_MAX(sums->groups, range.items[0] / range.group[0]);
    return range;
}

gfold_status gfold_sums_read(gfold_queue *queue, gfold_sums *sums) {
    GFOLD_CHECK(gfold_buffer_read(queue, &sums->partials, 0, sums->groups * GFOLD_SUM_SLOTS * sizeof(float),
                                  sums->fetched));
    memcpy(sums->totals, sums->elsewhere, sizeof sums->totals);
    for (size_t group = 0; group < sums->groups; group++) {
        for (size_t slot = 0; slot < GFOLD_SUM_SLOTS; slot++) {
            sums->totals[slot] += sums->fetched[group * GFOLD_SUM_SLOTS + slot];
        }
    }
    return gfold_part_sum(sums->part, sums->totals, GFOLD_SUM_SLOTS);
}
