// The images that shape a fit, brought to its grid.
#include "workflow/image/fit/workload.h"

#include <math.h>

typedef struct map_options {
    size_t size;
    char mask[JOB_PATH], start[JOB_PATH], prior[JOB_PATH];
    char prior_fwhm[48];
} map_options;

const gfold_option_table *gfold_job_image_map_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(TEXT, "mask", map_options, mask), .choices = "FITS",
         .help = "an image that is not zero where the source may be; see --mask-mode"},
        {GFOLD_OPTION(TEXT, "start", map_options, start), .choices = "FITS",
         .help = "the image or cube to start from"},
        {GFOLD_OPTION(TEXT, "prior", map_options, prior), .choices = "FITS",
         .help = "the image or cube that the entropy is measured against"},
        {GFOLD_OPTION(TEXT, "prior-fwhm", map_options, prior_fwhm), .choices = "ARCSEC",
         .help = "a round Gaussian this wide, with the --total-flux, as the start and as entropy's prior"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(map_options, options);
    return &table;
}

gfold_status gfold_job_image_add_map_inputs(gfold_job *job) {
    const map_options *options = gfold_job_values(job, gfold_job_image_map_table());
    const char *const paths[] = {options->mask, options->start, options->prior};
    for (size_t i = 0; i < sizeof paths / sizeof paths[0]; i++) {
        if (paths[i][0] != '\0') {
            GFOLD_CHECK(gfold_job_note_input(job, paths[i]));
        }
    }
    return GFOLD_OK;
}

bool gfold_job_image_has_maps(gfold_job *job) {
    const map_options *options = gfold_job_values(job, gfold_job_image_map_table());
    return options->mask[0] != '\0' || options->start[0] != '\0' || options->prior[0] != '\0' ||
           options->prior_fwhm[0] != '\0';
}

// A pixel is inside if the mask, in any of its planes, covers half of it.
static gfold_status read_mask(gfold_job *job, const char *path, const image_input *input,
                              gfold_image_maps *maps) {
    gfold_status status = GFOLD_OK;
    gfold_sky_image *image = NULL;
    float *covered = NULL;
    uint8_t *mask = NULL;
    GFOLD_TRY(gfold_fits_read(path, input->grid.cell, input->info->frame, gfold_job_observer(job), &image));
    float *flat = (float *)image->pixels;
    const size_t count = (size_t)image->grid.npix * (size_t)image->grid.npix;
    for (size_t i = 0; i < (size_t)image->planes * count; i++) {
        flat[i % count] = (float)(flat[i % count] != 0 || flat[i] != 0);
    }
    image->planes = 1;
    GFOLD_TRY(JOB_NEW(covered, input->pixels));
    GFOLD_TRY(gfold_sky_image_resample(image, input->grid, covered));
    GFOLD_TRY(JOB_NEW(mask, input->pixels));
    maps->mask = mask;
    size_t inside = 0;
    for (size_t i = 0; i < input->pixels; i++) {
        mask[i] = covered[i] >= 0.5F;
        inside += mask[i];
    }
    if (inside == 0) {
        status = GFOLD_FAIL(GFOLD_ERROR_INPUT,
                            "the mask %s is zero over the whole field; set it to 1 on the source, or widen "
                            "the field to reach it with --npix",
                            path);
    }
done:
    free(covered);
    gfold_fits_free(image);
    return status;
}

static gfold_status read_planes(gfold_job *job, const char *path, const image_input *input, const float **map,
                                int *planes) {
    gfold_status status = GFOLD_OK;
    gfold_sky_image *image = NULL;
    float *pixels = NULL;
    GFOLD_TRY(gfold_job_image_read_brightness(job, path, input->grid.cell, input->info->frame, &image));
    if (image->planes != 1 && image->planes != input->info->planes) {
        GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_INPUT,
                             "%s has %d planes and the fit has %d; give one plane, or one for each", path,
                             image->planes, input->info->planes));
    }
    GFOLD_TRY(JOB_NEW(pixels, (size_t)image->planes * input->pixels));
    *map = pixels;
    *planes = image->planes;
    GFOLD_TRY(gfold_sky_image_resample(image, input->grid, pixels));
done:
    gfold_fits_free(image);
    return status;
}

// It has a floor, without which entropy would forbid anything in its wings.
static gfold_status draw_gaussian(gfold_job *job, const char *text, const image_input *input,
                                  const float **map, int *planes) {
    const double floor = 1e-6;
    const gfold_image_options *options = gfold_job_values(job, gfold_image_option_table());
    const size_t npix = (size_t)input->grid.npix;
    double fwhm = 0;
    float *pixels = NULL;
    GFOLD_CHECK(gfold_job_image_parse_angle("prior-fwhm", text, &fwhm));
    if (options->total_flux == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--prior-fwhm needs the Gaussian's flux; give --total-flux one value");
    }
    if (fwhm < input->grid.cell || fwhm > 2 * input->grid.npix * input->grid.cell) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "--prior-fwhm is %g arcsec, and must be from one pixel, %g, to twice the field; check "
            "its unit, as in 50uas",
            fwhm, input->grid.cell);
    }
    GFOLD_CHECK(JOB_NEW(pixels, input->pixels));
    double flux = 0;
    for (size_t i = 0; i < input->pixels; i++) {
        const size_t row = i / npix;
        const double radius =
            hypot((double)row - 0.5 * (double)npix, (double)(i % npix) - 0.5 * (double)npix);
        pixels[i] = (float)(exp2(-4 * pow(radius * input->grid.cell / fwhm, 2)) + floor);
        flux += pixels[i] * input->grid.cell * input->grid.cell;
    }
    for (size_t i = 0; i < input->pixels; i++) {
        pixels[i] = (float)(pixels[i] * options->total_flux / flux);
    }
    *map = pixels;
    *planes = 1;
    return GFOLD_OK;
}

// From a file if there is one, and else from --prior-fwhm if that is given.
static gfold_status read_map(gfold_job *job, const char *path, const image_input *input, const float **map,
                             int *planes) {
    const map_options *options = gfold_job_values(job, gfold_job_image_map_table());
    if (path[0] != '\0') {
        return read_planes(job, path, input, map, planes);
    }
    return options->prior_fwhm[0] != '\0' ? draw_gaussian(job, options->prior_fwhm, input, map, planes)
                                          : GFOLD_OK;
}

gfold_status gfold_job_image_read_maps(gfold_job *job, const image_input *input, gfold_image_maps *maps) {
    const map_options *options = gfold_job_values(job, gfold_job_image_map_table());
    if (options->mask[0] != '\0') {
        GFOLD_CHECK(read_mask(job, options->mask, input, maps));
    }
    GFOLD_CHECK(read_map(job, options->start, input, &maps->start, &maps->start_planes));
    return read_map(job, options->prior, input, &maps->prior, &maps->prior_planes);
}

void gfold_job_image_release_maps(gfold_image_maps *maps) {
    free((void *)maps->mask);
    free((void *)maps->start);
    free((void *)maps->prior);
    free((void *)maps->gain_errors);
}
