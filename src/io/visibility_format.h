// What a format of visibility files provides: its samples as they are stored, a batch at a time.
#ifndef GFOLD_IO_VISIBILITY_FORMAT_H
#define GFOLD_IO_VISIBILITY_FORMAT_H

#include <gridfold/observation.h>

#define GFOLD_LIGHT_SPEED 299792458.0

enum {
    GFOLD_BATCH_SAMPLES = 4096,
    GFOLD_OBJECT_NAME = 72
};

typedef struct gfold_visibility_header {
    const char *format;
    int channels;
    double *frequency; // Hz, for each channel, or NULL; the caller frees it, even after a failure
    // What the file says of its baselines; GFOLD_UV_AUTO if nothing.
    gfold_uv_units units;
    bool in_seconds;
    double reference_frequency; // at which baselines in wavelengths hold, if not at each channel's own
    bool has_w;
    bool casa_sign;
    bool is_cube; // its channels are kept apart unless asked otherwise
    char object[GFOLD_OBJECT_NAME];
    bool has_pointing;
    double ra, dec, equinox;
    const char *celestial_system, *spectral_system; // static, or NULL
    double rest_frequency;
} gfold_visibility_header;

typedef struct gfold_visibility_batch {
    size_t count;
    double u[GFOLD_BATCH_SAMPLES], v[GFOLD_BATCH_SAMPLES];
    double w[GFOLD_BATCH_SAMPLES]; // in the unit of u and v, if the header has_w
    double re[GFOLD_BATCH_SAMPLES], im[GFOLD_BATCH_SAMPLES], weight[GFOLD_BATCH_SAMPLES];
    uint32_t channel[GFOLD_BATCH_SAMPLES];
} gfold_visibility_batch;

typedef struct gfold_visibility_format {
    // Fills a zeroed header. `path` outlives the reader, which is closed even after a failure.
    gfold_status (*open)(const char *path, gfold_visibility_header *header, void **reader);
    // Fills an empty batch; leaves it empty at the end of the file.
    gfold_status (*read)(void *reader, gfold_visibility_batch *batch);
    void (*close)(void *reader);
} gfold_visibility_format;

extern const gfold_visibility_format gfold_npz_visibilities, gfold_text_visibilities,
    gfold_uvfits_visibilities;

#endif
