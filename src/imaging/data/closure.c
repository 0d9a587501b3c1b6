// Closure phases and logarithms of closure amplitudes, of the data less those of a model. They are the
// closures of one ratio for each baseline and time, data over model, which is averaged over the channels
// first.
#include "core/key_index.h"
#include "core/sized.h"
#include "imaging/data/samples.h"

#include <gridfold/checks.h>

// Below this signal to noise the logarithm of an amplitude is biased.
static const double LEAST_SIGNAL = 3;

typedef struct baseline_sums {
    double re, im; // Σ w conj(V) d, from the lower station to the higher
    double power;  // Σ w |V|²
} baseline_sums;

struct gfold_closure_meter {
    gfold_key_index baselines; // a time, and then an interval and two stations
    baseline_sums *sums;
    size_t capacity;
};

gfold_status gfold_closure_meter_create(gfold_closure_meter **meter) {
    GFOLD_REQUIRE(meter != NULL);
    return GFOLD_NEW(*meter, 1);
}

void gfold_closure_meter_destroy(gfold_closure_meter *meter) {
    if (meter != NULL) {
        gfold_key_index_clear(&meter->baselines);
        free(meter->sums);
        free(meter);
    }
}

static gfold_key key_of(gfold_key moment, uint64_t a, uint64_t b) {
    return (gfold_key){moment.first, moment.second >> 32U << 32U | GFOLD_MIN(a, b) << 16U | GFOLD_MAX(a, b)};
}

gfold_status gfold_closure_meter_add(gfold_closure_meter *meter, const gfold_visibilities *block,
                                     const double *re, const double *im) {
    GFOLD_ADOPT(gfold_visibilities, block);
    GFOLD_REQUIRE(meter != NULL && gfold_block_is_complete(block) && re != NULL && im != NULL);
    GFOLD_REQUIRE(block->station1 != NULL && block->station2 != NULL && block->time != NULL);
    for (size_t i = 0; i < block->count; i++) {
        const uint32_t a = block->station1[i];
        const uint32_t b = block->station2[i];
        if (!gfold_sample_is_usable(block, i) || a == b || GFOLD_MAX(a, b) >= GFOLD_MAX_STATIONS ||
            !isfinite(block->time[i])) {
            continue;
        }
        const gfold_key moment = {gfold_key_of_real(block->time[i]),
                                  block->interval != NULL ? (uint64_t)block->interval[i] << 32U : 0};
        const size_t known = meter->baselines.count;
        size_t index = 0;
        GFOLD_CHECK(GFOLD_RESERVE(meter->sums, meter->capacity, known + 1));
        GFOLD_CHECK(gfold_key_include(&meter->baselines, key_of(moment, a, b), &index));
        meter->sums[known] = (baseline_sums){0};
        baseline_sums *sums = &meter->sums[index];
        const double weight = block->weight[i];
        sums->re += weight * (re[i] * block->re[i] + im[i] * block->im[i]);
        sums->im += (a < b ? weight : -weight) * (re[i] * block->im[i] - im[i] * block->re[i]);
        sums->power += weight * (re[i] * re[i] + im[i] * im[i]);
    }
    return GFOLD_OK;
}

typedef struct station {
    gfold_key moment; // with the station as both of a baseline's
    double signal;    // squared, over its baselines
} station;

// By their moments, and within one the strongest first.
static int compare_stations(const void *first, const void *second) {
    const station *a = first;
    const station *b = second;
    if (a->moment.first != b->moment.first) {
        return a->moment.first < b->moment.first ? -1 : 1;
    }
    if (a->moment.second >> 32U == b->moment.second >> 32U && a->signal != b->signal) {
        return a->signal > b->signal ? -1 : 1;
    }
    return (a->moment.second > b->moment.second) - (a->moment.second < b->moment.second);
}

typedef struct ratio {
    double phase, log_amplitude;
    double variance; // of either; infinite for a baseline that is not there
} ratio;

static ratio ratio_between(const gfold_closure_meter *meter, const station *from, const station *to) {
    const uint16_t a = (uint16_t)from->moment.second;
    const uint16_t b = (uint16_t)to->moment.second;
    const size_t index = gfold_key_find(&meter->baselines, key_of(from->moment, a, b));
    if (index == SIZE_MAX || !(meter->sums[index].power > 0)) {
        return (ratio){0, 0, INFINITY};
    }
    const baseline_sums *sums = &meter->sums[index];
    const double size = hypot(sums->re, sums->im);
    return (ratio){atan2(a < b ? sums->im : -sums->im, sums->re), log(size / sums->power),
                   sums->power / (size * size)};
}

static void add_triangle(const gfold_closure_meter *meter, const station *a, const station *b,
                         const station *c, gfold_closure *sums) {
    const ratio sides[] = {ratio_between(meter, a, b), ratio_between(meter, b, c),
                           ratio_between(meter, c, a)};
    const double variance = sides[0].variance + sides[1].variance + sides[2].variance;
    if (isfinite(variance)) {
        sums->phase_chi2 += 2 * (1 - cos(sides[0].phase + sides[1].phase + sides[2].phase)) / variance;
        sums->phases++;
    }
}

// |ab| |cd| / (|ac| |bd|)
static void add_quadrangle(const gfold_closure_meter *meter, const station *a, const station *b,
                           const station *c, const station *d, gfold_closure *sums) {
    const ratio sides[] = {ratio_between(meter, a, b), ratio_between(meter, a, c), ratio_between(meter, c, d),
                           ratio_between(meter, b, d)};
    double error = 0;
    double variance = 0;
    for (size_t i = 0; i < GFOLD_COUNT_OF(sides); i++) {
        if (!(sides[i].variance * LEAST_SIGNAL * LEAST_SIGNAL <= 1)) {
            return;
        }
        error += i % 2 ? -sides[i].log_amplitude : sides[i].log_amplitude;
        variance += sides[i].variance;
    }
    sums->amplitude_chi2 += error * error / variance;
    sums->amplitudes++;
}

// With every baseline there, these are the fewest from which all the others follow.
static void close_moment(const gfold_closure_meter *meter, const station *stations, size_t count,
                         gfold_closure *sums) {
    for (size_t c = 1; c < count; c++) {
        for (size_t d = c + 1; d < count; d++) {
            add_triangle(meter, stations, stations + c, stations + d, sums);
            if (c >= 2) {
                add_quadrangle(meter, stations, stations + 1, stations + c, stations + d, sums);
            }
            if (c == 2) {
                add_quadrangle(meter, stations, stations + 1, stations + d, stations + c, sums);
            }
        }
    }
}

static gfold_status list_stations(const gfold_closure_meter *meter, station *stations, size_t *count) {
    gfold_status status = GFOLD_OK;
    gfold_key_index found = {0};
    for (size_t end = 0; end < 2 * meter->baselines.count; end++) {
        const gfold_key baseline = meter->baselines.keys[end / 2];
        const baseline_sums *sums = &meter->sums[end / 2];
        const uint16_t own = (uint16_t)(baseline.second >> 16U * (end % 2));
        size_t index = 0;
        GFOLD_TRY(gfold_key_include(&found, key_of(baseline, own, own), &index));
        stations[index].moment = found.keys[index];
        stations[index].signal +=
            sums->power > 0 ? (sums->re * sums->re + sums->im * sums->im) / sums->power : 0;
    }
    *count = found.count;
    qsort(stations, found.count, sizeof *stations, compare_stations);
done:
    gfold_key_index_clear(&found);
    return status;
}

static bool share_moment(const station *a, const station *b) {
    return a->moment.first == b->moment.first && a->moment.second >> 32U == b->moment.second >> 32U;
}

gfold_status gfold_closure_meter_read(const gfold_closure_meter *meter, gfold_closure *closure, size_t size) {
    GFOLD_REQUIRE(meter != NULL && closure != NULL);
    gfold_status status = GFOLD_OK;
    gfold_closure sums = {0};
    station *stations = NULL;
    size_t count = 0;
    GFOLD_TRY(GFOLD_NEW(stations, 2 * meter->baselines.count));
    GFOLD_TRY(list_stations(meter, stations, &count));
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && share_moment(stations + first, stations + end)) {
            end++;
        }
        close_moment(meter, stations + first, end - first, &sums);
    }
    sums.phase_chi2 = sums.phases > 0 ? sums.phase_chi2 / (double)sums.phases : NAN;
    sums.amplitude_chi2 = sums.amplitudes > 0 ? sums.amplitude_chi2 / (double)sums.amplitudes : NAN;
    gfold_export_struct(closure, size, &sums, sizeof sums);
done:
    free(stations);
    return status;
}
