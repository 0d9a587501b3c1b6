#include "cli/image/residuals.h"

#include <string.h>

// The arrays that `values` holds in turn.
enum {
    U,
    V,
    WEIGHT,
    RE,
    IM,
    MODEL_RE,
    MODEL_IM,
    ARRAYS
};

static double *array(const image_residuals *residuals, size_t index) {
    return residuals->values + index * residuals->capacity;
}

static gfold_status keep_block(void *user, const gfold_visibilities *block) {
    image_residuals *residuals = user;
    const size_t kept = residuals->residual.count;
    if (block->count > residuals->capacity - kept) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "a visibility file changed while it was being read; run again");
    }
    const double *const given[] = {
        [U] = block->u, [V] = block->v, [WEIGHT] = block->weight, [RE] = block->re, [IM] = block->im};
    for (size_t i = U; i <= IM; i++) {
        memcpy(array(residuals, i) + kept, given[i], block->count * sizeof(double));
    }
    memcpy(residuals->channels + kept, block->channel, block->count * sizeof *block->channel);
    residuals->residual.count += block->count;
    return GFOLD_OK;
}

gfold_status image_residuals_compute(cli_run *run, gfold_context *context, gfold_observation *observation,
                                     const gfold_sky_image *image, image_residuals *residuals) {
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    residuals->capacity = info->summary->visibilities + info->flagged + info->mirrors;
    GFOLD_CHECK(CLI_NEW(residuals->values, ARRAYS * residuals->capacity));
    GFOLD_CHECK(CLI_NEW(residuals->channels, residuals->capacity));
    residuals->residual = (gfold_visibilities){.size = sizeof(gfold_visibilities),
                                               .u = array(residuals, U),
                                               .v = array(residuals, V),
                                               .re = array(residuals, RE),
                                               .im = array(residuals, IM),
                                               .weight = array(residuals, WEIGHT),
                                               .channel = residuals->channels};
    GFOLD_CHECK(gfold_observation_read(observation, keep_block, residuals, cli_observer(run)));
    residuals->model = residuals->residual;
    residuals->model.re = array(residuals, MODEL_RE);
    residuals->model.im = array(residuals, MODEL_IM);
    GFOLD_CHECK(gfold_sky_image_predict(context, image, &residuals->residual, array(residuals, MODEL_RE),
                                        array(residuals, MODEL_IM)));
    for (size_t i = 0; i < residuals->residual.count; i++) {
        array(residuals, RE)[i] -= residuals->model.re[i];
        array(residuals, IM)[i] -= residuals->model.im[i];
    }
    return GFOLD_OK;
}

void image_residuals_release(image_residuals *residuals) {
    free(residuals->values);
    free(residuals->channels);
}

gfold_status image_apply_primary_beam(const gfold_image_options *options, gfold_image_grid grid,
                                      size_t planes, float *pixels) {
    if (options->primary_beam == GFOLD_PRIMARY_BEAM_NONE) {
        return GFOLD_OK;
    }
    const size_t count = (size_t)grid.npix * (size_t)grid.npix;
    float *beam = NULL;
    GFOLD_CHECK(CLI_NEW(beam, count));
    const gfold_status status = gfold_image_primary_beam(grid, options, beam);
    for (size_t i = 0; status == GFOLD_OK && i < planes * count; i++) {
        pixels[i] *= beam[i % count];
    }
    free(beam);
    return status;
}
