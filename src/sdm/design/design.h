// A design's insides. design.c builds one from its recipe, design_learn.c finds the recipe for a frame, and
// design_apply.c makes matrices.
#ifndef GFOLD_SDM_DESIGN_DESIGN_H
#define GFOLD_SDM_DESIGN_DESIGN_H

#include "sdm/design/formula.h"

typedef struct gfold_design_column {
    const gfold_term *term;
    uint16_t levels[GFOLD_MAX_INTERACTION]; // for each of its atoms that has several columns
    const gfold_constants *constants[GFOLD_MAX_INTERACTION];
    const char *name, *term_name;
} gfold_design_column;

struct gfold_design {
    gfold_design_recipe recipe;
    gfold_frame inputs;
    gfold_frame variables; // of the formula: the inputs, or the eigenvectors
    gfold_formula formula;
    gfold_design_column *columns;
    size_t column_count, column_capacity;
    void **blocks; // everything else that it owns
    size_t block_count, block_capacity;
};

// Text that grows. A failure to grow is kept in `status`, so a run of appends needs one check.
typedef struct gfold_design_text {
    char *text;
    size_t length, capacity;
    gfold_status status;
} gfold_design_text;

void gfold_design_append(gfold_design_text *text, const char *more);
// A term as a formula would have it (`quoted`) or for people to read; `levels` may be NULL.
void gfold_design_append_term(gfold_design_text *text, const gfold_frame *frame, const gfold_formula *formula,
                              const gfold_term *term, const uint16_t *levels, bool quoted);

// Refuses an adopted frame that is not filled in or has a factor's value out of range.
gfold_status gfold_frame_check(const gfold_frame *frame);

#endif
