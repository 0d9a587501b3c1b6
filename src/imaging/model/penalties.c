#include "imaging/model/penalties.h"

#include "core/memory.h"
#include "imaging/model/layers.h"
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
    return maps_planes * gfold_plane_pixels(grid) * sizeof(float);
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

gfold_penalty_settings gfold_penalties_settings(const gfold_penalties *penalties, double slack,
                                                bool all_terms) {
    const gfold_image_options *options = penalties->options;
    const gfold_cells_info *info = &penalties->data->cells->info;
    const gfold_image_units units = penalties->data->units;
    const double linear = units.pixel / units.loss;
    const double entropy = linear * options->entropy / options->entropy_flux;
    const double knee = fmax(TV_KNEE / units.pixel, LEAST_KNEE);
    const double each = slack / ((double)gfold_plane_pixels(info->grid) * info->channels);
    const unsigned wanted = (options->tv > 0 ? 1U << GFOLD_SLOT_TV : 0) |
                            (options->entropy > 0 ? 1U << GFOLD_SLOT_ENTROPY : 0) |
                            (options->tv_channel > 0 ? 1U << GFOLD_SLOT_TV_CHANNEL : 0);
    return (gfold_penalty_settings){.tsv = (float)(linear * units.pixel * options->tsv),
                                    .tv = (float)(linear * options->tv),
                                    .sparsity = (float)(linear * options->sparsity),
                                    .entropy = (float)entropy,
                                    .tv_channel = (float)(linear * options->tv_channel),
                                    .tv_knee = rounding(each, linear * options->tv, knee),
                                    .channel_knee = rounding(each, linear * options->tv_channel, knee),
                                    .entropy_softness = rounding(each, entropy, LEAST_SOFTNESS),
                                    .log_prior = (float)log(options->entropy_prior / units.pixel),
                                    .prior_planes = penalties->data->maps.prior_planes,
                                    .wanted = all_terms ? -1 : (cl_int)wanted};
}

gfold_status gfold_penalties_enqueue(const gfold_penalties *penalties, gfold_penalty_settings settings,
                                     const gfold_buffer *image, gfold_buffer pull,
                                     const gfold_buffer *gradient, gfold_sums *sums, int slot) {
    const size_t n = (size_t)penalties->data->cells->info.grid.npix;
    const size_t planes = (size_t)penalties->data->cells->info.channels;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(penalties->queue, SOURCE, "", "image_penalties", &kernel));
    return GFOLD_LAUNCH(kernel, gfold_sums_sweep(sums, penalties->queue, kernel, n * planes, n),
                        GFOLD_BUFFER(*image), GFOLD_BUFFER(*gradient), GFOLD_INT(n), GFOLD_INT(planes),
                        GFOLD_STRUCT(settings), GFOLD_BUFFER(penalties->sparse),
                        GFOLD_BUFFER(penalties->log_prior), GFOLD_BUFFER(pull), GFOLD_BUFFER(sums->partials),
                        GFOLD_INT(slot));
}

void gfold_penalties_read(const gfold_penalties *penalties, gfold_penalty_settings settings,
                          const double *totals, gfold_image_terms *terms) {
    const gfold_image_units units = penalties->data->units;
    const double n = penalties->data->cells->info.grid.npix;
    const double planes = penalties->data->cells->info.channels;
    terms->tsv = totals[GFOLD_SLOT_TSV] * units.pixel * units.pixel;
    terms->tv = (totals[GFOLD_SLOT_TV] + settings.tv_knee * planes * (n - 1) * (n - 1)) * units.pixel;
    terms->sparsity = totals[GFOLD_SLOT_SPARSITY] * units.pixel;
    terms->entropy = totals[GFOLD_SLOT_ENTROPY] * units.pixel / penalties->options->entropy_flux;
    terms->tv_channel =
        (totals[GFOLD_SLOT_TV_CHANNEL] + settings.channel_knee * (planes - 1) * n * n) * units.pixel;
    terms->flux = totals[GFOLD_SLOT_FLUX] * units.flux;
}
