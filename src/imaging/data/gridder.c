// Gridding: running sums for the occupied cells alone, found through a hash table.
#include "core/memory.h"
#include "core/sized.h"
#include "imaging/data/cells.h"
#include <math.h>
#include <stdio.h>

enum {
    FIRST_SLOT_BITS = 10,
    INDEX_BITS = 16, // of iu or iv within a key
    INDEX_MASK = (1 << INDEX_BITS) - 1
};

// Cells and kept visibilities are counted in 32 bits on the device.
static const size_t MOST_ITEMS = INT32_MAX;

typedef struct cell_sum {
    uint64_t key; // channel, iv, iu: the order of the finished cells
    double weight, re, im;
} cell_sum;

// Everything that has been added.
typedef struct tally {
    cell_sum *sums; // in the order first seen
    size_t count, capacity;
    uint32_t *slots; // open addressing, at most half full: an index into `sums` plus 1, or 0
    unsigned slot_bits;
    gfold_large_array kept;     // of gfold_kept_visibility
    gfold_kept_origin *origins; // NULL unless the first block had intervals
    size_t origin_capacity;
    uint64_t gridded, flagged, outside;
    double overshoot; // the factor by which the worst baseline lies beyond the grid's edge
} tally;

struct gfold_gridder {
    gfold_image_grid grid;
    int channels;
    bool keep;
    gfold_pointing *pointings;
    int pointing_count;
    uint64_t *channel_visibilities;
    tally tally;
};

gfold_status gfold_gridder_create(gfold_image_grid grid, int channels, bool keep_visibilities,
                                  gfold_gridder **gridder) {
    GFOLD_REQUIRE(gridder != NULL);
    *gridder = NULL;
    GFOLD_CHECK(gfold_image_grid_check(grid));
    if (channels < 1 || channels > GFOLD_MAX_CHANNELS) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there are %d channels; a cube has from 1 to %d", channels,
                          GFOLD_MAX_CHANNELS);
    }
    gfold_status status = GFOLD_OK;
    gfold_gridder *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    *made = (gfold_gridder){.grid = grid, .channels = channels, .keep = keep_visibilities};
    GFOLD_TRY(gfold_gridder_set_pointings(made, &(gfold_pointing){0}, 1));
    GFOLD_TRY(GFOLD_NEW(made->channel_visibilities, channels));
    *gridder = made;
    made = NULL;
done:
    gfold_gridder_destroy(made);
    return status;
}

gfold_status gfold_gridder_set_pointings(gfold_gridder *gridder, const gfold_pointing *pointings, int count) {
    GFOLD_REQUIRE(gridder != NULL && pointings != NULL && count > 0 && gridder->channels % count == 0);
    for (const gfold_pointing *at = pointings; at < pointings + count; at++) {
        GFOLD_REQUIRE(isfinite(at->east + at->north + at->fwhm) && at->fwhm >= 0);
    }
    gfold_pointing *copy = NULL;
    GFOLD_CHECK(GFOLD_NEW(copy, count));
    free(gridder->pointings);
    gridder->pointings = memcpy(copy, pointings, (size_t)count * sizeof *copy);
    gridder->pointing_count = count;
    return GFOLD_OK;
}

static void tally_clear(tally *added) {
    free(added->sums);
    free(added->slots);
    gfold_large_array_release(&added->kept);
    free(added->origins);
    *added = (tally){0};
}

void gfold_gridder_destroy(gfold_gridder *gridder) {
    if (gridder != NULL) {
        tally_clear(&gridder->tally);
        free(gridder->channel_visibilities);
        free(gridder->pointings);
        free(gridder);
    }
}

// The slot that holds a key, or the empty one where it belongs.
static inline uint32_t *slot_of(const tally *added, uint64_t key) {
    const size_t mask = ((size_t)1 << added->slot_bits) - 1;
    size_t slot = (size_t)(key * 0x9e3779b97f4a7c15U >> (64 - added->slot_bits));
    while (added->slots[slot] != 0 && added->sums[added->slots[slot] - 1].key != key) {
        slot = (slot + 1) & mask;
    }
    return &added->slots[slot];
}

static gfold_status make_room_for_a_slot(tally *added) {
    if (added->count >= MOST_ITEMS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "more than %zu cells are occupied; image fewer channels at once",
                          MOST_ITEMS);
    }
    if (added->slots != NULL && 2 * (added->count + 1) <= (size_t)1 << added->slot_bits) {
        return GFOLD_OK;
    }
    const unsigned bits = GFOLD_MAX(added->slot_bits + 1, FIRST_SLOT_BITS);
    uint32_t *slots = NULL;
    GFOLD_CHECK(GFOLD_NEW(slots, (size_t)1 << bits));
    free(added->slots);
    added->slots = slots;
    added->slot_bits = bits;
    for (size_t i = 0; i < added->count; i++) {
        *slot_of(added, added->sums[i].key) = (uint32_t)i + 1;
    }
    return GFOLD_OK;
}

// `index` arrives as the previous visibility's cell, which along a baseline's track is mostly the next one's.
static inline gfold_status find_or_add_cell(tally *added, uint64_t key, uint32_t *index) {
    if (*index < added->count && added->sums[*index].key == key) {
        return GFOLD_OK;
    }
    const uint32_t found = added->slots != NULL ? *slot_of(added, key) : 0;
    if (found != 0) {
        *index = found - 1;
        return GFOLD_OK;
    }
    GFOLD_CHECK(make_room_for_a_slot(added));
    GFOLD_CHECK(GFOLD_RESERVE(added->sums, added->capacity, added->count + 1));
    *index = (uint32_t)added->count;
    added->sums[added->count++] = (cell_sum){.key = key};
    *slot_of(added, key) = *index + 1;
    return GFOLD_OK;
}

// Rounds down to a cell of the grid, whose first is 0. False if there is none.
static inline bool index_of(double cells_from_centre, int npix, uint64_t *index) {
    const double shifted = cells_from_centre + 0.5;
    const int half = npix / 2;
    if (!(shifted >= -half && shifted < half)) {
        return false;
    }
    const int truncated = (int)shifted;
    const int from_edge = truncated - (shifted < truncated) + half;
    *index = (uint64_t)from_edge;
    return true;
}

// The grid reaches half a cell further on its negative side.
static double overshoot_of(double cells_from_centre, int npix) {
    return fabs(cells_from_centre) / (0.5 * npix + (cells_from_centre < 0 ? 0.5 : -0.5));
}

static gfold_status check_block(const gfold_gridder *gridder, const gfold_visibilities *block) {
    GFOLD_REQUIRE(block->u != NULL && block->v != NULL && block->re != NULL && block->im != NULL &&
                  block->weight != NULL);
    for (size_t i = 0; block->channel != NULL && i < block->count; i++) {
        if (block->channel[i] >= (uint32_t)gridder->channels) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "visibility %zu of a block is in channel %lu, but the gridder's last is %d", i,
                              (unsigned long)block->channel[i], gridder->channels - 1);
        }
    }
    if (gridder->keep && gridder->tally.gridded + block->count > MOST_ITEMS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "at most %zu visibilities can be kept; average them, or use the gridded likelihood",
                          MOST_ITEMS);
    }
    return GFOLD_OK;
}

static gfold_status keep_origin(tally *added, const gfold_visibilities *block, size_t i) {
    if (block->interval == NULL || block->station1 == NULL || block->station2 == NULL ||
        block->interval[i] == GFOLD_UNKNOWN_ORIGIN || block->station1[i] == block->station2[i] ||
        GFOLD_MAX(block->station1[i], block->station2[i]) >= GFOLD_MAX_STATIONS) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "visibility %zu of a block needs an interval and two different stations below %d",
                          i, GFOLD_MAX_STATIONS);
    }
    added->origins[added->gridded] =
        (gfold_kept_origin){block->interval[i], {(uint16_t)block->station1[i], (uint16_t)block->station2[i]}};
    return GFOLD_OK;
}

static gfold_status make_room_to_keep(tally *added, const gfold_visibilities *block) {
    const size_t needed = added->gridded + block->count;
    if (added->origins != NULL || (added->kept.start == NULL && block->interval != NULL)) {
        GFOLD_CHECK(GFOLD_RESERVE(added->origins, added->origin_capacity, needed));
    }
    return gfold_large_array_reserve(&added->kept, needed * sizeof(gfold_kept_visibility), false);
}

gfold_status gfold_gridder_add(gfold_gridder *gridder, const gfold_visibilities *block) {
    GFOLD_REQUIRE(gridder != NULL);
    GFOLD_ADOPT(gfold_visibilities, block);
    if (block->count == 0) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(check_block(gridder, block));
    tally *added = &gridder->tally;
    GFOLD_CHECK(gridder->keep ? make_room_to_keep(added, block) : GFOLD_OK);
    const int npix = gridder->grid.npix;
    const double spacing = gfold_cell_spacing(gridder->grid);
    uint32_t cell = 0;
    for (size_t i = 0; i < block->count; i++) {
        const double u = block->u[i] / spacing;
        const double v = block->v[i] / spacing;
        const double re = block->re[i];
        const double im = block->im[i];
        const double weight = block->weight[i];
        uint64_t iu = 0;
        uint64_t iv = 0;
        if (!(weight > 0 && isfinite(weight) && isfinite(re) && isfinite(im) && isfinite(u) && isfinite(v))) {
            added->flagged++;
            continue;
        }
        if (!index_of(u, npix, &iu) || !index_of(v, npix, &iv)) {
            added->outside++;
            added->overshoot = fmax(added->overshoot, fmax(overshoot_of(u, npix), overshoot_of(v, npix)));
            continue;
        }
        GFOLD_CHECK(added->origins != NULL ? keep_origin(added, block, i) : GFOLD_OK);
        const uint64_t channel = block->channel != NULL ? block->channel[i] : 0;
        GFOLD_CHECK(find_or_add_cell(added, (channel << INDEX_BITS | iv) << INDEX_BITS | iu, &cell));
        added->sums[cell].weight += weight;
        added->sums[cell].re += weight * re;
        added->sums[cell].im += weight * im;
        if (gridder->keep) {
            *gfold_kept_at(&added->kept, added->gridded) =
                (gfold_kept_visibility){u, v, (float)re, (float)im, (float)weight, cell};
        }
        added->gridded++;
        gridder->channel_visibilities[channel]++;
    }
    return GFOLD_OK;
}

static gfold_status refuse_outside(const gfold_gridder *gridder) {
    const tally *added = &gridder->tally;
    // Three digits, rounded down, so that the size named does fit.
    const double largest = fmax(gridder->grid.cell / added->overshoot * (1 - 1e-12), 1e-300);
    const int exponent = (int)floor(log10(largest)) - 2;
    char text[GFOLD_NUMBER_TEXT];
    char given[GFOLD_NUMBER_TEXT];
    double rounded = largest;
    snprintf(text, sizeof text, "%de%d", (int)(largest / pow(10, exponent)), exponent);
    gfold_parse_real(text, &rounded);
    return GFOLD_FAIL(
        GFOLD_ERROR_INPUT,
        "%llu of %llu baselines fall outside the grid with a cell of %s arcsec; the largest cell "
        "that fits is %s arcsec",
        (unsigned long long)added->outside, (unsigned long long)(added->outside + added->gridded),
        gfold_format_real(gridder->grid.cell, given), gfold_format_real(rounded, text));
}

static int compare_keys(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

// Sorts the cells into `cells`. places[i] becomes the place there of the cell first seen i-th.
static void sort_cells(const tally *added, uint64_t *keys, uint32_t *places, gfold_cells *cells) {
    const int half = cells->info.grid.npix / 2;
    for (size_t i = 0; i < added->count; i++) {
        keys[i] = added->sums[i].key;
    }
    qsort(keys, added->count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < added->count; i++) {
        const uint32_t seen = *slot_of(added, keys[i]) - 1;
        const cell_sum *sum = &added->sums[seen];
        places[seen] = (uint32_t)i;
        cells->iu[i] = (int32_t)(keys[i] & INDEX_MASK) - half;
        cells->iv[i] = (int32_t)(keys[i] >> INDEX_BITS & INDEX_MASK) - half;
        cells->weight[i] = sum->weight;
        cells->re[i] = sum->re / sum->weight;
        cells->im[i] = sum->im / sum->weight;
        cells->channel_start[(keys[i] >> 2 * INDEX_BITS) + 1]++;
    }
    for (int channel = 0; channel < cells->info.channels; channel++) {
        cells->channel_start[channel + 1] += cells->channel_start[channel];
    }
}

// Gathers each channel's kept visibilities, in their order, so that one channel is quick to take.
static gfold_status group_by_channel(gfold_gridder *gridder) {
    gfold_status status = GFOLD_OK;
    tally *added = &gridder->tally;
    uint32_t *next = NULL; // for each channel
    tally grouped = {0};
    GFOLD_TRY(GFOLD_NEW(next, gridder->channels));
    GFOLD_TRY(
        gfold_large_array_reserve(&grouped.kept, added->gridded * sizeof(gfold_kept_visibility), false));
    GFOLD_TRY(added->origins != NULL ? GFOLD_NEW(grouped.origins, added->gridded) : GFOLD_OK);
    for (int channel = 1; channel < gridder->channels; channel++) {
        next[channel] = next[channel - 1] + (uint32_t)gridder->channel_visibilities[channel - 1];
    }
    for (size_t i = 0; i < added->gridded; i++) {
        const gfold_kept_visibility kept = *gfold_kept_at(&added->kept, i);
        const uint32_t place = next[added->sums[kept.cell].key >> 2 * INDEX_BITS]++;
        gfold_large_array_pass(&grouped.kept, i);
        ((gfold_kept_visibility *)grouped.kept.start)[place] = kept;
        if (added->origins != NULL) {
            grouped.origins[place] = added->origins[i];
        }
    }
    const tally as_given = {.kept = added->kept, .origins = added->origins};
    added->kept = grouped.kept;
    added->origins = grouped.origins;
    added->origin_capacity = added->gridded;
    grouped = as_given;
done:
    free(next);
    tally_clear(&grouped);
    return status;
}

gfold_status gfold_gridder_finish(gfold_gridder *gridder, gfold_cells **cells) {
    GFOLD_REQUIRE(gridder != NULL && cells != NULL);
    *cells = NULL;
    tally *added = &gridder->tally;
    if (added->outside > 0) {
        return refuse_outside(gridder);
    }
    if (added->gridded == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "there are no usable visibilities (%llu are flagged); check the weights and flags",
                          (unsigned long long)added->flagged);
    }
    gfold_status status = GFOLD_OK;
    uint64_t *keys = NULL;
    uint32_t *places = NULL;
    GFOLD_TRY(gridder->keep && gridder->channels > 1 ? group_by_channel(gridder) : GFOLD_OK);
    GFOLD_TRY(GFOLD_NEW(keys, added->count));
    GFOLD_TRY(GFOLD_NEW(places, added->count));
    GFOLD_TRY(gfold_cells_allocate((gfold_cells_info){.grid = gridder->grid,
                                                      .channels = gridder->channels,
                                                      .count = added->count,
                                                      .pointings = gridder->pointings,
                                                      .pointing_count = gridder->pointing_count},
                                   cells));
    gfold_cells *made = *cells;
    sort_cells(added, keys, places, made);
    for (size_t i = 0; gridder->keep && i < added->gridded; i++) {
        gfold_kept_visibility *kept = gfold_kept_at(&added->kept, i);
        kept->cell = places[kept->cell];
    }
    made->info.visibilities = added->gridded;
    made->info.flagged = added->flagged;
    made->info.kept_visibilities = gridder->keep;
    made->kept = added->kept;
    made->origins = added->origins;
    added->kept = (gfold_large_array){0};
    added->origins = NULL;
    for (int channel = 0; channel < gridder->channels; channel++) {
        made->channel_visibilities[channel] = gridder->channel_visibilities[channel];
        gridder->channel_visibilities[channel] = 0;
    }
    tally_clear(added);
done:
    free(keys);
    free(places);
    return status;
}
