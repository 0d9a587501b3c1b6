#include "workflow/image/products/dirty_cube.h"

#include "workflow/image/products/pictures.h"

#include <math.h>

gfold_status gfold_job_image_dirty_cube_make(gfold_job *job, gfold_context *context, const image_input *input,
                                             const float *model, bool keep_beams, image_dirty_cube *cube) {
    const gfold_dirty_options *options = gfold_job_values(job, gfold_dirty_option_table());
    const gfold_observer *observer = gfold_job_observer(job);
    GFOLD_CHECK(gfold_imager_create(context, input->cells, options, &cube->imager));
    GFOLD_CHECK(JOB_NEW(cube->pixels, input->planes * input->pixels));
    GFOLD_CHECK(JOB_NEW(cube->channels, input->planes));
    if (keep_beams) {
        GFOLD_CHECK(JOB_NEW(cube->beams, input->planes * input->pixels));
    }
    for (size_t plane = 0; plane < input->planes; plane++) {
        const size_t first = plane * input->pixels;
        GFOLD_CHECK(gfold_imager_run(cube->imager, (int)plane, model != NULL ? model + first : NULL,
                                     cube->pixels + first, keep_beams ? cube->beams + first : NULL,
                                     &cube->channels[plane], sizeof *cube->channels));
        const gfold_progress progress = {
            .unit = "channel", .done = (int64_t)plane + 1, .total = (int64_t)input->planes, .loss = NAN};
        if (!observer->progress(observer->user, &progress)) {
            return GFOLD_FAIL(GFOLD_ERROR_CANCELLED, "cancelled at channel %zu", plane);
        }
    }
    cube->brightest = gfold_job_image_brightest_channel(input->cells);
    cube->image = gfold_job_image_input_cube(input, cube->pixels, options->unit);
    cube->image.beam = cube->channels[cube->brightest].beam;
    return GFOLD_OK;
}

void gfold_job_image_dirty_cube_release(image_dirty_cube *cube) {
    gfold_imager_destroy(cube->imager);
    free(cube->pixels);
    free(cube->beams);
    free(cube->channels);
}

json_t *gfold_job_image_describe_beam(gfold_beam beam) {
    return json_pack("{s:o, s:o, s:o}", "major", gfold_json_real(beam.major), "minor",
                     gfold_json_real(beam.minor), "angle", gfold_json_real(beam.angle));
}
