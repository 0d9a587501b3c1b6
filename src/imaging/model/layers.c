#include "imaging/model/layers.h"

#include "core/memory.h"
#include "imaging/model/options.h"
#include <math.h>

#define SOURCE "imaging/objective.cl"

// The Gaussian is cut off this many standard deviations out.
static const double SMOOTHING_REACH = 5;

static bool has_support(const gfold_image_maps *maps, const gfold_image_options *options) {
    return maps->mask != NULL && options->mask_mode == GFOLD_MASK_SUPPORT;
}

size_t gfold_layers_bytes(const gfold_cells *cells, int channels, const gfold_image_maps *maps,
                          const gfold_image_options *options) {
    const gfold_image_grid grid = cells->info.grid;
    const bool has_beams = options->primary_beam != GFOLD_PRIMARY_BEAM_NONE;
    const size_t planes =
        (size_t)has_support(maps, options) + (has_beams ? (size_t)cells->info.pointing_count : 0);
    return (planes * gfold_plane_pixels(grid) + (size_t)grid.npix) * sizeof(float) +
           (has_beams ? gfold_cube_bytes(grid, channels) : 0);
}

gfold_status gfold_upload_mask(gfold_queue *queue, gfold_image_grid grid, const uint8_t *mask, bool inside,
                               gfold_buffer *plane) {
    const size_t pixels = gfold_plane_pixels(grid);
    float *weights = NULL;
    GFOLD_CHECK(GFOLD_NEW(weights, pixels));
    for (size_t i = 0; i < pixels; i++) {
        weights[i] = (mask[i] != 0) == inside ? 1.0F : 0.0F;
    }
    const gfold_status status =
        gfold_buffer_upload(queue, weights, pixels * sizeof(float), "the mask", plane);
    free(weights);
    return status;
}

// `beams` has those of this device's pointings. If there are others, it serves as scratch for them all.
static gfold_status find_overlap(gfold_layers *layers, const gfold_cells *cells,
                                 const gfold_image_options *options, float *beams) {
    gfold_status status = GFOLD_OK;
    const size_t pixels = gfold_plane_pixels(layers->grid);
    const bool has_all = cells->info.pointing_count == layers->pointings;
    double *squares = NULL;
    GFOLD_TRY(GFOLD_NEW(squares, pixels));
    for (int i = 0; i < cells->info.pointing_count; i++) {
        float *beam = has_all ? beams + (size_t)i * pixels : beams;
        GFOLD_TRY(has_all ? GFOLD_OK
                          : gfold_image_pointing_beam(layers->grid, options, cells->pointings[i], beam));
        for (size_t pixel = 0; pixel < pixels; pixel++) {
            squares[pixel] += beam[pixel] * beam[pixel];
            layers->overlap = fmax(layers->overlap, squares[pixel]);
        }
    }
done:
    free(squares);
    return status;
}

static gfold_status upload_beams(gfold_layers *layers, const gfold_image_data *data,
                                 const gfold_image_options *options) {
    gfold_status status = GFOLD_OK;
    const gfold_cells *cells = data->cells;
    const char *what = "the primary beam";
    const size_t pixels = gfold_plane_pixels(layers->grid);
    const size_t count = pixels * (size_t)layers->pointings;
    float *beams = NULL;
    GFOLD_TRY(GFOLD_NEW(beams, count));
    for (size_t i = 0; i < (size_t)layers->pointings; i++) {
        GFOLD_TRY(gfold_image_pointing_beam(layers->grid, options, cells->pointings[i], beams + i * pixels));
    }
    GFOLD_TRY(gfold_buffer_upload(layers->queue, beams, count * sizeof(float), what, &layers->beams));
    GFOLD_TRY(find_overlap(layers, data->whole, options, beams));
    GFOLD_TRY(gfold_buffer_upload(layers->queue, NULL, gfold_cube_bytes(layers->grid, cells->info.channels),
                                  what, &layers->seen));
done:
    free(beams);
    return status;
}

gfold_status gfold_layers_create(gfold_queue *queue, const gfold_image_data *data,
                                 const gfold_image_options *options, gfold_layers *layers) {
    const gfold_image_grid grid = data->cells->info.grid;
    *layers = (gfold_layers){.queue = queue,
                             .grid = grid,
                             .planes = data->cells->info.planes,
                             .pointings = data->cells->info.pointing_count,
                             .overlap = 1};
    if (has_support(&data->maps, options)) {
        GFOLD_CHECK(gfold_upload_mask(queue, grid, data->maps.mask, true, &layers->support));
    }
    if (options->primary_beam != GFOLD_PRIMARY_BEAM_NONE) {
        GFOLD_CHECK(upload_beams(layers, data, options));
    }
    return gfold_buffer_create(queue, (size_t)grid.npix * sizeof(float), "the smoothing", &layers->taps);
}

void gfold_layers_release(gfold_layers *layers) {
    gfold_buffer_release(&layers->taps);
    gfold_buffer_release(&layers->support);
    gfold_buffer_release(&layers->beams);
    gfold_buffer_release(&layers->seen);
}

gfold_status gfold_layers_set_smoothing(gfold_layers *layers, double fwhm) {
    const double sigma = fwhm / (GFOLD_FWHM_SIGMAS * layers->grid.cell);
    const int reach = (int)(SMOOTHING_REACH * sigma);
    layers->radius = GFOLD_MIN(reach, layers->grid.npix - 1);
    if (layers->radius == 0) {
        return GFOLD_OK;
    }
    double total = 1;
    for (int k = 1; k <= reach; k++) {
        total += 2 * exp(-0.5 * k * k / (sigma * sigma));
    }
    float *taps = NULL;
    GFOLD_CHECK(GFOLD_NEW(taps, layers->radius + 1));
    for (int k = 0; k <= layers->radius; k++) {
        taps[k] = (float)(exp(-0.5 * k * k / (sigma * sigma)) / total);
    }
    const gfold_status status = gfold_buffer_write(layers->queue, &layers->taps, 0,
                                                   ((size_t)layers->radius + 1) * sizeof *taps, taps);
    free(taps);
    return status;
}

static gfold_range over_rows(const gfold_layers *layers, const gfold_kernel *kernel) {
    const size_t n = (size_t)layers->grid.npix;
    return gfold_sweep(layers->queue, kernel, n * (size_t)layers->planes, n);
}

static gfold_status hann(const gfold_layers *layers, const gfold_buffer *from, const gfold_buffer *to) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(layers->queue, SOURCE, "", "image_hann", &kernel));
    return GFOLD_LAUNCH(kernel, over_rows(layers, kernel), GFOLD_BUFFER(*from), GFOLD_BUFFER(*to),
                        GFOLD_INT(layers->grid.npix), GFOLD_INT(layers->planes));
}

// Smooths a cube along the rows into `scratch`, and along the columns back again.
static gfold_status smooth(const gfold_layers *layers, const gfold_buffer *cube,
                           const gfold_buffer *scratch) {
    for (int north = 0; layers->radius > 0 && north <= 1; north++) {
        gfold_kernel *kernel = NULL;
        GFOLD_CHECK(gfold_kernel_get(layers->queue, SOURCE, "", "image_blur", &kernel));
        GFOLD_CHECK(GFOLD_LAUNCH(kernel, over_rows(layers, kernel), GFOLD_BUFFER(*(north ? scratch : cube)),
                                 GFOLD_BUFFER(*(north ? cube : scratch)), GFOLD_INT(layers->grid.npix),
                                 GFOLD_INT(layers->planes), GFOLD_BUFFER(layers->taps),
                                 GFOLD_INT(layers->radius), GFOLD_INT(north)));
    }
    return GFOLD_OK;
}

gfold_status gfold_layers_weigh(const gfold_layers *layers, const gfold_buffer *from, const gfold_buffer *to,
                                const gfold_buffer *weights, double scale) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(layers->queue, SOURCE, "", "image_weigh", &kernel));
    return GFOLD_LAUNCH(kernel, over_rows(layers, kernel), GFOLD_BUFFER(*from), GFOLD_BUFFER(*to),
                        GFOLD_INT(layers->grid.npix), GFOLD_INT(layers->planes), GFOLD_BUFFER(*weights),
                        GFOLD_FLOAT(scale));
}

// One of the two kernels between the image and `seen`, over the planes that it writes.
static gfold_status through_beams(const gfold_layers *layers, const char *name, int written,
                                  const gfold_buffer *image) {
    const size_t n = (size_t)layers->grid.npix;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(layers->queue, SOURCE, "", name, &kernel));
    return GFOLD_LAUNCH(kernel, gfold_sweep(layers->queue, kernel, n * (size_t)written, n),
                        GFOLD_BUFFER(*image), GFOLD_BUFFER(layers->seen), GFOLD_INT(n),
                        GFOLD_INT(layers->planes), GFOLD_BUFFER(layers->beams), GFOLD_INT(layers->pointings));
}

gfold_status gfold_layers_to_pointings(const gfold_layers *layers, const gfold_buffer *image) {
    return through_beams(layers, "image_to_pointings", layers->planes * layers->pointings, image);
}

gfold_status gfold_layers_from_pointings(const gfold_layers *layers, const gfold_buffer *image_gradient) {
    return through_beams(layers, "image_from_pointings", layers->planes, image_gradient);
}

static gfold_status confine(const gfold_layers *layers, const gfold_buffer *cube) {
    return layers->support.bytes > 0 ? gfold_layers_weigh(layers, cube, cube, &layers->support, 1) : GFOLD_OK;
}

gfold_status gfold_layers_forward(const gfold_layers *layers, const gfold_buffer *base,
                                  const gfold_buffer *image, const gfold_buffer *scratch) {
    GFOLD_CHECK(hann(layers, base, image));
    GFOLD_CHECK(smooth(layers, image, scratch));
    return confine(layers, image);
}

gfold_status gfold_layers_adjoint(const gfold_layers *layers, const gfold_buffer *image_gradient,
                                  const gfold_buffer *base_gradient, const gfold_projection *projection) {
    GFOLD_CHECK(confine(layers, image_gradient));
    GFOLD_CHECK(smooth(layers, image_gradient, base_gradient));
    if (projection == NULL) {
        return hann(layers, image_gradient, base_gradient);
    }
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(layers->queue, SOURCE, "", "image_hann_projected", &kernel));
    return GFOLD_LAUNCH(kernel, over_rows(layers, kernel), GFOLD_BUFFER(*image_gradient),
                        GFOLD_BUFFER(*base_gradient), GFOLD_INT(layers->grid.npix), GFOLD_INT(layers->planes),
                        GFOLD_BUFFER(*projection->point), GFOLD_FLOAT(projection->stiffness),
                        GFOLD_FLOAT(projection->softness), GFOLD_FLOAT(projection->lowest));
}
