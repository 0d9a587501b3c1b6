// The phase centre of an observation's image, and where each of its parts points from there.
#include "io/observation/observation.h"

#include <math.h>

// A primary beam's FWHM in wavelengths over the dish's diameter: ALMA's, which is typical, and the VLA's.
static const double BEAM_FACTOR = 1.13;
static const double VLA_BEAM_FACTOR = 1.02;
// In units of that FWHM: pointings that are one, and those that are a mosaic.
static const double SAME_POINTING = 0.01;
static const double MOSAIC_SPACING = 0.1;
// In arcsec: one position written to different numbers of digits, and more than any flat image spans.
static const double SAME_POSITION = 1e-3;
static const double FARTHEST = 5 * 3600;

static double beam_width(const gfold_observation *observation, const gfold_visibility_header *header) {
    if (header->dish == 0 || header->frequency == NULL) {
        return 0;
    }
    const uint32_t last = GFOLD_MIN(observation->selection.last, (uint32_t)header->channels - 1);
    double frequency = 0;
    for (uint32_t channel = observation->selection.first; channel <= last; channel++) {
        frequency += header->frequency[channel] / (last - observation->selection.first + 1);
    }
    const bool is_vla = strstr(header->telescope, "VLA") != NULL;
    const double width =
        (is_vla ? VLA_BEAM_FACTOR : BEAM_FACTOR) * GFOLD_LIGHT_SPEED / (frequency * header->dish);
    return width < 10 ? width / GFOLD_ARCSEC : 0;
}

static bool is_fk4(const gfold_visibility_header *header) {
    return header->celestial_system != NULL ? header->celestial_system[2] == '4'
                                            : header->equinox > 0 && header->equinox < 1984;
}

// The first part that has a pointing, or else the very first.
static const gfold_visibility_file *leading_file(const gfold_observation *observation) {
    for (size_t i = 0; i < observation->info.files; i++) {
        if (observation->parts[i].file.header.has_pointing) {
            return &observation->parts[i].file;
        }
    }
    return &observation->parts->file;
}

// A part that does not say where it points is taken to point where the leading one does.
static gfold_rephasing rephasing_to(const gfold_observation *observation, const gfold_observed_part *part,
                                    const double centre[2]) {
    const gfold_visibility_header *header =
        part->file.header.has_pointing ? &part->file.header : &leading_file(observation)->header;
    return gfold_rephasing_between((const double[]){header->ra, header->dec}, centre);
}

// Finds out whether the parts are a mosaic, and if so moves the centre to the middle of it.
static void centre_mosaic(gfold_observation *observation, double centre[2]) {
    double low[2] = {0, 0};
    double high[2] = {0, 0};
    for (size_t i = 0; i < observation->info.files; i++) {
        const gfold_observed_part *part = &observation->parts[i];
        const gfold_rephasing rephasing = rephasing_to(observation, part, centre);
        const gfold_pointing at = gfold_rephasing_old_centre(&rephasing);
        const double apart = gfold_rephasing_distance(&rephasing);
        const double width = beam_width(observation, &part->file.header);
        observation->info.is_mosaic |=
            width > 0 ? apart > MOSAIC_SPACING * width : part->first != i && apart > SAME_POSITION;
        low[0] = fmin(low[0], at.east);
        low[1] = fmin(low[1], at.north);
        high[0] = fmax(high[0], at.east);
        high[1] = fmax(high[1], at.north);
    }
    if (observation->info.is_mosaic) {
        gfold_shift_direction(centre, (low[0] + high[0]) / 2, (low[1] + high[1]) / 2);
    }
}

static gfold_status check_reach(const gfold_observation *observation, const double centre[2],
                                const char *what, const char *remedy) {
    const gfold_visibility_file *leader = leading_file(observation);
    for (const gfold_observed_part *part = observation->parts;
         part < observation->parts + observation->info.files; part++) {
        const gfold_visibility_header *header = &part->file.header;
        const gfold_rephasing rephasing = rephasing_to(observation, part, centre);
        if (header->has_pointing && is_fk4(header) != is_fk4(&leader->header)) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "of %s and %s, one has B1950 coordinates and the other has not; convert one, or "
                "give --no-align if they have the same phase centre",
                leader->path, part->file.path);
        }
        if (gfold_rephasing_distance(&rephasing) > FARTHEST) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s%s%s points %.3g degrees from %s, which no image can span; %s",
                              part->file.path, header->object[0] != '\0' ? ", field " : "", header->object,
                              gfold_rephasing_distance(&rephasing) / 3600, what, remedy);
        }
    }
    return GFOLD_OK;
}

static gfold_status move_centre(gfold_observation *observation, double centre[2]) {
    const gfold_observation_options *options = &observation->options;
    GFOLD_CHECK(check_reach(observation, centre, "the first field",
                            "leave out calibrators and other sources, with --field or from the files"));
    centre_mosaic(observation, centre);
    if (options->phase_centre[0] != '\0') {
        GFOLD_CHECK(gfold_parse_direction(options->phase_centre, centre));
        if (!observation->frame.has_pointing) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "%s does not say where it points, so --phase-centre cannot be found; use --shift",
                observation->parts->file.path);
        }
    }
    if (options->shift[0] != '\0') {
        double shift[2];
        GFOLD_CHECK(gfold_parse_shift(options->shift, shift));
        gfold_shift_direction(centre, shift[0], shift[1]);
    }
    return check_reach(observation, centre, "the new phase centre",
                       "check it: a plain right ascension is in degrees, and one with colons in hours");
}

static bool is_same(gfold_pointing a, gfold_pointing b) {
    return hypot(a.east - b.east, a.north - b.north) <= fmax(SAME_POINTING * a.fwhm, SAME_POSITION) &&
           fabs(a.fwhm - b.fwhm) <= SAME_POINTING * a.fwhm;
}

static void list_pointings(gfold_observation *observation, bool same_width) {
    uint32_t count = 0;
    for (gfold_observed_part *part = observation->parts; part < observation->parts + observation->info.files;
         part++) {
        gfold_pointing own = part->own_pointing;
        own.fwhm = same_width ? 0 : own.fwhm;
        observation->pointings[count] = own;
        for (part->pointing = 0; !is_same(observation->pointings[part->pointing], own);) {
            part->pointing++;
        }
        count += part->pointing == count;
    }
    observation->info.pointings = observation->pointings;
    observation->info.pointing_count = (int)count;
}

gfold_status gfold_observation_find_centre(gfold_observation *observation) {
    const gfold_observation_options *options = &observation->options;
    const gfold_visibility_header *leader = &leading_file(observation)->header;
    const size_t count = observation->info.files;
    gfold_sky_frame *frame = &observation->frame;
    double centre[2] = {leader->ra, leader->dec};
    frame->has_pointing = leader->has_pointing;
    observation->is_aligned = options->align || options->phase_centre[0] != '\0' ||
                              options->shift[0] != '\0' || observation->parts[count - 1].operand + 1 < count;
    GFOLD_CHECK(observation->is_aligned ? move_centre(observation, centre) : GFOLD_OK);
    if (frame->has_pointing) {
        frame->ra = centre[0] < 0 ? centre[0] + 360 : centre[0] > 360 ? centre[0] - 360 : centre[0];
        frame->dec = centre[1];
        frame->equinox = leader->equinox;
        frame->celestial_system = leader->celestial_system;
    }
    for (gfold_observed_part *part = observation->parts; part < observation->parts + count; part++) {
        part->rephasing =
            observation->is_aligned ? rephasing_to(observation, part, centre) : (gfold_rephasing){0};
        part->own_pointing = gfold_rephasing_old_centre(&part->rephasing);
        part->own_pointing.fwhm = beam_width(observation, &part->file.header);
    }
    GFOLD_CHECK(GFOLD_NEW(observation->pointings, count));
    list_pointings(observation, false);
    return GFOLD_OK;
}

gfold_status gfold_observation_keep_pointings(gfold_observation *observation, bool same_width) {
    GFOLD_REQUIRE(observation != NULL);
    list_pointings(observation, same_width);
    if ((int64_t)observation->info.pointing_count * observation->info.planes > GFOLD_MAX_CHANNELS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%d pointings of %d channels each are more than %d in all; choose fewer --channels",
                          observation->info.pointing_count, observation->info.planes, GFOLD_MAX_CHANNELS);
    }
    observation->keeps_pointings = true;
    return GFOLD_OK;
}

void gfold_observation_report_centres(const gfold_observation *observation, const gfold_observer *observer) {
    const gfold_visibility_header *leader = &leading_file(observation)->header;
    const double fringe = 1 / (observation->summary.max_baseline * GFOLD_ARCSEC);
    for (size_t i = 0; !observation->info.is_mosaic && i < observation->info.files; i++) {
        const gfold_observed_part *part = &observation->parts[i];
        const gfold_rephasing rephasing =
            rephasing_to(observation, part, (const double[]){leader->ra, leader->dec});
        const double apart = gfold_rephasing_distance(&rephasing);
        if (apart > fringe / 10 && !observation->is_aligned) {
            gfold_warn(
                observer, "phase-centres-differ",
                "the phase centre of %s is %.3g arcsec from an earlier file's, and they are combined as if "
                "equal; --align moves them to one centre",
                part->file.path, apart);
        } else if (apart > fringe / 10) {
            gfold_log(
                observer, GFOLD_LOG_NOTE,
                "the phase centre of %s is %.3g arcsec from an earlier file's, so they are aligned by their "
                "coordinates; --no-align takes the centres as equal",
                part->file.path, apart);
        }
    }
}
