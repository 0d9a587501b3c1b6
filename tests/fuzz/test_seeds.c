// Replays the fuzzers' seeds, and the inputs that once broke a parser. Those named bad-* must be refused.
#include "fuzz/targets.h"
#include "support/support.h"

#include <dirent.h>
#include <stdio.h>

enum {
    LARGEST_SEED = 1 << 16
};

static void replay(const fuzz_target *target, const char *folder, const char *name) {
    static char bytes[LARGEST_SEED];
    char path[8192];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t count = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    const bool accepted = fuzz_run(target, bytes, count) == GFOLD_OK;
    if (accepted == (strncmp(name, "bad-", 4) == 0)) {
        test_fail(__FILE__, __LINE__, "%s: %s", path, accepted ? "accepted" : gfold_last_error());
    }
}

static void each_seed_is_accepted_or_refused_as_named(void **state) {
    (void)state;
    for (const fuzz_target *target = fuzz_targets; target->name != NULL; target++) {
        char folder[4096];
        snprintf(folder, sizeof folder, "%s/%s", SEED_FOLDER, target->name);
        struct dirent **entries = NULL;
        const int count = scandir(folder, &entries, NULL, alphasort);
        assert_true(count > 2);
        for (int i = 0; i < count; i++) {
            if (entries[i]->d_name[0] != '.') {
                replay(target, folder, entries[i]->d_name);
            }
            free(entries[i]);
        }
        free(entries);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_seed_is_accepted_or_refused_as_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
