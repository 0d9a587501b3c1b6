// SGD, RMSprop, Adam and Adamax, with the constants that compute/shared.h lists.
#ifndef COMPUTE_OPTIMIZER_CL
#define COMPUTE_OPTIMIZER_CL

#include "compute/shared.h"
#include "compute/vector.cl"

// Moments that decay for ever would become denormal, which is slow on a CPU.
static inline floatv unless_negligible(floatv moment) {
    return moment < 1e-30f && moment > -1e-30f ? (floatv)(0.0f) : moment;
}

// Updates the two moments and returns what to subtract from the parameter.
static inline floatv optimizer_update(gfold_optimizer_rule rule, floatv gradient, floatv *first,
                                      floatv *second) {
    const float epsilon = 1e-8f;
    *first = unless_negligible(*first);
    *second = unless_negligible(*second);
    if (rule.method == GFOLD_OPTIMIZER_SGD) {
        *first = 0.9f * *first + gradient;
        return rule.rate * *first;
    }
    if (rule.method == GFOLD_OPTIMIZER_RMSPROP) {
        *second = 0.99f * *second + 0.01f * gradient * gradient;
        *first = 0.1f * *first + gradient / (sqrt(*second) + epsilon);
        return rule.rate * *first;
    }
    *first = 0.9f * *first + 0.1f * gradient;
    if (rule.method == GFOLD_OPTIMIZER_ADAM) {
        *second = 0.999f * *second + 0.001f * gradient * gradient;
        return rule.rate * *first / (sqrt(*second) * rule.correction + epsilon);
    }
    *second = fmax(0.999f * *second, fabs(gradient) + epsilon);
    return rule.rate * *first / *second;
}

#endif
