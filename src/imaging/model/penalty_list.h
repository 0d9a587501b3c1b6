// The list of penalties, which everything else on the host loops over.
#ifndef GFOLD_IMAGING_MODEL_PENALTY_LIST_H
#define GFOLD_IMAGING_MODEL_PENALTY_LIST_H

#include "cl/imaging/shared.h"
#include <gridfold/imaging.h>

enum {
    GFOLD_PENALTY_OWN = GFOLD_BUILT_IN_PENALTIES, // the caller's, which has a kernel to itself
    GFOLD_PENALTIES
};

// A corner at zero stalls the solver, so the kernel rounds it off by r, its `rounding`.
typedef enum gfold_penalty_corner {
    GFOLD_CORNER_NONE,
    GFOLD_CORNER_ROOT, // |x| is sqrt(x² + r²), and the kernel sums that less r
    GFOLD_CORNER_SIZE, // |I| is I, unless the image is signed; it is then a root that is allowed for as the
                       // next
    GFOLD_CORNER_LOGARITHM // I ln I is I ln(I + r), and the preconditioner allows for its curvature of 1 / I
} gfold_penalty_corner;

// What automatic strengths are made from; docs/explanation/imaging-model.md gives the reasoning.
typedef struct gfold_data_scales {
    double slope;     // the scatter that the noise gives the data term's slope in one pixel
    double stiffness; // the inverse variance of differences between pixels, given the data's power spectrum
} gfold_data_scales;

typedef struct gfold_penalty {
    gfold_image_penalty description;
    bool squared; // its sum scales as the square of the image, and not as the image
    bool always;  // the kernel sums it whether or not it is `wanted`
    gfold_penalty_corner corner;
    // How many roots it sums over a cube, for GFOLD_CORNER_ROOT.
    double (*roots)(double npix, double planes);
    // The middle of the strengths worth trying, before the divisor, if the option allows `auto`.
    double (*automatic)(gfold_data_scales scales);
    // A constant that its sum is divided by, or NULL.
    double (*divisor)(const gfold_image_options *options);
    // Its curvature in one pixel of the base image, where that is constant, or NULL. `sigma` is the
    // smoothing's, in pixels.
    double (*curvature)(double strength, double sigma);
} gfold_penalty;

extern const gfold_penalty gfold_penalty_list[GFOLD_PENALTIES];

static inline double gfold_penalty_strength(int index, const gfold_image_options *options) {
    return *(const double *)((const char *)options + gfold_penalty_list[index].description.strength.offset);
}

static inline double gfold_penalty_divisor(int index, const gfold_image_options *options) {
    return gfold_penalty_list[index].divisor != NULL ? gfold_penalty_list[index].divisor(options) : 1;
}

// Whether any with this kind of corner has a strength.
bool gfold_penalties_have_corner(const gfold_image_options *options, gfold_penalty_corner corner);

// The option name of one that has a strength and joins the channels, or NULL.
const char *gfold_penalty_joining_channels(const gfold_image_options *options);

#endif
