// The non-uniform FFT: an image is corrected, padded to `fine` pixels and transformed, and visibilities are
// interpolated from that with the 8 x 8 "exponential of semicircle" kernel of Barnett, Magland and
// af Klinteberg (2019). The adjoint retraces those steps, without atomics.
//
// Between the FFT and the visibilities lies the patch: the part of the uv plane with data, in natural order,
// mirrors and wrapping written out. Its row r and column c hold kv = r - reach - 3 and ku = c - 3; a row is
// `width` real parts, then as many imaginary parts.
#include "compute/sums.cl"
#include "imaging/shared.h"

#define TAPS GFOLD_NUFFT_TAPS
#define BEFORE GFOLD_NUFFT_BEFORE
#define SIDE GFOLD_NUFFT_SIDE

static inline float8 taps_at(float fraction) {
    const float8 z = ((float8)(0, 1, 2, 3, 4, 5, 6, 7) - BEFORE - fraction) * (2.0f / TAPS);
    // sqrt(1 - z²) - 1, without cancellation.
    return exp(-GFOLD_NUFFT_SHARPNESS * z * z / (1.0f + sqrt(1.0f - z * z)));
}

static inline float sum_eight(float8 value) {
    const float4 four = value.lo + value.hi;
    return (four.x + four.z) + (four.y + four.w);
}

// The image times the correction along each axis, centred among zeros. A work-item owns one fine pixel.
__kernel void nufft_pad(__global const float *image, __global float *padded, __global const float *correction,
                        gfold_nufft_shape shape) {
    const int n = shape.n, fine = shape.fine, x = get_global_id(0), y = get_global_id(1);
    const int l = x - (fine - n) / 2, m = y - (fine - n) / 2;
    const size_t plane = OWN_PLANE;
    if (x < fine) {
        padded[(plane * fine + y) * fine + x] =
            l >= 0 && l < n && m >= 0 && m < n
                ? image[(plane * n + m) * n + l] * correction[l] * correction[m]
                : 0.0f;
    }
}

// Its adjoint. A work-item owns one pixel of the image.
__kernel void nufft_crop(__global float *image, __global const float *padded,
                         __global const float *correction, gfold_nufft_shape shape) {
    const int n = shape.n, fine = shape.fine, l = get_global_id(0), m = get_global_id(1);
    const int margin = (fine - n) / 2;
    const size_t plane = OWN_PLANE;
    if (l < n) {
        image[(plane * n + m) * n + l] =
            padded[(plane * fine + m + margin) * fine + l + margin] * correction[l] * correction[m];
    }
}

// k modulo `fine`, for k within one period of that range.
static inline int wrapped(int k, int fine) {
    return k < 0 ? k + fine : k >= fine ? k - fine : k;
}

// patch = (-1)^(ku + kv) S(ku, kv); the sign moves the phase centre. A work-item owns one patch point.
__kernel void nufft_unfold(__global const float *spectrum, __global float *patch, __global const uint *places,
                           gfold_nufft_shape shape) {
    const int fine = shape.fine, column = get_global_id(0), row = get_global_id(1);
    const size_t plane = OWN_PLANE;
    if (column >= shape.width) {
        return;
    }
    const int ku = wrapped(column - BEFORE, fine), kv = wrapped(row - shape.reach - BEFORE, fine);
    const bool mirrored = ku > fine / 2;
    const size_t place = plane * shape.spectrum_floats + places[mirrored ? wrapped(-kv, fine) : kv] +
                         places[fine + (mirrored ? fine - ku : ku)];
    const float sign = (ku + kv) % 2 ? -1.0f : 1.0f;
    __global float *point = patch + (plane * shape.height + row) * 2 * shape.width + column;
    point[0] = sign * spectrum[place];
    point[shape.width] = (mirrored ? -sign : sign) * spectrum[place + shape.imaginary_offset];
}

// The sum of the patch's points that stand for (ku, kv), both from 0 up to `fine`.
static inline float2 patch_aliases(__global const float *patch, int ku, int kv, gfold_nufft_shape shape) {
    const int column = wrapped(ku + BEFORE, shape.fine);
    float2 sum = 0.0f;
    for (int row = wrapped(kv + shape.reach + BEFORE, shape.fine); column < shape.width && row < shape.height;
         row += shape.fine) {
        __global const float *point = patch + (size_t)row * 2 * shape.width + column;
        sum += (float2)(point[0], point[shape.width]);
    }
    return sum;
}

// Its adjoint, for a real image: S(k) = (-1)^(ku + kv) (patch(k) + conj patch(-k)) / 2. A work-item owns one
// point of the spectrum's first `columns` columns.
__kernel void nufft_fold(__global float *spectrum, __global const float *patch, __global const uint *places,
                         gfold_nufft_shape shape, int columns) {
    const int fine = shape.fine, ku = get_global_id(0), kv = get_global_id(1);
    const size_t plane = OWN_PLANE;
    if (ku >= columns) {
        return;
    }
    patch += plane * shape.height * 2 * shape.width;
    const float2 direct = patch_aliases(patch, ku, kv, shape);
    const float2 mirror = patch_aliases(patch, wrapped(-ku, fine), wrapped(-kv, fine), shape);
    const float factor = (ku + kv) % 2 ? -0.5f : 0.5f;
    const size_t place = plane * shape.spectrum_floats + places[kv] + places[fine + ku];
    spectrum[place] = factor * (direct.x + mirror.x);
    spectrum[place + shape.imaginary_offset] = factor * (direct.y - mirror.y);
}

// value = Σ taps(north)[i] taps(east)[j] patch[row + i][column + j]. Here and below, `values` is for `count`
// visibilities from `first` on. A work-item owns whole visibilities.
__kernel void nufft_interpolate(__global const float *patch, __global const gfold_nufft_baseline *baselines,
                                __global float2 *values, uint first, uint count, int width) {
    FOR_OWN(i, count) {
        const gfold_nufft_baseline at = baselines[first + i];
        float north[TAPS];
        vstore8(taps_at(at.north), 0, north);
        __global const float *point = patch + (size_t)at.row * 2 * width + at.column;
        float8 re = 0.0f, im = 0.0f;
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++, point += 2 * width) {
            re += north[tap] * vload8(0, point);
            im += north[tap] * vload8(0, point + width);
        }
        const float8 east = taps_at(at.east);
        values[i] = (float2)(sum_eight(east * re), sum_eight(east * im));
    }
}

// With r = value - data: value becomes scale weight r, or 0 if held out. Sums weight |r|² over the
// visibilities that train, over those held out, and over those that always train, together with the earlier
// ones' sums. A work-item owns whole visibilities.
__kernel void nufft_residual(__global float2 *values, __global const gfold_measurement *measurements,
                             uint first, uint count, int fold, float scale, __global float *sums, int slot) {
    __local float scratch[3 * GROUP_LIMIT];
    float train = 0.0f, test = 0.0f, always = 0.0f;
    FOR_OWN(i, count) {
        const gfold_measurement data = measurements[first + i];
        const float2 residual = values[i] - (float2)(data.re, data.im);
        const float square = data.weight * (residual.x * residual.x + residual.y * residual.y);
        const float trains = data.label != fold;
        train += trains * square;
        test += (1.0f - trains) * square;
        always += data.label == GFOLD_LABEL_ALWAYS_TRAIN ? square : 0.0f;
        values[i] = trains * scale * data.weight * residual;
    }
    if (first > 0 && get_local_id(0) == 0) {
        __global const float *earlier = own_slots(sums, slot);
        train += earlier[0], test += earlier[1], always += earlier[2];
    }
    const float totals[3] = {train, test, always};
    store_sums(totals, 3, scratch, sums, slot);
}

// value = scale weight exp(iπ n (east u + north v)), with u and v in cycles a pixel, or 0 if held out. The
// adjoint of these is the dirty beam, moved by `east` and `north` half fields. A work-item owns whole
// visibilities.
__kernel void nufft_weights(__global float2 *values, __global const gfold_nufft_baseline *baselines,
                            __global const gfold_measurement *measurements, uint first, uint count, int fold,
                            float scale, int east, int north, gfold_nufft_shape shape) {
    FOR_OWN(i, count) {
        const gfold_nufft_baseline at = baselines[first + i];
        const gfold_measurement data = measurements[first + i];
        // Whole turns are taken out in integers, so that long baselines lose no precision.
        const int whole = east * (int)at.column + north * ((int)(at.row % shape.height) - shape.reach);
        const float steps =
            whole * (shape.n / 2) % shape.fine + (east * at.east + north * at.north) * (shape.n / 2);
        const float2 turned = sinpi(2.0f * steps / shape.fine + (float2)(0.5f, 0.0f));
        values[i] = (data.label != fold ? scale * data.weight : 0.0f) * turned;
    }
}

// The adjoint of interpolation. The patch is cut into tiles of 8 x 8, and the visibilities that start in one
// tile into batches; batch b has those from batch_starts[b] up to the next. Each batch is spread on a square
// of its own: 16 rows of 16 real parts and 16 imaginary parts. A launch takes the batches from `first` on,
// and `values` starts at visibility `first_value`.
#if CPU_FORM
// A work-item owns a batch.
__kernel void nufft_spread(__global const gfold_nufft_baseline *baselines, __global const float2 *values,
                           __global const uint *batch_starts, uint first, uint first_value,
                           __global float *squares) {
    const size_t batch = first + get_global_id(0);
    __global float *square = squares + (batch - first) * SIDE * 2 * SIDE;
    for (int i = 0; i < 2 * SIDE; i++) {
        vstore16(0.0f, i, square);
    }
    for (uint i = batch_starts[batch]; i < batch_starts[batch + 1]; i++) {
        const gfold_nufft_baseline at = baselines[i];
        // The eastward taps are moved into place, so that every access to the square is aligned.
        float north[TAPS], east[3 * TAPS] = {0.0f};
        vstore8(taps_at(at.north), 0, north);
        vstore8(taps_at(at.east), 1, east);
        const float16 placed = vload16(0, east + TAPS - at.column % TAPS);
        const float16 re = values[i - first_value].x * placed, im = values[i - first_value].y * placed;
        __global float16 *row = (__global float16 *)square + at.row % TAPS * 2;
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++, row += 2) {
            row[0] += north[tap] * re;
            row[1] += north[tap] * im;
        }
    }
}
#else
static inline float tap_at(int tap, float fraction) {
    const float z = (tap - BEFORE - fraction) * (2.0f / TAPS);
    return exp(-GFOLD_NUFFT_SHARPNESS * z * z / (1.0f + sqrt(1.0f - z * z)));
}

// A work-item owns one point of a batch's square; all those of a batch read the same visibilities together.
__kernel void nufft_spread(__global const gfold_nufft_baseline *baselines, __global const float2 *values,
                           __global const uint *batch_starts, uint first, uint first_value,
                           __global float *squares) {
    const size_t batch = first + get_global_id(0) / (SIDE * SIDE);
    const int row = get_global_id(0) / SIDE % SIDE, column = get_global_id(0) % SIDE;
    float2 sum = 0.0f;
    for (uint i = batch_starts[batch]; i < batch_starts[batch + 1]; i++) {
        const gfold_nufft_baseline at = baselines[i];
        const uint north = row - at.row % TAPS, east = column - at.column % TAPS;
        if (north < TAPS && east < TAPS) {
            sum += tap_at(north, at.north) * tap_at(east, at.east) * values[i - first_value];
        }
    }
    __global float *point = squares + ((batch - first) * SIDE + row) * 2 * SIDE + column;
    point[0] = sum.x;
    point[SIDE] = sum.y;
}
#endif

// Adds up the squares that cover each tile: its own, and those of the tiles before it along either axis. Tile
// t has the batches from tile_starts[t] up to the next, and `squares` those from `first` up to `end`. The
// planes' rows are counted together. A launch starts at `first_row`, and adds to what is there before
// `fresh_row`. A work-item owns one row of a tile.
__kernel void nufft_merge(__global const float *squares, __global const uint *tile_starts, uint first,
                          uint end, uint first_row, uint fresh_row, __global float *patch,
                          gfold_nufft_shape shape) {
    const int across = shape.width / TAPS, x = get_global_id(0);
    const size_t cube_row = first_row + get_global_id(1);
    const int row = (uint)cube_row % shape.height;
    if (x >= across) {
        return;
    }
    patch += cube_row * 2 * shape.width;
    float8 re = 0.0f, im = 0.0f;
    if (cube_row < fresh_row) {
        re = vload8(x, patch);
        im = vload8(x, patch + shape.width);
    }
    for (int south = 0; south <= min(row / TAPS, 1); south++) {
        for (int west = 0; west <= min(x, 1); west++) {
            const size_t tile = (cube_row / TAPS - south) * across + x - west;
            for (size_t batch = max(tile_starts[tile], first); batch < min(tile_starts[tile + 1], end);
                 batch++) {
                __global const float *point =
                    squares + ((batch - first) * SIDE + south * TAPS + row % TAPS) * 2 * SIDE + west * TAPS;
                re += vload8(0, point);
                im += vload8(0, point + SIDE);
            }
        }
    }
    vstore8(re, x, patch);
    vstore8(im, x, patch + shape.width);
}
