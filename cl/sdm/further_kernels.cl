// The same kernels as sdm/kernels.cl for the further families, with those that only they need.
#define FURTHER_FAMILIES
#include "sdm/kernels.cl"
#include "sdm/shapes.cl"
