// What made an image, for its FITS header.
#ifndef GFOLD_CLI_IMAGE_SETTINGS_H
#define GFOLD_CLI_IMAGE_SETTINGS_H

#include "cli/command.h"

// The version and the command, then a line for each option that affects results, with the value in use. The
// caller frees the text, even after a failure.
gfold_status image_describe_settings(const cli_run *run, char **text);

#endif
