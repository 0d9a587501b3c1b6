// A workspace's twins on the other devices of a split dataset, and what travels between them and the lead.
#ifndef GFOLD_SDM_MODEL_HELPERS_H
#define GFOLD_SDM_MODEL_HELPERS_H

#include "compute/split/parts.h"
#include "sdm/model/workspace.h"

typedef struct gfold_sdm_helper {
    gfold_sdm_model model; // borrows the host arrays of the lead's
    gfold_sdm_workspace work;
    float *sums;
} gfold_sdm_helper;

typedef struct gfold_sdm_helpers {
    size_t count;
    gfold_parts *parts;
    gfold_sdm_helper *of_part; // the first has only the lead's sums
    char *inputs;
    uint8_t *owners; // the part that took each listed site in this sweep
    bool in_use;     // in this sweep
    bool posterior;  // the sampler that the balance is for
} gfold_sdm_helpers;

// Sets lead->helpers, even after a failure.
gfold_status gfold_sdm_helpers_create(gfold_sdm_workspace *lead);
void gfold_sdm_helpers_destroy(gfold_sdm_helpers *helpers);

// Before a sweep over the list: copies what stays the same in it. After it: brings back what is kept by site.
gfold_status gfold_sdm_helpers_begin_sweep(gfold_sdm_workspace *lead);
gfold_status gfold_sdm_helpers_end_sweep(gfold_sdm_workspace *lead);

// A pass takes these in turn. Each part calls the middle two in its own thread, around its chunks, and the
// last adds up their sums on the lead.
gfold_status gfold_sdm_helpers_begin_pass(gfold_sdm_workspace *lead);
gfold_status gfold_sdm_helpers_begin_part(const gfold_sdm_workspace *lead, size_t part);
gfold_status gfold_sdm_helpers_end_part(gfold_sdm_workspace *lead, size_t part);
gfold_status gfold_sdm_helpers_end_pass(gfold_sdm_workspace *lead, const gfold_cut *cut);

#endif
