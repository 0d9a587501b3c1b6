#include "imaging/objective.h"

#include "core/memory.h"
#include "core/random.h"
#include "imaging/options.h"
#include <math.h>

enum {
    SLOT_TRAIN = GFOLD_SOLVER_SLOTS,
    SLOT_TEST,
    SLOT_PENALTIES
};

_Static_assert(SLOT_PENALTIES + GFOLD_PENALTY_SLOTS <= GFOLD_SUM_SLOTS, "the sums have too few slots");

// The solver's curvature, in those of the loss in one pixel. Ten times more or less makes little difference.
static const double CURVATURE_FACTOR = 3;
// The diagonal of the Hann filter's square, alone and about TSV's Hessian.
static const double HANN_DIAGONAL = 9.0 / 64;
static const double TSV_DIAGONAL = 3.0 / 8;

size_t gfold_image_objective_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                                   int channels, const gfold_image_maps *maps,
                                   const gfold_image_options *options) {
    const gfold_image_grid grid = cells->info.grid;
    const int columns = gfold_sampling_columns(cells, first_channel, channels);
    const size_t exact = options->likelihood == GFOLD_LIKELIHOOD_EXACT
                             ? gfold_exact_bytes(context, gfold_exact_size_of(cells, first_channel, channels))
                             : 0;
    return gfold_layers_bytes(grid, maps, options) + gfold_penalties_bytes(grid, channels, maps, options) +
           exact + gfold_fft_plan_bytes(context, grid.npix, channels) +
           gfold_sampling_spectrum_bytes(context, grid.npix, columns, channels) + GFOLD_SUMS_BYTES;
}

gfold_status gfold_image_objective_create(gfold_queue *queue, gfold_image_data *data,
                                          const gfold_image_options *options,
                                          gfold_image_objective *objective) {
    const int n = data->cells->info.grid.npix;
    const int planes = data->cells->info.channels;
    const int columns = data->sampling.columns;
    *objective = (gfold_image_objective){
        .queue = gfold_queue_retain(queue), .data = gfold_image_data_retain(data), .options = *options};
    GFOLD_CHECK(gfold_layers_create(queue, data, options, &objective->layers));
    GFOLD_CHECK(gfold_penalties_create(queue, data, &objective->options, &objective->penalties));
    if (options->likelihood == GFOLD_LIKELIHOOD_EXACT) {
        GFOLD_CHECK(gfold_exact_create(queue, &data->exact, &objective->exact));
    }
    GFOLD_CHECK(gfold_fft_create_planes(queue, n, columns, planes, &objective->fft));
    GFOLD_CHECK(gfold_buffer_upload(queue, NULL,
                                    gfold_sampling_spectrum_bytes(data->context, n, columns, planes),
                                    "the image's spectrum", &objective->spectrum));
    GFOLD_CHECK(gfold_sums_create(queue, &objective->sums));
    return gfold_image_objective_retune(objective, options);
}

void gfold_image_objective_release(gfold_image_objective *objective) {
    gfold_layers_release(&objective->layers);
    gfold_penalties_release(&objective->penalties);
    gfold_exact_release(&objective->exact);
    gfold_fft_destroy(objective->fft);
    gfold_buffer_release(&objective->spectrum);
    gfold_sums_release(&objective->sums);
    gfold_image_data_destroy(objective->data);
    gfold_queue_destroy(objective->queue);
    *objective = (gfold_image_objective){0};
}

gfold_status gfold_image_objective_retune(gfold_image_objective *objective,
                                          const gfold_image_options *options) {
    objective->options = *options;
    objective->function.curvature = 0;
    gfold_image_options_resolve(&objective->options, objective->data->cells);
    return gfold_layers_set_smoothing(&objective->layers, options->smoothing);
}

// From the image as the telescope sees it to the data term's gradient in that. The two may be one buffer.
static gfold_status enqueue_data_term(gfold_image_objective *objective, const gfold_buffer *seen,
                                      const gfold_buffer *gradient) {
    const gfold_image_data *data = objective->data;
    if (objective->options.likelihood == GFOLD_LIKELIHOOD_EXACT) {
        GFOLD_CHECK(gfold_nufft_to_patch(&objective->exact.nufft, seen));
        GFOLD_CHECK(gfold_exact_residual(&objective->exact, &data->exact, objective->fold,
                                         objective->training_scale, &objective->sums, SLOT_TRAIN));
        return gfold_nufft_from_patch(&objective->exact.nufft, gradient);
    }
    GFOLD_CHECK(gfold_fft_forward(objective->fft, seen, &objective->spectrum));
    GFOLD_CHECK(gfold_sampling_residual(objective->queue, &data->sampling, &objective->spectrum,
                                        objective->fold, objective->training_scale, &objective->sums,
                                        SLOT_TRAIN));
    return gfold_fft_inverse(objective->fft, &objective->spectrum, gradient);
}

// The image lives in `gradient` until the gradient in the image, gathered in `scratch`, takes its place.
gfold_status gfold_image_objective_enqueue(gfold_image_objective *objective, const gfold_buffer *base,
                                           const gfold_buffer *gradient, const gfold_buffer *scratch,
                                           const gfold_projection *projection) {
    const gfold_layers *layers = &objective->layers;
    const gfold_buffer *image = gradient;
    GFOLD_CHECK(gfold_layers_forward(layers, base, image, scratch));
    if (layers->beam.bytes > 0) {
        GFOLD_CHECK(gfold_layers_weigh(layers, image, scratch, &layers->beam, 1));
        GFOLD_CHECK(enqueue_data_term(objective, scratch, scratch));
        GFOLD_CHECK(gfold_layers_weigh(layers, scratch, scratch, &layers->beam, 1));
    } else {
        GFOLD_CHECK(enqueue_data_term(objective, image, scratch));
    }
    GFOLD_CHECK(gfold_penalties_enqueue(&objective->penalties, objective->settings, image, scratch,
                                        &objective->sums, SLOT_PENALTIES));
    return gfold_layers_adjoint(layers, scratch, gradient, projection);
}

static gfold_status enqueue(void *self, const gfold_buffer *base, const gfold_buffer *gradient,
                            const gfold_buffer *scratch) {
    gfold_image_objective *objective = self;
    const gfold_projection projection = {base, objective->function.stiffness, objective->function.softness};
    return gfold_image_objective_enqueue(objective, base, gradient, scratch, &projection);
}

// The gridded data term is diagonal in the uv plane, where its heaviest cells are stiffer than a pixel by
// orders of magnitude. This takes their excess out, and serves the exact likelihood nearly as well.
static gfold_status relax(void *self, const gfold_buffer *vector, const gfold_buffer *result) {
    const gfold_image_objective *objective = self;
    GFOLD_CHECK(gfold_fft_forward(objective->fft, vector, &objective->spectrum));
    GFOLD_CHECK(gfold_sampling_relax(objective->queue, &objective->data->sampling, &objective->spectrum,
                                     objective->fold, objective->relaxation));
    return gfold_fft_inverse(objective->fft, &objective->spectrum, result);
}

gfold_image_terms gfold_image_objective_terms(const gfold_image_objective *objective) {
    const gfold_image_options *options = &objective->options;
    const double *totals = objective->sums.totals;
    const double half_unit = 0.5 * objective->data->units.loss;
    gfold_image_terms terms = {.size = sizeof terms,
                               .data = half_unit * objective->training_scale * totals[SLOT_TRAIN],
                               .test = half_unit * objective->testing_scale * totals[SLOT_TEST]};
    gfold_penalties_read(&objective->penalties, objective->settings, totals + SLOT_PENALTIES, &terms);
    terms.loss = terms.data + options->tsv * terms.tsv + options->tv * terms.tv +
                 options->sparsity * terms.sparsity + options->entropy * terms.entropy +
                 options->tv_channel * terms.tv_channel + terms.total_flux;
    return terms;
}

double gfold_image_objective_magnitude(const gfold_image_objective *objective) {
    const gfold_image_terms terms = gfold_image_objective_terms(objective);
    return terms.loss - 2 * objective->options.entropy * fmin(terms.entropy, 0);
}

static double value(void *self) {
    const gfold_image_objective *objective = self;
    return gfold_image_objective_terms(objective).loss / objective->data->units.loss;
}

static void count_fold(gfold_image_objective *objective) {
    const gfold_image_data *data = objective->data;
    const gfold_cells_info *info = &data->cells->info;
    const bool exact = objective->options.likelihood == GFOLD_LIKELIHOOD_EXACT;
    const size_t *by_label = exact ? data->visibilities_by_label : data->cells_by_label;
    const double all = exact ? (double)info->visibilities : (double)info->count;
    const double held_out = objective->fold == GFOLD_NO_FOLD ? 0 : (double)by_label[objective->fold];
    objective->training_scale = (double)info->count / (all - held_out);
    objective->testing_scale = held_out > 0 ? (double)info->count / held_out : NAN;
}

static void fit_preconditioner(gfold_image_objective *objective) {
    const gfold_image_data *data = objective->data;
    const gfold_cells_info *info = &data->cells->info;
    const uint8_t *labels = objective->fold != GFOLD_NO_FOLD ? gfold_folds_labels(data->folds) : NULL;
    const double pixels = (double)gfold_plane_pixels(info->grid);
    const double sigma = objective->options.smoothing / (GFOLD_FWHM_SIGMAS * info->grid.cell);
    const double blur = 4 * GFOLD_PI * GFOLD_PI * sigma * sigma / pixels;
    double weight = 0;
    for (size_t i = 0; i < info->count; i++) {
        if (labels == NULL || labels[i] != objective->fold) {
            const int iu = info->iu[i];
            const int iv = info->iv[i];
            // The floor is for data that the filters all but remove.
            weight +=
                info->weight[i] *
                fmax(gfold_hann_response(info->grid.npix, iu, iv) * exp(-blur * (iu * iu + iv * iv)), 1e-6);
        }
    }
    const double of_data = objective->training_scale * weight / (data->units.weight * info->channels);
    const double of_tsv = TSV_DIAGONAL * objective->settings.tsv / pow(1 + 2 * sigma * sigma, 2);
    const double curvature = CURVATURE_FACTOR * (of_data + of_tsv);
    objective->function.curvature = curvature;
    objective->relaxation = (gfold_relaxation){
        .scale = 0.5 * pixels * objective->training_scale / curvature,
        .blur = blur,
        .centre = pixels * gfold_penalties_flux_strength(&objective->penalties) / curvature,
        .normal = 1 / pixels};
}

void gfold_image_objective_choose(gfold_image_objective *objective, int fold, double slack, bool all_terms) {
    gfold_function *function = &objective->function;
    objective->settings = gfold_penalties_settings(&objective->penalties, slack, all_terms);
    if (fold != objective->fold || function->curvature == 0) {
        *function = (gfold_function){
            .self = objective, .sums = &objective->sums, .enqueue = enqueue, .value = value, .relax = relax};
        objective->fold = fold;
        count_fold(objective);
        fit_preconditioner(objective);
    }
    function->stiffness = HANN_DIAGONAL * objective->settings.entropy / function->curvature;
    function->softness = objective->settings.entropy_softness;
}
