// The two-dimensional real FFT of an n x n image, for any even n. Neither direction is normalised:
//   forward  S(ku, kv) = Σ image[m * n + l] exp(-2πi (ku l + kv m) / n)
//   inverse  image[m * n + l] = Σ S(ku, kv) exp(+2πi (ku l + kv m) / n), over the whole plane
// Only 0 <= ku <= n/2 is stored; the rest is S(-ku, -kv) = conj S(ku, kv). The columns ku = 0 and ku = n/2
// hold their own mirrors, so give the inverse both of each pair there.
#ifndef GFOLD_COMPUTE_FFT_H
#define GFOLD_COMPUTE_FFT_H

#include "device/buffer.h"

// A plan, tied to its queue, which it retains.
typedef struct gfold_fft gfold_fft;

// Only the columns ku < `columns` are wanted of the forward transform, and the others must be zero for the
// inverse, so work on them may be skipped. n / 2 + 1 is all of them.
gfold_status gfold_fft_create(gfold_queue *queue, int n, int columns, gfold_fft **fft);
// For `planes` images, one after another, whose spectra likewise follow each other.
gfold_status gfold_fft_create_planes(gfold_queue *queue, int n, int columns, int planes, gfold_fft **fft);
void gfold_fft_destroy(gfold_fft *fft);
// For tests.
bool gfold_fft_is_vkfft(const gfold_fft *fft);

// The size of one plane's spectrum on the device, and of everything else that a plan holds.
size_t gfold_fft_spectrum_bytes(const gfold_context *context, int n, int columns);
size_t gfold_fft_plan_bytes(const gfold_context *context, int n, int planes);

// How many columns such a spectrum has room for: at least `columns`, and at most n / 2 + 1.
int gfold_fft_stored_columns(const gfold_context *context, int n, int columns);

// The layout of a spectrum is whatever is fastest. With 0 <= kv < n, the real part of S(ku, kv) is the float
// at places[kv] + places[n + ku], and the imaginary part is *imaginary_offset floats further on. This writes
// those n + n / 2 + 1 places.
void gfold_fft_layout(const gfold_context *context, int n, uint32_t *places, uint32_t *imaginary_offset);

// Neither waits. The inverse spoils the spectrum.
gfold_status gfold_fft_forward(gfold_fft *fft, const gfold_buffer *image, const gfold_buffer *spectrum);
gfold_status gfold_fft_inverse(gfold_fft *fft, const gfold_buffer *spectrum, const gfold_buffer *image);

// Convolution with a pattern that is the same at (l, m) and (-l, -m), through a plan with all the columns.
// The first turns n x n patterns, centred on their corner, into a `response` of half the spectra's size. The
// second convolves images of `side` pixels, which it pads with zeros to n. `padded` has room for n x n
// planes; it and `spectrum` are spoiled. Neither waits.
gfold_status gfold_fft_response(gfold_fft *fft, const gfold_buffer *pattern, const gfold_buffer *spectrum,
                                const gfold_buffer *response);
gfold_status gfold_fft_filter(gfold_fft *fft, int side, const gfold_buffer *image,
                              const gfold_buffer *response, const gfold_buffer *padded,
                              const gfold_buffer *spectrum, const gfold_buffer *result);

// The transforms of host arrays, through a plan with one plane and all the columns. Here the real part of
// S(ku, kv) is spectrum[2 * (kv * (n / 2 + 1) + ku)], and the imaginary part follows it.
gfold_status gfold_fft_forward_host(gfold_fft *fft, const float *image, float *spectrum);
gfold_status gfold_fft_inverse_host(gfold_fft *fft, const float *spectrum, float *image);

#endif
