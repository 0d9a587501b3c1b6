#include "io/visibility_notes.h"

#include "core/memory.h"

#include <stdio.h>

void gfold_lower_ascii(char *text) {
    for (; *text != '\0'; text++) {
        if (*text >= 'A' && *text <= 'Z') {
            *text = (char)(*text - 'A' + 'a');
        }
    }
}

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

static void read_frequency(const char *line, double *frequency) {
    double value = 0;
    const char *unit = find_number(line, "freq:", &value);
    if (unit != NULL && strncmp(unit, "ghz", 3) == 0) {
        *frequency = value * 1e9;
    }
    if (find_number(line, "wavelength[m]", &value) != NULL ||
        find_number(line, "wavelength [m]", &value) != NULL) {
        *frequency = GFOLD_LIGHT_SPEED / value;
    }
}

static void read_units(const char *line, gfold_uv_units *units) {
    static const struct {
        const char *mark;
        gfold_uv_units units;
    } marks[] = {{"[m]", GFOLD_UV_METRES},        {"(m)", GFOLD_UV_METRES},
                 {"[lambda]", GFOLD_UV_LAMBDA},   {"(lambda)", GFOLD_UV_LAMBDA},
                 {"[klambda]", GFOLD_UV_KLAMBDA}, {"(klambda)", GFOLD_UV_KLAMBDA}};
    // The unit of a wavelength says nothing of the baselines.
    const char *wavelength = strstr(line, "wavelength");
    for (size_t i = 0; i < GFOLD_COUNT_OF(marks); i++) {
        for (const char *mark = strstr(line, marks[i].mark); mark != NULL;
             mark = strstr(mark + 1, marks[i].mark)) {
            if (wavelength == NULL || mark < wavelength ||
                (size_t)(mark - wavelength) > sizeof "wavelength") {
                *units = marks[i].units;
            }
        }
    }
}

// GFOLD_QUANTITIES for a name that is none of them.
static gfold_quantity find_quantity(const char *name) {
    static const char *const spellings[GFOLD_QUANTITIES] = {
        " u uu ",
        " v vv ",
        " re real data_re vis_re ",
        " im imag imaginary data_im vis_im ",
        " weight weights wgt wt w ",
        " amp iamp ampl amplitude ",
        " phase iphase pha ",
        " sigma isigma sig err error rms std ",
        " flag flags flagged ",
    };
    char padded[32];
    snprintf(padded, sizeof padded, " %s ", name);
    gfold_quantity quantity = GFOLD_QUANTITY_U;
    while (quantity < GFOLD_QUANTITIES && strstr(spellings[quantity], padded) == NULL) {
        quantity++;
    }
    return quantity;
}

static void blank_out_brackets(char *line) {
    for (int depth = 0; *line != '\0'; line++) {
        const bool closes = *line == ')' || *line == ']';
        depth += *line == '(' || *line == '[';
        if (depth > 0) {
            depth -= closes;
            *line = ' ';
        }
    }
}

// Whether the columns that are named could be u v Re Im weight.
static bool fits_plain_order(const int column[GFOLD_QUANTITIES]) {
    for (int quantity = 0; quantity < GFOLD_QUANTITIES; quantity++) {
        if (column[quantity] >= 0 && column[quantity] != quantity) {
            return false;
        }
    }
    return true;
}

static const char SEPARATORS[] = " \t,;#\"";

// Passes over the sentences and labels before the one that last names u.
static const char *find_heading(const char *line) {
    const char *heading = line;
    for (const char *sentence = line; *line != '\0';) {
        char name[4];
        const size_t length = strcspn(line, " \t,;#\":.");
        snprintf(name, sizeof name, "%.*s", (int)length, line);
        heading = find_quantity(name) == GFOLD_QUANTITY_U ? sentence : heading;
        line += length;
        sentence = *line == ':' || *line == '.' ? line + 1 : sentence;
        line += *line != '\0';
    }
    return heading;
}

// Finds each quantity's place among the words of a heading, or -1, and returns the number of words.
static int place_columns(const char *line, int column[GFOLD_QUANTITIES + 1]) {
    memset(column, -1, (GFOLD_QUANTITIES + 1) * sizeof *column);
    // pandas and R leave a first column of row labels unnamed.
    int count = strspn(line + strspn(line, "\""), ",;") > 0;
    for (line += strspn(line, SEPARATORS); *line != '\0'; line += strspn(line, SEPARATORS)) {
        char name[24];
        const size_t length = strcspn(line, SEPARATORS);
        const bool has_stop = line[length - 1] == '.' || line[length - 1] == ':';
        snprintf(name, sizeof name, "%.*s", (int)length - has_stop, line);
        line += length;
        // A w is the weight unless it follows v or something else is, and uvplot's label has no colon.
        const bool follows_v = count > 0 && column[GFOLD_QUANTITY_V] == count - 1;
        const bool is_coordinate =
            strcmp(name, "w") == 0 && (follows_v || column[GFOLD_QUANTITY_WEIGHT] >= 0);
        if (name[0] != '\0' && (count > 0 || strcmp(name, "columns") != 0)) {
            column[is_coordinate ? GFOLD_QUANTITIES : find_quantity(name)] = count++;
        }
    }
    return count;
}

// A heading names the columns in their order, perhaps after a sentence or a label.
static void read_heading(char *line, gfold_visibility_notes *notes) {
    const bool in_radians = strstr(line, "(rad") != NULL || strstr(line, "[rad") != NULL;
    const bool in_millijansky = strstr(line, "(mjy") != NULL || strstr(line, "[mjy") != NULL;
    blank_out_brackets(line);
    int column[GFOLD_QUANTITIES + 1];
    const int count = place_columns(find_heading(line), column);
    const bool has_baselines = column[GFOLD_QUANTITY_U] >= 0 && column[GFOLD_QUANTITY_V] >= 0;
    const bool has_weights = column[GFOLD_QUANTITY_WEIGHT] >= 0 || column[GFOLD_QUANTITY_SIGMA] >= 0;
    const bool has_values = (column[GFOLD_QUANTITY_RE] >= 0 && column[GFOLD_QUANTITY_IM] >= 0) ||
                            (column[GFOLD_QUANTITY_AMPLITUDE] >= 0 && column[GFOLD_QUANTITY_PHASE] >= 0);
    if (!has_baselines && !(has_values && has_weights)) {
        return;
    }
    notes->in_millijansky = in_millijansky;
    if (has_baselines && has_values && has_weights) {
        notes->columns = count;
        notes->phase_in_radians = in_radians;
        memcpy(notes->column, column, sizeof notes->column);
    } else if (!fits_plain_order(column)) {
        notes->misfit_columns = count;
    }
}

void gfold_visibility_notes_read(char *line, gfold_visibility_notes *notes) {
    read_object(line, notes->object);
    gfold_lower_ascii(line);
    read_frequency(line, &notes->frequency);
    read_units(line, &notes->units);
    read_heading(line, notes);
}
