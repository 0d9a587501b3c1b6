#include "compute/fft.h"

#include "compute/fft_check.h"
#include "compute/fft_groups.h"
#include "compute/fft_lanes.h"
#include "compute/fft_vkfft.h"
#include "core/hash.h"
#include "core/memory.h"
#include <stdio.h>

#define FILTER_SOURCE "compute/fft_filter.cl"

// It runs in lanes, or else by VkFFT, or else by work-groups.
struct gfold_fft {
    gfold_queue *queue;
    int n, planes;
    bool in_lanes;
    gfold_lanes_fft lanes;
    gfold_vkfft *vkfft; // the context's
    gfold_buffer vkfft_scratch;
    gfold_groups_fft groups;
};

static bool in_lanes(const gfold_context *context, int n) {
    return gfold_context_kernels(context) == GFOLD_KERNELS_CPU && gfold_lanes_fft_supports(n);
}

size_t gfold_fft_spectrum_bytes(const gfold_context *context, int n, int columns) {
    if (in_lanes(context, n)) {
        return gfold_divide_up((size_t)columns, GFOLD_FFT_LANES) * gfold_lanes_fft_strip_bytes(n);
    }
    return (size_t)n * ((size_t)n + 2) * sizeof(float);
}

size_t gfold_fft_plan_bytes(const gfold_context *context, int n, int planes) {
    return in_lanes(context, n)
               ? gfold_lanes_fft_plan_bytes(context, n)
               : GFOLD_MAX(gfold_vkfft_scratch_limit(n, planes), gfold_groups_fft_plan_bytes(n));
}

int gfold_fft_stored_columns(const gfold_context *context, int n, int columns) {
    const int stored = in_lanes(context, n) ? (int)gfold_round_up((size_t)columns, GFOLD_FFT_LANES) : n;
    return GFOLD_MIN(stored, n / 2 + 1);
}

void gfold_fft_layout(const gfold_context *context, int n, uint32_t *places, uint32_t *imaginary_offset) {
    if (in_lanes(context, n)) {
        gfold_lanes_fft_layout(n, places);
        *imaginary_offset = GFOLD_FFT_LANES;
        return;
    }
    for (int kv = 0; kv < n; kv++) {
        places[kv] = (uint32_t)kv * ((uint32_t)n + 2);
    }
    for (int ku = 0; ku <= n / 2; ku++) {
        places[n + ku] = 2 * (uint32_t)ku;
    }
    *imaginary_offset = 1;
}

// Makes the buffers for running by `vkfft`, or by work-groups if that is NULL.
static gfold_status equip(gfold_fft *fft, gfold_vkfft *vkfft) {
    fft->vkfft = vkfft;
    return vkfft != NULL ? gfold_buffer_upload(fft->queue, NULL, gfold_vkfft_scratch_bytes(vkfft), "the FFT",
                                               &fft->vkfft_scratch)
                         : gfold_groups_fft_create(fft->queue, fft->n, fft->planes, &fft->groups);
}

static void release_buffers(gfold_fft *fft) {
    gfold_lanes_fft_release(&fft->lanes);
    gfold_buffer_release(&fft->vkfft_scratch);
    gfold_groups_fft_release(&fft->groups);
}

static gfold_status check_with(gfold_fft *fft, gfold_vkfft *vkfft, bool *right) {
    gfold_status status = equip(fft, vkfft);
    status = status == GFOLD_OK ? gfold_fft_check(fft->queue, fft, fft->n, fft->planes, right) : status;
    release_buffers(fft);
    return status;
}

// `fault` completes "VkFFT ...".
static gfold_status replace_vkfft(gfold_fft *fft, const char *fault) {
    gfold_context *context = gfold_queue_context(fft->queue);
    const gfold_device_info *device = gfold_context_device(context);
    bool right = false;
    GFOLD_CHECK(check_with(fft, NULL, &right));
    if (!right) {
        return GFOLD_FAIL(GFOLD_ERROR_DEVICE,
                          "no FFT of %d x %d gives the right answer on %s (%s); test the device with "
                          "`gridfold devices --check`, and update its driver or select another",
                          fft->n, fft->n, device->id, device->name);
    }
    return gfold_context_add_note(context,
                                  "VkFFT %s, so on %s gridfold's own FFT took its place. That gave a known "
                                  "answer correctly, but may be slower.",
                                  fault, device->id);
}

// Makes a plan of VkFFT's that has given a known answer, or NULL once the work-groups have.
static gfold_status make_checked_vkfft(void *arguments, void **thing) {
    gfold_fft *fft = arguments;
    if (!gfold_vkfft_is_safe(fft->n)) {
        return replace_vkfft(fft, "before 1.3 is not reliable at sizes other than powers of two");
    }
    gfold_vkfft *vkfft = NULL;
    bool right = false;
    gfold_status status = gfold_vkfft_create(fft->queue, fft->n, fft->planes, &vkfft);
    status = status == GFOLD_OK ? check_with(fft, vkfft, &right) : status;
    if (status == GFOLD_OK && right) {
        *thing = vkfft;
        return GFOLD_OK;
    }
    gfold_vkfft_destroy(vkfft);
    // Memory may be free at the next attempt, and the choice must not depend on it.
    GFOLD_CHECK(status == GFOLD_ERROR_DEVICE ? GFOLD_OK : status);
    char fault[64];
    snprintf(fault, sizeof fault, "%s at %d x %d",
             status == GFOLD_OK ? "gives wrong answers" : "cannot be used", fft->n, fft->n);
    return replace_vkfft(fft, fault);
}

static void destroy_vkfft(void *thing) {
    gfold_vkfft_destroy(thing);
}

gfold_status gfold_fft_create_planes(gfold_queue *queue, int n, int columns, int planes, gfold_fft **fft) {
    GFOLD_REQUIRE(n >= 4 && n % 2 == 0 && columns >= 1 && columns <= n / 2 + 1 && planes >= 1);
    gfold_context *context = gfold_queue_context(queue);
    gfold_fft *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    *made = (gfold_fft){
        .queue = gfold_queue_retain(queue), .n = n, .planes = planes, .in_lanes = in_lanes(context, n)};
    gfold_status status = GFOLD_OK;
    if (made->in_lanes) {
        GFOLD_TRY(gfold_lanes_fft_create(queue, n, columns, planes, &made->lanes));
    } else if (gfold_queue_is_batched(queue)) {
        GFOLD_TRY(equip(made, NULL));
    } else {
        const int shape[] = {n, planes};
        void *vkfft = NULL;
        GFOLD_TRY(gfold_context_cached(context, gfold_hash(gfold_hash_text(0, "FFT"), shape, sizeof shape),
                                       make_checked_vkfft, made, destroy_vkfft, &vkfft));
        GFOLD_TRY(equip(made, vkfft));
    }
    *fft = made;
    made = NULL;
done:
    gfold_fft_destroy(made);
    return status;
}

gfold_status gfold_fft_create(gfold_queue *queue, int n, int columns, gfold_fft **fft) {
    return gfold_fft_create_planes(queue, n, columns, 1, fft);
}

void gfold_fft_destroy(gfold_fft *fft) {
    if (fft == NULL) {
        return;
    }
    release_buffers(fft);
    gfold_queue_destroy(fft->queue);
    free(fft);
}

bool gfold_fft_is_vkfft(const gfold_fft *fft) {
    return fft->vkfft != NULL;
}

static gfold_status run(gfold_fft *fft, bool inverse, const gfold_buffer *image,
                        const gfold_buffer *spectrum) {
    if (fft->in_lanes) {
        return gfold_lanes_fft_run(&fft->lanes, inverse, image, spectrum);
    }
    return fft->vkfft != NULL
               ? gfold_vkfft_run(fft->vkfft, fft->queue, inverse, image, spectrum, &fft->vkfft_scratch)
               : gfold_groups_fft_run(&fft->groups, inverse, image, spectrum);
}

gfold_status gfold_fft_forward(gfold_fft *fft, const gfold_buffer *image, const gfold_buffer *spectrum) {
    return run(fft, false, image, spectrum);
}

gfold_status gfold_fft_inverse(gfold_fft *fft, const gfold_buffer *spectrum, const gfold_buffer *image) {
    return run(fft, true, image, spectrum);
}

gfold_status gfold_fft_response(gfold_fft *fft, const gfold_buffer *pattern, const gfold_buffer *spectrum,
                                const gfold_buffer *response) {
    const size_t count = response->bytes / sizeof(float);
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(fft->queue, FILTER_SOURCE, "", "fft_real_parts", &kernel));
    GFOLD_CHECK(gfold_fft_forward(fft, pattern, spectrum));
    return GFOLD_LAUNCH(kernel, gfold_range_of(kernel, count), GFOLD_BUFFER(*spectrum),
                        GFOLD_BUFFER(*response), GFOLD_ULONG(count),
                        GFOLD_UINT(fft->in_lanes ? GFOLD_FFT_LANES : 1),
                        GFOLD_FLOAT(1 / ((double)fft->n * fft->n)));
}

static gfold_status resize(const gfold_fft *fft, const gfold_buffer *from, int from_side,
                           const gfold_buffer *to, int to_side) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(fft->queue, FILTER_SOURCE, "", "fft_resize", &kernel));
    gfold_range range = gfold_range_of(kernel, (size_t)to_side);
    range.items[1] = (size_t)to_side;
    range.items[2] = (size_t)fft->planes;
    return GFOLD_LAUNCH(kernel, range, GFOLD_BUFFER(*from), GFOLD_INT(from_side), GFOLD_BUFFER(*to),
                        GFOLD_INT(to_side));
}

gfold_status gfold_fft_filter(gfold_fft *fft, int side, const gfold_buffer *image,
                              const gfold_buffer *response, const gfold_buffer *padded,
                              const gfold_buffer *spectrum, const gfold_buffer *result) {
    if (fft->in_lanes) {
        return gfold_lanes_fft_filter(&fft->lanes, side, image, response, spectrum, result);
    }
    const size_t count = response->bytes / sizeof(float);
    gfold_kernel *multiply = NULL;
    GFOLD_CHECK(gfold_kernel_get(fft->queue, FILTER_SOURCE, "", "fft_multiply", &multiply));
    GFOLD_CHECK(resize(fft, image, side, padded, fft->n));
    GFOLD_CHECK(gfold_fft_forward(fft, padded, spectrum));
    GFOLD_CHECK(GFOLD_LAUNCH(multiply, gfold_range_of(multiply, count), GFOLD_BUFFER(*spectrum),
                             GFOLD_BUFFER(*response), GFOLD_ULONG(count)));
    GFOLD_CHECK(gfold_fft_inverse(fft, spectrum, padded));
    return resize(fft, padded, fft->n, result, side);
}

// What a transform of host arrays passes through.
typedef struct staging {
    size_t n;
    uint32_t *places;
    uint32_t imaginary_offset;
    float *laid_out; // the spectrum as the device holds it
    gfold_buffer image, spectrum;
} staging;

static gfold_status staging_create(const gfold_fft *fft, staging *stage) {
    gfold_context *context = gfold_queue_context(fft->queue);
    const size_t n = (size_t)fft->n;
    const size_t bytes = gfold_fft_spectrum_bytes(context, fft->n, fft->n / 2 + 1);
    stage->n = n;
    GFOLD_CHECK(GFOLD_NEW(stage->places, n + n / 2 + 1));
    GFOLD_CHECK(GFOLD_NEW(stage->laid_out, bytes / sizeof(float)));
    gfold_fft_layout(context, fft->n, stage->places, &stage->imaginary_offset);
    GFOLD_CHECK(gfold_buffer_create(fft->queue, n * n * sizeof(float), "an image", &stage->image));
    return gfold_buffer_create(fft->queue, bytes, "a spectrum", &stage->spectrum);
}

static void staging_release(staging *stage) {
    free(stage->places);
    free(stage->laid_out);
    gfold_buffer_release(&stage->image);
    gfold_buffer_release(&stage->spectrum);
}

// Where the device's layout has float `index` of a host spectrum's row.
static size_t staged_place(const staging *stage, size_t row, size_t index) {
    return (size_t)stage->places[row] + stage->places[stage->n + index / 2] +
           index % 2 * stage->imaginary_offset;
}

gfold_status gfold_fft_forward_host(gfold_fft *fft, const float *image, float *spectrum) {
    gfold_status status = GFOLD_OK;
    staging stage = {0};
    GFOLD_TRY(staging_create(fft, &stage));
    GFOLD_TRY(gfold_buffer_write(fft->queue, &stage.image, 0, stage.image.bytes, image));
    GFOLD_TRY(gfold_fft_forward(fft, &stage.image, &stage.spectrum));
    GFOLD_TRY(gfold_buffer_read(fft->queue, &stage.spectrum, 0, stage.spectrum.bytes, stage.laid_out));
    for (size_t row = 0; row < stage.n; row++) {
        for (size_t i = 0; i < stage.n + 2; i++) {
            *spectrum++ = stage.laid_out[staged_place(&stage, row, i)];
        }
    }
done:
    staging_release(&stage);
    return status;
}

gfold_status gfold_fft_inverse_host(gfold_fft *fft, const float *spectrum, float *image) {
    gfold_status status = GFOLD_OK;
    staging stage = {0};
    GFOLD_TRY(staging_create(fft, &stage));
    for (size_t row = 0; row < stage.n; row++) {
        for (size_t i = 0; i < stage.n + 2; i++) {
            stage.laid_out[staged_place(&stage, row, i)] = *spectrum++;
        }
    }
    GFOLD_TRY(gfold_buffer_write(fft->queue, &stage.spectrum, 0, stage.spectrum.bytes, stage.laid_out));
    GFOLD_TRY(gfold_fft_inverse(fft, &stage.spectrum, &stage.image));
    GFOLD_TRY(gfold_buffer_read(fft->queue, &stage.image, 0, stage.image.bytes, image));
done:
    staging_release(&stage);
    return status;
}
