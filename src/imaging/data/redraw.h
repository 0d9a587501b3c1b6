// Cells as another observation of a known sky would give them.
#ifndef GFOLD_IMAGING_DATA_REDRAW_H
#define GFOLD_IMAGING_DATA_REDRAW_H

#include "imaging/data/maps.h"

// A copy of the cells that holds the visibilities of `image`, through the options' primary beams and under
// their likelihood, without noise.
gfold_status gfold_cells_predict(gfold_context *context, const gfold_cells *cells,
                                 const gfold_image_options *options, const float *image,
                                 gfold_cells **predicted);

// Adds the noise that the weights state to such a copy. With `gain_errors`, the maps give each gain an
// error in amplitude too.
void gfold_cells_add_noise(gfold_cells *cells, const gfold_image_maps *gain_errors, uint64_t key);

#endif
