// What the solver of src/compute/solver.h wants of a gradient. A function's last kernel applies it.
#ifndef COMPUTE_BOUND_CL
#define COMPUTE_BOUND_CL

#include "compute/inline.cl"
#include "compute/vector.cl"

// The root D of the diagonal preconditioner, for an added curvature of stiffness / (|x| + softness). Never 0.
// `damped` says whether there is any stiffness.
INLINE floatv damping(floatv x, bool damped, float stiffness, float softness) {
    return damped ? sqrt((fabs(x) + softness) / (fabs(x) + softness + stiffness) + 1e-30f) : (floatv)(1.0f);
}

// 0 where the gradient g pushes x against the bound at `lowest`, and D g elsewhere.
INLINE floatv projected(floatv x, floatv g, bool damped, float stiffness, float softness, float lowest) {
    return x > lowest || g < 0.0f ? g * damping(x, damped, stiffness, softness) : (floatv)(0.0f);
}

#endif
