#include "workflow/image/products/dirty_cube.h"

#include "workflow/image/products/pictures.h"

#include <math.h>
#include <string.h>

// What the pointings of one plane add up to.
typedef struct mosaic_sums {
    float *image, *beam; // of one pointing
    double *weighted, *weight;
} mosaic_sums;

// The mean of the pointings' corrected images, each weighted by its inverse variance. The beam is that of the
// pointing with the least noise.
static gfold_status combine_pointings(const image_input *input, const float *model, size_t plane,
                                      const mosaic_sums *sums, image_dirty_cube *cube) {
    const size_t pixels = input->pixels;
    gfold_dirty_result *best = &cube->channels[plane];
    memset(sums->weighted, 0, 2 * pixels * sizeof *sums->weighted);
    for (size_t pointing = 0; pointing < input->beams.count; pointing++) {
        const size_t channel = plane * input->beams.count + pointing;
        const float *response = input->beams.planes + pointing * pixels;
        gfold_dirty_result own;
        GFOLD_CHECK(gfold_imager_run(cube->imager, (int)channel,
                                     model != NULL ? model + channel * pixels : NULL, sums->image, sums->beam,
                                     &own, sizeof own));
        for (size_t i = 0; own.noise > 0 && i < pixels; i++) {
            sums->weighted[i] += response[i] / (own.noise * own.noise) * sums->image[i];
            sums->weight[i] += response[i] / (own.noise * own.noise) * response[i];
        }
        if (own.noise > 0 && (best->noise == 0 || own.noise < best->noise)) {
            *best = own;
            if (cube->beams != NULL) {
                memcpy(cube->beams + plane * pixels, sums->beam, pixels * sizeof *sums->beam);
            }
        }
    }
    double most = 0;
    for (size_t i = 0; i < pixels; i++) {
        const double mean = sums->weight[i] > 0 ? sums->weighted[i] / sums->weight[i] : 0;
        cube->pixels[plane * pixels + i] = input->beams.faint[i] ? NAN : (float)mean;
        most = fmax(most, sums->weight[i]);
    }
    best->noise = most > 0 ? 1 / sqrt(most) : 0;
    for (size_t i = 0; (int)plane == cube->brightest && i < pixels; i++) {
        cube->sensitivity[i] = (float)sqrt(sums->weight[i] / most);
    }
    return GFOLD_OK;
}

static gfold_status image_planes(gfold_job *job, const image_input *input, const float *model,
                                 const mosaic_sums *sums, image_dirty_cube *cube) {
    const gfold_observer *observer = gfold_job_observer(job);
    for (size_t plane = 0; plane < input->planes; plane++) {
        const size_t first = plane * input->pixels;
        GFOLD_CHECK(sums->image != NULL
                        ? combine_pointings(input, model, plane, sums, cube)
                        : gfold_imager_run(cube->imager, (int)plane, model != NULL ? model + first : NULL,
                                           cube->pixels + first,
                                           cube->beams != NULL ? cube->beams + first : NULL,
                                           &cube->channels[plane], sizeof *cube->channels));
        const gfold_progress progress = {
            .unit = "channel", .done = (int64_t)plane + 1, .total = (int64_t)input->planes, .loss = NAN};
        if (!observer->progress(observer->user, &progress)) {
            return GFOLD_FAIL(GFOLD_ERROR_CANCELLED, "cancelled at channel %zu", plane);
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_job_image_dirty_cube_make(gfold_job *job, gfold_context *context, const image_input *input,
                                             const float *model, bool keep_beams, image_dirty_cube *cube) {
    const gfold_dirty_options *options = gfold_job_values(job, gfold_dirty_option_table());
    gfold_status status = GFOLD_OK;
    mosaic_sums sums = {0};
    cube->brightest = gfold_job_image_brightest_plane(input->cells);
    GFOLD_TRY(gfold_imager_create(context, input->cells, options, &cube->imager));
    GFOLD_TRY(JOB_NEW(cube->pixels, input->planes * input->pixels));
    GFOLD_TRY(JOB_NEW(cube->channels, input->planes));
    GFOLD_TRY(keep_beams ? JOB_NEW(cube->beams, input->planes * input->pixels) : GFOLD_OK);
    if (input->beams.planes != NULL) {
        GFOLD_TRY(JOB_NEW(cube->sensitivity, input->pixels));
        memcpy(cube->sensitivity, input->beams.planes, input->pixels * sizeof *cube->sensitivity);
    }
    if (input->beams.planes != NULL && input->beams.count > 1) {
        GFOLD_TRY(JOB_NEW(sums.image, 2 * input->pixels));
        GFOLD_TRY(JOB_NEW(sums.weighted, 2 * input->pixels));
        sums.beam = sums.image + input->pixels;
        sums.weight = sums.weighted + input->pixels;
    }
    GFOLD_TRY(image_planes(job, input, model, &sums, cube));
    cube->image = gfold_job_image_input_cube(input, cube->pixels, options->unit);
    cube->image.beam = cube->channels[cube->brightest].beam;
done:
    free(sums.image);
    free(sums.weighted);
    return status;
}

void gfold_job_image_dirty_cube_correct(const image_input *input, image_dirty_cube *cube) {
    const bool uncorrected = cube->sensitivity != NULL && input->beams.count == 1;
    for (size_t i = 0; uncorrected && i < input->planes * input->pixels; i++) {
        const size_t pixel = i % input->pixels;
        cube->pixels[i] = input->beams.faint[pixel] ? NAN : cube->pixels[i] / cube->sensitivity[pixel];
    }
}

gfold_status gfold_job_image_write_sensitivity(gfold_job *job, const image_input *input,
                                               const image_dirty_cube *cube) {
    gfold_sky_frame frame = *input->info->frame;
    frame.frequency = frame.frequency != NULL ? frame.frequency + cube->brightest : NULL;
    image_product product = {"sensitivity", "sensitivity of the mosaic",
                             gfold_job_image_input_cube(input, cube->sensitivity, GFOLD_NO_UNIT), &frame,
                             false};
    product.image.planes = 1;
    return input->beams.count > 1 ? gfold_job_image_write_product(job, &product) : GFOLD_OK;
}

void gfold_job_image_dirty_cube_release(image_dirty_cube *cube) {
    gfold_imager_destroy(cube->imager);
    free(cube->pixels);
    free(cube->beams);
    free(cube->channels);
    free(cube->sensitivity);
}

json_t *gfold_job_image_describe_beam(gfold_beam beam) {
    return json_pack("{s:o, s:o, s:o}", "major", gfold_json_real(beam.major), "minor",
                     gfold_json_real(beam.minor), "angle", gfold_json_real(beam.angle));
}
