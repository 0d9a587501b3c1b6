// The FFT through VkFFT: the GPU form, and the sizes that the CPU form lacks. A spectrum is n rows of
// n / 2 + 1 complex numbers.
#ifndef GFOLD_COMPUTE_FFT_VKFFT_H
#define GFOLD_COMPUTE_FFT_VKFFT_H

#include "device/buffer.h"

typedef struct gfold_vkfft gfold_vkfft;

// An upper bound on what VkFFT allocates for itself.
size_t gfold_vkfft_plan_bytes(int n, int planes);

// Borrows the queue.
gfold_status gfold_vkfft_create(gfold_queue *queue, int n, int planes, gfold_vkfft **fft);
void gfold_vkfft_destroy(gfold_vkfft *fft);

gfold_status gfold_vkfft_run(gfold_vkfft *fft, bool inverse, const gfold_buffer *image,
                             const gfold_buffer *spectrum);

#endif
