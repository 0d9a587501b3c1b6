#include "core/memory.h"
#include "imaging/data/samples.h"
#include "imaging/fourier/transform.h"
#include "imaging/products/beam.h"

// Beyond this many σ a Gaussian is below single precision.
static const double REACH = 6;

// A size with small prime factors, large enough that the beam does not wrap around the image's edge.
static int padded_size(int npix, int reach) {
    int power = 4;
    while (power < npix + reach) {
        power *= 2;
    }
    return power >= 32 && power / 4 * 3 >= npix + reach ? power / 4 * 3 : power;
}

// The beam about pixel (0, 0).
static void draw_kernel(const gfold_plane_transform *transform, double cell, gfold_beam beam, int reach) {
    const int n = (int)transform->n;
    const gfold_rotation axis = gfold_rotation_by(beam.angle);
    const double step = cell * GFOLD_FWHM_PER_SIGMA;
    for (int north = -reach; north <= reach; north++) {
        float *row = transform->plane + (size_t)((north + n) % n) * transform->n;
        for (int east = -reach; east <= reach; east++) {
            const double along = gfold_along(axis, east, north) * step / beam.major;
            const double across = gfold_across(axis, east, north) * step / beam.minor;
            row[(east + n) % n] = (float)exp(-(along * along + across * across) / 2);
        }
    }
}

static gfold_status convolve_plane(const gfold_plane_transform *transform, const float *response,
                                   gfold_image_grid grid, const float *image, float *convolved) {
    const size_t npix = (size_t)grid.npix;
    const size_t n = transform->n;
    memset(transform->plane, 0, n * n * sizeof *transform->plane);
    for (size_t row = 0; row < npix; row++) {
        memcpy(transform->plane + row * n, image + row * npix, npix * sizeof *image);
    }
    GFOLD_CHECK(gfold_fft_forward_host(transform->fft, transform->plane, transform->spectrum));
    // The kernel is even, so its transform is real.
    const double scale = grid.cell * grid.cell / (double)(n * n);
    for (size_t i = 0; i < 2 * transform->modes; i++) {
        transform->spectrum[i] = (float)(scale * transform->spectrum[i] * response[i - i % 2]);
    }
    GFOLD_CHECK(gfold_fft_inverse_host(transform->fft, transform->spectrum, transform->plane));
    for (size_t row = 0; row < npix; row++) {
        memcpy(convolved + row * npix, transform->plane + row * n, npix * sizeof *image);
    }
    return GFOLD_OK;
}

gfold_status gfold_image_convolve(gfold_context *context, gfold_image_grid grid, int planes,
                                  const float *image, gfold_beam beam, float *convolved) {
    GFOLD_REQUIRE(context != NULL && planes > 0);
    GFOLD_CHECK(gfold_image_grid_check(grid));
    GFOLD_REQUIRE(image != NULL && convolved != NULL);
    GFOLD_REQUIRE(beam.major > 0 && beam.minor > 0 && isfinite(beam.major + beam.minor + beam.angle));
    const double sigma = fmax(beam.major, beam.minor) / GFOLD_FWHM_PER_SIGMA / grid.cell;
    const int reach = (int)fmin(ceil(REACH * sigma), grid.npix - 1);
    const size_t pixels = gfold_plane_pixels(grid);
    gfold_status status = GFOLD_OK;
    gfold_plane_transform transform = {0};
    float *response = NULL;
    GFOLD_TRY(gfold_plane_transform_init(context, padded_size(grid.npix, reach), &transform));
    GFOLD_TRY(GFOLD_NEW(response, 2 * transform.modes));
    draw_kernel(&transform, grid.cell, beam, reach);
    GFOLD_TRY(gfold_fft_forward_host(transform.fft, transform.plane, response));
    for (size_t plane = 0; plane < (size_t)planes; plane++) {
        GFOLD_TRY(
            convolve_plane(&transform, response, grid, image + plane * pixels, convolved + plane * pixels));
    }
done:
    free(response);
    gfold_plane_transform_release(&transform);
    return status;
}
