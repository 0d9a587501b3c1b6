// Times a real FFT, forward and back, beside FFTW's on one core and on all, and prints one line of JSON.
//
//     bench_fftw DEVICE N CORES
#include "compute/fft.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include <fftw3.h>
#include <math.h>
#include <stdio.h>

enum {
    ROUNDS = 15,
    TRIPS = 10 // in each round
};

typedef struct job {
    size_t n, pitch; // FFTW is quicker with the rows of its spectrum aligned
    float *image, *back, *our_spectrum;
    fftwf_complex *spectrum;
    fftwf_plan forward[2], inverse[2]; // on one core, and on all
    gfold_context *context;
    gfold_queue *queue;
    gfold_fft *fft;
    gfold_buffer on_device[3]; // the image, its spectrum and what comes back
} job;

static gfold_status plan_fftw(job *work, int cores) {
    const size_t n = work->n;
    work->image = fftwf_alloc_real(n * n);
    work->back = fftwf_alloc_real(n * n);
    work->pitch = gfold_round_up(n / 2 + 1, 8);
    work->spectrum = fftwf_alloc_complex(n * work->pitch);
    const int sides[] = {(int)n, (int)n};
    const int padded[] = {(int)n, (int)work->pitch};
    GFOLD_REQUIRE(work->image != NULL && work->back != NULL && work->spectrum != NULL &&
                  fftwf_init_threads());
    for (int all = 0; all <= 1; all++) {
        fftwf_plan_with_nthreads(all ? cores : 1);
        work->forward[all] = fftwf_plan_many_dft_r2c(2, sides, 1, work->image, sides, 1, 0, work->spectrum,
                                                     padded, 1, 0, FFTW_MEASURE);
        work->inverse[all] = fftwf_plan_many_dft_c2r(2, sides, 1, work->spectrum, padded, 1, 0, work->back,
                                                     sides, 1, 0, FFTW_MEASURE);
    }
    gfold_random random = {.key = 1};
    for (size_t i = 0; i < n * n; i++) {
        work->image[i] = (float)gfold_random_normal(&random);
    }
    return GFOLD_OK;
}

static gfold_status plan_ours(job *work, const char *device) {
    const int n = (int)work->n;
    const size_t bytes = work->n * work->n * sizeof(float);
    GFOLD_CHECK(gfold_context_create(device, NULL, &work->context));
    GFOLD_CHECK(gfold_queue_create(work->context, &work->queue));
    GFOLD_CHECK(gfold_fft_create(work->queue, n, n / 2 + 1, &work->fft));
    GFOLD_CHECK(gfold_buffer_upload(work->queue, work->image, bytes, "an image", &work->on_device[0]));
    GFOLD_CHECK(gfold_buffer_upload(work->queue, NULL, gfold_fft_spectrum_bytes(work->context, n, n / 2 + 1),
                                    "a spectrum", &work->on_device[1]));
    return gfold_buffer_upload(work->queue, NULL, bytes, "an image", &work->on_device[2]);
}

// The largest difference between the two spectra, relative to their typical size.
static gfold_status print_difference(job *work) {
    const size_t floats = work->n * (work->n + 2);
    GFOLD_CHECK(GFOLD_NEW(work->our_spectrum, floats));
    GFOLD_CHECK(gfold_fft_forward_host(work->fft, work->image, work->our_spectrum));
    fftwf_execute(work->forward[0]);
    double largest = 0;
    for (size_t i = 0; i < floats; i++) {
        const float theirs = work->spectrum[i / (work->n + 2) * work->pitch + i % (work->n + 2) / 2][i % 2];
        largest = fmax(largest, fabsf(work->our_spectrum[i] - theirs));
    }
    printf("{\"difference\": %.3g, ", largest / (double)work->n);
    return GFOLD_OK;
}

// They take turns, so that a change in the machine's load falls on each.
static gfold_status print_rounds(job *work) {
    printf("\"rounds\": [");
    for (int round = 0; round < ROUNDS; round++) {
        double start = gfold_seconds();
        for (int trip = 0; trip < TRIPS; trip++) {
            GFOLD_CHECK(gfold_fft_forward(work->fft, &work->on_device[0], &work->on_device[1]));
            GFOLD_CHECK(gfold_fft_inverse(work->fft, &work->on_device[1], &work->on_device[2]));
        }
        GFOLD_CHECK(gfold_queue_finish(work->queue));
        printf("%s[%.6g", round > 0 ? ", " : "", (gfold_seconds() - start) / TRIPS);
        for (int all = 0; all <= 1; all++) {
            start = gfold_seconds();
            for (int trip = 0; trip < TRIPS; trip++) {
                fftwf_execute(work->forward[all]);
                fftwf_execute(work->inverse[all]);
            }
            printf(", %.6g%s", (gfold_seconds() - start) / TRIPS, all ? "]" : "");
        }
    }
    printf("]}\n");
    return GFOLD_OK;
}

static gfold_status run(job *work, int argc, char **argv) {
    GFOLD_REQUIRE(argc == 4);
    work->n = strtoul(argv[2], NULL, 10);
    GFOLD_CHECK(plan_fftw(work, (int)strtol(argv[3], NULL, 10)));
    GFOLD_CHECK(plan_ours(work, argv[1]));
    GFOLD_CHECK(print_difference(work));
    return print_rounds(work);
}

int main(int argc, char **argv) {
    job work = {0};
    const gfold_status status = run(&work, argc, argv);
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    for (size_t i = 0; i < GFOLD_COUNT_OF(work.on_device); i++) {
        gfold_buffer_release(&work.on_device[i]);
    }
    gfold_fft_destroy(work.fft);
    gfold_queue_destroy(work.queue);
    gfold_context_destroy(work.context);
    for (int all = 0; all <= 1; all++) {
        fftwf_destroy_plan(work.forward[all]);
        fftwf_destroy_plan(work.inverse[all]);
    }
    fftwf_free(work.image);
    fftwf_free(work.back);
    fftwf_free(work.spectrum);
    free(work.our_spectrum);
    return status != GFOLD_OK;
}
