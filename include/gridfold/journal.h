// Part of gridfold_io. Finished tasks on disk, so that a search continues after an interruption and several
// processes can share it. docs/reference/journal-format.md gives the format.
#ifndef GRIDFOLD_JOURNAL_H
#define GRIDFOLD_JOURNAL_H

#include <gridfold/search.h>

GFOLD_BEGIN_DECLS

typedef struct gfold_journal gfold_journal;

// Restores into `search` every task recorded in `folder`, which is created if absent. Records of another
// search are GFOLD_ERROR_INPUT or, with `overwrite`, deleted.
GFOLD_API gfold_status gfold_journal_open(const char *folder, gfold_search *search, bool overwrite,
                                          const gfold_observer *observer, gfold_journal **journal);

// Stores a value that the caller chose for this search, such as a default that a later release may change.
// Call it before the first record. Names and values may take 2 KB together.
GFOLD_API gfold_status gfold_journal_remember(gfold_journal *journal, const char *name, const char *value);

// Lends `visit` each value that the journal in `folder` remembers. `found` is whether there is a journal.
GFOLD_API gfold_status gfold_journal_recall(const char *folder,
                                            gfold_status (*visit)(void *user, const char *name,
                                                                  const char *value),
                                            void *user, bool *found);

// Call it from on_task. Once it returns, the record survives the death of the process.
GFOLD_API gfold_status gfold_journal_append(gfold_journal *journal, const gfold_task_result *result);

GFOLD_API void gfold_journal_destroy(gfold_journal *journal);

GFOLD_END_DECLS
#endif
