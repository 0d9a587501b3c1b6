#include "imaging/model/flux.h"

#include "core/memory.h"
#include <math.h>

#define SOURCE "imaging/objective.cl"

size_t gfold_flux_bytes(gfold_image_grid grid, int planes) {
    return (size_t)planes * ((size_t)grid.npix + 3) * sizeof(float);
}

gfold_status gfold_flux_create(gfold_queue *queue, const gfold_image_data *data,
                               gfold_flux_constraint *flux) {
    const gfold_cells_info *info = &data->cells->info;
    const size_t bytes = (size_t)info->planes * sizeof(float);
    const char *what = "the flux";
    *flux = (gfold_flux_constraint){.queue = queue,
                                    .n = info->grid.npix,
                                    .planes = info->planes,
                                    .first = data->cells->first_plane - data->whole->first_plane,
                                    .all_planes = data->whole->info.planes};
    GFOLD_CHECK(GFOLD_NEW(flux->multipliers, flux->all_planes));
    GFOLD_CHECK(GFOLD_NEW(flux->misses, flux->all_planes));
    GFOLD_CHECK(GFOLD_NEW(flux->exchange, flux->planes));
    GFOLD_CHECK(gfold_buffer_create(queue, bytes * (size_t)flux->n, what, &flux->row_sums));
    GFOLD_CHECK(gfold_buffer_create(queue, bytes, what, &flux->excesses));
    GFOLD_CHECK(gfold_buffer_create(queue, bytes, what, &flux->offsets));
    return gfold_buffer_create(queue, bytes, what, &flux->pull);
}

void gfold_flux_release(gfold_flux_constraint *flux) {
    free(flux->multipliers);
    free(flux->misses);
    free(flux->exchange);
    gfold_buffer_release(&flux->row_sums);
    gfold_buffer_release(&flux->excesses);
    gfold_buffer_release(&flux->offsets);
    gfold_buffer_release(&flux->pull);
    *flux = (gfold_flux_constraint){0};
}

// The soft constraint's slope at no excess, such that at an excess of multiplier / k it is the multiplier.
static double offset_of(const gfold_flux_constraint *flux, int plane) {
    return (1 - flux->soft_strength / flux->strength) * flux->multipliers[plane];
}

static gfold_status write_offsets(const gfold_flux_constraint *flux) {
    for (int plane = 0; plane < flux->planes; plane++) {
        flux->exchange[plane] = (float)offset_of(flux, flux->first + plane);
    }
    return gfold_buffer_write(flux->queue, &flux->offsets, 0, flux->offsets.bytes, flux->exchange);
}

gfold_status gfold_flux_choose(gfold_flux_constraint *flux, const gfold_image_options *options,
                               gfold_image_units units, double stiffest) {
    flux->target = options->total_flux / units.flux;
    const double error = flux->target * options->total_flux_error;
    flux->strength = error > 0 ? 1 / (error * error * units.loss) : 0;
    flux->soft_strength = fmin(flux->strength, stiffest);
    return gfold_flux_is_softened(flux) ? write_offsets(flux) : GFOLD_OK;
}

void gfold_flux_start(gfold_flux_constraint *flux, const gfold_flux_constraint *other) {
    for (int plane = 0; plane < flux->all_planes; plane++) {
        flux->multipliers[plane] = other != NULL ? other->multipliers[plane] : 0;
    }
}

gfold_status gfold_flux_enqueue(const gfold_flux_constraint *flux, bool soft, const gfold_buffer *image,
                                gfold_sums *sums, int slot) {
    const gfold_buffer offsets = soft && gfold_flux_is_softened(flux) ? flux->offsets : (gfold_buffer){0};
    gfold_kernel *rows = NULL;
    gfold_kernel *pull = NULL;
    GFOLD_CHECK(gfold_kernel_get(flux->queue, SOURCE, "", "image_row_sums", &rows));
    GFOLD_CHECK(gfold_kernel_get(flux->queue, SOURCE, "", "image_flux_pull", &pull));
    gfold_range each_row = gfold_range_of(rows, 0);
    each_row.group[0] =
        gfold_context_kernels(gfold_queue_context(flux->queue)) == GFOLD_KERNELS_CPU ? 1 : each_row.group[0];
    each_row.items[0] = (size_t)flux->n * (size_t)flux->planes * each_row.group[0];
    GFOLD_CHECK(
        GFOLD_LAUNCH(rows, each_row, GFOLD_BUFFER(*image), GFOLD_INT(flux->n), GFOLD_BUFFER(flux->row_sums)));
    return GFOLD_LAUNCH(pull,
                        gfold_sums_sweep(sums, flux->queue, pull, (size_t)flux->planes, (size_t)flux->n),
                        GFOLD_BUFFER(flux->row_sums), GFOLD_INT(flux->n), GFOLD_INT(flux->planes),
                        GFOLD_FLOAT(flux->target), GFOLD_FLOAT(soft ? flux->soft_strength : flux->strength),
                        GFOLD_BUFFER(offsets), GFOLD_BUFFER(flux->excesses), GFOLD_BUFFER(flux->pull),
                        GFOLD_BUFFER(sums->partials), GFOLD_INT(slot));
}

// The constant makes the soft constraint touch the true one, from below.
double gfold_flux_read(const gfold_flux_constraint *flux, bool soft, double total) {
    for (int plane = 0; soft && gfold_flux_is_softened(flux) && plane < flux->all_planes; plane++) {
        total -= offset_of(flux, plane) * flux->multipliers[plane] / (2 * flux->strength);
    }
    return flux->strength > 0 ? total : 0;
}

// Fills `misses`, and leaves this part's in `exchange` too.
static gfold_status read_misses(const gfold_flux_constraint *flux) {
    GFOLD_CHECK(gfold_buffer_read(flux->queue, &flux->excesses, 0, flux->excesses.bytes, flux->exchange));
    memset(flux->misses, 0, (size_t)flux->all_planes * sizeof *flux->misses);
    for (int plane = 0; plane < flux->planes; plane++) {
        flux->exchange[plane] =
            (float)(flux->exchange[plane] - flux->multipliers[flux->first + plane] / flux->strength);
        flux->misses[flux->first + plane] = flux->exchange[plane];
    }
    return gfold_part_sum(flux->part, flux->misses, (size_t)flux->all_planes);
}

gfold_status gfold_flux_update(gfold_flux_constraint *flux, double allowed, bool *moved) {
    double gain = 0;
    GFOLD_CHECK(read_misses(flux));
    for (int plane = 0; plane < flux->all_planes; plane++) {
        gain += flux->soft_strength * flux->misses[plane] * flux->misses[plane] / 2;
    }
    *moved = gain > allowed;
    for (int plane = 0; *moved && plane < flux->all_planes; plane++) {
        flux->multipliers[plane] += flux->soft_strength * flux->misses[plane];
    }
    return *moved ? write_offsets(flux) : GFOLD_OK;
}

gfold_status gfold_flux_meet(gfold_flux_constraint *flux, const gfold_buffer *base) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(flux->queue, SOURCE, "", "image_flux_scale", &kernel));
    GFOLD_CHECK(read_misses(flux));
    for (int plane = 0; plane < flux->planes; plane++) {
        const double wanted = fmax(flux->target + flux->multipliers[flux->first + plane] / flux->strength, 0);
        const double sum = wanted + flux->exchange[plane];
        // No factor gives flux to an empty plane.
        flux->exchange[plane] = sum > 1e-3 * wanted ? (float)(-flux->exchange[plane] / sum) : 0;
    }
    // The excesses have been read, so their buffer is free to carry the shares.
    GFOLD_CHECK(gfold_buffer_write(flux->queue, &flux->excesses, 0, flux->excesses.bytes, flux->exchange));
    return GFOLD_LAUNCH(
        kernel, gfold_sweep(flux->queue, kernel, (size_t)flux->n * (size_t)flux->planes, (size_t)flux->n),
        GFOLD_BUFFER(*base), GFOLD_INT(flux->n), GFOLD_INT(flux->planes), GFOLD_BUFFER(flux->excesses));
}
