// The FFT through VkFFT: the GPU form, and the sizes that the CPU form lacks. A spectrum is n rows of
// n / 2 + 1 complex numbers.
#ifndef GFOLD_COMPUTE_FFT_VKFFT_H
#define GFOLD_COMPUTE_FFT_VKFFT_H

#include "device/buffer.h"

// A compiled plan. All the queues of a context may share it, each with a scratch buffer of its own.
typedef struct gfold_vkfft gfold_vkfft;

// False where it must not even be tried.
bool gfold_vkfft_is_safe(int n);

// An upper bound on that buffer, before the plan is made.
size_t gfold_vkfft_scratch_limit(int n, int planes);

// GFOLD_ERROR_DEVICE if VkFFT cannot do this size on this device. The plan retains nothing.
gfold_status gfold_vkfft_create(gfold_queue *queue, int n, int planes, gfold_vkfft **fft);
void gfold_vkfft_destroy(gfold_vkfft *fft);

size_t gfold_vkfft_scratch_bytes(const gfold_vkfft *fft);

gfold_status gfold_vkfft_run(gfold_vkfft *fft, gfold_queue *queue, bool inverse, const gfold_buffer *image,
                             const gfold_buffer *spectrum, const gfold_buffer *scratch);

#endif
