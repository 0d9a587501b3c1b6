// A caller's own penalty, given as OpenCL C: see cl/imaging/own_penalty.cl.
#ifndef GFOLD_IMAGING_MODEL_OWN_PENALTY_H
#define GFOLD_IMAGING_MODEL_OWN_PENALTY_H

#include "imaging/data/data.h"

static inline bool gfold_has_own_penalty(const gfold_image_options *options) {
    return options->penalty_source[0] != '\0';
}

// A kernel of that file, built with the options' source.
static inline gfold_status gfold_own_penalty_kernel(gfold_queue *queue, const gfold_image_options *options,
                                                    const char *name, gfold_kernel **kernel) {
    return gfold_kernel_get_with(queue, "imaging/own_penalty.cl",
                                 (gfold_source){"penalty-source", options->penalty_source}, name, kernel);
}

// Refuses one that does not compile, that is not finite on an empty image, or whose slopes are not the finite
// differences of its cost at the brightnesses that this data could give.
gfold_status gfold_own_penalty_check(gfold_queue *queue, const gfold_image_data *data,
                                     const gfold_image_options *options);
// The device memory that the check takes while it runs.
size_t gfold_own_penalty_check_bytes(void);

#endif
