// The columns of a table that give each row's stations, time and field.
#ifndef GFOLD_IO_VISIBILITIES_UVTABLE_ORIGIN_COLUMNS_H
#define GFOLD_IO_VISIBILITIES_UVTABLE_ORIGIN_COLUMNS_H

#include "io/visibilities/origins.h"
#include "io/visibilities/uvtable/heading.h"

typedef struct gfold_origin_columns {
    int station[2], time, field; // -1 for what is absent
    double mjd_zero, per_day;    // of the time
} gfold_origin_columns;

// Also tells `origins` what the table has. `start_mjd` is 0 if it is unknown.
gfold_origin_columns gfold_origin_columns_find(const gfold_heading *heading, double start_mjd,
                                               gfold_origins *origins);
// Makes a row's fields the origin of that sample.
gfold_status gfold_origin_columns_read(const gfold_origin_columns *columns, char *const *fields,
                                       size_t sample, gfold_origins *origins);

#endif
