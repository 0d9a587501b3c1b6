// The image is a product of noise along each axis. Its spectrum is then a product of one-dimensional
// transforms, which direct sums give in the time that it takes to read it. Since such products span all
// images, a transform that is wrong for any image is all but surely wrong for this one.
#include "compute/fft_check.h"

#include "core/memory.h"
#include "core/random.h"
#include <math.h>

// Of the largest number in the answer. Rounding leaves less than a fifth of this.
static const double TOLERANCE = 5e-6;

typedef struct phasor {
    double re, im;
} phasor;

typedef struct axis {
    double *noise;
    phasor *transform;
    double peak; // of the transform
} axis;

typedef struct probe {
    gfold_queue *queue;
    size_t n, planes;
    axis across, down;
    float *plane; // with room for a spectrum
    gfold_buffer image, spectrum;
} probe;

static gfold_status fill_axis(size_t n, uint64_t key, axis *line) {
    phasor *roots = NULL;
    GFOLD_CHECK(GFOLD_NEW(line->noise, n));
    GFOLD_CHECK(GFOLD_NEW(line->transform, n));
    GFOLD_CHECK(GFOLD_NEW(roots, n));
    gfold_random random = {.key = key};
    for (size_t k = 0; k < n; k++) {
        const double angle = -2 * GFOLD_PI * (double)k / (double)n;
        roots[k] = (phasor){cos(angle), sin(angle)};
        line->noise[k] = 2 * gfold_random_uniform(&random) - 1;
    }
    for (size_t k = 0; k < n; k++) {
        phasor sum = {0, 0};
        for (size_t l = 0, root = 0; l < n; l++, root = root + k < n ? root + k : root + k - n) {
            sum.re += line->noise[l] * roots[root].re;
            sum.im += line->noise[l] * roots[root].im;
        }
        line->transform[k] = sum;
        line->peak = fmax(line->peak, hypot(sum.re, sum.im));
    }
    free(roots);
    return GFOLD_OK;
}

// From 1 down to 1/2, so that planes cannot pass for each other.
static double plane_weight(const probe *test, size_t plane) {
    return 1 - 0.5 * (double)plane / (double)test->planes;
}

static gfold_status write_images(const probe *test) {
    const size_t n = test->n, bytes = n * n * sizeof(float);
    for (size_t plane = 0; plane < test->planes; plane++) {
        for (size_t m = 0; m < n; m++) {
            const double factor = plane_weight(test, plane) * test->down.noise[m];
            for (size_t l = 0; l < n; l++) {
                test->plane[m * n + l] = (float)(factor * test->across.noise[l]);
            }
        }
        GFOLD_CHECK(gfold_buffer_write(test->queue, &test->image, plane * bytes, bytes, test->plane));
    }
    return GFOLD_OK;
}

static gfold_status compare_spectra(const probe *test, bool *right) {
    const size_t n = test->n, bytes = n * (n + 2) * sizeof(float);
    const double allowed = TOLERANCE * test->across.peak * test->down.peak;
    for (size_t plane = 0; plane < test->planes; plane++) {
        GFOLD_CHECK(gfold_buffer_read(test->queue, &test->spectrum, plane * bytes, bytes, test->plane));
        const float *found = test->plane;
        const double weight = plane_weight(test, plane);
        for (const phasor *a = test->down.transform; a < test->down.transform + n; a++) {
            for (const phasor *b = test->across.transform; b <= test->across.transform + n / 2; b++) {
                *right &= fabs(*found++ - weight * (a->re * b->re - a->im * b->im)) <= allowed;
                *right &= fabs(*found++ - weight * (a->re * b->im + a->im * b->re)) <= allowed;
            }
        }
    }
    return GFOLD_OK;
}

// The two directions together multiply by n², so an image that was left untouched does not pass.
static gfold_status compare_images(const probe *test, bool *right) {
    const size_t n = test->n, bytes = n * n * sizeof(float);
    const double gain = (double)n * (double)n;
    for (size_t plane = 0; plane < test->planes; plane++) {
        GFOLD_CHECK(gfold_buffer_read(test->queue, &test->image, plane * bytes, bytes, test->plane));
        for (size_t m = 0; m < n; m++) {
            const double factor = gain * plane_weight(test, plane) * test->down.noise[m];
            for (size_t l = 0; l < n; l++) {
                *right &= fabs(test->plane[m * n + l] - factor * test->across.noise[l]) <= TOLERANCE * gain;
            }
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_fft_check(gfold_queue *queue, gfold_fft *fft, int n, int planes, bool *right) {
    gfold_status status = GFOLD_OK;

    probe test = {.queue = queue, .n = (size_t)n, .planes = (size_t)planes};
    const size_t row_bytes = test.planes * test.n * sizeof(float);
    *right = true;
    GFOLD_TRY(gfold_buffer_create(queue, row_bytes * test.n, "an image", &test.image));
    GFOLD_TRY(gfold_buffer_upload(queue, NULL, row_bytes * (test.n + 2), "a spectrum", &test.spectrum));
    GFOLD_TRY(GFOLD_NEW(test.plane, test.n * (test.n + 2)));
    GFOLD_TRY(fill_axis(test.n, 1, &test.across));
    GFOLD_TRY(fill_axis(test.n, 2, &test.down));
    GFOLD_TRY(write_images(&test));
    GFOLD_TRY(gfold_fft_forward(fft, &test.image, &test.spectrum));
    GFOLD_TRY(compare_spectra(&test, right));
    if (*right) {
        GFOLD_TRY(gfold_fft_inverse(fft, &test.spectrum, &test.image));
        GFOLD_TRY(compare_images(&test, right));
    }
done:
    free(test.plane);
    free(test.across.noise);
    free(test.across.transform);
    free(test.down.noise);
    free(test.down.transform);
    gfold_buffer_release(&test.image);
    gfold_buffer_release(&test.spectrum);
    return status;
}
