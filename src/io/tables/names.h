// A list of names, packed together and indexed by a hash table.
#ifndef GFOLD_IO_TABLES_NAMES_H
#define GFOLD_IO_TABLES_NAMES_H

#include <gridfold/status.h>

// Start one zeroed.
typedef struct gfold_names {
    size_t count;
    size_t repeat; // the first that repeats an earlier one; 0 if none does
    char *text;
    size_t length, text_capacity;
    size_t *starts, start_capacity;
    uint32_t *slots; // 1 + the index of a name's first occurrence; 0 is free
    size_t slot_count;
} gfold_names;

gfold_status gfold_names_add(gfold_names *names, const char *name);
gfold_status gfold_names_add_all(gfold_names *names, const char *const *list, size_t count);

// Adds a name unless it is there already. `index` may be NULL.
gfold_status gfold_names_include(gfold_names *names, const char *name, size_t *index);
// Adds the items between the commas of a list, without the spaces round them.
gfold_status gfold_names_split(const char *list, gfold_names *names);
// The index of the first occurrence, or SIZE_MAX.
size_t gfold_names_find(const gfold_names *names, const char *name);
// Valid until the next is added.
const char *gfold_names_get(const gfold_names *names, size_t index);
// An array that points at each, which the caller frees.
gfold_status gfold_names_list(const gfold_names *names, const char ***list);
void gfold_names_clear(gfold_names *names);

// A name in small letters and without spaces, _, ., - or #, since programs rewrite those:
// R makes Site.No of "Site No". It is cut to fit.
void gfold_name_simplify(const char *name, char *simple, size_t size);

#endif
