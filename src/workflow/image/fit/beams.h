// The primary beams through which a command sees the sky: none, one, or one for each pointing of a mosaic.
#ifndef GFOLD_WORKFLOW_IMAGE_FIT_BEAMS_H
#define GFOLD_WORKFLOW_IMAGE_FIT_BEAMS_H

#include "workflow/job/command.h"

// The rows of the model's table that describe the primary beam, for the commands that lack the others.
const gfold_option_table *gfold_job_image_beam_table(void);
const gfold_option_table *gfold_job_image_beam_limit_table(void);

// Zeroed, it may be released.
typedef struct image_beams {
    gfold_primary_beam shape;
    double fwhm;
    const gfold_pointing *pointings; // NULL without a primary beam
    size_t count;                    // 1 without one
    size_t pixels;
    float *planes; // one for each pointing, once they are drawn
    bool *faint;   // the pixels that no pointing sees well enough
} image_beams;

// Gives a mosaic its default beam, in `options` too, and has the observation keep its pointings apart.
gfold_status gfold_job_image_choose_beams(gfold_job *job, gfold_observation *observation,
                                          const gfold_image_options *options, image_beams *beams);
// The field in arcsec that holds a mosaic, or 0 for anything else.
double gfold_job_image_mosaic_field(const image_beams *beams);
// For an image whose middle lies so far from the phase centre.
gfold_status gfold_job_image_draw_beams(gfold_image_grid grid, double east, double north, image_beams *beams);
// The same for the run's own grid: it also finds the faint pixels, and adds the pointings to the summary.
gfold_status gfold_job_image_place_beams(gfold_job *job, gfold_image_grid grid, image_beams *beams);
void gfold_job_image_release_beams(image_beams *beams);

// The sky as the antennas see it, with a plane for each channel of the cells; NULL without a primary beam.
// The caller frees it.
gfold_status gfold_job_image_apply_beams(const image_beams *beams, size_t planes, const float *cube,
                                         float **apparent);

// Whether a mosaic's image is blank there.
static inline bool image_is_blank(const image_beams *beams, size_t pixel) {
    return beams->count > 1 && beams->faint[pixel % beams->pixels];
}

// For a summary; NULL without memory.
json_t *gfold_job_image_describe_pointings(const gfold_pointing *pointings, size_t count, double fwhm);

#endif
