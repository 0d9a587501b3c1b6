// One target for each parser. Each takes any bytes; the status says whether they were accepted.
#ifndef GFOLD_TESTS_FUZZ_TARGETS_H
#define GFOLD_TESTS_FUZZ_TARGETS_H

#include <gridfold/status.h>

typedef struct fuzz_target {
    const char *name; // also its folder under seeds/
    // A zero follows the bytes.
    gfold_status (*parse)(const char *bytes, size_t count);
} fuzz_target;

// Ends with one that has no name.
extern const fuzz_target fuzz_targets[];

// Runs one, and aborts unless it succeeds or blames the input with a message.
gfold_status fuzz_run(const fuzz_target *target, const void *bytes, size_t count);

#endif
