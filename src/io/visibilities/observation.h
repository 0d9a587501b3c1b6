#ifndef GFOLD_IO_VISIBILITIES_OBSERVATION_H
#define GFOLD_IO_VISIBILITIES_OBSERVATION_H

#include "io/fits/sky_frame.h"
#include "io/visibilities/origins.h"
#include "io/visibilities/visibility_file.h"

struct gfold_observation {
    gfold_observation_options options;
    gfold_observation_info info;
    gfold_visibility_summary summary;
    gfold_sky_frame frame;
    gfold_frame_loan frame_loan;
    double *frequency; // of each plane
    gfold_visibility_file *files;
    gfold_channel_selection selection;
    bool drops_mirrors;
    gfold_origins *origins; // NULL until they are asked for
    gfold_names stations;
    const char **station_list;
    int64_t samples; // in one pass; 0 before the first
};

// Reads the files to fill in the summary and the counts.
gfold_status gfold_observation_summarise(gfold_observation *observation, const gfold_observer *observer);

// Of the latest pass, for the info.
double gfold_observation_rms_w(const gfold_observation *observation);

#endif
