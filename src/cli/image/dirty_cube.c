#include "cli/image/dirty_cube.h"

#include "cli/image/pictures.h"

#include <math.h>

gfold_status image_dirty_cube_make(cli_run *run, gfold_context *context, const image_input *input,
                                   const float *model, bool keep_beams, image_dirty_cube *cube) {
    const gfold_dirty_options *options = cli_options(run, gfold_dirty_option_table());
    const gfold_observer *observer = cli_observer(run);
    GFOLD_CHECK(gfold_imager_create(context, input->cells, options, &cube->imager));
    GFOLD_CHECK(CLI_NEW(cube->pixels, input->planes * input->pixels));
    GFOLD_CHECK(CLI_NEW(cube->channels, input->planes));
    if (keep_beams) {
        GFOLD_CHECK(CLI_NEW(cube->beams, input->planes * input->pixels));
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
    cube->brightest = image_brightest_channel(input->cells);
    cube->image = image_input_cube(input, cube->pixels, options->unit);
    cube->image.beam = cube->channels[cube->brightest].beam;
    return GFOLD_OK;
}

void image_dirty_cube_release(image_dirty_cube *cube) {
    gfold_imager_destroy(cube->imager);
    free(cube->pixels);
    free(cube->beams);
    free(cube->channels);
}

json_t *image_describe_beam(gfold_beam beam) {
    return json_pack("{s:o, s:o, s:o}", "major", cli_json_real(beam.major), "minor",
                     cli_json_real(beam.minor), "angle", cli_json_real(beam.angle));
}
