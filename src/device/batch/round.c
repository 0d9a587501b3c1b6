#include "device/batch/round.h"

#include "cl/device/shared.h"
#include "core/memory.h"
#include "device/batch/batch.h"
#include "device/state.h"

enum {
    MOST_DEPTH = 65535, // groups along the third dimension, on NVIDIA's GPUs
    OWN_ARGUMENTS = 3   // BATCH_PARAMETERS in cl/device/batch.cl
};

struct gfold_merged_launch {
    const gfold_command *first;
    gfold_range range;
    size_t list; // in the table
};

// The table holds every member's rows, then the launches' lists of rows, and then what is fetched.
typedef struct plan {
    gfold_recording *const *recordings;
    size_t count;
    size_t rows_at[GFOLD_BATCH_MOST_MEMBERS], taken[GFOLD_BATCH_MOST_MEMBERS];
    size_t list_end, fetched_start, fetched_end;
} plan;

gfold_status gfold_batch_runner_create(gfold_context *context, size_t table_bytes,
                                       gfold_batch_runner *runner) {
    *runner = (gfold_batch_runner){.context = context};
    GFOLD_CHECK(GFOLD_NEW(runner->host_table, table_bytes));
    GFOLD_CHECK(gfold_queue_create_private(context, &runner->queue));
    return gfold_buffer_upload(runner->queue, NULL, table_bytes, "a batch of fits", &runner->table);
}

void gfold_batch_runner_release(gfold_batch_runner *runner) {
    gfold_queue_destroy(runner->queue);
    gfold_buffer_release(&runner->table);
    free(runner->host_table);
    free(runner->launches);
    *runner = (gfold_batch_runner){0};
}

static void copy_rows(char *table, plan *round) {
    size_t commands = 0;
    for (size_t member = 0; member < round->count; member++) {
        const gfold_recording *recording = round->recordings[member];
        round->rows_at[member] = round->list_end;
        memcpy(table + round->list_end, recording->rows, recording->row_bytes);
        round->list_end += recording->row_bytes;
        commands += recording->count;
    }
    round->fetched_start = round->fetched_end =
        GFOLD_BATCH_PADDED(round->list_end + commands * sizeof(gfold_u32));
}

// The next command of the member with the most left, or NULL. The others' commands are likely to come up
// among those, as when it has something to set up before the step that they all take.
static const gfold_command *most_urgent(const plan *round) {
    const gfold_command *command = NULL;
    size_t most = 0;
    for (size_t member = 0; member < round->count; member++) {
        const gfold_recording *recording = round->recordings[member];
        if (recording->count - round->taken[member] > most) {
            most = recording->count - round->taken[member];
            command = &recording->commands[round->taken[member]];
        }
    }
    return command;
}

static void list_row(char *table, plan *round, size_t member, gfold_command *command) {
    const gfold_u32 row = (gfold_u32)(round->rows_at[member] + command->row);
    command->fetched_at = round->fetched_end;
    round->fetched_end += GFOLD_BATCH_PADDED(command->fetch.bytes);
    const gfold_u32 payload =
        (gfold_u32)(command->fetch.bytes > 0 ? command->fetched_at : row + command->row_bytes);
    memcpy(table + row + offsetof(gfold_batch_row, payload), &payload, sizeof payload);
    memcpy(table + round->list_end, &row, sizeof row);
    round->list_end += sizeof row;
}

// Takes every member's next command that is of the same kind as `first`.
static gfold_merged_launch merge(char *table, plan *round, const gfold_command *first) {
    const size_t planes = GFOLD_MAX(first->range.items[2], 1);
    gfold_merged_launch launch = {first, first->range, round->list_end};
    gfold_range *range = &launch.range;
    range->items[1] = 1;
    range->items[2] = 0;
    for (size_t member = 0;
         member < round->count && range->items[2] + planes <= GFOLD_MAX(planes, MOST_DEPTH); member++) {
        const gfold_recording *recording = round->recordings[member];
        gfold_command *command = recording->commands + round->taken[member];
        if (round->taken[member] < recording->count && command->kind == first->kind) {
            list_row(table, round, member, command);
            round->taken[member]++;
            range->items[0] = GFOLD_MAX(range->items[0], command->range.items[0]);
            range->items[1] = GFOLD_MAX(range->items[1], command->range.items[1]);
            range->items[2] += planes;
            range->effort = range->effort > command->range.effort ? range->effort : command->range.effort;
        }
    }
    return launch;
}

static gfold_status enqueue(gfold_batch_runner *runner, const gfold_merged_launch *launch) {
    const gfold_command *first = launch->first;
    gfold_argument arguments[OWN_ARGUMENTS + GFOLD_RECORDING_MOST_BUFFERS + 1] = {
        GFOLD_BUFFER(runner->table), GFOLD_UINT(launch->list),
        GFOLD_UINT(GFOLD_MAX(first->range.items[2], 1))};
    for (size_t index = 0; index < first->buffer_count; index++) {
        arguments[OWN_ARGUMENTS + index] = (gfold_argument){sizeof(cl_mem), &first->buffers[index], NULL};
    }
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get_like(runner->queue, first->kernel, &kernel));
    return gfold_kernel_launch(kernel, launch->range, arguments);
}

static void hand_out(const char *table, const gfold_recording *recording) {
    for (const gfold_command *command = recording->commands; command < recording->commands + recording->count;
         command++) {
        if (command->fetch.bytes > 0) {
            memcpy(command->fetch.to, table + command->fetched_at, command->fetch.bytes);
        }
    }
}

static gfold_status run(gfold_batch_runner *runner, plan *round) {
    char *table = runner->host_table;
    GFOLD_CHECK(runner->queue == NULL ? gfold_queue_create_private(runner->context, &runner->queue)
                                      : GFOLD_OK);
    copy_rows(table, round);
    runner->launch_count = 0;
    for (const gfold_command *first; (first = most_urgent(round)) != NULL;) {
        GFOLD_CHECK(GFOLD_RESERVE(runner->launches, runner->launch_capacity, runner->launch_count + 1));
        runner->launches[runner->launch_count++] = merge(table, round, first);
    }
    GFOLD_CHECK(gfold_buffer_start_write(runner->queue, &runner->table, round->list_end, table));
    for (size_t index = 0; index < runner->launch_count; index++) {
        GFOLD_CHECK(enqueue(runner, &runner->launches[index]));
    }
    const size_t fetched = round->fetched_end - round->fetched_start;
    GFOLD_CHECK(fetched > 0 ? gfold_buffer_read(runner->queue, &runner->table, round->fetched_start, fetched,
                                                table + round->fetched_start)
                            : gfold_queue_finish(runner->queue));
    for (size_t member = 0; member < round->count; member++) {
        hand_out(table, round->recordings[member]);
    }
    return GFOLD_OK;
}

gfold_status gfold_batch_run_round(gfold_batch_runner *runner, gfold_recording *const *recordings,
                                   size_t count) {
    const gfold_status status = run(runner, &(plan){.recordings = recordings, .count = count});
    if (status != GFOLD_OK) {
        // After a failed command, a queue may refuse all others.
        gfold_queue_destroy(runner->queue);
        runner->queue = NULL;
    }
    return status;
}
