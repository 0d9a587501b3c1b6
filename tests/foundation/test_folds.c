#include "core/random.h"
#include "support/support.h"

enum {
    SITES = 403
};

static size_t count_role(const gfold_folds *folds, int fold, gfold_role role) {
    uint8_t roles[SITES];
    gfold_folds_roles(folds, fold, roles);
    size_t count = 0;
    for (size_t site = 0; site < gfold_folds_items(folds); site++) {
        count += roles[site] == role;
    }
    return count;
}

static void random_folds_are_even_and_follow_the_seed(void **state) {
    (void)state;
    gfold_folds *folds[3] = {NULL};
    for (int copy = 0; copy < 3; copy++) {
        assert_ok(gfold_folds_random(SITES, 10, copy == 2, &folds[copy]));
    }
    for (int fold = 0; fold < 10; fold++) {
        assert_in_range(count_role(folds[0], fold, GFOLD_ROLE_TEST), 40, 41);
    }
    assert_int_equal(count_role(folds[0], GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN), SITES);
    assert_memory_equal(gfold_folds_labels(folds[0]), gfold_folds_labels(folds[1]), SITES);
    assert_memory_not_equal(gfold_folds_labels(folds[0]), gfold_folds_labels(folds[2]), SITES);
    for (int copy = 0; copy < 3; copy++) {
        gfold_folds_destroy(folds[copy]);
    }
}

static void one_fold_holds_out_a_fifth(void **state) {
    (void)state;
    gfold_folds *folds = NULL;
    assert_ok(gfold_folds_random(SITES, 1, 0, &folds));
    assert_int_equal(gfold_folds_count(folds), 1);
    assert_int_equal(count_role(folds, 0, GFOLD_ROLE_TEST), 81);
    gfold_folds_destroy(folds);
}

static void no_fold_may_be_empty(void **state) {
    (void)state;
    gfold_folds *folds = NULL;
    assert_fails(gfold_folds_random(4, 5, 0, &folds), GFOLD_ERROR_INPUT, "5 folds need at least 5 sites");
    assert_fails(gfold_folds_random(1, 1, 0, &folds), GFOLD_ERROR_INPUT, "at least 2");
    assert_fails(gfold_folds_random(SITES, 256, 0, &folds), GFOLD_ERROR_ARGUMENT, "from 1 to 255");
    assert_fails(gfold_folds_from_labels(3, (const uint8_t[]){0, 2, 2}, &folds), GFOLD_ERROR_INPUT,
                 "fold 1 leaves nothing to test");
    assert_fails(gfold_folds_from_labels(2, (const uint8_t[]){0, 0}, &folds), GFOLD_ERROR_INPUT,
                 "nothing to train on");
    assert_ok(gfold_folds_from_labels(3, (const uint8_t[]){1, GFOLD_ALWAYS_TRAIN, 0}, &folds));
    assert_int_equal(gfold_folds_count(folds), 2);
    assert_int_equal(count_role(folds, 1, GFOLD_ROLE_TRAIN), 2);
    gfold_folds_destroy(folds);
}

static void groups_stay_whole_and_fill_the_folds_evenly(void **state) {
    (void)state;
    uint32_t groups[SITES];
    for (uint32_t site = 0; site < SITES; site++) {
        groups[site] = 3 * (site % 20);
    }
    gfold_folds *folds = NULL;
    assert_ok(gfold_folds_groups(SITES, groups, 4, 1, &folds));
    for (size_t site = 0; site < SITES; site++) {
        assert_int_equal(gfold_folds_labels(folds)[site], gfold_folds_labels(folds)[site % 20]);
    }
    for (int fold = 0; fold < 4; fold++) {
        assert_in_range(count_role(folds, fold, GFOLD_ROLE_TEST), 5 * (SITES / 20),
                        5 * (SITES / 20) + SITES % 20);
    }
    gfold_folds_destroy(folds);
    assert_fails(gfold_folds_groups(SITES, groups, 21, 1, &folds), GFOLD_ERROR_INPUT, "at least 21 groups");
    groups[5] = SITES;
    assert_int_equal(gfold_folds_groups(SITES, groups, 4, 1, &folds), GFOLD_ERROR_ARGUMENT);
}

// In metres, as UTM gives them, in a square of side 100 whose corner is a site.
static double (*scatter(void))[2] {
    double(*points)[2] = test_array(SITES, sizeof *points);
    gfold_random random = {.key = 1};
    for (size_t site = 0; site < SITES; site++) {
        points[site][0] = 625000 + (site > 0 ? 100 * gfold_random_uniform(&random) : 0);
        points[site][1] = 1011000 + (site > 0 ? 100 * gfold_random_uniform(&random) : 0);
    }
    return points;
}

static void blocks_and_buffers_match_a_direct_search(void **state) {
    (void)state;
    double(*points)[2] = scatter();
    gfold_block_options options;
    gfold_block_options_init(&options, sizeof options);
    options.block_size = 25;
    options.buffer = 9;
    gfold_folds *folds = NULL;
    assert_ok(gfold_folds_blocks(SITES, points[0], 4, 3, &options, &folds));
    const uint8_t *labels = gfold_folds_labels(folds);
    for (int fold = 0; fold < 4; fold++) {
        uint8_t roles[SITES];
        gfold_folds_roles(folds, fold, roles);
        for (size_t site = 0; site < SITES; site++) {
            bool near_test = false;
            for (size_t other = 0; other < SITES; other++) {
                const double *a = points[site];
                const double *b = points[other];
                const bool same_block =
                    floor(a[0] / 25) == floor(b[0] / 25) && floor(a[1] / 25) == floor(b[1] / 25);
                assert_true(!same_block || labels[site] == labels[other]);
                near_test |= labels[other] == fold && hypot(a[0] - b[0], a[1] - b[1]) < options.buffer;
            }
            assert_int_equal(roles[site], labels[site] == fold ? GFOLD_ROLE_TEST
                                          : near_test          ? GFOLD_ROLE_SIT_OUT
                                                               : GFOLD_ROLE_TRAIN);
        }
        assert_true(count_role(folds, fold, GFOLD_ROLE_SIT_OUT) > 0);
    }
    gfold_folds_destroy(folds);
    options.buffer = 1000;
    assert_fails(gfold_folds_blocks(SITES, points[0], 4, 3, &options, &folds), GFOLD_ERROR_INPUT,
                 "no site to train on");
}

static void automatic_blocks_serve_a_transect_with_an_outlier(void **state) {
    (void)state;
    double(*points)[2] = scatter();
    for (size_t site = 0; site < SITES; site++) {
        points[site][1] = 0;
    }
    points[7][0] = 0;
    gfold_folds *folds = NULL;
    assert_ok(gfold_folds_blocks(SITES, points[0], 5, 0, NULL, &folds));
    for (int fold = 0; fold < 5; fold++) {
        assert_in_range(count_role(folds, fold, GFOLD_ROLE_TEST), 40, 130);
    }
    gfold_folds_destroy(folds);
    memset(points, 0, SITES * sizeof *points);
    assert_fails(gfold_folds_blocks(SITES, points[0], 5, 0, NULL, &folds), GFOLD_ERROR_INPUT,
                 "occupied blocks");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_folds_are_even_and_follow_the_seed),
        cmocka_unit_test(one_fold_holds_out_a_fifth),
        cmocka_unit_test(no_fold_may_be_empty),
        cmocka_unit_test(groups_stay_whole_and_fill_the_folds_evenly),
        cmocka_unit_test(blocks_and_buffers_match_a_direct_search),
        cmocka_unit_test(automatic_blocks_serve_a_transect_with_an_outlier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
