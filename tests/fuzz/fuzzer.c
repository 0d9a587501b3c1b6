// libFuzzer's entry points. GRIDFOLD_FUZZ names the target.
#include "fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

static const fuzz_target *find_target(const char *name) {
    for (const fuzz_target *target = fuzz_targets; name != NULL && target->name != NULL; target++) {
        if (strcmp(target->name, name) == 0) {
            return target;
        }
    }
    fprintf(stderr, "set GRIDFOLD_FUZZ to the name of a folder in tests/fuzz/seeds\n");
    _Exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    static const fuzz_target *target;
    if (target == NULL) {
        target = find_target(getenv("GRIDFOLD_FUZZ"));
    }
    fuzz_run(target, bytes, count);
    return 0;
}
