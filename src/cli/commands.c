#include "cli/commands.h"

const cli_command *const cli_commands[] = {
    &cli_image_simulate_command, &cli_image_info_command,
    &cli_image_dirty_command,    &cli_image_fit_command,
    &cli_image_cv_command,       &cli_image_predict_command,
    &cli_sdm_simulate_command,   &cli_sdm_fit_command,
    &cli_sdm_cv_command,         &cli_sdm_predict_command,
    &cli_sdm_explain_command,    &cli_devices_command,
    &cli_advise_command,         NULL,
};
