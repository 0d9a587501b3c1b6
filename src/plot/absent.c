// Takes the place of this folder's other files in a build without cairo.
#include "plot/plot.h"

bool gfold_plot_available(void) {
    return false;
}

gfold_status gfold_plot_write(const char *path, const plot_figure *figure) {
    (void)figure;
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                      "this build draws no figures, so not %s; rebuild with GRIDFOLD_PLOTS on", path);
}
