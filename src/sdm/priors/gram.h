// L'L, for the priors that depend on the loadings through it.
#ifndef GFOLD_SDM_PRIORS_GRAM_H
#define GFOLD_SDM_PRIORS_GRAM_H

#include "sdm/model/workspace.h"

// Sets the bytes of GFOLD_SDM_GRAM, and gives the most that a product with it borrows.
size_t gfold_sdm_plan_gram(const gfold_context *context, const gfold_sdm_layout *layout,
                           gfold_sdm_plan *plan);

// L transposed, in the parameters or in their gradient.
gfold_matrix gfold_sdm_loadings(const gfold_sdm_workspace *work, const gfold_buffer *buffer);
// Factors x factors, in a buffer of the size of GFOLD_SDM_GRAM.
gfold_matrix gfold_sdm_factor_matrix(const gfold_sdm_workspace *work, gfold_sdm_buffer buffer);

// These leave scale L'L, and (I + scale L'L)^-1, in GFOLD_SDM_GRAM.
gfold_status gfold_sdm_form_gram(gfold_sdm_workspace *work, double scale);
gfold_status gfold_sdm_invert_gram(gfold_sdm_workspace *work, double scale);

#endif
