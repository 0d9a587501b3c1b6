// For libraries that are preloaded to stand in for another's functions.
#ifndef GFOLD_TESTS_INTERPOSE_H
#define GFOLD_TESTS_INTERPOSE_H

#include <dlfcn.h>

// Starts the definition that takes the place of `name`.
#define INTERPOSE(type, name, parameters)                                                                    \
    __attribute__((visibility("default"))) type interposed_##name parameters __asm__(#name);                 \
    type interposed_##name parameters

// Declares `real`, the function that it hides.
#define FIND_REAL(name)                                                                                      \
    __typeof__(interposed_##name) *real = NULL;                                                              \
    *(void **)&real = dlsym(RTLD_NEXT, #name)

#endif
