#include "workflow/image/checks/warnings.h"

#include "workflow/image/fit/workload.h"

#include <math.h>

static void warn_of_option(gfold_job *job, const char *name, bool has_effect, const char *needed) {
    if (!has_effect && gfold_job_given(job, name)) {
        gfold_warn(gfold_job_observer(job), "no-effect", "--%s has no effect without %s", name, needed);
    }
}

void gfold_job_image_warn_of_weighting(gfold_job *job) {
    const gfold_dirty_options *options = gfold_job_values(job, gfold_dirty_option_table());
    warn_of_option(job, "robust", options->weighting == GFOLD_WEIGHTING_BRIGGS, "--weighting briggs");
    warn_of_option(job, "taper-angle", options->taper_minor > 0, "--taper-minor");
}

static bool is_on(const gfold_job *job, const char *name, double value) {
    return value != 0 || gfold_job_axis(job, name) != NULL;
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

static void warn_of_size(gfold_job *job, int npix) {
    int quick = npix;
    while (is_slow_size(quick)) {
        quick += 2;
    }
    if (quick != npix) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
                  "--npix %d has a large prime factor; %d would be faster", npix, quick);
    }
}

void gfold_job_image_warn_of_options(gfold_job *job, const gfold_image_options *options,
                                     gfold_image_grid grid) {
    warn_of_size(job, grid.npix);
    const bool has_entropy = is_on(job, "entropy", options->entropy);
    warn_of_option(job, "prior", has_entropy, "--entropy");
    warn_of_option(job, "entropy-prior", has_entropy, "--entropy");
    warn_of_option(job, "entropy-flux", has_entropy, "--entropy");
    const bool has_own = is_on(job, "penalty-strength", options->penalty_strength);
    warn_of_option(job, "penalty", has_own, "--penalty-strength");
    warn_of_option(job, "penalty-source", has_own, "--penalty-strength");
    warn_of_option(job, "total-flux-error", is_on(job, "total-flux", options->total_flux), "--total-flux");
    warn_of_option(job, "learning-rate", options->optimizer == GFOLD_IMAGE_OPTIMIZER_ADAM,
                   "--optimizer adam");
    warn_of_option(job, "mask",
                   options->mask_mode == GFOLD_MASK_SUPPORT || is_on(job, "sparsity", options->sparsity),
                   "--sparsity, in this --mask-mode");
    const bool has_support = gfold_job_given(job, "mask") && options->mask_mode == GFOLD_MASK_SUPPORT;
    if (options->is_signed && !has_support && !is_on(job, "sparsity", options->sparsity) &&
        !is_on(job, "total-flux", options->total_flux)) {
        gfold_warn(
            gfold_job_observer(job), "pedestal",
            "nothing holds the empty sky of a signed image at zero, so its flux is not to be trusted; give "
            "--sparsity auto, --mask or --total-flux");
    }
    warn_of_option(job, "solution-interval", options->selfcal != GFOLD_SELFCAL_NONE, "--selfcal");
    warn_of_option(job, "gain-error", options->selfcal == GFOLD_SELFCAL_COMPLEX, "--selfcal complex");
    warn_of_option(job, "moment-threshold", gfold_job_given(job, "moments"), "--moments");
    gfold_job_image_warn_of_weighting(job);
    if (gfold_job_fold_count(job) > 0) {
        const gfold_cell_split_options *split = gfold_job_values(job, gfold_cell_split_option_table());
        warn_of_option(job, "train-shortest", split->split == GFOLD_SPLIT_RANDOM, "--split random");
        warn_of_option(job, "rings", split->split == GFOLD_SPLIT_DARTBOARD, "--split dartboard");
        warn_of_option(job, "wedges", split->split == GFOLD_SPLIT_DARTBOARD, "--split dartboard");
    } else if (gfold_job_image_penalty_in_use(job, options, false) == NULL) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
                  "no strength is given, so the image follows the noise; try --tsv auto --sparsity auto, or "
                  "let `image cv` choose");
    }
}

bool gfold_job_image_beam_fills_field(gfold_image_grid grid, gfold_beam beam) {
    return beam.major > grid.npix * grid.cell / 2;
}

void gfold_job_image_warn_of_fitted_beam(gfold_job *job, gfold_image_grid grid, gfold_beam beam) {
    if (gfold_job_image_beam_fills_field(grid, beam)) {
        gfold_warn(gfold_job_observer(job), "beam-fills-field",
                   "the dirty beam's main lobe fills the field, so its fitted size means little; "
                   "use --weighting uniform or a larger --npix");
    }
}

// Below 1.5 pixels, the sum of a Gaussian's samples is 0.1% or more from its area.
void gfold_job_image_warn_of_restoring_beam(gfold_job *job, gfold_image_grid grid, gfold_beam beam) {
    if (beam.minor < 1.5 * grid.cell) {
        gfold_warn(
            gfold_job_observer(job), "undersampled-beam",
            "the beam is %.2g pixels across, too few for sums over a convolved image to give fluxes; use a "
            "wider --beam or a smaller --cell",
            beam.minor / grid.cell);
    }
}
