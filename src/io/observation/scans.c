#include "io/observation/scans.h"

#include <math.h>

// Where a file does not number its scans, a gap of so many seconds ends one.
static const double SCAN_GAP = 60;
// Stored times are off by up to this many seconds, which must not push a sample into the bin before.
static const double JITTER = 0.05;

gfold_status gfold_scans_add(gfold_scans *scans, const gfold_visibility_batch *batch, const char *path,
                             const char *need) {
    const gfold_origins *origins = batch->origins;
    if (!origins->has_stations || !origins->has_time) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s does not give its samples' %s, which %s needs; use a Measurement Set or UVFITS "
                          "file, or add the columns or arrays station1, station2 and time",
                          path, origins->has_stations ? "times" : "stations", need);
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (!(batch->weight[i] > 0)) {
            continue;
        }
        const uint32_t first = origins->station[0][i];
        const uint32_t second = origins->station[1][i];
        if (GFOLD_MAX(first, second) == GFOLD_UNKNOWN_ORIGIN || first == second ||
            !isfinite(origins->time[i])) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s, row %llu: %s needs a time and two different stations; correct the row, or "
                              "flag it",
                              path, (unsigned long long)batch->row[i], need);
        }
        const size_t known = scans->index.count;
        size_t seen = 0;
        GFOLD_CHECK(GFOLD_RESERVE(scans->moments, scans->capacity, known + 1));
        GFOLD_CHECK(
            gfold_key_include(&scans->index, (gfold_key){gfold_key_of_real(origins->time[i]), 0}, &seen));
        scans->moments[known] = (gfold_moment){
            origins->time[i], origins->has_scans ? origins->scan[i] : GFOLD_UNKNOWN_ORIGIN, (uint32_t)known};
    }
    return GFOLD_OK;
}

static int compare_moments(const void *first, const void *second) {
    const gfold_moment *a = first;
    const gfold_moment *b = second;
    return (a->time > b->time) - (a->time < b->time);
}

// One number for a whole file, as simulators write, says nothing of its scans.
void gfold_scans_sort(gfold_scans *scans) {
    const size_t count = scans->index.count;
    bool numbered = false;
    if (count > 0) {
        qsort(scans->moments, count, sizeof *scans->moments, compare_moments);
    }
    for (size_t i = 1; i < count; i++) {
        numbered |= scans->moments[i].scan != scans->moments[0].scan;
    }
    for (size_t i = 0; !numbered && i < count; i++) {
        scans->moments[i].scan = GFOLD_UNKNOWN_ORIGIN;
    }
}

void gfold_scans_release(gfold_scans *scans) {
    gfold_key_index_clear(&scans->index);
    free(scans->moments);
    *scans = (gfold_scans){0};
}

gfold_status gfold_scans_find(const gfold_scans *scans, double time, const char *path, size_t *seen) {
    *seen = gfold_key_find(&scans->index, (gfold_key){gfold_key_of_real(time), 0});
    return *seen != SIZE_MAX
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s changed while it was being read; run again", path);
}

static bool starts_scan(const gfold_moment *moment) {
    const bool numbered = moment->scan != GFOLD_UNKNOWN_ORIGIN && moment[-1].scan != GFOLD_UNKNOWN_ORIGIN;
    return numbered ? moment->scan != moment[-1].scan
                    : (moment->time - moment[-1].time) * GFOLD_SECONDS_A_DAY > SCAN_GAP + JITTER;
}

static double place_in_scan(double time, double start, double seconds) {
    return floor(((time - start) * GFOLD_SECONDS_A_DAY + fmin(JITTER, seconds / 2)) / seconds);
}

gfold_status gfold_scans_cut(const gfold_scans *scans, double seconds, gfold_time_bins *bins) {
    const gfold_moment *moments = scans->moments;
    const size_t count = scans->index.count;
    GFOLD_CHECK(GFOLD_NEW(bins->bin_of, count));
    GFOLD_CHECK(GFOLD_NEW(bins->bins, count));
    double start = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        start = first == 0 || starts_scan(&moments[first]) ? moments[first].time : start;
        const double place = place_in_scan(moments[first].time, start, seconds);
        do {
            bins->bin_of[moments[end++].seen] = (uint32_t)bins->count;
        } while (end < count && !starts_scan(&moments[end]) &&
                 place_in_scan(moments[end].time, start, seconds) == place);
        bins->bins[bins->count++] = (gfold_time_bin){(moments[first].time + moments[end - 1].time) / 2,
                                                     moments[(first + end) / 2].seen};
    }
    return GFOLD_OK;
}

void gfold_time_bins_release(gfold_time_bins *bins) {
    free(bins->bin_of);
    free(bins->bins);
    *bins = (gfold_time_bins){0};
}
