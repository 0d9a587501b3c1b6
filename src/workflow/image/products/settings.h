// What made an image, for its FITS header.
#ifndef GFOLD_WORKFLOW_IMAGE_PRODUCTS_SETTINGS_H
#define GFOLD_WORKFLOW_IMAGE_PRODUCTS_SETTINGS_H

#include "workflow/job/command.h"

// The version and the command, then a line for each option that affects results, with the value in use. The
// caller frees the text, even after a failure.
gfold_status gfold_job_image_describe_settings(const gfold_job *job, char **text);

#endif
