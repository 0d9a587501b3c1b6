// Opening a set of visibility files, and checking that they belong together.
#include "io/observation.h"

#include "core/memory.h"

#include <math.h>
#include <stdio.h>

// ALMA's longest baseline is shorter than this in metres and in kilo-wavelengths.
static const double SUSPICIOUS_BASELINE = 5e4;

static const gfold_option observation_options[] = {
    {GFOLD_OPTION(CHOICE, "uv-units", gfold_observation_options, uv_units), .initial = "auto",
     .choices = "auto|lambda|klambda|m", .help = "of the baselines; auto is what the file says, else lambda"},
    {GFOLD_OPTION(REAL, "wavelength", gfold_observation_options, wavelength), .maximum = 1e6,
     .choices = "METRES", .help = "for baselines in metres; 0 takes the file's"},
    {GFOLD_OPTION(CHOICE, "sign", gfold_observation_options, sign), .initial = "auto",
     .choices = "auto|mpol|casa",
     .help = "of the phases; auto is mpol for MPoL's npz, else casa; the wrong one turns the image by 180 "
             "degrees"},
    {GFOLD_OPTION(CHOICE, "spectral", gfold_observation_options, spectral), .initial = "auto",
     .choices = "auto|cube|continuum",
     .help = "keep channels apart or combine them; auto is a cube only for npz files with a channel axis"},
    {GFOLD_OPTION(TEXT, "channels", gfold_observation_options, channels), .choices = "FIRST[:LAST]",
     .help = "read only these, counted from 0 across all IFs, both ends included"},
    {GFOLD_OPTION(FLAG, "keep-pairs", gfold_observation_options, keep_pairs),
     .help = "take both of a Hermitian pair as measurements"},
};

const gfold_option_table *gfold_observation_option_table(void) {
    static const gfold_option_table table =
        GFOLD_OPTION_TABLE(gfold_observation_options, observation_options);
    return &table;
}

void gfold_observation_options_init(gfold_observation_options *options, size_t size) {
    gfold_options_init(gfold_observation_option_table(), options, size);
}

static bool take_channel(const char **text, uint32_t *channel) {
    const size_t digits = strspn(*text, "0123456789");
    *channel = (uint32_t)strtoul(*text, NULL, 10);
    *text += digits;
    return digits > 0 && digits < 9;
}

static gfold_status parse_channels(const char *text, gfold_channel_selection *selection) {
    const char *rest = text;
    bool valid = take_channel(&rest, &selection->first);
    selection->last = selection->first;
    if (valid && *rest != '\0' && strchr(":-~", *rest++) != NULL) {
        valid = take_channel(&rest, &selection->last);
    } else {
        valid = valid && text[strspn(text, "0123456789")] == '\0';
    }
    if (!valid || *rest != '\0' || selection->last < selection->first) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--channels takes one channel or a range, such as 5:20, not '%s'", text);
    }
    return GFOLD_OK;
}

static gfold_status select_channels(gfold_observation *observation,
                                    const gfold_observation_options *options) {
    gfold_observation_info *info = &observation->info;
    gfold_channel_selection *selection = &observation->selection;
    const gfold_visibility_file *first = observation->files;
    const gfold_visibility_file *end = first + info->files;
    selection->apart = options->spectral == GFOLD_SPECTRAL_CUBE;
    for (const gfold_visibility_file *file = first; file < end; file++) {
        selection->last = GFOLD_MAX(selection->last, (uint32_t)file->header.channels - 1);
        selection->apart |= options->spectral == GFOLD_SPECTRAL_AUTO && file->header.is_cube;
    }
    const bool has_range = options->channels[0] != '\0';
    if (has_range) {
        GFOLD_CHECK(parse_channels(options->channels, selection));
    }
    for (const gfold_visibility_file *file = first; file < end; file++) {
        if (selection->last >= (uint32_t)file->header.channels && (has_range || selection->apart)) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s has channels 0 to %d, and channel %u is wanted; choose --channels that "
                              "every file has%s",
                              file->path, file->header.channels - 1, (unsigned)selection->last,
                              has_range ? "" : ", or --spectral continuum");
        }
    }
    observation->frame.first_channel = (int)selection->first;
    info->channels = (int)(selection->last - selection->first) + 1;
    info->planes = selection->apart ? info->channels : 1;
    return GFOLD_OK;
}

// A cube's planes take the first file's frequencies, which the others must match to half a channel.
static gfold_status find_plane_frequencies(gfold_observation *observation) {
    const gfold_visibility_file *first = observation->files;
    double *planes = observation->frequency;
    const size_t count = (size_t)observation->info.planes;
    memcpy(planes, first->header.frequency + observation->selection.first, count * sizeof *planes);
    for (const gfold_visibility_file *file = first + 1; file < first + observation->info.files; file++) {
        for (size_t plane = 0; plane < count; plane++) {
            const double frequency = file->header.frequency[observation->selection.first + plane];
            if (fabs(frequency - planes[plane]) > fabs(planes[1] - planes[0]) / 2) {
                return GFOLD_FAIL(
                    GFOLD_ERROR_INPUT,
                    "channel %zu is at %.9g Hz in %s but %.9g Hz in %s; put the files on one spectral "
                    "grid (CASA's mstransform), or use --spectral continuum",
                    observation->selection.first + plane, planes[plane], first->path, frequency, file->path);
            }
        }
    }
    return GFOLD_OK;
}

static gfold_status find_frequencies(gfold_observation *observation) {
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < observation->info.files; i++) {
        const gfold_visibility_header *header = &observation->files[i].header;
        if (header->frequency == NULL) {
            return GFOLD_OK;
        }
        const uint32_t last = GFOLD_MIN(observation->selection.last, (uint32_t)header->channels - 1);
        for (uint32_t channel = observation->selection.first; channel <= last; channel++) {
            sum += header->frequency[channel];
            count++;
        }
    }
    GFOLD_CHECK(GFOLD_NEW(observation->frequency, observation->info.planes));
    observation->frame.frequency = observation->frequency;
    observation->frame.spectral_system = observation->files[0].header.spectral_system;
    observation->frame.rest_frequency = observation->files[0].header.rest_frequency;
    observation->frequency[0] = sum / count;
    return observation->info.planes > 1 ? find_plane_frequencies(observation) : GFOLD_OK;
}

static void find_pointing(gfold_observation *observation, const gfold_observer *observer) {
    gfold_sky_frame *frame = &observation->frame;
    const double resolution = 1 / (observation->summary.max_baseline * GFOLD_ARCSEC);
    for (size_t i = 0; i < observation->info.files; i++) {
        const gfold_visibility_header *header = &observation->files[i].header;
        if (frame->object == NULL && header->object[0] != '\0') {
            frame->object = header->object;
        }
        if (header->has_pointing && !frame->has_pointing) {
            frame->has_pointing = true;
            frame->ra = header->ra < 0 ? header->ra + 360 : header->ra;
            frame->dec = header->dec;
            frame->equinox = header->equinox;
            frame->celestial_system = header->celestial_system;
        }
        const double east = remainder(header->ra - frame->ra, 360) * cos(frame->dec * 3600 * GFOLD_ARCSEC);
        const double apart = 3600 * hypot(east, header->dec - frame->dec);
        if (header->has_pointing && apart > resolution / 10) {
            gfold_warn(
                observer, "phase-centres-differ",
                "the phase centre of %s is %.3g arcsec from an earlier file's, and they are combined as if "
                "equal; shift them to one centre first (CASA's phaseshift)",
                observation->files[i].path, apart);
        }
    }
}

double gfold_observation_rms_w(const gfold_observation *observation) {
    double squares = 0;
    double weight = 0;
    for (size_t i = 0; i < observation->info.files; i++) {
        squares += observation->files[i].w_squares;
        weight += observation->files[i].w_weight;
    }
    return weight > 0 ? sqrt(squares / weight) : 0;
}

static gfold_status report_on_file(const gfold_visibility_file *file, int selected,
                                   const gfold_observer *observer) {
    if (file->shown.visibilities == 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s has no usable visibilities: all %llu have a weight that is not positive or a value "
            "that is not finite",
            file->path, (unsigned long long)file->flagged);
    }
    if (file->flagged > 0) {
        gfold_log(observer, GFOLD_LOG_NOTE, "%s: %llu flagged samples are left out", file->path,
                  (unsigned long long)file->flagged);
    }
    if (file->header.is_cube &&
        file->shown.visibilities + file->flagged < (uint64_t)selected * (uint64_t)file->header.channels) {
        gfold_warn(
            observer, "transposed-arrays",
            "%s has %d channels and fewer visibilities in each; if its arrays are (visibility, channel), "
            "transpose them",
            file->path, file->header.channels);
    }
    if (file->units_assumed && file->max_baseline < SUSPICIOUS_BASELINE) {
        gfold_warn(
            observer, "uv-units",
            "%s: its longest baseline, %.5g, was taken as wavelengths but looks like kilo-wavelengths or "
            "metres; say which with --uv-units klambda, --uv-units m --wavelength METRES or --uv-units "
            "lambda",
            file->path, file->max_baseline);
    } else if (file->units_assumed) {
        gfold_log(observer, GFOLD_LOG_NOTE, "%s: baselines are taken as wavelengths; --uv-units changes that",
                  file->path);
    }
    return GFOLD_OK;
}

static gfold_status open_files(gfold_observation *observation, const char *const *paths, const double *scales,
                               size_t count, const gfold_observation_options *options) {
    GFOLD_CHECK(GFOLD_NEW(observation->files, count));
    observation->info.files = count;
    for (size_t i = 0; i < count; i++) {
        const double scale = scales == NULL ? 1 : scales[i];
        GFOLD_REQUIRE(paths[i] != NULL && (scale == GFOLD_AUTO || (scale > 0 && isfinite(scale))));
        gfold_visibility_file *file = &observation->files[i];
        GFOLD_CHECK(gfold_visibility_file_init(file, paths[i], options));
        file->scale_pending = scale == GFOLD_AUTO;
        file->shown.sigma_scale = file->scale_pending ? 1 : scale;
    }
    GFOLD_CHECK(select_channels(observation, options));
    return find_frequencies(observation);
}

static gfold_status examine(gfold_observation *observation, bool keep_pairs, const gfold_observer *observer) {
    GFOLD_CHECK(gfold_observation_summarise(observation, observer));
    for (size_t i = 0; i < observation->info.files; i++) {
        GFOLD_CHECK(report_on_file(
            &observation->files[i],
            GFOLD_MIN(observation->info.channels, observation->files[i].header.channels), observer));
    }
    if (observation->summary.paired > 0 && !keep_pairs) {
        observation->drops_mirrors = true;
        GFOLD_CHECK(gfold_observation_summarise(observation, observer));
        gfold_warn(
            observer, "hermitian-pairs",
            "the data already holds Hermitian pairs: %llu mirrors are left out, so that nothing counts "
            "twice; "
            "--keep-pairs keeps them",
            (unsigned long long)observation->info.mirrors);
    }
    find_pointing(observation, observer);
    return GFOLD_OK;
}

gfold_status gfold_observation_open(const char *const *paths, const double *sigma_scales, size_t count,
                                    const gfold_observation_options *options, const gfold_observer *observer,
                                    gfold_observation **observation) {
    GFOLD_REQUIRE(paths != NULL && count > 0 && observation != NULL);
    gfold_status status = GFOLD_OK;
    gfold_observation *opened = NULL;
    gfold_observation_options adopted;
    *observation = NULL;
    GFOLD_TRY(gfold_options_adopt(gfold_observation_option_table(), options, &adopted));
    GFOLD_TRY(GFOLD_NEW(opened, 1));
    opened->frame.size = sizeof opened->frame;
    opened->info.frame = &opened->frame;
    opened->info.summary = &opened->summary;
    GFOLD_TRY(open_files(opened, paths, sigma_scales, count, &adopted));
    GFOLD_TRY(examine(opened, adopted.keep_pairs, observer));
    *observation = opened;
    opened = NULL;
done:
    gfold_observation_destroy(opened);
    return status;
}

void gfold_observation_destroy(gfold_observation *observation) {
    if (observation != NULL) {
        for (size_t i = 0; i < observation->info.files; i++) {
            gfold_visibility_file_release(&observation->files[i]);
        }
        free(observation->files);
        free(observation->frequency);
        free(observation);
    }
}

const gfold_observation_info *gfold_observation_get_info(const gfold_observation *observation) {
    return observation == NULL ? NULL : &observation->info;
}

const gfold_observed_file *gfold_observation_get_file(const gfold_observation *observation, size_t index) {
    return observation == NULL || index >= observation->info.files ? NULL : &observation->files[index].shown;
}
