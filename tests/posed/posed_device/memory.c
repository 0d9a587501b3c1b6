// A posed device's memory. A buffer counts against it only from its first use. It starts out as NaN, and
// whatever reaches past its end crashes.
#include "posed/posed_device/layer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_ARGUMENTS = 64,
    ALIGNMENT = 128,
    GUARD_BYTES = 1 << 20
};

// A buffer, a kernel or a queue.
typedef struct object {
    struct object *next;
    const void *handle;
    size_t bytes; // of a buffer
    bool allocated;
    cl_mem arguments[MOST_ARGUMENTS]; // of a kernel
    cl_int late_error;                // of a queue
} object;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the rest
static object *objects;
static double allocated_bytes;

static object **link_to(const void *handle) {
    object **link = &objects;
    while (*link != NULL && (*link)->handle != handle) {
        link = &(*link)->next;
    }
    return link;
}

static object *find_or_add(const void *handle) {
    object **link = link_to(handle);
    if (*link == NULL && (*link = calloc(1, sizeof **link)) == NULL) {
        abort();
    }
    (*link)->handle = handle;
    return *link;
}

static void forget(const void *handle) {
    pthread_mutex_lock(&lock);
    object **link = link_to(handle), *gone = *link;
    if (gone != NULL) {
        allocated_bytes -= gone->allocated ? (double)gone->bytes : 0;
        *link = gone->next;
        free(gone);
    }
    pthread_mutex_unlock(&lock);
}

static const char *exhaustion(void) {
    const char *given = getenv("GRIDFOLD_POSE_EXHAUSTION");
    return given != NULL ? given : pose()->exhaustion;
}

static bool reports_at(const char *moment) {
    return strncmp(exhaustion(), moment, strlen(moment)) == 0;
}

static cl_int exhaustion_code(void) {
    return (cl_int)strtol(strchr(exhaustion(), ' '), NULL, 10);
}

static bool take_room(object *buffer) {
    buffer->allocated = allocated_bytes + (double)buffer->bytes <=
                        number_from("GRIDFOLD_POSE_FREE", (double)pose()->memory_bytes);
    allocated_bytes += buffer->allocated ? (double)buffer->bytes : 0;
    return buffer->allocated;
}

// Called with the lock.
static bool allocate(cl_command_queue queue, cl_mem memory, cl_int *code) {
    object *buffer = memory != NULL ? *link_to(memory) : NULL;
    if (buffer == NULL || buffer->bytes == 0 || buffer->allocated || take_room(buffer)) {
        return true;
    }
    *code = reports_at("wait") ? CL_SUCCESS : exhaustion_code();
    find_or_add(queue)->late_error = reports_at("wait") ? exhaustion_code() : CL_SUCCESS;
    return false;
}

bool allocate_arguments(cl_command_queue queue, cl_kernel kernel, cl_int *code) {
    bool room = true;
    pthread_mutex_lock(&lock);
    const object *known = find_or_add(kernel);
    for (int index = 0; index < MOST_ARGUMENTS && room; index++) {
        room = allocate(queue, known->arguments[index], code);
    }
    pthread_mutex_unlock(&lock);
    return room;
}

// Whether a fill or copy runs. One of 2 GiB or more is lost without a sign.
static bool transfers(cl_command_queue queue, cl_mem memory, size_t bytes, cl_int *code) {
    if (pose() == NULL) {
        return true;
    }
    pthread_mutex_lock(&lock);
    const bool room = allocate(queue, memory, code);
    pthread_mutex_unlock(&lock);
    return room && bytes <= INT32_MAX;
}

cl_int skip_command(cl_command_queue queue, cl_int code, cl_event *event) {
    return code == CL_SUCCESS ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : code;
}

// A queue that has failed goes on saying so.
static cl_int after_wait(cl_command_queue queue, cl_int code) {
    pthread_mutex_lock(&lock);
    const object *known = *link_to(queue);
    code = code == CL_SUCCESS && known != NULL ? known->late_error : code;
    pthread_mutex_unlock(&lock);
    return code;
}

typedef struct mapping {
    char *start;
    size_t length;
} mapping;

static void CL_CALLBACK unmap(cl_mem memory, void *user) {
    (void)memory;
    mapping *pages = user;
    munmap(pages->start, pages->length);
    free(pages);
}

// Gives the place of `bytes` that end where the pages stop being accessible.
static char *map_before_guard(size_t bytes, mapping **made) {
    const size_t usable = (bytes / GUARD_BYTES + 1) * GUARD_BYTES;
    char *start = mmap(NULL, usable + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *made = malloc(sizeof **made);
    if (start == MAP_FAILED || *made == NULL || mprotect(start, usable, PROT_READ | PROT_WRITE) != 0) {
        abort();
    }
    **made = (mapping){start, usable + GUARD_BYTES};
    return start + (usable - bytes) / ALIGNMENT * ALIGNMENT;
}

INTERPOSE(cl_mem, clCreateBuffer,
          (cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *code)) {
    FIND_REAL(clCreateBuffer);
    if (fault_at_buffer(context, code)) {
        return NULL;
    }
    if (pose() == NULL) {
        return real(context, flags, bytes, host, code);
    }
    if (bytes == 0 || bytes > pose()->buffer_bytes) {
        *code = CL_INVALID_BUFFER_SIZE;
        return NULL;
    }
    mapping *pages = NULL;
    char *place = map_before_guard(bytes, &pages);
    place = host != NULL ? memcpy(place, host, bytes) : memset(place, 0xff, bytes);
    cl_mem memory = real(context, CL_MEM_USE_HOST_PTR, bytes, place, code);
    if (memory == NULL || clSetMemObjectDestructorCallback(memory, unmap, pages) != CL_SUCCESS) {
        abort();
    }
    pthread_mutex_lock(&lock);
    object *buffer = find_or_add(memory);
    buffer->bytes = bytes;
    const bool refused = (host != NULL || reports_at("creation")) && !take_room(buffer);
    pthread_mutex_unlock(&lock);
    if (refused) {
        clReleaseMemObject(memory);
        *code = exhaustion_code();
    }
    return refused ? NULL : memory;
}

INTERPOSE(cl_int, clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value)) {
    FIND_REAL(clSetKernelArg);
    if (pose() != NULL && size == sizeof(cl_mem) && value != NULL && index < MOST_ARGUMENTS) {
        pthread_mutex_lock(&lock);
        memcpy(&find_or_add(kernel)->arguments[index], value, size);
        pthread_mutex_unlock(&lock);
    }
    return real(kernel, index, size, value);
}

INTERPOSE(cl_int, clEnqueueFillBuffer,
          (cl_command_queue queue, cl_mem memory, const void *pattern, size_t width, size_t at, size_t bytes,
           EVENTS)) {
    FIND_REAL(clEnqueueFillBuffer);
    cl_int code = CL_SUCCESS;
    return transfers(queue, memory, bytes, &code)
               ? real(queue, memory, pattern, width, at, bytes, waits, list, event)
               : skip_command(queue, code, event);
}

INTERPOSE(cl_int, clEnqueueWriteBuffer,
          (cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t at, size_t bytes, const void *host,
           EVENTS)) {
    FIND_REAL(clEnqueueWriteBuffer);
    cl_int code = CL_SUCCESS;
    return transfers(queue, memory, bytes, &code)
               ? real(queue, memory, blocks, at, bytes, host, waits, list, event)
               : skip_command(queue, code, event);
}

INTERPOSE(cl_int, clEnqueueReadBuffer,
          (cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t at, size_t bytes, void *host,
           EVENTS)) {
    FIND_REAL(clEnqueueReadBuffer);
    cl_int code = CL_SUCCESS;
    code = transfers(queue, memory, bytes, &code)
               ? real(queue, memory, blocks, at, bytes, host, waits, list, event)
               : skip_command(queue, code, event);
    return blocks ? after_wait(queue, code) : code;
}

INTERPOSE(cl_int, clFinish, (cl_command_queue queue)) {
    FIND_REAL(clFinish);
    return after_wait(queue, real(queue));
}

// None of the callers releases one of these and then goes on using it.
#define FORGETTING(name, type)                                                                               \
    INTERPOSE(cl_int, name, (type handle)) {                                                                 \
        FIND_REAL(name);                                                                                     \
        forget(handle);                                                                                      \
        return real(handle);                                                                                 \
    }

FORGETTING(clReleaseMemObject, cl_mem)
FORGETTING(clReleaseKernel, cl_kernel)
FORGETTING(clReleaseCommandQueue, cl_command_queue)
