// The FFT of src/compute/fft.h by work-groups, for any even n. It serves batches, and stands in where VkFFT
// cannot be trusted.
//
// A spectrum is n rows of n / 2 + 1 complex numbers. A work-group owns one line, counted through all the
// planes from `first` on, and room for two, between which Stockham's stages pass it. That room is in local
// memory if LONGEST_LINE, a bound on n, is defined, and else in `scratch`. roots[k] is exp(-2πi k / n). The
// inverse is the conjugate of the forward transform of the conjugate.
#include "compute/inline.cl"

#define LARGEST_BUTTERFLY 5

#ifdef LONGEST_LINE
#define LINE_SPACE __local
#define LINE_FENCE CLK_LOCAL_MEM_FENCE
#define DECLARE_LINES __local float2 lines[2 * LONGEST_LINE]
#else
#define LINE_SPACE __global
#define LINE_FENCE CLK_GLOBAL_MEM_FENCE
#define DECLARE_LINES __global float2 *lines = scratch + group_index() * 2 * n
#endif

#define FOR_SHARE(index, count)                                                                              \
    for (uint index = get_local_id(0); index < (count); index += get_local_size(0))

INLINE float2 times(float2 a, float2 b) {
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

INLINE float2 conjugate_if(bool inverse, float2 a) {
    return (float2)(a.x, inverse ? -a.y : a.y);
}

// Joins transforms of length `span`, `radix` at a time. A work-item owns whole butterflies.
INLINE void butterflies(const LINE_SPACE float2 *from, LINE_SPACE float2 *to, const __global float2 *roots,
                        uint n, uint span, uint radix) {
    const uint count = n / radix, step = count / span;
    FOR_SHARE(j, count) {
        const uint k = j % span;
        float2 terms[LARGEST_BUTTERFLY];
#pragma unroll
        for (uint q = 0; q < LARGEST_BUTTERFLY; q++) {
            terms[q] = q < radix ? times(from[j + q * count], roots[q * k * step]) : (float2)(0.0f);
        }
#pragma unroll
        for (uint p = 0; p < LARGEST_BUTTERFLY; p++) {
            float2 sum = terms[0];
#pragma unroll
            for (uint q = 1; q < LARGEST_BUTTERFLY; q++) {
                if (p < radix && q < radix) {
                    sum += p * q % radix == 0 ? terms[q] : times(terms[q], roots[p * q % radix * count]);
                }
            }
            if (p < radix) {
                to[(j - k) * radix + k + p * span] = sum;
            }
        }
    }
}

// The same for any radix, as direct sums. A work-item owns single results.
INLINE void direct_sums(const LINE_SPACE float2 *from, LINE_SPACE float2 *to, const __global float2 *roots,
                        uint n, uint span, uint radix) {
    const uint count = n / radix, length = span * radix;
    FOR_SHARE(at, n) {
        const uint step = at % length * (n / length);
        const LINE_SPACE float2 *terms = from + at / length * span + at % span;
        // A radix may be in the thousands, so what rounding loses is carried along.
        float2 sum = 0.0f, lost = 0.0f;
        for (uint q = 0, root = 0; q < radix; q++, root += root + step < n ? step : step - n) {
            const float2 term = lost + times(terms[q * count], roots[root]), next = sum + term;
            lost = term - (next - sum);
            sum = next;
        }
        to[at] = sum;
    }
}

INLINE uint next_radix(uint left) {
    uint radix = left % 4 == 0 ? 4 : 2;
    while (left % radix != 0) {
        radix++;
    }
    return radix;
}

// Transforms the first of two lines, and gives the one that then holds the result.
TEAMWORK const LINE_SPACE float2 *transform_line(LINE_SPACE float2 *lines, const __global float2 *roots,
                                                 uint n) {
    uint side = 0;
    barrier(LINE_FENCE);
    for (uint span = 1; span < n; side = n - side) {
        const uint radix = next_radix(n / span);
        const LINE_SPACE float2 *from = lines + side;
        LINE_SPACE float2 *to = lines + (n - side);
        if (radix == 2) {
            butterflies(from, to, roots, n, span, 2);
        } else if (radix == 3) {
            butterflies(from, to, roots, n, span, 3);
        } else if (radix == 4) {
            butterflies(from, to, roots, n, span, 4);
        } else if (radix == 5) {
            butterflies(from, to, roots, n, span, 5);
        } else {
            direct_sums(from, to, roots, n, span, radix);
        }
        span *= radix;
        barrier(LINE_FENCE);
    }
    return lines + side;
}

// A line is two rows, as Z = A + iB. Their spectra are A(k) = (Z(k) + conj Z(-k)) / 2 and
// B(k) = (Z(k) - conj Z(-k)) / 2i.
__kernel void fft_groups_rows(const __global float *image, __global float2 *spectrum,
                              __global float2 *scratch, const __global float2 *roots, uint n, ulong first) {
    const uint columns = n / 2 + 1;
    const size_t row = 2 * (first + group_index());
    DECLARE_LINES;
    FOR_SHARE(l, n) {
        lines[l] = (float2)(image[row * n + l], image[(row + 1) * n + l]);
    }
    const LINE_SPACE float2 *line = transform_line(lines, roots, n);
    FOR_SHARE(k, columns) {
        const float2 ahead = 0.5f * line[k], behind = 0.5f * line[k == 0 ? 0 : n - k];
        spectrum[row * columns + k] = (float2)(ahead.x + behind.x, ahead.y - behind.y);
        spectrum[(row + 1) * columns + k] = (float2)(ahead.y + behind.y, behind.x - ahead.x);
    }
}

__kernel void fft_groups_rows_inverse(__global float *image, const __global float2 *spectrum,
                                      __global float2 *scratch, const __global float2 *roots, uint n,
                                      ulong first) {
    const uint columns = n / 2 + 1;
    const size_t row = 2 * (first + group_index());
    DECLARE_LINES;
    FOR_SHARE(k, n) {
        const uint stored = min(k, n - k);
        const float sign = stored == 0 || stored == n / 2 ? 0.0f : k < columns ? 1.0f : -1.0f;
        const float2 a = spectrum[row * columns + stored], b = spectrum[(row + 1) * columns + stored];
        lines[k] = (float2)(a.x - sign * b.y, -sign * a.y - b.x);
    }
    const LINE_SPACE float2 *line = transform_line(lines, roots, n);
    FOR_SHARE(l, n) {
        const float2 pixels = line[l];
        image[row * n + l] = pixels.x;
        image[(row + 1) * n + l] = -pixels.y;
    }
}

// A line is a column, which is transformed in place.
__kernel void fft_groups_columns(int inverse, __global float2 *spectrum, __global float2 *scratch,
                                 const __global float2 *roots, uint n, ulong first) {
    const size_t columns = n / 2 + 1, index = first + group_index();
    __global float2 *column = spectrum + index / columns * n * columns + index % columns;
    DECLARE_LINES;
    FOR_SHARE(m, n) {
        lines[m] = conjugate_if(inverse, column[m * columns]);
    }
    const LINE_SPACE float2 *line = transform_line(lines, roots, n);
    FOR_SHARE(m, n) {
        column[m * columns] = conjugate_if(inverse, line[m]);
    }
}
