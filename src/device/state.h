// The insides of contexts and queues, for the files of this folder only.
#ifndef GFOLD_DEVICE_STATE_H
#define GFOLD_DEVICE_STATE_H

#include "core/references.h"
#include "device/batch/member.h"
#include "device/inventory.h"
#include "device/kernel.h"
#include "device/profiler.h"
#include "device/sources.h"
#include <pthread.h>

typedef struct gfold_program gfold_program;
typedef struct gfold_cache_entry gfold_cache_entry;
typedef struct gfold_note gfold_note;

// A kernel that has run with one group size.
typedef struct gfold_launched {
    uint64_t shape; // a checksum of the program, the kernel and that size
    size_t widest;  // the most work-items along any dimension
} gfold_launched;

struct gfold_context {
    gfold_references references;
    gfold_device device;
    cl_context handle;
    cl_command_queue host_queue; // NULL unless the host gave one
    gfold_kernel_form form;
    int vector_width;
    size_t group_limit;
    size_t limit_bytes;
    bool limited;         // by the caller, not by the device
    bool needs_exclusive; // see device/exclusive_launch.h
    bool has_watchdog;    // long launches may be killed

    pthread_mutex_t accounts; // guards the fields down to the next gap; never held for long
    size_t bytes, peak_bytes;
    double compile_seconds;
    gfold_profiler *profiler; // NULL unless profiling
    void (*at_release)(void);
    gfold_note *notes;

    pthread_mutex_t caching; // guards `cache`, and is taken before `compiling`
    gfold_cache_entry *cache;

    pthread_mutex_t compiling; // guards the rest
    gfold_program *programs;
    gfold_launched *launched;
    size_t launched_count, launched_capacity;
};

// A command whose times are still to be read. Only a library call has two events, markers on either side.
typedef struct gfold_timed_command {
    const char *name;
    size_t transfer_bytes;
    cl_event before, event;
} gfold_timed_command;

enum {
    GFOLD_TIMED_COMMANDS = 256
};

struct gfold_queue {
    gfold_references references;
    gfold_context *context;
    cl_command_queue handle; // this or the next
    gfold_batch_member *member;
    gfold_kernel *kernels;
    gfold_queue *next_member; // of those that make way for exclusive launches
    gfold_buffer scratch;
    bool profiling;
    size_t timed_count;
    gfold_timed_command timed[GFOLD_TIMED_COMMANDS];
};

void gfold_context_add_compile_time(gfold_context *context, double seconds);

// The event argument for the next command: NULL unless profiling. Follow the command with
// gfold_queue_enqueued.
cl_event *gfold_queue_next_event(gfold_queue *queue);
// Checks a command's code and keeps its event. `name` must outlive the queue.
gfold_status gfold_queue_enqueued(gfold_queue *queue, cl_int code, const char *name, size_t transfer_bytes);

// Tells a queue that a blocking command has returned, so that all before it have finished.
void gfold_queue_drained(gfold_queue *queue);

// What a program is built from. `own` is a caller's source that follows the file, or two empty strings.
typedef struct gfold_program_key {
    const char *file, *defines;
    gfold_source own;
    bool batched;
} gfold_program_key;

// Builds a program or finds it built. The context owns it.
gfold_status gfold_program_get(gfold_context *context, gfold_program_key key, const gfold_program **program);
bool gfold_program_is(const gfold_program *program, gfold_program_key key);
cl_program gfold_program_handle(const gfold_program *program);

// The same for every queue's copy of a kernel.
uint64_t gfold_kernel_identity(const gfold_kernel *kernel);
// This queue's copy of another's kernel.
gfold_status gfold_kernel_get_like(gfold_queue *queue, const gfold_kernel *other, gfold_kernel **kernel);

void gfold_cache_destroy(gfold_cache_entry *entries);
void gfold_notes_destroy(gfold_note *notes);
void gfold_programs_destroy(gfold_program *programs);
void gfold_kernels_destroy(gfold_kernel *kernels);

#endif
