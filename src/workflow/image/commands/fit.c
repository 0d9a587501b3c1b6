#include "workflow/image/fit/workload.h"
#include "workflow/job/commands.h"

static gfold_status run_fit(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    void *loaded = NULL;
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_TRY(gfold_job_contexts(job, &contexts, &count));
    GFOLD_TRY(gfold_job_image_workload.load(job, &loaded));
    GFOLD_TRY(gfold_job_image_workload.claim(job, loaded));
    gfold_image_state *state = loaded;
    // Each refit needs a whole device, so a fit that no device holds must fail now, and not after its work.
    if (state->joint && state->refits == 0) {
        GFOLD_TRY(gfold_job_split(job, &state->split));
    } else if (gfold_job_given(job, "device-shares")) {
        gfold_warn(gfold_job_observer(job), "no-effect",
                   "--device-shares has no effect; each %s goes whole to whichever device is free",
                   state->joint ? "fit of --uncertainty" : "channel");
    }
    GFOLD_TRY(gfold_job_image_workload.finish(job, loaded));
done:
    gfold_job_image_workload.destroy(loaded);
    return status;
}

const gfold_command gfold_image_fit_command = {
    .name = "image fit",
    .summary = "fit an image or a cube to visibilities",
    .description =
        "Reads visibility files (Measurement Sets, UVFITS, npz or text) and finds the image that fits them "
        "best under the given strengths. Writes image.fits (Jy/arcsec²), residual.fits, history.csv and "
        "pictures. Several devices share out a cube's channels or a mosaic's pointings, unless --selfcal "
        "joins them.",
    .operands = "VIS...",
    .example = "image fit disk.uvfits --npix 128 --cell 0.05 --tsv 0.1 --sparsity 1e-3 --out fit",
    .results = IMAGE_FIT_RESULTS,
    .traits = JOB_USES_DEVICE | JOB_WRITES | JOB_SCHEDULES,
    .groups = {IMAGE_FIT_GROUPS, JOB_SPLIT_GROUP},
    .defaults = gfold_job_image_defaults,
    .workload = &gfold_job_image_workload,
    .run = run_fit,
};
