#include "visibilities/noise.h"

static gfold_visibility_summary summarise(const gfold_visibilities *block) {
    gfold_tally *tally = NULL;
    gfold_visibility_summary summary;
    assert_ok(gfold_tally_create(&tally));
    assert_ok(gfold_tally_add(tally, block));
    gfold_tally_get_summary(tally, &summary, sizeof summary);
    gfold_tally_destroy(tally);
    return summary;
}

static void summary_skips_flagged_samples(void **state) {
    (void)state;
    const double u[] = {3e5, -6e4, 9e9, 1, 1};
    const double v[] = {4e5, 8e4, 0, NAN, 1};
    const double re[] = {1, 2, 5, 5, INFINITY};
    const double im[] = {-1, 3, 5, 5, 5};
    const double weight[] = {1, 3, -1, 1, 1};
    const gfold_visibility_summary summary =
        summarise(&(gfold_visibilities){.size = sizeof(gfold_visibilities), 5, u, v, re, im, weight, NULL});
    assert_true(summary.visibilities == 2 && summary.flagged == 3);
    assert_near(summary.min_baseline, 1e5, 0);
    assert_near(summary.max_baseline, 5e5, 0);
    assert_near(summary.mean_re, 1.75, 0);
    assert_near(summary.mean_im, 2, 0);

    // The fringes are 0.4125 and 2.06 arcsec.
    gfold_image_grid grid = {0};
    assert_ok(gfold_suggest_grid(&summary, &grid));
    assert_near(grid.cell, 0.082, 0);
    assert_int_equal(grid.npix, 64);
    grid = (gfold_image_grid){.cell = 0.01};
    assert_ok(gfold_suggest_grid(&summary, &grid));
    assert_int_equal(grid.npix, 512);
}

static void sigma_scale_is_unbiased_in_sparse_and_dense_cells(void **state) {
    (void)state;
    const test_samples samples = test_noisy_point(40000, 1e6, 2.5);
    for (int npix = 32; npix <= 512; npix *= 16) {
        gfold_scatter_meter *meter = NULL;
        gfold_scatter scatter;
        assert_ok(gfold_scatter_meter_create((gfold_image_grid){npix, 0.1}, &meter));
        assert_ok(gfold_scatter_meter_add(meter, &samples.block));
        assert_ok(gfold_scatter_meter_read(meter, &scatter, sizeof scatter));
        gfold_scatter_meter_destroy(meter);
        assert_near(scatter.sigma_scale, 2.5, 0.08);
        assert_true(npix == 32 ? scatter.re > 2.4 : scatter.re < 1.5);
    }
}

static void the_second_of_each_pair_is_dropped(void **state) {
    (void)state;
    const size_t count = 30000;
    const size_t pairs = 6000;
    const test_samples samples = test_noisy_point(count, 1e6, 1);
    assert_near(summarise(&samples.block).paired, 0, 0);
    samples.v[0] = samples.im[1] = 0;
    for (size_t i = 0, mirror = count - 1; i < pairs; i++, mirror--) {
        samples.u[mirror] = -samples.u[i];
        samples.v[mirror] = -samples.v[i];
        samples.re[mirror] = samples.re[i];
        samples.im[mirror] = -samples.im[i];
    }
    assert_near(summarise(&samples.block).paired, 0.4, 0.04);
    gfold_pair_filter *filter = NULL;
    assert_ok(gfold_pair_filter_create(&filter));
    assert_ok(gfold_pair_filter_apply(filter, &samples.block, samples.weight));
    gfold_pair_filter_destroy(filter);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(samples.weight[i] > 0, i < count - pairs);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summary_skips_flagged_samples),
        cmocka_unit_test(sigma_scale_is_unbiased_in_sparse_and_dense_cells),
        cmocka_unit_test(the_second_of_each_pair_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
