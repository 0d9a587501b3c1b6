// The FFT by work-groups, which cl/compute/fft_groups.cl describes. Its spectra are laid out as VkFFT's.
#ifndef GFOLD_COMPUTE_FFT_GROUPS_H
#define GFOLD_COMPUTE_FFT_GROUPS_H

#include "device/kernel.h"

// Held by value; a zeroed one may be released.
typedef struct gfold_groups_fft {
    gfold_queue *queue;
    int n, planes;
    gfold_buffer roots, scratch;
} gfold_groups_fft;

size_t gfold_groups_fft_plan_bytes(int n);

gfold_status gfold_groups_fft_create(gfold_queue *queue, int n, int planes, gfold_groups_fft *fft);
void gfold_groups_fft_release(gfold_groups_fft *fft);

gfold_status gfold_groups_fft_run(const gfold_groups_fft *fft, bool inverse, const gfold_buffer *image,
                                  const gfold_buffer *spectrum);

#endif
