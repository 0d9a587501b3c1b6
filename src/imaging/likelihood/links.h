// Which gains each visibility on a device goes through: the lists of cl/imaging/gains.cl.
#ifndef GFOLD_IMAGING_LIKELIHOOD_LINKS_H
#define GFOLD_IMAGING_LIKELIHOOD_LINKS_H

#include "device/buffer.h"
#include "imaging/data/maps.h"
#include "imaging/data/units.h"

// Held by value; a zeroed one may be released.
typedef struct gfold_links {
    size_t interval_count, gain_count, link_count;
    gfold_gain *gains; // on the host, by interval and then station, without values
    gfold_buffer interval_starts, gain_starts, ends, links, link_starts, members, link_of;
    gfold_buffer stiffnesses; // of each gain's prior, in the device's units
} gfold_links;

// An upper bound on the device memory of these lists for so many visibilities.
size_t gfold_links_bytes(size_t visibilities);

// For cells that kept their origins. `places` is that of gfold_exact_source.
gfold_status gfold_links_create(gfold_queue *queue, const gfold_cells *cells, const uint32_t *places,
                                const gfold_image_maps *maps, gfold_image_units units, gfold_links *links);
void gfold_links_release(gfold_links *links);

#endif
