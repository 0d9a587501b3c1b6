// For functions whose constant arguments and arrays must dissolve into their callers to be quick, and for all
// that reach a barrier: Mesa's llvmpipe crashes on one that is left in a function.
#ifndef COMPUTE_INLINE_CL
#define COMPUTE_INLINE_CL

#define INLINE static inline __attribute__((always_inline))

// Runs a statement in which the bool `name` is the condition. On a CPU it is compiled once for each value,
// since a branch within a short loop costs it registers and a sixth of its speed.
#define WITH_CONSTANT(name, condition, statement)                                                            \
    if (CPU_FORM && (condition)) {                                                                           \
        const bool name = true;                                                                              \
        statement;                                                                                           \
    } else {                                                                                                 \
        const bool name = !CPU_FORM && (condition);                                                          \
        statement;                                                                                           \
    }

#endif
