#include "imaging/data/maps.h"

#include "core/hash.h"
#include "core/memory.h"
#include "core/sized.h"
#include <math.h>

static gfold_status copy_planes(const float *given, int planes, const gfold_cells *cells, const char *what,
                                const float **copy, int *copied_planes) {
    if (given == NULL) {
        return GFOLD_OK;
    }
    if (planes != 1 && planes != cells->info.planes) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s has %d planes; give it 1, or one for each of the %d channels", what, planes,
                          cells->info.planes);
    }
    GFOLD_CHECK(gfold_image_check_pixels(cells->info.grid, given, planes, what));
    const size_t pixels = (size_t)planes * gfold_plane_pixels(cells->info.grid);
    float *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, pixels));
    *copy = memcpy(made, given, pixels * sizeof *made);
    *copied_planes = planes;
    return GFOLD_OK;
}

static gfold_status copy_mask(const uint8_t *given, size_t pixels, const uint8_t **copy) {
    uint8_t *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, pixels));
    *copy = made;
    size_t inside = 0;
    for (size_t i = 0; i < pixels; i++) {
        made[i] = given[i] != 0;
        inside += made[i];
    }
    return inside > 0 ? GFOLD_OK
                      : GFOLD_FAIL(GFOLD_ERROR_INPUT,
                                   "the mask is 0 everywhere; set it to 1 where the source may be");
}

static gfold_status copy_gain_errors(const gfold_image_maps *given, gfold_image_maps *copy) {
    GFOLD_REQUIRE(given->stations <= GFOLD_MAX_STATIONS);
    double *errors = NULL;
    GFOLD_CHECK(GFOLD_NEW(errors, given->stations));
    copy->gain_errors = errors;
    for (; copy->stations < given->stations; copy->stations++) {
        errors[copy->stations] = given->gain_errors[copy->stations];
        if (!(errors[copy->stations] >= 0 && isfinite(errors[copy->stations]))) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "the gain error of station %zu must be a number from 0 up", copy->stations);
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_maps_copy(const gfold_image_maps *given, const gfold_cells *cells,
                             gfold_image_maps *copy) {
    *copy = (gfold_image_maps){.size = sizeof *copy};
    if (given == NULL) {
        return GFOLD_OK;
    }
    GFOLD_ADOPT(gfold_image_maps, given);
    if (given->mask != NULL) {
        GFOLD_CHECK(copy_mask(given->mask, gfold_plane_pixels(cells->info.grid), &copy->mask));
    }
    GFOLD_CHECK(given->gain_errors != NULL ? copy_gain_errors(given, copy) : GFOLD_OK);
    GFOLD_CHECK(copy_planes(given->start, given->start_planes, cells, "the starting image", &copy->start,
                            &copy->start_planes));
    return copy_planes(given->prior, given->prior_planes, cells, "the prior image", &copy->prior,
                       &copy->prior_planes);
}

void gfold_maps_release(gfold_image_maps *copy) {
    free((void *)copy->mask);
    free((void *)copy->start);
    free((void *)copy->prior);
    free((void *)copy->gain_errors);
    *copy = (gfold_image_maps){0};
}

gfold_image_maps gfold_maps_of_planes(const gfold_image_maps *maps, gfold_image_grid grid, int first,
                                      int planes) {
    gfold_image_maps view = *maps;
    const size_t offset = (size_t)first * gfold_plane_pixels(grid);
    if (view.start_planes > 1) {
        view.start += offset;
        view.start_planes = planes;
    }
    if (view.prior_planes > 1) {
        view.prior += offset;
        view.prior_planes = planes;
    }
    return view;
}

uint64_t gfold_maps_hash(uint64_t hash, const gfold_image_maps *maps, gfold_image_grid grid) {
    const size_t pixels = gfold_plane_pixels(grid);
    if (maps->stations > 0) {
        hash = gfold_hash(hash, maps->gain_errors, maps->stations * sizeof *maps->gain_errors);
    }
    hash = gfold_hash(hash, maps->mask, maps->mask != NULL ? pixels : 0);
    hash = gfold_hash(hash, maps->start, (size_t)maps->start_planes * pixels * sizeof(float));
    return gfold_hash(hash, maps->prior, (size_t)maps->prior_planes * pixels * sizeof(float));
}
