// Reference counts, by which a handle keeps alive what it depends on.
#ifndef GFOLD_CORE_REFERENCES_H
#define GFOLD_CORE_REFERENCES_H

#include <stdatomic.h>
#include <stdbool.h>

// Counts the owners beyond the first, so a zeroed object has one.
typedef atomic_int gfold_references;

static inline void gfold_references_add(gfold_references *references) {
    atomic_fetch_add(references, 1);
}

// True for the last owner, who frees the object.
static inline bool gfold_references_drop(gfold_references *references) {
    return atomic_fetch_sub(references, 1) == 0;
}

#endif
