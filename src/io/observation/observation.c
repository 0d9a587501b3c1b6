// Opening a set of visibility files, and checking that they belong together.
#include "io/observation/observation.h"

#include "core/memory.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

// ALMA's longest baseline is shorter than this in metres and in kilo-wavelengths.
static const double SUSPICIOUS_BASELINE = 5e4;
static const double MOST_AVERAGING_LOSS = 0.03;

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
    {GFOLD_OPTION(TEXT, "field", gfold_observation_options, field), .choices = "NAME|N[,...]|all",
     .help = "which fields of a file, by name or by the file's own numbers; several are a mosaic"},
    {GFOLD_OPTION(INT, "flag-table", gfold_observation_options, flag_table),
     .traits = GFOLD_OPTION_ALLOWS_AUTO, .initial = "auto", .maximum = INT32_MAX,
     .help = "the version of a UVFITS file's flag table; auto is the highest, and 0 applies none"},
    {GFOLD_OPTION(TEXT, "columns", gfold_observation_options, columns), .choices = "NAMES",
     .help = "what a text file's columns are, such as u,v,re,im,weight or -,u[m],v[m],amp,phase[rad],sigma"},
    {GFOLD_OPTION(CHOICE, "scatter", gfold_observation_options, scatter), .initial = "cells",
     .choices = "cells|neighbours",
     .help =
         "an automatic sigma scale compares near neighbours, or whole cells, across which a source may vary"},
    {GFOLD_OPTION(TEXT, "spw", gfold_observation_options, spw), .choices = "N[,N...]",
     .help = "read only these spectral windows of a Measurement Set"},
    {GFOLD_OPTION(CHOICE, "data-column", gfold_observation_options, data_column), .initial = "auto",
     .choices = "auto|data|corrected",
     .help = "of a Measurement Set; auto is the corrected one if it is filled"},
    {GFOLD_OPTION(TEXT, "uv-range", gfold_observation_options, uv_range), .choices = "MIN:MAX",
     .help = "use only baselines of these lengths, in wavelengths; either end may be left out"},
    {GFOLD_OPTION(TEXT, "phase-centre", gfold_observation_options, phase_centre), .choices = "RA,DEC",
     .help = "the image's centre, in degrees or as in 15:56:41.9,-42:19:23.3"},
    {GFOLD_OPTION(TEXT, "shift", gfold_observation_options, shift), .choices = "EAST,NORTH",
     .help = "move the image's centre by these angles, such as 1.5,-2 or 0,30mas"},
    {GFOLD_OPTION(FLAG, "align", gfold_observation_options, align),
     .help = "bring files with different phase centres to one, by their coordinates"},
    {GFOLD_OPTION(TEXT, "line-free", gfold_observation_options, line_free), .choices = "FIRST:LAST[,...]",
     .help = "subtract from each visibility the continuum that fits these channels"},
    {GFOLD_OPTION(INT, "continuum-order", gfold_observation_options, continuum_order),
     .maximum = GFOLD_MAX_CONTINUUM_ORDER, .help = "of that polynomial in frequency"},
    {GFOLD_OPTION(REAL, "rest-frequency", gfold_observation_options, rest_frequency), .maximum = 1e20,
     .choices = "HZ",
     .help = "of the line in Hz, which gives a cube an axis of radio velocity; 0 takes the file's"},
    {GFOLD_OPTION(TEXT, "average", gfold_observation_options, average), .choices = "SECONDS|scan",
     .help = "average each baseline and channel coherently in time"},
    {GFOLD_OPTION(REAL, "error-floor", gfold_observation_options, error_floor), .maximum = 1,
     .help = "add this share of each amplitude to its sigma in quadrature; with --selfcal it is 0.02 unless "
             "given"},
};

const gfold_option_table *gfold_observation_option_table(void) {
    static const gfold_option_table table =
        GFOLD_OPTION_TABLE(gfold_observation_options, observation_options);
    return &table;
}

void gfold_observation_options_init(gfold_observation_options *options, size_t size) {
    gfold_options_init(gfold_observation_option_table(), options, size);
}

static gfold_status select_channels(gfold_observation *observation,
                                    const gfold_observation_options *options) {
    gfold_observation_info *info = &observation->info;
    gfold_channel_selection *selection = &observation->selection;
    selection->apart = options->spectral == GFOLD_SPECTRAL_CUBE;
    for (size_t i = 0; i < info->files; i++) {
        const gfold_visibility_file *file = &observation->parts[i].file;
        selection->last = GFOLD_MAX(selection->last, (uint32_t)file->header.channels - 1);
        selection->apart |= options->spectral == GFOLD_SPECTRAL_AUTO && file->header.is_cube;
    }
    const bool has_range = options->channels[0] != '\0';
    if (has_range) {
        GFOLD_CHECK(gfold_parse_channels(options->channels, selection));
    }
    for (size_t i = 0; i < info->files; i++) {
        const gfold_visibility_file *file = &observation->parts[i].file;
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
    const gfold_visibility_file *first = &observation->parts->file;
    double *planes = observation->frequency;
    const size_t count = (size_t)observation->info.planes;
    memcpy(planes, first->header.frequency + observation->selection.first, count * sizeof *planes);
    for (size_t i = 1; i < observation->info.files; i++) {
        const gfold_visibility_file *file = &observation->parts[i].file;
        for (size_t plane = 0; plane < count; plane++) {
            const double frequency = file->header.frequency[observation->selection.first + plane];
            if (fabs(frequency - planes[plane]) > fabs(planes[1] - planes[0]) / 2) {
                if (observation->parts[i].first == 0) {
                    return GFOLD_FAIL(
                        GFOLD_ERROR_INPUT,
                        "the fields %s and %s of %s have different channels; choose windows that "
                        "all have with --spw, or use --spectral continuum",
                        first->options->field, file->options->field, file->path);
                }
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
        const gfold_visibility_header *header = &observation->parts[i].file.header;
        if (header->frequency == NULL) {
            return observation->options.rest_frequency == 0
                       ? GFOLD_OK
                       : GFOLD_FAIL(
                             GFOLD_ERROR_INPUT,
                             "%s does not give its channels' frequencies, which --rest-frequency needs; "
                             "add them to it, or leave the option out",
                             observation->parts[i].file.path);
        }
        const uint32_t last = GFOLD_MIN(observation->selection.last, (uint32_t)header->channels - 1);
        for (uint32_t channel = observation->selection.first; channel <= last; channel++) {
            sum += header->frequency[channel];
            count++;
        }
    }
    GFOLD_CHECK(GFOLD_NEW(observation->frequency, observation->info.planes));
    observation->frame.frequency = observation->frequency;
    const gfold_visibility_header *first = &observation->parts[0].file.header;
    const double line =
        first->rest_frequencies != NULL ? first->rest_frequencies[observation->selection.first] : 0;
    observation->frame.spectral_system = first->spectral_system;
    observation->frame.rest_frequency = line > 0 ? line : first->rest_frequency;
    if (observation->options.rest_frequency > 0) {
        // No line is blueshifted by so much, nor redshifted beyond 30.
        const double shift = sum / count / observation->options.rest_frequency;
        if (shift > 1.1 || shift < 0.03) {
            return GFOLD_FAIL(
                GFOLD_ERROR_ARGUMENT,
                "--rest-frequency is %.9g Hz, but the channels are at %.9g; give the line's in Hz",
                observation->options.rest_frequency, sum / count);
        }
        observation->frame.rest_frequency = observation->options.rest_frequency;
        observation->frame.velocity_axis = true;
    }
    observation->frequency[0] = sum / count;
    return observation->info.planes > 1 ? find_plane_frequencies(observation) : GFOLD_OK;
}

// The first names that the files give, and their earliest date.
static void find_names(gfold_observation *observation) {
    gfold_sky_frame *frame = &observation->frame;
    for (size_t i = 0; i < observation->info.files; i++) {
        const gfold_visibility_header *header = &observation->parts[i].file.header;
        if (frame->object == NULL && header->object[0] != '\0') {
            frame->object = header->object;
        }
        if (frame->telescope == NULL && header->telescope[0] != '\0') {
            frame->telescope = header->telescope;
        }
        if (header->start_mjd > 0 && (frame->start_mjd == 0 || header->start_mjd < frame->start_mjd)) {
            frame->start_mjd = header->start_mjd;
        }
    }
}

double gfold_observation_rms_w(const gfold_observation *observation) {
    double squares = 0;
    double weight = 0;
    for (size_t i = 0; i < observation->info.files; i++) {
        squares += observation->parts[i].file.w_squares;
        weight += observation->parts[i].file.w_weight;
    }
    return weight > 0 ? sqrt(squares / weight) : 0;
}

// Of all the fields of one file together.
static gfold_status report_on_file(const gfold_observation *observation, size_t first,
                                   const gfold_observer *observer) {
    gfold_visibility_file whole = observation->parts[first].file;
    const gfold_visibility_file *file = &whole;
    const int selected = GFOLD_MIN(observation->info.channels, file->header.channels);
    uint64_t without_continuum = observation->parts[first].without_continuum;
    for (size_t i = first + 1; i < observation->info.files && observation->parts[i].first == first; i++) {
        whole.shown.visibilities += observation->parts[i].file.shown.visibilities;
        whole.flagged += observation->parts[i].file.flagged;
        whole.out_of_range += observation->parts[i].file.out_of_range;
        without_continuum += observation->parts[i].without_continuum;
    }
    if (without_continuum > 0) {
        gfold_warn(
            observer, "no-continuum",
            "%s: %llu samples are flagged, since their rows have too few usable line-free channels; name "
            "some in every window with --line-free, or lower --continuum-order",
            file->path, (unsigned long long)without_continuum);
    }
    if (file->shown.visibilities == 0 && file->out_of_range > 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no baseline in the range %s, which is in wavelengths; widen --uv-range",
                          file->path, file->options->uv_range);
    }
    if (file->out_of_range > 0) {
        gfold_log(observer, GFOLD_LOG_NOTE, "%s: %llu samples outside --uv-range are left out", file->path,
                  (unsigned long long)file->out_of_range);
    }
    if (file->shown.visibilities == 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s has no usable visibilities: all %llu are flagged, or have a weight that is not positive or a "
            "value that is not finite",
            file->path, (unsigned long long)file->flagged);
    }
    if (file->flagged > 0) {
        gfold_log(observer, GFOLD_LOG_NOTE, "%s: %llu flagged samples are left out", file->path,
                  (unsigned long long)file->flagged);
    }
    if (file->header.is_cube && file->shown.visibilities + file->flagged + file->out_of_range <
                                    (uint64_t)selected * (uint64_t)file->header.channels) {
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

// An option that no file heeds is a mistake, about the option or about the files.
static gfold_status check_options_apply(const gfold_observation *observation) {
    const char *field = observation->options.field;
    bool has_field = field[0] == '\0' || strcmp(field, "all") == 0 || gfold_field_number(field) == 1;
    bool has_columns = observation->options.columns[0] == '\0';
    bool has_windows =
        observation->options.spw[0] == '\0' && observation->options.data_column == GFOLD_COLUMN_AUTO;
    for (size_t i = 0; i < observation->info.files; i++) {
        const gfold_visibility_header *header = &observation->parts[i].file.header;
        has_field |= header->lists_sources || strcasecmp(field, header->object) == 0;
        has_columns |= header->is_text;
        has_windows |= header->has_windows;
    }
    if (!has_field) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s holds one source, and nothing says that it is %s; leave --field out",
                          observation->parts[0].file.path, field);
    }
    if (!has_windows) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--spw and --data-column are for Measurement Sets, and %s is %s; leave them out",
                          observation->parts[0].file.path, observation->parts[0].file.header.format);
    }
    if (!has_columns) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--columns is for text files, and %s is %s; leave it out",
                          observation->parts[0].file.path, observation->parts[0].file.header.format);
    }
    return GFOLD_OK;
}

static gfold_status open_files(gfold_observation *observation, const char *const *paths, const double *scales,
                               size_t count, const gfold_observer *observer) {
    for (size_t i = 0; i < count; i++) {
        GFOLD_REQUIRE(paths[i] != NULL);
        GFOLD_CHECK(gfold_observation_add_parts(observation, paths[i], i));
    }
    for (size_t part = 0; part < observation->info.files; part++) {
        const size_t i = observation->parts[part].operand;
        const double scale = scales == NULL ? 1 : scales[i];
        GFOLD_REQUIRE(scale == GFOLD_AUTO || (scale > 0 && isfinite(scale)));
        gfold_visibility_file *file = &observation->parts[part].file;
        GFOLD_CHECK(gfold_visibility_file_init(file, paths[i], &observation->parts[part].options,
                                               observation->parts[part].first == part ? observer : NULL));
        file->scale_pending = scale == GFOLD_AUTO;
        file->shown.sigma_scale = file->scale_pending ? 1 : scale;
    }
    GFOLD_CHECK(check_options_apply(observation));
    GFOLD_CHECK(select_channels(observation, &observation->options));
    find_names(observation);
    GFOLD_CHECK(find_frequencies(observation));
    return gfold_observation_find_centre(observation);
}

static void attach_dominance(gfold_observation *observation, gfold_dominant_weight *dominance) {
    for (size_t i = 0; i < observation->info.files; i++) {
        observation->parts[i].file.dominance = dominance;
    }
}

// A summary, with a new search for dominant weights in place of any earlier one.
static gfold_status summarise_with_dominance(gfold_observation *observation, const gfold_observer *observer,
                                             gfold_dominant_weight **dominance) {
    gfold_dominant_weight_destroy(*dominance);
    GFOLD_CHECK(gfold_dominant_weight_create(observation->info.planes, dominance));
    attach_dominance(observation, *dominance);
    const gfold_status status = gfold_observation_summarise(observation, observer);
    attach_dominance(observation, NULL);
    return status;
}

// Each sample adds a variance of 4 to the power that noise alone would seem to lose.
static void warn_of_averaging(const gfold_averaging_loss *loss, const gfold_observer *observer) {
    const double lost = loss->power - loss->averaged_power;
    const double share = 1 - sqrt(fmax(loss->averaged_power, 0) / loss->power);
    if (lost > 10 * sqrt(loss->samples) && share > MOST_AVERAGING_LOSS) {
        gfold_warn(
            observer, "averaging-loss",
            "averaging lowers the amplitudes by %.0f%%, as the phases change within a bin; use a shorter "
            "--average, or if the weights are too high correct them with --sigma-scale",
            100 * share);
    }
}

static void warn_of_frames(const gfold_observation *observation, const gfold_observer *observer) {
    const gfold_visibility_file *first = &observation->parts->file;
    const char *system = first->header.spectral_system;
    for (size_t i = 1; system != NULL && observation->info.planes > 1 && i < observation->info.files; i++) {
        const gfold_visibility_file *file = &observation->parts[i].file;
        if (file->header.spectral_system != NULL && strcmp(file->header.spectral_system, system) != 0) {
            gfold_warn(
                observer, "frequency-mismatch",
                "the frequencies of %s are in %s and those of %s in %s, which may be tens of km/s apart; "
                "regrid the files to one frame (CASA's mstransform)",
                first->path, system, file->path, file->header.spectral_system);
            return;
        }
    }
}

static gfold_status examine(gfold_observation *observation, const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    gfold_dominant_weight *dominance = NULL;
    GFOLD_TRY(summarise_with_dominance(observation, observer, &dominance));
    for (size_t i = 0; i < observation->info.files; i++) {
        GFOLD_TRY(observation->parts[i].first == i ? report_on_file(observation, i, observer) : GFOLD_OK);
    }
    if (observation->summary.paired > 0 && !observation->options.keep_pairs) {
        observation->drops_mirrors = true;
        GFOLD_TRY(summarise_with_dominance(observation, observer, &dominance));
        gfold_warn(
            observer, "hermitian-pairs",
            "the data already holds Hermitian pairs: %llu mirrors are left out, so that nothing counts "
            "twice; "
            "--keep-pairs keeps them",
            (unsigned long long)observation->info.mirrors);
    }
    gfold_dominant_weight_report(dominance, observer);
    gfold_observation_report_centres(observation, observer);
    warn_of_frames(observation, observer);
    warn_of_averaging(&observation->averaging_loss, observer);
done:
    gfold_dominant_weight_destroy(dominance);
    return status;
}

gfold_status gfold_observation_open(const char *const *paths, const double *sigma_scales, size_t count,
                                    const gfold_observation_options *options, const gfold_observer *observer,
                                    gfold_observation **observation) {
    GFOLD_REQUIRE(paths != NULL && count > 0 && observation != NULL);
    gfold_status status = GFOLD_OK;
    gfold_observation *opened = NULL;
    *observation = NULL;
    GFOLD_TRY(GFOLD_NEW(opened, 1));
    GFOLD_TRY(gfold_options_adopt(gfold_observation_option_table(), options, &opened->options));
    gfold_frame_lend(&opened->frame, &opened->frame_loan);
    opened->info.frame = &opened->frame;
    opened->info.summary = &opened->summary;
    GFOLD_TRY(open_files(opened, paths, sigma_scales, count, observer));
    GFOLD_TRY(gfold_observation_prepare(opened, observer));
    GFOLD_TRY(examine(opened, observer));
    *observation = opened;
    opened = NULL;
done:
    gfold_observation_destroy(opened);
    return status;
}

void gfold_observation_destroy(gfold_observation *observation) {
    if (observation != NULL) {
        for (size_t i = 0; i < observation->info.files; i++) {
            gfold_observed_part *part = &observation->parts[i];
            gfold_visibility_file_release(&part->file);
            gfold_scans_release(&part->scans);
            gfold_time_bins_release(&part->averages);
            gfold_time_bins_release(&part->intervals);
            gfold_continuum_release(&part->continuum);
        }
        gfold_frame_withdraw(&observation->frame);
        gfold_key_index_clear(&observation->gain_index);
        free(observation->gains);
        free(observation->intervals);
        free(observation->pointings);
        free(observation->parts);
        free(observation->frequency);
        free(observation->origins);
        free(observation->station_list);
        gfold_names_clear(&observation->stations);
        free(observation);
    }
}

const gfold_observation_info *gfold_observation_get_info(const gfold_observation *observation) {
    return observation == NULL ? NULL : &observation->info;
}

const gfold_observed_file *gfold_observation_get_file(const gfold_observation *observation, size_t index) {
    return observation == NULL || index >= observation->info.files ? NULL
                                                                   : &observation->parts[index].file.shown;
}
