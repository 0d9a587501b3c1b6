#include "io/visibilities/uvtable/notes.h"

#include "core/memory.h"
#include "io/fits/sky_frame.h"

// The number that follows `label`, after any = or :, and what follows that. NULL if there is none.
static const char *find_number(const char *line, const char *label, double *value) {
    const char *start = strstr(line, label);
    if (start == NULL) {
        return NULL;
    }
    start += strlen(label);
    start += strspn(start, " \t=:");
    const size_t whole = strspn(start, "0123456789");
    const bool has_comma = start[whole] == ',' && start[whole + 1] >= '0' && start[whole + 1] <= '9';
    const size_t length = whole + has_comma + strspn(start + whole + has_comma, "0123456789.e+-");
    char number[64];
    snprintf(number, sizeof number, "%.*s", (int)length, start);
    char *comma = strchr(number, ',');
    if (comma != NULL) {
        *comma = '.';
    }
    return gfold_parse_real(number, value) && *value > 0 ? start + length : NULL;
}

// The EHT's first line: #SRC:M87,DATE(MJD):57854,FREQ:227.0707GHz
static void read_object(const char *line, char object[GFOLD_OBJECT_NAME]) {
    const char *name = strstr(line, "SRC:");
    if (name != NULL) {
        name += strlen("SRC:");
        size_t length = 0;
        while (name[length] >= ' ' && name[length] <= '~' && strchr(",;\"", name[length]) == NULL) {
            length++;
        }
        snprintf(object, GFOLD_OBJECT_NAME, "%.*s", (int)length, name);
    }
}

// A line that is one statement, with its unit before or after the number: "frequency [GHz] = 230".
static double read_stated_frequency(const char *line) {
    line += strspn(line, " \t#\"");
    const size_t label = strcspn(line, "=:");
    const gfold_column column = gfold_column_read(line, label);
    double value = 0;
    const char *after =
        column.quantity == GFOLD_QUANTITY_FREQUENCY ? find_number(line + label, "", &value) : NULL;
    if (after == NULL) {
        return 0;
    }
    const gfold_unit unit =
        gfold_unit_for(GFOLD_QUANTITY_FREQUENCY, column.unit[0] != '\0' ? column.unit : after);
    if (unit.size == 0) {
        return 0;
    }
    return unit.dimension == GFOLD_IN_HERTZ ? value * unit.size : GFOLD_LIGHT_SPEED / (value * unit.size);
}

static void read_frequency(const char *line, double *frequency) {
    double value = 0;
    *frequency = *frequency > 0 ? *frequency : read_stated_frequency(line);
    const char *unit = find_number(line, "freq:", &value);
    if (unit != NULL && strncmp(unit, "ghz", 3) == 0) {
        *frequency = value * 1e9;
    }
    if (find_number(line, "wavelength[m]", &value) != NULL ||
        find_number(line, "wavelength [m]", &value) != NULL) {
        *frequency = GFOLD_LIGHT_SPEED / value;
    }
}

// These marks stand for the baselines' unit wherever they are, as uvplot and galario use them.
static void read_marks(const char *line, gfold_unit *baselines) {
    static const char *const marks[] = {"[m]", "(m)", "[lambda]", "(lambda)", "[klambda]", "(klambda)"};
    // The unit of a wavelength says nothing of the baselines.
    const char *wavelength = strstr(line, "wavelength");
    for (size_t i = 0; i < GFOLD_COUNT_OF(marks); i++) {
        for (const char *mark = strstr(line, marks[i]); mark != NULL; mark = strstr(mark + 1, marks[i])) {
            if (wavelength == NULL || mark < wavelength ||
                (size_t)(mark - wavelength) > sizeof "wavelength") {
                *baselines = gfold_unit_named(marks[i]);
            }
        }
    }
}

static void read_words(const gfold_heading *words, gfold_visibility_notes *notes) {
    for (int i = 0; i < GFOLD_MIN(words->count, GFOLD_MOST_FIELDS); i++) {
        const gfold_column *word = &words->columns[i];
        const gfold_unit unit = gfold_unit_for(GFOLD_QUANTITY_U, word->unit);
        if (word->quantity == GFOLD_QUANTITY_U && unit.size > 0) {
            notes->baselines = unit;
        }
    }
}

// A unit in brackets or after "in" or "units", but not one that belongs to a number, as in "rms 0.1 mJy".
static void read_mentions(const char *line, gfold_visibility_notes *notes) {
    static const char BETWEEN[] = " \t,;:=.#\"()[]";
    const bool of_baselines = strstr(line, "baseline") != NULL || strstr(line, "uv") != NULL ||
                              strstr(line, " v ") != NULL || strstr(line, ",v") != NULL;
    bool introduced = false;
    for (const char *next = line + strspn(line, BETWEEN); *next != '\0'; next += strspn(next, BETWEEN)) {
        char word[GFOLD_HEADING_TEXT];
        const size_t length = strcspn(next, BETWEEN);
        snprintf(word, sizeof word, "%.*s", (int)length, next);
        const bool in_brackets = next > line && (next[-1] == '[' || next[-1] == '(');
        const gfold_unit unit = introduced || in_brackets ? gfold_unit_named(word) : (gfold_unit){0};
        if (unit.dimension == GFOLD_IN_JANSKY && unit.size != 1) {
            notes->mentioned_flux = unit;
        } else if (unit.dimension == GFOLD_IN_WAVELENGTHS
                       ? unit.size > 1
                       : unit.dimension == GFOLD_IN_METRES && of_baselines) {
            notes->mentioned_baselines = unit;
        }
        introduced = strcmp(word, "in") == 0 || strcmp(word, "of") == 0 || strncmp(word, "unit", 4) == 0;
        next += length;
    }
}

void gfold_visibility_notes_read(char *line, const gfold_heading *words, gfold_visibility_notes *notes) {
    double mjd = 0;
    read_object(line, notes->object);
    gfold_lower_ascii(line);
    if (find_number(line, "date(mjd)", &mjd) != NULL) {
        notes->start_mjd = gfold_plausible_mjd(mjd);
    }
    read_frequency(line, &notes->frequency);
    read_marks(line, &notes->baselines);
    read_words(words, notes);
    read_mentions(line, notes);
}
