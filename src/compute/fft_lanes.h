// The CPU form of the FFT, which cl/compute/fft.cl describes.
#ifndef GFOLD_COMPUTE_FFT_LANES_H
#define GFOLD_COMPUTE_FFT_LANES_H

#include "device/kernel.h"

// The columns in a strip of the spectrum.
#define GFOLD_FFT_LANES 8

// Held by value; a zeroed one may be released.
typedef struct gfold_lanes_fft {
    gfold_queue *queue;
    int n, strips, planes;
    gfold_buffer order, roots, scratch;
} gfold_lanes_fft;

// Whether n has only the small prime factors that this form handles.
bool gfold_lanes_fft_supports(int n);

size_t gfold_lanes_fft_strip_bytes(int n);
size_t gfold_lanes_fft_plan_bytes(const gfold_context *context, int n);
void gfold_lanes_fft_layout(int n, uint32_t *places);

gfold_status gfold_lanes_fft_create(gfold_queue *queue, int n, int columns, int planes, gfold_lanes_fft *fft);
void gfold_lanes_fft_release(gfold_lanes_fft *fft);

gfold_status gfold_lanes_fft_run(const gfold_lanes_fft *fft, bool inverse, const gfold_buffer *image,
                                 const gfold_buffer *spectrum);

// gfold_fft_filter, which in this form never transforms or stores the rows of zeros.
gfold_status gfold_lanes_fft_filter(const gfold_lanes_fft *fft, int side, const gfold_buffer *image,
                                    const gfold_buffer *response, const gfold_buffer *spectrum,
                                    const gfold_buffer *result);

#endif
