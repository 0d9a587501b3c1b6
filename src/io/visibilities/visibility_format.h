// What a format of visibility files provides: its samples as they are stored, a batch at a time.
#ifndef GFOLD_IO_VISIBILITIES_VISIBILITY_FORMAT_H
#define GFOLD_IO_VISIBILITIES_VISIBILITY_FORMAT_H

#include <gridfold/observation.h>

enum {
    GFOLD_BATCH_SAMPLES = 4096,
    GFOLD_OBJECT_NAME = 72
};

typedef struct gfold_visibility_header {
    const char *format;
    int channels;
    double *frequency; // Hz, for each channel, or NULL
    // What the file says of its baselines; GFOLD_UV_AUTO if nothing.
    gfold_uv_units units;
    double unit_multiple;  // unless 0, baselines are stored in this many of `units`,
    const char *unit_name; // which are called this
    bool in_seconds;
    double reference_frequency; // at which baselines in wavelengths hold, if not at each channel's own
    bool has_w;
    bool casa_sign;
    bool is_cube; // its channels are kept apart unless asked otherwise
    bool is_text;
    bool has_windows;    // and has heeded --spw and --data-column
    char contents[8192]; // for gfold_observed_file
    bool lists_sources;  // and has given only the one that --field names
    char object[GFOLD_OBJECT_NAME], telescope[GFOLD_OBJECT_NAME];
    double start_mjd;
    double dish; // the antennas' diameter in metres; 0 if it is unknown, or they differ
    bool has_pointing;
    double ra, dec, equinox;
    const char *celestial_system, *spectral_system; // static, or NULL
    double rest_frequency;
    double *rest_frequencies; // for each channel, or NULL; where one is 0, `rest_frequency` holds
} gfold_visibility_header;

// Needed even after a failure.
void gfold_visibility_header_release(gfold_visibility_header *header);

// The N of --field N; -1 for a name.
int gfold_field_number(const char *field);

typedef struct gfold_listed_field {
    int number;
    char name[GFOLD_OBJECT_NAME];
} gfold_listed_field;

// Start one zeroed, and free its fields.
typedef struct gfold_field_list {
    gfold_listed_field *fields;
    size_t count, capacity;
} gfold_field_list;

gfold_status gfold_field_list_add(gfold_field_list *list, int number, const char *name);

// Takes one more antenna's diameter into `dish`, which starts at -1.
static inline void gfold_note_dish(double *dish, double diameter) {
    const bool agrees = *dish < 0 || (diameter > 0.95 * *dish && diameter < 1.05 * *dish);
    *dish = !agrees || !(diameter > 0 && diameter < 1e4) ? 0 : *dish < 0 ? diameter : *dish;
}

typedef struct gfold_origins gfold_origins;

typedef struct gfold_visibility_batch {
    size_t count;
    gfold_origins *origins; // NULL unless they are asked for
    double u[GFOLD_BATCH_SAMPLES], v[GFOLD_BATCH_SAMPLES];
    double w[GFOLD_BATCH_SAMPLES]; // in the unit of u and v, if the header has_w
    double re[GFOLD_BATCH_SAMPLES], im[GFOLD_BATCH_SAMPLES], weight[GFOLD_BATCH_SAMPLES];
    uint32_t channel[GFOLD_BATCH_SAMPLES];
    // For messages: a line of text, or a row counted from 0; and the channel, once `channel` is a plane.
    uint64_t row[GFOLD_BATCH_SAMPLES];
    uint32_t file_channel[GFOLD_BATCH_SAMPLES];
} gfold_visibility_batch;

typedef struct gfold_visibility_format {
    // Fills a zeroed header. `path` and `options` outlive the reader, which is closed even after a failure.
    gfold_status (*open)(const char *path, const gfold_observation_options *options,
                         gfold_visibility_header *header, void **reader);
    // Tells of what was assumed or left unread, once for each file. The reader is then only closed. Optional.
    gfold_status (*warn)(void *reader, const gfold_observer *observer);
    // Before the first batch, if it is to have origins: says which of them the file gives.
    gfold_status (*start_origins)(void *reader, const gfold_visibility_header *header,
                                  gfold_origins *origins);
    // Fills an empty batch; leaves it empty at the end of the file.
    gfold_status (*read)(void *reader, gfold_visibility_batch *batch);
    void (*close)(void *reader);
    // Adds the fields that have rows. Optional.
    gfold_status (*list_fields)(const char *path, gfold_field_list *list);
} gfold_visibility_format;

extern const gfold_visibility_format gfold_npz_visibilities, gfold_text_visibilities,
    gfold_uvfits_visibilities, gfold_ms_visibilities;

#endif
