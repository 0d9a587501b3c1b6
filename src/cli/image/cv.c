#include "cli/commands.h"
#include "cli/image/job.h"

const cli_command cli_image_cv_command = {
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
    .traits = CLI_USES_DEVICE | CLI_WRITES | CLI_SCHEDULES | CLI_TUNES | CLI_WARM_STARTS | CLI_REFINES,
    .groups = {{"Folds", gfold_cell_split_option_table, NULL},
               {"Cross-validation", image_tuning_table, NULL},
               IMAGE_FIT_GROUPS},
    .defaults = image_defaults,
    .workload = &image_workload,
    .run = cli_cross_validate,
};
