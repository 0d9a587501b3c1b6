// The χ² of the visibilities at a cost that does not depend on their number.
//
// It is quadratic in the image, and its Hessian is a convolution with the dirty beam, which an FFT of twice
// the side applies. Expanded about an empty image its terms would cancel far beyond single precision, so it
// is expanded about a reference image, whose own χ² and gradient come from one pass over the visibilities.
#ifndef GFOLD_IMAGING_LIKELIHOOD_QUADRATIC_H
#define GFOLD_IMAGING_LIKELIHOOD_QUADRATIC_H

#include "imaging/likelihood/exact.h"

// The slots of the sums that it fills, counted from its first.
typedef enum gfold_quadratic_slot {
    GFOLD_SLOT_TRAIN, // χ² at the reference, as gfold_exact_gradient sums it
    GFOLD_SLOT_TEST,
    GFOLD_SLOT_ALWAYS,
    GFOLD_SLOT_LINEAR, // scale χ²/2 has since changed by this, and half of the next
    GFOLD_SLOT_SQUARE,
    GFOLD_SLOT_DISTANCE, // the summed size of the pixels' changes
    GFOLD_QUADRATIC_SLOTS
} gfold_quadratic_slot;

// Held by value; a zeroed one may be released.
typedef struct gfold_quadratic {
    const gfold_exact *exact; // these two are borrowed
    const gfold_exact_data *data;
    gfold_buffer response;                 // of the Hessian
    gfold_buffer reference, slope, change; // cubes: the image, the gradient there, and the way from it
    int fold;
    bool has_response;  // for that fold
    bool has_reference; // clear it, and the next image becomes the reference
} gfold_quadratic;

// What the gfold_exact that it borrows must be made for.
gfold_exact_size gfold_quadratic_size(gfold_exact_size size);

// `cube_bytes` is the size of the cubes that it will be given, which are padded to whole blocks.
size_t gfold_quadratic_bytes(const gfold_context *context, gfold_exact_size size, size_t cube_bytes);
gfold_status gfold_quadratic_create(const gfold_exact *exact, const gfold_exact_data *data, size_t cube_bytes,
                                    gfold_quadratic *quadratic);
void gfold_quadratic_release(gfold_quadratic *quadratic);

// Gives the gradient of scale χ²/2 over the visibilities that train in `fold`, and fills the slots. `scale`
// is the same whenever `fold` is. `gradient` may be `cube`.
gfold_status gfold_quadratic_gradient(gfold_quadratic *quadratic, int fold, double scale,
                                      const gfold_buffer *cube, const gfold_buffer *gradient,
                                      gfold_sums *sums, int slot);

#endif
