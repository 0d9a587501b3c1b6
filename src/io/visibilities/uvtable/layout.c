#include "io/visibilities/uvtable/layout.h"

#include "core/memory.h"
#include "io/visibilities/visibility_format.h"

#include <math.h>

static bool has_unknown_unit(const gfold_column *column) {
    return column->unit[0] != '\0' && column->quantity < GFOLD_QUANTITY_FLAG &&
           gfold_unit_for(column->quantity, column->unit).size == 0;
}

// Whether an unknown unit says that the column is scaled: MJy, Tlambda and "all in mJy" do, and "all in Jy"
// does not. Weights are labelled too loosely to tell.
static bool has_unknown_multiple(const gfold_column *column) {
    bool is_scaled = gfold_unit_named(column->unit).size > 0;
    for (const char *next = column->unit; *next != '\0'; next += strspn(next, " ,;")) {
        char word[GFOLD_HEADING_TEXT];
        // A lone letter is the next word's prefix.
        const size_t prefix = next[1] == ' ' ? 2 : 0;
        const size_t length = prefix + strcspn(next + prefix, " ,;");
        snprintf(word, sizeof word, "%.*s", (int)length, next);
        gfold_lower_ascii(word);
        const bool is_unit = strstr(word, "jy") != NULL || strstr(word, "lambda") != NULL;
        is_scaled |= is_unit && gfold_unit_named(word).size != 1;
        next += length;
    }
    return is_scaled && has_unknown_unit(column) && column->quantity != GFOLD_QUANTITY_WEIGHT;
}

// Where columns compete, a usual name wins: `re` over `re_mjy`, and `Re(V)` over `Re(model)`. 0 if absent.
static int rank(const gfold_heading *heading, int place) {
    return place < 0 ? 0
                     : 1 + 2 * heading->columns[place].is_usual + !has_unknown_unit(&heading->columns[place]);
}

// One quantity in two units is no riddle. Wavelengths are taken before metres, as they need nothing more.
static gfold_status choose_between(const gfold_heading *heading, int later, int *place) {
    const gfold_column *first = &heading->columns[*place];
    const gfold_column *second = &heading->columns[later];
    const gfold_unit old_unit = gfold_unit_for(first->quantity, first->unit);
    const gfold_unit new_unit = gfold_unit_for(second->quantity, second->unit);
    if (old_unit.size > 0 && new_unit.size > 0 && old_unit.name != new_unit.name) {
        *place = old_unit.dimension == GFOLD_IN_WAVELENGTHS && new_unit.dimension == GFOLD_IN_METRES ? *place
                                                                                                     : later;
        return GFOLD_OK;
    }
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "columns %d and %d, '%s' and '%s', both give %s", *place + 1,
                      later + 1, first->text, second->text, gfold_quantity_name(first->quantity));
}

static int best_place(const gfold_heading *heading, gfold_quantity quantity) {
    int place = -1;
    for (int i = 0; i < heading->count; i++) {
        if (heading->columns[i].quantity == quantity && rank(heading, i) > rank(heading, place)) {
            place = i;
        }
    }
    return place;
}

static void keep_one_kind_of_value(const gfold_heading *heading, int place[GFOLD_QUANTITIES]) {
    const int parts =
        GFOLD_MIN(rank(heading, place[GFOLD_QUANTITY_RE]), rank(heading, place[GFOLD_QUANTITY_IM]));
    const int polar =
        GFOLD_MIN(rank(heading, place[GFOLD_QUANTITY_AMPLITUDE]), rank(heading, place[GFOLD_QUANTITY_PHASE]));
    // An odd unit does not count against a usual name here.
    if ((parts + 1) / 2 >= (polar + 1) / 2) {
        place[GFOLD_QUANTITY_AMPLITUDE] = place[GFOLD_QUANTITY_PHASE] = -1;
    } else {
        place[GFOLD_QUANTITY_RE] = place[GFOLD_QUANTITY_IM] = -1;
    }
}

static void keep_one_kind_of_weight(const gfold_heading *heading, int place[GFOLD_QUANTITIES]) {
    static const gfold_quantity order[] = {GFOLD_QUANTITY_SIGMA,    GFOLD_QUANTITY_WEIGHT,
                                           GFOLD_QUANTITY_SIGMA_RE, GFOLD_QUANTITY_SIGMA_IM,
                                           GFOLD_QUANTITY_VARIANCE, GFOLD_QUANTITY_SIGMA_AMPLITUDE};
    gfold_quantity best = order[0];
    for (size_t i = 1; i < GFOLD_COUNT_OF(order); i++) {
        best =
            (rank(heading, place[order[i]]) + 1) / 2 > (rank(heading, place[best]) + 1) / 2 ? order[i] : best;
    }
    for (size_t i = 0; i < GFOLD_COUNT_OF(order); i++) {
        if (order[i] != best && !(best == GFOLD_QUANTITY_SIGMA_RE && order[i] == GFOLD_QUANTITY_SIGMA_IM)) {
            place[order[i]] = -1;
        }
    }
}

// Only what is needed can be ambiguous. An image needs no w, and a frequency only for baselines in metres.
static gfold_status place_columns(const gfold_heading *heading, int place[GFOLD_QUANTITIES]) {
    for (gfold_quantity quantity = GFOLD_QUANTITY_U; quantity < GFOLD_QUANTITIES; quantity++) {
        place[quantity] = best_place(heading, quantity);
    }
    keep_one_kind_of_value(heading, place);
    keep_one_kind_of_weight(heading, place);
    for (int i = 0; i < heading->count; i++) {
        const gfold_quantity quantity = heading->columns[i].quantity;
        if (quantity < GFOLD_QUANTITY_FREQUENCY && place[quantity] >= 0 && place[quantity] < i &&
            rank(heading, i) == rank(heading, place[quantity])) {
            const gfold_status status = choose_between(heading, i, &place[quantity]);
            GFOLD_CHECK(quantity == GFOLD_QUANTITY_W ? GFOLD_OK : status);
        }
    }
    return GFOLD_OK;
}

// A unit is often written only once for a pair.
static void share_unit(gfold_column_layout *layout, gfold_quantity first, gfold_quantity second) {
    if (layout->unit[first].size == 0) {
        layout->unit[first] = layout->unit[second];
    } else if (layout->unit[second].size == 0) {
        layout->unit[second] = layout->unit[first];
    }
}

static gfold_status check_baseline_units(const gfold_heading *heading, gfold_column_layout *layout) {
    gfold_unit *unit = layout->unit;
    share_unit(layout, GFOLD_QUANTITY_U, GFOLD_QUANTITY_V);
    if (unit[GFOLD_QUANTITY_U].dimension != unit[GFOLD_QUANTITY_V].dimension) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "of '%s' and '%s', one is in wavelengths and the other is a length",
                          heading->columns[layout->place[GFOLD_QUANTITY_U]].text,
                          heading->columns[layout->place[GFOLD_QUANTITY_V]].text);
    }
    if (unit[GFOLD_QUANTITY_W].size == 0 || unit[GFOLD_QUANTITY_U].size == 0) {
        unit[GFOLD_QUANTITY_W] = unit[GFOLD_QUANTITY_U];
    }
    if (unit[GFOLD_QUANTITY_W].dimension != unit[GFOLD_QUANTITY_U].dimension) {
        layout->place[GFOLD_QUANTITY_W] = -1;
    }
    if (unit[GFOLD_QUANTITY_U].dimension != GFOLD_IN_METRES || unit[GFOLD_QUANTITY_FREQUENCY].size == 0) {
        layout->place[GFOLD_QUANTITY_FREQUENCY] = -1;
    }
    return GFOLD_OK;
}

// Whoever turned values into mJy may or may not have turned the weights, and the two differ a millionfold.
static gfold_status check_flux_units(const gfold_heading *heading, gfold_column_layout *layout) {
    share_unit(layout, GFOLD_QUANTITY_RE, GFOLD_QUANTITY_IM);
    share_unit(layout, GFOLD_QUANTITY_SIGMA_RE, GFOLD_QUANTITY_SIGMA_IM);
    const gfold_quantity value =
        layout->place[GFOLD_QUANTITY_RE] >= 0 ? GFOLD_QUANTITY_RE : GFOLD_QUANTITY_AMPLITUDE;
    gfold_quantity noise = GFOLD_QUANTITY_VARIANCE;
    while (noise > GFOLD_QUANTITY_PHASE && layout->place[noise] < 0) {
        noise--;
    }
    noise = noise > GFOLD_QUANTITY_PHASE ? noise : GFOLD_QUANTITY_WEIGHT;
    const gfold_quantity stated = layout->unit[value].size > 0 ? value : noise;
    const gfold_quantity other = stated == value ? noise : value;
    const gfold_unit unit = layout->unit[stated];
    if (unit.size > 0 && unit.size != 1 && layout->unit[other].size == 0) {
        const char *name = gfold_quantity_name(other);
        const char *before = other == GFOLD_QUANTITY_WEIGHT ? "1/" : "";
        const char *after = other == GFOLD_QUANTITY_WEIGHT || other == GFOLD_QUANTITY_VARIANCE ? "^2" : "";
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "'%s' says %s, and '%s' could be %s[%s%s%s] or %s[%sJy%s]",
                          heading->columns[layout->place[stated]].text, unit.name,
                          heading->columns[layout->place[other]].text, name, before, unit.name, after, name,
                          before, after);
    }
    return GFOLD_OK;
}

gfold_status gfold_layout_from_heading(const gfold_heading *heading, gfold_column_layout *layout) {
    *layout = (gfold_column_layout){.columns = heading->count, .unknown_unit = -1};
    if (heading->count > GFOLD_MOST_FIELDS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "it names more than the limit of %d columns", GFOLD_MOST_FIELDS);
    }
    GFOLD_CHECK(place_columns(heading, layout->place));
    for (gfold_quantity quantity = GFOLD_QUANTITIES; quantity-- > 0;) {
        const int place = layout->place[quantity];
        if (place < 0) {
            continue;
        }
        const gfold_column *column = &heading->columns[place];
        layout->unit[quantity] = gfold_unit_for(quantity, column->unit);
        if (has_unknown_unit(column) && quantity == GFOLD_QUANTITY_W) {
            layout->place[quantity] = -1;
        } else if (has_unknown_multiple(column)) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "column %d is in '%s', which is no known unit of %s",
                              place + 1, column->unit, gfold_quantity_name(quantity));
        } else if (has_unknown_unit(column)) {
            layout->unknown_unit = place;
        }
    }
    GFOLD_CHECK(check_baseline_units(heading, layout));
    return check_flux_units(heading, layout);
}

// In the unit that holds where none is stated.
static double size_of(const gfold_column_layout *layout, gfold_quantity quantity) {
    const double usual = quantity == GFOLD_QUANTITY_PHASE ? 3600 * GFOLD_ARCSEC : 1;
    return layout->unit[quantity].size > 0 ? layout->unit[quantity].size : usual;
}

bool gfold_layouts_agree(const gfold_column_layout *first, const gfold_column_layout *second) {
    bool agree = true;
    for (gfold_quantity quantity = GFOLD_QUANTITY_U; quantity < GFOLD_QUANTITY_FREQUENCY; quantity++) {
        // A baseline's unit may come from a comment instead, and is compared with the comments.
        const bool is_baseline = quantity <= GFOLD_QUANTITY_V || quantity == GFOLD_QUANTITY_W;
        agree &= first->place[quantity] == second->place[quantity] &&
                 (is_baseline || size_of(first, quantity) == size_of(second, quantity));
    }
    return agree;
}

gfold_status gfold_parse_columns(const char *text, gfold_heading *heading) {
    gfold_heading_from_fields(text, ',', heading);
    if (heading->count > GFOLD_MOST_FIELDS) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--columns names more than the limit of %d columns",
                          GFOLD_MOST_FIELDS);
    }
    if (gfold_heading_lack(heading) != NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--columns '%s' lacks %s; name every column in order, as in u,v,re,im,weight, with "
                          "- for one to pass over",
                          text, gfold_heading_lack(heading));
    }
    for (int i = 0; i < heading->count; i++) {
        if (has_unknown_unit(&heading->columns[i])) {
            return GFOLD_FAIL(
                GFOLD_ERROR_ARGUMENT,
                "--columns: '%s' has no unit that is known for %s; write units as in u[klambda], "
                "u[m], re[mJy], phase[rad] and weight[1/Jy^2]",
                heading->columns[i].text, gfold_quantity_name(heading->columns[i].quantity));
        }
    }
    return GFOLD_OK;
}

// The inverse of the variance of each part. Unequal errors of the two parts count by their mean square.
static double find_weight(const int place[GFOLD_QUANTITIES], const double value[GFOLD_QUANTITIES]) {
    if (place[GFOLD_QUANTITY_WEIGHT] >= 0) {
        return value[GFOLD_QUANTITY_WEIGHT];
    }
    double variance = 0;
    int count = 0;
    for (gfold_quantity noise = GFOLD_QUANTITY_SIGMA; noise <= GFOLD_QUANTITY_VARIANCE; noise++) {
        if (place[noise] >= 0 && !(value[noise] > 0)) {
            return 0;
        }
        if (place[noise] >= 0) {
            variance += noise == GFOLD_QUANTITY_VARIANCE ? value[noise] : value[noise] * value[noise];
            count++;
        }
    }
    return count / variance;
}

gfold_table_row gfold_layout_convert(const gfold_column_layout *layout,
                                     const double values[GFOLD_QUANTITIES]) {
    double value[GFOLD_QUANTITIES];
    for (gfold_quantity quantity = GFOLD_QUANTITY_U; quantity < GFOLD_QUANTITIES; quantity++) {
        value[quantity] = values[quantity] * size_of(layout, quantity);
    }
    double baseline_unit = size_of(layout, GFOLD_QUANTITY_U);
    if (layout->place[GFOLD_QUANTITY_FREQUENCY] >= 0) {
        const double given = value[GFOLD_QUANTITY_FREQUENCY] > 0 ? value[GFOLD_QUANTITY_FREQUENCY] : NAN;
        const bool in_hertz = layout->unit[GFOLD_QUANTITY_FREQUENCY].dimension == GFOLD_IN_HERTZ;
        baseline_unit = in_hertz ? GFOLD_LIGHT_SPEED / given : given;
    }
    const bool is_polar = layout->place[GFOLD_QUANTITY_RE] < 0;
    const double amplitude = value[GFOLD_QUANTITY_AMPLITUDE];
    return (gfold_table_row){
        .u = values[GFOLD_QUANTITY_U] * (size_of(layout, GFOLD_QUANTITY_U) / baseline_unit),
        .v = values[GFOLD_QUANTITY_V] * (size_of(layout, GFOLD_QUANTITY_V) / baseline_unit),
        .w = values[GFOLD_QUANTITY_W] * (size_of(layout, GFOLD_QUANTITY_W) / baseline_unit),
        .re = is_polar ? amplitude * cos(value[GFOLD_QUANTITY_PHASE]) : value[GFOLD_QUANTITY_RE],
        .im = is_polar ? amplitude * sin(value[GFOLD_QUANTITY_PHASE]) : value[GFOLD_QUANTITY_IM],
        .weight = values[GFOLD_QUANTITY_FLAG] == 0 ? find_weight(layout->place, value) : 0};
}
