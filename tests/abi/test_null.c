// The rule on NULL in docs/reference/c-api.md, for every public function.
#include "abi/arguments.h"
#include "abi/null_calls.h"

static const char *latest_call = "";

void announce(const char *call) {
    latest_call = call;
    // cmocka survives a crash, and this is then the only clue to it.
    print_message("  %s\n", call);
    gfold_set_error("no error");
}

void expect(bool met, const char *expectation) {
    if (!met) {
        test_fail(__FILE__, __LINE__, "%s: expected %s; %s", latest_call, expectation, gfold_last_error());
    }
}

static void a_struct_asked_of_no_handle_is_zeroed(void **state) {
    (void)state;
    gfold_context_usage usage = {.bytes = 1};
    gfold_context_get_usage(NULL, &usage, sizeof usage);
    assert_true(usage.size == sizeof usage && usage.bytes == 0);
    gfold_sdm_info info = {.species = 1};
    gfold_sdm_model_get_info(NULL, &info, sizeof info);
    assert_true(info.size == sizeof info && info.species == 0);
    gfold_image_options options = {.tsv = 1};
    gfold_image_model_get_options(NULL, &options, sizeof options);
    assert_true(options.size == sizeof options && options.tsv == 0);
    gfold_visibility_summary summary = {.visibilities = 1};
    gfold_tally_get_summary(NULL, &summary, sizeof summary);
    assert_true(summary.size == sizeof summary && summary.visibilities == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_struct_asked_of_no_handle_is_zeroed)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed +
               _cmocka_run_group_tests("calls", NULL_CALLS, NULL_CALL_COUNT, make_valid, release_valid) !=
           0;
}
