#include "imaging/model/adam.h"

#include <math.h>

#define SOURCE "imaging/adam.cl"

static const double DEFAULT_PARAMETER = -3;
// Softplus never reaches 0, so empty pixels start at this share of the data's scale.
static const double FAINTEST_START = 1e-12;

gfold_status gfold_image_adam_create(gfold_queue *queue, size_t vector_bytes, gfold_image_adam *adam) {
    *adam = (gfold_image_adam){0};
    GFOLD_CHECK(gfold_buffer_create(queue, vector_bytes, "the image", &adam->parameters));
    return gfold_optimizer_create(queue, GFOLD_OPTIMIZER_ADAM, vector_bytes / sizeof(float),
                                  &adam->optimizer);
}

void gfold_image_adam_release(gfold_image_adam *adam) {
    gfold_buffer_release(&adam->parameters);
    gfold_optimizer_release(&adam->optimizer);
}

gfold_status gfold_image_adam_start(const gfold_image_objective *objective, gfold_image_adam *adam,
                                    float *base, bool at_default, const gfold_buffer *point) {
    gfold_queue *queue = objective->queue;
    const double unit = objective->data->units.pixel;
    const size_t blocks = adam->optimizer.count / GFOLD_BLOCK_FLOATS;
    for (size_t i = 0; i < adam->optimizer.count; i++) {
        const double brightness = fmax(base[i], FAINTEST_START * unit);
        base[i] = (float)(at_default ? DEFAULT_PARAMETER : brightness + log(-expm1(-brightness)));
    }
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "adam_map", &kernel));
    GFOLD_CHECK(gfold_buffer_write(queue, &adam->parameters, 0, adam->parameters.bytes, base));
    GFOLD_CHECK(gfold_optimizer_reset(queue, &adam->optimizer));
    return GFOLD_LAUNCH(kernel, gfold_sweep(queue, kernel, blocks, GFOLD_BLOCK_FLOATS),
                        GFOLD_BUFFER(adam->parameters), GFOLD_BUFFER(*point), GFOLD_UINT(blocks),
                        GFOLD_ULONG(gfold_cube_pixels(objective->data->cells)), GFOLD_FLOAT(unit));
}

gfold_status gfold_image_adam_step(const gfold_image_objective *objective, gfold_image_adam *adam,
                                   const gfold_iterate *iterate) {
    const gfold_image_units units = objective->data->units;
    const size_t blocks = adam->optimizer.count / GFOLD_BLOCK_FLOATS;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(objective->queue, SOURCE, "", "adam_step", &kernel));
    const gfold_optimizer_rule rule =
        gfold_optimizer_advance(&adam->optimizer, objective->options.learning_rate);
    return GFOLD_LAUNCH(kernel, gfold_sweep(objective->queue, kernel, blocks, GFOLD_BLOCK_FLOATS),
                        GFOLD_BUFFER(adam->parameters), GFOLD_BUFFER(iterate->point), GFOLD_UINT(blocks),
                        GFOLD_ULONG(gfold_cube_pixels(objective->data->cells)), GFOLD_FLOAT(units.pixel),
                        GFOLD_BUFFER(iterate->gradient), GFOLD_FLOAT(units.loss / units.pixel),
                        GFOLD_BUFFER(adam->optimizer.moments), GFOLD_STRUCT(rule));
}

gfold_status gfold_image_adam_transfer(gfold_queue *from_queue, const gfold_image_adam *from,
                                       gfold_queue *to_queue, gfold_image_adam *to) {
    to->optimizer.steps = from->optimizer.steps;
    GFOLD_CHECK(gfold_buffer_transfer(from_queue, &from->parameters, to_queue, &to->parameters));
    return gfold_buffer_transfer(from_queue, &from->optimizer.moments, to_queue, &to->optimizer.moments);
}
