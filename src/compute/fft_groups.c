#include "compute/fft_groups.h"

#include "core/memory.h"
#include "core/random.h"
#include <math.h>
#include <stdio.h>

#define SOURCE "compute/fft_groups.cl"

enum {
    // Two such lines fill the local memory that every device has.
    LONGEST_LOCAL_LINE = 2048,
    SHORTEST_BOUND = 512,
    // With longer lines, so many groups run at a time: enough to fill a GPU, while their lines stay in its
    // cache.
    SCRATCH_GROUPS = 512
};

static size_t line_bytes(int n) {
    return (size_t)n * sizeof(cl_float2);
}

static size_t scratch_bytes(int n) {
    return n > LONGEST_LOCAL_LINE ? line_bytes(n) * 2 * SCRATCH_GROUPS : 0;
}

size_t gfold_groups_fft_plan_bytes(int n) {
    return line_bytes(n) + scratch_bytes(n);
}

gfold_status gfold_groups_fft_create(gfold_queue *queue, int n, int planes, gfold_groups_fft *fft) {
    *fft = (gfold_groups_fft){.queue = queue, .n = n, .planes = planes};
    cl_float2 *roots = NULL;
    GFOLD_CHECK(GFOLD_NEW(roots, n));
    for (int k = 0; k < n; k++) {
        const double angle = -2 * GFOLD_PI * k / n;
        roots[k] = (cl_float2){{(float)cos(angle), (float)sin(angle)}};
    }
    const gfold_status status = gfold_buffer_upload(queue, roots, line_bytes(n), "the FFT", &fft->roots);
    free(roots);
    GFOLD_CHECK(status);
    return gfold_buffer_create(queue, scratch_bytes(n), "the FFT", &fft->scratch);
}

void gfold_groups_fft_release(gfold_groups_fft *fft) {
    gfold_buffer_release(&fft->roots);
    gfold_buffer_release(&fft->scratch);
}

// The kernels differ only in their first argument.
static gfold_status transform_lines(const gfold_groups_fft *fft, const char *name, int lines_in_plane,
                                    gfold_argument leading, const gfold_buffer *spectrum) {
    gfold_kernel *kernel = NULL;
    // Few bounds, since each is another program; but a tight one lets more groups share a compute unit.
    int bound = SHORTEST_BOUND;
    while (bound < fft->n) {
        bound *= 2;
    }
    char defines[32] = "";
    if (fft->scratch.bytes == 0) {
        snprintf(defines, sizeof defines, "-DLONGEST_LINE=%d", bound);
    }
    GFOLD_CHECK(gfold_kernel_get(fft->queue, SOURCE, defines, name, &kernel));
    const size_t lines = (size_t)lines_in_plane * (size_t)fft->planes;
    const size_t groups = fft->scratch.bytes > 0 ? SCRATCH_GROUPS : lines;
    gfold_range range = gfold_range_of(kernel, 0);
    range.effort = (double)fft->n;
    for (size_t first = 0; first < lines; first += groups) {
        range.items[0] = GFOLD_MIN(groups, lines - first) * range.group[0];
        GFOLD_CHECK(GFOLD_LAUNCH(kernel, range, leading, GFOLD_BUFFER(*spectrum), GFOLD_BUFFER(fft->scratch),
                                 GFOLD_BUFFER(fft->roots), GFOLD_UINT(fft->n), GFOLD_ULONG(first)));
    }
    return GFOLD_OK;
}

gfold_status gfold_groups_fft_run(const gfold_groups_fft *fft, bool inverse, const gfold_buffer *image,
                                  const gfold_buffer *spectrum) {
    const int pairs = fft->n / 2;
    if (!inverse) {
        GFOLD_CHECK(transform_lines(fft, "fft_groups_rows", pairs, GFOLD_BUFFER(*image), spectrum));
    }
    GFOLD_CHECK(transform_lines(fft, "fft_groups_columns", pairs + 1, GFOLD_INT(inverse), spectrum));
    return inverse ? transform_lines(fft, "fft_groups_rows_inverse", pairs, GFOLD_BUFFER(*image), spectrum)
                   : GFOLD_OK;
}
