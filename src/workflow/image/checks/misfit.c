#include "workflow/image/checks/misfit.h"

#include "workflow/image/products/residuals.h"

#include <math.h>

enum {
    OCTAVES = 64, // of the model's signal to noise, squared
    LOWEST_OCTAVE = -16,
    ZONES = 3 // outside the field, each reaching twice as far as the one before
};

// Calibration errors leave peaks of up to five times the rms around them.
static const double LEAST_PEAK_OVER_RMS = 5.5;
// The wide image has this many pixels across the resolution, and spans at least this many resolutions.
static const double WIDE_SAMPLING = 2.5;
static const double WIDE_FIELD = 96;
// Extended emission is sought under a taper of this many resolutions, and is notable at this share of the
// signal there.
static const double TAPER = 4;
static const double NOTABLE_SHARE = 0.1;
// A Gaussian of FWHM θ has the transform exp(-this θ² q²).
static const double TAPER_EXPONENT = 3.5597;

typedef struct residual_sums {
    image_misfit *misfit;
    double taper;                         // arcsec
    double tapered_weight, tapered_power; // of the data, less its noise
    double count[OCTAVES], chi_squared[OCTAVES];
    gfold_scatter_meter *meter;
    gfold_gridder *gridder;
    image_amplitudes *amplitudes;
} residual_sums;

static void add_sample(residual_sums *sums, const image_residuals *chunk, size_t i) {
    const gfold_visibilities *model = &chunk->model;
    const gfold_visibilities *left = &chunk->residual;
    const double weight = left->weight[i];
    const double signal = weight * (model->re[i] * model->re[i] + model->im[i] * model->im[i]);
    const double chi_squared = weight * (left->re[i] * left->re[i] + left->im[i] * left->im[i]);
    const int octave = (int)fmin(fmax(logb(signal) - LOWEST_OCTAVE, 0), OCTAVES - 1);
    sums->count[octave]++;
    sums->chi_squared[octave] += chi_squared;
    if (chi_squared > sums->misfit->worst.chi2) {
        sums->misfit->worst.chi2 = chi_squared;
        sums->misfit->worst.u = left->u[i];
        sums->misfit->worst.v = left->v[i];
    }
    const double width = sums->taper * GFOLD_ARCSEC;
    const double taper =
        exp(-TAPER_EXPONENT * width * width * (left->u[i] * left->u[i] + left->v[i] * left->v[i]));
    const double cross = weight * (model->re[i] * left->re[i] + model->im[i] * left->im[i]);
    sums->tapered_weight += taper * weight;
    sums->tapered_power += taper * (signal + 2 * cross + chi_squared - 2);
}

static gfold_status add_chunk(void *user, const image_residuals *chunk) {
    residual_sums *sums = user;
    const gfold_visibilities *model = &chunk->model;
    gfold_visibilities left = chunk->residual;
    for (size_t i = 0; i < left.count; i++) {
        if (left.weight[i] > 0) {
            add_sample(sums, chunk, i);
        }
    }
    if (sums->amplitudes != NULL) {
        gfold_job_image_amplitudes_add(sums->amplitudes, model, &left);
    }
    GFOLD_CHECK(gfold_scatter_meter_add(sums->meter, &left));
    left.channel = left.interval = NULL;
    return gfold_gridder_add(sums->gridder, &left);
}

// χ²/2N over the octaves, from one end, that first hold `share` of the visibilities.
static double chi2_of_end(const residual_sums *sums, double total, double share, bool bright, double *taken) {
    double chi_squared = 0;
    *taken = 0;
    for (int i = 0; i < OCTAVES && *taken < share * total; i++) {
        const int octave = bright ? OCTAVES - 1 - i : i;
        *taken += sums->count[octave];
        chi_squared += sums->chi_squared[octave];
    }
    return chi_squared / (2 * *taken);
}

static void read_chi2(const residual_sums *sums, double total, image_misfit *misfit) {
    double faint = 0;
    double bright = 0;
    misfit->chi2 = chi2_of_end(sums, INFINITY, 1, false, &faint);
    misfit->worst.chi2 /= 2 * total;
    misfit->faint_chi2 = chi2_of_end(sums, total, 0.25, false, &faint);
    misfit->bright_chi2 = chi2_of_end(sums, total, 0.25, true, &bright);
    if (faint + bright > total) {
        misfit->faint_chi2 = misfit->bright_chi2 = NAN;
    }
}

typedef struct zone {
    image_peak highest, lowest;
    double squares, pixels;
} zone;

// Zone 0 is the field.
static void survey_zones(const float *pixels, gfold_image_grid wide, double field, zone zones[ZONES + 1]) {
    for (int row = 0; row < wide.npix; row++) {
        for (int column = 0; column < wide.npix; column++) {
            const image_peak here = {pixels[(size_t)row * (size_t)wide.npix + (size_t)column],
                                     (column - 0.5 * wide.npix) * wide.cell,
                                     (row - 0.5 * wide.npix) * wide.cell, 0};
            const double reach = fmax(fabs(here.east), fabs(here.north)) / (field / 2);
            zone *own = zones;
            for (unsigned edge = 1; reach > edge && own < zones + ZONES; edge *= 2) {
                own++;
            }
            own->highest = here.value > own->highest.value ? here : own->highest;
            own->lowest = here.value < own->lowest.value ? here : own->lowest;
            own->squares += here.value * here.value;
            own->pixels++;
        }
    }
}

static void read_peaks(const float *pixels, gfold_image_grid wide, double field, image_misfit *misfit) {
    zone zones[ZONES + 1] = {0};
    survey_zones(pixels, wide, field, zones);
    // What is left inside the field has sidelobes outside it.
    const double sidelobes = fmax(zones[0].highest.value, -zones[0].lowest.value) / 2;
    for (zone *own = zones + 1; own <= zones + ZONES; own++) {
        own->highest.rms = fmax(sqrt(own->squares / own->pixels), misfit->noise);
        if (own->highest.value >
            fmax(fmax(LEAST_PEAK_OVER_RMS * own->highest.rms, sidelobes), misfit->outside.value)) {
            misfit->outside = own->highest;
        }
    }
    misfit->beside = zones[1].highest;
    misfit->far_rms = zones[zones[ZONES].pixels > 0 ? ZONES : 1].highest.rms;
    misfit->highest = zones[0].highest;
    misfit->lowest = zones[0].lowest;
}

static void read_extended(const float *pixels, gfold_image_grid wide, double field, const residual_sums *sums,
                          double noise) {
    zone zones[ZONES + 1] = {0};
    survey_zones(pixels, wide, field, zones);
    // So few baselines give what is left inside the field sidelobes as high as itself.
    const double sidelobes = 1.5 * fmax(zones[0].highest.value, -zones[0].lowest.value);
    image_peak peak = zones[0].highest;
    for (const zone *own = zones + 1; own <= zones + ZONES; own++) {
        peak = own->highest.value > fmax(peak.value, sidelobes) ? own->highest : peak;
    }
    const double signal = sqrt(fmax(sums->tapered_power, 0) / sums->tapered_weight);
    peak.value = peak.value > NOTABLE_SHARE * signal ? peak.value : 0;
    peak.rms = noise;
    sums->misfit->extended = peak;
}

bool gfold_job_image_peak_is_outside(image_peak peak, gfold_image_grid grid) {
    return fmax(fabs(peak.east), fabs(peak.north)) > grid.npix * grid.cell / 2;
}

gfold_status gfold_job_image_natural_imager(gfold_context *context, gfold_cells *cells, double taper,
                                            gfold_imager **imager) {
    gfold_dirty_options options;
    gfold_dirty_options_init(&options, sizeof options);
    options.weighting = GFOLD_WEIGHTING_NATURAL;
    options.taper = taper;
    return gfold_imager_create(context, cells, &options, imager);
}

static gfold_status make_image(gfold_context *context, gfold_cells *cells, double taper, float *pixels,
                               double *noise) {
    gfold_imager *imager = NULL;
    gfold_dirty_result result = {0};
    GFOLD_CHECK(gfold_job_image_natural_imager(context, cells, taper, &imager));
    const gfold_status status = gfold_imager_run(imager, 0, NULL, pixels, NULL, &result, sizeof result);
    gfold_imager_destroy(imager);
    *noise = result.noise;
    return status;
}

static gfold_status image_residuals_widely(gfold_context *context, const residual_sums *sums,
                                           gfold_image_grid wide, double field) {
    gfold_status status = GFOLD_OK;
    gfold_cells *cells = NULL;
    float *pixels = NULL;
    double tapered_noise = 0;
    GFOLD_TRY(gfold_gridder_finish(sums->gridder, &cells));
    GFOLD_TRY(JOB_NEW(pixels, (size_t)wide.npix * (size_t)wide.npix));
    GFOLD_TRY(make_image(context, cells, 0, pixels, &sums->misfit->noise));
    read_peaks(pixels, wide, field, sums->misfit);
    GFOLD_TRY(make_image(context, cells, sums->taper, pixels, &tapered_noise));
    read_extended(pixels, wide, field, sums, tapered_noise);
done:
    free(pixels);
    gfold_cells_destroy(cells);
    return status;
}

gfold_status gfold_job_image_measure_misfit(gfold_job *job, gfold_context *context,
                                            gfold_observation *observation, const gfold_sky_image *apparent,
                                            image_amplitudes *amplitudes, image_misfit *misfit) {
    const gfold_visibility_summary *summary = gfold_observation_get_info(observation)->summary;
    const double field = apparent->grid.npix * apparent->grid.cell;
    // The longest baseline must fall on the grid.
    gfold_image_grid wide = {
        .cell = fmin(summary->resolution / WIDE_SAMPLING, 0.45 / (summary->max_baseline * GFOLD_ARCSEC))};
    gfold_status status = GFOLD_OK;
    residual_sums sums = {
        .misfit = misfit, .taper = fmin(TAPER * summary->resolution, 1e6), .amplitudes = amplitudes};
    *misfit = (image_misfit){.chi2 = NAN};
    GFOLD_TRY(gfold_suggest_grid_for_data(summary, fmax(4 * field, WIDE_FIELD * summary->resolution), &wide));
    GFOLD_TRY(gfold_gridder_create(wide, 1, false, &sums.gridder));
    GFOLD_TRY(gfold_scatter_meter_create(apparent->grid, &sums.meter));
    GFOLD_TRY(gfold_job_image_residuals_stream(job, context, observation, apparent, add_chunk, &sums));
    read_chi2(&sums, (double)summary->visibilities, misfit);
    GFOLD_TRY(gfold_scatter_meter_read(sums.meter, &misfit->scatter, sizeof misfit->scatter));
    GFOLD_TRY(image_residuals_widely(context, &sums, wide, field));
done:
    gfold_scatter_meter_destroy(sums.meter);
    gfold_gridder_destroy(sums.gridder);
    return status;
}
