#include "imaging/model/objective.h"

#include "core/memory.h"
#include "core/random.h"
#include "imaging/model/options.h"
#include <float.h>
#include <math.h>

enum {
    SLOT_LIKELIHOOD = GFOLD_SOLVER_SLOTS,
    SLOT_CONSTRAINT = SLOT_LIKELIHOOD + GFOLD_DATA_TERM_SLOTS,
    SLOT_PENALTIES
};

_Static_assert(SLOT_PENALTIES + GFOLD_PENALTY_SLOTS <= GFOLD_SUM_SLOTS, "the sums have too few slots");

// The solver's curvature, in those of the loss in one pixel. Ten times more or less makes little difference.
static const double CURVATURE_FACTOR = 3;
// The diagonal of the Hann filter's square.
static const double HANN_DIAGONAL = 9.0 / 64;
// The stiffest flux constraint that the solver sees, over the data term's curvature in a point source's flux.
static const double FLUX_STIFFNESS = 1;
// Noiseless data can be fitted exactly; a loss below this share of an empty image's counts as that share.
static const double LEAST_MAGNITUDE = 1e-8;

size_t gfold_image_objective_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                                   int channels, const gfold_image_maps *maps,
                                   const gfold_image_options *options) {
    const gfold_image_grid grid = cells->info.grid;
    return gfold_layers_bytes(cells, channels, maps, options) + gfold_penalties_bytes(grid, maps, options) +
           gfold_flux_bytes(grid, channels / cells->info.pointing_count) +
           gfold_likelihood_bytes(context, cells, first_channel, channels, gfold_data_term_of(options)) +
           GFOLD_SUMS_BYTES;
}

gfold_status gfold_image_objective_create(gfold_queue *queue, gfold_image_data *data,
                                          const gfold_image_options *options,
                                          gfold_image_objective *objective) {
    *objective = (gfold_image_objective){
        .queue = gfold_queue_retain(queue), .data = gfold_image_data_retain(data), .options = *options};
    GFOLD_CHECK(gfold_layers_create(queue, data, options, &objective->layers));
    GFOLD_CHECK(gfold_penalties_create(queue, data, &objective->options, &objective->penalties));
    GFOLD_CHECK(gfold_flux_create(queue, data, &objective->flux));
    GFOLD_CHECK(gfold_likelihood_create(queue, data, gfold_data_term_of(options), &objective->likelihood));
    objective->likelihood.solves_amplitudes = options->selfcal == GFOLD_SELFCAL_COMPLEX;
    GFOLD_CHECK(gfold_sums_create(queue, &objective->sums));
    return gfold_image_objective_retune(objective, options);
}

void gfold_image_objective_release(gfold_image_objective *objective) {
    gfold_layers_release(&objective->layers);
    gfold_penalties_release(&objective->penalties);
    gfold_flux_release(&objective->flux);
    gfold_likelihood_release(&objective->likelihood);
    gfold_sums_release(&objective->sums);
    gfold_image_peers_release(&objective->peers);
    gfold_image_data_destroy(objective->data);
    gfold_queue_destroy(objective->queue);
    *objective = (gfold_image_objective){0};
}

gfold_status gfold_image_objective_retune(gfold_image_objective *objective,
                                          const gfold_image_options *options) {
    objective->options = *options;
    objective->function.curvature = 0;
    gfold_image_options_resolve(&objective->options, objective->data->whole);
    return gfold_layers_set_smoothing(&objective->layers, options->smoothing);
}

void gfold_image_objective_forget(gfold_image_objective *objective) {
    gfold_likelihood_forget(&objective->likelihood);
    gfold_flux_start(&objective->flux, NULL);
    objective->function.curvature = 0;
}

void gfold_image_objective_set_error_floor(gfold_image_objective *objective, double error_floor) {
    objective->likelihood.error_floor = error_floor;
    objective->function.curvature = 0;
}

gfold_status gfold_image_objective_enqueue_data(gfold_image_objective *objective, const gfold_buffer *image,
                                                const gfold_buffer *gradient) {
    const gfold_layers *layers = &objective->layers;
    const bool has_beams = layers->beams.bytes > 0;
    GFOLD_CHECK(has_beams ? gfold_layers_to_pointings(layers, image) : GFOLD_OK);
    GFOLD_CHECK(gfold_likelihood_enqueue(&objective->likelihood, has_beams ? &layers->seen : image,
                                         has_beams ? &layers->seen : gradient, &objective->sums,
                                         SLOT_LIKELIHOOD));
    return has_beams ? gfold_layers_from_pointings(layers, gradient) : GFOLD_OK;
}

// The image lives in `gradient` until the gradient in the image, gathered in `scratch`, takes its place.
gfold_status gfold_image_objective_enqueue(gfold_image_objective *objective, const gfold_buffer *base,
                                           const gfold_buffer *gradient, const gfold_buffer *scratch,
                                           const gfold_projection *projection) {
    const gfold_layers *layers = &objective->layers;
    const gfold_buffer *image = gradient;
    GFOLD_CHECK(gfold_layers_forward(layers, base, image, scratch));
    if (objective->peers.sharing == GFOLD_SHARING_POINTINGS) {
        GFOLD_CHECK(gfold_image_peers_add_pointings(objective, image, scratch));
    } else {
        GFOLD_CHECK(gfold_image_peers_exchange_planes(objective, image));
        GFOLD_CHECK(gfold_image_objective_enqueue_data(objective, image, scratch));
    }
    gfold_buffer pull = {0};
    if (objective->flux.strength > 0) {
        GFOLD_CHECK(gfold_flux_enqueue(&objective->flux, !objective->as_defined, image, &objective->sums,
                                       SLOT_CONSTRAINT));
        pull = objective->flux.pull;
    }
    GFOLD_CHECK(gfold_penalties_enqueue(&objective->penalties, objective->settings, image, pull,
                                        objective->peers.beside, scratch, &objective->sums, SLOT_PENALTIES));
    return gfold_layers_adjoint(layers, scratch, gradient, projection);
}

static gfold_status enqueue(void *self, const gfold_buffer *base, const gfold_buffer *gradient,
                            const gfold_buffer *scratch) {
    gfold_image_objective *objective = self;
    const gfold_projection projection = {base, objective->function.stiffness, objective->function.softness,
                                         objective->function.lowest};
    return gfold_image_objective_enqueue(objective, base, gradient, scratch, &projection);
}

// The gridded data term is diagonal in the uv plane, where its heaviest cells are stiffer than a pixel by
// orders of magnitude. This takes their excess out, and serves the other likelihoods nearly as well.
static gfold_status relax(void *self, const gfold_buffer *vector, const gfold_buffer *result) {
    const gfold_image_objective *objective = self;
    const gfold_likelihood *likelihood = &objective->likelihood;
    GFOLD_CHECK(gfold_fft_forward(likelihood->fft, vector, &likelihood->spectrum));
    GFOLD_CHECK(gfold_sampling_relax(objective->queue, &objective->data->sampling, &likelihood->spectrum,
                                     likelihood->fold, objective->relaxation));
    return gfold_fft_inverse(likelihood->fft, &likelihood->spectrum, result);
}

gfold_image_terms gfold_image_objective_terms(const gfold_image_objective *objective) {
    const double *totals = objective->sums.totals;
    gfold_image_terms terms = {.size = sizeof terms};
    gfold_likelihood_read(&objective->likelihood, totals + SLOT_LIKELIHOOD, &terms);
    gfold_penalties_read(&objective->penalties, objective->settings, totals + SLOT_PENALTIES, &terms);
    terms.total_flux = objective->data->units.loss *
                       gfold_flux_read(&objective->flux, !objective->as_defined, totals[SLOT_CONSTRAINT]);
    terms.loss = gfold_penalties_add(&objective->penalties, &terms, terms.data) + terms.total_flux;
    return terms;
}

// The sum of the penalties' sizes, in the user's units: some, and the soft constraint, may be negative.
static double size_of_penalties(const gfold_image_objective *objective, gfold_image_terms terms) {
    return terms.loss - terms.data - 2 * gfold_penalties_negative_part(&objective->penalties, &terms) -
           2 * fmin(terms.total_flux, 0);
}

double gfold_image_objective_magnitude(const gfold_image_objective *objective) {
    const gfold_image_terms terms = gfold_image_objective_terms(objective);
    const double size =
        gfold_likelihood_per_cell(&objective->likelihood) * terms.train + size_of_penalties(objective, terms);
    return fmax(size / objective->data->units.loss, LEAST_MAGNITUDE);
}

static double noise_of_data_term(const gfold_image_objective *objective) {
    return gfold_likelihood_noise(&objective->likelihood, objective->sums.totals + SLOT_LIKELIHOOD);
}

static gfold_value value(void *self) {
    const gfold_image_objective *objective = self;
    const gfold_image_terms terms = gfold_image_objective_terms(objective);
    const double unit = objective->data->units.loss;
    return (gfold_value){terms.loss / unit,
                         noise_of_data_term(objective) +
                             GFOLD_SUM_ROUNDING * size_of_penalties(objective, terms) / unit};
}

double gfold_image_objective_drift(const gfold_image_objective *objective) {
    return gfold_likelihood_drift(&objective->likelihood, objective->sums.totals + SLOT_LIKELIHOOD);
}

// The share of the cells' weight that acts on a pixel: an error floor lowers it, and of a mosaic's pointings
// only a few see any one.
static double share_of_weight(const gfold_image_objective *objective) {
    const gfold_cells *cells = objective->data->whole;
    const double floor = objective->likelihood.error_floor;
    double floored = 0;
    double total = 0;
    for (size_t i = 0; floor > 0 && i < cells->info.visibilities; i++) {
        const gfold_kept_visibility *kept = gfold_cells_kept(cells, i);
        floored += 1 / (1 / kept->weight + floor * floor * (kept->re * kept->re + kept->im * kept->im));
        total += kept->weight;
    }
    return (total > 0 ? floored / total : 1) * objective->layers.overlap / cells->info.pointing_count;
}

static gfold_status fit_preconditioner(gfold_image_objective *objective) {
    const gfold_image_data *data = objective->data;
    const gfold_cells_info *info = &data->whole->info;
    const int fold = objective->likelihood.fold;
    const double scale = objective->likelihood.scale * share_of_weight(objective);
    const uint8_t *labels = fold != GFOLD_NO_FOLD ? gfold_folds_labels(data->folds) : NULL;
    const double pixels = (double)gfold_plane_pixels(info->grid);
    const double sigma = objective->options.smoothing / (GFOLD_FWHM_SIGMAS * info->grid.cell);
    const double blur = 4 * GFOLD_PI * GFOLD_PI * sigma * sigma / pixels;
    double weight = 0;
    for (size_t i = 0; i < info->count; i++) {
        if (labels == NULL || labels[i] != fold) {
            const int iu = info->iu[i];
            const int iv = info->iv[i];
            // The floor is for data that the filters all but remove.
            weight +=
                info->weight[i] *
                fmax(gfold_hann_response(info->grid.npix, iu, iv) * exp(-blur * (iu * iu + iv * iv)), 1e-6);
        }
    }
    const double of_data = scale * weight / (data->units.weight * info->planes);
    const double curvature =
        CURVATURE_FACTOR * (of_data + gfold_penalties_curvature(objective->settings, sigma));
    GFOLD_CHECK(
        gfold_flux_choose(&objective->flux, &objective->options, data->units, FLUX_STIFFNESS * of_data));
    objective->function.curvature = curvature;
    objective->relaxation = (gfold_relaxation){.scale = 0.5 * pixels * scale / curvature,
                                               .blur = blur,
                                               .centre = pixels * objective->flux.soft_strength / curvature,
                                               .normal = 1 / pixels};
    return GFOLD_OK;
}

static gfold_status prepare(gfold_image_objective *objective, int fold, gfold_penalty_settings settings) {
    gfold_function *function = &objective->function;
    objective->settings = settings;
    if (fold != objective->likelihood.fold || function->curvature == 0) {
        *function = (gfold_function){.self = objective,
                                     .sums = &objective->sums,
                                     .enqueue = enqueue,
                                     .value = value,
                                     .relax = relax,
                                     .lowest = objective->options.is_signed ? -FLT_MAX : 0};
        gfold_likelihood_choose(&objective->likelihood, fold);
        GFOLD_CHECK(fit_preconditioner(objective));
    }
    double logarithmic = 0;
    gfold_penalties_log_curvature(settings, &logarithmic, &function->softness);
    function->stiffness = HANN_DIAGONAL * logarithmic / function->curvature;
    return GFOLD_OK;
}

gfold_status gfold_image_objective_choose(gfold_image_objective *objective, int fold, double slack) {
    objective->as_defined = false;
    return prepare(objective, fold, gfold_penalties_settings(&objective->penalties, slack, false));
}

gfold_status gfold_image_objective_define(gfold_image_objective *objective, int fold, bool all_terms) {
    objective->as_defined = true;
    return prepare(objective, fold, gfold_penalties_settings(&objective->penalties, 0, all_terms));
}
