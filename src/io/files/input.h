// Reading the bytes of a file, on a disk or in memory.
#ifndef GFOLD_IO_FILES_INPUT_H
#define GFOLD_IO_FILES_INPUT_H

#include <gridfold/status.h>
#include <stdio.h>

// The caller closes `*stream`.
gfold_status gfold_file_open(const char *path, FILE **stream);

typedef enum gfold_file_kind {
    GFOLD_FILE_TEXT, // or anything else
    GFOLD_FILE_ZIP,
    GFOLD_FILE_FITS
} gfold_file_kind;

// By the first bytes, since extensions mean little. Refuses a gzip file.
gfold_status gfold_file_find_kind(const char *path, gfold_file_kind *kind);

// A folder such as a Measurement Set.
bool gfold_is_casa_table(const char *path);

#endif
