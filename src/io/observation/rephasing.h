// Moving the phase centre of visibilities, on the sphere.
#ifndef GFOLD_IO_OBSERVATION_REPHASING_H
#define GFOLD_IO_OBSERVATION_REPHASING_H

#include "io/visibilities/visibility_format.h"

// Directions are a right ascension and a declination, in degrees. A zeroed one does nothing.
typedef struct gfold_rephasing {
    bool moves;
    double turn[3][3]; // the new East, North and centre, each in the old ones
} gfold_rephasing;

gfold_rephasing gfold_rephasing_between(const double from[2], const double to[2]);

// Where the old centre lies in the new image, and how far away on the sphere, in arcsec.
gfold_pointing gfold_rephasing_old_centre(const gfold_rephasing *rephasing);
double gfold_rephasing_distance(const gfold_rephasing *rephasing);

// Moves a direction to the point of its image that lies so many arcsec East and North.
void gfold_shift_direction(double direction[2], double east, double north);

// Turns the baselines and the phases. Without w, a baseline is taken to be square to the old centre.
void gfold_rephasing_apply(const gfold_rephasing *rephasing, bool has_w, gfold_visibility_batch *batch);

#endif
