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
// A literal that is a float in a kernel and a double on the host.
#define GFOLD_REAL(literal) literal##f
#else
#include <stdint.h>
typedef uint64_t gfold_u64;
#define GFOLD_REAL(literal) literal
#endif

// The sums that a work-group of sums.cl has room for.
#define GFOLD_SUM_SLOTS 24
// Arrays that are swept in vectors are padded to whole blocks of this many floats.
#define GFOLD_BLOCK_FLOATS 32

#define GFOLD_SOLVER_PAIRS 3

// The solver fills the first slots of the function's sums, starting with s·g and z·g of each pair.
enum {
    GFOLD_SOLVER_OLD_SG = 2 * GFOLD_SOLVER_PAIRS, // the trial's own two, with the old gradient
    GFOLD_SOLVER_OLD_ZG,
    GFOLD_SOLVER_PG,
    GFOLD_SOLVER_SLOTS
};

typedef enum gfold_optimizer_method {
    GFOLD_OPTIMIZER_SGD = 0,     // momentum 0.9
    GFOLD_OPTIMIZER_RMSPROP = 1, // decay 0.99, momentum 0.1, epsilon 1e-8
    GFOLD_OPTIMIZER_ADAM = 2,    // betas 0.9 and 0.999, epsilon 1e-8
    GFOLD_OPTIMIZER_ADAMAX = 3   // the same
} gfold_optimizer_method;

// One step of an optimizer. Each model gives it to optimizer_update in a kernel of its own.
typedef struct gfold_optimizer_rule {
    int method;
    float rate;       // with the first moment's bias correction
    float correction; // of the root of the second moment
} gfold_optimizer_rule;

// The largest odd radix of the FFT's CPU form.
#define GFOLD_FFT_MAX_RADIX 13

// What a work-item of gemm.cl takes at a time: a tile in the CPU form, and a strip in the GPU form.
#define GFOLD_GEMM_TILE_ROWS 6
#define GFOLD_GEMM_TILE_COLUMNS 16
#define GFOLD_GEMM_STRIP_ROWS 8

#endif
