// Part of gridfold_io. Images and cubes as FITS files, with East to the left.
#ifndef GRIDFOLD_FITS_H
#define GRIDFOLD_FITS_H

#include <gridfold/products.h>

GFOLD_BEGIN_DECLS

// The most pixels in a file that is read, over all its planes.
#define GFOLD_MAX_FITS_PIXELS ((uint64_t)1 << 32)

// In metres a second.
#define GFOLD_LIGHT_SPEED 299792458.0

// Where the phase centre is, and what the planes or channels are. What is zero is unknown. In a copy of an
// observation's frame, set `size` for the fields after first_channel to count (docs/reference/c-api.md).
typedef struct gfold_sky_frame {
    size_t size;
    const char *object;
    bool has_pointing;
    double ra, dec;               // degrees
    const char *celestial_system; // FITS's RADESYS, such as "ICRS"; follows the equinox if unknown
    double equinox;               // a year; taken as 2000 if unknown
    const double *frequency;      // Hz, one for each plane or channel
    const char *spectral_system;  // FITS's SPECSYS, such as "LSRK"
    double rest_frequency;        // Hz
    int first_channel;            // the number of the first plane or channel
    double start_mjd;             // when the observation began, as a modified Julian date
    const char *telescope;
    const char *history; // how an image was made: lines of text, which become HISTORY cards
    bool velocity_axis;  // a cube's axis is radio velocity from the rest frequency, and not frequency
} gfold_sky_frame;

// Writes the file whole or not at all. `frame` may be NULL.
GFOLD_API gfold_status gfold_fits_write(const char *path, const gfold_sky_image *image,
                                        const gfold_sky_frame *frame);

// Reads an image of any shape, padded with zeros to a square about the phase centre: that of `frame`, if the
// file's coordinates put it in the image, or else the reference pixel. Blank pixels become
// 0, and a known unit of brightness becomes Jy/arcsec², which is also assumed without BUNIT. A file with no
// coordinates is taken to be laid out as gfold_fits_write does it, with pixels of `cell` arcsec; a `cell` of
// 0 refuses it. `frame` may be NULL; `observer` hears where the file disagrees with it.
GFOLD_API gfold_status gfold_fits_read(const char *path, double cell, const gfold_sky_frame *frame,
                                       const gfold_observer *observer, gfold_sky_image **image);
// Only for an image from gfold_fits_read.
GFOLD_API void gfold_fits_free(gfold_sky_image *image);

GFOLD_END_DECLS
#endif
