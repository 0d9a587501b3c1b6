// Holding an FFT plan to a known answer, on its own device and at its own size.
#ifndef GFOLD_COMPUTE_FFT_CHECK_H
#define GFOLD_COMPUTE_FFT_CHECK_H

#include "compute/fft.h"

// Compares every number of both directions, for a plan whose spectra are n rows of n / 2 + 1 complex numbers.
// It borrows the memory of one image and one spectrum with all their planes.
gfold_status gfold_fft_check(gfold_queue *queue, gfold_fft *fft, int n, int planes, bool *right);

#endif
