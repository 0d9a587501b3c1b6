// Finds out whether a few samples hold most of the weight, and which they are.
#ifndef GFOLD_IO_VISIBILITIES_DOMINANT_WEIGHT_H
#define GFOLD_IO_VISIBILITIES_DOMINANT_WEIGHT_H

#include "io/visibilities/visibility_format.h"

typedef struct gfold_dominant_weight gfold_dominant_weight;

gfold_status gfold_dominant_weight_create(int planes, gfold_dominant_weight **dominance);
void gfold_dominant_weight_destroy(gfold_dominant_weight *dominance);

// Takes a batch in our units and planes. `path` must outlive it.
void gfold_dominant_weight_add(gfold_dominant_weight *dominance, const char *path, bool rows_are_lines,
                               const gfold_visibility_batch *batch);

// Gives the warning `dominant-weight` if it is due.
void gfold_dominant_weight_report(const gfold_dominant_weight *dominance, const gfold_observer *observer);

#endif
