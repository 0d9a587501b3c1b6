// A host's arrays as visibilities, images and models: the same results as from files, in any layout.
#include "arrays/host.h"
#include "core/hash.h"
#include "io/npz/npz.h"

enum {
    CHANNELS = 3,
    ROWS = 5000 // more than a batch
};

static gfold_status hash_block(void *user, const gfold_visibilities *block) {
    uint64_t *hash = user;
    const double *const columns[] = {block->u, block->v, block->re, block->im, block->weight};
    for (int i = 0; i < 5; i++) {
        *hash = gfold_hash(*hash, columns[i], block->count * sizeof(double));
    }
    *hash = gfold_hash(*hash, block->channel, block->count * sizeof *block->channel);
    return GFOLD_OK;
}

static uint64_t hash_samples(const char *path) {
    gfold_observation *observation = NULL;
    assert_ok(gfold_observation_open(&path, NULL, 1, NULL, NULL, &observation));
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    uint64_t hash = gfold_hash_text(info->flagged, info->frame->object != NULL ? info->frame->object : "");
    assert_true(info->summary->visibilities > 0);
    assert_ok(gfold_observation_read(observation, hash_block, &hash, NULL));
    gfold_observation_destroy(observation);
    return hash;
}

static void a_cube_of_visibilities_may_have_any_types_and_strides(void **state) {
    (void)state;
    // As a file has them, in C's order; and as a host might: in packed records, backwards, transposed and
    // repeated.
    static double u[ROWS], v[ROWS], data[CHANNELS][ROWS][2], weight[CHANNELS][ROWS];
    static char records[ROWS][13];
    static int32_t backwards[ROWS];
    static float transposed[ROWS][CHANNELS][2];
    static uint8_t flag[ROWS];
    static const uint16_t channel_weight[CHANNELS] = {1, 20, 300};
    for (int i = 0; i < ROWS; i++) {
        u[i] = 1e6 * sin(i);
        memcpy(&records[i][1], &u[i], sizeof *u);
        v[i] = backwards[ROWS - 1 - i] = 37 * i - 1000;
        flag[i] = i % 7 == 0;
        for (int c = 0; c < CHANNELS; c++) {
            data[c][i][0] = transposed[i][c][0] = (float)((i + c) % 19) / 8;
            data[c][i][1] = transposed[i][c][1] = (float)(i * c % 23 - 11) / 16;
            weight[c][i] = channel_weight[c];
        }
    }
    for (int frank = 0; frank < 2; frank++) {
        const char *const *names =
            frank ? TEXTS("u", "v", "V", "weights") : TEXTS("uu", "vv", "data", "weight");
        const char *const *object = TEXTS("HD 1");
        const gfold_npz_member members[] = {{names[0], GFOLD_NPY_FLOAT, 8, 1, {ROWS}, u},
                                            {names[1], GFOLD_NPY_FLOAT, 8, 1, {ROWS}, v},
                                            {names[2], GFOLD_NPY_COMPLEX, 16, 2, {CHANNELS, ROWS}, data},
                                            {names[3], GFOLD_NPY_FLOAT, 8, 2, {CHANNELS, ROWS}, weight},
                                            {"flag", GFOLD_NPY_BOOL, 1, 1, {ROWS}, flag},
                                            {"object", GFOLD_NPY_TEXT, 0, 0, {0}, object}};
        const char *path = test_scratch_path("cube.npz");
        assert_ok(gfold_npz_write(path, members, 6));
        gfold_arrays *set = new_set(NULL);
        assert_ok(gfold_arrays_add(
            set, names[0], ARRAY(.data = &records[0][1], .rank = 1, .shape = {ROWS}, .strides = {13})));
        assert_ok(gfold_arrays_add(set, names[1],
                                   ARRAY(.data = &backwards[ROWS - 1], .type = GFOLD_INT32, .rank = 1,
                                         .shape = {ROWS}, .strides = {-4})));
        assert_ok(gfold_arrays_add(set, names[2],
                                   ARRAY(.data = transposed, .type = GFOLD_COMPLEX64, .rank = 2,
                                         .shape = {CHANNELS, ROWS}, .strides = {8, sizeof *transposed})));
        assert_ok(gfold_arrays_add(set, names[3],
                                   ARRAY(.data = channel_weight, .type = GFOLD_UINT16, .rank = 2,
                                         .shape = {CHANNELS, ROWS}, .strides = {2, 0})));
        assert_ok(gfold_arrays_add(set, "flag", COLUMN(GFOLD_BOOL, flag, ROWS)));
        assert_ok(gfold_arrays_add(set, "object", ARRAY(.data = object, .type = GFOLD_TEXT)));
        assert_true(hash_samples(path_of(set)) == hash_samples(path));

        // The checksum is of the values, however they are stored.
        const uint64_t hash = hash_of(path_of(set));
        assert_true(hash == hash_of(path_of(new_set(path))));
        transposed[ROWS - 1][CHANNELS - 1][1] += 1;
        assert_true(hash != hash_of(path_of(set)));
        transposed[ROWS - 1][CHANNELS - 1][1] = (float)data[CHANNELS - 1][ROWS - 1][1];
    }
}

static void the_bytes_of_every_format_of_visibilities_are_read_from_memory(void **state) {
    (void)state;
    const char *const *paths =
        TEXTS(SEED_FOLDER "/npz/frank.npz", SEED_FOLDER "/text/eht", SEED_FOLDER "/uvfits/flags.uvfits");
    for (int i = 0; i < 3; i++) {
        assert_true(hash_samples(copy_to_memory(paths[i])) == hash_samples(paths[i]));
    }
}

static void a_model_is_read_from_its_bytes_or_its_members(void **state) {
    (void)state;
    const char *path = SEED_FOLDER "/model/network.npz";
    const char *const *sources = TEXTS(path, copy_to_memory(path), path_of(new_set(path)));
    uint64_t hashes[3] = {0};
    for (int i = 0; i < 3; i++) {
        gfold_sdm_file *file = NULL;
        gfold_sdm_model *model = NULL;
        const char *saved = i == 0 ? test_scratch_path("saved.npz") : path_of(NULL);
        assert_ok(gfold_sdm_file_read(sources[i], &file));
        assert_ok(gfold_sdm_file_model(file, test_context(), &model));
        assert_ok(gfold_sdm_save(saved, model, gfold_sdm_file_schema(file)));
        hashes[i] = hash_of(saved);
        gfold_sdm_model_destroy(model);
        gfold_sdm_file_destroy(file);
    }
    assert_true(hashes[0] == hashes[1] && hashes[0] == hashes[2]);
}

static void a_bare_image_is_laid_out_as_ours_are(void **state) {
    (void)state;
    int16_t by_columns[4][4]; // as R stores what astropy shows as [row][column]
    for (int i = 0; i < 16; i++) {
        by_columns[i % 4][i / 4] = (int16_t)i;
    }
    gfold_arrays *set = new_set(NULL);
    assert_ok(gfold_arrays_add(
        set, NULL,
        ARRAY(.data = by_columns, .type = GFOLD_INT16, .rank = 2, .shape = {4, 4}, .strides = {2, 8})));
    gfold_sky_image *image = NULL;
    assert_fails(gfold_fits_read(path_of(set), 0, NULL, NULL, &image), GFOLD_ERROR_INPUT,
                 "does not give its pixel size");
    assert_ok(gfold_arrays_add(set, "BUNIT", COLUMN(GFOLD_TEXT, TEXTS("Jy/pixel"), 1)));
    assert_ok(gfold_fits_read(path_of(set), 0.5, NULL, NULL, &image));
    assert_true(image->grid.npix == 4 && image->grid.cell == 0.5);
    for (int i = 0; i < 16; i++) {
        assert_true(image->pixels[i] == (float)(4 * (i + 3 - 2 * (i % 4))));
    }
    gfold_fits_free(image);

    assert_fails(
        gfold_fits_read(path_of_one(NULL, COLUMN(GFOLD_INT16, by_columns, 16)), 1, NULL, NULL, &image),
        GFOLD_ERROR_INPUT, "holds no image");
    assert_ok(gfold_arrays_add(set, "CDELT2", COLUMN(GFOLD_INT16, by_columns, 2)));
    assert_fails(gfold_fits_read(path_of(set), 1, NULL, NULL, &image), GFOLD_ERROR_INPUT, "array 'CDELT2'");
}

static void bad_descriptions_are_refused(void **state) {
    (void)state;
    const double x[2] = {0};
    const struct {
        const gfold_array *array;
        const char *words;
    } cases[] = {
        {COLUMN(GFOLD_FLOAT64, NULL, 2), "array 'x': its data is NULL"},
        {ARRAY(.data = x, .rank = 5), "its rank is 5"},
        {ARRAY(.data = x, .rank = -1), "its rank is -1"},
        {COLUMN((gfold_element_type)14, x, 2), "its type is 14"},
        {ARRAY(.data = x, .rank = 2, .shape = {SIZE_MAX / 2 + 2, 2}), "beyond the limit"},
        {ARRAY(.data = x, .rank = 1, .shape = {2}, .strides = {PTRDIFF_MIN}), "beyond any memory"},
        {ARRAY(.data = x, .levels = TEXTS("a"), .level_count = 1), "must be integers"},
        {ARRAY(.data = x, .type = GFOLD_INT8, .level_count = 1), "no levels"},
        {COLUMN(GFOLD_TEXT, TEXTS("€ 𝄞", "caf\xe9"), 2), "element 2 is not UTF-8"},
        {ARRAY(.data = x, .rank = 1, .shape = {1}, .labels = {TEXTS("\xc0\x80")}), "label 1 is not UTF-8"}};
    gfold_arrays *set = new_set(NULL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_fails(gfold_arrays_add(set, "x", cases[i].array), GFOLD_ERROR_ARGUMENT, cases[i].words);
    }
    assert_ok(gfold_arrays_add(set, "x", COLUMN(GFOLD_FLOAT64, x, 2)));
    assert_fails(gfold_arrays_add(set, "x", COLUMN(GFOLD_FLOAT64, x, 2)), GFOLD_ERROR_ARGUMENT,
                 "two arrays are named 'x'");
    assert_int_equal(gfold_arrays_count(set), 1);
    assert_null(gfold_arrays_get(set, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(a_cube_of_visibilities_may_have_any_types_and_strides),
        HOST_TEST(the_bytes_of_every_format_of_visibilities_are_read_from_memory),
        HOST_TEST(a_model_is_read_from_its_bytes_or_its_members),
        HOST_TEST(a_bare_image_is_laid_out_as_ours_are), HOST_TEST(bad_descriptions_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
