#include "core/memory.h"
#include "device/batch/arena.h"
#include "device/limits.h"
#include "device/state.h"

enum {
    TRANSFER_BYTES = 16 << 20,
    // Some drivers count the bytes of one fill or copy in 31 bits.
    COMMAND_BYTES = 1 << 30
};

// Over `host`, unless that is NULL.
static gfold_status allocate(gfold_context *context, size_t bytes, void *host, const char *what,
                             gfold_buffer *buffer) {
    GFOLD_CHECK(gfold_device_check_process());
    GFOLD_CHECK(gfold_context_afford(context, bytes, what));
    const gfold_device_info *device = &context->device.info;
    if (bytes > device->max_buffer_bytes) {
        char needed[GFOLD_NUMBER_TEXT];
        char allowed[GFOLD_NUMBER_TEXT];
        return GFOLD_FAIL(GFOLD_ERROR_DEVICE_MEMORY,
                          "%s needs %s in one buffer, but %s allows %s; select a larger device or make the "
                          "model smaller",
                          what, gfold_format_bytes(bytes, needed), device->id,
                          gfold_format_bytes(device->max_buffer_bytes, allowed));
    }
    GFOLD_CHECK(gfold_context_charge(context, bytes, what));
    cl_int code = CL_SUCCESS;
    // Otherwise PoCL allocates at the first use, and aborts if it cannot.
    const cl_mem_flags at_once = gfold_limits_bind(device) ? CL_MEM_ALLOC_HOST_PTR : 0;
    cl_mem memory =
        clCreateBuffer(context->handle, CL_MEM_READ_WRITE | (host != NULL ? CL_MEM_USE_HOST_PTR : at_once),
                       bytes, host, &code);
    if (code != CL_SUCCESS) {
        gfold_context_refund(context, bytes);
        return gfold_context_check(context, code, "allocating device memory");
    }
    *buffer = (gfold_buffer){.memory = memory, .bytes = bytes, .context = gfold_context_retain(context)};
    return GFOLD_OK;
}

gfold_status gfold_buffer_create(gfold_queue *queue, size_t bytes, const char *what, gfold_buffer *buffer) {
    *buffer = (gfold_buffer){0};
    if (bytes == 0 || (queue->member != NULL && gfold_member_take_buffer(queue->member, bytes, buffer))) {
        return GFOLD_OK;
    }
    return allocate(queue->context, bytes, NULL, what, buffer);
}

// Commands that are still queued may outlive the buffer's release.
static void CL_CALLBACK release_array(cl_mem memory, void *array) {
    (void)memory;
    gfold_large_array_release(array);
    free(array);
}

static gfold_status wrap(gfold_context *context, const gfold_large_array *array, size_t bytes,
                         const char *what, gfold_buffer *buffer) {
    gfold_status status = GFOLD_OK;
    gfold_large_array *owner = NULL;
    GFOLD_CHECK(GFOLD_NEW(owner, 1));
    *owner = *array;
    GFOLD_TRY(allocate(context, bytes, array->start, what, buffer));
    GFOLD_TRY(gfold_context_check(context,
                                  clSetMemObjectDestructorCallback(buffer->memory, release_array, owner),
                                  "allocating device memory"));
    owner = NULL;
done:
    free(owner);
    return status;
}

static gfold_status upload_array(gfold_queue *queue, const gfold_large_array *array, size_t bytes,
                                 const char *what, gfold_buffer *buffer) {
    GFOLD_CHECK(gfold_buffer_create(queue, bytes, what, buffer));
    for (size_t offset = 0; offset < bytes; offset += TRANSFER_BYTES) {
        GFOLD_CHECK(gfold_buffer_write(queue, buffer, offset, GFOLD_MIN(bytes - offset, TRANSFER_BYTES),
                                       (const char *)array->start + offset));
        gfold_large_array_trim(array);
    }
    return gfold_queue_finish(queue);
}

gfold_status gfold_buffer_take(gfold_queue *queue, gfold_large_array *array, size_t bytes, const char *what,
                               gfold_buffer *buffer) {
    const bool in_place = array->in_file && bytes > 0 && queue->context->device.info.type == GFOLD_DEVICE_CPU;
    *buffer = (gfold_buffer){0};
    const gfold_status status = in_place ? wrap(queue->context, array, bytes, what, buffer)
                                         : upload_array(queue, array, bytes, what, buffer);
    if (status != GFOLD_OK) {
        gfold_buffer_release(buffer);
    }
    if (status != GFOLD_OK || !in_place) {
        gfold_large_array_release(array);
    }
    return status;
}

gfold_status gfold_buffer_upload(gfold_queue *queue, const void *host, size_t bytes, const char *what,
                                 gfold_buffer *buffer) {
    gfold_status status = GFOLD_OK;
    GFOLD_CHECK(gfold_buffer_create(queue, bytes, what, buffer));
    GFOLD_TRY(host != NULL ? gfold_buffer_write(queue, buffer, 0, bytes, host)
                           : gfold_buffer_zero(queue, buffer));
    // A blocking write may return once the driver has its own copy, before other queues can see the data.
    GFOLD_TRY(queue->member == NULL ? gfold_queue_finish(queue) : GFOLD_OK);
done:
    if (status != GFOLD_OK) {
        gfold_buffer_release(buffer);
    }
    return status;
}

void gfold_buffer_release(gfold_buffer *buffer) {
    if (buffer->arena != NULL && !gfold_device_forked()) {
        gfold_arena_give_back(buffer);
    } else if (buffer->memory != NULL && !gfold_device_forked()) {
        clReleaseMemObject(buffer->memory);
        gfold_context_refund(buffer->context, buffer->bytes);
        gfold_context_destroy(buffer->context);
    }
    *buffer = (gfold_buffer){0};
}

static gfold_status enqueue_write(gfold_queue *queue, const gfold_buffer *buffer, cl_bool wait, size_t offset,
                                  size_t bytes, const void *host) {
    if (queue->member != NULL) {
        return gfold_member_transfer(queue->member, buffer, offset,
                                     (gfold_payload){.from = host, .bytes = bytes});
    }
    for (size_t done = 0; done < bytes; done += COMMAND_BYTES) {
        GFOLD_CHECK(gfold_device_check_process());
        const size_t part = GFOLD_MIN(bytes - done, COMMAND_BYTES);
        const cl_int code =
            clEnqueueWriteBuffer(queue->handle, buffer->memory, wait, buffer->offset + offset + done, part,
                                 (const char *)host + done, 0, NULL, gfold_queue_next_event(queue));
        GFOLD_CHECK(gfold_queue_enqueued(queue, code, "upload", part));
    }
    return GFOLD_OK;
}

static gfold_status enqueue_read(gfold_queue *queue, const gfold_buffer *buffer, cl_bool wait, size_t offset,
                                 size_t bytes, void *host) {
    if (queue->member != NULL) {
        GFOLD_CHECK(gfold_member_transfer(queue->member, buffer, offset,
                                          (gfold_payload){.to = host, .bytes = bytes}));
        return wait ? gfold_queue_finish(queue) : GFOLD_OK;
    }
    for (size_t done = 0; done < bytes; done += COMMAND_BYTES) {
        GFOLD_CHECK(gfold_device_check_process());
        const size_t part = GFOLD_MIN(bytes - done, COMMAND_BYTES);
        const cl_int code =
            clEnqueueReadBuffer(queue->handle, buffer->memory, wait, buffer->offset + offset + done, part,
                                (char *)host + done, 0, NULL, gfold_queue_next_event(queue));
        GFOLD_CHECK(gfold_queue_enqueued(queue, code, "download", part));
        if (wait) {
            gfold_queue_drained(queue);
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_buffer_write(gfold_queue *queue, const gfold_buffer *buffer, size_t offset, size_t bytes,
                                const void *host) {
    return enqueue_write(queue, buffer, CL_TRUE, offset, bytes, host);
}

gfold_status gfold_buffer_read(gfold_queue *queue, const gfold_buffer *buffer, size_t offset, size_t bytes,
                               void *host) {
    return enqueue_read(queue, buffer, CL_TRUE, offset, bytes, host);
}

gfold_status gfold_buffer_start_write(gfold_queue *queue, const gfold_buffer *buffer, size_t bytes,
                                      const void *host) {
    return enqueue_write(queue, buffer, CL_FALSE, 0, bytes, host);
}

gfold_status gfold_buffer_start_read(gfold_queue *queue, const gfold_buffer *buffer, size_t bytes,
                                     void *host) {
    return enqueue_read(queue, buffer, CL_FALSE, 0, bytes, host);
}

gfold_status gfold_buffer_zero(gfold_queue *queue, const gfold_buffer *buffer) {
    static const char ZEROS[128];
    if (queue->member != NULL) {
        return gfold_member_transfer(queue->member, buffer, 0, (gfold_payload){.bytes = buffer->bytes});
    }
    for (size_t done = 0; done < buffer->bytes; done += COMMAND_BYTES) {
        GFOLD_CHECK(gfold_device_check_process());
        const size_t part = GFOLD_MIN(buffer->bytes - done, COMMAND_BYTES);
        // PoCL fills a pattern at a time, so take the longest that divides the size.
        const size_t pattern = GFOLD_MIN(part & (0 - part), sizeof ZEROS);
        const cl_int code =
            clEnqueueFillBuffer(queue->handle, buffer->memory, ZEROS, pattern, buffer->offset + done, part, 0,
                                NULL, gfold_queue_next_event(queue));
        GFOLD_CHECK(gfold_queue_enqueued(queue, code, "fill", part));
    }
    return GFOLD_OK;
}

gfold_status gfold_queue_scratch(gfold_queue *queue, size_t bytes, const char *what, cl_mem *memory) {
    if (bytes > queue->scratch.bytes) {
        GFOLD_CHECK(gfold_queue_finish(queue));
        gfold_buffer_release(&queue->scratch);
        GFOLD_CHECK(gfold_buffer_upload(queue, NULL, bytes, what, &queue->scratch));
    }
    *memory = bytes > 0 ? queue->scratch.memory : NULL;
    return GFOLD_OK;
}

void gfold_queue_release_scratch(gfold_queue *queue) {
    gfold_buffer_release(&queue->scratch);
}

gfold_status gfold_buffer_transfer(gfold_queue *from_queue, const gfold_buffer *from, gfold_queue *to_queue,
                                   const gfold_buffer *to) {
    GFOLD_REQUIRE(from->bytes == to->bytes);
    gfold_status status = GFOLD_OK;
    char *staging = NULL;
    GFOLD_CHECK(GFOLD_NEW(staging, GFOLD_MIN(from->bytes, TRANSFER_BYTES)));
    for (size_t offset = 0; offset < from->bytes; offset += TRANSFER_BYTES) {
        const size_t bytes = GFOLD_MIN(from->bytes - offset, TRANSFER_BYTES);
        GFOLD_TRY(gfold_buffer_read(from_queue, from, offset, bytes, staging));
        GFOLD_TRY(gfold_buffer_write(to_queue, to, offset, bytes, staging));
    }
    GFOLD_TRY(gfold_queue_finish(to_queue));
done:
    free(staging);
    return status;
}

gfold_status gfold_buffer_check_foreign(const gfold_context *context, cl_mem memory, size_t bytes) {
    GFOLD_CHECK(gfold_device_check_process());
    size_t size = 0;
    cl_context owner = NULL;
    cl_int code = clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (code == CL_SUCCESS) {
        code = clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof(cl_context), &owner, NULL);
    }
    GFOLD_CHECK(gfold_context_check(context, code, "examining the caller's buffer"));
    if (owner != gfold_context_cl_context(context) || size < bytes) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the buffer must hold %zu bytes (it holds %zu) and belong to the model's OpenCL context", bytes,
            size);
    }
    return GFOLD_OK;
}
