// The kernels that every fit uses are built as one program, since each program adds to the start-up time.
#include "imaging/flux.cl"
#include "imaging/layers.cl"
#include "imaging/penalties.cl"
#include "imaging/quadratic.cl"
#include "imaging/sampling.cl"
