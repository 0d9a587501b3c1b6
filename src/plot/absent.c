// Takes the place of this folder's other files in a build without cairo.
#include "plot/plot.h"

bool gfold_plot_available(void) {
    return false;
}

gfold_status gfold_plot_draw(const char *path, const plot_figure *figure, plot_picture **picture) {
    (void)figure;
    *picture = NULL;
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                      "this build draws no figures, so not %s; rebuild with GRIDFOLD_PLOTS on", path);
}

gfold_status gfold_plot_save(const char *path, plot_picture *picture) {
    return gfold_plot_draw(path, NULL, &picture);
}
