#include "imaging/model/options.h"

#include "core/memory.h"
#include "imaging/model/penalty_list.h"
#include <limits.h>
#include <math.h>
#include <pthread.h>

#define ROW(kind, name, member) GFOLD_OPTION(kind, name, gfold_image_options, member)

// The table starts with the strengths, which the list of penalties has.
static const gfold_option OTHER_OPTIONS[] = {
    {ROW(TEXT, "penalty-source", penalty_source), .choices = "CODE",
     .help =
         "your own penalty, as OpenCL C that defines float penalty(gfold_pixel pixel, gfold_slopes *slope)"},
    {ROW(REAL, "entropy-prior", entropy_prior), .initial = "1e-7", .minimum = 1e-30, .maximum = 1e30,
     .help = "entropy's prior brightness in Jy/arcsec², and the floor of a prior image"},
    {ROW(REAL, "entropy-flux", entropy_flux), .initial = "10", .minimum = 1e-30, .maximum = 1e30,
     .help = "the constant that entropy is divided by"},
    {ROW(REAL, "total-flux", total_flux), .traits = GFOLD_OPTION_TUNABLE, .maximum = 1e30, .choices = "JY",
     .help = "hold each channel's flux near this; 0 leaves it free"},
    {ROW(REAL, "total-flux-error", total_flux_error), .initial = "0.01", .minimum = 1e-5, .maximum = 1e3,
     .help = "the relative error in that flux that adds 1/2 to the loss"},
    {ROW(REAL, "smoothing", smoothing), .traits = GFOLD_OPTION_TUNABLE, .maximum = 1e9, .choices = "ARCSEC",
     .help = "FWHM of a Gaussian that the image is built from; 0 is none"},
    {ROW(CHOICE, "mask-mode", mask_mode), .initial = "support", .choices = "support|sparsity",
     .help = "outside the mask the image is zero, or is the only part that sparsity counts"},
    {ROW(CHOICE, "primary-beam", primary_beam), .initial = "none", .choices = "none|gaussian|airy",
     .help = "the antennas' response, which the image is corrected for"},
    {ROW(REAL, "primary-beam-fwhm", primary_beam_fwhm), .maximum = 1e9, .choices = "ARCSEC",
     .help = "the primary beam's width; 0 takes it from the dish and the frequency, if the file has them"},
    {ROW(CHOICE, "selfcal", selfcal), .initial = "none", .choices = "none|phase|complex",
     .help = "solve for the stations' phases, or their complex gains, together with the image"},
    {ROW(FLAG, "signed", is_signed), .help = "let pixels be negative, as after continuum subtraction"},
    {ROW(CHOICE, "likelihood", likelihood), .initial = "gridded", .choices = "gridded|exact|auto",
     .help = "auto fits every visibility where it lies; gridded fits the means of uv cells, as MPoL does; "
             "exact is auto with N over the visibilities, and slower"},
    {ROW(CHOICE, "optimizer", optimizer), .initial = "auto", .choices = "auto|adam",
     .help = "a quasi-Newton solver, or Adam on softplus as in MPoL"},
    {ROW(REAL, "learning-rate", learning_rate), .traits = GFOLD_OPTION_TUNABLE, .initial = "0.3",
     .minimum = 1e-30, .maximum = 1e30, .help = "Adam's step"},
    {ROW(INT, "max-evaluations", max_evaluations), .initial = "3000", .minimum = 1, .maximum = INT_MAX,
     .help = "stop a fit after this many evaluations of the loss"},
    {ROW(REAL, "tolerance", tolerance), .initial = "3e-4", .maximum = 1,
     .help =
         "stop when the χ² left to gain is about this times twice the number of cells; 0 runs to the limit"},
};

static gfold_option all_options[GFOLD_PENALTIES + sizeof OTHER_OPTIONS / sizeof OTHER_OPTIONS[0]];

static void join_options(void) {
    for (int i = 0; i < GFOLD_PENALTIES; i++) {
        all_options[i] = gfold_penalty_list[i].description.strength;
    }
    memcpy(all_options + GFOLD_PENALTIES, OTHER_OPTIONS, sizeof OTHER_OPTIONS);
}

const gfold_option_table *gfold_image_option_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_image_options, all_options);
    static pthread_once_t joined = PTHREAD_ONCE_INIT;
    pthread_once(&joined, join_options);
    return &table;
}

void gfold_image_options_init(gfold_image_options *options, size_t size) {
    gfold_options_init(gfold_image_option_table(), options, size);
}

gfold_status gfold_image_options_adopt(const gfold_image_options *given, gfold_image_options *options) {
    GFOLD_CHECK(gfold_options_adopt(gfold_image_option_table(), given, options));
    if (options->primary_beam == GFOLD_PRIMARY_BEAM_NONE && options->primary_beam_fwhm > 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a primary beam needs both its shape, primary-beam, and its "
                                                "width, primary-beam-fwhm; give both or neither");
    }
    return GFOLD_OK;
}

gfold_status gfold_image_options_check_beam(const gfold_image_options *options, gfold_pointing pointing) {
    if (options->primary_beam != GFOLD_PRIMARY_BEAM_NONE &&
        !(options->primary_beam_fwhm > 0 || pointing.fwhm > 0)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "a primary beam needs both its shape and its width, and the data do not give one "
                          "size of dish and a frequency; give --primary-beam-fwhm");
    }
    return GFOLD_OK;
}

const char *gfold_image_options_joining(const gfold_image_options *options) {
    return options->selfcal != GFOLD_SELFCAL_NONE ? "selfcal" : gfold_penalty_joining_channels(options);
}

static gfold_status check_observation(const gfold_image_options *options, const gfold_cells *cells) {
    const bool gridded = options->likelihood == GFOLD_LIKELIHOOD_GRIDDED;
    const bool is_mosaic = cells->info.pointing_count > 1;
    if (gridded && (is_mosaic || options->selfcal != GFOLD_SELFCAL_NONE)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s cannot be fitted to the means of cells; use --likelihood auto",
                          is_mosaic ? "a mosaic" : "the gains of --selfcal");
    }
    GFOLD_CHECK(gridded ? GFOLD_OK : gfold_cells_check_kept(cells));
    if (options->selfcal != GFOLD_SELFCAL_NONE && cells->origins == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "self-calibration needs each visibility's stations and "
                                                "interval; add blocks that have them to the gridder");
    }
    if (is_mosaic && options->primary_beam == GFOLD_PRIMARY_BEAM_NONE) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a mosaic needs a primary beam; give --primary-beam");
    }
    const gfold_pointing *first = cells->pointings;
    bool is_placed = options->primary_beam == GFOLD_PRIMARY_BEAM_NONE;
    for (const gfold_pointing *at = first; at < first + cells->info.pointing_count; at++) {
        GFOLD_CHECK(gfold_image_options_check_beam(options, *at));
        const double width = options->primary_beam_fwhm > 0 ? options->primary_beam_fwhm : at->fwhm;
        is_placed |= hypot(at->east - first->east, at->north - first->north) > width / 10;
    }
    // The penalties would slide the source to where the beam is highest, and the gains would hide that.
    if (options->selfcal != GFOLD_SELFCAL_NONE && !is_placed) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "--selfcal loses the source's position in the beam, unless a mosaic's fields give it; "
            "leave out --primary-beam, and correct the fluxes afterwards");
    }
    return GFOLD_OK;
}

static gfold_status check_sign(const gfold_image_options *options) {
    if (options->is_signed && options->entropy != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "entropy is not defined for negative pixels; leave out --entropy or --signed");
    }
    if (options->is_signed && options->optimizer == GFOLD_IMAGE_OPTIMIZER_ADAM) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "Adam's softplus keeps pixels positive; leave out --optimizer adam or --signed");
    }
    if (options->selfcal != GFOLD_SELFCAL_NONE &&
        (options->is_signed || options->optimizer == GFOLD_IMAGE_OPTIMIZER_ADAM)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--selfcal needs %s",
                          options->is_signed ? "a positive sky to tell it from the gains; leave out --signed"
                                             : "the default optimizer; leave out --optimizer adam");
    }
    return GFOLD_OK;
}

gfold_status gfold_image_options_check(const gfold_image_options *options, const gfold_cells *cells,
                                       const gfold_image_maps *maps) {
    const gfold_image_grid grid = cells->info.grid;
    GFOLD_CHECK(check_observation(options, cells));
    GFOLD_CHECK(check_sign(options));
    if (options->mask_mode == GFOLD_MASK_SPARSITY && maps->mask == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "mask-mode is sparsity but there is no mask; give one");
    }
    if (options->penalty_strength > 0 && options->penalty_source[0] == '\0') {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "penalty-strength is given but there is no penalty; give its "
                                                "source, or leave penalty-strength out");
    }
    const char *joining = gfold_penalty_joining_channels(options);
    if (joining != NULL && cells->info.planes == 1) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s compares channels, but the image has only one; fit a cube, or leave %s out",
                          joining, joining);
    }
    if (options->smoothing > grid.npix * grid.cell) {
        char text[GFOLD_NUMBER_TEXT];
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "smoothing is %s arcsec, which is wider than the image; use less",
                          gfold_format_real(options->smoothing, text));
    }
    return GFOLD_OK;
}
