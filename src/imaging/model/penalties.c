#include "imaging/model/penalties.h"

#include "core/memory.h"
#include "imaging/model/layers.h"
#include "imaging/model/own_penalty.h"
#include <math.h>

#define SOURCE "imaging/objective.cl"

// The root of the 1e-10 in the definitions of TV, in Jy/arcsec².
static const double TV_KNEE = 1e-5;
// In the device's units: a knee whose square is a normal float, and a softness that is one itself.
static const double LEAST_KNEE = 1e-18;
static const double LEAST_SOFTNESS = 1e-36;

size_t gfold_penalties_bytes(gfold_image_grid grid, const gfold_image_maps *maps,
                             const gfold_image_options *options) {
    const size_t maps_planes = (size_t)maps->prior_planes + (options->mask_mode == GFOLD_MASK_SPARSITY);
    return maps_planes * gfold_plane_pixels(grid) * sizeof(float) +
           (gfold_has_own_penalty(options) ? gfold_own_penalty_check_bytes() : 0);
}

static gfold_status upload_prior(gfold_penalties *penalties) {
    const gfold_image_data *data = penalties->data;
    const size_t pixels = (size_t)data->maps.prior_planes * gfold_plane_pixels(data->cells->info.grid);
    float *logarithms = NULL;
    GFOLD_CHECK(GFOLD_NEW(logarithms, pixels));
    for (size_t i = 0; i < pixels; i++) {
        logarithms[i] =
            (float)log(fmax(data->maps.prior[i], penalties->options->entropy_prior) / data->units.pixel);
    }
    const gfold_status status = gfold_buffer_upload(penalties->queue, logarithms, pixels * sizeof(float),
                                                    "the prior image", &penalties->log_prior);
    free(logarithms);
    return status;
}

gfold_status gfold_penalties_create(gfold_queue *queue, const gfold_image_data *data,
                                    const gfold_image_options *options, gfold_penalties *penalties) {
    const gfold_cells_info *info = &data->cells->info;
    *penalties = (gfold_penalties){.queue = queue, .data = data, .options = options};
    if (gfold_has_own_penalty(options)) {
        GFOLD_CHECK(gfold_own_penalty_check(queue, data, options));
        GFOLD_CHECK(gfold_own_penalty_kernel(queue, options, "own_penalty", &penalties->own));
    }
    if (options->mask_mode == GFOLD_MASK_SPARSITY) {
        GFOLD_CHECK(gfold_upload_mask(queue, info->grid, data->maps.mask, false, &penalties->sparse));
    }
    return data->maps.prior != NULL ? upload_prior(penalties) : GFOLD_OK;
}

void gfold_penalties_release(gfold_penalties *penalties) {
    gfold_buffer_release(&penalties->sparse);
    gfold_buffer_release(&penalties->log_prior);
}

// Rounding a corner by r raises a pixel's term by at most r.
static float rounding(double slack_per_pixel, double strength, double least) {
    return (float)fmin(fmax(strength > 0 ? slack_per_pixel / strength : 0, least), 1 / LEAST_KNEE);
}

// What turns a penalty's sum in the device's units into the user's, beyond one factor of a pixel's unit.
static double extra_unit(const gfold_penalties *penalties, int index) {
    return gfold_penalty_list[index].squared ? penalties->data->units.pixel : 1;
}

static double device_strength(const gfold_penalties *penalties, int index) {
    const gfold_image_units units = penalties->data->units;
    return units.pixel / units.loss * extra_unit(penalties, index) *
           gfold_penalty_strength(index, penalties->options) /
           gfold_penalty_divisor(index, penalties->options);
}

gfold_penalty_settings gfold_penalties_settings(const gfold_penalties *penalties, double slack,
                                                bool all_terms) {
    const gfold_image_options *options = penalties->options;
    const double unit = penalties->data->units.pixel;
    const double knee = fmax(TV_KNEE / unit, LEAST_KNEE);
    const double each = slack / (double)gfold_cube_pixels(penalties->data->whole);
    gfold_penalty_settings settings = {.log_prior = (float)log(options->entropy_prior / unit),
                                       .prior_planes = penalties->data->maps.prior_planes,
                                       .is_signed = options->is_signed};
    const double least[] = {[GFOLD_CORNER_ROOT] = knee,
                            [GFOLD_CORNER_SIZE] = LEAST_KNEE,
                            [GFOLD_CORNER_LOGARITHM] = LEAST_SOFTNESS};
    for (int i = 0; i < GFOLD_BUILT_IN_PENALTIES; i++) {
        const gfold_penalty *penalty = &gfold_penalty_list[i];
        const double strength = device_strength(penalties, i);
        settings.strength[i] = (float)strength;
        if (penalty->corner != GFOLD_CORNER_NONE) {
            settings.rounding[i] = rounding(each, strength, least[penalty->corner]);
        }
        const bool defined = !options->is_signed || penalty->corner != GFOLD_CORNER_LOGARITHM;
        if (!penalty->always && defined && (all_terms || gfold_penalty_strength(i, options) > 0)) {
            settings.wanted |= 1 << i;
        }
    }
    if (penalties->own != NULL && (all_terms || options->penalty_strength > 0)) {
        settings.wanted |= 1 << GFOLD_PENALTY_OWN;
    }
    return settings;
}

static bool wants_own(gfold_penalty_settings settings) {
    return settings.wanted & 1 << GFOLD_PENALTY_OWN;
}

static gfold_status enqueue_own(const gfold_penalties *penalties, const gfold_buffer *image,
                                const gfold_buffer *gradient, gfold_sums *sums, int slot) {
    const gfold_cells *cells = penalties->data->cells;
    const size_t n = (size_t)cells->info.grid.npix;
    const size_t planes = (size_t)cells->info.planes;
    return GFOLD_LAUNCH(
        penalties->own, gfold_sums_sweep(sums, penalties->queue, penalties->own, n * planes, n),
        GFOLD_BUFFER(*image), GFOLD_BUFFER(*gradient), GFOLD_INT(n), GFOLD_INT(planes),
        GFOLD_INT(cells->first_plane), GFOLD_FLOAT(cells->info.grid.cell),
        GFOLD_FLOAT(penalties->data->units.pixel), GFOLD_FLOAT(device_strength(penalties, GFOLD_PENALTY_OWN)),
        GFOLD_BUFFER(sums->partials), GFOLD_INT(slot));
}

gfold_status gfold_penalties_enqueue(const gfold_penalties *penalties, gfold_penalty_settings settings,
                                     const gfold_buffer *image, gfold_buffer pull,
                                     const gfold_buffer beside[2], const gfold_buffer *gradient,
                                     gfold_sums *sums, int slot) {
    const size_t n = (size_t)penalties->data->cells->info.grid.npix;
    const size_t planes = (size_t)penalties->data->cells->info.planes;
    if (wants_own(settings)) {
        GFOLD_CHECK(enqueue_own(penalties, image, gradient, sums, slot + GFOLD_SLOT_OWN));
        // That bit would keep the other kernel from its quickest loops.
        settings.wanted &= ~(1 << GFOLD_PENALTY_OWN);
    }
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(penalties->queue, SOURCE, "", "image_penalties", &kernel));
    return GFOLD_LAUNCH(kernel, gfold_sums_sweep(sums, penalties->queue, kernel, n * planes, n),
                        GFOLD_BUFFER(*image), GFOLD_BUFFER(*gradient), GFOLD_INT(n), GFOLD_INT(planes),
                        GFOLD_STRUCT(settings), GFOLD_BUFFER(penalties->sparse),
                        GFOLD_BUFFER(penalties->log_prior), GFOLD_BUFFER(pull), GFOLD_BUFFER(beside[0]),
                        GFOLD_BUFFER(beside[1]), GFOLD_BUFFER(sums->partials), GFOLD_INT(slot));
}

void gfold_penalties_read(const gfold_penalties *penalties, gfold_penalty_settings settings,
                          const double *totals, gfold_image_terms *terms) {
    const gfold_image_units units = penalties->data->units;
    const double n = penalties->data->cells->info.grid.npix;
    const double planes = penalties->data->whole->info.planes;
    for (int i = 0; i < GFOLD_BUILT_IN_PENALTIES; i++) {
        const gfold_penalty *penalty = &gfold_penalty_list[i];
        const double knees =
            penalty->corner == GFOLD_CORNER_ROOT ? settings.rounding[i] * penalty->roots(n, planes) : 0;
        *(double *)((char *)terms + penalty->description.term) = (totals[i] + knees) * units.pixel *
                                                                 extra_unit(penalties, i) /
                                                                 gfold_penalty_divisor(i, penalties->options);
    }
    terms->penalty = wants_own(settings) ? totals[GFOLD_SLOT_OWN] * units.pixel : 0;
    terms->flux = totals[GFOLD_SLOT_FLUX] * units.flux;
}

// One of no strength adds nothing, even if its term is not finite.
static double weighted_term(const gfold_penalties *penalties, const gfold_image_terms *terms, int index) {
    const double strength = gfold_penalty_strength(index, penalties->options);
    const double term = *(const double *)((const char *)terms + gfold_penalty_list[index].description.term);
    return strength > 0 ? strength * term : 0;
}

double gfold_penalties_add(const gfold_penalties *penalties, const gfold_image_terms *terms, double sum) {
    for (int i = 0; i < GFOLD_PENALTIES; i++) {
        sum += weighted_term(penalties, terms, i);
    }
    return sum;
}

double gfold_penalties_negative_part(const gfold_penalties *penalties, const gfold_image_terms *terms) {
    double sum = 0;
    for (int i = 0; i < GFOLD_PENALTIES; i++) {
        sum += fmin(weighted_term(penalties, terms, i), 0);
    }
    return sum;
}

double gfold_penalties_curvature(gfold_penalty_settings settings, double sigma) {
    double sum = 0;
    for (int i = 0; i < GFOLD_BUILT_IN_PENALTIES; i++) {
        if (gfold_penalty_list[i].curvature != NULL) {
            sum += gfold_penalty_list[i].curvature(settings.strength[i], sigma);
        }
    }
    return sum;
}

void gfold_penalties_log_curvature(gfold_penalty_settings settings, double *strength, double *softness) {
    *strength = *softness = 0;
    for (int i = 0; i < GFOLD_BUILT_IN_PENALTIES; i++) {
        if (gfold_penalty_list[i].corner ==
            (settings.is_signed ? GFOLD_CORNER_SIZE : GFOLD_CORNER_LOGARITHM)) {
            *strength += settings.strength[i];
            *softness = fmax(*softness, settings.rounding[i]);
        }
    }
}
