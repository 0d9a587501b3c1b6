// Designs: how a table's variables become a model's columns, by a formula
// (docs/reference/tables-and-formulas.md). A design remembers factor levels, scales and bases, so new sites
// are coded as the first ones were.
#ifndef GRIDFOLD_DESIGN_H
#define GRIDFOLD_DESIGN_H

#include <gridfold/observer.h>
#include <gridfold/options.h>

GFOLD_BEGIN_DECLS

#define GFOLD_MAX_DESIGN_COLUMNS 4096
#define GFOLD_MAX_LEVELS 1000
// With more distinct locations, Moran's eigenvectors are found at this many and extended to the rest.
#define GFOLD_MAX_KNOTS 1000

typedef struct gfold_variable {
    const char *name;
    const char *const *levels; // of a factor; NULL for a number
    size_t level_count;
} gfold_variable;

// A table that borrows its arrays. Fill it with designated initializers, starting with .size.
typedef struct gfold_frame {
    size_t size;
    size_t rows, columns;
    const gfold_variable *variables;
    const double *values; // rows x columns; a factor's value is the index of its level; NaN is missing
    // NULL, or for each column whether a design keeps its levels in their order. Otherwise it sorts them.
    const bool *keeps_order;
} gfold_frame;

// The column of that name, or else the only one that differs in letter case; SIZE_MAX if there is none.
GFOLD_API size_t gfold_frame_find(const gfold_frame *frame, const char *name);

// What a formula's variables are.
typedef enum gfold_basis {
    GFOLD_BASIS_COLUMNS = 0, // the frame's own
    GFOLD_BASIS_TREND = 1,   // its two coordinates less their means; `.` gives a polynomial surface
    GFOLD_BASIS_MORAN = 2    // Moran's eigenvectors of its two coordinates: MEM1, MEM2, ...
} gfold_basis;

// Immutable, so threads may share one.
typedef struct gfold_design gfold_design;

// A NULL or empty formula is ".". Variables that do not vary are left out, with a warning.
GFOLD_API gfold_status gfold_design_create(const char *formula, const gfold_frame *frame,
                                           const gfold_observer *observer, gfold_design **design);
// `order` is the degree of the surface or the number of eigenvectors, or GFOLD_AUTO.
GFOLD_API gfold_status gfold_design_create_spatial(const char *formula, const gfold_frame *frame,
                                                   gfold_basis basis, int order,
                                                   const gfold_observer *observer, gfold_design **design);
GFOLD_API void gfold_design_destroy(gfold_design *design);

// Marks the rows that lack a value which the formula uses. It never clears a mark.
GFOLD_API gfold_status gfold_formula_mark_missing(const char *formula, const gfold_frame *frame,
                                                  bool *missing);

// The intercept is not among the columns. NULL has none.
GFOLD_API size_t gfold_design_columns(const gfold_design *design);
// "depth", "soil[clay]", "depth:soil[clay]"; NULL past the last.
GFOLD_API const char *gfold_design_column_name(const gfold_design *design, size_t column);
// The term that a column belongs to: "depth:soil". A term's columns are adjacent.
GFOLD_API const char *gfold_design_column_term(const gfold_design *design, size_t column);

// Writes frame->rows x columns values, finding variables and levels by name. A missing value gives NaN. A
// level that the design has not seen counts as the mean of those it has, with a warning.
GFOLD_API gfold_status gfold_design_apply(const gfold_design *design, const gfold_frame *frame,
                                          const gfold_observer *observer, double *matrix);

// All that a design is, for storing it. The library may add fields at the end.
typedef struct gfold_design_recipe {
    size_t size;
    const char *formula;       // with every term written out, and what each learned
    bool intercept;            // follows from the formula
    const gfold_frame *inputs; // the variables that it reads; no rows
    gfold_basis basis;
    double centre[2]; // of the coordinates
    // Eigenvector k at s is the sum over knots i of exp(-|s - knot_i| / range) projection[i][k], plus
    // projection[knot_count][k].
    double range;
    size_t knot_count, vector_count;
    const double *knots;      // knot_count x 2
    const double *projection; // (knot_count + 1) x vector_count
    // Follows from the formula: 2 if it has log10, log2, scale, poly or factor, and else 1.
    int notation;
} gfold_design_recipe;

GFOLD_API const gfold_design_recipe *gfold_design_get_recipe(const gfold_design *design);
GFOLD_API gfold_status gfold_design_restore(const gfold_design_recipe *recipe, gfold_design **design);

GFOLD_END_DECLS
#endif
