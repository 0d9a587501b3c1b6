#include "workflow/job/commands.h"

const gfold_command *const gfold_commands[] = {
    &gfold_image_simulate_command, &gfold_image_info_command,  &gfold_image_dirty_command,
    &gfold_image_fit_command,      &gfold_image_cv_command,    &gfold_image_predict_command,
    &gfold_sdm_simulate_command,   &gfold_sdm_fit_command,     &gfold_sdm_cv_command,
    &gfold_sdm_predict_command,    &gfold_sdm_explain_command, &gfold_sdm_export_command,
    &gfold_devices_command,        &gfold_advise_command,      NULL,
};

const char *gfold_command_name(size_t index) {
    return index < sizeof gfold_commands / sizeof(const gfold_command *) - 1 ? gfold_commands[index]->name
                                                                             : NULL;
}
