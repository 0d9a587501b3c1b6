// In place of this folder's other files, in a build without casacore.
#include "io/visibilities/visibility_format.h"

static gfold_status refuse(const char *path, const gfold_observation_options *options,
                           gfold_visibility_header *header, void **reader) {
    (void)options;
    (void)header;
    (void)reader;
    return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                      "%s is a Measurement Set, and this build has no casacore; build gridfold with "
                      "-DGRIDFOLD_MEASUREMENT_SETS=ON, or export the set with CASA's exportuvfits",
                      path);
}

static void close_nothing(void *reader) {
    (void)reader;
}

const gfold_visibility_format gfold_ms_visibilities = {.open = refuse, .close = close_nothing};
