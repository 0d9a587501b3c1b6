// Visibilities that are kept in a file.
#include "core/hash.h"
#include "imaging/data/data.h"
#include "imaging/oracle.h"

enum {
    NPIX = 32,
    CHANNELS = 3,
    COUNT = 5000,
    PIXELS = CHANNELS * NPIX * NPIX
};

// In blocks, so that the array grows after it has moved.
static gfold_cells *grid(const scene *observed) {
    gfold_gridder *gridder = NULL;
    gfold_cells *cells = NULL;
    gfold_visibilities block = observed->block;
    block.count = COUNT / 10;
    assert_ok(gfold_gridder_create(observed->grid, CHANNELS, true, &gridder));
    for (int index = 0; index < 10; index++) {
        assert_ok(gfold_gridder_add(gridder, &block));
        block.u += block.count, block.v += block.count, block.re += block.count, block.im += block.count;
        block.weight += block.count, block.channel += block.count;
    }
    assert_ok(gfold_gridder_finish(gridder, &cells));
    gfold_gridder_destroy(gridder);
    return cells;
}

static uint64_t fit(gfold_cells *cells, float *image) {
    gfold_image_data *data = NULL;
    gfold_image_model *model = NULL;
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.likelihood = GFOLD_LIKELIHOOD_AUTO;
    options.max_evaluations = 20;
    assert_ok(gfold_image_data_create(test_context(), cells, NULL, NULL, &data));
    assert_ok(gfold_image_model_create(data, &options, &model));
    assert_ok(gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, NULL, 0));
    assert_ok(gfold_image_model_get_image(model, image));
    const uint64_t hash = data->hash;
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
    return hash;
}

static void a_file_gives_the_same_bits_and_so_does_having_none(void **state) {
    (void)state;
    scene observed = scene_create((gfold_image_grid){NPIX, 0.1}, CHANNELS, COUNT, 0.6, 1);
    static float wanted[PIXELS], found[PIXELS];
    const uint64_t hash = fit(observed.cells, wanted);
    const char *const folders[] = {test_scratch_path("."), test_scratch_path("missing")};
    const size_t limit = gfold_large_array_set_limit(40000);
    for (int index = 0; index < 2; index++) {
        setenv("TMPDIR", folders[index], 1);
        gfold_cells *cells = grid(&observed);
        assert_true(cells->kept.in_file == (index == 0));
        assert_true(fit(cells, found) == hash);
        assert_memory_equal(found, wanted, sizeof wanted);
        gfold_cells_destroy(cells);
    }
    gfold_large_array_set_limit(limit);
    scene_destroy(&observed);
}

// Journals hold it.
static void the_checksum_is_that_of_the_whole_array(void **state) {
    (void)state;
    scene observed = scene_create((gfold_image_grid){NPIX, 0.1}, 1, 100, 0.6, 1);
    gfold_cells without = *observed.cells;
    without.info.kept_visibilities = false;
    const uint64_t wanted =
        gfold_hash(gfold_cells_hash(0, &without), without.kept.start, 100 * sizeof(gfold_kept_visibility));
    assert_true(gfold_cells_hash(0, observed.cells) == wanted);
    scene_destroy(&observed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_file_gives_the_same_bits_and_so_does_having_none),
                                       cmocka_unit_test(the_checksum_is_that_of_the_whole_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
