// Eight complex FFTs at once, one in each lane, in place. The forward one decimates in frequency and leaves
// its result in digit-reversed order; the inverse takes that order, so nothing is ever sorted.
#ifndef COMPUTE_FFT_LINES_CL
#define COMPUTE_FFT_LINES_CL

#include "compute/inline.cl"
#include "compute/shared.h"

// Sub-transforms of this length or less are finished one at a time, within the first-level cache.
#define CACHED_LENGTH 256

typedef struct {
    float8 re, im;
} lanes;

// `radices` ends with 0, and roots[k] = exp(-2πi k / n). After those n come, for each span s = 4, 16, 64, ...
// and each j < s, the first three powers of exp(-2πi j / 4s).
typedef struct {
    int n;
    __global const int *radices;
    __global const float2 *roots;
} line_plan;

// Butterflies leave the memory idle, so each one asks for a cache line of what its caller will need next. The
// address need not be valid. OpenCL's own prefetch does nothing in PoCL.
INLINE void fetch_ahead(size_t *address) {
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
    __builtin_prefetch((const void *)*address, 0, 2);
    *address += sizeof(lanes);
#endif
}

INLINE lanes plus(lanes a, lanes b) {
    return (lanes){a.re + b.re, a.im + b.im};
}

INLINE lanes minus(lanes a, lanes b) {
    return (lanes){a.re - b.re, a.im - b.im};
}

// a - ib
INLINE lanes minus_i(lanes a, lanes b) {
    return (lanes){a.re + b.im, a.im - b.re};
}

// a + ib
INLINE lanes plus_i(lanes a, lanes b) {
    return (lanes){a.re - b.im, a.im + b.re};
}

// a times a root, or times its conjugate.
INLINE lanes turn(lanes a, __global const float2 *root, bool inverse) {
    const float c = ((__global const float *)root)[0];
    const float s = ((__global const float *)root)[1];
    return inverse ? (lanes){a.re * c + a.im * s, a.im * c - a.re * s}
                   : (lanes){a.re * c - a.im * s, a.im * c + a.re * s};
}

// A butterfly takes x[0], x[span], x[2 span], ... and turns element q by roots[q * root].
INLINE void butterfly_2(__global lanes *x, size_t span, __global const float2 *roots, size_t root,
                        bool inverse) {
    const lanes a = x[0];
    const lanes b = inverse ? turn(x[span], roots + root, true) : x[span];
    x[0] = plus(a, b);
    x[span] = inverse ? minus(a, b) : turn(minus(a, b), roots + root, false);
}

// This one turns element q by powers[q - 1], if at all.
INLINE void butterfly_4(__global lanes *x, size_t span, __global const float2 *powers, bool turned,
                        bool inverse) {
    const lanes a = x[0];
    lanes b = x[span], c = x[2 * span], d = x[3 * span];
    if (turned && inverse) {
        b = turn(b, powers, true);
        c = turn(c, powers + 1, true);
        d = turn(d, powers + 2, true);
    }
    const lanes even_sum = plus(a, c), even_difference = minus(a, c);
    const lanes odd_sum = plus(b, d), odd_difference = minus(b, d);
    b = inverse ? plus_i(even_difference, odd_difference) : minus_i(even_difference, odd_difference);
    c = minus(even_sum, odd_sum);
    d = inverse ? minus_i(even_difference, odd_difference) : plus_i(even_difference, odd_difference);
    if (turned && !inverse) {
        b = turn(b, powers, false);
        c = turn(c, powers + 1, false);
        d = turn(d, powers + 2, false);
    }
    x[0] = plus(even_sum, odd_sum);
    x[span] = b;
    x[2 * span] = c;
    x[3 * span] = d;
}

// Elements q and radix - q share their cosines and have opposite sines. roots[unit] = exp(-2πi / radix).
INLINE void butterfly_odd(__global lanes *x, size_t span, __global const float2 *roots, size_t root,
                          int radix, size_t unit, bool inverse) {
    lanes sums[GFOLD_FFT_MAX_RADIX / 2], differences[GFOLD_FFT_MAX_RADIX / 2];
    const lanes first = x[0];
    lanes total = first;
    for (int q = 1; q <= radix / 2; q++) {
        lanes a = x[q * span], b = x[(radix - q) * span];
        if (inverse) {
            a = turn(a, roots + q * root, true);
            b = turn(b, roots + (radix - q) * root, true);
        }
        sums[q - 1] = plus(a, b);
        differences[q - 1] = minus(a, b);
        total = plus(total, sums[q - 1]);
    }
    x[0] = total;
    for (int k = 1; k <= radix / 2; k++) {
        lanes cosines = first, sines = {0.0f, 0.0f};
        for (int q = 1; q <= radix / 2; q++) {
            const float2 w = roots[k * q % radix * unit];
            cosines = plus(cosines, (lanes){sums[q - 1].re * w.x, sums[q - 1].im * w.x});
            sines = plus(sines, (lanes){differences[q - 1].re * w.y, differences[q - 1].im * w.y});
        }
        const lanes a = plus_i(cosines, sines), b = minus_i(cosines, sines);
        x[k * span] = inverse ? b : turn(a, roots + k * root, false);
        x[(radix - k) * span] = inverse ? a : turn(b, roots + (radix - k) * root, false);
    }
}

// Where `span` is a constant, every address is an offset from one of two pointers.
INLINE void stage_of_fours(__global lanes *line, int count, size_t span, line_plan plan, bool inverse,
                           size_t *upcoming) {
    __global const float2 *table = plan.roots + plan.n + span - 4;
    for (__global lanes *block = line; block < line + count; block += 4 * span) {
        butterfly_4(block, span, table, false, inverse);
        fetch_ahead(upcoming);
        __global const float2 *powers = table + 3;
        for (__global lanes *x = block + 1; x < block + span; x++, powers += 3) {
            butterfly_4(x, span, powers, true, inverse);
            fetch_ahead(upcoming);
        }
    }
}

#define EACH_BUTTERFLY(call)                                                                                 \
    for (__global lanes *block = line; block < line + count; block += length) {                              \
        for (size_t j = 0; j < span; j++) {                                                                  \
            call;                                                                                            \
        }                                                                                                    \
    }

// One stage, on `count` elements made up of sub-transforms of `length`.
INLINE void fft_stage(__global lanes *line, int count, int length, int radix, line_plan plan, bool inverse,
                      size_t *upcoming) {
    __global const float2 *roots = plan.roots;
    const size_t span = length / radix, step = plan.n / length, unit = plan.n / radix;
    if (length == 4) {
        for (__global lanes *x = line; x < line + count; x += 4) {
            butterfly_4(x, 1, roots, false, inverse);
        }
    } else if (length == 16) {
        stage_of_fours(line, count, 4, plan, inverse, upcoming);
    } else if (length == 64) {
        stage_of_fours(line, count, 16, plan, inverse, upcoming);
    } else if (length == 256) {
        stage_of_fours(line, count, 64, plan, inverse, upcoming);
    } else if (radix == 4) {
        stage_of_fours(line, count, span, plan, inverse, upcoming);
    } else if (radix == 2) {
        EACH_BUTTERFLY(butterfly_2(block + j, span, roots, j * step, inverse))
    } else if (radix == 3) {
        EACH_BUTTERFLY(butterfly_odd(block + j, span, roots, j * step, 3, unit, inverse))
    } else if (radix == 5) {
        EACH_BUTTERFLY(butterfly_odd(block + j, span, roots, j * step, 5, unit, inverse))
    } else {
        EACH_BUTTERFLY(butterfly_odd(block + j, span, roots, j * step, radix, unit, inverse))
    }
}

// Depth first: a block's own stages run before those of the pieces within it.
OUTLINED void fft_lines_forward(__global lanes *line, line_plan plan, size_t upcoming) {
    int piece = plan.n;
    for (int stage = 0; piece > CACHED_LENGTH; stage++) {
        piece /= plan.radices[stage];
    }
    for (int start = 0; start < plan.n; start += piece) {
        for (int stage = 0, length = plan.n; length > 1; length /= plan.radices[stage++]) {
            const int count = max(length, piece);
            if (start % count == 0) {
                fft_stage(line + start, count, length, plan.radices[stage], plan, false, &upcoming);
            }
        }
    }
}

// PoCL 7.1 skips the stages if they are counted up to the 0 that ends the radices, so lengths count them.
OUTLINED void fft_lines_inverse(__global lanes *line, line_plan plan, size_t upcoming) {
    int piece = plan.n, stages = 0;
    for (int length = plan.n; length > 1; stages++) {
        length /= plan.radices[stages];
        piece = piece > CACHED_LENGTH ? length : piece;
    }
    for (int end = piece; end <= plan.n; end += piece) {
        for (int stage = stages - 1, length = 1; stage >= 0; stage--) {
            length *= plan.radices[stage];
            const int count = max(length, piece);
            if (end % count == 0) {
                fft_stage(line + end - count, count, length, plan.radices[stage], plan, true, &upcoming);
            }
        }
    }
}

#endif
