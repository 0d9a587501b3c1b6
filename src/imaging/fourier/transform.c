#include "imaging/fourier/transform.h"

#include "core/memory.h"

gfold_status gfold_plane_transform_init(gfold_context *context, int n, gfold_plane_transform *transform) {
    const size_t side = (size_t)n;
    *transform = (gfold_plane_transform){.n = side, .modes = side * (side / 2 + 1)};
    gfold_status status = GFOLD_OK;
    gfold_queue *queue = NULL;
    GFOLD_TRY(gfold_queue_create(context, &queue));
    GFOLD_TRY(gfold_fft_create(queue, n, n / 2 + 1, &transform->fft));
    GFOLD_TRY(GFOLD_NEW(transform->plane, side * side));
    GFOLD_TRY(GFOLD_NEW(transform->spectrum, 2 * transform->modes));
done:
    gfold_queue_destroy(queue);
    return status;
}

void gfold_plane_transform_release(gfold_plane_transform *transform) {
    gfold_fft_destroy(transform->fft);
    free(transform->plane);
    free(transform->spectrum);
    *transform = (gfold_plane_transform){0};
}
