// A library to preload, through which PoCL poses as a GPU or fails as a driver does. VkFFT, CLBlast and
// gridfold then take that GPU's paths, so it shows faults in their logic, but none in a vendor's driver.
//
//   GRIDFOLD_POSE             h100, mi250, arc, intel-integrated or m1
//   GRIDFOLD_POSE_UNITS       other compute units than it really has
//   GRIDFOLD_POSE_FREE        the bytes that other programs have left, of which the device says nothing
//   GRIDFOLD_POSE_EXHAUSTION  when and how it reports that they are gone: "creation", "use" or "wait", a
//   space
//                             and an error code
//   GRIDFOLD_POSE_SLOWNESS    the seconds that a work-group takes; the watchdog allows a launch one second
//   GRIDFOLD_FAULT            see faults.c; it needs no pose
//   GRIDFOLD_BUILD_LOG        a file that gets a checksum of each program that is built
#ifndef GFOLD_TESTS_POSED_LAYER_H
#define GFOLD_TESTS_POSED_LAYER_H

#include "support/interpose.h"
#include <gridfold/opencl.h>

#define QUERY size_t size, void *value, size_t *needed
#define EVENTS cl_uint waits, const cl_event *list, cl_event *event

typedef struct posed_device {
    const char *id, *name, *vendor, *extensions;
    cl_uint vendor_id, units;
    size_t group_limit;
    cl_ulong local_bytes, memory_bytes, buffer_bytes;
    cl_bool shares_host_memory;
    const char *exhaustion; // as GRIDFOLD_POSE_EXHAUSTION
} posed_device;

// NULL without GRIDFOLD_POSE.
const posed_device *pose(void);
double number_from(const char *variable, double otherwise);

// Allocates a kernel's buffers, which creating them did not. If there is no room the command must not run,
// and its call returns *code, which is CL_SUCCESS if the failure is to come with the queue's next wait.
bool allocate_arguments(cl_command_queue queue, cl_kernel kernel, cl_int *code);
// Ends a call whose command does not run.
cl_int skip_command(cl_command_queue queue, cl_int code, cl_event *event);

// Whether GRIDFOLD_FAULT stops this, and with what code.
bool fault_at_buffer(cl_context context, cl_int *code);
bool fault_at_launch(cl_command_queue queue, cl_kernel kernel, cl_int *code);

#endif
