// What the analyses of a fitted model share.
#ifndef GFOLD_SDM_EXPLAIN_EXPLAIN_H
#define GFOLD_SDM_EXPLAIN_EXPLAIN_H

#include "core/memory.h"
#include "core/moments.h"
#include "core/references.h"
#include "sdm/explain/refit.h"
#include "sdm/model/data.h"
#include <gridfold/sdm_explain.h>

// Sites x species values held on the host at a time.
#define GFOLD_EXPLAIN_CELLS ((size_t)1 << 21)

// Describes the model, and refuses data of another shape.
gfold_status gfold_sdm_explain_begin(const gfold_sdm_model *model, const gfold_sdm_data *data,
                                     gfold_sdm_info *info);

// gfold_sdm_estimates, with room for about this many numbers of the species' information; at least 1.
// `covariance` may be NULL.
gfold_status gfold_sdm_estimates_within(size_t room, gfold_sdm_model *model, const gfold_sdm_data *data,
                                        const gfold_observer *observer, gfold_sdm_estimate *estimates,
                                        double *covariance);

// Each task writes only its own row and its own flag, so they need no lock.
struct gfold_sdm_refits {
    gfold_references references;
    gfold_sdm_options options;
    uint64_t data_hash;
    size_t sites, species;
    bool is_anova;
    unsigned parts; // that the model has
    int task_count;
    bool *finished;
    size_t row_length;
    // Anova: for each set of parts, the log-likelihood in total, per species and per site. Bootstrap: for
    // each replicate, its scaled loadings.
    double *rows;
    // Anova only.
    double errors[GFOLD_SDM_PART_SETS];
    // Laid out as a row: the sites with any response, then each species' and site's responses.
    double *observations;
};

#endif
