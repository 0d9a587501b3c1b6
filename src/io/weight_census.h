// Finds out whether a few samples hold most of the weight, and which they are.
#ifndef GFOLD_IO_WEIGHT_CENSUS_H
#define GFOLD_IO_WEIGHT_CENSUS_H

#include "io/visibility_format.h"

typedef struct gfold_weight_census gfold_weight_census;

gfold_status gfold_weight_census_create(int planes, gfold_weight_census **census);
void gfold_weight_census_destroy(gfold_weight_census *census);

// Takes a batch in our units and planes. `path` outlives the census.
void gfold_weight_census_add(gfold_weight_census *census, const char *path, bool rows_are_lines,
                             const gfold_visibility_batch *batch);

// Gives the warning `dominant-weight` if it is due.
void gfold_weight_census_report(const gfold_weight_census *census, const gfold_observer *observer);

#endif
