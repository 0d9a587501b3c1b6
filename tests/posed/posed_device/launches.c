// A posed device's launches: its limits, and its watchdog.
#include "posed/posed_device/layer.h"

#include <pthread.h>
#include <unistd.h>

static const double WATCHDOG_SECONDS = 1;

static cl_int check_limits(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *items,
                           const size_t *group) {
    cl_device_id id = NULL;
    size_t sides[3] = {0};
    cl_ulong local_bytes = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL);
    clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    clGetKernelWorkGroupInfo(kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes, NULL);
    size_t group_size = 1;
    double groups = 1;
    for (cl_uint dimension = 0; group != NULL && dimension < dimensions; dimension++) {
        if (group[dimension] > sides[dimension]) {
            return CL_INVALID_WORK_ITEM_SIZE;
        }
        group_size *= group[dimension];
        groups *= (double)items[dimension] / (double)group[dimension];
    }
    if (group_size > pose()->group_limit) {
        return CL_INVALID_WORK_GROUP_SIZE;
    }
    const double seconds = groups * number_from("GRIDFOLD_POSE_SLOWNESS", 0);
    if (local_bytes > pose()->local_bytes || seconds > WATCHDOG_SECONDS) {
        return CL_OUT_OF_RESOURCES;
    }
    if (seconds > 0) {
        usleep((useconds_t)(1e6 * seconds));
    }
    return CL_SUCCESS;
}

INTERPOSE(cl_int, clEnqueueNDRangeKernel,
          (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
           const size_t *items, const size_t *group, EVENTS)) {
    FIND_REAL(clEnqueueNDRangeKernel);
    cl_int code = CL_SUCCESS;
    if (fault_at_launch(queue, kernel, &code)) {
        return skip_command(queue, code, event);
    }
    if (pose() == NULL) {
        return real(queue, kernel, dimensions, offset, items, group, waits, list, event);
    }
    code = check_limits(queue, kernel, dimensions, items, group);
    if (code != CL_SUCCESS || !allocate_arguments(queue, kernel, &code)) {
        return skip_command(queue, code, event);
    }
    // gridfold keeps PoCL's launches from overlapping only on what it takes for a CPU.
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_at_a_time);
    code = real(queue, kernel, dimensions, offset, items, group, waits, list, event);
    clFinish(queue);
    pthread_mutex_unlock(&one_at_a_time);
    return code;
}
