// Gridding, folds for cells, and the other imaging calls that need no device.
#include "imaging/data/cells.h"
#include "imaging/oracle.h"

static const gfold_image_grid GRID = {16, 0.5};
#define SPACING (1 / (16 * 0.5 * GFOLD_ARCSEC))

// Rows of u and v in cells, re, im and weight, fed one at a time.
static gfold_status grid_rows(gfold_image_grid grid, const double (*rows)[5], size_t count,
                              gfold_cells **cells) {
    gfold_gridder *gridder = NULL;
    assert_ok(gfold_gridder_create(grid, 1, false, &gridder));
    for (size_t i = 0; i < count; i++) {
        const double u = rows[i][0] * SPACING;
        const double v = rows[i][1] * SPACING;
        const gfold_visibilities block = {
            .size = sizeof block, 1, &u, &v, &rows[i][2], &rows[i][3], &rows[i][4], NULL};
        assert_ok(gfold_gridder_add(gridder, &block));
    }
    const gfold_status status = gfold_gridder_finish(gridder, cells);
    gfold_gridder_destroy(gridder);
    return status;
}

static void a_cell_holds_the_weighted_mean_of_what_is_usable(void **state) {
    (void)state;
    const double rows[][5] = {{2.4, -0.6, 1, 2, 1},   {-8.4, 7.4, 5, 6, 2},   {1.6, -1.4, 5, -2, 3},
                              {2, -1, 9, 9, 0},       {2, -1, NAN, 9, 1},     {2, -1, 9, 9, -1},
                              {INFINITY, 0, 9, 9, 1}, {99, 0, 9, 9, INFINITY}};
    gfold_cells *cells = NULL;
    assert_ok(grid_rows(GRID, rows, 8, &cells));
    const gfold_cells_info *info = gfold_cells_get_info(cells);
    assert_true(info->count == 2 && info->visibilities == 3 && info->flagged == 5);
    assert_true(info->iu[0] == 2 && info->iv[0] == -1 && info->iu[1] == -8 && info->iv[1] == 7);
    assert_true(info->weight[0] == 4 && info->re[0] == 4 && info->im[0] == -1);
    size_t index = 0;
    assert_true(gfold_cells_find(cells, 0, -8 * SPACING, 7 * SPACING, &index) && index == 1);
    assert_false(gfold_cells_find(cells, 0, -2 * SPACING, SPACING, &index) ||
                 gfold_cells_find(cells, 0, NAN, 0, &index));
    gfold_cells_destroy(cells);
    assert_fails(grid_rows(GRID, rows + 3, 5, &cells), GFOLD_ERROR_INPUT, "5 are flagged");
}

static void a_baseline_off_the_grid_names_the_largest_cell_that_fits(void **state) {
    (void)state;
    const double rows[][5] = {{8, 0, 1, 0, 1}, {0, 11, 1, 0, 1}, {1, 1, 1, 0, 1}};
    gfold_cells *cells = NULL;
    assert_fails(grid_rows(GRID, rows, 3, &cells), GFOLD_ERROR_INPUT, "fits is 0.34 arcsec");
    assert_fails(grid_rows((gfold_image_grid){16, 0.341}, rows, 3, &cells), GFOLD_ERROR_INPUT, "1 of 3");
    assert_ok(grid_rows((gfold_image_grid){16, 0.34}, rows, 3, &cells));
    gfold_cells_destroy(cells);
}

static void impossible_grids_are_refused(void **state) {
    (void)state;
    gfold_gridder *gridder = NULL;
    assert_fails(gfold_gridder_create((gfold_image_grid){15, 1}, 1, false, &gridder), GFOLD_ERROR_ARGUMENT,
                 "even");
    assert_fails(gfold_gridder_create((gfold_image_grid){16, NAN}, 1, false, &gridder), GFOLD_ERROR_ARGUMENT,
                 "cell");
    assert_fails(gfold_gridder_create(GRID, 0, false, &gridder), GFOLD_ERROR_ARGUMENT, "channels");
}

static void many_cells_of_a_cube_conserve_weight_and_signal(void **state) {
    (void)state;
    scene observed = scene_create((gfold_image_grid){64, 0.1}, 3, 20000, 1, 1);
    const gfold_visibilities *block = &observed.block;
    gfold_cells *channel = NULL;
    assert_ok(gfold_cells_extract(observed.cells, 2, &channel));
    const gfold_cells_info *info = gfold_cells_get_info(channel);
    double *weight = test_array(info->count, sizeof *weight);
    double *signal = test_array(info->count, sizeof *signal);
    uint64_t count = 0;
    for (size_t i = 0; i < block->count; i++) {
        size_t cell = 0;
        if (block->channel[i] == 2) {
            assert_true(gfold_cells_find(channel, 0, block->u[i], block->v[i], &cell));
            assert_true(gfold_cells_kept(channel, count)->cell == cell &&
                        gfold_cells_kept(channel, count)->im == (float)block->im[i]);
            weight[cell] += block->weight[i];
            signal[cell] += block->weight[i] * block->im[i];
            count++;
        }
    }
    assert_true(info->count > 2000 && info->visibilities == count && info->kept_visibilities);
    for (size_t cell = 0; cell < info->count; cell++) {
        assert_near(info->weight[cell], weight[cell], 1e-12 * weight[cell]);
        assert_near(info->im[cell], signal[cell] / weight[cell], 1e-12);
    }
    gfold_cells_destroy(channel);
    scene_destroy(&observed);
}

// Returns the number of cells that always train.
static size_t check_folds(const scene *observed, const gfold_folds *folds) {
    const gfold_cells_info *info = gfold_cells_get_info(observed->cells);
    const uint8_t *labels = gfold_folds_labels(folds);
    const double spacing = 1 / (info->grid.npix * info->grid.cell * GFOLD_ARCSEC);
    const int edge = -info->grid.npix / 2;
    size_t sizes[GFOLD_ALWAYS_TRAIN + 1] = {0};
    size_t mirrors = 0;
    for (size_t i = 0; i < info->count; i++) {
        const double u = (info->iu[i] == edge ? edge : -info->iu[i]) * spacing;
        const double v = (info->iv[i] == edge ? edge : -info->iv[i]) * spacing;
        size_t mirror = 0;
        sizes[labels[i]]++;
        if (gfold_cells_find(observed->cells, 0, u, v, &mirror)) {
            assert_int_equal(labels[i], labels[mirror]);
            mirrors++;
        }
    }
    assert_true(mirrors > info->count / 2);
    for (int fold = 0; fold < gfold_folds_count(folds); fold++) {
        assert_true(sizes[fold] > info->count / 8);
    }
    return sizes[GFOLD_ALWAYS_TRAIN];
}

static void mirrors_and_channels_share_a_fold_and_the_shortest_or_heaviest_always_train(void **state) {
    (void)state;
    scene observed = scene_create((gfold_image_grid){64, 0.1}, 2, 20000, 1, 1);
    const gfold_cells_info *info = gfold_cells_get_info(observed.cells);
    gfold_cell_split_options options;
    gfold_cell_split_options_init(&options, sizeof options);
    options.split = GFOLD_SPLIT_DARTBOARD;
    gfold_folds *sectors = NULL;
    assert_ok(gfold_cells_folds(observed.cells, 5, 1, &options, &sectors));
    assert_in_range(check_folds(&observed, observed.folds), info->count / 100, info->count / 100 + 4);
    assert_in_range(check_folds(&observed, sectors), 2, info->count / 100);
    size_t heaviest = 0;
    size_t centre = 0;
    for (size_t i = 0; i < info->count; i++) {
        heaviest = info->weight[i] > info->weight[heaviest] ? i : heaviest;
    }
    assert_true(gfold_cells_find(observed.cells, 1, 0, 0, &centre));
    assert_int_equal(gfold_folds_labels(observed.folds)[heaviest], GFOLD_ALWAYS_TRAIN);
    assert_int_equal(gfold_folds_labels(observed.folds)[centre], GFOLD_ALWAYS_TRAIN);
    assert_int_equal(gfold_folds_labels(sectors)[centre], GFOLD_ALWAYS_TRAIN);
    gfold_folds_destroy(sectors);
    scene_destroy(&observed);
}

static void a_few_cells_fill_as_many_folds_before_any_always_trains(void **state) {
    (void)state;
    const double rows[][5] = {{1, 0, 1, 0, 9}, {-1, 0, 1, 0, 1}, {2, 3, 1, 0, 1}, {4, -5, 1, 0, 1}};
    gfold_cells *cells = NULL;
    gfold_folds *folds = NULL;
    assert_ok(grid_rows(GRID, rows, 4, &cells));
    for (int fold_count = 1; fold_count <= 3; fold_count++) {
        assert_ok(gfold_cells_folds(cells, fold_count, 0, NULL, &folds));
        assert_int_equal(gfold_folds_count(folds), fold_count);
        assert_int_equal(gfold_folds_labels(folds)[1] == GFOLD_ALWAYS_TRAIN, fold_count < 3);
        gfold_folds_destroy(folds);
    }
    assert_int_not_equal(gfold_cells_folds(cells, 4, 0, NULL, &folds), GFOLD_OK);
    gfold_cells_destroy(cells);
}

static double first_auto_value(double cell, double flux, const char *name) {
    char values[GFOLD_AUTO_VALUES_TEXT];
    scene observed = scene_create((gfold_image_grid){32, cell}, 1, 1000, 0.5, flux);
    assert_fails(gfold_image_auto_values(observed.cells, NULL, "smoothing", values), GFOLD_ERROR_ARGUMENT,
                 "not a strength");
    assert_ok(gfold_image_auto_values(observed.cells, NULL, name, values));
    scene_destroy(&observed);
    return strtod(values, NULL);
}

// Pixels a thousand times smaller, with a tenth of the flux, are 1e5 times as bright.
static void auto_strengths_follow_the_units(void **state) {
    (void)state;
    assert_near(first_auto_value(1e-4, 0.1, "tsv") / first_auto_value(0.1, 1, "tsv"), 1e-10, 1e-20);
    assert_near(first_auto_value(1e-4, 0.1, "sparsity") / first_auto_value(0.1, 1, "sparsity"), 1e-5, 1e-15);
}

static void primary_beams_have_their_width_and_shape(void **state) {
    (void)state;
    float beam[16][16];
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.primary_beam = GFOLD_PRIMARY_BEAM_GAUSSIAN;
    assert_fails(gfold_image_primary_beam(GRID, &options, *beam), GFOLD_ERROR_ARGUMENT, "primary-beam-fwhm");
    options.primary_beam_fwhm = 3;
    assert_ok(gfold_image_primary_beam(GRID, &options, *beam));
    assert_true(beam[8][8] == 1 && beam[8][11] == 0.5F && beam[2][8] == 0.0625F);
    options.primary_beam = GFOLD_PRIMARY_BEAM_AIRY;
    assert_ok(gfold_image_primary_beam(GRID, &options, *beam));
    assert_near(beam[5][8], 0.5, 1e-6);
    assert_near(beam[9][15], 0, 1e-4); // the first null, 1.185 widths out
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_holds_the_weighted_mean_of_what_is_usable),
        cmocka_unit_test(a_baseline_off_the_grid_names_the_largest_cell_that_fits),
        cmocka_unit_test(impossible_grids_are_refused),
        cmocka_unit_test(many_cells_of_a_cube_conserve_weight_and_signal),
        cmocka_unit_test(mirrors_and_channels_share_a_fold_and_the_shortest_or_heaviest_always_train),
        cmocka_unit_test(a_few_cells_fill_as_many_folds_before_any_always_trains),
        cmocka_unit_test(auto_strengths_follow_the_units),
        cmocka_unit_test(primary_beams_have_their_width_and_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
