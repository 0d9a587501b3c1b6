// Folds for cells. Cells form groups that must share a fold, and the groups are dealt out.
#include "core/memory.h"
#include "core/random.h"
#include "folds/folds.h"
#include "imaging/data/cells.h"
#include <math.h>

// One cell in this many always trains in a random split.
#define HEAVY_SHARE 100

static const gfold_option SPLIT_OPTIONS[] = {
    {GFOLD_OPTION(CHOICE, "split", gfold_cell_split_options, split), .initial = "random",
     .choices = "random|dartboard", .help = "deal single cells to the folds, or sectors of the uv plane"},
    {GFOLD_OPTION(INT, "rings", gfold_cell_split_options, rings), .initial = "12", .minimum = 2,
     .maximum = 1000, .help = "the dartboard's sectors in radius"},
    {GFOLD_OPTION(INT, "wedges", gfold_cell_split_options, wedges), .initial = "8", .minimum = 1,
     .maximum = 1000, .help = "the dartboard's sectors in angle, over half a turn"},
    {GFOLD_OPTION(INT, "train-shortest", gfold_cell_split_options, train_shortest), .maximum = 1000000,
     .help = "in a random split, never hold out this many cells of the shortest baselines"},
};

const gfold_option_table *gfold_cell_split_option_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_cell_split_options, SPLIT_OPTIONS);
    return &table;
}

void gfold_cell_split_options_init(gfold_cell_split_options *options, size_t size) {
    gfold_options_init(gfold_cell_split_option_table(), options, size);
}

// Of a cell and its mirror, the one in the upper half plane. The grid is periodic, so on its edge the mirror
// of -npix / 2 is itself.
static void upper_twin(const gfold_cells *cells, size_t cell, int *iu, int *iv) {
    const int edge = -cells->info.grid.npix / 2;
    const int u = cells->iu[cell];
    const int v = cells->iv[cell];
    const int mirror_u = u == edge ? u : -u;
    const int mirror_v = v == edge ? v : -v;
    const bool mirrored = mirror_v > v || (mirror_v == v && mirror_u > u);
    *iu = mirrored ? mirror_u : u;
    *iv = mirrored ? mirror_v : v;
}

typedef struct ranked_cell {
    double rank;
    size_t cell;
} ranked_cell;

static int compare_ranks(const void *first, const void *second) {
    const ranked_cell *a = first;
    const ranked_cell *b = second;
    if (a->rank != b->rank) {
        return a->rank < b->rank ? -1 : 1;
    }
    return (a->cell > b->cell) - (a->cell < b->cell);
}

typedef struct group_counts {
    const uint32_t *groups;
    size_t *members; // of each group; 0 once it always trains
    size_t spare;    // groups that the folds can do without
} group_counts;

// Makes groups always train, in the order of their cells, until `cells` cells or `groups` groups have been
// met.
static void always_train_first(group_counts *work, ranked_cell *order, size_t count, size_t cells,
                               size_t groups) {
    qsort(order, count, sizeof *order, compare_ranks);
    for (size_t i = 0, kept = 0; i < count && kept < cells && groups > 0 && work->spare > 0; i++) {
        size_t *size = &work->members[work->groups[order[i].cell]];
        kept += *size;
        groups -= *size > 0;
        work->spare -= *size > 0;
        *size = 0;
    }
}

// A group is a place in the uv plane. Those with the heaviest cells always train, until they hold 1% of all
// or no more can be spared from the folds. Zero spacing comes first, since nothing else fixes a flat
// background. Without the shortest baselines a fit must guess the total flux, and that one score would
// outweigh all the others.
static gfold_status group_by_place(const gfold_cells *cells, int fold_count, int shortest, uint32_t *groups,
                                   size_t *group_count) {
    gfold_status status = GFOLD_OK;
    const size_t count = cells->info.count;
    ranked_cell *order = NULL;
    size_t *members = NULL; // of each group; 0 once it always trains
    GFOLD_TRY(GFOLD_NEW(order, count));
    GFOLD_TRY(GFOLD_NEW(members, count));
    for (size_t i = 0; i < count; i++) {
        int iu = 0;
        int iv = 0;
        upper_twin(cells, i, &iu, &iv);
        order[i] = (ranked_cell){(double)iv * cells->info.grid.npix + iu, i};
    }
    qsort(order, count, sizeof *order, compare_ranks);
    *group_count = 0;
    for (size_t i = 0; i < count; i++) {
        *group_count += i == 0 || order[i].rank != order[i - 1].rank;
        groups[order[i].cell] = (uint32_t)(*group_count - 1);
        members[*group_count - 1]++;
    }
    for (size_t i = 0; i < count; i++) {
        const bool centre = cells->iu[i] == 0 && cells->iv[i] == 0;
        order[i] = (ranked_cell){centre ? -INFINITY : -cells->weight[i], i};
    }
    const size_t needed = (size_t)GFOLD_MAX(fold_count, 2);
    group_counts work = {groups, members, *group_count > needed ? *group_count - needed : 0};
    always_train_first(&work, order, count, gfold_divide_up(count, HEAVY_SHARE), SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        order[i] = (ranked_cell){hypot(cells->iu[i], cells->iv[i]), i};
    }
    always_train_first(&work, order, count, SIZE_MAX, (size_t)shortest);
    for (size_t i = 0; i < count; i++) {
        groups[i] = members[groups[i]] == 0 ? GFOLD_NO_GROUP : groups[i];
    }
done:
    free(order);
    free(members);
    return status;
}

// The ring at a share, from 0 to 1, of the way from the shortest baseline to the longest. The inner rings,
// up to a fifth of the way, are equally wide, and the others grow by a constant factor.
static int ring_at(double share, int rings) {
    const double knee = 0.2;
    const int inner = GFOLD_MAX(rings * 5 / 12, 1);
    const double ring =
        share < knee ? inner * share / knee : inner + (rings - inner) * log(share / knee) / log(1 / knee);
    return GFOLD_MIN((int)ring, rings - 1);
}

static void group_by_sector(const gfold_cells *cells, const gfold_cell_split_options *options,
                            uint32_t *groups) {
    double shortest = INFINITY;
    double longest = 0;
    for (size_t i = 0; i < cells->info.count; i++) {
        shortest = fmin(shortest, hypot(cells->iu[i], cells->iv[i]));
        longest = fmax(longest, hypot(cells->iu[i], cells->iv[i]));
    }
    for (size_t i = 0; i < cells->info.count; i++) {
        int iu = 0;
        int iv = 0;
        upper_twin(cells, i, &iu, &iv);
        const double share = longest > shortest ? (hypot(iu, iv) - shortest) / (longest - shortest) : 0;
        const int ring = ring_at(share, options->rings);
        const int wedge = (int)((atan2(iv, iu) / GFOLD_PI + 1) * options->wedges) % options->wedges;
        groups[i] = ring == 0 ? GFOLD_NO_GROUP : (uint32_t)(ring * options->wedges + wedge);
    }
}

gfold_status gfold_cells_folds(const gfold_cells *cells, int fold_count, uint64_t seed,
                               const gfold_cell_split_options *options, gfold_folds **folds) {
    GFOLD_REQUIRE(cells != NULL && folds != NULL);
    *folds = NULL;
    gfold_status status = GFOLD_OK;
    gfold_cell_split_options split;
    GFOLD_CHECK(gfold_options_adopt(gfold_cell_split_option_table(), options, &split));
    const bool dartboard = split.split == GFOLD_SPLIT_DARTBOARD;
    size_t group_count = (size_t)split.rings * (size_t)split.wedges;
    uint32_t *groups = NULL;
    GFOLD_TRY(GFOLD_NEW(groups, cells->info.count));
    if (dartboard) {
        group_by_sector(cells, &split, groups);
    } else {
        GFOLD_TRY(group_by_place(cells, fold_count, split.train_shortest, groups, &group_count));
    }
    GFOLD_TRY(gfold_folds_deal(cells->info.count, groups, group_count, dartboard ? "sectors" : "cells",
                               fold_count, seed, folds));
done:
    free(groups);
    return status;
}
