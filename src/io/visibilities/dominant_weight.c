#include "io/visibilities/dominant_weight.h"

#include "core/memory.h"
#include "core/text.h"

#include <float.h>
#include <math.h>

enum {
    LOWEST_OCTAVE = DBL_MIN_EXP - DBL_MANT_DIG,
    OCTAVES = DBL_MAX_EXP - LOWEST_OCTAVE,
    MOST_NAMED = 5
};

typedef struct sample {
    double weight;
    const char *path;
    bool is_line;
    uint64_t row;
    uint32_t channel;
} sample;

typedef struct total {
    double count, weight;
} total;

// One wild sample can rule its plane of a cube, and still be little against all planes.
typedef struct plane_weights {
    sample heaviest;
    total others;
} plane_weights;

struct gfold_dominant_weight {
    total octaves[OCTAVES]; // by the weight's binary exponent, so that memory does not grow
    sample heaviest[MOST_NAMED];
    int plane_count;
    plane_weights *planes;
};

gfold_status gfold_dominant_weight_create(int planes, gfold_dominant_weight **dominance) {
    GFOLD_CHECK(GFOLD_NEW(*dominance, 1));
    (*dominance)->plane_count = planes;
    return GFOLD_NEW((*dominance)->planes, planes);
}

void gfold_dominant_weight_destroy(gfold_dominant_weight *dominance) {
    if (dominance != NULL) {
        free(dominance->planes);
        free(dominance);
    }
}

static void rank_sample(sample heaviest[MOST_NAMED], sample added) {
    size_t place = MOST_NAMED - 1;
    for (; place > 0 && heaviest[place - 1].weight < added.weight; place--) {
        heaviest[place] = heaviest[place - 1];
    }
    heaviest[place] = added;
}

void gfold_dominant_weight_add(gfold_dominant_weight *dominance, const char *path, bool rows_are_lines,
                               const gfold_visibility_batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        const sample added = {batch->weight[i], path, rows_are_lines, batch->row[i], batch->file_channel[i]};
        if (added.weight == 0) {
            continue;
        }
        total *octave = &dominance->octaves[ilogb(added.weight) - LOWEST_OCTAVE];
        octave->count++;
        octave->weight += added.weight;
        if (added.weight > dominance->heaviest[MOST_NAMED - 1].weight) {
            rank_sample(dominance->heaviest, added);
        }
        plane_weights *plane = &dominance->planes[batch->channel[i]];
        plane->others.count += plane->heaviest.weight > 0;
        plane->others.weight += GFOLD_MIN(added.weight, plane->heaviest.weight);
        if (added.weight > plane->heaviest.weight) {
            plane->heaviest = added;
        }
    }
}

// How many times the others' mean the lightest of the heavy ones weighs.
static double contrast(double lightest, total others) {
    return lightest / (others.weight / others.count);
}

// In a small data set, or an array with one large dish, a few samples may honestly hold most of the weight.
// So the larger their part of all samples, the further they must stand out: 100 times at the least, and 1500
// times if they are one in twenty.
static bool dominates(total heavy, double lightest, total others) {
    const double part = heavy.count / (heavy.count + others.count);
    const bool are_few = part <= 0.05 || (heavy.count <= 10 && part <= 0.25);
    return are_few && heavy.weight > others.weight && contrast(lightest, others) >= fmax(100, 3e4 * part);
}

static void warn(const sample *named, total heavy, double lightest, total others, const char *whose,
                 const gfold_observer *observer) {
    char places[3072] = "";
    for (size_t i = 0; i < MOST_NAMED && (double)i < heavy.count; i++) {
        const bool same_file = i > 0 && named[i].path == named[i - 1].path;
        gfold_append(places, sizeof places, "%s%s%s%s %llu", i > 0 ? "; " : "",
                     same_file ? "" : named[i].path, same_file ? "" : ", ", named[i].is_line ? "line" : "row",
                     (unsigned long long)named[i].row);
        if (!named[i].is_line) {
            gfold_append(places, sizeof places, ", channel %u", (unsigned)named[i].channel);
        }
    }
    char subject[64] = "this one sample holds";
    if (heavy.count > 1) {
        snprintf(subject, sizeof subject, "these %.0f samples hold", heavy.count);
    }
    // Rounded down, so that the rest never seems to be nothing.
    const int per_mille = (int)fmin(floor(1000 / (1 + others.weight / heavy.weight)), 999);
    gfold_warn(observer, "dominant-weight",
               "%s%s%s: %s %d.%d%% of %s weight, at %.2g times the mean of the others, so an image will fit "
               "little else; correct the weight%s in the file, or flag with a weight of 0",
               places, heavy.count > MOST_NAMED ? "; and more" : "",
               named[0].is_line ? "" : " (counted from 0)", subject, per_mille / 10, per_mille % 10, whose,
               contrast(lightest, others), heavy.count > 1 ? "s" : "");
}

// Tries each octave as the lightest of the heavy ones, from the bottom, so that all wild samples are counted.
static bool report_whole(const gfold_dominant_weight *dominance, const gfold_observer *observer) {
    total others = {0};
    for (const total *octave = dominance->octaves; octave < dominance->octaves + OCTAVES; octave++) {
        if (octave->count == 0) {
            continue;
        }
        total heavy = {0};
        for (const total *above = octave; above < dominance->octaves + OCTAVES; above++) {
            heavy.count += above->count;
            heavy.weight += above->weight;
        }
        const double lightest = octave->weight / octave->count;
        if (dominates(heavy, lightest, others)) {
            warn(dominance->heaviest, heavy, lightest, others, "all the", observer);
            return true;
        }
        others.count += octave->count;
        others.weight += octave->weight;
    }
    return false;
}

void gfold_dominant_weight_report(const gfold_dominant_weight *dominance, const gfold_observer *observer) {
    if (report_whole(dominance, observer)) {
        return;
    }
    for (const plane_weights *plane = dominance->planes; plane < dominance->planes + dominance->plane_count;
         plane++) {
        const total heavy = {1, plane->heaviest.weight};
        if (dominates(heavy, heavy.weight, plane->others)) {
            warn(&plane->heaviest, heavy, heavy.weight, plane->others, "its channel's", observer);
            return;
        }
    }
}
