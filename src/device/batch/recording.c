#include "device/batch/recording.h"

#include "cl/device/shared.h"
#include "core/hash.h"
#include "core/memory.h"
#include "device/state.h"

static size_t entry_bytes(gfold_argument argument) {
    return GFOLD_BATCH_PADDED(argument.bytes);
}

static size_t table_bytes(const gfold_argument *arguments, gfold_payload payload) {
    size_t bytes = GFOLD_BATCH_ALIGNMENT + sizeof(gfold_batch_row) + GFOLD_BATCH_PADDED(payload.bytes);
    for (; arguments->bytes > 0; arguments++) {
        bytes += entry_bytes(*arguments);
    }
    return bytes;
}

bool gfold_recording_has_room(const gfold_recording *recording, const gfold_argument *arguments,
                              gfold_payload payload) {
    return recording->table_bytes + table_bytes(arguments, payload) <= recording->limit;
}

static gfold_status hold(gfold_recording *recording, cl_mem memory) {
    size_t index = 0;
    while (index < recording->held_count && recording->held[index] != memory) {
        index++;
    }
    if (memory != NULL && index == recording->held_count) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is a pointer.
        GFOLD_CHECK(GFOLD_RESERVE(recording->held, recording->held_capacity, index + 1));
        clRetainMemObject(memory);
        recording->held[recording->held_count++] = memory;
    }
    return GFOLD_OK;
}

// The sizes along the first two dimensions may differ, unless the kernel shares out its work by them.
static uint64_t kind_of(const gfold_command *command) {
    const gfold_range *range = &command->range;
    const size_t sizes[] = {range->group[0], range->group[1], range->items[2],
                            range->whole ? range->items[0] : 0};
    return gfold_hash(gfold_hash(gfold_kernel_identity(command->kernel), sizes, sizeof sizes),
                      command->buffers, command->buffer_count * sizeof(cl_mem));
}

gfold_status gfold_recording_add(gfold_recording *recording, gfold_kernel *kernel, gfold_range range,
                                 const gfold_argument *arguments, gfold_payload payload) {
    const size_t bytes = table_bytes(arguments, payload);
    GFOLD_CHECK(GFOLD_RESERVE(recording->commands, recording->capacity, recording->count + 1));
    GFOLD_CHECK(GFOLD_RESERVE(recording->rows, recording->row_capacity, recording->row_bytes + bytes));
    gfold_command command = {
        .kernel = kernel, .range = range, .row = recording->row_bytes, .row_bytes = sizeof(gfold_batch_row)};
    char *row = memset(recording->rows + command.row, 0, bytes);
    gfold_batch_row heading = {0};
    for (int dimension = 0; dimension < 2; dimension++) {
        heading.groups[dimension] = (gfold_u32)gfold_divide_up(GFOLD_MAX(range.items[dimension], 1),
                                                               GFOLD_MAX(range.group[dimension], 1));
    }
    memcpy(row, &heading, sizeof heading);
    for (; arguments->bytes > 0; command.row_bytes += entry_bytes(*arguments++)) {
        const gfold_buffer *buffer = arguments->buffer;
        if (buffer == NULL) {
            memcpy(row + command.row_bytes, arguments->value, arguments->bytes);
            continue;
        }
        GFOLD_REQUIRE(command.buffer_count < GFOLD_RECORDING_MOST_BUFFERS);
        GFOLD_CHECK(hold(recording, buffer->memory));
        command.buffers[command.buffer_count++] = buffer->memory;
        memcpy(row + command.row_bytes, &(gfold_u64){buffer->offset}, sizeof(gfold_u64));
    }
    recording->row_bytes += command.row_bytes;
    if (payload.from != NULL) {
        memcpy(row + command.row_bytes, payload.from, payload.bytes);
        recording->row_bytes += GFOLD_BATCH_PADDED(payload.bytes);
    } else {
        command.fetch = payload;
    }
    command.kind = kind_of(&command);
    recording->commands[recording->count++] = command;
    recording->table_bytes += bytes;
    return GFOLD_OK;
}

void gfold_recording_clear(gfold_recording *recording) {
    while (recording->held_count > 0) {
        clReleaseMemObject(recording->held[--recording->held_count]);
    }
    recording->count = recording->row_bytes = recording->table_bytes = 0;
}

void gfold_recording_release(gfold_recording *recording) {
    gfold_recording_clear(recording);
    free(recording->commands);
    free(recording->rows);
    free((void *)recording->held);
    *recording = (gfold_recording){0};
}
