// Part of gridfold_io. Visibility files (docs/reference/visibility-files.md), streamed into the grid:
//
//     gfold_observation_open(paths, NULL, count, NULL, observer, &observation);
//     gfold_image_grid grid = {0};
//     gfold_suggest_grid(gfold_observation_get_info(observation)->summary, &grid);
//     gfold_observation_grid(observation, grid, false, observer, &cells);
#ifndef GRIDFOLD_OBSERVATION_H
#define GRIDFOLD_OBSERVATION_H

#include <gridfold/checks.h>
#include <gridfold/fits.h>
#include <gridfold/imaging.h>

GFOLD_BEGIN_DECLS

typedef enum gfold_uv_units {
    GFOLD_UV_AUTO = 0, // what the file says, else wavelengths
    GFOLD_UV_LAMBDA = 1,
    GFOLD_UV_KLAMBDA = 2,
    GFOLD_UV_METRES = 3
} gfold_uv_units;

typedef enum gfold_phase_sign {
    GFOLD_SIGN_AUTO = 0, // MPoL's for its npz files, CASA's for all others
    GFOLD_SIGN_MPOL = 1, // ours
    GFOLD_SIGN_CASA = 2  // conjugated on reading
} gfold_phase_sign;

typedef enum gfold_spectral_mode {
    GFOLD_SPECTRAL_AUTO = 0, // a cube from npz files with a channel axis, else continuum
    GFOLD_SPECTRAL_CUBE = 1,
    GFOLD_SPECTRAL_CONTINUUM = 2
} gfold_spectral_mode;

// What a σ scale of GFOLD_AUTO is taken from; see gfold_scatter.
typedef enum gfold_scatter_measure {
    GFOLD_SCATTER_CELLS = 0,     // sigma_scale
    GFOLD_SCATTER_NEIGHBOURS = 1 // noise_scale
} gfold_scatter_measure;

// Of a Measurement Set.
typedef enum gfold_data_column {
    GFOLD_COLUMN_AUTO = 0, // the corrected one if it is filled
    GFOLD_COLUMN_DATA = 1,
    GFOLD_COLUMN_CORRECTED = 2
} gfold_data_column;

typedef struct gfold_observation_options {
    size_t size;
    gfold_uv_units uv_units;
    double wavelength; // metres, for baselines in metres; 0 takes the file's
    gfold_phase_sign sign;
    gfold_spectral_mode spectral;
    char channels[32];  // "5" or "5:20", counted from 0, both ends included; empty for all
    bool keep_pairs;    // take both of a Hermitian pair as measurements
    char reserved[7];   // was padding, which holds no default
    int flag_table;     // the version of a UVFITS file's flag table; GFOLD_AUTO for the highest, 0 for none
    char field[256];    // names or the file's own numbers, "0,2", or "all"; empty if the files hold only one
    char columns[1024]; // of text files, in place of their headings: "u,v,re,im,weight"
    gfold_scatter_measure scatter;
    gfold_data_column data_column;
    char spw[256];     // a Measurement Set's spectral windows, "0,2"; empty for all
    char uv_range[64]; // "2e4:1e6" in wavelengths, or with one end only; other samples get a weight of 0
    // What is done to the samples, in this order. An empty text does nothing.
    char phase_centre[96]; // "240.1,-35.2" in degrees, or "16:00:24,-35:12:00"
    char shift[96];        // of the centre, East and North: "1.5,-20mas"
    bool align; // files with different centres get one, as they do anyway with those two or a mosaic
    int continuum_order;
    char line_free[256];   // "0:9,40:49": the channels to which the continuum is fitted, to be subtracted
    char average[32];      // each baseline, over so many seconds or each "scan"
    double error_floor;    // times the amplitude, added to σ in quadrature
    double rest_frequency; // Hz; unless 0, it replaces the file's, and cubes get an axis of velocity
} gfold_observation_options;

GFOLD_API const gfold_option_table *gfold_observation_option_table(void);
GFOLD_API void gfold_observation_options_init(gfold_observation_options *options, size_t size);

// Files of one source, read again for each pass, so that memory does not grow with their size. Used by one
// thread at a time.
typedef struct gfold_observation gfold_observation;

// Reads the files once, to summarise and check them. `sigma_scales` is NULL, or a factor on each file's σ;
// GFOLD_AUTO takes it from the scatter on the first grid that is used.
GFOLD_API gfold_status gfold_observation_open(const char *const *paths, const double *sigma_scales,
                                              size_t count, const gfold_observation_options *options,
                                              const gfold_observer *observer,
                                              gfold_observation **observation);
GFOLD_API void gfold_observation_destroy(gfold_observation *observation);

// The time in which a station has one gain.
typedef struct gfold_solution_interval {
    double time; // its middle, as a modified Julian date
    size_t file; // the first that has its path
} gfold_solution_interval;

// The library makes these two, may add fields at their ends, and keeps them up to date.
typedef struct gfold_observation_info {
    size_t files; // a file counts once for each of its fields that is read
    int channels; // selected, in the file that has most
    int planes;   // 1 for continuum
    uint64_t flagged;
    uint64_t mirrors; // left out as the second of a Hermitian pair
    const gfold_visibility_summary *summary;
    const gfold_sky_frame *frame; // with a frequency for each plane, and the selection's first channel
    double rms_w; // wavelengths, weighted, over the usable samples of the files that give w; 0 if none does
    size_t stations; // 0 until gfold_observation_read_origins
    const char *const *station_names;
    const gfold_pointing *pointings; // those that differ, in place or in width
    int pointing_count;
    bool is_mosaic;          // they are several fields of a file, or a tenth of a primary beam apart
    double averaging_spread; // wavelengths: how far averaged samples lay from their means, as a weighted rms
    const gfold_solution_interval *intervals; // none until gfold_observation_find_intervals
    size_t interval_count;
} gfold_observation_info;

typedef struct gfold_observed_file {
    const char *path;
    const char *format; // "MPoL npz", "frank npz", "UVFITS", "Measurement Set" or "text"
    const char *units;  // in which its baselines were read
    bool conjugated;
    int channels; // all of them
    uint64_t visibilities;
    double sigma_scale;
    const gfold_scatter *scatter; // against the stated weights; NULL until measured
    const char *contents; // lines for people, on the field, windows and columns that are read; may be empty
} gfold_observed_file;

GFOLD_API const gfold_observation_info *gfold_observation_get_info(const gfold_observation *observation);
// NULL past the last.
GFOLD_API const gfold_observed_file *gfold_observation_get_file(const gfold_observation *observation,
                                                                size_t index);

// Measures each file's scatter in the cells of a grid, and warns where the weights do not fit it.
GFOLD_API gfold_status gfold_observation_check_scatter(gfold_observation *observation, gfold_image_grid grid,
                                                       const gfold_observer *observer);

// Grids the visibilities, with a channel for each plane, and checks the scatter on the way.
GFOLD_API gfold_status gfold_observation_grid(gfold_observation *observation, gfold_image_grid grid,
                                              bool keep_visibilities, const gfold_observer *observer,
                                              gfold_cells **cells);

// Lends `visit` the selected samples in the files' order: in wavelengths, in our sign, with scaled weights
// and their plane as the channel. Flagged samples and mirrors keep their place, with a weight of 0.
GFOLD_API gfold_status gfold_observation_read(gfold_observation *observation,
                                              gfold_status (*visit)(void *user,
                                                                    const gfold_visibilities *block),
                                              void *user, const gfold_observer *observer);

// Reads the files once more, to list their stations: those of one name in several files are one. From then
// on, the blocks of gfold_observation_read have the stations, time and field wherever their file gives them.
GFOLD_API gfold_status gfold_observation_read_origins(gfold_observation *observation,
                                                      const gfold_observer *observer);

// From now on the channel of a sample is its plane times the info's pointing_count plus its pointing, and
// cells have the pointings. With `same_width`, their widths are left to the model's options.
GFOLD_API gfold_status gfold_observation_keep_pointings(gfold_observation *observation, bool same_width);

// Readies it for self-calibration: cuts each file's scans into intervals of `seconds`, or with INFINITY
// leaves them whole. From then on blocks have their origins and intervals, and so do cells that keep
// visibilities.
GFOLD_API gfold_status gfold_observation_find_intervals(gfold_observation *observation, double seconds,
                                                        const gfold_observer *observer);

// From now on each sample is divided by its stations' gains, in place of any earlier ones. One that lacks a
// gain is flagged. A count of 0 takes all gains away.
GFOLD_API gfold_status gfold_observation_apply_gains(gfold_observation *observation, const gfold_gain *gains,
                                                     size_t count, const gfold_observer *observer);

// Writes an npz file in MPoL's layout, whole or not at all. Several channels give arrays of shape (channel,
// visibility), with short channels padded by weights of 0. `frame` may be NULL.
GFOLD_API gfold_status gfold_visibilities_write(const char *path, const gfold_visibilities *block,
                                                int channels, const gfold_sky_frame *frame);

GFOLD_END_DECLS
#endif
