#include "cli/commands.h"

const cli_command *const cli_commands[] = {
    &cli_devices_command,
    &cli_advise_command,
    NULL,
};
