// Spatial blocks, and the buffer around each fold's test items.
#include "core/memory.h"
#include "folds/folds.h"
#include <math.h>

// An automatic size aims at this many blocks for each fold, and settles for the second number.
enum {
    WANTED_BLOCKS = 5,
    ENOUGH_BLOCKS = 2,
    MAX_HALVINGS = 24
};

static const gfold_option OPTIONS[] = {
    {GFOLD_OPTION(REAL, "block-size", gfold_block_options, block_size), .traits = GFOLD_OPTION_ALLOWS_AUTO,
     .initial = "auto", .minimum = 1e-30, .maximum = 1e30,
     .help = "the side of a spatial block, in the coordinates' units; auto gives each fold about five"},
    {GFOLD_OPTION(REAL, "buffer", gfold_block_options, buffer), .initial = "0", .maximum = 1e30,
     .help = "sites closer than this to a test site sit out of that fold's training"},
};
static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(gfold_block_options, OPTIONS);

const gfold_option_table *gfold_block_option_table(void) {
    return &TABLE;
}

void gfold_block_options_init(gfold_block_options *options, size_t size) {
    gfold_options_init(&TABLE, options, size);
}

// An item's square of a grid. Rows and columns are whole numbers, in doubles so that none overflows.
typedef struct placed_item {
    double row, column;
    uint32_t item;
    uint8_t label;
} placed_item;

typedef struct survey {
    size_t items;
    const double *coordinates;
    double low[2], high[2];
    placed_item *placed;
} survey;

static int by_square(const placed_item *first, const placed_item *second) {
    const int order = (first->row > second->row) - (first->row < second->row);
    return order != 0 ? order : (first->column > second->column) - (first->column < second->column);
}

static int by_square_and_label(const void *left, const void *right) {
    const int order = by_square(left, right);
    return order != 0 ? order : ((const placed_item *)left)->label - ((const placed_item *)right)->label;
}

static gfold_status find_bounds(survey *sites) {
    for (size_t index = 0; index < 2 * sites->items; index++) {
        const double value = sites->coordinates[index];
        if (!isfinite(value)) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "site %zu has no finite coordinates, so it lies in no block; "
                              "give them or drop the site",
                              index / 2 + 1);
        }
        sites->low[index % 2] = index < 2 ? value : fmin(sites->low[index % 2], value);
        sites->high[index % 2] = index < 2 ? value : fmax(sites->high[index % 2], value);
    }
    return GFOLD_OK;
}

static void sort_into_squares(survey *sites, double side, const uint8_t *labels) {
    for (uint32_t item = 0; item < sites->items; item++) {
        const double *point = sites->coordinates + 2 * (size_t)item;
        sites->placed[item] =
            (placed_item){floor((point[1] - sites->low[1]) / side), floor((point[0] - sites->low[0]) / side),
                          item, labels != NULL ? labels[item] : 0};
    }
    qsort(sites->placed, sites->items, sizeof *sites->placed, by_square_and_label);
}

// Numbers the occupied blocks, and returns how many there are.
static size_t number_blocks(survey *sites, double side, uint32_t *blocks) {
    sort_into_squares(sites, side, NULL);
    uint32_t count = 0;
    for (size_t index = 0; index < sites->items; index++) {
        count += index == 0 || by_square(&sites->placed[index - 1], &sites->placed[index]) != 0;
        blocks[sites->placed[index].item] = count - 1;
    }
    return count;
}

static size_t number_automatic_blocks(survey *sites, int fold_count, uint32_t *blocks) {
    const double parts = fold_count <= 1 ? 5 : fold_count;
    const double width = sites->high[0] - sites->low[0];
    const double height = sites->high[1] - sites->low[1];
    const double wanted = WANTED_BLOCKS * parts;
    // The second term serves a transect, which has no area; the margin keeps the far edge in the last block.
    double side = 1.000001 * fmax(sqrt(width * height / wanted), fmax(width, height) / wanted);
    side = side > 0 && isfinite(side) ? side : 1;
    size_t count = number_blocks(sites, side, blocks);
    for (int halving = 1; (double)count < ENOUGH_BLOCKS * parts && halving <= MAX_HALVINGS; halving++) {
        count = number_blocks(sites, ldexp(side, -halving), blocks);
    }
    return count;
}

// The first placed item that does not sort before `key`.
static size_t lower_bound(const survey *sites, placed_item key) {
    size_t low = 0;
    for (size_t high = sites->items; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (by_square_and_label(&sites->placed[middle], &key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Makes an item sit out of every other fold that tests something near it in the given square.
static void look_in_square(const survey *sites, const placed_item *own, placed_item square, double buffer,
                           gfold_folds *folds) {
    const double *point = sites->coordinates + 2 * (size_t)own->item;
    size_t index = lower_bound(sites, square);
    while (index < sites->items && by_square(&sites->placed[index], &square) == 0 &&
           sites->placed[index].label != GFOLD_ALWAYS_TRAIN) {
        const placed_item *other = &sites->placed[index++];
        const double *place = sites->coordinates + 2 * (size_t)other->item;
        if (other->label == own->label || gfold_folds_sits_out(folds, other->label, own->item)) {
            square.label = (uint8_t)(other->label + 1);
            index = lower_bound(sites, square);
        } else if (hypot(point[0] - place[0], point[1] - place[1]) < buffer) {
            const size_t bit = other->label * sites->items + own->item;
            folds->sits_out[bit / 8] |= (uint8_t)(1U << bit % 8);
        }
    }
}

static gfold_status add_buffers(survey *sites, double buffer, gfold_folds *folds) {
    GFOLD_CHECK(
        GFOLD_NEW(folds->sits_out, gfold_divide_up(gfold_product(sites->items, (size_t)folds->count), 8)));
    sort_into_squares(sites, buffer, folds->labels);
    for (const placed_item *own = sites->placed; own < sites->placed + sites->items; own++) {
        for (int up = -1; up <= 1; up++) {
            for (int across = -1; across <= 1; across++) {
                const placed_item square = {.row = own->row + up, .column = own->column + across};
                look_in_square(sites, own, square, buffer, folds);
            }
        }
    }
    for (int fold = 0; fold < folds->count; fold++) {
        size_t item = 0;
        while (item < sites->items &&
               (folds->labels[item] == fold || gfold_folds_sits_out(folds, fold, item))) {
            item++;
        }
        if (item == sites->items) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "the buffer leaves fold %d no site to train on; use a smaller "
                              "buffer, larger blocks or more folds",
                              fold);
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_folds_blocks(size_t items, const double *coordinates, int fold_count, uint64_t seed,
                                const gfold_block_options *options, gfold_folds **folds) {
    GFOLD_REQUIRE(folds != NULL && coordinates != NULL && items < GFOLD_NO_GROUP);
    *folds = NULL;
    gfold_status status = GFOLD_OK;
    gfold_block_options chosen;
    survey sites = {.items = items, .coordinates = coordinates};
    uint32_t *blocks = NULL;
    gfold_folds *dealt = NULL;
    GFOLD_TRY(gfold_options_adopt(&TABLE, options, &chosen));
    GFOLD_TRY(find_bounds(&sites));
    GFOLD_TRY(GFOLD_NEW(sites.placed, items));
    GFOLD_TRY(GFOLD_NEW(blocks, items));
    const size_t count = chosen.block_size == GFOLD_AUTO ? number_automatic_blocks(&sites, fold_count, blocks)
                                                         : number_blocks(&sites, chosen.block_size, blocks);
    GFOLD_TRY(gfold_folds_deal(items, blocks, count, "occupied blocks", fold_count, seed, &dealt));
    if (chosen.buffer > 0) {
        GFOLD_TRY(add_buffers(&sites, chosen.buffer, dealt));
    }
    *folds = dealt;
    dealt = NULL;
done:
    gfold_folds_destroy(dealt);
    free(sites.placed);
    free(blocks);
    return status;
}
