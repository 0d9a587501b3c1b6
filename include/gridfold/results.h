// Part of gridfold_workflow. What a job made: the files of its command, in memory or in its folder, each of
// which can be had as bytes or as arrays.
#ifndef GRIDFOLD_RESULTS_H
#define GRIDFOLD_RESULTS_H

#include <gridfold/arrays.h>

GFOLD_BEGIN_DECLS

// They outlive their job and belong to one thread at a time. All that they give lasts as long as they do.
typedef struct gfold_results gfold_results;

// Makes results again of copies of their files, as after a host has stored them. Each array is a file's
// bytes, contiguous and under the file's name, and summary.json is among them. They have no report.
GFOLD_API gfold_status gfold_results_restore(const gfold_arrays *files, gfold_results **results);
GFOLD_API void gfold_results_destroy(gfold_results *results);

// The lines that the command line prints as its results.
GFOLD_API const char *gfold_results_report(const gfold_results *results);
// The text of summary.json; from a command that writes no files, an object with what it found.
GFOLD_API const char *gfold_results_summary(const gfold_results *results);
// One number of that, by its keys and indices joined with points: "loss", "beam.major". Null is NaN, and
// true 1.
GFOLD_API gfold_status gfold_results_number(const gfold_results *results, const char *keys, double *number);

// The files' names, such as "image.fits", counted from 0, with NULL after the last.
GFOLD_API const char *gfold_results_name(const gfold_results *results, size_t index);
// A path that other jobs and gridfold_io can read, even if the file is in memory; NULL if there is no such
// file, or another run has replaced it.
GFOLD_API const char *gfold_results_path(const gfold_results *results, const char *name);
// A whole file, such as a figure.
GFOLD_API gfold_status gfold_results_bytes(gfold_results *results, const char *name, const void **bytes,
                                           size_t *count);
// A table's columns, an npz file's members, or an image and its header, as from gfold_arrays_read.
GFOLD_API gfold_status gfold_results_arrays(gfold_results *results, const char *name,
                                            const gfold_arrays **arrays);
// By a name without its extension: the pixels of a FITS file, or the numeric columns of a table as one matrix
// of doubles, labelled with their headings and with the table's first column if that is text.
GFOLD_API gfold_status gfold_results_array(gfold_results *results, const char *name,
                                           const gfold_array **array);

// Writes what the option "out" would have, by the same rules, but no journal.
GFOLD_API gfold_status gfold_results_write(gfold_results *results, const char *folder, bool overwrite);

GFOLD_END_DECLS
#endif
