// The settings of a search: which value each axis takes in each.
#ifndef GFOLD_TUNE_SPACE_H
#define GFOLD_TUNE_SPACE_H

#include <gridfold/search.h>

typedef struct gfold_space_value {
    char *text;    // as gfold_option_text spells it
    double number; // 0 for text
} gfold_space_value;

typedef struct gfold_space_axis {
    const gfold_option *option;
    gfold_space_value *values;
    size_t count, capacity;
    bool continuous; // one range of reals, from which a random search draws freely
} gfold_space_axis;

typedef struct gfold_space {
    const gfold_option_table *table;
    size_t axis_count;
    gfold_space_axis axes[GFOLD_MAX_AXES];
    size_t setting_count;
    uint32_t *choices; // [setting][axis]; in a grid the last axis varies fastest
} gfold_space;

// Fills a zeroed space, which must be released even after a failure.
gfold_status gfold_space_build(gfold_space *space, const gfold_option_table *table, const gfold_axis *axes,
                               size_t axis_count, const gfold_search_options *options, size_t max_settings);
// Appends the settings of `more`, which has the same axes, that the space lacks. `places` receives the new
// index of each, or GFOLD_KNOWN_SETTING.
#define GFOLD_KNOWN_SETTING UINT32_MAX
gfold_status gfold_space_merge(gfold_space *space, const gfold_space *more, uint32_t *places);
void gfold_space_release(gfold_space *space);

const gfold_space_value *gfold_space_value_of(const gfold_space *space, size_t setting, size_t axis);
gfold_status gfold_space_apply(const gfold_space *space, size_t setting, void *options);

#endif
