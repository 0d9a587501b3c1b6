#include "workflow/image/products/residuals.h"

#include <string.h>

enum {
    SMALLEST_CHUNK = 1 << 17
};

// The arrays that `values` holds in turn.
enum {
    U,
    V,
    WEIGHT,
    RE,
    IM,
    MODEL_RE,
    MODEL_IM,
    TIME,
    ARRAYS
};

// And those that `numbers` holds.
enum {
    CHANNEL,
    STATION1,
    STATION2,
    INTERVAL,
    NUMBERS
};

static double *array(const image_residuals *residuals, size_t index) {
    return residuals->values + index * residuals->capacity;
}

typedef struct subtraction {
    gfold_context *context;
    const gfold_sky_image *image;
    image_residuals *residuals;
    gfold_status (*visit)(void *user, const image_residuals *chunk); // NULL if there is room for all
    void *user;
} subtraction;

static gfold_status subtract_model(const subtraction *work) {
    image_residuals *residuals = work->residuals;
    residuals->model = residuals->residual;
    residuals->model.re = array(residuals, MODEL_RE);
    residuals->model.im = array(residuals, MODEL_IM);
    GFOLD_CHECK(gfold_sky_image_predict(work->context, work->image, &residuals->residual,
                                        array(residuals, MODEL_RE), array(residuals, MODEL_IM)));
    for (size_t i = 0; i < residuals->residual.count; i++) {
        array(residuals, RE)[i] -= residuals->model.re[i];
        array(residuals, IM)[i] -= residuals->model.im[i];
    }
    return work->visit != NULL ? work->visit(work->user, residuals) : GFOLD_OK;
}

static gfold_status keep_block(void *user, const gfold_visibilities *block) {
    const subtraction *work = user;
    image_residuals *residuals = work->residuals;
    const double *const given[] = {
        [U] = block->u, [V] = block->v, [WEIGHT] = block->weight, [RE] = block->re, [IM] = block->im};
    for (size_t first = 0, count = 0; first < block->count; first += count) {
        if (residuals->residual.count == residuals->capacity) {
            if (work->visit == NULL) {
                return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                                  "a visibility file changed while it was being read; run again");
            }
            GFOLD_CHECK(subtract_model(work));
            residuals->residual.count = 0;
        }
        const size_t kept = residuals->residual.count;
        count = block->count - first < residuals->capacity - kept ? block->count - first
                                                                  : residuals->capacity - kept;
        for (size_t i = U; i <= IM; i++) {
            memcpy(array(residuals, i) + kept, given[i] + first, count * sizeof(double));
        }
        memcpy(residuals->numbers + kept, block->channel + first, count * sizeof *block->channel);
        if (residuals->residual.interval != NULL) {
            const uint32_t *const origins[] = {
                [STATION1] = block->station1, [STATION2] = block->station2, [INTERVAL] = block->interval};
            for (size_t i = STATION1; i < NUMBERS; i++) {
                memcpy(residuals->numbers + i * residuals->capacity + kept, origins[i] + first,
                       count * sizeof(uint32_t));
            }
            memcpy(array(residuals, TIME) + kept, block->time + first, count * sizeof(double));
        }
        residuals->residual.count += count;
    }
    return GFOLD_OK;
}

static gfold_status subtract(gfold_job *job, gfold_observation *observation, size_t capacity,
                             subtraction work) {
    image_residuals *residuals = work.residuals;
    residuals->capacity = capacity;
    const bool has_origins = gfold_observation_get_info(observation)->intervals != NULL;
    GFOLD_CHECK(JOB_NEW(residuals->values, (has_origins ? ARRAYS : TIME) * capacity));
    GFOLD_CHECK(JOB_NEW(residuals->numbers, (has_origins ? NUMBERS : 1) * capacity));
    residuals->residual = (gfold_visibilities){.size = sizeof(gfold_visibilities),
                                               .u = array(residuals, U),
                                               .v = array(residuals, V),
                                               .re = array(residuals, RE),
                                               .im = array(residuals, IM),
                                               .weight = array(residuals, WEIGHT),
                                               .channel = residuals->numbers};
    if (has_origins) {
        residuals->residual.station1 = residuals->numbers + STATION1 * capacity;
        residuals->residual.station2 = residuals->numbers + STATION2 * capacity;
        residuals->residual.interval = residuals->numbers + INTERVAL * capacity;
        residuals->residual.time = array(residuals, TIME);
    }
    GFOLD_CHECK(gfold_observation_read(observation, keep_block, &work, gfold_job_observer(job)));
    return subtract_model(&work);
}

size_t gfold_job_image_sample_count(const gfold_observation *observation) {
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    return info->summary->visibilities + info->summary->flagged;
}

// Each chunk costs a transform of the image, so a larger image gets larger chunks.
gfold_status gfold_job_image_residuals_stream(gfold_job *job, gfold_context *context,
                                              gfold_observation *observation, const gfold_sky_image *image,
                                              gfold_status (*visit)(void *user, const image_residuals *chunk),
                                              void *user) {
    const size_t pixels = (size_t)image->grid.npix * (size_t)image->grid.npix;
    const size_t chunk = pixels / 2 > SMALLEST_CHUNK ? pixels / 2 : SMALLEST_CHUNK;
    const size_t total = gfold_job_image_sample_count(observation);
    image_residuals residuals = {0};
    const gfold_status status = subtract(job, observation, total < chunk ? total : chunk,
                                         (subtraction){context, image, &residuals, visit, user});
    gfold_job_image_residuals_release(&residuals);
    return status;
}

gfold_status gfold_job_image_residuals_compute(gfold_job *job, gfold_context *context,
                                               gfold_observation *observation, const gfold_sky_image *image,
                                               image_residuals *residuals) {
    return subtract(job, observation, gfold_job_image_sample_count(observation),
                    (subtraction){context, image, residuals, NULL, NULL});
}

void gfold_job_image_residuals_release(image_residuals *residuals) {
    free(residuals->values);
    free(residuals->numbers);
}
