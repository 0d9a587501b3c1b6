// OpenCL's error codes, as names and as statuses.
#include "device/context.h"
#include "device/inventory.h"
#include "device/kernel_cache.h"

#define NAME_OF(code)                                                                                        \
    case code:                                                                                               \
        return #code

const char *gfold_device_error_name(cl_int code) {
    switch (code) {
        NAME_OF(CL_DEVICE_NOT_FOUND);
        NAME_OF(CL_DEVICE_NOT_AVAILABLE);
        NAME_OF(CL_COMPILER_NOT_AVAILABLE);
        NAME_OF(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME_OF(CL_OUT_OF_RESOURCES);
        NAME_OF(CL_OUT_OF_HOST_MEMORY);
        NAME_OF(CL_PROFILING_INFO_NOT_AVAILABLE);
        NAME_OF(CL_MEM_COPY_OVERLAP);
        NAME_OF(CL_BUILD_PROGRAM_FAILURE);
        NAME_OF(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAME_OF(CL_INVALID_VALUE);
        NAME_OF(CL_INVALID_PLATFORM);
        NAME_OF(CL_INVALID_DEVICE);
        NAME_OF(CL_INVALID_CONTEXT);
        NAME_OF(CL_INVALID_QUEUE_PROPERTIES);
        NAME_OF(CL_INVALID_COMMAND_QUEUE);
        NAME_OF(CL_INVALID_MEM_OBJECT);
        NAME_OF(CL_INVALID_BINARY);
        NAME_OF(CL_INVALID_BUILD_OPTIONS);
        NAME_OF(CL_INVALID_PROGRAM);
        NAME_OF(CL_INVALID_PROGRAM_EXECUTABLE);
        NAME_OF(CL_INVALID_KERNEL_NAME);
        NAME_OF(CL_INVALID_KERNEL);
        NAME_OF(CL_INVALID_ARG_INDEX);
        NAME_OF(CL_INVALID_ARG_VALUE);
        NAME_OF(CL_INVALID_ARG_SIZE);
        NAME_OF(CL_INVALID_KERNEL_ARGS);
        NAME_OF(CL_INVALID_WORK_DIMENSION);
        NAME_OF(CL_INVALID_WORK_GROUP_SIZE);
        NAME_OF(CL_INVALID_WORK_ITEM_SIZE);
        NAME_OF(CL_INVALID_EVENT);
        NAME_OF(CL_INVALID_OPERATION);
        NAME_OF(CL_INVALID_BUFFER_SIZE);
        NAME_OF(CL_INVALID_GLOBAL_WORK_SIZE);
    default:
        return "an OpenCL error";
    }
}

gfold_status gfold_context_check(const gfold_context *context, cl_int code, const char *action) {
    if (code == CL_SUCCESS) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_ERROR_DEVICE;
    const char *remedy = "test the device with `gridfold devices --check`, or select another";
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
        status = GFOLD_ERROR_DEVICE_MEMORY;
        remedy = "other programs may hold its memory: set a memory limit, or select another device";
    } else if (code == CL_OUT_OF_RESOURCES) {
        status = GFOLD_ERROR_DEVICE_MEMORY;
        remedy = "its memory may be full, or its driver may have stopped a kernel: set a memory limit, use a "
                 "GPU that drives no display, or test it with `gridfold devices --check`";
    } else if (code == CL_OUT_OF_HOST_MEMORY) {
        status = GFOLD_ERROR_HOST_MEMORY;
        remedy = "close other programs or use less data";
    }
    const gfold_device_info *device = gfold_context_device(context);
    char advice[GFOLD_CACHE_ADVICE_BYTES];
    if (gfold_cache_may_cause(code) && gfold_process_cache_advice(device, advice, sizeof advice)) {
        remedy = advice;
    }
    return GFOLD_FAIL(status, "%s failed on %s (%s) with %s (%d); %s", action, device->id, device->name,
                      gfold_device_error_name(code), code, remedy);
}

gfold_status gfold_context_check_first_launch(const gfold_context *context, cl_int code, const char *action) {
    const gfold_status status = gfold_context_check(context, code, action);
    return code == CL_OUT_OF_RESOURCES ? GFOLD_ERROR_DEVICE : status;
}
