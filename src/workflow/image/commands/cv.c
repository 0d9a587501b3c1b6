#include "workflow/image/fit/workload.h"
#include "workflow/job/commands.h"

const gfold_command gfold_image_cv_command = {
    .name = "image cv",
    .summary = "choose the strengths by cross-validation, then fit",
    .description =
        "Fits each setting of the strengths with each fold of the uv cells held out; with no strengths "
        "it tunes TSV and sparsity over ranges scaled to the data, which it widens and refines as the scores "
        "ask. Writes scores.csv, folds.csv, cv.png "
        "and stability.fits, then refits the best setting and writes what `image fit` writes.",
    .operands = "VIS...",
    .example =
        "image cv disk.uvfits --npix 128 --cell 0.05 --tsv 1e-3:1:4 --sparsity 0,1e-3 --folds 5 --out cv",
    .results = "scores.csv cv.png folds.csv stability.fits stability.png " IMAGE_FIT_RESULTS,
    .traits = JOB_USES_DEVICE | JOB_WRITES | JOB_SCHEDULES | JOB_TUNES | JOB_WARM_STARTS | JOB_REFINES,
    .groups = {{"Folds", gfold_cell_split_option_table, NULL},
               {"Cross-validation", gfold_job_image_tuning_table, NULL},
               IMAGE_FIT_GROUPS},
    .defaults = gfold_job_image_defaults,
    .workload = &gfold_job_image_workload,
    .run = gfold_job_cross_validate,
};
