// Moran's eigenvectors of the weights exp(-distance / range) between distinct locations.
#ifndef GFOLD_SDM_DESIGN_MORAN_H
#define GFOLD_SDM_DESIGN_MORAN_H

#include <gridfold/design.h>

// Fills the recipe's range, counts, knots and projection; the arrays are `*storage`, which the caller frees.
// `coordinates` holds finite pairs. Their order does not change the result.
gfold_status gfold_moran_create(const double *coordinates, size_t sites, int wanted,
                                gfold_design_recipe *recipe, double **storage);

// Nyström's formula, which at a knot gives the eigenvectors themselves.
void gfold_moran_evaluate(const gfold_design_recipe *recipe, const double point[2], double *vectors);

#endif
