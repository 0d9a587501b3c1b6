// Opening a device, and its memory budget.
#include "core/memory.h"
#include "device/exclusive_launch.h"
#include "device/state.h"

static const gfold_option OPTIONS[] = {
    {GFOLD_OPTION(CHOICE, "kernels", gfold_context_options, kernels), .traits = GFOLD_OPTION_NEUTRAL,
     .initial = "auto", .choices = "auto|cpu|gpu",
     .help = "the form of the kernels; else GRIDFOLD_KERNELS, else by the device's type"},
    {GFOLD_OPTION(BYTES, "memory-limit", gfold_context_options, memory_limit), .traits = GFOLD_OPTION_NEUTRAL,
     .help = "memory to stay under on each device, such as 512M or 8G"},
    {GFOLD_OPTION(FLAG, "profile", gfold_context_options, profile), .traits = GFOLD_OPTION_NEUTRAL,
     .help = "time each kernel and transfer"},
};
static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(gfold_context_options, OPTIONS);

const gfold_option_table *gfold_context_option_table(void) {
    return &TABLE;
}

void gfold_context_options_init(gfold_context_options *options, size_t size) {
    gfold_options_init(&TABLE, options, size);
}

static gfold_status query(gfold_context *context, cl_device_info name, void *value, size_t size) {
    return gfold_context_check(context, clGetDeviceInfo(context->device.handle, name, size, value, NULL),
                               "asking for the device's limits");
}

static gfold_status choose_shapes(gfold_context *context, gfold_kernel_form form) {
    const bool cpu = context->device.info.type == GFOLD_DEVICE_CPU;
    context->form = form != GFOLD_KERNELS_AUTO ? form : cpu ? GFOLD_KERNELS_CPU : GFOLD_KERNELS_GPU;
    cl_uint preferred = 0;
    cl_uint native = 0;
    size_t largest_group = 0;
    GFOLD_CHECK(query(context, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, &preferred, sizeof preferred));
    GFOLD_CHECK(query(context, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, &native, sizeof native));
    GFOLD_CHECK(query(context, CL_DEVICE_MAX_WORK_GROUP_SIZE, &largest_group, sizeof largest_group));
    // Intel's CPU runtime prefers scalars, which it would vectorise itself.
    gfold_context_set_vector_width(context, (int)GFOLD_MAX(preferred, native));
    context->group_limit = 256;
    while (context->group_limit > GFOLD_MAX(largest_group, 1)) {
        context->group_limit /= 2;
    }
    return GFOLD_OK;
}

static gfold_status attach(gfold_context *context, cl_command_queue host_queue) {
    cl_int code = CL_SUCCESS;
    if (host_queue == NULL) {
        const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                    (cl_context_properties)context->device.platform, 0};
        context->handle = clCreateContext(properties, 1, &context->device.handle, NULL, NULL, &code);
        return gfold_context_check(context, code, "creating a context");
    }
    cl_context handle = NULL;
    code = clGetCommandQueueInfo(host_queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &handle, NULL);
    GFOLD_CHECK(gfold_context_check(context, code == CL_SUCCESS ? clRetainContext(handle) : code,
                                    "retaining the host's context"));
    context->handle = handle;
    GFOLD_CHECK(gfold_context_check(context, clRetainCommandQueue(host_queue), "retaining the host's queue"));
    context->host_queue = host_queue;
    return GFOLD_OK;
}

// A GPU's driver keeps kernels and queues in the same memory, so a plan that filled it would fail.
static uint64_t usable_memory(const gfold_device_info *info) {
    const uint64_t reserve = GFOLD_MIN(info->memory_bytes / 8, (uint64_t)1 << 30U);
    return info->memory_bytes - (info->type == GFOLD_DEVICE_GPU ? reserve : 0);
}

static gfold_status open_device(const gfold_device *device, cl_command_queue host_queue,
                                const gfold_context_options *given, gfold_context **opened) {
    gfold_status status = GFOLD_OK;
    gfold_context_options options;
    gfold_context *context = NULL;
    GFOLD_CHECK(gfold_device_check_process());
    GFOLD_CHECK(gfold_options_adopt(&TABLE, given, &options));
    GFOLD_CHECK(GFOLD_NEW(context, 1));
    pthread_mutex_init(&context->accounts, NULL);
    pthread_mutex_init(&context->caching, NULL);
    pthread_mutex_init(&context->compiling, NULL);
    context->device = *device;
    context->needs_exclusive = gfold_exclusive_needed(&device->info);
    context->has_watchdog = gfold_device_has_watchdog(device);
    context->limited = options.memory_limit != 0 && options.memory_limit < device->info.memory_bytes;
    const uint64_t limit = context->limited ? options.memory_limit : usable_memory(&device->info);
    context->limit_bytes = (size_t)GFOLD_MIN(limit, SIZE_MAX / 2);
    GFOLD_TRY(choose_shapes(context, options.kernels));
    GFOLD_TRY(attach(context, host_queue));
    if (options.profile) {
        GFOLD_TRY(gfold_profiler_create(&context->profiler));
    }
    *opened = gfold_context_retain(context);
done:
    gfold_context_destroy(context);
    return status;
}

gfold_status gfold_devices_open(const gfold_devices *devices, size_t index,
                                const gfold_context_options *options, gfold_context **context) {
    GFOLD_REQUIRE(context != NULL);
    *context = NULL;
    GFOLD_REQUIRE(devices != NULL && index < devices->count);
    return open_device(&devices->devices[index], NULL, options, context);
}

gfold_status gfold_context_create(const char *selector, const gfold_context_options *options,
                                  gfold_context **context) {
    GFOLD_REQUIRE(context != NULL);
    *context = NULL;
    gfold_devices *devices = NULL;
    GFOLD_CHECK(gfold_devices_select(selector, NULL, &devices));
    const gfold_status status = devices->count == 1
                                    ? gfold_devices_open(devices, 0, options, context)
                                    : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                                 "'%s' names %zu devices and a context has one; select "
                                                 "one, such as %s",
                                                 selector, devices->count, devices->devices[0].info.id);
    gfold_devices_destroy(devices);
    return status;
}

gfold_status gfold_context_from_queue(cl_command_queue queue, const gfold_context_options *options,
                                      gfold_context **context) {
    GFOLD_REQUIRE(context != NULL);
    *context = NULL;
    GFOLD_CHECK(gfold_device_check_process());
    cl_device_id handle = NULL;
    cl_command_queue_properties properties = 0;
    if (queue == NULL ||
        clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &handle, NULL) != CL_SUCCESS ||
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL) !=
            CL_SUCCESS ||
        properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "the host's queue must be a valid, in-order command queue");
    }
    gfold_device device = {.handle = handle, .info.id = "host"};
    GFOLD_CHECK(gfold_device_describe(&device));
    return open_device(&device, queue, options, context);
}

gfold_context *gfold_context_retain(gfold_context *context) {
    if (context != NULL) {
        gfold_references_add(&context->references);
    }
    return context;
}

void gfold_context_at_release(gfold_context *context, void (*forget)(void)) {
    pthread_mutex_lock(&context->accounts);
    context->at_release = forget;
    pthread_mutex_unlock(&context->accounts);
}

void gfold_context_destroy(gfold_context *context) {
    // In a forked child even a release can hang, so everything is left to the process's exit.
    if (context == NULL || gfold_device_forked() || !gfold_references_drop(&context->references)) {
        return;
    }
    if (context->at_release != NULL) {
        context->at_release();
    }
    gfold_cache_destroy(context->cache);
    gfold_notes_destroy(context->notes);
    gfold_programs_destroy(context->programs);
    if (context->host_queue != NULL) {
        clReleaseCommandQueue(context->host_queue);
    }
    if (context->handle != NULL) {
        clReleaseContext(context->handle);
    }
    pthread_mutex_destroy(&context->accounts);
    pthread_mutex_destroy(&context->caching);
    pthread_mutex_destroy(&context->compiling);
    free(context->profiler);
    free(context->launched);
    free(context);
}

const gfold_device_info *gfold_context_device(const gfold_context *context) {
    return context != NULL ? &context->device.info : NULL;
}

gfold_kernel_form gfold_context_kernels(const gfold_context *context) {
    return context != NULL ? context->form : GFOLD_KERNELS_AUTO;
}

int gfold_context_vector_width(const gfold_context *context) {
    return context->vector_width;
}

void gfold_context_set_vector_width(gfold_context *context, int width) {
    context->vector_width = context->form == GFOLD_KERNELS_GPU ? 1 : width >= 16 ? 16 : width >= 8 ? 8 : 4;
}

cl_context gfold_context_cl_context(const gfold_context *context) {
    return context != NULL ? context->handle : NULL;
}

cl_device_id gfold_context_cl_device(const gfold_context *context) {
    return context != NULL ? context->device.handle : NULL;
}

gfold_status gfold_context_match(const gfold_context *first, const gfold_context *second, const char *what) {
    if (first == second) {
        return GFOLD_OK;
    }
    return GFOLD_FAIL(
        GFOLD_ERROR_ARGUMENT,
        "%s are on different contexts (%s and %s); nothing is copied unasked, so move one first", what,
        first->device.info.id, second->device.info.id);
}
