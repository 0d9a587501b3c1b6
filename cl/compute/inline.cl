// For functions whose constant arguments and arrays must dissolve into their callers to be quick, and for all
// that reach a barrier: Mesa's llvmpipe crashes on one that is left in a function.
#ifndef COMPUTE_INLINE_CL
#define COMPUTE_INLINE_CL

#define INLINE static inline __attribute__((always_inline))

#endif
