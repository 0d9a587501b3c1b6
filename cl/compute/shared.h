// What the host and the kernels must agree on is defined once, in headers under cl/ that are both C and
// OpenCL C. A kernel includes this one as "compute/shared.h"; the host, and other such headers, as
// "cl/compute/shared.h".
#ifndef GFOLD_CL_COMPUTE_SHARED_H
#define GFOLD_CL_COMPUTE_SHARED_H

// A shared struct holds only int, float and these, which are as large on both sides. They do not take the
// names of <stdint.h>, which Random123 and some drivers define for themselves.
typedef unsigned char gfold_u8;
typedef unsigned int gfold_u32;
#ifdef __OPENCL_VERSION__
typedef ulong gfold_u64;
#else
#include <stdint.h>
typedef uint64_t gfold_u64;
#endif

#endif
