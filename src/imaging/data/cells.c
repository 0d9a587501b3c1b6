#include "imaging/data/cells.h"

#include "compute/sums.h"
#include "core/hash.h"
#include "core/memory.h"
#include <gridfold/options.h>
#include <math.h>

// Pixel sides in arcsec: far beyond any telescope's, and near enough to 1 that their powers stay finite.
static const double SMALLEST_CELL = 1e-12;
static const double LARGEST_CELL = 1e6;

gfold_status gfold_image_grid_check(gfold_image_grid grid) {
    if (grid.npix < 4 || grid.npix > GFOLD_MAX_NPIX || grid.npix % 2 != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "npix is %d; it must be an even number from 4 to %d",
                          grid.npix, GFOLD_MAX_NPIX);
    }
    if (!(grid.cell >= SMALLEST_CELL && grid.cell <= LARGEST_CELL)) {
        char text[GFOLD_NUMBER_TEXT];
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "cell is %s; it must be from 1e-12 to 1e6 arcsec",
                          gfold_format_real(grid.cell, text));
    }
    return GFOLD_OK;
}

gfold_status gfold_image_check_pixels(gfold_image_grid grid, const float *image, int planes,
                                      const char *what) {
    const size_t n = (size_t)grid.npix;
    for (size_t i = 0; i < (size_t)planes * n * n; i++) {
        if (!isfinite(image[i])) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "%s is not finite in plane %zu, %zu pixels from its southern edge and %zu from its "
                "western; replace such pixels with 0",
                what, i / (n * n), i / n % n, i % n);
        }
    }
    return GFOLD_OK;
}

size_t gfold_cube_bytes(gfold_image_grid grid, int planes) {
    return gfold_round_up(gfold_plane_pixels(grid) * (size_t)planes, GFOLD_BLOCK_FLOATS) * sizeof(float);
}

gfold_status gfold_cells_allocate(gfold_cells_info shape, gfold_cells **cells) {
    const int channels = shape.channels;
    const size_t count = shape.count;
    gfold_status status = GFOLD_OK;
    gfold_cells *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    GFOLD_TRY(GFOLD_NEW(made->channel_start, channels + 1));
    GFOLD_TRY(GFOLD_NEW(made->channel_visibilities, channels));
    GFOLD_TRY(GFOLD_NEW(made->iu, count));
    GFOLD_TRY(GFOLD_NEW(made->iv, count));
    GFOLD_TRY(GFOLD_NEW(made->weight, count));
    GFOLD_TRY(GFOLD_NEW(made->re, count));
    GFOLD_TRY(GFOLD_NEW(made->im, count));
    GFOLD_TRY(GFOLD_NEW(made->pointings, shape.pointing_count));
    memcpy(made->pointings, shape.pointings, (size_t)shape.pointing_count * sizeof *made->pointings);
    made->info = (gfold_cells_info){.grid = shape.grid,
                                    .channels = channels,
                                    .count = count,
                                    .channel_start = made->channel_start,
                                    .iu = made->iu,
                                    .iv = made->iv,
                                    .weight = made->weight,
                                    .re = made->re,
                                    .im = made->im,
                                    .pointings = made->pointings,
                                    .pointing_count = shape.pointing_count,
                                    .planes = channels / shape.pointing_count};
    *cells = made;
    made = NULL;
done:
    gfold_cells_destroy(made);
    return status;
}

gfold_cells *gfold_cells_retain(gfold_cells *cells) {
    gfold_references_add(&cells->references);
    return cells;
}

void gfold_cells_destroy(gfold_cells *cells) {
    if (cells == NULL || !gfold_references_drop(&cells->references)) {
        return;
    }
    free(cells->channel_start);
    free(cells->channel_visibilities);
    free(cells->iu);
    free(cells->iv);
    free(cells->weight);
    free(cells->re);
    free(cells->im);
    gfold_large_array_release(&cells->kept);
    free(cells->origins);
    free(cells->pointings);
    free(cells);
}

const gfold_cells_info *gfold_cells_get_info(const gfold_cells *cells) {
    return cells != NULL ? &cells->info : NULL;
}

bool gfold_cells_lookup(const gfold_cells *cells, int channel, int32_t iu, int32_t iv, size_t *index) {
    const size_t end = cells->channel_start[channel + 1];
    size_t low = cells->channel_start[channel];
    size_t high = end;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (cells->iv[middle] < iv || (cells->iv[middle] == iv && cells->iu[middle] < iu)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    *index = low;
    return low < end && cells->iv[low] == iv && cells->iu[low] == iu;
}

bool gfold_cells_find(const gfold_cells *cells, int channel, double u, double v, size_t *index) {
    if (cells == NULL || index == NULL || channel < 0 || channel >= cells->info.channels) {
        return false;
    }
    const double spacing = gfold_cell_spacing(cells->info.grid);
    const double iu = floor(u / spacing + 0.5);
    const double iv = floor(v / spacing + 0.5);
    return fabs(iu) <= GFOLD_MAX_NPIX && fabs(iv) <= GFOLD_MAX_NPIX &&
           gfold_cells_lookup(cells, channel, (int32_t)iu, (int32_t)iv, index);
}

static gfold_status copy_kept(const gfold_cells *cells, int first_channel, gfold_cells *part) {
    const size_t count = part->info.visibilities;
    size_t first = 0;
    for (int earlier = 0; earlier < first_channel; earlier++) {
        first += cells->channel_visibilities[earlier];
    }
    GFOLD_CHECK(gfold_large_array_reserve(&part->kept, count * sizeof(gfold_kept_visibility), false));
    part->info.kept_visibilities = true;
    for (size_t i = 0; i < count; i++) {
        gfold_kept_visibility *copy = gfold_cells_kept(part, i);
        *copy = *gfold_cells_kept(cells, first + i);
        copy->cell -= (uint32_t)cells->channel_start[first_channel];
    }
    if (cells->origins != NULL) {
        GFOLD_CHECK(GFOLD_NEW(part->origins, count));
        memcpy(part->origins, cells->origins + first, count * sizeof *part->origins);
    }
    return GFOLD_OK;
}

gfold_status gfold_cells_copy(const gfold_cells *cells, gfold_cells_range range, gfold_cells **copy) {
    const int first_channel = range.first_plane * cells->info.pointing_count + range.first_pointing;
    gfold_cells_info shape = cells->info;
    shape.pointings += range.first_pointing;
    shape.pointing_count = range.pointings;
    shape.channels = range.planes * range.pointings;
    const size_t first = cells->channel_start[first_channel];
    const size_t count = cells->channel_start[first_channel + shape.channels] - first;
    shape.count = count;
    gfold_cells *part = NULL;
    GFOLD_CHECK(gfold_cells_allocate(shape, &part));
    part->first_plane = cells->first_plane + range.first_plane;
    for (int channel = 0; channel < shape.channels; channel++) {
        part->channel_start[channel + 1] = cells->channel_start[first_channel + channel + 1] - first;
        part->channel_visibilities[channel] = cells->channel_visibilities[first_channel + channel];
        part->info.visibilities += part->channel_visibilities[channel];
    }
    memcpy(part->iu, cells->iu + first, count * sizeof *part->iu);
    memcpy(part->iv, cells->iv + first, count * sizeof *part->iv);
    memcpy(part->weight, cells->weight + first, count * sizeof *part->weight);
    memcpy(part->re, cells->re + first, count * sizeof *part->re);
    memcpy(part->im, cells->im + first, count * sizeof *part->im);
    const gfold_status status =
        cells->info.kept_visibilities ? copy_kept(cells, first_channel, part) : GFOLD_OK;
    if (status != GFOLD_OK) {
        gfold_cells_destroy(part);
        return status;
    }
    *copy = part;
    return GFOLD_OK;
}

gfold_status gfold_cells_extract(const gfold_cells *cells, int plane, gfold_cells **extracted) {
    GFOLD_REQUIRE(cells != NULL && extracted != NULL);
    *extracted = NULL;
    if (plane < 0 || plane >= cells->info.planes) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there is no channel %d; the channels run from 0 to %d",
                          plane, cells->info.planes - 1);
    }
    if (gfold_cells_in_planes(cells, plane, 1) == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "channel %d has no usable visibilities; choose another", plane);
    }
    return gfold_cells_copy(cells, gfold_cells_planes(cells, plane, 1), extracted);
}

// What gfold_hash gives for the whole array.
static uint64_t hash_kept(uint64_t hash, const gfold_cells *cells) {
    uint64_t words[sizeof(gfold_kept_visibility) / sizeof(uint64_t)];
    for (size_t i = 0; i < cells->info.visibilities; i++) {
        memcpy(words, gfold_cells_kept(cells, i), sizeof words);
        for (size_t word = 0; word < GFOLD_COUNT_OF(words); word++) {
            hash = gfold_hash_word(hash, words[word]);
        }
    }
    return gfold_hash_word(gfold_hash_word(hash, 0), cells->info.visibilities * sizeof words);
}

uint64_t gfold_cells_hash(uint64_t hash, const gfold_cells *cells) {
    const gfold_cells_info *info = &cells->info;
    hash = gfold_hash_word(hash, (uint64_t)info->grid.npix);
    hash = gfold_hash(hash, &info->grid.cell, sizeof info->grid.cell);
    for (int channel = 1; channel <= info->channels; channel++) {
        hash = gfold_hash_word(hash, info->channel_start[channel]);
    }
    hash = gfold_hash(hash, info->iu, info->count * sizeof *info->iu);
    hash = gfold_hash(hash, info->iv, info->count * sizeof *info->iv);
    hash = gfold_hash(hash, info->weight, info->count * sizeof *info->weight);
    hash = gfold_hash(hash, info->re, info->count * sizeof *info->re);
    hash = gfold_hash(hash, info->im, info->count * sizeof *info->im);
    // Journals hold this hash, so what the first release lacked counts only where it is there.
    const gfold_pointing *first = info->pointings;
    if (info->pointing_count > 1 || first->east != 0 || first->north != 0 || first->fwhm != 0) {
        hash = gfold_hash(hash, first, (size_t)info->pointing_count * sizeof *first);
    }
    if (cells->origins != NULL) {
        hash = gfold_hash(hash, cells->origins, info->visibilities * sizeof *cells->origins);
    }
    return info->kept_visibilities ? hash_kept(hash, cells) : hash;
}

gfold_status gfold_cells_check_kept(const gfold_cells *cells) {
    if (!cells->info.kept_visibilities) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "the exact and auto likelihoods need the visibilities themselves; create "
                          "the gridder with keep_visibilities");
    }
    return GFOLD_OK;
}
