// The CPU form of the two-dimensional real FFT of src/compute/fft.h.
//
// A spectrum is a list of strips of eight columns, ku = 8 strip + lane. A strip is n + 1 `lanes` (the spare
// one keeps strips out of each other's cache sets), indexed by the row m between the two passes and by
// order[kv] after both. Along the rows, sixteen real ones go through one complex transform: eight as its real
// part and eight as its imaginary part.
#include "compute/fft_lines.cl"
#include "compute/unaligned.cl"

#define BAND 16

// Without it Intel's CPU runtime vectorises across work-items too, and takes ten times as long to compile.
#define IN_LANES __attribute__((vec_type_hint(float8)))

// PoCL builds shuffle2 lane by lane, at three times the cost. OpenCL C has no variadic macros.
#ifdef __clang__
#define PICK(a, b, i, j, k, l, m, n, o, p) __builtin_shufflevector(a, b, i, j, k, l, m, n, o, p)
#else
#define PICK(a, b, i, j, k, l, m, n, o, p) shuffle2(a, b, (uint8)(i, j, k, l, m, n, o, p))
#endif

INLINE float8 interleave_low(float8 a, float8 b) {
    return PICK(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
}

INLINE float8 interleave_high(float8 a, float8 b) {
    return PICK(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
}

INLINE void transpose(float8 *tile) {
    float8 quads[8];
#pragma unroll
    for (int i = 0; i < 8; i += 4) {
        const float8 a = interleave_low(tile[i], tile[i + 2]), b = interleave_low(tile[i + 1], tile[i + 3]);
        const float8 c = interleave_high(tile[i], tile[i + 2]), d = interleave_high(tile[i + 1], tile[i + 3]);
        quads[i] = interleave_low(a, b);
        quads[i + 1] = interleave_high(a, b);
        quads[i + 2] = interleave_low(c, d);
        quads[i + 3] = interleave_high(c, d);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
        tile[i] = PICK(quads[i], quads[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        tile[i + 4] = PICK(quads[i], quads[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}

DECLARE_UNALIGNED(float8);

// Mesa 22 loses the index if this is written as a cast to float8.
#define PART(element, part) (*((part) == 0 ? &(element).re : &(element).im))

// Puts pixel l of up to eight rows into the lanes of the real or the imaginary part of line[l].
OUTLINED void gather_rows(__global const float *rows, int row_count, size_t n, __global lanes *line,
                          int part) {
    size_t l = 0;
    for (; row_count >= 8 && l + 8 <= n; l += 8) {
        float8 tile[8];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            tile[i] = UNALIGNED(float8, rows + i * n + l);
        }
        transpose(tile);
#pragma unroll
        for (int i = 0; i < 8; i++) {
            PART(line[l + i], part) = tile[i];
        }
    }
    for (; l < n; l++) {
        for (int i = 0; i < 8; i++) {
            ((__global float *)&PART(line[l], part))[i] = i < row_count ? rows[i * n + l] : 0.0f;
        }
    }
}

OUTLINED void scatter_rows(__global const lanes *line, int part, int row_count, size_t n,
                           __global float *rows) {
    size_t l = 0;
    for (; row_count >= 8 && l + 8 <= n; l += 8) {
        float8 tile[8];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            tile[i] = PART(line[l + i], part);
        }
        transpose(tile);
#pragma unroll
        for (int i = 0; i < 8; i++) {
            UNALIGNED(float8, rows + i * n + l) = tile[i];
        }
    }
    for (; l < n; l++) {
        for (int i = 0; i < min(row_count, 8); i++) {
            rows[i * n + l] = ((__global const float *)&PART(line[l], part))[i];
        }
    }
}

// Whether a band's share of a strip has all its rows and columns. That case is compiled apart, without tests.
INLINE bool is_whole(int n, int strip, int row_count) {
    return row_count == BAND && 8 * strip + 7 <= n / 2;
}

// Z = A + iB with A and B the spectra of real rows, so A(k) = (Z(k) + conj Z(-k)) / 2 and
// B(k) = (Z(k) - conj Z(-k)) / 2i. Writes eight columns of a band, whose first is `column`.
INLINE void separate_band(__global const lanes *line, __global const int *order, int n, int column,
                          int row_count, bool whole, __global lanes *rows) {
    __global const lanes *ahead[8], *behind[8];
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const size_t k = whole ? (size_t)column + i : (size_t)min(column + i, n / 2);
        ahead[i] = line + order[k];
        behind[i] = line + order[n - k];
    }
#pragma unroll
    for (int part = 0; part < 4; part++) {
        float8 tile[8];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            tile[i] = 0.5f * (part == 0   ? ahead[i]->re + behind[i]->re
                              : part == 1 ? ahead[i]->im - behind[i]->im
                              : part == 2 ? ahead[i]->im + behind[i]->im
                                          : behind[i]->re - ahead[i]->re);
        }
        transpose(tile);
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const int row = part / 2 * 8 + i;
            if (row < row_count) {
                PART(rows[row], part % 2) = tile[i];
            }
        }
    }
}

// The reverse: Z(k) = A(k) + iB(k) and Z(-k) = conj A(k) + i conj B(k). Sums are taken before transposing.
INLINE void combine_band(__global const lanes *rows, int row_count, bool whole, __global const int *order,
                         int n, int column, __global lanes *line) {
    const lanes zero = {0.0f, 0.0f};
#pragma unroll
    for (int part = 0; part < 4; part++) {
        float8 tile[8];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const lanes a = i < row_count ? rows[i] : zero, b = i + 8 < row_count ? rows[i + 8] : zero;
            tile[i] = part == 0   ? a.re + b.im
                      : part == 1 ? b.re - a.im
                      : part == 2 ? a.re - b.im
                                  : a.im + b.re;
        }
        transpose(tile);
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const size_t k = (size_t)column + i;
            if (whole || k <= (size_t)n / 2) {
                PART(line[order[part < 2 ? n - k : k]], part % 2) = tile[i];
            }
        }
    }
}

// These two take a band's share of all the strips, which are `pitch` apart.
OUTLINED void separate_strips(__global const lanes *line, __global const int *order, int n, int strips,
                              int row_count, size_t pitch, __global lanes *rows) {
    for (int strip = 0; strip < strips; strip++, rows += pitch) {
        if (is_whole(n, strip, row_count)) {
            separate_band(line, order, n, 8 * strip, BAND, true, rows);
        } else {
            separate_band(line, order, n, 8 * strip, row_count, false, rows);
        }
    }
}

OUTLINED void combine_strips(__global const lanes *rows, size_t pitch, int row_count, int strips,
                             __global const int *order, int n, __global lanes *line) {
    for (int k = 8 * strips; k <= n - 8 * strips; k++) {
        line[order[k]] = (lanes){0.0f, 0.0f};
    }
    for (int strip = 0; strip < strips; strip++, rows += pitch) {
        if (is_whole(n, strip, row_count)) {
            combine_band(rows, BAND, true, order, n, 8 * strip, line);
        } else {
            combine_band(rows, row_count, false, order, n, 8 * strip, line);
        }
    }
}

// A group is one item, but Mesa 22's llvmpipe runs a SIMD register full, and the others would never finish an
// inverse transform.
#define IS_SPARE_LANE (get_local_id(0) > 0)

// The bands or strips, counted through all the planes, that this work-item owns: from .x up to .y.
INLINE int2 own_share(int count) {
    const long item = get_global_id(0), items = get_global_size(0);
    return (int2)((int)(count * item / items), (int)(count * (item + 1) / items));
}

// `order` has n + 1 entries, the last repeating the first, and the radices follow it. An image has `side`
// pixels a side, and lies in the corner of the n x n plane; the rows beyond it are not touched. A work-item
// owns a run of bands of sixteen rows, and one line of `scratch`.
__kernel IN_LANES void fft_rows(__global const float *image, __global lanes *spectrum,
                                __global lanes *scratch, __global const int *order,
                                __global const float2 *roots, int n, int side, int strips, int planes) {
    const line_plan plan = {n, order + n + 1, roots};
    const size_t pitch = n + 1;
    __global lanes *line = scratch + get_global_id(0) * pitch;
    const int bands = (side + BAND - 1) / BAND;
    const int2 own = own_share(bands * planes);
    for (int band = own.x; band < own.y; band++) {
        const size_t plane = band / bands, row = band % bands * BAND;
        const int row_count = min(BAND, side - (int)row);
        for (int part = 0; part < 2; part++) {
            gather_rows(image + (plane * side + row + 8 * part) * side, row_count - 8 * part, side, line,
                        part);
        }
        for (int l = side; l < n; l++) {
            line[l] = (lanes){0.0f, 0.0f};
        }
        fft_lines_forward(line, plan, (size_t)(image + (plane * side + row + row_count) * side));
        separate_strips(line, order, n, strips, row_count, pitch, spectrum + plane * strips * pitch + row);
    }
}

__kernel IN_LANES void fft_rows_inverse(__global float *image, __global const lanes *spectrum,
                                        __global lanes *scratch, __global const int *order,
                                        __global const float2 *roots, int n, int side, int strips,
                                        int planes) {
    const line_plan plan = {n, order + n + 1, roots};
    const size_t pitch = n + 1;
    __global lanes *line = scratch + get_global_id(0) * pitch;
    const int bands = (side + BAND - 1) / BAND;
    const int2 own = own_share(bands * planes);
    for (int band = own.x; band < own.y; band++) {
        const size_t plane = band / bands, row = band % bands * BAND;
        const int row_count = min(BAND, side - (int)row);
        combine_strips(spectrum + plane * strips * pitch + row, pitch, row_count, strips, order, n, line);
        if (!IS_SPARE_LANE) {
            fft_lines_inverse(line, plan, (size_t)(image + (plane * side + row) * side));
        }
        for (int part = 0; part < 2; part++) {
            scatter_rows(line, part, row_count - 8 * part, side,
                         image + (plane * side + row + 8 * part) * side);
        }
    }
}

// A work-item owns one strip, which it transforms in place.
__kernel IN_LANES void fft_columns(__global lanes *spectrum, __global const int *order,
                                   __global const float2 *roots, int n) {
    __global lanes *strip = spectrum + get_global_id(0) * (n + 1);
    fft_lines_forward(strip, (line_plan){n, order + n + 1, roots}, (size_t)(strip + n + 1));
}

__kernel IN_LANES void fft_columns_inverse(__global lanes *spectrum, __global const int *order,
                                           __global const float2 *roots, int n) {
    __global lanes *strip = spectrum + get_global_id(0) * (n + 1);
    if (!IS_SPARE_LANE) {
        fft_lines_inverse(strip, (line_plan){n, order + n + 1, roots}, (size_t)(strip + n + 1));
    }
}

// Both column transforms, with the product by a real `response` between them, which has a float8 for each of
// the spectrum's `lanes`. Only the first `side` rows are read and written, and the whole column stays in the
// cache. A work-item owns a run of strips, and one line of `scratch`.
__kernel IN_LANES void fft_columns_filter(__global lanes *spectrum, __global const float8 *response,
                                          __global lanes *scratch, __global const int *order,
                                          __global const float2 *roots, int n, int side, int strips) {
    const line_plan plan = {n, order + n + 1, roots};
    const size_t pitch = n + 1;
    __global lanes *line = scratch + get_global_id(0) * pitch;
    const int2 own = own_share(strips);
    for (int strip = own.x; strip < own.y; strip++) {
        __global lanes *rows = spectrum + strip * pitch;
        __global const float8 *factors = response + strip * pitch;
        for (int m = 0; m < side; m++) {
            line[m] = rows[m];
        }
        for (int m = side; m < n; m++) {
            line[m] = (lanes){0.0f, 0.0f};
        }
        fft_lines_forward(line, plan, (size_t)factors);
        for (int k = 0; k < n; k++) {
            line[k].re *= factors[k];
            line[k].im *= factors[k];
        }
        if (!IS_SPARE_LANE) {
            fft_lines_inverse(line, plan, (size_t)(rows + pitch));
        }
        for (int m = 0; m < side; m++) {
            rows[m] = line[m];
        }
    }
}
