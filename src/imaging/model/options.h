// The checks on a model's options that their table cannot make.
#ifndef GFOLD_IMAGING_MODEL_OPTIONS_H
#define GFOLD_IMAGING_MODEL_OPTIONS_H

#include "imaging/data/cells.h"
#include <gridfold/imaging.h>

// A Gaussian's full width at half maximum, in standard deviations.
#define GFOLD_FWHM_SIGMAS 2.3548200450309493

// Reads a caller's options, which may be NULL, and checks them against each other.
gfold_status gfold_image_options_adopt(const gfold_image_options *given, gfold_image_options *options);

// Refuses a primary beam whose width neither they nor the pointing give.
gfold_status gfold_image_options_check_beam(const gfold_image_options *options, gfold_pointing pointing);

// The option that makes all the planes one fit, or NULL.
const char *gfold_image_options_joining(const gfold_image_options *options);

// Refuses options that these cells and maps cannot serve.
gfold_status gfold_image_options_check(const gfold_image_options *options, const gfold_cells *cells,
                                       const gfold_image_maps *maps);

// Puts a number in place of each strength that is GFOLD_AUTO.
void gfold_image_options_resolve(gfold_image_options *options, const gfold_cells *cells);

#endif
