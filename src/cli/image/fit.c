#include "cli/commands.h"
#include "cli/image/job.h"

static gfold_status run_fit(cli_run *run) {
    gfold_status status = GFOLD_OK;
    void *loaded = NULL;
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_TRY(cli_contexts(run, &contexts, &count));
    GFOLD_TRY(image_workload.load(run, &loaded));
    GFOLD_TRY(image_workload.claim(run, loaded));
    const image_job *job = loaded;
    if (job->joint) {
        gfold_context *only = NULL;
        GFOLD_TRY(cli_context(run, &only));
    }
    GFOLD_TRY(image_workload.finish(run, loaded));
done:
    image_workload.destroy(loaded);
    return status;
}

const cli_command cli_image_fit_command = {
    .name = "image fit",
    .summary = "fit an image or a cube to visibilities",
    .description =
        "Reads visibility files (npz, UVFITS or text) and finds the non-negative image that fits them "
        "best under the given strengths. Writes image.fits (Jy/arcsec²), residual.fits, history.csv and "
        "pictures. A cube's channels are spread over the devices, unless --tv-channel joins them.",
    .operands = "VIS...",
    .example = "image fit disk.uvfits --npix 128 --cell 0.05 --tsv 0.1 --sparsity 1e-3 --out fit",
    .traits = CLI_USES_DEVICE | CLI_WRITES | CLI_SCHEDULES,
    .groups = {IMAGE_FIT_GROUPS},
    .defaults = image_defaults,
    .workload = &image_workload,
    .run = run_fit,
};
