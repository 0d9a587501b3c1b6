// What a posed device says of itself.
#include "posed/posed_device/layer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB ((cl_ulong)1 << 10U)
#define GIB ((cl_ulong)1 << 30U)

enum {
    COMPUTE_CAPABILITY_MAJOR_NV = 0x4000,
    COMPUTE_CAPABILITY_MINOR_NV = 0x4001,
    KERNEL_EXEC_TIMEOUT_NV = 0x4005,
    BOARD_NAME_AMD = 0x4038,
    // What NVIDIA's driver answers for any kernel.
    KERNEL_GROUP_LIMIT = 256
};

// clang-format off
static const posed_device DEVICES[] = {
    {"h100", "NVIDIA H100 80GB HBM3", "NVIDIA Corporation", "cl_nv_device_attribute_query",
     0x10de, 132, 1024, 48 * KIB, 80 * GIB, 20 * GIB, CL_FALSE, "use -4"},
    {"mi250", "gfx90a:sramecc+:xnack-", "Advanced Micro Devices, Inc.", "cl_amd_device_attribute_query",
     0x1002, 104, 256, 64 * KIB, 64 * GIB, 54 * GIB, CL_FALSE, "use -5"},
    {"arc", "Intel(R) Arc(TM) A770 Graphics", "Intel(R) Corporation", "",
     0x8086, 512, 1024, 64 * KIB, 16 * GIB, 4 * GIB, CL_FALSE, "wait -5"},
    {"intel-integrated", "Intel(R) HD Graphics Skylake ULT GT2", "Intel(R) Corporation", "",
     0x8086, 24, 256, 64 * KIB, 6 * GIB, 2 * GIB, CL_TRUE, "creation -6"},
    {"m1", "Apple M1", "Apple", "",
     0x1027f00, 8, 256, 32 * KIB, 5 * GIB, 1 * GIB, CL_TRUE, "use -4"}};
// clang-format on

const posed_device *pose(void) {
    const char *id = getenv("GRIDFOLD_POSE");
    if (id == NULL) {
        return NULL;
    }
    for (size_t index = 0; index < sizeof DEVICES / sizeof *DEVICES; index++) {
        if (strcmp(DEVICES[index].id, id) == 0) {
            return &DEVICES[index];
        }
    }
    fprintf(stderr, "GRIDFOLD_POSE names no device: %s\n", id);
    abort();
}

double number_from(const char *variable, double otherwise) {
    const char *text = getenv(variable);
    return text != NULL ? strtod(text, NULL) : otherwise;
}

static cl_int answer(const void *fact, size_t bytes, QUERY) {
    if (value != NULL && size < bytes) {
        return CL_INVALID_VALUE;
    }
    if (value != NULL) {
        memcpy(value, fact, bytes);
    }
    if (needed != NULL) {
        *needed = bytes;
    }
    return CL_SUCCESS;
}

#define ANSWER(type, ...) answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), size, value, needed)
#define ANSWER_TEXT(text) answer((text), strlen(text) + 1, size, value, needed)

INTERPOSE(cl_int, clGetDeviceInfo, (cl_device_id id, cl_device_info name, QUERY)) {
    FIND_REAL(clGetDeviceInfo);
    const posed_device *device = pose();
    const bool nvidia = device != NULL && device->vendor_id == 0x10de;
    switch (device != NULL ? name : 0) {
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME:
        return ANSWER_TEXT(device->name);
    case BOARD_NAME_AMD:
        return ANSWER_TEXT("AMD Instinct MI250");
    case CL_DEVICE_VENDOR:
        return ANSWER_TEXT(device->vendor);
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT(device->extensions);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, device->vendor_id);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, (cl_uint)number_from("GRIDFOLD_POSE_UNITS", device->units));
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, device->group_limit);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return ANSWER(size_t, device->group_limit, device->group_limit, nvidia ? 64 : device->group_limit);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, device->local_bytes);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(cl_ulong, device->memory_bytes);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, device->buffer_bytes);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, device->shares_host_memory);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
        return ANSWER(cl_uint, 1);
    case COMPUTE_CAPABILITY_MAJOR_NV:
    case COMPUTE_CAPABILITY_MINOR_NV:
    case KERNEL_EXEC_TIMEOUT_NV:
        return nvidia ? ANSWER(cl_uint, name == COMPUTE_CAPABILITY_MAJOR_NV ? 9 : 0) : CL_INVALID_VALUE;
    default:
        return real(id, name, size, value, needed);
    }
}

INTERPOSE(cl_int, clGetKernelWorkGroupInfo, (cl_kernel kernel, cl_device_id id, cl_uint name, QUERY)) {
    FIND_REAL(clGetKernelWorkGroupInfo);
    return pose() != NULL && name == CL_KERNEL_WORK_GROUP_SIZE ? ANSWER(size_t, KERNEL_GROUP_LIMIT)
                                                               : real(kernel, id, name, size, value, needed);
}
