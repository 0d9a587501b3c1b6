// The file library, gridfold_io.
#ifndef GRIDFOLD_IO_H
#define GRIDFOLD_IO_H

#include <gridfold/arrays.h>
#include <gridfold/csv.h>
#include <gridfold/file.h>
#include <gridfold/fits.h>
#include <gridfold/journal.h>
#include <gridfold/observation.h>
#include <gridfold/sdm_file.h>

#endif
