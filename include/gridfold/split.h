// Several devices that share the work of one fit: see gfold_sdm_data_split and
// gfold_image_model_create_split.
#ifndef GRIDFOLD_SPLIT_H
#define GRIDFOLD_SPLIT_H

#include <gridfold/device.h>

GFOLD_BEGIN_DECLS

#define GFOLD_MAX_SPLIT 16

typedef struct gfold_split gfold_split;

// With `shares` NULL, each fit times the devices, gives them work by their speed, and leaves out those that
// do not help; its last digits may then differ from run to run. Otherwise there is a number from 0 up for
// each context, and the work is cut in those proportions.
GFOLD_API gfold_status gfold_split_create(gfold_context *const *contexts, size_t count, const double *shares,
                                          gfold_split **split);
// Whatever was made with it keeps it alive.
GFOLD_API void gfold_split_destroy(gfold_split *split);

// The fastest context, or that with the largest share, which also does what cannot be shared. It is lent.
GFOLD_API gfold_context *gfold_split_lead(const gfold_split *split);
// The share of the shared work that has gone to a context so far.
GFOLD_API double gfold_split_share(gfold_split *split, const gfold_context *context);

GFOLD_END_DECLS
#endif
