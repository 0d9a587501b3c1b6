// A model from the first release says nothing of its responses but how well it fitted them.
#include "workflow/sdm/sdm.h"
#include <math.h>

// Training's loss is noisy, so the highest of this many last epochs counts, and their range once more.
#define LAST_EPOCHS 10
#define SLACK 0.02
#define STANDARD_ERRORS 4

// The loss includes the penalties, so the model's own data score no worse.
static gfold_status find_ceiling(gfold_sdm_model *model, const gfold_sdm_info *info, double *ceiling) {
    double *history = NULL;
    GFOLD_CHECK(JOB_NEW(history, (size_t)info->epochs * JOB_SDM_HISTORY_COLUMNS));
    const gfold_status status = gfold_sdm_model_read(model, "history", history);
    double lowest = INFINITY, highest = -INFINITY;
    for (int epoch = info->epochs - JOB_SDM_MIN(info->epochs, LAST_EPOCHS); epoch < info->epochs; epoch++) {
        const double loss = history[(size_t)epoch * JOB_SDM_HISTORY_COLUMNS + JOB_SDM_HISTORY_LOSS];
        lowest = fmin(lowest, loss);
        highest = fmax(highest, loss);
    }
    const bool density = !gfold_sdm_family_describe(gfold_sdm_model_options(model)->family)->discrete;
    *ceiling = 2 * highest - lowest + SLACK * (density ? (double)info->species : highest);
    free(history);
    return status;
}

gfold_status gfold_job_sdm_recognise_by_loss(gfold_job *job, gfold_sdm_model *model,
                                             const gfold_sdm_data *data) {
    gfold_sdm_info info;
    gfold_sdm_score score;
    double ceiling = 0;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    if (info.epochs == 0) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(find_ceiling(model, &info, &ceiling));
    GFOLD_CHECK(gfold_sdm_log_likelihood(model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN,
                                         gfold_job_observer(job), &score, sizeof score, NULL, NULL));
    const double sites = (double)score.sites, loss = -score.log_likelihood / sites;
    if (loss <= ceiling + STANDARD_ERRORS * score.error / sites) {
        return GFOLD_OK;
    }
    if (info.converged) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s was not fitted to these tables: its loss per site was under %.4g, and here is "
                          "%.4g. Give those that it was fitted to, or use `sdm predict --observed` to score "
                          "it on others",
                          gfold_job_operand(job, 0), ceiling, loss);
    }
    // The last steps of a fit that had not settled may have made it worse.
    gfold_warn(gfold_job_observer(job), "other-data",
               "the model's loss per site was under %.4g, and here is %.4g; the results hold only for the "
               "tables that it was fitted to",
               ceiling, loss);
    return GFOLD_OK;
}
