// What the parts of the UVFITS reader share. AIPS Memo 117 defines the format.
#ifndef GFOLD_IO_VISIBILITIES_UVFITS_UVFITS_H
#define GFOLD_IO_VISIBILITIES_UVFITS_UVFITS_H

#include "io/fits/fits_table.h"
#include "io/visibilities/visibility_format.h"

enum {
    GFOLD_UVFITS_PARAMETERS = 64
};

// The parameters that matter. Two of one name are parts of one value, and are added.
typedef enum gfold_uvfits_role {
    GFOLD_ROLE_NONE,
    GFOLD_ROLE_U,
    GFOLD_ROLE_V,
    GFOLD_ROLE_W,
    GFOLD_ROLE_DATE,
    GFOLD_ROLE_BASELINE,
    GFOLD_ROLE_FIRST_ANTENNA,
    GFOLD_ROLE_SECOND_ANTENNA,
    GFOLD_ROLE_SUBARRAY,
    GFOLD_ROLE_SOURCE,
    GFOLD_ROLE_SETUP,
    GFOLD_ROLES
} gfold_uvfits_role;

typedef struct gfold_uvfits_axis {
    gfold_fits_axis wcs;
    size_t stride;
} gfold_uvfits_axis;

// An open file: the layout of its random groups, and the tables behind them.
typedef struct gfold_uvfits {
    const char *path;
    fitsfile *file;
    gfold_fits_tables tables;
    long groups;
    int parameter_count;
    struct {
        gfold_uvfits_role role;
        double scale, zero;
    } parameters[GFOLD_UVFITS_PARAMETERS];
    bool has[GFOLD_ROLES];
    gfold_uvfits_axis parts, stokes, frequency, band; // `band` is the IF axis
    double ra, dec;
    size_t value_count, channels; // in one group
    // What is averaged into Stokes I: its offset in a group, and its place in a flag's PFLAGS.
    struct {
        size_t offset;
        unsigned bit;
    } hands[2];
    size_t hand_count;
} gfold_uvfits;

// The parameters of one group. A number that the file does not give is 0.
typedef struct gfold_uvfits_row {
    long group; // from 1
    double u, v, w, date;
    int antennas[2], subarray, source, setup;
} gfold_uvfits_row;

// groups.c
// Fills a zeroed struct, which is to be closed even after a failure.
gfold_status gfold_uvfits_open(const char *path, gfold_uvfits *uvfits);
void gfold_uvfits_close(gfold_uvfits *uvfits);
// Makes the groups the current HDU again, after a table.
gfold_status gfold_uvfits_enter_groups(const gfold_uvfits *uvfits);
gfold_status gfold_uvfits_read_row(const gfold_uvfits *uvfits, long group, gfold_uvfits_row *row);
// Of a pixel counted from 0.
double gfold_uvfits_coordinate(const gfold_uvfits_axis *axis, size_t index);
// AIPS keeps whole numbers as reals. What is negative or no number gives 0.
int gfold_uvfits_integer(double value);

// frame.c
// What the primary header says of the sky and the observation. `first` is the first row that is read.
gfold_status gfold_uvfits_read_frame(const gfold_uvfits *uvfits, const gfold_uvfits_row *first,
                                     gfold_visibility_header *header);
// The value of DATE at which the times in tables are 0.
gfold_status gfold_uvfits_time_zero(const gfold_uvfits *uvfits, double *zero);

// sources.c
// Finds the first row of the source that `field` names, or the very first if it is empty.
gfold_status gfold_uvfits_find_field(const gfold_uvfits *uvfits, const char *field, gfold_uvfits_row *first);
gfold_status gfold_uvfits_list_fields(const char *path, gfold_field_list *list);
// Always fails, with the list of the sources.
gfold_status gfold_uvfits_ask_for_field(const gfold_uvfits *uvfits);
// Puts what the source table says over what the header has, frequencies included.
gfold_status gfold_uvfits_read_source(const gfold_uvfits *uvfits, int number,
                                      gfold_visibility_header *header);
gfold_status gfold_uvfits_warn_of_field(const gfold_uvfits *uvfits, const char *field, int number,
                                        const gfold_observer *observer);

// bands.c
// The channels and their frequencies. `observer` hears where the file contradicts itself.
gfold_status gfold_uvfits_read_bands(const gfold_uvfits *uvfits, int setup, const gfold_observer *observer,
                                     gfold_visibility_header *header);

// calibration.c
gfold_status gfold_uvfits_warn_of_calibration(const gfold_uvfits *uvfits, const gfold_observer *observer);

#endif
