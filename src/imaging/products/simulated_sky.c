// The sky is a sum of thin rings blurred by Gaussians, whose images and transforms are both analytic.
#include "core/memory.h"
#include "core/progress.h"
#include "imaging/data/samples.h"

#include <gridfold/simulated_sky.h>

static const gfold_option sky_options[] = {
    {GFOLD_OPTION(CHOICE, "source", gfold_sky_options, source), .initial = "disk", .choices = "disk|spot",
     .help = "a ringed disk with a clump, or one compact Gaussian"},
    {GFOLD_OPTION(REAL, "flux", gfold_sky_options, flux), .initial = "0.3", .maximum = 1e6, .choices = "JY",
     .help = "of the source, in its brightest channel"},
    {GFOLD_OPTION(REAL, "inclination", gfold_sky_options, inclination), .initial = "40", .maximum = 89,
     .choices = "DEGREES", .help = "of the disk; 0 is face on"},
    {GFOLD_OPTION(REAL, "position-angle", gfold_sky_options, position_angle), .initial = "70",
     .minimum = -360, .maximum = 360, .choices = "DEGREES", .help = "of its major axis, East of North"},
    {GFOLD_OPTION(REAL, "east", gfold_sky_options, east), .minimum = -1e3, .maximum = 1e3,
     .choices = "ARCSEC", .help = "how far East of the phase centre the source is"},
    {GFOLD_OPTION(REAL, "north", gfold_sky_options, north), .minimum = -1e3, .maximum = 1e3,
     .choices = "ARCSEC", .help = "and how far North"},
    {GFOLD_OPTION(INT, "visibilities", gfold_sky_options, visibilities), .initial = "50000", .minimum = 1,
     .maximum = 1e8, .help = "in each channel"},
    {GFOLD_OPTION(INT, "channels", gfold_sky_options, channels), .initial = "1", .minimum = 1,
     .maximum = GFOLD_MAX_CHANNELS, .help = "more than one makes a spectral line"},
    {GFOLD_OPTION(REAL, "max-baseline", gfold_sky_options, max_baseline), .initial = "1.5e6", .minimum = 1,
     .maximum = 1e12, .choices = "LAMBDA", .help = "the array's diameter, in wavelengths"},
    {GFOLD_OPTION(REAL, "noise", gfold_sky_options, noise), .initial = "0.05", .minimum = 1e-12,
     .maximum = 1e6, .choices = "JY", .help = "sigma of each visibility's real and imaginary part"},
    {GFOLD_OPTION(UINT64, "seed", gfold_sky_options, seed), .help = "of the array's layout and the noise"},
};

const gfold_option_table *gfold_sky_option_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_sky_options, sky_options);
    return &table;
}

void gfold_sky_options_init(gfold_sky_options *options, size_t size) {
    gfold_options_init(gfold_sky_option_table(), options, size);
}

enum {
    REPORT_ROWS = 65536,
    MOST_RINGS = 4,
    ANTENNAS = 40,
    BASELINES = ANTENNAS * (ANTENNAS - 1) / 2
};

typedef struct ring {
    double radius, sigma; // arcsec, in its own plane
    double flux;
    double squash; // the cosine of its inclination
    double east, north;
} ring;

typedef struct sky {
    gfold_sky_options options;
    gfold_rotation axis;
    size_t count;
    ring rings[MOST_RINGS];
} sky;

static gfold_status build_sky(const gfold_sky_options *given, int channel, sky *built) {
    const gfold_sky_options *options = &built->options;
    GFOLD_CHECK(gfold_options_adopt(gfold_sky_option_table(), given, &built->options));
    GFOLD_REQUIRE(channel >= 0 && channel < options->channels);
    const int centre = options->channels / 2;
    const double velocity = (double)(channel - centre) / options->channels;
    const double flux = options->flux * exp(-8 * velocity * velocity);
    const double squash = cos(options->inclination * GFOLD_DEGREE);
    const double east = options->east;
    const double north = options->north;
    built->axis = gfold_rotation_by(options->position_angle);
    if (options->source == GFOLD_SOURCE_SPOT) {
        built->count = 1;
        built->rings[0] = (ring){0, 0.06, flux, 1, east, north};
        return GFOLD_OK;
    }
    const gfold_rotation orbit = gfold_rotation_by(330 + 240 * velocity);
    built->count = MOST_RINGS;
    built->rings[0] = (ring){0, 0.11, 0.14 * flux, squash, east, north};
    built->rings[1] = (ring){0.52, 0.06, 0.36 * flux, squash, east, north};
    built->rings[2] = (ring){1, 0.08, 0.47 * flux, squash, east, north};
    built->rings[3] = (ring){0, 0.07, 0.03 * flux, 1, east + 1.25 * orbit.sine, north + 1.25 * orbit.cosine};
    return GFOLD_OK;
}

static void transform_sky(const sky *source, double u, double v, double *re, double *im) {
    const double scale = 2 * GFOLD_PI * GFOLD_ARCSEC;
    *re = *im = 0;
    for (const ring *part = source->rings; part < source->rings + source->count; part++) {
        const double k =
            scale * hypot(gfold_along(source->axis, u, v), gfold_across(source->axis, u, v) * part->squash);
        const double amplitude = part->flux * j0(k * part->radius) * exp(-0.5 * pow(k * part->sigma, 2));
        const double phase = -scale * (u * part->east + v * part->north);
        *re += amplitude * cos(phase);
        *im += amplitude * sin(phase);
    }
}

// A spiral that is dense in the middle, so that short baselines are well sampled, as vectors in the
// equatorial frame of a site at ALMA's latitude.
static void lay_out_baselines(const gfold_sky_options *options, double baselines[BASELINES][3]) {
    gfold_random random = {.key = gfold_random_key(options->seed, "antennas", 0, 0)};
    const gfold_rotation latitude = gfold_rotation_by(-23);
    double east[ANTENNAS];
    double north[ANTENNAS];
    for (int i = 0, pair = 0; i < ANTENNAS; i++) {
        const double radius = options->max_baseline / 2 * pow(0.03, 1 - i / (ANTENNAS - 1.0));
        const gfold_rotation bearing = gfold_rotation_by(137.5 * i + 60 * gfold_random_uniform(&random));
        east[i] = radius * bearing.sine;
        north[i] = radius * bearing.cosine;
        for (int j = 0; j < i; j++, pair++) {
            baselines[pair][0] = -latitude.sine * (north[i] - north[j]);
            baselines[pair][1] = east[i] - east[j];
            baselines[pair][2] = latitude.cosine * (north[i] - north[j]);
        }
    }
}

gfold_status gfold_sky_observe(const gfold_sky_options *options, int channel, double *u, double *v,
                               double *re, double *im) {
    return gfold_sky_observe_with_progress(options, channel, NULL, u, v, re, im);
}

gfold_status gfold_sky_observe_with_progress(const gfold_sky_options *options, int channel,
                                             const gfold_observer *observer, double *u, double *v, double *re,
                                             double *im) {
    GFOLD_REQUIRE(u != NULL && v != NULL && re != NULL && im != NULL);
    sky source;
    GFOLD_CHECK(build_sky(options, channel, &source));
    double baselines[BASELINES][3];
    lay_out_baselines(&source.options, baselines);
    gfold_random random = {.key = gfold_random_key(source.options.seed, "thermal noise", channel, 0)};
    const gfold_rotation declination = gfold_rotation_by(-35);
    const size_t count = (size_t)source.options.visibilities;
    for (size_t i = 0; i < count; i++) {
        if (i % REPORT_ROWS == 0) {
            GFOLD_CHECK(
                gfold_report(observer, (gfold_progress){.unit = "visibility",
                                                        .done = (int64_t)((size_t)channel * count + i),
                                                        .total = (int64_t)count * source.options.channels,
                                                        .loss = NAN}));
        }
        // Four hours about transit. The stride, a prime, spreads a short observation over the whole array.
        const gfold_rotation hour = gfold_rotation_by(60 * ((double)i / (double)count - 0.5));
        const double *baseline = baselines[i % BASELINES * 241 % BASELINES];
        u[i] = hour.sine * baseline[0] + hour.cosine * baseline[1];
        v[i] = declination.sine * (hour.sine * baseline[1] - hour.cosine * baseline[0]) +
               declination.cosine * baseline[2];
        transform_sky(&source, u[i], v[i], &re[i], &im[i]);
        re[i] += source.options.noise * gfold_random_normal(&random);
        im[i] += source.options.noise * gfold_random_normal(&random);
    }
    return GFOLD_OK;
}

// exp(-x) I0(x), from its power series or, for large x, its asymptotic one.
static double scaled_bessel_i0(double x) {
    const bool large = x > 20;
    double sum = 1;
    double term = 1;
    for (int k = 1; term > 1e-12 * sum; k++) {
        term *= large ? (2.0 * k - 1) * (2.0 * k - 1) / (8 * k * x) : x * x / (4.0 * k * k);
        sum += term;
    }
    return large ? sum / sqrt(2 * GFOLD_PI * x) : sum * exp(-x);
}

static double ring_brightness(const ring *part, gfold_rotation axis, double east, double north) {
    const double radius = hypot(gfold_along(axis, east - part->east, north - part->north),
                                gfold_across(axis, east - part->east, north - part->north) / part->squash);
    const double variance = part->sigma * part->sigma;
    const double exponent = pow(radius - part->radius, 2) / (2 * variance);
    return exponent > 50 ? 0
                         : part->flux / (2 * GFOLD_PI * variance * part->squash) * exp(-exponent) *
                               scaled_bessel_i0(radius * part->radius / variance);
}

gfold_status gfold_sky_draw(const gfold_sky_options *options, int channel, gfold_image_grid grid,
                            float *image) {
    GFOLD_REQUIRE(image != NULL);
    GFOLD_CHECK(gfold_image_grid_check(grid));
    sky source;
    GFOLD_CHECK(build_sky(options, channel, &source));
    const size_t npix = (size_t)grid.npix;
    for (size_t pixel = 0; pixel < npix * npix; pixel++) {
        double brightness = 0;
        for (size_t i = 0; i < source.count; i++) {
            brightness +=
                ring_brightness(&source.rings[i], source.axis, gfold_grid_offset(grid, pixel % npix),
                                gfold_grid_offset(grid, pixel / npix));
        }
        image[pixel] = (float)brightness;
    }
    return GFOLD_OK;
}
