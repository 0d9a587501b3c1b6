// What the families of counts share. Their constant is log p where the mean equals y, so that neither it nor
// the fit loses precision when y is in the millions.
#ifndef SDM_FAMILIES_COUNTS_CL
#define SDM_FAMILIES_COUNTS_CL

// The log of a mean count is held within this of the log of the observed count, so that sums stay finite.
#define LOG_MEAN_LIMIT 40.0f

static inline void count_prepare(sdm_cell *cell) {
    cell->log_y = log_v(at_least(cell->y, 1.0f));
}

// y log y - y - log y!, where y is not 0.
static inline floatv count_constant(const sdm_cell *cell) {
    return -HALF_LOG_TWO_PI - 0.5f * cell->log_y - stirling_rest(at_least(cell->y, 1.0f));
}

// log(mean / y), or log(mean) where y is 0.
static inline floatv log_excess(const sdm_cell *cell, floatv eta) {
    return at_most(eta - cell->log_y, LOG_MEAN_LIMIT);
}

// The mean count less y.
static inline floatv count_excess(const sdm_cell *cell, floatv eta) {
    const floatv excess = expm1_v(log_excess(cell, eta));
    return cell->y > 0.0f ? cell->y * excess : excess + 1.0f;
}

#endif
