#include "compute/fft_lanes.h"

#include "cl/compute/shared.h"
#include "core/memory.h"
#include "core/random.h"
#include <math.h>

#define SOURCE "compute/fft.cl"

enum {
    MAX_STAGES = 32,
    ELEMENT_FLOATS = 2 * GFOLD_FFT_LANES,
    // More workers than cores, so that a core that is held up does not hold up the transform.
    WORKERS_PER_UNIT = 4
};

// Odd radices, a 2 if one is left over, then the 4s, so that the last stage needs no roots; ends with 0.
static bool choose_radices(int n, cl_int radices[MAX_STAGES]) {
    int count = 0;
    int fours = 0;
    for (int radix = GFOLD_FFT_MAX_RADIX; radix >= 3; radix -= 2) {
        for (; radix != 9 && n % radix == 0; n /= radix) {
            radices[count++] = radix;
        }
    }
    for (; n % 4 == 0; n /= 4) {
        fours++;
    }
    if (n == 2) {
        radices[count++] = 2;
    }
    for (; fours > 0; fours--) {
        radices[count++] = 4;
    }
    radices[count] = 0;
    return n <= 2;
}

// Where a transform of length n leaves frequency k: its digits, reversed.
static int reversed(int k, int n, const cl_int *radices) {
    int place = 0;
    for (; *radices != 0; radices++) {
        n /= *radices;
        place += k % *radices * n;
        k /= *radices;
    }
    return place;
}

static size_t worker_count(const gfold_context *context) {
    return WORKERS_PER_UNIT * (size_t)GFOLD_MAX(gfold_context_device(context)->compute_units, 1);
}

static size_t order_count(int n) {
    return (size_t)n + 1 + MAX_STAGES;
}

// The tables of the radix-4 stages together are shorter than the first one.
static size_t root_count(int n) {
    return 2 * (size_t)n;
}

// As line_plan in cl/compute/fft_lines.cl lays them out.
static void fill_roots(int n, cl_float2 *roots) {
    for (int k = 0; k < n; k++) {
        const double angle = -2 * GFOLD_PI * k / n;
        roots[k] = (cl_float2){{(float)cos(angle), (float)sin(angle)}};
    }
    cl_float2 *next = roots + n;
    for (int span = 4; n % (4 * span) == 0; span *= 4) {
        for (int j = 0; j < span; j++) {
            for (int power = 1; power <= 3; power++) {
                const int k = power * j * (n / (4 * span));
                *next++ = roots[k];
            }
        }
    }
}

bool gfold_lanes_fft_supports(int n) {
    cl_int radices[MAX_STAGES];
    return choose_radices(n, radices);
}

size_t gfold_lanes_fft_strip_bytes(int n) {
    return ((size_t)n + 1) * ELEMENT_FLOATS * sizeof(float);
}

size_t gfold_lanes_fft_plan_bytes(const gfold_context *context, int n) {
    return worker_count(context) * gfold_lanes_fft_strip_bytes(n) + order_count(n) * sizeof(cl_int) +
           root_count(n) * sizeof(cl_float2);
}

void gfold_lanes_fft_layout(int n, uint32_t *places) {
    cl_int radices[MAX_STAGES];
    choose_radices(n, radices);
    for (int kv = 0; kv < n; kv++) {
        places[kv] = (uint32_t)(reversed(kv, n, radices) * ELEMENT_FLOATS);
    }
    for (int ku = 0; ku <= n / 2; ku++) {
        places[n + ku] = (uint32_t)(ku / GFOLD_FFT_LANES * (n + 1) * ELEMENT_FLOATS + ku % GFOLD_FFT_LANES);
    }
}

gfold_status gfold_lanes_fft_create(gfold_queue *queue, int n, int columns, int planes,
                                    gfold_lanes_fft *fft) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = gfold_queue_context(queue);
    cl_int *order = NULL;
    cl_float2 *roots = NULL;
    *fft = (gfold_lanes_fft){.queue = queue,
                             .n = n,
                             .strips = (int)gfold_divide_up((size_t)columns, GFOLD_FFT_LANES),
                             .planes = planes};
    GFOLD_TRY(GFOLD_NEW(order, order_count(n)));
    GFOLD_TRY(GFOLD_NEW(roots, root_count(n)));
    cl_int *radices = order + n + 1;
    choose_radices(n, radices);
    for (int k = 0; k < n; k++) {
        order[k] = reversed(k, n, radices);
    }
    fill_roots(n, roots);
    GFOLD_TRY(gfold_buffer_upload(queue, order, order_count(n) * sizeof *order, "the FFT", &fft->order));
    GFOLD_TRY(gfold_buffer_upload(queue, roots, root_count(n) * sizeof *roots, "the FFT", &fft->roots));
    GFOLD_TRY(gfold_buffer_create(queue, worker_count(context) * gfold_lanes_fft_strip_bytes(n), "the FFT",
                                  &fft->scratch));
done:
    free(order);
    free(roots);
    return status;
}

void gfold_lanes_fft_release(gfold_lanes_fft *fft) {
    gfold_buffer_release(&fft->order);
    gfold_buffer_release(&fft->roots);
    gfold_buffer_release(&fft->scratch);
}

static gfold_range over_workers(const gfold_lanes_fft *fft) {
    return (gfold_range){
        .items = {worker_count(gfold_queue_context(fft->queue))}, .group = {1}, .whole = true};
}

static gfold_status transform_rows(const gfold_lanes_fft *fft, const char *name, int side,
                                   const gfold_buffer *image, const gfold_buffer *spectrum) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(fft->queue, SOURCE, "", name, &kernel));
    return GFOLD_LAUNCH(kernel, over_workers(fft), GFOLD_BUFFER(*image), GFOLD_BUFFER(*spectrum),
                        GFOLD_BUFFER(fft->scratch), GFOLD_BUFFER(fft->order), GFOLD_BUFFER(fft->roots),
                        GFOLD_INT(fft->n), GFOLD_INT(side), GFOLD_INT(fft->strips), GFOLD_INT(fft->planes));
}

static gfold_status transform_columns(const gfold_lanes_fft *fft, const char *name,
                                      const gfold_buffer *spectrum) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(fft->queue, SOURCE, "", name, &kernel));
    const gfold_range range = {.items = {(size_t)fft->strips * (size_t)fft->planes}, .group = {1}};
    return GFOLD_LAUNCH(kernel, range, GFOLD_BUFFER(*spectrum), GFOLD_BUFFER(fft->order),
                        GFOLD_BUFFER(fft->roots), GFOLD_INT(fft->n));
}

gfold_status gfold_lanes_fft_run(const gfold_lanes_fft *fft, bool inverse, const gfold_buffer *image,
                                 const gfold_buffer *spectrum) {
    if (inverse) {
        GFOLD_CHECK(transform_columns(fft, "fft_columns_inverse", spectrum));
        return transform_rows(fft, "fft_rows_inverse", fft->n, image, spectrum);
    }
    GFOLD_CHECK(transform_rows(fft, "fft_rows", fft->n, image, spectrum));
    return transform_columns(fft, "fft_columns", spectrum);
}

gfold_status gfold_lanes_fft_filter(const gfold_lanes_fft *fft, int side, const gfold_buffer *image,
                                    const gfold_buffer *response, const gfold_buffer *spectrum,
                                    const gfold_buffer *result) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(fft->queue, SOURCE, "", "fft_columns_filter", &kernel));
    GFOLD_CHECK(transform_rows(fft, "fft_rows", side, image, spectrum));
    GFOLD_CHECK(GFOLD_LAUNCH(kernel, over_workers(fft), GFOLD_BUFFER(*spectrum), GFOLD_BUFFER(*response),
                             GFOLD_BUFFER(fft->scratch), GFOLD_BUFFER(fft->order), GFOLD_BUFFER(fft->roots),
                             GFOLD_INT(fft->n), GFOLD_INT(side), GFOLD_INT(fft->strips * fft->planes)));
    return transform_rows(fft, "fft_rows_inverse", side, result, spectrum);
}
