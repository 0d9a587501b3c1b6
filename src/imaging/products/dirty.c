#include "core/memory.h"
#include "core/sized.h"
#include "imaging/data/cells.h"
#include "imaging/data/samples.h"
#include "imaging/fourier/transform.h"
#include "imaging/products/beam.h"
#include "imaging/products/dirty_exact.h"

static const gfold_option dirty_options[] = {
    {GFOLD_OPTION(CHOICE, "weighting", gfold_dirty_options, weighting), .initial = "briggs",
     .choices = "natural|uniform|briggs", .help = "how densely sampled cells are weighted down"},
    {GFOLD_OPTION(REAL, "robust", gfold_dirty_options, robust), .initial = "0.5", .minimum = -2, .maximum = 2,
     .choices = "R", .help = "Briggs's parameter: -2 is nearly uniform, 2 nearly natural"},
    {GFOLD_OPTION(REAL, "taper", gfold_dirty_options, taper), .maximum = 1e6, .choices = "ARCSEC",
     .help = "FWHM on the sky of a Gaussian taper; 0 is none"},
    {GFOLD_OPTION(REAL, "taper-minor", gfold_dirty_options, taper_minor), .maximum = 1e6, .choices = "ARCSEC",
     .help = "its FWHM across its position angle; 0 makes it round"},
    {GFOLD_OPTION(REAL, "taper-angle", gfold_dirty_options, taper_angle), .minimum = -360, .maximum = 360,
     .choices = "DEGREES", .help = "its position angle, East of North"},
    {GFOLD_OPTION(CHOICE, "unit", gfold_dirty_options, unit), .initial = "jy/beam",
     .choices = "jy/beam|jy/arcsec2", .help = "of a dirty or residual image"},
    {GFOLD_OPTION(CHOICE, "likelihood", gfold_dirty_options, likelihood), .initial = "gridded",
     .choices = "gridded|exact|auto",
     .help = "auto and exact image every visibility where it lies; gridded images the means of uv cells, as "
             "MPoL does"},
};

const gfold_option_table *gfold_dirty_option_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_dirty_options, dirty_options);
    return &table;
}

void gfold_dirty_options_init(gfold_dirty_options *options, size_t size) {
    gfold_options_init(gfold_dirty_option_table(), options, size);
}

// A cell with its imaging weight, which is normalised so that the beam peaks at 1.
typedef struct weighted_cell {
    int iu, iv;
    double weight, re, im;
} weighted_cell;

struct gfold_imager {
    gfold_cells *cells;
    gfold_dirty_options options;
    gfold_plane_transform transform;
    gfold_dirty_exact exact; // unless the likelihood is gridded
    weighted_cell *weighted; // the current channel's
    size_t count;
};

static gfold_status prepare(gfold_imager *imager, gfold_context *context,
                            const gfold_dirty_options *options) {
    const gfold_cells_info *cells = gfold_cells_get_info(imager->cells);
    size_t most = 0;
    for (int channel = 0; channel < cells->channels; channel++) {
        most = GFOLD_MAX(most, cells->channel_start[channel + 1] - cells->channel_start[channel]);
    }
    GFOLD_CHECK(gfold_options_adopt(gfold_dirty_option_table(), options, &imager->options));
    GFOLD_CHECK(GFOLD_NEW(imager->weighted, most));
    if (imager->options.likelihood != GFOLD_LIKELIHOOD_GRIDDED) {
        GFOLD_CHECK(gfold_dirty_exact_create(context, imager->cells, &imager->exact));
    }
    return gfold_plane_transform_init(context, cells->grid.npix, &imager->transform);
}

gfold_status gfold_imager_create(gfold_context *context, gfold_cells *cells,
                                 const gfold_dirty_options *options, gfold_imager **imager) {
    GFOLD_REQUIRE(context != NULL && cells != NULL && imager != NULL);
    GFOLD_CHECK(GFOLD_NEW(*imager, 1));
    (*imager)->cells = gfold_cells_retain(cells);
    const gfold_status status = prepare(*imager, context, options);
    if (status != GFOLD_OK) {
        gfold_imager_destroy(*imager);
        *imager = NULL;
    }
    return status;
}

void gfold_imager_destroy(gfold_imager *imager) {
    if (imager != NULL) {
        gfold_plane_transform_release(&imager->transform);
        gfold_dirty_exact_release(&imager->exact);
        gfold_cells_destroy(imager->cells);
        free(imager->weighted);
        free(imager);
    }
}

// The weight that lands in a cell once each visibility has its mirror.
static double density(const gfold_imager *imager, int channel, size_t cell) {
    const gfold_cells_info *cells = gfold_cells_get_info(imager->cells);
    size_t mirror = 0;
    const bool has_mirror =
        gfold_cells_lookup(imager->cells, channel, -cells->iu[cell], -cells->iv[cell], &mirror);
    return cells->weight[cell] + (has_mirror ? cells->weight[mirror] : 0);
}

// Briggs's f² = (5 · 10^-robust)² / (Σ W² / Σ w); summed over the cells as given, Σ W² is 2 Σ w W.
static double briggs_factor(const gfold_imager *imager, int channel) {
    const gfold_cells_info *cells = gfold_cells_get_info(imager->cells);
    double squares = 0;
    double total = 0;
    for (size_t cell = cells->channel_start[channel]; cell < cells->channel_start[channel + 1]; cell++) {
        squares += cells->weight[cell] * density(imager, channel, cell);
        total += cells->weight[cell];
    }
    return pow(5 * pow(10, -imager->options.robust), 2) * total / squares;
}

// Radians of phase per arcsec, for one step across the uv grid.
static double phase_step(gfold_image_grid grid) {
    return 2 * GFOLD_PI / (grid.npix * grid.cell);
}

// Fills `weighted`, and gives the thermal noise in Jy/beam.
static gfold_status weigh(gfold_imager *imager, int channel, double *noise) {
    const gfold_cells_info *cells = gfold_cells_get_info(imager->cells);
    const gfold_dirty_options *options = &imager->options;
    const double briggs = options->weighting == GFOLD_WEIGHTING_BRIGGS ? briggs_factor(imager, channel) : 0;
    const gfold_rotation axis = gfold_rotation_by(options->taper_angle);
    const double scale = phase_step(cells->grid) / GFOLD_FWHM_PER_SIGMA;
    const double major = scale * options->taper;
    const double minor = options->taper_minor > 0 ? scale * options->taper_minor : major;
    double total = 0;
    double variance = 0;
    for (size_t i = 0; i < imager->count; i++) {
        const size_t cell = cells->channel_start[channel] + i;
        const int iu = cells->iu[cell];
        const int iv = cells->iv[cell];
        const double along = major * gfold_along(axis, iu, iv);
        const double across = minor * gfold_across(axis, iu, iv);
        double weight = cells->weight[cell] * exp(-(along * along + across * across) / 2);
        if (options->weighting != GFOLD_WEIGHTING_NATURAL) {
            const double landed = density(imager, channel, cell);
            weight /= options->weighting == GFOLD_WEIGHTING_UNIFORM ? landed : 1 + landed * briggs;
        }
        imager->weighted[i] = (weighted_cell){iu, iv, weight, cells->re[cell], cells->im[cell]};
        total += weight;
        variance += weight * weight / cells->weight[cell];
    }
    if (!(total > 0)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "a taper of %g arcsec leaves no weight on any baseline; use a smaller one",
                          options->taper);
    }
    for (size_t i = 0; i < imager->count; i++) {
        imager->weighted[i].weight /= total;
    }
    *noise = sqrt(variance) / total;
    return GFOLD_OK;
}

static size_t wrap(const gfold_plane_transform *transform, int index) {
    return index < 0 ? transform->n - (size_t)-index : (size_t)index;
}

// A spectrum holds half of the uv plane.
static bool is_stored(const gfold_plane_transform *transform, int iu) {
    return wrap(transform, iu) <= transform->n / 2;
}

// The real and imaginary part of a stored mode.
static float *find_mode(const gfold_plane_transform *transform, int iu, int iv) {
    return transform->spectrum + 2 * (wrap(transform, iv) * (transform->n / 2 + 1) + wrap(transform, iu));
}

// Moves the transform's origin from the corner to the phase centre.
static double centring_sign(int iu, int iv) {
    return (iu + iv) % 2 == 0 ? 1 : -1;
}

// The visibility in one cell of the model whose spectrum the imager holds.
static void sample_model(const gfold_imager *imager, int iu, int iv, double *re, double *im) {
    const double side = gfold_cells_get_info(imager->cells)->grid.cell;
    const double scale = side * side * centring_sign(iu, iv);
    const int half = is_stored(&imager->transform, iu) ? 1 : -1;
    const float *mode = find_mode(&imager->transform, half * iu, half * iv);
    *re = scale * mode[0];
    *im = scale * half * mode[1];
}

static gfold_status subtract_model(gfold_imager *imager, const float *model) {
    GFOLD_CHECK(gfold_fft_forward_host(imager->transform.fft, model, imager->transform.spectrum));
    for (weighted_cell *cell = imager->weighted; cell < imager->weighted + imager->count; cell++) {
        double re = 0;
        double im = 0;
        sample_model(imager, cell->iu, cell->iv, &re, &im);
        cell->re -= re;
        cell->im -= im;
    }
    return GFOLD_OK;
}

gfold_status gfold_imager_sample(gfold_imager *imager, int channel, const float *model, double *re,
                                 double *im) {
    GFOLD_REQUIRE(imager != NULL && model != NULL && re != NULL && im != NULL);
    const gfold_cells_info *cells = gfold_cells_get_info(imager->cells);
    GFOLD_REQUIRE(channel >= 0 && channel < cells->channels);
    GFOLD_CHECK(gfold_fft_forward_host(imager->transform.fft, model, imager->transform.spectrum));
    for (size_t cell = cells->channel_start[channel]; cell < cells->channel_start[channel + 1]; cell++) {
        sample_model(imager, cells->iu[cell], cells->iv[cell], re++, im++);
    }
    return GFOLD_OK;
}

// Transforms the weighted cells and their mirrors; for the beam, with every visibility 1.
static gfold_status synthesise(gfold_imager *imager, bool is_beam, float *image) {
    const gfold_plane_transform *transform = &imager->transform;
    memset(transform->spectrum, 0, 2 * transform->modes * sizeof *transform->spectrum);
    for (const weighted_cell *cell = imager->weighted; cell < imager->weighted + imager->count; cell++) {
        const double weight = cell->weight * centring_sign(cell->iu, cell->iv) / 2;
        for (int side = -1; side <= 1; side += 2) {
            if (is_stored(transform, side * cell->iu)) {
                float *mode = find_mode(transform, side * cell->iu, side * cell->iv);
                mode[0] += (float)(weight * (is_beam ? 1 : cell->re));
                mode[1] += (float)(weight * (is_beam ? 0 : side * cell->im));
            }
        }
    }
    return gfold_fft_inverse_host(transform->fft, transform->spectrum, image);
}

// These two write the image, in Jy/beam, and its beam.
static gfold_status image_cells(gfold_imager *imager, const float *model, float *image, float *beam) {
    GFOLD_CHECK(synthesise(imager, true, beam));
    GFOLD_CHECK(model != NULL ? subtract_model(imager, model) : GFOLD_OK);
    return synthesise(imager, false, image);
}

static gfold_status image_visibilities(gfold_imager *imager, int channel, const float *model, float *image,
                                       float *beam) {
    const gfold_cells_info *cells = gfold_cells_get_info(imager->cells);
    for (size_t i = 0, cell = cells->channel_start[channel]; i < imager->count; i++, cell++) {
        imager->exact.factors[cell] = imager->weighted[i].weight / cells->weight[cell];
    }
    // The model may be the array that the image is to fill.
    if (model == image) {
        memcpy(imager->transform.spectrum, model, gfold_plane_pixels(cells->grid) * sizeof *model);
        model = imager->transform.spectrum;
    }
    return gfold_dirty_exact_run(&imager->exact, channel, model, image, beam);
}

// A beam's curvature at its peak is the second moment of its weights.
static gfold_curvature peak_curvature(const gfold_imager *imager, gfold_image_grid grid) {
    gfold_curvature moments = {0};
    for (const weighted_cell *cell = imager->weighted; cell < imager->weighted + imager->count; cell++) {
        const double weight = cell->weight * phase_step(grid) * phase_step(grid);
        moments.ee += weight * cell->iu * cell->iu;
        moments.en += weight * cell->iu * cell->iv;
        moments.nn += weight * cell->iv * cell->iv;
    }
    return moments;
}

gfold_status gfold_imager_run(gfold_imager *imager, int channel, const float *model, float *image,
                              float *beam, gfold_dirty_result *result, size_t size) {
    GFOLD_REQUIRE(imager != NULL && image != NULL);
    const gfold_cells_info *cells = gfold_cells_get_info(imager->cells);
    GFOLD_REQUIRE(channel >= 0 && channel < cells->channels);
    float *pattern = beam != NULL ? beam : imager->transform.plane;
    gfold_dirty_result made = {0};
    imager->count = cells->channel_start[channel + 1] - cells->channel_start[channel];
    if (imager->count == 0) {
        const size_t bytes = imager->transform.n * imager->transform.n * sizeof *image;
        memset(image, 0, bytes);
        memset(pattern, 0, bytes);
    } else {
        GFOLD_CHECK(weigh(imager, channel, &made.noise));
        GFOLD_CHECK(imager->options.likelihood == GFOLD_LIKELIHOOD_GRIDDED
                        ? image_cells(imager, model, image, pattern)
                        : image_visibilities(imager, channel, model, image, pattern));
        GFOLD_CHECK(gfold_beam_fit(cells->grid, pattern, peak_curvature(imager, cells->grid), &made.beam));
        const double scale = imager->options.unit == GFOLD_JY_PER_BEAM ? 1 : 1 / gfold_beam_area(made.beam);
        for (size_t i = 0; i < gfold_plane_pixels(cells->grid); i++) {
            image[i] = (float)(scale * image[i]);
        }
        made.noise *= scale;
    }
    gfold_export_struct(result, size, &made, sizeof made);
    return GFOLD_OK;
}
