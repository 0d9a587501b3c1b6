// The AIPS FG table, whose rows each flag a range of times, IFs and channels.
#ifndef GFOLD_IO_VISIBILITIES_UVFITS_FLAGS_H
#define GFOLD_IO_VISIBILITIES_UVFITS_FLAGS_H

#include "io/visibilities/uvfits/uvfits.h"

typedef struct gfold_uvfits_flags gfold_uvfits_flags;

// Reads what bears on the source and the frequency setup of `first`. `version` is that of --flag-table.
// Destroy the result even after a failure.
gfold_status gfold_uvfits_flags_read(const gfold_uvfits *uvfits, int version, const gfold_uvfits_row *first,
                                     gfold_uvfits_flags **made);
void gfold_uvfits_flags_destroy(gfold_uvfits_flags *flags);

// A byte for each channel of a row, with the bits of its flagged hands set. Valid until the next call.
const uint8_t *gfold_uvfits_flags_find(gfold_uvfits_flags *flags, const gfold_uvfits_row *row);

// Says which table is applied, and warns of what could not be.
void gfold_uvfits_flags_report(const gfold_uvfits_flags *flags, const gfold_observer *observer);

#endif
