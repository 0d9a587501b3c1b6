// What the families of proportions share. Their cells hold the log of the observed proportion in `log_y`, and
// that of its complement in `upper`.
#ifndef SDM_FAMILIES_PROPORTIONS_CL
#define SDM_FAMILIES_PROPORTIONS_CL

// Keeps a beta's two parameters, and the functions of them, within single precision.
#define LOGIT_LIMIT 20.0f

typedef struct {
    floatv logit, mean, rest; // the rest is 1 less the mean
    floatv a, b; // of the beta distribution with that mean, and the cell's dispersion as its precision
} proportion;

static inline proportion proportion_at(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    const floatv logit = at_most(at_least(chunk.link_scale * eta, -LOGIT_LIMIT), LOGIT_LIMIT);
    const floatv mean = sigmoid_v(logit), rest = sigmoid_v(-logit);
    const proportion at = {logit, mean, rest, cell->dispersion * mean, cell->dispersion * rest};
    return at;
}

#endif
