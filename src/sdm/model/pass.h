// Passing over some of the listed sites a chunk at a time, on one device or on all of a split dataset's.
#ifndef GFOLD_SDM_MODEL_PASS_H
#define GFOLD_SDM_MODEL_PASS_H

#include "sdm/model/workspace.h"

// Enqueues the work on a workspace's chunk. It is called in a thread for each device, with that device's
// workspace, whose `part` is 0 in the caller's own thread.
typedef gfold_status gfold_sdm_visit(gfold_sdm_workspace *work, void *arguments);

// What the visits add up, as helpers.c lists it for each purpose, ends up in `work`. A *sweep* is passes
// that go through the whole list in turn, and only in training may the parameters change between them.
gfold_status gfold_sdm_pass(gfold_sdm_workspace *work, size_t first, size_t end, gfold_sdm_visit *visit,
                            void *arguments);

// The devices that passes may use.
size_t gfold_sdm_part_count(const gfold_sdm_data *data);

#endif
