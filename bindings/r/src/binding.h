// What the files of the R package's compiled part share.
#ifndef GRIDFOLD_R_BINDING_H
#define GRIDFOLD_R_BINDING_H

#define R_NO_REMAP
#include <Rinternals.h>
#include <gridfold/workflow.h>

// ---- jobs.c. A job is an external pointer. Its failures are left to come as its last event.

SEXP job_create(SEXP command);
SEXP job_set(SEXP job, SEXP name, SEXP text);
SEXP job_add_bytes(SEXP job, SEXP input, SEXP bytes);
// A vector under its name, or a matrix with its column names.
SEXP job_add_array(SEXP job, SEXP input, SEXP name, SEXP values);
SEXP job_start(SEXP job);
// The kind, message, code and option of an event; NULL after the last.
SEXP job_next(SEXP job, SEXP seconds);
// Whether the job has ended within that time, and so is gone.
SEXP job_stop(SEXP job, SEXP seconds);
SEXP job_results(SEXP job);
SEXP job_options(SEXP job);
SEXP release_devices(void);

// ---- values.c. Whatever these return is unprotected.

// The description borrows from `values`, and from what is added to the external pointer `owner`.
gfold_array describe_array(SEXP values, SEXP owner);
void keep_with(SEXP owner, SEXP value);
SEXP make_text(const char *text);
SEXP make_columns(const gfold_arrays *table);
SEXP parse_json(const char *text);

#endif
