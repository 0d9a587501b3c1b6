#include "cli/image/doubts.h"

#include "cli/workload.h"

#include <math.h>

static void doubt_option(cli_run *run, const char *name, bool has_effect, const char *needed) {
    if (!has_effect && cli_given(run, name)) {
        gfold_warn(cli_observer(run), "no-effect", "--%s has no effect without %s", name, needed);
    }
}

void image_doubt_weighting(cli_run *run) {
    const gfold_dirty_options *options = cli_options(run, gfold_dirty_option_table());
    doubt_option(run, "robust", options->weighting == GFOLD_WEIGHTING_BRIGGS, "--weighting briggs");
    doubt_option(run, "taper-angle", options->taper_minor > 0, "--taper-minor");
}

static bool is_on(const cli_run *run, const char *name, double value) {
    return value != 0 || cli_axis(run, name) != NULL;
}

// The FFT is many times slower at a size with a prime factor above 13.
static bool is_slow_size(int size) {
    for (int factor = 2; factor <= 13; factor++) {
        while (size % factor == 0) {
            size /= factor;
        }
    }
    return size > 1;
}

static void doubt_size(cli_run *run, int npix) {
    int quick = npix;
    while (is_slow_size(quick)) {
        quick += 2;
    }
    if (quick != npix) {
        gfold_log(cli_observer(run), GFOLD_LOG_NOTE, "--npix %d has a large prime factor; %d would be faster",
                  npix, quick);
    }
}

void image_doubt_options(cli_run *run, const gfold_image_options *options, gfold_image_grid grid) {
    doubt_size(run, grid.npix);
    const bool has_entropy = is_on(run, "entropy", options->entropy);
    doubt_option(run, "prior", has_entropy, "--entropy");
    doubt_option(run, "entropy-prior", has_entropy, "--entropy");
    doubt_option(run, "entropy-flux", has_entropy, "--entropy");
    doubt_option(run, "total-flux-error", is_on(run, "total-flux", options->total_flux), "--total-flux");
    doubt_option(run, "learning-rate", options->optimizer == GFOLD_IMAGE_OPTIMIZER_ADAM, "--optimizer adam");
    doubt_option(run, "mask",
                 options->mask_mode == GFOLD_MASK_SUPPORT || is_on(run, "sparsity", options->sparsity),
                 "--sparsity, in this --mask-mode");
    image_doubt_weighting(run);
    if (cli_fold_count(run) > 0) {
        const gfold_cell_split_options *split = cli_options(run, gfold_cell_split_option_table());
        doubt_option(run, "train-shortest", split->split == GFOLD_SPLIT_RANDOM, "--split random");
        doubt_option(run, "rings", split->split == GFOLD_SPLIT_DARTBOARD, "--split dartboard");
        doubt_option(run, "wedges", split->split == GFOLD_SPLIT_DARTBOARD, "--split dartboard");
    } else if (!has_entropy && options->tsv == 0 && options->tv == 0 && options->sparsity == 0) {
        gfold_log(cli_observer(run), GFOLD_LOG_NOTE,
                  "no strength is given, so the image follows the noise; try --tsv auto --sparsity auto, or "
                  "let `image cv` choose");
    }
}

bool image_beam_fills_field(gfold_image_grid grid, gfold_beam beam) {
    return beam.major > grid.npix * grid.cell / 2;
}

void image_doubt_fitted_beam(cli_run *run, gfold_image_grid grid, gfold_beam beam) {
    if (image_beam_fills_field(grid, beam)) {
        gfold_warn(cli_observer(run), "beam-fills-field",
                   "the dirty beam's main lobe fills the field, so its fitted size means little; "
                   "use --weighting uniform or a larger --npix");
    }
}

// Below 1.5 pixels, the sum of a Gaussian's samples is 0.1% or more from its area.
void image_doubt_restoring_beam(cli_run *run, gfold_image_grid grid, gfold_beam beam) {
    if (beam.minor < 1.5 * grid.cell) {
        gfold_warn(
            cli_observer(run), "undersampled-beam",
            "the beam is %.2g pixels across, too few for sums over convolved.fits to give fluxes; use a "
            "wider --beam or a smaller --cell",
            beam.minor / grid.cell);
    }
}
