// The linker sends the libraries' allocations, threads and OpenCL calls through wrappers that can fail.
#ifndef GFOLD_TESTS_INJECTION_H
#define GFOLD_TESTS_INJECTION_H

// The call with this number, counted from now and from 1, fails. 0 lets all succeed.
void injection_arm(long call);
// Lets all succeed again. Gives the name of the function that failed, or NULL if that call never came.
const char *injection_disarm(void);

// What was acquired through the wrappers and not given back.
long injection_live_blocks(void);
long injection_live_handles(void);

#endif
