// The same kernels as sdm/kernels.cl for presences alone, which most first fits are of.
#define ONLY_FAMILY GFOLD_SDM_FAMILY_binomial
#include "sdm/kernels.cl"
