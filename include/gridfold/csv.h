// Part of gridfold_io. Writing a table a cell at a time: UTF-8, commas, decimal points.
#ifndef GRIDFOLD_CSV_H
#define GRIDFOLD_CSV_H

#include <gridfold/status.h>

GFOLD_BEGIN_DECLS

// The file appears at gfold_csv_commit, whole, or not at all. Adding a cell cannot fail by itself: a write
// that the system refuses is reported by gfold_csv_end_row or gfold_csv_commit.
typedef struct gfold_csv gfold_csv;

GFOLD_API gfold_status gfold_csv_create(const char *path, gfold_csv **csv);

// Quoted where needed. Text that a spreadsheet would run as a formula gets an apostrophe in front, which
// gridfold's reader takes off again.
GFOLD_API void gfold_csv_text(gfold_csv *csv, const char *text);
// Several cells of fixed text, separated by commas: "evaluation,seconds,loss".
GFOLD_API void gfold_csv_names(gfold_csv *csv, const char *names);

// Numbers read back exactly, as doubles or as floats. NaN is written as NA.
GFOLD_API void gfold_csv_integer(gfold_csv *csv, int64_t value);
GFOLD_API void gfold_csv_real(gfold_csv *csv, double value);
GFOLD_API void gfold_csv_floats(gfold_csv *csv, const float *values, size_t count);

GFOLD_API gfold_status gfold_csv_end_row(gfold_csv *csv);
GFOLD_API gfold_status gfold_csv_commit(gfold_csv *csv);
GFOLD_API void gfold_csv_destroy(gfold_csv *csv);

GFOLD_END_DECLS
#endif
