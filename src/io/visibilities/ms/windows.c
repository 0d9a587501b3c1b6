// A Measurement Set's spectral windows and correlations. The chosen windows' channels are numbered end to
// end.
#include "core/memory.h"
#include "core/text.h"
#include "io/visibilities/ms/ms.h"
#include "io/visibilities/selection.h"

// casacore's numbers for correlations.
enum {
    STOKES_I = 1,
    STOKES_RR = 5,
    STOKES_LL = 8,
    STOKES_XX = 9,
    STOKES_YY = 12
};

typedef struct subtables {
    gfold_casa_table *setups, *windows, *polarizations;
    gfold_casa_column *frequencies, *correlations;
} subtables;

static gfold_status open_subtables(gfold_ms *ms, subtables *tables) {
    GFOLD_CHECK(gfold_casa_subtable(ms->table, "DATA_DESCRIPTION", true, &tables->setups));
    GFOLD_CHECK(gfold_casa_subtable(ms->table, "SPECTRAL_WINDOW", true, &tables->windows));
    GFOLD_CHECK(gfold_casa_subtable(ms->table, "POLARIZATION", true, &tables->polarizations));
    GFOLD_CHECK(gfold_casa_find(tables->windows, "CHAN_FREQ", true, &tables->frequencies));
    return gfold_casa_find(tables->polarizations, "CORR_TYPE", true, &tables->correlations);
}

// Wants each setup that the field has a row of.
static gfold_status find_setups(gfold_ms *ms, const subtables *tables) {
    ms->setup_count = (size_t)gfold_casa_rows(tables->setups);
    GFOLD_CHECK(GFOLD_NEW(ms->setups, ms->setup_count));
    for (size_t id = 0; id < ms->setup_count; id++) {
        ms->setups[id].wanted = true;
    }
    // `channels` marks those that occur, until the windows are read.
    for (uint64_t row = 0; row < gfold_casa_rows(ms->table); row++) {
        const gfold_ms_setup *setup = NULL;
        GFOLD_CHECK(gfold_ms_setup_of(ms, row, &setup));
        if (setup != NULL) {
            ms->setups[setup - ms->setups].channels = 1;
        }
    }
    for (size_t id = 0; id < ms->setup_count; id++) {
        ms->setups[id].wanted = ms->setups[id].channels > 0;
        GFOLD_CHECK(gfold_ms_look_up_id(tables->setups, "SPECTRAL_WINDOW_ID", id, &ms->setups[id].window));
    }
    return GFOLD_OK;
}

static bool has_window(const gfold_ms *ms, uint64_t window) {
    for (const gfold_ms_setup *setup = ms->setups; setup < ms->setups + ms->setup_count; setup++) {
        if (setup->wanted && setup->window == window) {
            return true;
        }
    }
    return false;
}

static gfold_status refuse_window(const gfold_ms *ms, const subtables *tables, uint32_t missing) {
    char list[512] = "";
    for (uint64_t window = 0; window < gfold_casa_rows(tables->windows); window++) {
        if (has_window(ms, window)) {
            gfold_append(list, sizeof list, "%s%llu", list[0] != '\0' ? "," : "", (unsigned long long)window);
        }
    }
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has no rows of window %u in this field; give --spw some of %s",
                      ms->path, (unsigned)missing, list);
}

static gfold_status keep_listed(gfold_ms *ms, const subtables *tables, const char *wanted) {
    gfold_window_list list;
    GFOLD_CHECK(gfold_parse_windows(wanted, &list));
    for (size_t index = 0; index < list.count; index++) {
        GFOLD_CHECK(has_window(ms, list.numbers[index]) ? GFOLD_OK
                                                        : refuse_window(ms, tables, list.numbers[index]));
    }
    for (gfold_ms_setup *setup = ms->setups; list.count > 0 && setup < ms->setups + ms->setup_count;
         setup++) {
        bool listed = false;
        for (size_t index = 0; index < list.count; index++) {
            listed |= list.numbers[index] == setup->window;
        }
        setup->wanted &= listed;
    }
    return GFOLD_OK;
}

static gfold_status find_hands(const gfold_ms *ms, const subtables *tables, gfold_ms_setup *setup) {
    uint64_t polarization = 0;
    gfold_casa_cell types;
    GFOLD_CHECK(gfold_ms_look_up_id(tables->setups, "POLARIZATION_ID", (uint64_t)(setup - ms->setups),
                                    &polarization));
    GFOLD_CHECK(gfold_casa_read(tables->correlations, polarization, &types));
    setup->correlations = types.count;
    for (size_t index = 0; index < types.count; index++) {
        const double type = types.values[index];
        if (type == STOKES_I) {
            setup->hands[0] = index;
            setup->hand_count = 1;
            return GFOLD_OK;
        }
        if ((type == STOKES_RR || type == STOKES_LL || type == STOKES_XX || type == STOKES_YY) &&
            setup->hand_count < 2) {
            setup->hands[setup->hand_count++] = index;
        }
    }
    return setup->hand_count > 0
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_INPUT,
                            "window %llu of %s has none of I, RR, LL, XX and YY, so it gives no Stokes I; "
                            "choose others with --spw",
                            (unsigned long long)setup->window, ms->path);
}

// The first line that the SOURCE table gives for this field and window, or 0.
static gfold_status find_rest_frequency(const gfold_ms *ms, uint64_t window, double *frequency) {
    gfold_casa_table *fields = NULL, *sources = NULL;
    gfold_casa_column *ids = NULL, *windows = NULL, *lines = NULL;
    uint64_t source = 0;
    GFOLD_CHECK(gfold_casa_subtable(ms->table, "FIELD", true, &fields));
    GFOLD_CHECK(gfold_ms_look_up_id(fields, "SOURCE_ID", ms->field, &source));
    GFOLD_CHECK(gfold_casa_subtable(ms->table, "SOURCE", false, &sources));
    GFOLD_CHECK(gfold_casa_find(sources, "SOURCE_ID", false, &ids));
    GFOLD_CHECK(gfold_casa_find(sources, "SPECTRAL_WINDOW_ID", false, &windows));
    GFOLD_CHECK(gfold_casa_find(sources, "REST_FREQUENCY", false, &lines));
    *frequency = 0;
    for (uint64_t row = 0; row < gfold_casa_rows(sources) && *frequency == 0; row++) {
        uint64_t id = 0, its_window = 0;
        gfold_casa_cell line = {0};
        GFOLD_CHECK(gfold_ms_read_id(ids, row, &id));
        GFOLD_CHECK(gfold_ms_read_id(windows, row, &its_window));
        const bool applies = id == source && (its_window == window || its_window == UINT64_MAX);
        GFOLD_CHECK(applies ? gfold_casa_read(lines, row, &line) : GFOLD_OK);
        *frequency = line.count > 0 && line.values[0] > 0 && line.values[0] < 1e20 ? line.values[0] : 0;
    }
    return GFOLD_OK;
}

// As FITS names it; NULL if it is unknown.
static gfold_status find_spectral_system(const subtables *tables, uint64_t window, const char **system) {
    static const char *const BY_NUMBER[] = {"SOURCE",   "LSRK",     "LSRD",     "BARYCENT", "GEOCENTR",
                                            "TOPOCENT", "GALACTOC", "LOCALGRP", "CMBDIPOL"};
    uint64_t number = 0;
    GFOLD_CHECK(gfold_ms_look_up_id(tables->windows, "MEAS_FREQ_REF", window, &number));
    *system = number < GFOLD_COUNT_OF(BY_NUMBER) ? BY_NUMBER[number] : NULL;
    return GFOLD_OK;
}

static gfold_status add_window(gfold_ms *ms, const subtables *tables, uint64_t window,
                               gfold_visibility_header *header) {
    const size_t first = (size_t)header->channels;
    const char *system = NULL;
    double line = 0;
    gfold_casa_cell frequencies;
    GFOLD_CHECK(find_spectral_system(tables, window, &system));
    GFOLD_CHECK(find_rest_frequency(ms, window, &line));
    GFOLD_CHECK(gfold_casa_read(tables->frequencies, window, &frequencies));
    if (frequencies.count == 0 || first + frequencies.count > GFOLD_MAX_CHANNELS) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "window %llu of %s has %zu channels after %zu in the earlier ones, and there may be 1 "
            "to %d in all; choose fewer windows with --spw",
            (unsigned long long)window, ms->path, frequencies.count, first, GFOLD_MAX_CHANNELS);
    }
    for (size_t channel = 0; channel < frequencies.count; channel++) {
        header->frequency[first + channel] = frequencies.values[channel];
        header->rest_frequencies[first + channel] = line;
    }
    header->channels += (int)frequencies.count;
    header->spectral_system = first == 0 || system == header->spectral_system ? system : NULL;
    gfold_append(
        header->contents, sizeof header->contents, "window %llu: channels %zu to %d, %.9g to %.9g GHz, %s\n",
        (unsigned long long)window, first, header->channels - 1, frequencies.values[0] / 1e9,
        frequencies.values[frequencies.count - 1] / 1e9, system != NULL ? system : "in an unknown frame");
    for (gfold_ms_setup *setup = ms->setups; setup < ms->setups + ms->setup_count; setup++) {
        if (setup->wanted && setup->window == window) {
            setup->first_channel = first;
            setup->channels = frequencies.count;
            GFOLD_CHECK(find_hands(ms, tables, setup));
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_ms_choose_windows(gfold_ms *ms, const char *wanted, gfold_visibility_header *header) {
    subtables tables;
    GFOLD_CHECK(open_subtables(ms, &tables));
    GFOLD_CHECK(find_setups(ms, &tables));
    GFOLD_CHECK(keep_listed(ms, &tables, wanted));
    GFOLD_CHECK(GFOLD_NEW(header->frequency, GFOLD_MAX_CHANNELS));
    GFOLD_CHECK(GFOLD_NEW(header->rest_frequencies, GFOLD_MAX_CHANNELS));
    for (uint64_t window = 0; window < gfold_casa_rows(tables.windows); window++) {
        GFOLD_CHECK(has_window(ms, window) ? add_window(ms, &tables, window, header) : GFOLD_OK);
    }
    for (const gfold_ms_setup *setup = ms->setups; setup < ms->setups + ms->setup_count; setup++) {
        if (setup->wanted && setup->hand_count == 0) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s: SPECTRAL_WINDOW has no row %lld; export the set again",
                              ms->path, (long long)setup->window);
        }
    }
    for (const gfold_ms_setup *setup = NULL;; ms->first_row++) {
        GFOLD_CHECK(gfold_ms_setup_of(ms, ms->first_row, &setup));
        if (setup != NULL) {
            return GFOLD_OK;
        }
    }
}
