// One round of a batch: an upload of the table, the merged launches, and a download of what they fetched.
#ifndef GFOLD_DEVICE_BATCH_ROUND_H
#define GFOLD_DEVICE_BATCH_ROUND_H

#include "device/batch/recording.h"

typedef struct gfold_merged_launch gfold_merged_launch;

// What rounds run on. Held by value; a zeroed one may be released.
typedef struct gfold_batch_runner {
    gfold_context *context;
    gfold_queue *queue; // NULL after a failure, until the next round
    gfold_buffer table;
    char *host_table;
    gfold_merged_launch *launches;
    size_t launch_count, launch_capacity;
} gfold_batch_runner;

gfold_status gfold_batch_runner_create(gfold_context *context, size_t table_bytes,
                                       gfold_batch_runner *runner);
void gfold_batch_runner_release(gfold_batch_runner *runner);

// Runs each recording's commands in their order, and waits for them.
gfold_status gfold_batch_run_round(gfold_batch_runner *runner, gfold_recording *const *recordings,
                                   size_t count);

#endif
