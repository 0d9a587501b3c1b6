#include "compute/fft_vkfft.h"

#include "compute/fft_lanes.h"
#include "core/memory.h"
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

// VkFFT 1.2.26 puts the whole process in the C locale and leaves it there. It is kept from doing so, and
// this thread alone takes that locale while VkFFT prints numbers into its kernels.
static inline char *keep_locale(int category, const char *name) {
    (void)category;
    (void)name;
    return NULL;
}

// It also prints a kernel that does not compile.
static inline int print_nothing(const char *format, ...) {
    (void)format;
    return 0;
}

// It reports any failed launch as one thing, and only the driver's code tells exhausted memory apart.
static _Thread_local cl_int launch_code;

#undef printf
#define printf print_nothing
#define setlocale keep_locale
#define clEnqueueNDRangeKernel(...) (launch_code = clEnqueueNDRangeKernel(__VA_ARGS__))
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef clEnqueueNDRangeKernel
#undef setlocale

// Up to this length a transform fits the local memory of any device, and needs no scratch.
enum {
    LONGEST_IN_ONE_PASS = 1024
};

// VkFFT keeps pointers to the handles and sizes.
struct gfold_vkfft {
    VkFFTApplication application;
    const gfold_context *owner;
    cl_context context;
    cl_device_id device;
    uint64_t image_bytes, spectrum_bytes, scratch_bytes;
    int n, planes;
    bool initialized;

    pthread_mutex_t launching; // guards the application's kernels and the rest
    cl_mem image, spectrum;
    bool inverse;     // the direction being enqueued
    bool launched[2]; // in each direction
};

static size_t spectrum_bytes(int n, int planes) {
    return (size_t)planes * (size_t)n * ((size_t)n + 2) * sizeof(float);
}

// The length of the convolution that stands for a transform with a large prime factor. VkFFT 1.2.26's own
// choice gives wrong answers with small work-groups, and a power of two does not.
static uint64_t bluestein_length(uint64_t n) {
    uint64_t length = 1;
    while (length < 2 * n) {
        length *= 2;
    }
    return length;
}

// VkFFT has the same radices as the CPU form.
static bool is_direct(int n) {
    return gfold_lanes_fft_supports(n);
}

// With mixed radices, 1.2.26 is wrong at a fifth of the sizes on some devices. Even where it is right, it may
// read far beyond its buffers, which on a GPU can end the process.
bool gfold_vkfft_is_safe(int n) {
    return VkFFTGetVersion() >= 10300 || !is_direct(n) || (n & (n - 1)) == 0;
}

size_t gfold_vkfft_scratch_limit(int n, int planes) {
    const bool direct = is_direct(n);
    const size_t length = direct ? (size_t)n : bluestein_length((uint64_t)n);
    if (length <= LONGEST_IN_ONE_PASS || !gfold_vkfft_is_safe(n)) {
        return 0;
    }
    return direct ? spectrum_bytes(n, planes) : (size_t)planes * (size_t)n * (length + 1) * sizeof(cl_float2);
}

size_t gfold_vkfft_scratch_bytes(const gfold_vkfft *fft) {
    return fft->scratch_bytes;
}

static gfold_status check(const gfold_vkfft *fft, VkFFTResult result, const char *action) {
    if (result == VKFFT_SUCCESS) {
        return GFOLD_OK;
    }
    if (result == VKFFT_ERROR_FAILED_TO_LAUNCH_KERNEL) {
        GFOLD_CHECK(fft->launched[fft->inverse]
                        ? gfold_context_check(fft->owner, launch_code, "VkFFT")
                        : gfold_context_check_first_launch(fft->owner, launch_code, "VkFFT"));
    }
    // While it plans, it copies and waits only to fill the tables that it has just allocated.
    const bool full = result == VKFFT_ERROR_FAILED_TO_ALLOCATE || result == VKFFT_ERROR_FAILED_TO_COPY ||
                      result == VKFFT_ERROR_FAILED_TO_SYNCHRONIZE;
    return GFOLD_FAIL(result == VKFFT_ERROR_MALLOC_FAILED ? GFOLD_ERROR_HOST_MEMORY
                      : full                              ? GFOLD_ERROR_DEVICE_MEMORY
                                                          : GFOLD_ERROR_DEVICE,
                      "VkFFT failed with code %d to %s a transform of %d x %d on %s; try a smaller image, or "
                      "another device",
                      (int)result, action, fft->n, fft->n, gfold_context_device(fft->owner)->name);
}

static VkFFTResult initialize_in_c_locale(VkFFTApplication *application, VkFFTConfiguration configuration) {
#ifdef _WIN32
    char previous[256];
    const int mode = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    snprintf(previous, sizeof previous, "%s", setlocale(LC_NUMERIC, NULL));
    setlocale(LC_NUMERIC, "C");
    const VkFFTResult result = initializeVkFFT(application, configuration);
    setlocale(LC_NUMERIC, previous);
    _configthreadlocale(mode);
#else
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        return VKFFT_ERROR_MALLOC_FAILED;
    }
    locale_t previous = uselocale(plain);
    const VkFFTResult result = initializeVkFFT(application, configuration);
    uselocale(previous);
    freelocale(plain);
#endif
    return result;
}

static gfold_status initialize(cl_command_queue queue, void *arguments) {
    (void)queue;
    gfold_vkfft *fft = arguments;
    const uint64_t n = (uint64_t)fft->n;
    const VkFFTConfiguration configuration = {
        .FFTdim = 2,
        .size = {n, n, 1},
        .numberBatches = (uint64_t)fft->planes,
        .context = &fft->context,
        .device = &fft->device,
        .performR2C = 1,
        .useLUT = 1,
        .forceBluesteinSequenceSize = bluestein_length(n),
        .isInputFormatted = 1,
        .inverseReturnToInputBuffer = 1,
        .inputBufferStride = {n, n * n, n * n},
        .bufferStride = {n / 2 + 1, (n / 2 + 1) * n, (n / 2 + 1) * n},
        .inputBufferSize = &fft->image_bytes,
        .bufferSize = &fft->spectrum_bytes,
    };
    GFOLD_CHECK(check(fft, initialize_in_c_locale(&fft->application, configuration), "plan"));
    fft->initialized = true;
    return GFOLD_OK;
}

// VkFFT makes a scratch buffer only if it needs one, but that would be outside the budget, and queues would
// race for it. So its size is noted, and each launch puts its own in that place.
static void give_up_scratch(gfold_vkfft *fft) {
    VkFFTConfiguration *configuration = &fft->application.configuration;
    if (configuration->allocateTempBuffer) {
        fft->scratch_bytes = configuration->tempBufferSize[0];
        clReleaseMemObject(configuration->tempBuffer[0]);
        configuration->tempBuffer[0] = NULL;
    }
}

gfold_status gfold_vkfft_create(gfold_queue *queue, int n, int planes, gfold_vkfft **fft) {
    gfold_vkfft *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    pthread_mutex_init(&made->launching, NULL);
    made->owner = gfold_queue_context(queue);
    made->context = gfold_context_cl_context(made->owner);
    made->device = gfold_context_cl_device(made->owner);
    made->n = n;
    made->planes = planes;
    made->image_bytes = (size_t)planes * (size_t)n * (size_t)n * sizeof(float);
    made->spectrum_bytes = spectrum_bytes(n, planes);
    const gfold_status status = gfold_queue_call(queue, "VkFFT", true, initialize, made);
    if (status != GFOLD_OK) {
        gfold_vkfft_destroy(made);
        return status;
    }
    give_up_scratch(made);
    *fft = made;
    return GFOLD_OK;
}

void gfold_vkfft_destroy(gfold_vkfft *fft) {
    if (fft == NULL) {
        return;
    }
    if (fft->initialized) {
        deleteVkFFT(&fft->application);
    }
    pthread_mutex_destroy(&fft->launching);
    free(fft);
}

static gfold_status enqueue(cl_command_queue queue, void *arguments) {
    gfold_vkfft *fft = arguments;
    VkFFTLaunchParams launch = {.commandQueue = &queue, .inputBuffer = &fft->image, .buffer = &fft->spectrum};
    return check(fft, VkFFTAppend(&fft->application, fft->inverse ? 1 : -1, &launch), "run");
}

static void lend_scratch(gfold_vkfft *fft, cl_mem scratch) {
    if (fft->scratch_bytes > 0) {
        fft->application.configuration.tempBuffer[0] = scratch;
    }
}

gfold_status gfold_vkfft_run(gfold_vkfft *fft, gfold_queue *queue, bool inverse, const gfold_buffer *image,
                             const gfold_buffer *spectrum, const gfold_buffer *scratch) {
    pthread_mutex_lock(&fft->launching);
    const bool first = !fft->launched[inverse];
    fft->image = image->memory;
    fft->spectrum = spectrum->memory;
    fft->inverse = inverse;
    lend_scratch(fft, scratch->memory);
    const gfold_status status =
        gfold_queue_call(queue, inverse ? "VkFFT inverse" : "VkFFT", first, enqueue, fft);
    lend_scratch(fft, NULL);
    fft->launched[inverse] = true;
    pthread_mutex_unlock(&fft->launching);
    return status;
}
