#include "imaging/likelihood/likelihood.h"

#include <math.h>

// The dirty beam's errors, averaged over an image, as a share of its peak. They matter for a change that the
// data barely sees, such as a pedestal.
static const double BEAM_ERROR = 1e-8;

static gfold_exact_size exact_size(gfold_exact_size size, gfold_image_likelihood kind) {
    return kind == GFOLD_LIKELIHOOD_AUTO ? gfold_quadratic_size(size) : size;
}

size_t gfold_likelihood_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                              int channels, gfold_image_likelihood kind) {
    const gfold_image_grid grid = cells->info.grid;
    const int columns = gfold_sampling_columns(cells, first_channel, channels);
    size_t bytes = gfold_fft_plan_bytes(context, grid.npix, channels) +
                   gfold_sampling_spectrum_bytes(context, grid.npix, columns, channels);
    if (kind != GFOLD_LIKELIHOOD_GRIDDED) {
        const gfold_exact_size size = exact_size(gfold_exact_size_of(cells, first_channel, channels), kind);
        bytes += gfold_exact_bytes(context, size);
        bytes += kind == GFOLD_LIKELIHOOD_AUTO
                     ? gfold_quadratic_bytes(context, size, gfold_cube_bytes(grid, channels))
                     : 0;
    }
    return bytes;
}

gfold_status gfold_likelihood_create(gfold_queue *queue, const gfold_image_data *data,
                                     gfold_image_likelihood kind, gfold_likelihood *likelihood) {
    const gfold_image_grid grid = data->cells->info.grid;
    const int planes = data->cells->info.channels;
    const int columns = data->sampling.columns;
    *likelihood = (gfold_likelihood){.queue = queue, .data = data, .kind = kind};
    if (kind != GFOLD_LIKELIHOOD_GRIDDED) {
        GFOLD_CHECK(gfold_exact_create(queue, exact_size(data->exact.size, kind), &likelihood->exact));
    }
    if (kind == GFOLD_LIKELIHOOD_AUTO) {
        GFOLD_CHECK(gfold_quadratic_create(&likelihood->exact, &data->exact, gfold_cube_bytes(grid, planes),
                                           &likelihood->quadratic));
    }
    GFOLD_CHECK(gfold_fft_create_planes(queue, grid.npix, columns, planes, &likelihood->fft));
    return gfold_buffer_upload(queue, NULL,
                               gfold_sampling_spectrum_bytes(data->context, grid.npix, columns, planes),
                               "the image's spectrum", &likelihood->spectrum);
}

void gfold_likelihood_release(gfold_likelihood *likelihood) {
    gfold_quadratic_release(&likelihood->quadratic);
    gfold_exact_release(&likelihood->exact);
    gfold_fft_destroy(likelihood->fft);
    likelihood->fft = NULL;
    gfold_buffer_release(&likelihood->spectrum);
}

void gfold_likelihood_choose(gfold_likelihood *likelihood, int fold) {
    const gfold_image_data *data = likelihood->data;
    const gfold_image_likelihood kind = likelihood->kind;
    const size_t *items =
        kind == GFOLD_LIKELIHOOD_GRIDDED ? data->cells_by_label : data->visibilities_by_label;
    likelihood->fold = fold;
    likelihood->test_items = fold != GFOLD_NO_FOLD ? (double)items[fold] : NAN;
    likelihood->train_items = likelihood->training_cells = likelihood->scatter = 0;
    double weight = 0;
    for (int label = 0; label <= GFOLD_ALWAYS_TRAIN; label++) {
        if (label != fold) {
            likelihood->train_items += (double)items[label];
            weight += data->weight_by_label[label];
            likelihood->training_cells += (double)data->cells_by_label[label];
            likelihood->scatter += kind == GFOLD_LIKELIHOOD_AUTO ? data->scatter_by_label[label] : 0;
        }
    }
    likelihood->scale =
        (double)data->cells->info.count /
        (kind == GFOLD_LIKELIHOOD_EXACT ? likelihood->train_items : likelihood->training_cells);
    likelihood->curvature = likelihood->scale * weight / (data->units.weight * data->cells->info.channels);
}

gfold_status gfold_likelihood_enqueue(gfold_likelihood *likelihood, const gfold_buffer *seen,
                                      const gfold_buffer *gradient, gfold_sums *sums, int slot) {
    const gfold_image_data *data = likelihood->data;
    const int fold = likelihood->fold;
    const double scale = likelihood->scale;
    if (likelihood->kind == GFOLD_LIKELIHOOD_AUTO) {
        return gfold_quadratic_gradient(&likelihood->quadratic, fold, scale, seen, gradient, sums, slot);
    }
    if (likelihood->kind == GFOLD_LIKELIHOOD_EXACT) {
        return gfold_exact_gradient(&likelihood->exact, &data->exact, fold, scale, seen, gradient, sums,
                                    slot);
    }
    GFOLD_CHECK(gfold_fft_forward(likelihood->fft, seen, &likelihood->spectrum));
    GFOLD_CHECK(gfold_sampling_residual(likelihood->queue, &data->sampling, &likelihood->spectrum, fold,
                                        scale, sums, slot));
    return gfold_fft_inverse(likelihood->fft, &likelihood->spectrum, gradient);
}

// Slots stay zero under the likelihoods that do not write them.
void gfold_likelihood_read(const gfold_likelihood *likelihood, const double *totals,
                           gfold_image_terms *terms) {
    const double cells = (double)likelihood->data->cells->info.count;
    const double unit = cells * likelihood->data->units.loss; // of χ²
    const double change = (2 * totals[GFOLD_SLOT_LINEAR] + totals[GFOLD_SLOT_SQUARE]) / likelihood->scale;
    const double chi_squared = unit * (totals[GFOLD_SLOT_TRAIN] + change);
    terms->data = likelihood->scale * (chi_squared - likelihood->scatter) / (2 * cells);
    terms->train = chi_squared / (2 * likelihood->train_items);
    terms->test = unit * totals[GFOLD_SLOT_TEST] / (2 * likelihood->test_items);
    const double all = (double)likelihood->data->cells->info.visibilities;
    const double always = (double)likelihood->data->visibilities_by_label[GFOLD_ALWAYS_TRAIN];
    terms->overall = likelihood->kind == GFOLD_LIKELIHOOD_GRIDDED
                         ? NAN
                         : (terms->test * (all - always) + unit * totals[GFOLD_SLOT_ALWAYS] / 2) / all;
}

double gfold_likelihood_noise(const gfold_likelihood *likelihood, const double *totals) {
    if (likelihood->kind != GFOLD_LIKELIHOOD_AUTO) {
        return GFOLD_SUM_ROUNDING * likelihood->scale * totals[GFOLD_SLOT_TRAIN] / 2;
    }
    const double distance = totals[GFOLD_SLOT_DISTANCE];
    return GFOLD_SUM_ROUNDING * (fabs(totals[GFOLD_SLOT_LINEAR]) + fabs(totals[GFOLD_SLOT_SQUARE])) +
           BEAM_ERROR * likelihood->curvature * distance * distance / likelihood->data->cells->info.channels;
}

double gfold_likelihood_per_cell(const gfold_likelihood *likelihood) {
    return likelihood->scale * likelihood->training_cells / (double)likelihood->data->cells->info.count;
}
