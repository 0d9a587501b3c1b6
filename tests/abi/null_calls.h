// Between test_null.c and the tests that null_calls.py writes for it.
#ifndef GFOLD_TESTS_ABI_NULL_CALLS_H
#define GFOLD_TESTS_ABI_NULL_CALLS_H

#include "support/support.h"

// One for each public function that takes a pointer.
extern const struct CMUnitTest NULL_CALLS[];
extern const size_t NULL_CALL_COUNT;

// Names the call that comes next, for the message of a crash or of an expectation that is not met.
void announce(const char *call);
void expect(bool met, const char *expectation);

#endif
