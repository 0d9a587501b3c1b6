// Part of gridfold_io. A fitted species model in a file that NumPy also opens
// (docs/reference/model-format.md).
#ifndef GRIDFOLD_SDM_FILE_H
#define GRIDFOLD_SDM_FILE_H

#include <gridfold/survey.h>

GFOLD_BEGIN_DECLS

// The latest version. A model is written in the earliest that can hold it, and every one is read.
#define GFOLD_SDM_FILE_FORMAT 3

// The schema is a survey's, or the caller's own with at least the species' names.
GFOLD_API gfold_status gfold_sdm_save(const char *path, gfold_sdm_model *model,
                                      const gfold_sdm_schema *schema);

// The same for a model of all of a survey's sites, with a digest of its responses for gfold_sdm_file_check.
GFOLD_API gfold_status gfold_sdm_save_fitted(const char *path, gfold_sdm_model *model,
                                             const gfold_survey *survey);

// A file's contents, on the host.
typedef struct gfold_sdm_file gfold_sdm_file;

GFOLD_API gfold_status gfold_sdm_file_read(const char *path, gfold_sdm_file **file);
GFOLD_API void gfold_sdm_file_destroy(gfold_sdm_file *file);

GFOLD_API const gfold_sdm_schema *gfold_sdm_file_schema(const gfold_sdm_file *file);
// A new model, which predicts as the saved one did.
GFOLD_API gfold_status gfold_sdm_file_model(const gfold_sdm_file *file, gfold_context *context,
                                            gfold_sdm_model **model);

// Refuses, with GFOLD_ERROR_INPUT, a survey from gfold_survey_read_as that the model was not fitted to. The
// order of the sites does not matter. `*knows_responses` is false for a file without a digest, where only
// the number of sites and each column's moments can be checked.
GFOLD_API gfold_status gfold_sdm_file_check(const gfold_sdm_file *file, const gfold_survey *survey,
                                            bool *knows_responses);

GFOLD_END_DECLS
#endif
