// For functions whose constant arguments and arrays must dissolve into their callers to be quick.
#ifndef COMPUTE_INLINE_CL
#define COMPUTE_INLINE_CL

// Oclgrind runs unoptimised code, and does not know the markers that forced inlining leaves there.
#ifdef __OPTIMIZE__
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif

#endif
