#include "device/exclusive_launch.h"

#include "device/state.h"
#include <stdlib.h>
#include <string.h>

// Held by a launch that runs alone. Others pass through it, so that they cannot keep that one waiting.
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t launching = PTHREAD_RWLOCK_INITIALIZER;
static gfold_queue *members; // guarded by the gate

bool gfold_exclusive_needed(const gfold_device_info *device) {
    return device->type == GFOLD_DEVICE_CPU && strcmp(device->platform, "Portable Computing Language") == 0 &&
           strtol(device->driver, NULL, 10) < 7;
}

void gfold_exclusive_join(gfold_queue *queue) {
    pthread_mutex_lock(&gate);
    queue->next_member = members;
    members = queue;
    pthread_mutex_unlock(&gate);
}

void gfold_exclusive_leave(gfold_queue *queue) {
    pthread_mutex_lock(&gate);
    gfold_queue **link = &members;
    while (*link != queue) {
        link = &(*link)->next_member;
    }
    *link = queue->next_member;
    pthread_mutex_unlock(&gate);
}

void gfold_exclusive_begin_shared(void) {
    pthread_mutex_lock(&gate);
    pthread_rwlock_rdlock(&launching);
    pthread_mutex_unlock(&gate);
}

void gfold_exclusive_end_shared(void) {
    pthread_rwlock_unlock(&launching);
}

cl_int gfold_exclusive_begin_alone(void) {
    pthread_mutex_lock(&gate);
    pthread_rwlock_wrlock(&launching);
    cl_int code = CL_SUCCESS;
    for (const gfold_queue *queue = members; queue != NULL && code == CL_SUCCESS;
         queue = queue->next_member) {
        code = clFinish(queue->handle);
    }
    return code;
}

void gfold_exclusive_end_alone(void) {
    pthread_rwlock_unlock(&launching);
    pthread_mutex_unlock(&gate);
}
