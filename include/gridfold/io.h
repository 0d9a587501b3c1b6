// The file library, gridfold_io.
#ifndef GRIDFOLD_IO_H
#define GRIDFOLD_IO_H

#include <gridfold/csv.h>
#include <gridfold/file.h>
#include <gridfold/journal.h>

#endif
