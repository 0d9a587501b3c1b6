// What must hold of any gridding and any folds.
#include "properties/chance.h"

enum {
    CASES = 100
};

typedef struct sample {
    gfold_image_grid grid;
    int channels;
    double spacing;
    gfold_visibilities all;
} sample;

static sample draw_sample(int least_npix, int least_count) {
    sample drawn = {.grid = {2 * chance_int(least_npix / 2, 60), pow(10, chance_real(-6, 1))},
                    .channels = chance_int(1, 3)};
    drawn.spacing = 1 / (drawn.grid.npix * drawn.grid.cell * GFOLD_ARCSEC);
    drawn.all = chance_visibilities((size_t)chance_int(least_count, 1500),
                                    (drawn.grid.npix / 2.0 - 1) * drawn.spacing, drawn.channels);
    return drawn;
}

// In blocks of random sizes, from the last to the first.
static gfold_cells *grid_in_blocks(const sample *drawn, int largest_block) {
    gfold_gridder *gridder = NULL;
    gfold_cells *cells = NULL;
    const gfold_visibilities *all = &drawn->all;
    assert_ok(gfold_gridder_create(drawn->grid, drawn->channels, false, &gridder));
    for (size_t end = all->count; end > 0;) {
        const size_t wanted = (size_t)chance_int(0, largest_block);
        const size_t at = wanted < end ? end - wanted : 0;
        const gfold_visibilities block = {.size = sizeof block,
                                          end - at,
                                          all->u + at,
                                          all->v + at,
                                          all->re + at,
                                          all->im + at,
                                          all->weight + at,
                                          all->channel + at};
        assert_ok(gfold_gridder_add(gridder, &block));
        end = at;
    }
    assert_ok(gfold_gridder_finish(gridder, &cells));
    gfold_gridder_destroy(gridder);
    return cells;
}

static void each_cell_holds_the_weighted_mean_of_its_samples(void **state) {
    (void)state;
    for (int trial = 0; trial < CASES; trial++) {
        const sample drawn = draw_sample(4, 1);
        const gfold_visibilities *all = &drawn.all;
        gfold_cells *cells = grid_in_blocks(&drawn, trial % 2 ? 7 : 5000);
        const gfold_cells_info *info = gfold_cells_get_info(cells);
        double(*sums)[3] = test_array(info->count, sizeof *sums);
        for (size_t i = 0; i < all->count; i++) {
            size_t cell = 0;
            assert_true(gfold_cells_find(cells, (int)all->channel[i], all->u[i], all->v[i], &cell));
            assert_in_range(cell, info->channel_start[all->channel[i]],
                            info->channel_start[all->channel[i] + 1] - 1);
            assert_near(info->iu[cell], all->u[i] / drawn.spacing, 0.5);
            assert_near(info->iv[cell], all->v[i] / drawn.spacing, 0.5);
            sums[cell][0] += all->weight[i];
            sums[cell][1] += all->weight[i] * all->re[i];
            sums[cell][2] += all->weight[i] * all->im[i];
        }
        for (size_t cell = 0; cell < info->count; cell++) {
            assert_near(info->weight[cell] / sums[cell][0], 1, 1e-12);
            assert_near(info->re[cell], sums[cell][1] / sums[cell][0], 1e-12);
            assert_near(info->im[cell], sums[cell][2] / sums[cell][0], 1e-12);
        }
        gfold_cells_destroy(cells);
    }
}

// Each fold trains and tests something, and no item is tested twice.
static void assert_sound(const gfold_folds *folds, int fold_count) {
    const size_t items = gfold_folds_items(folds);
    uint8_t *roles = test_array(items, 1);
    assert_int_equal(gfold_folds_count(folds), fold_count);
    for (int fold = 0; fold < fold_count; fold++) {
        size_t counts[3] = {0};
        gfold_folds_roles(folds, fold, roles);
        for (size_t item = 0; item < items; item++) {
            counts[roles[item]]++;
            assert_int_equal(roles[item] == GFOLD_ROLE_TEST, gfold_folds_labels(folds)[item] == fold);
        }
        assert_true(counts[GFOLD_ROLE_TRAIN] > 0 && counts[GFOLD_ROLE_TEST] > 0);
    }
}

static void a_cell_shares_its_fold_with_its_mirror_in_every_channel(void **state) {
    (void)state;
    for (int trial = 0; trial < CASES; trial++) {
        const sample drawn = draw_sample(16, 100);
        gfold_cells *cells = grid_in_blocks(&drawn, 5000);
        const gfold_cells_info *info = gfold_cells_get_info(cells);
        const int fold_count = chance_int(1, 10);
        gfold_cell_split_options options;
        gfold_cell_split_options_init(&options, sizeof options);
        options.split = trial % 2 ? GFOLD_SPLIT_DARTBOARD : GFOLD_SPLIT_RANDOM;
        gfold_folds *folds = NULL;
        assert_ok(gfold_cells_folds(cells, fold_count, chance_bits(), &options, &folds));
        assert_sound(folds, fold_count);
        for (size_t cell = 0; cell < info->count; cell++) {
            const double step = chance_int(0, 1) ? drawn.spacing : -drawn.spacing;
            size_t twin = 0;
            if (gfold_cells_find(cells, chance_int(0, drawn.channels - 1), step * info->iu[cell],
                                 step * info->iv[cell], &twin)) {
                assert_int_equal(gfold_folds_labels(folds)[twin], gfold_folds_labels(folds)[cell]);
            }
        }
        gfold_folds_destroy(folds);
        gfold_cells_destroy(cells);
    }
}

static void random_folds_differ_in_size_by_at_most_one(void **state) {
    (void)state;
    for (int trial = 0; trial < CASES; trial++) {
        const int fold_count = chance_int(2, trial % 2 ? 10 : GFOLD_MAX_FOLDS);
        const int items = chance_int(fold_count, 3 * fold_count);
        int sizes[GFOLD_MAX_FOLDS + 1] = {0};
        gfold_folds *folds = NULL;
        assert_ok(gfold_folds_random((size_t)items, fold_count, chance_bits(), &folds));
        assert_sound(folds, fold_count);
        for (int item = 0; item < items; item++) {
            sizes[gfold_folds_labels(folds)[item]]++;
        }
        for (int fold = 0; fold < fold_count; fold++) {
            assert_near(sizes[fold], (double)items / fold_count, 0.999);
        }
        gfold_folds_destroy(folds);
    }
}

static void exactly_the_sites_near_a_test_site_sit_out(void **state) {
    (void)state;
    enum {
        SITES = 120
    };
    for (int trial = 0; trial < CASES; trial++) {
        const double side = pow(10, chance_real(-2, 6));
        const double origin = side * chance_real(-100, 100);
        double places[SITES][2];
        for (int site = 0; site < SITES; site++) {
            places[site][0] = origin + chance_real(0, side);
            places[site][1] = chance_real(0, side);
        }
        const gfold_block_options options = {sizeof options, side * chance_real(0.05, 0.3),
                                             side * chance_real(0, 0.08)};
        const int fold_count = chance_int(3, 6);
        gfold_folds *folds = NULL;
        uint8_t roles[SITES];
        assert_ok(gfold_folds_blocks(SITES, places[0], fold_count, chance_bits(), &options, &folds));
        assert_sound(folds, fold_count);
        gfold_folds_roles(folds, chance_int(0, fold_count - 1), roles);
        for (int site = 0; site < SITES; site++) {
            bool near = false;
            for (int other = 0; other < SITES; other++) {
                const double distance =
                    hypot(places[site][0] - places[other][0], places[site][1] - places[other][1]);
                near = near || (roles[other] == GFOLD_ROLE_TEST && distance < options.buffer);
            }
            assert_int_equal(roles[site] == GFOLD_ROLE_SIT_OUT, near && roles[site] != GFOLD_ROLE_TEST);
        }
        gfold_folds_destroy(folds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cell_holds_the_weighted_mean_of_its_samples),
        cmocka_unit_test(a_cell_shares_its_fold_with_its_mirror_in_every_channel),
        cmocka_unit_test(random_folds_differ_in_size_by_at_most_one),
        cmocka_unit_test(exactly_the_sites_near_a_test_site_sit_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
