#ifndef GFOLD_IO_OBSERVATION_OBSERVATION_H
#define GFOLD_IO_OBSERVATION_OBSERVATION_H

#include "io/fits/sky_frame.h"
#include "io/observation/average.h"
#include "io/observation/continuum.h"
#include "io/observation/rephasing.h"
#include "io/visibilities/visibility_file.h"

// One field of one file.
typedef struct gfold_observed_part {
    gfold_visibility_file file;
    gfold_observation_options options; // the observation's, with only this field
    size_t operand;                    // the place of its path among those given
    size_t first;                      // of the parts with that path, which holds the next three for them all
    gfold_scans scans;
    gfold_time_bins averages, intervals;
    gfold_rephasing rephasing;
    gfold_pointing own_pointing;
    uint32_t pointing; // among the info's
    gfold_continuum continuum;
    uint64_t without_continuum; // the samples that the latest pass flagged for want of one
} gfold_observed_part;

struct gfold_observation {
    gfold_observation_options options;
    gfold_observation_info info;
    gfold_visibility_summary summary;
    gfold_sky_frame frame;
    gfold_frame_loan frame_loan;
    double *frequency; // of each plane
    gfold_observed_part *parts;
    size_t part_capacity;
    gfold_channel_selection selection;
    bool drops_mirrors;
    gfold_origins *origins; // NULL until they are asked for
    gfold_names stations;
    const char **station_list;
    gfold_pointing *pointings;
    bool is_aligned, keeps_pointings;
    double average; // seconds, or 0
    gfold_averaging_loss averaging_loss;
    gfold_solution_interval *intervals;
    gfold_key_index gain_index; // by interval and station
    gfold_gain *gains;
    int64_t samples; // in one pass; 0 before the first
};

// fields.c: adds a part, not yet opened, for each field of a file that the options choose.
gfold_status gfold_observation_add_parts(gfold_observation *observation, const char *path, size_t operand);

// pointings.c: chooses the phase centre, once the frequencies are known, and later tells of what that took.
gfold_status gfold_observation_find_centre(gfold_observation *observation);
void gfold_observation_report_centres(const gfold_observation *observation, const gfold_observer *observer);

// preparation.c: reads the files for what the options' continuum subtraction and averaging need.
gfold_status gfold_observation_prepare(gfold_observation *observation, const gfold_observer *observer);
// Those two steps suit a source near the phase centre. So a mosaic's fields keep their own until they are
// `averaged`, and anything else moves at once. This does nothing at the other stage.
void gfold_observation_rephase(const gfold_observation *observation, const gfold_observed_part *part,
                               bool averaged, gfold_visibility_batch *batch);
// Gives a batch that has been averaged its error floor, gains and pointing. `intervals` may be NULL.
void gfold_observation_finish_batch(const gfold_observation *observation, const gfold_observed_part *part,
                                    const uint32_t *intervals, gfold_visibility_batch *batch);

// passes.c: reads the files to fill in the summary and the counts.
gfold_status gfold_observation_summarise(gfold_observation *observation, const gfold_observer *observer);

// Of the latest pass, for the info.
double gfold_observation_rms_w(const gfold_observation *observation);

#endif
