// How work is cut among devices, with invented times.
#include "compute/split/balance.h"
#include "support/support.h"

enum {
    ITEMS = 120
};

static void cuts_end_soonest_and_keep_the_lead(void **state) {
    (void)state;
    gfold_cut cut = gfold_cut_by((const double[]){1, 1}, 2, 7);
    assert_true(cut.count == 2 && cut.ends[0] == 4 && cut.ends[1] == 7);
    cut = gfold_cut_by((const double[]){3, 2, 1}, 3, 4);
    assert_true(cut.count == 3 && cut.ends[0] == 2 && cut.ends[1] == 3);
    // One item would take the slow device longer than all take the fast one.
    cut = gfold_cut_by((const double[]){10, 1}, 2, 8);
    assert_true(cut.count == 1 && cut.ends[0] == 8);
    cut = gfold_cut_by((const double[]){1, 100, 100}, 3, 1);
    assert_true(cut.count == 1 && cut.ends[0] == 1);
}

// Both devices are first taken to be as fast. Gives the cut that many passes lead to.
static gfold_cut settle(double lead_seconds, double other_seconds, double exchange_seconds) {
    gfold_balance balance = gfold_balance_start(&(gfold_split){.count = 2, .speeds = {1, 1}});
    for (int pass = 0; pass < 100; pass++) {
        const gfold_cut cut = gfold_balance_cut(&balance, ITEMS);
        const double parts[] = {lead_seconds * (double)cut.ends[0],
                                other_seconds * (double)(ITEMS - cut.ends[0])};
        gfold_balance_learn(&balance, &cut, fmax(parts[0], parts[1]) + (cut.count > 1 ? exchange_seconds : 0),
                            parts);
    }
    return gfold_balance_cut(&balance, ITEMS);
}

static void shares_follow_speed_unless_the_lead_is_quicker_alone(void **state) {
    (void)state;
    assert_int_equal(settle(1e-4, 1e-4, 1e-3).ends[0], ITEMS / 2);
    assert_in_range(settle(1e-4, 2e-4, 1e-4).ends[0], 79, 81);
    assert_int_equal(settle(1e-4, 1e-4, 7e-3).count, 1);
    assert_int_equal(settle(1e-4, 1e-2, 1e-4).count, 1);
    assert_int_equal(settle(1e-6, 1e-6, 0).count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuts_end_soonest_and_keep_the_lead),
        cmocka_unit_test(shares_follow_speed_unless_the_lead_is_quicker_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
