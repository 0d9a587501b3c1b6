// Part of gridfold_io. Writing a file so that it appears whole or not at all.
#ifndef GRIDFOLD_FILE_H
#define GRIDFOLD_FILE_H

#include <gridfold/status.h>
#include <stdio.h>

GFOLD_BEGIN_DECLS

// A file being written under a temporary name beside its destination.
typedef struct gfold_draft gfold_draft;

GFOLD_API gfold_status gfold_draft_create(const char *path, gfold_draft **draft);

// Write in one of two ways: to this stream, which the draft opens and closes and whose errors it notices ...
GFOLD_API gfold_status gfold_draft_stream(gfold_draft *draft, FILE **stream);
// ... or by having a library create this path, which does not exist yet. A file in memory has none: NULL.
GFOLD_API const char *gfold_draft_path(const gfold_draft *draft);

// Flushes the file to the disk and gives it its name.
GFOLD_API gfold_status gfold_draft_commit(gfold_draft *draft);

// Removes the temporary file, unless it was committed.
GFOLD_API void gfold_draft_destroy(gfold_draft *draft);

// A checksum of a file's contents, continued from *hash, to tell one input from another.
GFOLD_API gfold_status gfold_file_hash(const char *path, uint64_t *hash);

GFOLD_END_DECLS
#endif
