#include "io/visibilities/visibility_file.h"

#include "core/memory.h"
#include "io/files/input.h"
#include "io/files/memory_file.h"
#include "io/visibilities/origins.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

void gfold_visibility_header_release(gfold_visibility_header *header) {
    free(header->frequency);
    free(header->rest_frequencies);
}

int gfold_field_number(const char *field) {
    const size_t digits = strspn(field, "0123456789");
    return digits > 0 && digits < 10 && field[digits] == '\0' ? (int)strtol(field, NULL, 10) : -1;
}

static gfold_status find_format(const char *path, const gfold_visibility_format **format) {
    static const gfold_visibility_format *const formats[] = {[GFOLD_FILE_TEXT] = &gfold_text_visibilities,
                                                             [GFOLD_FILE_ZIP] = &gfold_npz_visibilities,
                                                             [GFOLD_FILE_FITS] = &gfold_uvfits_visibilities};
    struct stat found;
    if (gfold_is_casa_table(path)) {
        *format = &gfold_ms_visibilities;
        return GFOLD_OK;
    }
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode)) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT, "%s is %s", path,
            S_ISDIR(found.st_mode)
                ? "a folder, but no Measurement Set, since it has no table.dat; name the set or the file "
                  "itself"
                : "not a plain file, and visibilities are read more than once; save them to one");
    }
    gfold_file_kind kind = GFOLD_FILE_ZIP; // a host's arrays are an archive's members
    GFOLD_CHECK(gfold_memory_contents(path) == NULL ? gfold_file_find_kind(path, &kind) : GFOLD_OK);
    *format = formats[kind];
    return GFOLD_OK;
}

gfold_status gfold_field_list_add(gfold_field_list *list, int number, const char *name) {
    GFOLD_CHECK(GFOLD_RESERVE(list->fields, list->capacity, list->count + 1));
    gfold_listed_field *field = &list->fields[list->count++];
    field->number = number;
    snprintf(field->name, sizeof field->name, "%s", name);
    return GFOLD_OK;
}

gfold_status gfold_visibility_file_list_fields(const char *path, gfold_field_list *list) {
    const gfold_visibility_format *format = NULL;
    GFOLD_CHECK(find_format(path, &format));
    return format->list_fields != NULL ? format->list_fields(path, list) : GFOLD_OK;
}

static gfold_status check_frame(const gfold_visibility_file *file) {
    const gfold_visibility_header *header = &file->header;
    for (int channel = 0; header->frequency != NULL && channel < header->channels; channel++) {
        if (!(header->frequency[channel] > 0 && header->frequency[channel] < 1e20)) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s gives channel %d a frequency of %g Hz; correct the file",
                              file->path, channel, header->frequency[channel]);
        }
    }
    if (!(fabs(header->ra) <= 360 && fabs(header->dec) <= 90)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s points at %g, %g degrees, which is not on the sky; correct the file",
                          file->path, header->ra, header->dec);
    }
    return GFOLD_OK;
}

// A file of one source may stand beside files of several, but must not be another source.
static gfold_status check_field(const gfold_visibility_file *file) {
    const char *field = file->options->field;
    const char *object = file->header.object;
    if (field[0] != '\0' && gfold_field_number(field) < 0 && !file->header.lists_sources &&
        object[0] != '\0' && strcasecmp(field, object) != 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s holds only the source %s, and --field asks for %s; leave out the file or the option",
            file->path, object, field);
    }
    return GFOLD_OK;
}

// A wavelength that the user gives stands for the first channel's, and the others keep their ratios to it.
static gfold_status adopt_wavelength(gfold_visibility_header *header, double wavelength) {
    const bool known = header->frequency != NULL;
    if (!known) {
        GFOLD_CHECK(GFOLD_NEW(header->frequency, header->channels));
    }
    const double first = header->frequency[0];
    for (int channel = 0; channel < header->channels; channel++) {
        header->frequency[channel] =
            GFOLD_LIGHT_SPEED / wavelength * (known ? header->frequency[channel] / first : 1);
    }
    return GFOLD_OK;
}

static gfold_status choose_units(gfold_visibility_file *file, const gfold_observation_options *options) {
    static const char *const names[] = {"wavelengths", "wavelengths", "kilo-wavelengths", "metres"};
    gfold_visibility_header *header = &file->header;
    const gfold_uv_units units = options->uv_units != GFOLD_UV_AUTO ? options->uv_units : header->units;
    const bool in_seconds = header->in_seconds && units == GFOLD_UV_AUTO;
    file->units_assumed = units == GFOLD_UV_AUTO && !in_seconds;
    const bool is_multiple = options->uv_units == GFOLD_UV_AUTO && header->unit_multiple > 0;
    file->shown.units = in_seconds ? "seconds" : is_multiple ? header->unit_name : names[units];
    if (options->wavelength > 0 && (units == GFOLD_UV_METRES || header->frequency == NULL)) {
        GFOLD_CHECK(adopt_wavelength(header, options->wavelength));
    }
    if (units == GFOLD_UV_METRES && header->frequency == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has its baselines in %s but no wavelength; give it with --wavelength METRES",
                          file->path, file->shown.units);
    }
    GFOLD_CHECK(GFOLD_NEW(file->wavelengths, header->channels));
    for (int channel = 0; channel < header->channels; channel++) {
        const double frequency = header->frequency == NULL ? 0 : header->frequency[channel];
        if (in_seconds || units == GFOLD_UV_METRES) {
            file->wavelengths[channel] = in_seconds ? frequency : frequency / GFOLD_LIGHT_SPEED;
        } else {
            const double stretch =
                header->reference_frequency > 0 ? frequency / header->reference_frequency : 1;
            file->wavelengths[channel] = stretch * (units == GFOLD_UV_KLAMBDA ? 1000 : 1);
        }
        file->wavelengths[channel] *= is_multiple ? header->unit_multiple : 1;
    }
    return GFOLD_OK;
}

gfold_status gfold_visibility_file_init(gfold_visibility_file *file, const char *path,
                                        const gfold_observation_options *options,
                                        const gfold_observer *observer) {
    file->options = options;
    GFOLD_CHECK(gfold_copy_text(path, &file->path));
    GFOLD_CHECK(gfold_parse_uv_range(options->uv_range, &file->uv_range));
    GFOLD_CHECK(find_format(path, &file->format));
    void *reader = NULL;
    gfold_status status = file->format->open(file->path, options, &file->header, &reader);
    if (status == GFOLD_OK && file->format->warn != NULL) {
        status = file->format->warn(reader, observer);
    }
    file->format->close(reader);
    GFOLD_CHECK(status);
    file->shown = (gfold_observed_file){.path = file->path,
                                        .format = file->header.format,
                                        .conjugated = options->sign == GFOLD_SIGN_AUTO
                                                          ? file->header.casa_sign
                                                          : options->sign == GFOLD_SIGN_CASA,
                                        .channels = file->header.channels,
                                        .sigma_scale = 1,
                                        .contents = file->header.contents};
    GFOLD_CHECK(check_frame(file));
    GFOLD_CHECK(check_field(file));
    return choose_units(file, options);
}

void gfold_visibility_file_release(gfold_visibility_file *file) {
    free(file->path);
    gfold_visibility_header_release(&file->header);
    free(file->wavelengths);
}

static void convert(gfold_visibility_file *file, gfold_channel_selection selection,
                    gfold_visibility_batch *batch) {
    const double sign = file->shown.conjugated ? -1 : 1;
    const double weight_scale = 1 / (file->shown.sigma_scale * file->shown.sigma_scale);
    const gfold_uv_range range = file->uv_range;
    double longest = 0;
    size_t kept = 0;
    size_t sound = 0;
    size_t usable = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const uint32_t channel = batch->channel[i];
        if (channel < selection.first || channel > selection.last) {
            continue;
        }
        const double u = batch->u[i] * file->wavelengths[channel];
        const double v = batch->v[i] * file->wavelengths[channel];
        const double weight = batch->weight[i] * weight_scale;
        const bool is_sound = weight > 0 && isfinite(weight) && isfinite(u) && isfinite(v) &&
                              isfinite(batch->re[i]) && isfinite(batch->im[i]);
        const bool is_usable = is_sound && u * u + v * v >= range.shortest * range.shortest &&
                               u * u + v * v <= range.longest * range.longest;
        batch->u[kept] = u;
        batch->v[kept] = v;
        batch->w[kept] = batch->w[i] * file->wavelengths[channel];
        batch->re[kept] = batch->re[i];
        batch->im[kept] = sign * batch->im[i];
        batch->weight[kept] = is_usable ? weight : 0;
        batch->row[kept] = batch->row[i];
        batch->file_channel[kept] = channel;
        batch->channel[kept++] = selection.apart ? channel - selection.first : 0;
        sound += is_sound;
        usable += is_usable;
        longest = is_usable && u * u + v * v > longest ? u * u + v * v : longest;
    }
    batch->count = kept;
    file->shown.visibilities += usable;
    file->flagged += kept - sound;
    file->out_of_range += sound - usable;
    file->max_baseline = fmax(file->max_baseline, sqrt(longest));
}

// Imaging makes no use of w, so a sample without one is still good.
static void measure_w(gfold_visibility_file *file, const gfold_visibility_batch *batch) {
    for (size_t i = 0; file->header.has_w && i < batch->count; i++) {
        const double square = batch->weight[i] * batch->w[i] * batch->w[i];
        if (isfinite(square)) {
            file->w_squares += square;
            file->w_weight += batch->weight[i];
        }
    }
}

gfold_status gfold_visibility_file_read(gfold_visibility_file *file, gfold_channel_selection selection,
                                        gfold_status (*visit)(void *user, gfold_visibility_batch *batch),
                                        void *user) {
    gfold_status status = GFOLD_OK;
    gfold_visibility_header header = {0};
    gfold_visibility_batch *batch = NULL;
    void *reader = NULL;
    file->shown.visibilities = file->flagged = file->out_of_range = 0;
    file->w_squares = file->w_weight = 0;
    GFOLD_TRY(GFOLD_NEW(batch, 1));
    GFOLD_TRY(file->format->open(file->path, file->options, &header, &reader));
    if (header.channels != file->header.channels) {
        GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s changed while it was being read; run again", file->path));
    }
    batch->origins = file->origins;
    if (batch->origins != NULL) {
        batch->origins->has_scans = false;
    }
    GFOLD_TRY(batch->origins != NULL ? file->format->start_origins(reader, &header, batch->origins)
                                     : GFOLD_OK);
    GFOLD_TRY(file->format->read(reader, batch));
    while (batch->count > 0) {
        if (batch->origins != NULL) {
            gfold_origins_select(batch->origins, batch, selection.first, selection.last);
        }
        convert(file, selection, batch);
        GFOLD_TRY(visit(user, batch));
        // After the visit, which takes the weight from mirrors.
        measure_w(file, batch);
        if (file->dominance != NULL) {
            gfold_dominant_weight_add(file->dominance, file->path, file->header.is_text, batch);
        }
        batch->count = 0;
        GFOLD_TRY(file->format->read(reader, batch));
    }
done:
    file->format->close(reader);
    gfold_visibility_header_release(&header);
    free(batch);
    return status;
}
