#include "compute/optimizer.h"

#include "core/memory.h"
#include <math.h>

size_t gfold_optimizer_bytes(size_t count) {
    return gfold_product(count, 2 * sizeof(float));
}

gfold_status gfold_optimizer_create(gfold_queue *queue, gfold_optimizer_method method, size_t count,
                                    gfold_optimizer *optimizer) {
    *optimizer = (gfold_optimizer){.method = method, .count = count};
    return gfold_buffer_upload(queue, NULL, gfold_optimizer_bytes(count), "the optimizer's state",
                               &optimizer->moments);
}

void gfold_optimizer_release(gfold_optimizer *optimizer) {
    gfold_buffer_release(&optimizer->moments);
}

gfold_status gfold_optimizer_reset(gfold_queue *queue, gfold_optimizer *optimizer) {
    optimizer->steps = 0;
    return gfold_buffer_zero(queue, &optimizer->moments);
}

gfold_optimizer_rule gfold_optimizer_advance(gfold_optimizer *optimizer, double learning_rate) {
    const double steps = (double)++optimizer->steps;
    const bool averages_gradient = optimizer->method >= GFOLD_OPTIMIZER_ADAM;
    return (gfold_optimizer_rule){
        .method = (cl_int)optimizer->method,
        .rate = (cl_float)(averages_gradient ? learning_rate / (1 - pow(0.9, steps)) : learning_rate),
        .correction = (cl_float)(1 / sqrt(1 - pow(0.999, steps)))};
}
