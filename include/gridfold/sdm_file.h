// Part of gridfold_io. A fitted species model in a file that NumPy also opens (docs/model-format.md).
#ifndef GRIDFOLD_SDM_FILE_H
#define GRIDFOLD_SDM_FILE_H

#include <gridfold/survey.h>

GFOLD_BEGIN_DECLS

// The latest version. A model is written in the earliest that can hold it, and every one is read.
#define GFOLD_SDM_FILE_FORMAT 2

// The schema is a survey's, or the caller's own with at least the species' names.
GFOLD_API gfold_status gfold_sdm_save(const char *path, gfold_sdm_model *model,
                                      const gfold_sdm_schema *schema);

// A file's contents, on the host.
typedef struct gfold_sdm_file gfold_sdm_file;

GFOLD_API gfold_status gfold_sdm_file_read(const char *path, gfold_sdm_file **file);
GFOLD_API void gfold_sdm_file_destroy(gfold_sdm_file *file);

GFOLD_API const gfold_sdm_schema *gfold_sdm_file_schema(const gfold_sdm_file *file);
// A new model, which predicts as the saved one did.
GFOLD_API gfold_status gfold_sdm_file_model(const gfold_sdm_file *file, gfold_context *context,
                                            gfold_sdm_model **model);

GFOLD_END_DECLS
#endif
