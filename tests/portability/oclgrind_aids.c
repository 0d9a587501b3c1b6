// Preloaded under Oclgrind, whose record of initialised bytes has two faults: any write by the host replaces
// a buffer's record with one that is only as long as that write, and a new buffer inherits the record of a
// released one. So here every write, fill and copy writes its whole buffer, and no buffer is released.
#include "support/interpose.h"

#include <gridfold/opencl.h>
#include <stdlib.h>
#include <string.h>

#define EVENTS cl_uint waits, const cl_event *list, cl_event *event

// Writes `bytes` bytes at `offset`, repeating a pattern of `width` bytes.
static cl_int write_whole(cl_command_queue queue, cl_mem memory, const void *pattern, size_t width,
                          size_t offset, size_t bytes, EVENTS);

INTERPOSE(cl_int, clEnqueueWriteBuffer,
          (cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset, size_t bytes,
           const void *host, EVENTS)) {
    (void)blocks;
    return write_whole(queue, memory, host, bytes, offset, bytes, waits, list, event);
}

static cl_int write_whole(cl_command_queue queue, cl_mem memory, const void *pattern, size_t width,
                          size_t offset, size_t bytes, EVENTS) {
    FIND_REAL(clEnqueueWriteBuffer);
    size_t size = 0;
    clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (bytes == 0 || bytes > size || offset > size - bytes) {
        // For Oclgrind to report.
        return real(queue, memory, CL_TRUE, offset, bytes, pattern, waits, list, event);
    }
    char *whole = malloc(size);
    if (whole == NULL ||
        clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, size, whole, waits, list, NULL) != CL_SUCCESS) {
        abort();
    }
    for (size_t done = 0; done < bytes; done += width) {
        memcpy(whole + offset + done, pattern, width);
    }
    const cl_int code = real(queue, memory, CL_TRUE, 0, size, whole, 0, NULL, event);
    free(whole);
    return code;
}

INTERPOSE(cl_int, clEnqueueFillBuffer,
          (cl_command_queue queue, cl_mem memory, const void *pattern, size_t width, size_t offset,
           size_t bytes, EVENTS)) {
    return write_whole(queue, memory, pattern, width, offset, bytes, waits, list, event);
}

INTERPOSE(cl_int, clEnqueueCopyBuffer,
          (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t bytes,
           EVENTS)) {
    char *part = malloc(bytes);
    if (part == NULL || clEnqueueReadBuffer(queue, from, CL_TRUE, from_offset, bytes, part, waits, list,
                                            NULL) != CL_SUCCESS) {
        abort();
    }
    const cl_int code = write_whole(queue, to, part, bytes, to_offset, bytes, 0, NULL, event);
    free(part);
    return code;
}

INTERPOSE(cl_int, clReleaseMemObject, (cl_mem memory)) {
    (void)memory;
    return CL_SUCCESS;
}

// Where Oclgrind keeps no such record, NaN shows in the answers instead.
INTERPOSE(cl_mem, clCreateBuffer,
          (cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *code)) {
    FIND_REAL(clCreateBuffer);
    char *poison = host == NULL && getenv("OCLGRIND_UNINITIALIZED") == NULL ? malloc(bytes) : NULL;
    if (poison == NULL) {
        return real(context, flags, bytes, host, code);
    }
    cl_mem memory = real(context, flags | CL_MEM_COPY_HOST_PTR, bytes, memset(poison, 0xff, bytes), code);
    free(poison);
    return memory;
}

// Releasing these from an exit handler, as the tests do, would come after Oclgrind's own statics are gone.
INTERPOSE(cl_int, clReleaseProgram, (cl_program program)) {
    (void)program;
    return CL_SUCCESS;
}

INTERPOSE(cl_int, clReleaseContext, (cl_context context)) {
    (void)context;
    return CL_SUCCESS;
}
