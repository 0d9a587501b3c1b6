// Visibility and image files through the library.
#include "visibilities/noise.h"

#include <gridfold/io.h>
#include <stdlib.h>

static gfold_status open_text(const char *text, gfold_observation **observation) {
    const char *path = test_write_file("table.txt", text, strlen(text));
    return gfold_observation_open(&path, NULL, 1, NULL, NULL, observation);
}

static void every_form_of_a_table_gives_the_same(void **state) {
    (void)state;
    static const char *const forms[] = {
        "3e5 4e5 0.5 0.25 4\n6e4 8e4 1.5 0 4\n",
        "\xef\xbb\xbf# a comment\r\n\r\n  3e5\t4e5  0.5 0.25 4 # another\r\n6e4 8e4 1.5 0 4",
        "3e5 4e5 0.5 0.25 4\r6e4 8e4 1.5 0 4\r1 1 nan 0 4\r",
        "Run of 3 May\nu,v,re,im,weight\n\"3e5\", 4e5 ,0.5,0.25,4,\n,,,,\n6e4,8e4,1.5,0,4\n1,1,,0,4\n",
        "# DSHARP u v Re Im weights of AS 209\n3e5 4e5 0.5 0.25 4\n6e4 8e4 1.5 0 4\n",
        "3e5;4e5;0,5;0,25;4\n6e4;8e4;1,5;0;4\n",
        "3e5 4e5 0,5 0,25 4\n6e4 8e4 1,5 0 4\n",
        "3.0D+05 4D5 0.5 0.25 4\n6e4 8e4 1.5 0 4\n",
        "# weight Im(V) Re(V) w v u\n4 0.25 0.5 9 4e5 3e5\n4 0 1.5 9 8e4 6e4\n",
        ",u,v,real,imag,sigma\n0,3e5,4e5,0.5,0.25,0.5\n1,6e4,8e4,1.5,0,0.5\n",
        "# wavelength[m] = 0.002\n# Columns\tu[m] v[m] Re(V) Im(V) weight\n600 800 .5 .25 4\n120 160 1.5 0 4",
        "# wavelength[m] = 0.002\n3e5 4e5 0.5 0.25 4\n6e4 8e4 1.5 0 4\n",
        "# u [klambda] v [klambda] Re Im w\n300 400 0.5 0.25 4\n60 80 1.5 0 4\n",
        "u v w re im err\n3e5 4e5 -7 0.5 0.25 0.5\n6e4 8e4 9 1.5 0 0.5\n",
        "u v x y z\n3e5 4e5 0.5 0.25 4\n6e4 8e4 1.5 0 4\n",
        "time,u,v,re,im,wt\n1.5,3e5,4e5,0.5,0.25,4\nNA,6e4,8e4,1.5,0,4\n",
        "#T1,U,V,Iamp(Jy),Iphase(d),Isigma\nAA,3e5,4e5,0.559016994,26.56505118,.5\nPV,6e4,8e4,1.5,0,.5\n",
        "# wavelength[m] = 2,5e-3\n# u[m] v[m] re im weight\n750;1000;0,5;0,25;4\n150;200;1,5;0;4\n",
        "u,v,Amp.,Phase,Sigma\n3e5,4e5,0.559016994,26.56505118,.5\n6e4,8e4,1.5,0,.5\n",
        "# u is East. Columns: u v re im sigma.\n3e5 4e5 0.5 0.25 0.5\n6e4 8e4 1.5 0 0.5\n",
        "# u v re im weight. Made on 3 May.\n3e5 4e5 0.5 0.25 4\n6e4 8e4 1.5 0 4\n",
        "ucoord vcoord re im weight\n3e5 4e5 0.5 0.25 4\n6e4 8e4 1.5 0 4\n",
        "u v re im weight flag\n3e5 4e5 0.5 0.25 4 0\n9e5 1 9 9 9 1\n6e4 8e4 1.5 0 4 0\n",
        "u,v,flag,re,im,wt\n9e5,1,True,9,9,9\n3e5,4e5,False,0.5,0.25,4\n6e4,8e4,FALSE,1.5,0,4\n",
        "# wavelength[m] = 0.002\n# u[m] v[m]\n600 800 .5 .25 4\n# wavelength[m] = 2e-3\n120 160 1.5 0 4",
    };
    for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++) {
        gfold_observation *observation = NULL;
        assert_ok(open_text(forms[i], &observation));
        const gfold_visibility_summary *summary = gfold_observation_get_info(observation)->summary;
        assert_int_equal(summary->visibilities, 2);
        assert_near(summary->max_baseline, 5e5, 1e-6);
        assert_near(summary->weight_sum, 8, 0);
        assert_near(summary->mean_re, 1, 1e-9);
        assert_near(summary->mean_im, -0.125, 1e-9);
        gfold_observation_destroy(observation);
    }
}

static void bad_tables_name_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "holds no visibilities"},
        {"1 2 3 4 5\r\n\r\n1 2 3 4\r\n", "line 3: it has 4 columns"},
        {"1 2 3 4 5 6\n", "line 1: it has 6 columns"},
        {"1 2 x 4 5\n1 2 3 4 5\n", "line 1: column 3 is not a plain number"},
        {"u,v,re,im,w\n1,#N/A,3,4,5\n1,2,3,4,5\n", "line 2: column 2"},
        {"−1234.5 −2345.6 −0.345 4 5\n1 2 3 4 5\n", "line 1: column 1"},
        {"1,234\t2\t0.5\t4\t5\n", "thousands separators"},
        {"#time,T1,u,v,re,im,wt\n0.5,AA,1,2,3,4,5\nGesamt,,1,2,3,4,5\n", "line 3: the word in column 1"},
        {"#T1,u,v,re,im,wt\nAA,1,2,3,4,5\nTotal:,1,2,3,4,5\n", "line 3: the word in column 1"},
        {"u v w re im\n1 2 3 4 5\n", "lacks a column"},
        {"# u v amp phase snr\n1 2 3 4 5\n", "lacks a column"},
        {"u v Re[mJy] Im[mJy] weight\n1 2 3 4 5\n", "says mJy"},
        {"1,2,3,4,5\n#DIV/0!,2,3,4,5\n", "line 2: column 1"},
        {"1 2 3 4 0\n", "no usable visibilities"},
        {"# u [m], v [m]\n1 2 3 4 5\n", "--wavelength"},
        {"east north amp phase sigma\n1 2 3 4 5\n", "lacks a column"},
        {"# wavelength[m] = 1\n# u[m] v[m]\n1 2 3 4 5\n# wavelength[m] = 3\n1 2 3 4 5\n",
         "line 4: the comment gives another wavelength"},
        {"# u[lambda]\n1 2 3 4 5\n# u[klambda]\n1 2 3 4 5\n", "line 3: the comment gives another unit"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        gfold_observation *observation = NULL;
        assert_fails(open_text(cases[i][0], &observation), GFOLD_ERROR_INPUT, cases[i][1]);
        assert_null(observation);
    }
}

static void each_file_gets_its_own_scale(void **state) {
    (void)state;
    const char *paths[] = {test_scratch_path("quiet.npz"), test_scratch_path("loud.npz")};
    const test_samples quiet = test_noisy_point(9000, 1e6, 0.5);
    const test_samples loud = test_noisy_point(10000, 1e6, 3);
    assert_ok(gfold_visibilities_write(paths[0], &quiet.block, 1, NULL));
    assert_ok(gfold_visibilities_write(paths[1], &loud.block, 1, NULL));
    gfold_observation *observation = NULL;
    gfold_cells *cells = NULL;
    assert_ok(gfold_observation_open(paths, (double[]){GFOLD_AUTO, GFOLD_AUTO}, 2, NULL, NULL, &observation));
    assert_ok(gfold_observation_grid(observation, (gfold_image_grid){32, 0.09}, false, NULL, &cells));
    assert_near(gfold_observation_get_file(observation, 0)->sigma_scale, 0.5, 0.015);
    assert_near(gfold_observation_get_file(observation, 1)->sigma_scale, 3, 0.09);
    const gfold_cells_info *info = gfold_cells_get_info(cells);
    double weight = 0;
    for (size_t i = 0; i < info->count; i++) {
        weight += info->weight[i];
    }
    assert_int_equal(info->visibilities, 19000);
    assert_near(weight / gfold_observation_get_info(observation)->summary->weight_sum, 1, 1e-12);
    assert_near(weight / (5.5 * (9000 / 0.25 + 10000 / 9.0)), 1, 0.06);
    gfold_cells_destroy(cells);
    gfold_observation_destroy(observation);
}

static void a_cube_comes_back_from_fits(void **state) {
    (void)state;
    float pixels[3 * 6 * 6];
    for (size_t i = 0; i < sizeof pixels / sizeof *pixels; i++) {
        pixels[i] = (float)i - 20;
    }
    const gfold_sky_image image = {sizeof image, {6, 2e-6},     3, pixels, GFOLD_JY_PER_ARCSEC2,
                                   .east = 5e-7, .north = -4e-7};
    const char *path = test_scratch_path("cube[1].fits");
    assert_ok(gfold_fits_write(path, &image, NULL));
    gfold_sky_image *read = NULL;
    assert_ok(gfold_fits_read(path, 0, NULL, NULL, &read));
    assert_true(read->grid.npix == 6 && read->planes == 3 && read->unit == GFOLD_JY_PER_ARCSEC2);
    assert_near(read->grid.cell, 2e-6, 1e-20);
    assert_near(read->east, 5e-7, 1e-18);
    assert_near(read->north, -4e-7, 1e-18);
    assert_memory_equal(read->pixels, pixels, sizeof pixels);
    gfold_fits_free(read);
    gfold_observation *observation = NULL;
    assert_fails(gfold_observation_open(&path, NULL, 1, NULL, NULL, &observation), GFOLD_ERROR_INPUT,
                 "not UVFITS");
}

// Structs as the first release had them, in heap blocks of just their size, with rubbish in their padding.
static void *as_first_released(const void *current, size_t last_member_end) {
    const size_t size = (last_member_end + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    char *old = malloc(size);
    assert_non_null(old);
    memset(old, 'x', size);
    memcpy(old, current, last_member_end);
    memcpy(old, &size, sizeof size);
    return old;
}

static void structs_of_the_first_release_still_serve(void **state) {
    (void)state;
    const gfold_sky_frame current = {
        .object = "Old", .has_pointing = true, .ra = 10, .celestial_system = "ICRS"};
    gfold_sky_frame *frame =
        as_first_released(&current, offsetof(gfold_sky_frame, first_channel) + sizeof(int));
    const float pixels[4 * 4] = {0};
    const gfold_sky_image image = {sizeof image, {4, 0.1}, 1, pixels, .unit = GFOLD_JY_PER_ARCSEC2};
    gfold_sky_image *read = NULL;
    assert_ok(gfold_fits_write(test_scratch_path("old.fits"), &image, frame));
    assert_ok(gfold_fits_read(test_scratch_path("old.fits"), 0, frame, NULL, &read));
    gfold_fits_free(read);
    const char *path = test_scratch_path("old.npz");
    const test_samples samples = test_noisy_point(50, 1e6, 1);
    assert_ok(gfold_visibilities_write(path, &samples.block, 1, frame));

    gfold_observation_options defaults;
    gfold_observation_options_init(&defaults, sizeof defaults);
    gfold_observation_options *options =
        as_first_released(&defaults, offsetof(gfold_observation_options, keep_pairs) + sizeof(bool));
    assert_true(offsetof(gfold_observation_options, flag_table) >= options->size);
    gfold_observation *observation = NULL;
    assert_ok(gfold_observation_open(&path, NULL, 1, options, NULL, &observation));
    const gfold_sky_frame *found = gfold_observation_get_info(observation)->frame;
    assert_string_equal(found->celestial_system, "ICRS");
    assert_true(found->telescope == NULL && found->start_mjd == 0);
    gfold_observation_destroy(observation);
    free(options);
    free(frame);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_a_table_gives_the_same),
        cmocka_unit_test(bad_tables_name_the_cause),
        cmocka_unit_test(each_file_gets_its_own_scale),
        cmocka_unit_test(a_cube_comes_back_from_fits),
        cmocka_unit_test(structs_of_the_first_release_still_serve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
