// Every command.
#ifndef GFOLD_WORKFLOW_JOB_COMMANDS_H
#define GFOLD_WORKFLOW_JOB_COMMANDS_H

#include "workflow/job/options.h"

// Ends with NULL.
extern const gfold_command *const gfold_commands[];

extern const gfold_command gfold_sdm_simulate_command;
extern const gfold_command gfold_sdm_fit_command;
extern const gfold_command gfold_sdm_cv_command;
extern const gfold_command gfold_sdm_predict_command;
extern const gfold_command gfold_sdm_explain_command;
extern const gfold_command gfold_sdm_export_command;
extern const gfold_command gfold_devices_command;
extern const gfold_command gfold_image_simulate_command, gfold_image_info_command, gfold_image_dirty_command;
extern const gfold_command gfold_image_fit_command, gfold_image_cv_command, gfold_image_predict_command;
// Only its help is its own: given a job, it takes that command's options and runs gfold_job_advise.
extern const gfold_command gfold_advise_command;
gfold_status gfold_job_advise(gfold_job *job);
gfold_status gfold_job_refuse_advice(void);

#endif
