#include "support/support.h"
#include "tune/toy.h"
#include <gridfold/journal.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    TASKS = 2 * 6,
    FILE_BYTES = 8192
};

static toy *model;
static int warnings, release_warnings;

static void count_warning(void *user, gfold_log_level level, const char *message) {
    (void)user;
    warnings += level == GFOLD_LOG_WARNING && strstr(message, "line 3") != NULL;
    release_warnings += level == GFOLD_LOG_WARNING && strstr(message, "from gridfold 9.") != NULL;
}

static gfold_search *fresh_search(void) {
    return toy_search(model, "0.1,0.01,0", "0,2", NULL);
}

static gfold_status append(void *user, const gfold_task_result *result, void *fit) {
    (void)fit;
    return gfold_journal_append(user, result);
}

// Finishes the search that a folder holds, checks it against one run in a piece, and returns how many tasks
// the folder had.
static size_t resume(const char *folder) {
    gfold_problem *problem = &model->problem;
    gfold_search *search = fresh_search();
    gfold_search *reference = fresh_search();
    gfold_journal *journal = NULL;
    assert_ok(gfold_journal_open(folder, search, false, &(gfold_observer){.log = count_warning}, &journal));
    const size_t restored = TASKS - gfold_search_pending(search);
    gfold_run_options options;
    gfold_run_options_init(&options, sizeof options);
    assert_ok(gfold_search_run(reference, &problem, 1, &options, NULL));
    options.on_task = append;
    options.user = journal;
    assert_ok(gfold_search_run(search, &problem, 1, &options, NULL));
    assert_same_results(search, reference);
    gfold_journal_destroy(journal);
    gfold_search_destroy(search);
    gfold_search_destroy(reference);
    return restored;
}

static char *read_fixture(void) {
    char *text = test_array(FILE_BYTES, 1);
    FILE *file = fopen(FIXTURES "/format-1.jsonl", "rb");
    assert_non_null(file);
    assert_true(fread(text, 1, FILE_BYTES, file) > 0);
    fclose(file);
    return text;
}

static const char *folder_holding(const char *text, size_t bytes) {
    static int serial;
    char name[64];
    snprintf(name, sizeof name, "journal-%d", ++serial);
    const char *folder = test_scratch_path(name);
    assert_int_equal(mkdir(folder, 0777), 0);
    snprintf(name, sizeof name, "journal-%d/copy.jsonl", serial);
    test_write_file(name, text, bytes);
    return folder;
}

static void a_finished_search_comes_back_bit_for_bit(void **state) {
    (void)state;
    assert_int_equal(resume(test_scratch_path("whole")), 0);
    assert_int_equal(resume(test_scratch_path("whole")), TASKS);
}

// This also pins the fingerprint, the chains and the random streams, on which stored journals depend.
static void format_1_opens(void **state) {
    (void)state;
    const char *text = read_fixture();
    assert_int_equal(resume(folder_holding(text, strlen(text))), TASKS);
}

static void a_journal_torn_anywhere_continues(void **state) {
    (void)state;
    const char *text = read_fixture();
    size_t lines = 0;
    for (size_t cut = 0; cut < strlen(text); lines += text[cut++] == '\n') {
        if (cut % 23 == 0 || text[cut] == '\n' || text[cut - 1] == '\n') {
            const char *folder = folder_holding(text, cut);
            assert_int_equal(resume(folder), lines > 0 ? lines - 1 : 0);
            assert_int_equal(resume(folder), TASKS);
        }
    }
    assert_int_equal(warnings, 0);
}

static void a_damaged_record_is_reported_and_run_again(void **state) {
    (void)state;
    char *text = read_fixture();
    const size_t bytes = strlen(text);
    memset(strchr(strchr(text, '\n') + 1, '\n') + 5, 0, 20);
    assert_int_equal(resume(folder_holding(text, bytes)), TASKS - 1);
    assert_int_equal(warnings, 1);
}

static void another_releases_tasks_are_kept_with_a_warning(void **state) {
    (void)state;
    char *text = read_fixture();
    strstr(text, "\"version\":\"0")[11] = '9';
    assert_int_equal(resume(folder_holding(text, strlen(text))), TASKS);
    assert_int_equal(release_warnings, 1);
}

static void another_search_or_a_later_format_is_refused(void **state) {
    (void)state;
    char *text = read_fixture();
    const char *folder = folder_holding(text, strlen(text));
    gfold_search *other = toy_search(model, "0.1,0.01,0.001", "0,2", NULL);
    gfold_journal *journal = NULL;
    assert_fails(gfold_journal_open(folder, other, false, NULL, &journal), GFOLD_ERROR_INPUT, "another run");
    assert_int_equal(resume(folder), TASKS);
    assert_ok(gfold_journal_open(folder, other, true, NULL, &journal));
    gfold_journal_destroy(journal);
    assert_int_equal(resume(folder), 0);

    strstr(text, "\"format\":1")[9] = '3';
    assert_fails(gfold_journal_open(folder_holding(text, strlen(text)), other, true, NULL, &journal),
                 GFOLD_ERROR_INPUT, "format 3");
    gfold_search_destroy(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finished_search_comes_back_bit_for_bit),
        cmocka_unit_test(format_1_opens),
        cmocka_unit_test(a_journal_torn_anywhere_continues),
        cmocka_unit_test(a_damaged_record_is_reported_and_run_again),
        cmocka_unit_test(another_releases_tasks_are_kept_with_a_warning),
        cmocka_unit_test(another_search_or_a_later_format_is_refused),
    };
    model = toy_create(2, 0);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gfold_problem_destroy(&model->problem);
    return failures;
}
