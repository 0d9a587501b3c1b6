// An imaging dataset on a device.
#ifndef GFOLD_IMAGING_DATA_DATA_H
#define GFOLD_IMAGING_DATA_DATA_H

#include "imaging/data/maps.h"
#include "imaging/likelihood/exact.h"
#include "imaging/likelihood/links.h"
#include "imaging/likelihood/sampling.h"

struct gfold_image_data {
    gfold_references references;
    gfold_context *context;
    gfold_cells *cells;
    // The same, unless this is one device's part of a fit. Then these are the whole fit's, and so are the
    // units and the counts.
    gfold_cells *whole;
    gfold_folds *folds; // or NULL
    gfold_image_maps maps;
    uint64_t hash; // the same on every device
    gfold_image_units units;
    size_t cells_by_label[GFOLD_ALWAYS_TRAIN + 1];
    double weight_by_label[GFOLD_ALWAYS_TRAIN + 1];
    // If the visibilities were kept: their number, and their χ² about their cells' means.
    size_t visibilities_by_label[GFOLD_ALWAYS_TRAIN + 1];
    double scatter_by_label[GFOLD_ALWAYS_TRAIN + 1];
    gfold_sampling sampling;
    gfold_exact_data exact; // if they were kept
    gfold_links links;      // if their origins were too
};

// gfold_image_data_create, through a queue that the caller has.
gfold_status gfold_image_data_upload(gfold_queue *queue, gfold_cells *cells, gfold_folds *folds,
                                     const gfold_image_maps *maps, gfold_image_data **data);

// The same for a part of the cells, without folds. `maps` are those of the whole.
gfold_status gfold_image_data_upload_part(gfold_queue *queue, gfold_cells *whole, gfold_cells_range range,
                                          const gfold_image_maps *maps, gfold_image_data **data);

// An upper bound on the device memory of a dataset of some of the channels.
size_t gfold_image_data_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                              int channels);

// Returns `data`; gfold_image_data_destroy lets go of it.
gfold_image_data *gfold_image_data_retain(gfold_image_data *data);

// Refuses a fold that the dataset lacks.
gfold_status gfold_image_data_check_fold(const gfold_image_data *data, int fold);

#endif
