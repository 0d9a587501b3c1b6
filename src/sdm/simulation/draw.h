// Random responses, on the host.
#ifndef GFOLD_SDM_SIMULATION_DRAW_H
#define GFOLD_SDM_SIMULATION_DRAW_H

#include "core/random.h"
#include <gridfold/sdm_options.h>

// One response given eta. `dispersion` is nbinom's size or the Gaussian's deviation.
double gfold_sdm_draw(gfold_random *random, gfold_sdm_family family, gfold_sdm_link link, double eta,
                      double dispersion);

#endif
