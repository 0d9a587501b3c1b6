// The texts of the options that choose among samples, or say what is done to them.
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

typedef struct gfold_channel_ranges {
    size_t count;
    gfold_channel_selection ranges[sizeof(((gfold_observation_options *)0)->line_free) / 2];
} gfold_channel_ranges;

// None of these takes an empty text.
gfold_status gfold_parse_line_free(const char *text, gfold_channel_ranges *list);
// Right ascension and declination, in degrees.
gfold_status gfold_parse_direction(const char *text, double direction[2]);
// East and North, in arcsec.
gfold_status gfold_parse_shift(const char *text, double shift[2]);

#endif
