#include "imaging/likelihood/likelihood.h"

#include <math.h>

const gfold_data_term *gfold_data_term_of(const gfold_image_options *options) {
    static const gfold_data_term *const TERMS[] = {[GFOLD_LIKELIHOOD_GRIDDED] = &gfold_gridded_term,
                                                   [GFOLD_LIKELIHOOD_EXACT] = &gfold_exact_term,
                                                   [GFOLD_LIKELIHOOD_AUTO] = &gfold_auto_term};
    if (options->selfcal != GFOLD_SELFCAL_NONE) {
        return options->likelihood == GFOLD_LIKELIHOOD_EXACT ? &gfold_exact_gain_term : &gfold_auto_gain_term;
    }
    return TERMS[options->likelihood];
}

size_t gfold_likelihood_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                              int channels, const gfold_data_term *term) {
    const gfold_image_grid grid = cells->info.grid;
    const int columns = gfold_sampling_columns(cells, first_channel, channels);
    const int planes = channels / cells->info.pointing_count;
    return gfold_fft_plan_bytes(context, grid.npix, planes) +
           gfold_sampling_spectrum_bytes(context, grid.npix, columns, planes) +
           (term->bytes != NULL ? term->bytes(context, cells, first_channel, channels) : 0);
}

gfold_status gfold_likelihood_create(gfold_queue *queue, const gfold_image_data *data,
                                     const gfold_data_term *term, gfold_likelihood *likelihood) {
    const gfold_image_grid grid = data->cells->info.grid;
    const int planes = data->cells->info.planes;
    const int columns = data->sampling.columns;
    *likelihood = (gfold_likelihood){.queue = queue, .data = data, .term = term};
    GFOLD_CHECK(term->create != NULL ? term->create(likelihood) : GFOLD_OK);
    GFOLD_CHECK(gfold_fft_create_planes(queue, grid.npix, columns, planes, &likelihood->fft));
    return gfold_buffer_upload(queue, NULL,
                               gfold_sampling_spectrum_bytes(data->context, grid.npix, columns, planes),
                               "the image's spectrum", &likelihood->spectrum);
}

void gfold_likelihood_release(gfold_likelihood *likelihood) {
    if (likelihood->state != NULL) {
        likelihood->term->destroy(likelihood->state);
        likelihood->state = NULL;
    }
    gfold_fft_destroy(likelihood->fft);
    likelihood->fft = NULL;
    gfold_buffer_release(&likelihood->spectrum);
}

void gfold_likelihood_choose(gfold_likelihood *likelihood, int fold) {
    const gfold_image_data *data = likelihood->data;
    const gfold_data_term *term = likelihood->term;
    const size_t *items = term->fits_visibilities ? data->visibilities_by_label : data->cells_by_label;
    const bool without_scatter =
        term->fits_visibilities && !term->counts_visibilities && term->get_gains == NULL;
    likelihood->fold = fold;
    likelihood->test_items = fold != GFOLD_NO_FOLD ? (double)items[fold] : NAN;
    likelihood->train_items = likelihood->training_cells = likelihood->scatter = 0;
    double weight = 0;
    for (int label = 0; label <= GFOLD_ALWAYS_TRAIN; label++) {
        if (label != fold) {
            likelihood->train_items += (double)items[label];
            weight += data->weight_by_label[label];
            likelihood->training_cells += (double)data->cells_by_label[label];
            likelihood->scatter += without_scatter ? data->scatter_by_label[label] : 0;
        }
    }
    likelihood->scale = (double)data->whole->info.count /
                        (term->counts_visibilities ? likelihood->train_items : likelihood->training_cells);
    likelihood->curvature = likelihood->scale * weight / (data->units.weight * data->whole->info.channels);
}

gfold_status gfold_likelihood_enqueue(const gfold_likelihood *likelihood, const gfold_buffer *seen,
                                      const gfold_buffer *gradient, gfold_sums *sums, int slot) {
    return likelihood->term->enqueue(likelihood, seen, gradient, sums, slot);
}

void gfold_likelihood_rebase(gfold_likelihood *likelihood) {
    likelihood->rebases++;
    if (likelihood->term->rebase != NULL) {
        likelihood->term->rebase(likelihood->state);
    }
}

void gfold_likelihood_forget(gfold_likelihood *likelihood) {
    gfold_likelihood_rebase(likelihood);
    if (likelihood->term->forget != NULL) {
        likelihood->term->forget(likelihood->state);
    }
}

void gfold_likelihood_read(const gfold_likelihood *likelihood, const double *totals,
                           gfold_image_terms *terms) {
    const double cells = (double)likelihood->data->whole->info.count;
    const double unit = cells * likelihood->data->units.loss; // of χ²
    const double change = (2 * totals[GFOLD_SLOT_LINEAR] + totals[GFOLD_SLOT_SQUARE]) / likelihood->scale;
    const double chi_squared = unit * (totals[GFOLD_SLOT_TRAIN] + change);
    const double prior = unit * totals[GFOLD_SLOT_PRIOR];
    terms->data = likelihood->scale * (chi_squared + prior - likelihood->scatter) / (2 * cells);
    terms->train = chi_squared / (2 * likelihood->train_items);
    terms->test = unit * totals[GFOLD_SLOT_TEST] / (2 * likelihood->test_items);
    const double all = (double)likelihood->data->whole->info.visibilities;
    const double always = (double)likelihood->data->visibilities_by_label[GFOLD_ALWAYS_TRAIN];
    terms->overall =
        likelihood->term->fits_visibilities
            ? (terms->test * (all - always) + (unit * totals[GFOLD_SLOT_ALWAYS] + prior) / 2) / all
            : NAN;
}

double gfold_likelihood_drift(const gfold_likelihood *likelihood, const double *totals) {
    return likelihood->term->drift != NULL ? likelihood->term->drift(likelihood, totals) : 0;
}

double gfold_likelihood_noise(const gfold_likelihood *likelihood, const double *totals) {
    return likelihood->term->drift != NULL ? likelihood->term->drift(likelihood, totals)
                                           : GFOLD_SUM_ROUNDING * likelihood->scale *
                                                 (totals[GFOLD_SLOT_TRAIN] + totals[GFOLD_SLOT_PRIOR]) / 2;
}

double gfold_likelihood_per_cell(const gfold_likelihood *likelihood) {
    return likelihood->scale * likelihood->training_cells / (double)likelihood->data->whole->info.count;
}
