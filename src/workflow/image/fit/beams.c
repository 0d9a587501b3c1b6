#include "workflow/image/fit/beams.h"

#include <math.h>
#include <pthread.h>

// In units of the FWHM, how far a mosaic's field reaches beyond its pointings: to about a tenth of their
// peaks.
static const double REACH = 0.85;

static gfold_option beam_options[2];

static void copy_beam_options(void) {
    beam_options[0] = *gfold_option_find(gfold_image_option_table(), "primary-beam");
    beam_options[1] = *gfold_option_find(gfold_image_option_table(), "primary-beam-fwhm");
}

const gfold_option_table *gfold_job_image_beam_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_image_options, beam_options);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, copy_beam_options);
    return &table;
}

typedef struct limit_options {
    size_t size;
    double limit;
} limit_options;

const gfold_option_table *gfold_job_image_beam_limit_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(REAL, "primary-beam-limit", limit_options, limit), .initial = "0.2", .minimum = 1e-6,
         .maximum = 1,
         .help = "mosaics and corrected images are blank where no pointing's beam reaches this"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(limit_options, options);
    return &table;
}

static double width_of(const image_beams *beams, size_t pointing) {
    return beams->fwhm > 0 ? beams->fwhm : beams->pointings[pointing].fwhm;
}

gfold_status gfold_job_image_choose_beams(gfold_job *job, gfold_observation *observation,
                                          const gfold_image_options *options, image_beams *beams) {
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    if (info->is_mosaic && !gfold_job_given(job, "primary-beam")) {
        GFOLD_CHECK(gfold_job_choose(job, "primary-beam", "airy"));
    }
    *beams = (image_beams){.shape = options->primary_beam, .fwhm = options->primary_beam_fwhm, .count = 1};
    if (beams->shape == GFOLD_PRIMARY_BEAM_NONE) {
        return beams->fwhm == 0 ? GFOLD_OK
                                : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                             "a primary beam needs both its shape and its width; give "
                                             "--primary-beam too, or leave out --primary-beam-fwhm");
    }
    GFOLD_CHECK(gfold_observation_keep_pointings(observation, beams->fwhm > 0));
    beams->pointings = info->pointings;
    beams->count = (size_t)info->pointing_count;
    double widest = 0;
    bool differ = false;
    for (size_t i = 0; i < beams->count; i++) {
        widest = fmax(widest, width_of(beams, i));
        differ |= fabs(width_of(beams, i) / width_of(beams, 0) - 1) > 0.01;
        if (width_of(beams, i) == 0) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "%s needs both its shape and its width, and the files do not give one size of "
                              "dish and a frequency for each field; give --primary-beam-fwhm",
                              info->is_mosaic ? "the primary beam of a mosaic" : "a primary beam");
        }
    }
    if (beams->count > 1 || beams->fwhm == 0) {
        gfold_log(
            gfold_job_observer(job), GFOLD_LOG_NOTE, "%zu pointing%s, with a primary beam of %s%.4g arcsec%s",
            beams->count, beams->count > 1 ? "s" : "", differ ? "up to " : "", widest,
            beams->fwhm > 0 ? "" : " from the dish and the frequency; --primary-beam-fwhm changes that");
    }
    return GFOLD_OK;
}

double gfold_job_image_mosaic_field(const image_beams *beams) {
    double spread = 0;
    double field = 0;
    for (size_t i = 0; beams->count > 1 && i < beams->count; i++) {
        const gfold_pointing *at = &beams->pointings[i];
        spread = fmax(spread, hypot(at->east - beams->pointings->east, at->north - beams->pointings->north));
        field = fmax(field, 2 * (fmax(fabs(at->east), fabs(at->north)) + REACH * width_of(beams, i)));
    }
    // One place may be seen with several widths, as at several frequencies.
    return spread > field / 100 ? field : 0;
}

gfold_status gfold_job_image_draw_beams(gfold_image_grid grid, double east, double north,
                                        image_beams *beams) {
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.primary_beam = beams->shape;
    options.primary_beam_fwhm = beams->fwhm;
    beams->pixels = (size_t)grid.npix * (size_t)grid.npix;
    GFOLD_CHECK(beams->pointings != NULL ? JOB_NEW(beams->planes, beams->count * beams->pixels) : GFOLD_OK);
    for (size_t i = 0; beams->pointings != NULL && i < beams->count; i++) {
        const gfold_pointing *at = &beams->pointings[i];
        GFOLD_CHECK(gfold_image_pointing_beam(grid, &options,
                                              (gfold_pointing){at->east - east, at->north - north, at->fwhm},
                                              beams->planes + i * beams->pixels));
    }
    return GFOLD_OK;
}

json_t *gfold_job_image_describe_pointings(const gfold_pointing *pointings, size_t count, double fwhm) {
    json_t *list = json_array();
    for (const gfold_pointing *at = pointings; at < pointings + count; at++) {
        const double width = fwhm > 0 ? fwhm : at->fwhm > 0 ? at->fwhm : NAN;
        if (json_array_append_new(list, json_pack("{s:f, s:f, s:o}", "east", at->east, "north", at->north,
                                                  "fwhm", gfold_json_real(width))) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

gfold_status gfold_job_image_place_beams(gfold_job *job, gfold_image_grid grid, image_beams *beams) {
    const limit_options *options = gfold_job_values(job, gfold_job_image_beam_limit_table());
    GFOLD_CHECK(gfold_job_image_draw_beams(grid, 0, 0, beams));
    if (beams->pointings == NULL) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(JOB_NEW(beams->faint, beams->pixels));
    size_t seen = 0;
    size_t outside = 0;
    for (size_t pixel = 0; pixel < beams->pixels; pixel++) {
        beams->faint[pixel] = true;
        for (size_t i = 0; i < beams->count; i++) {
            beams->faint[pixel] &= beams->planes[i * beams->pixels + pixel] < options->limit;
        }
        seen += !beams->faint[pixel];
    }
    for (const gfold_pointing *at = beams->pointings; at < beams->pointings + beams->count; at++) {
        outside += fmax(fabs(at->east), fabs(at->north)) > grid.npix * grid.cell / 2;
    }
    if (seen == 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the primary beam is below %g all over the image; check --phase-centre and --shift, or "
            "lower --primary-beam-limit",
            options->limit);
    }
    if (outside > 0 && beams->count > 1) {
        gfold_warn(
            gfold_job_observer(job), "outside-field",
            "%zu of the %zu pointings lie outside the field, and what they see cannot be imaged; widen it "
            "with --npix or --cell, or leave them out of --field",
            outside, beams->count);
    }
    return gfold_job_summarise(
        job, "{s:o}", "pointings",
        gfold_job_image_describe_pointings(beams->pointings, beams->count, beams->fwhm));
}

void gfold_job_image_release_beams(image_beams *beams) {
    free(beams->planes);
    free(beams->faint);
}

gfold_status gfold_job_image_apply_beams(const image_beams *beams, size_t planes, const float *cube,
                                         float **apparent) {
    *apparent = NULL;
    GFOLD_CHECK(beams->planes != NULL ? JOB_NEW(*apparent, planes * beams->count * beams->pixels) : GFOLD_OK);
    for (size_t channel = 0; *apparent != NULL && channel < planes * beams->count; channel++) {
        const float *plane = cube + channel / beams->count * beams->pixels;
        const float *beam = beams->planes + channel % beams->count * beams->pixels;
        for (size_t i = 0; i < beams->pixels; i++) {
            (*apparent)[channel * beams->pixels + i] = plane[i] * beam[i];
        }
    }
    return GFOLD_OK;
}
