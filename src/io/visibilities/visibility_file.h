// One visibility file of any format, brought to our units, sign and channel numbers.
#ifndef GFOLD_IO_VISIBILITIES_VISIBILITY_FILE_H
#define GFOLD_IO_VISIBILITIES_VISIBILITY_FILE_H

#include "io/visibilities/dominant_weight.h"
#include "io/visibilities/selection.h"

typedef struct gfold_visibility_file {
    gfold_observed_file shown;
    char *path;
    const gfold_observation_options *options;
    const gfold_visibility_format *format;
    gfold_visibility_header header;
    double *wavelengths; // in one stored unit of baseline, for each channel
    gfold_uv_range uv_range;
    bool units_assumed;
    bool scale_pending; // its sigma scale is to come from the scatter
    gfold_scatter scatter;
    gfold_dominant_weight *dominance; // unless NULL, it counts the weights that a pass reads
    gfold_origins *origins;           // unless NULL, a pass fills it for each batch
    // Of the latest pass.
    uint64_t flagged, out_of_range;
    double max_baseline;
    double w_squares, w_weight; // Σ weight w² and Σ weight, over the samples that have a w
} gfold_visibility_file;

// Lists none for a format that has no fields.
gfold_status gfold_visibility_file_list_fields(const char *path, gfold_field_list *list);

// Reads the header into a zeroed struct, which is to be released even after a failure. `options` must
// outlive it.
gfold_status gfold_visibility_file_init(gfold_visibility_file *file, const char *path,
                                        const gfold_observation_options *options,
                                        const gfold_observer *observer);
void gfold_visibility_file_release(gfold_visibility_file *file);

// Lends `visit` each batch, which it may change. A flagged sample has a weight of 0.
gfold_status gfold_visibility_file_read(gfold_visibility_file *file, gfold_channel_selection selection,
                                        gfold_status (*visit)(void *user, gfold_visibility_batch *batch),
                                        void *user);

#endif
