// The texts of the options that choose among samples.
#ifndef GFOLD_IO_VISIBILITIES_SELECTION_H
#define GFOLD_IO_VISIBILITIES_SELECTION_H

#include <gridfold/observation.h>

// Which channels are read, and whether they become planes or are all put in plane 0.
typedef struct gfold_channel_selection {
    uint32_t first, last;
    bool apart;
} gfold_channel_selection;

typedef struct gfold_window_list {
    size_t count; // 0 stands for all
    uint32_t numbers[sizeof(((gfold_observation_options *)0)->spw) / 2];
} gfold_window_list;

// In wavelengths, with both ends included.
typedef struct gfold_uv_range {
    double shortest, longest;
} gfold_uv_range;

gfold_status gfold_parse_channels(const char *text, gfold_channel_selection *selection);
// An empty text chooses everything.
gfold_status gfold_parse_windows(const char *text, gfold_window_list *list);
gfold_status gfold_parse_uv_range(const char *text, gfold_uv_range *range);

#endif
