#include "compute/fft_vkfft.h"

#include "core/memory.h"
#include <locale.h>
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

#define setlocale keep_locale
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef setlocale

enum {
    // Up to this length a transform fits the local memory of any device, and needs no temporary buffer.
    LONGEST_IN_ONE_PASS = 1024,
    TABLE_BYTES_PER_POINT = 256
};

// VkFFT keeps pointers to the handles and sizes.
struct gfold_vkfft {
    VkFFTApplication application;
    gfold_queue *queue;
    cl_context context;
    cl_device_id device;
    cl_mem image, spectrum;
    uint64_t image_bytes, spectrum_bytes;
    int n, planes;
    bool initialized;
    bool inverse;     // the direction being enqueued
    bool launched[2]; // in each direction
};

static size_t spectrum_bytes(int n, int planes) {
    return (size_t)planes * (size_t)n * ((size_t)n + 2) * sizeof(float);
}

size_t gfold_vkfft_plan_bytes(int n, int planes) {
    return (size_t)n * TABLE_BYTES_PER_POINT + (n > LONGEST_IN_ONE_PASS ? spectrum_bytes(n, planes) : 0);
}

static gfold_status check(const gfold_vkfft *fft, VkFFTResult result, const char *action) {
    if (result == VKFFT_SUCCESS) {
        return GFOLD_OK;
    }
    const gfold_status status = result == VKFFT_ERROR_MALLOC_FAILED        ? GFOLD_ERROR_HOST_MEMORY
                                : result == VKFFT_ERROR_FAILED_TO_ALLOCATE ? GFOLD_ERROR_DEVICE_MEMORY
                                                                           : GFOLD_ERROR_DEVICE;
    return GFOLD_FAIL(status,
                      "VkFFT failed with code %d to %s a transform of %d x %d on %s; try an image size that "
                      "is a power of two, or another device",
                      (int)result, action, fft->n, fft->n,
                      gfold_context_device(gfold_queue_context(fft->queue))->name);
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

// The length of the convolution that stands for a transform with a large prime factor. VkFFT 1.2.26's own
// choice gives wrong answers with small work-groups, and a power of two does not.
static uint64_t bluestein_length(uint64_t n) {
    uint64_t length = 1;
    while (length < 2 * n) {
        length *= 2;
    }
    return length;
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

static void delete_plan(void *plan) {
    gfold_vkfft *fft = plan;
    deleteVkFFT(&fft->application);
    free(fft);
}

static gfold_status make_plan(gfold_queue *queue, int n, int planes, gfold_vkfft **fft) {
    const gfold_context *context = gfold_queue_context(queue);
    gfold_vkfft *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    made->queue = queue;
    made->context = gfold_context_cl_context(context);
    made->device = gfold_context_cl_device(context);
    made->n = n;
    made->planes = planes;
    made->image_bytes = (size_t)planes * (size_t)n * (size_t)n * sizeof(float);
    made->spectrum_bytes = spectrum_bytes(n, planes);
    const gfold_status status = gfold_queue_call(queue, "VkFFT", true, initialize, made);
    if (status == GFOLD_OK) {
        *fft = made;
    } else {
        (made->initialized ? delete_plan : free)(made);
    }
    return status;
}

static uint64_t shelf_key(int n, int planes) {
    return (uint64_t)n << 32U | (uint64_t)planes;
}

// The channels of a cube come one after another to a worker's queue, and would each compile the same plan.
gfold_status gfold_vkfft_create(gfold_queue *queue, int n, int planes, gfold_vkfft **fft) {
    gfold_context *context = gfold_queue_context(queue);
    GFOLD_CHECK(gfold_context_charge(context, gfold_vkfft_plan_bytes(n, planes), "the FFT"));
    *fft = gfold_queue_unshelve(queue, shelf_key(n, planes));
    const gfold_status status = *fft != NULL ? GFOLD_OK : make_plan(queue, n, planes, fft);
    if (status != GFOLD_OK) {
        gfold_context_refund(context, gfold_vkfft_plan_bytes(n, planes));
    }
    return status;
}

void gfold_vkfft_destroy(gfold_vkfft *fft) {
    if (fft == NULL) {
        return;
    }
    gfold_context_refund(gfold_queue_context(fft->queue), gfold_vkfft_plan_bytes(fft->n, fft->planes));
    // The shelf is outside the memory budget, so it takes no plan that holds a spectrum of its own.
    if (fft->application.configuration.allocateTempBuffer) {
        delete_plan(fft);
    } else {
        gfold_queue_shelve(fft->queue, shelf_key(fft->n, fft->planes), fft, delete_plan);
    }
}

static gfold_status enqueue(cl_command_queue queue, void *arguments) {
    gfold_vkfft *fft = arguments;
    VkFFTLaunchParams launch = {.commandQueue = &queue, .inputBuffer = &fft->image, .buffer = &fft->spectrum};
    return check(fft, VkFFTAppend(&fft->application, fft->inverse ? 1 : -1, &launch), "run");
}

gfold_status gfold_vkfft_run(gfold_vkfft *fft, bool inverse, const gfold_buffer *image,
                             const gfold_buffer *spectrum) {
    const bool first = !fft->launched[inverse];
    fft->image = image->memory;
    fft->spectrum = spectrum->memory;
    fft->inverse = inverse;
    fft->launched[inverse] = true;
    return gfold_queue_call(fft->queue, inverse ? "VkFFT inverse" : "VkFFT", first, enqueue, fft);
}
