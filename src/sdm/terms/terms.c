#include "sdm/terms/terms.h"

// The order is that of the random numbers at the start, so a new term goes last.
const gfold_sdm_term_descriptor *const gfold_sdm_terms[] = {&gfold_sdm_factor_term, &gfold_sdm_env_term,
                                                            &gfold_sdm_space_term,  &gfold_sdm_output_term,
                                                            &gfold_sdm_group_term,  NULL};

void gfold_sdm_randomise(gfold_random *random, float *values, size_t rows, size_t columns, size_t stride,
                         double limit, const float *units) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            const double unit = units != NULL ? units[column] : 1;
            values[row * stride + column] = (float)(unit * limit * (2 * gfold_random_uniform(random) - 1));
        }
    }
}
