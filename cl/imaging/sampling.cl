// The gridded data term and its preconditioner, each one pass over a spectrum in place.
//
// Whatever the FFT's layout, a spectrum is cut into tiles of 16 floats, each holding eight whole complex
// numbers. Tile t has the samples from starts[t] up to starts[t + 1]. A work-item owns whole tiles.
#include "compute/sums.cl"
#include "imaging/shared.h"

#define LANE_OF(tile, lane) PRIVATE_ELEMENT((float *)&(tile), GFOLD_SAMPLING_TILE_FLOATS, lane)

// With r = S - data over the cells that train: S becomes the spectrum of the gradient, scale weight r / 2,
// and zero elsewhere. Sums weight |r|² over the cells that train, then over those held out.
__kernel void cells_residual(__global float16 *spectrum, __global const uint *starts,
                             __global const gfold_cell_sample *samples, uint tiles, int imaginary, int fold,
                             float scale, __global float *sums, int slot) {
    __local float scratch[2 * GROUP_LIMIT];
    float train = 0.0f, test = 0.0f;
    FOR_OWN(tile, tiles) {
        const uint first = starts[tile], last = starts[tile + 1];
        __global float *values = (__global float *)(spectrum + tile);
        float16 model;
        if (first < last) {
            model = spectrum[tile];
        }
        spectrum[tile] = 0.0f;
        for (uint i = first; i < last; i++) {
            __global const gfold_cell_sample *cell = samples + i;
            const float re = LANE_OF(model, cell->lane) - cell->re;
            const float im = LANE_OF(model, cell->lane + imaginary) - cell->im;
            const float square = (cell->twinned ? 0.5f : 1.0f) * cell->weight * (re * re + im * im);
            const float trains = cell->label != fold;
            const float pull = 0.5f * scale * trains * cell->weight;
            train += trains * square;
            test += (1.0f - trains) * square;
            values[cell->lane] += pull * re;
            values[cell->lane + imaginary] += pull * im;
        }
    }
    const float totals[2] = {train, test};
    store_sums(totals, 2, scratch, sums, slot);
}

// S becomes normal S a / (a + 1), where a = scale Σ weight response exp(-blur radius) over the samples that
// train there, plus `centre` at zero spacing, is the loss's curvature relative to the solver's.
__kernel void cells_relax(__global float16 *spectrum, __global const uint *starts,
                          __global const gfold_cell_sample *samples, uint tiles, int imaginary, int fold,
                          float scale, float blur, float centre, float normal) {
    FOR_OWN(tile, tiles) {
        const uint first = starts[tile], last = starts[tile + 1];
        __global float *values = (__global float *)(spectrum + tile);
        float16 given;
        if (first < last) {
            given = spectrum[tile];
        }
        spectrum[tile] = 0.0f;
        // The samples of one lane follow each other, so the last of them writes the lane's whole curvature.
        float curvature = 0.0f;
        int previous = -1;
        for (uint i = first; i < last; i++) {
            __global const gfold_cell_sample *cell = samples + i;
            // (1 + x / 4)^4 stands in for exp(x).
            float fading = 1.0f + 0.25f * blur * cell->radius;
            fading *= fading;
            const float trains = cell->label != fold;
            curvature = cell->lane == previous ? curvature : cell->radius == 0.0f ? centre : 0.0f;
            curvature += trains * scale * cell->weight * cell->response / (fading * fading);
            previous = cell->lane;
            const float share = normal * curvature / (curvature + 1.0f);
            values[cell->lane] = share * LANE_OF(given, cell->lane);
            values[cell->lane + imaginary] = share * LANE_OF(given, cell->lane + imaginary);
        }
    }
}
