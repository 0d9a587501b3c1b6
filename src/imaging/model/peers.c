#include "core/memory.h"
#include "imaging/model/objective.h"

enum {
    BEFORE,
    AFTER,
    IMAGE = 0,
    GRADIENT
};

static size_t plane_pixels(const gfold_image_objective *objective) {
    return gfold_plane_pixels(objective->data->cells->info.grid);
}

gfold_status gfold_image_peers_prepare(gfold_image_objective *objective) {
    gfold_image_peers *peers = &objective->peers;
    const size_t bytes = gfold_cube_bytes(objective->data->cells->info.grid, 1);
    const bool planes = peers->sharing == GFOLD_SHARING_PLANES;
    const bool needed[] = {peers->previous != NULL, (planes ? peers->next : peers->previous) != NULL};
    for (int side = 0; side < 2; side++) {
        GFOLD_CHECK(gfold_buffer_upload(objective->queue, NULL, needed[side] ? bytes : 0, "the image",
                                        &peers->beside[side]));
    }
    objective->sums.part = objective->flux.part = planes ? peers->part : (gfold_part){0};
    return GFOLD_NEW(peers->planes, 2 * plane_pixels(objective));
}

void gfold_image_peers_release(gfold_image_peers *peers) {
    gfold_buffer_release(&peers->beside[0]);
    gfold_buffer_release(&peers->beside[1]);
    free(peers->planes);
    *peers = (gfold_image_peers){0};
}

// No part can write its edges again before its neighbours have taken them, since they all meet over the sums.
gfold_status gfold_image_peers_exchange_planes(gfold_image_objective *objective, const gfold_buffer *image) {
    const gfold_image_peers *peers = &objective->peers;
    if (peers->sharing != GFOLD_SHARING_PLANES ||
        !(objective->settings.wanted & 1 << GFOLD_PENALTY_TV_CHANNEL)) {
        return GFOLD_OK;
    }
    const size_t pixels = plane_pixels(objective), bytes = pixels * sizeof(float);
    const size_t edges[] = {
        [BEFORE] = 0, [AFTER] = (size_t)(objective->data->cells->info.planes - 1) * bytes};
    const gfold_image_objective *neighbours[] = {[BEFORE] = peers->previous, [AFTER] = peers->next};
    for (size_t side = 0; side < 2; side++) {
        if (neighbours[side] != NULL) {
            GFOLD_CHECK(gfold_buffer_read(objective->queue, image, edges[side], bytes,
                                          peers->planes + side * pixels));
        }
    }
    GFOLD_CHECK(gfold_part_meet(peers->part));
    for (size_t side = 0; side < 2; side++) {
        if (neighbours[side] != NULL) {
            GFOLD_CHECK(gfold_buffer_write(objective->queue, &peers->beside[side], 0, bytes,
                                           neighbours[side]->peers.planes + (1 - side) * pixels));
        }
    }
    return GFOLD_OK;
}

typedef struct evaluation {
    gfold_image_objective *lead;
    const gfold_buffer *image, *gradient;
} evaluation;

static gfold_status help_with_pointings(const gfold_image_objective *lead, gfold_image_objective *own) {
    const gfold_buffer *buffers = own->peers.beside;
    gfold_likelihood_choose(&own->likelihood, lead->likelihood.fold);
    if (own->likelihood.rebases != lead->likelihood.rebases) {
        gfold_likelihood_rebase(&own->likelihood);
        own->likelihood.rebases = lead->likelihood.rebases;
    }
    GFOLD_CHECK(gfold_buffer_write(own->queue, &buffers[IMAGE], 0, plane_pixels(own) * sizeof(float),
                                   lead->peers.planes));
    GFOLD_CHECK(gfold_image_objective_enqueue_data(own, &buffers[IMAGE], &buffers[GRADIENT]));
    return gfold_sums_read(own->queue, &own->sums);
}

// Leaves the part's gradient in the second of its planes.
static gfold_status take_pointings(void *arguments, size_t index) {
    const evaluation *run = arguments;
    gfold_image_objective *own = run->lead;
    while (own->peers.part.index != index) {
        own = own->peers.next;
    }
    const size_t pixels = plane_pixels(own);
    GFOLD_CHECK(index > 0 ? help_with_pointings(run->lead, own)
                          : gfold_image_objective_enqueue_data(own, run->image, run->gradient));
    return gfold_buffer_read(own->queue, index > 0 ? &own->peers.beside[GRADIENT] : run->gradient, 0,
                             pixels * sizeof(float), own->peers.planes + pixels);
}

gfold_status gfold_image_peers_add_pointings(gfold_image_objective *objective, const gfold_buffer *image,
                                             const gfold_buffer *gradient) {
    const size_t pixels = plane_pixels(objective);
    float *total = objective->peers.planes + pixels;
    double *elsewhere = objective->sums.elsewhere;
    GFOLD_CHECK(
        gfold_buffer_read(objective->queue, image, 0, pixels * sizeof(float), objective->peers.planes));
    GFOLD_CHECK(gfold_parts_run(objective->peers.part.parts, take_pointings,
                                &(evaluation){objective, image, gradient}));
    memset(elsewhere, 0, sizeof objective->sums.elsewhere);
    for (const gfold_image_objective *other = objective->peers.next; other != NULL;
         other = other->peers.next) {
        const float *theirs = other->peers.planes + pixels;
        for (size_t pixel = 0; pixel < pixels; pixel++) {
            total[pixel] += theirs[pixel];
        }
        for (size_t slot = 0; slot < GFOLD_SUM_SLOTS; slot++) {
            elsewhere[slot] += other->sums.totals[slot];
        }
    }
    return gfold_buffer_write(objective->queue, gradient, 0, pixels * sizeof(float), total);
}
