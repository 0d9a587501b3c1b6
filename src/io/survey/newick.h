// A phylogeny in Newick's notation (docs/reference/tables-and-formulas.md).
#ifndef GFOLD_IO_SURVEY_NEWICK_H
#define GFOLD_IO_SURVEY_NEWICK_H

#include "io/tables/names.h"
#include <gridfold/table.h>

// Every node comes after its parent, so the root is the first. Start one zeroed, and clear it even after a
// failure.
typedef struct gfold_newick {
    struct gfold_newick_node {
        size_t parent;
        double length; // NaN if the file gives none
    } * nodes;
    size_t count, capacity;
    gfold_names tips; // with underscores for spaces
    size_t *tip_nodes, tip_capacity;
} gfold_newick;

gfold_status gfold_newick_read(const char *path, gfold_newick *tree);
void gfold_newick_clear(gfold_newick *tree);

// The smallest tree that joins these species, in the form of gfold_sdm_survey. The caller frees both arrays.
gfold_status gfold_newick_prune(const gfold_newick *tree, const char *path, const gfold_names *species,
                                size_t *nodes, uint32_t **parents, double **lengths);

// A copy of a name, cut to fit, with underscores for spaces.
const char *gfold_name_underscored(const char *name, char copy[GFOLD_TABLE_MAX_NAME + 1]);

#endif
