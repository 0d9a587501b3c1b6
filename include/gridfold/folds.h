// What trains, tests or sits out in each fold: one label per item (a site, or a cell of the uv grid).
#ifndef GRIDFOLD_FOLDS_H
#define GRIDFOLD_FOLDS_H

#include <gridfold/options.h>

GFOLD_BEGIN_DECLS

#define GFOLD_MAX_FOLDS 255
// The label of an item that no fold tests.
#define GFOLD_ALWAYS_TRAIN 255
// In place of a fold: everything trains.
#define GFOLD_NO_FOLD (-1)

typedef enum gfold_role {
    GFOLD_ROLE_TRAIN = 0,
    GFOLD_ROLE_TEST = 1,
    GFOLD_ROLE_SIT_OUT = 2
} gfold_role;

// Immutable, and on the host, so one serves the copies of a dataset on every device. In each fold something
// trains and something tests. Asking for one fold gives a single 80/20 split.
typedef struct gfold_folds gfold_folds;

GFOLD_API gfold_status gfold_folds_random(size_t items, int fold_count, uint64_t seed, gfold_folds **folds);

// Whole groups dealt to folds, such as the visits to one plot. Each item's group is a number below `items`.
GFOLD_API gfold_status gfold_folds_groups(size_t items, const uint32_t *groups, int fold_count, uint64_t seed,
                                          gfold_folds **folds);

// The caller's own: each label is a fold, counted from 0, or GFOLD_ALWAYS_TRAIN.
GFOLD_API gfold_status gfold_folds_from_labels(size_t items, const uint8_t *labels, gfold_folds **folds);

typedef struct gfold_block_options {
    size_t size;
    double block_size; // the side of a square block, in the coordinates' units, or GFOLD_AUTO
    double buffer;     // items closer than this to a test item sit out
} gfold_block_options;

GFOLD_API const gfold_option_table *gfold_block_option_table(void);
GFOLD_API void gfold_block_options_init(gfold_block_options *options, size_t size);

// Square blocks dealt to folds. `coordinates` holds x and y for each item in turn.
GFOLD_API gfold_status gfold_folds_blocks(size_t items, const double *coordinates, int fold_count,
                                          uint64_t seed, const gfold_block_options *options,
                                          gfold_folds **folds);

GFOLD_API void gfold_folds_destroy(gfold_folds *folds);

GFOLD_API int gfold_folds_count(const gfold_folds *folds);
GFOLD_API size_t gfold_folds_items(const gfold_folds *folds);
GFOLD_API const uint8_t *gfold_folds_labels(const gfold_folds *folds);

// Writes each item's gfold_role in one fold, or in GFOLD_NO_FOLD.
GFOLD_API void gfold_folds_roles(const gfold_folds *folds, int fold, uint8_t *roles);

GFOLD_END_DECLS
#endif
