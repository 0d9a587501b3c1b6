#include "io/visibilities/uvtable/heading.h"

#include "core/memory.h"

#include <strings.h>

static const char BETWEEN_WORDS[] = " \t,;#\"";

// Up to the first of `stops` that is outside brackets.
static size_t span(const char *text, const char *stops) {
    size_t length = 0;
    for (int depth = 0; text[length] != '\0' && (depth > 0 || strchr(stops, text[length]) == NULL);
         length++) {
        depth += text[length] == '(' || text[length] == '[';
        depth -= depth > 0 && (text[length] == ')' || text[length] == ']');
    }
    return length;
}

static size_t word_length(const char *text, const char *stops) {
    size_t length = span(text, stops);
    for (;;) {
        const size_t next = length + strspn(text + length, " \t");
        if (text[next] != '(' && text[next] != '[') {
            return length;
        }
        length = next + span(text + next, stops);
    }
}

static void add_column(gfold_heading *heading, const char *text, size_t length) {
    if (heading->count < GFOLD_MOST_FIELDS) {
        heading->columns[heading->count] = gfold_column_read(text, length);
    }
    heading->count++;
}

static int kept(const gfold_heading *heading) {
    return GFOLD_MIN(heading->count, GFOLD_MOST_FIELDS);
}

static bool has(const gfold_heading *heading, gfold_quantity quantity) {
    for (int i = 0; i < kept(heading); i++) {
        if (heading->columns[i].quantity == quantity) {
            return true;
        }
    }
    return false;
}

// A w is the weight, unless it follows v, has a baseline's unit, or stands beside a weight or a sigma.
static void settle_w(gfold_heading *heading) {
    for (int i = kept(heading); i-- > 0;) {
        gfold_column *column = &heading->columns[i];
        const bool follows_v = i > 0 && column[-1].quantity == GFOLD_QUANTITY_V;
        if (column->quantity == GFOLD_QUANTITY_W && column->is_usual && !follows_v &&
            gfold_unit_for(GFOLD_QUANTITY_W, column->unit).size == 0 &&
            !has(heading, GFOLD_QUANTITY_WEIGHT) && !has(heading, GFOLD_QUANTITY_SIGMA)) {
            column->quantity = GFOLD_QUANTITY_WEIGHT;
        }
    }
}

// Passes over the sentences and labels before the one that last names u.
static const char *find_start(const char *line) {
    const char *start = line;
    for (const char *sentence = line; *line != '\0';) {
        const size_t length = span(line, " \t,;#\":.");
        start = gfold_column_read(line, length).quantity == GFOLD_QUANTITY_U ? sentence : start;
        line += length;
        sentence = *line == ':' || *line == '.' ? line + 1 : sentence;
        line += *line != '\0';
    }
    return start;
}

// uvplot's label has no colon.
static bool is_label(const char *word, size_t length) {
    const size_t name = GFOLD_MIN(strcspn(word, " \t([:."), length);
    return name == 0 || (name == strlen("columns") && strncasecmp(word, "columns", name) == 0);
}

void gfold_heading_from_words(const char *line, gfold_heading *heading) {
    heading->count = 0;
    line = find_start(line);
    // pandas and R leave a first column of row labels unnamed.
    if (strspn(line + strspn(line, "\""), ",;") > 0) {
        add_column(heading, "", 0);
    }
    for (line += strspn(line, BETWEEN_WORDS); *line != '\0'; line += strspn(line, BETWEEN_WORDS)) {
        const size_t length = word_length(line, BETWEEN_WORDS);
        // The bars of a ruled table stand between its columns.
        const bool is_rule = length == 1 && strchr(":.|", *line) != NULL;
        if (!is_rule && (heading->count > 0 || !is_label(line, length))) {
            add_column(heading, line, length);
        }
        line += length;
    }
    settle_w(heading);
}

void gfold_heading_from_fields(const char *line, char separator, gfold_heading *heading) {
    const char stops[] = {separator, separator == ' ' ? '\t' : '\0', '\0'};
    const char *padding = separator == '\t' ? " \"#" : " \t\"#";
    int named = 0;
    heading->count = 0;
    for (bool more = true; more; line++) {
        line += strspn(line, padding);
        const size_t length = span(line, stops);
        size_t end = length;
        while (end > 0 && strchr(padding, line[end - 1]) != NULL) {
            end--;
        }
        add_column(heading, line, end);
        named = end > 0 ? heading->count : named;
        line += length;
        more = *line != '\0';
    }
    heading->count = named;
    settle_w(heading);
}

static bool has_baselines(const gfold_heading *heading) {
    return has(heading, GFOLD_QUANTITY_U) && has(heading, GFOLD_QUANTITY_V);
}

static bool has_values(const gfold_heading *heading) {
    return (has(heading, GFOLD_QUANTITY_RE) && has(heading, GFOLD_QUANTITY_IM)) ||
           (has(heading, GFOLD_QUANTITY_AMPLITUDE) && has(heading, GFOLD_QUANTITY_PHASE));
}

static bool has_weights(const gfold_heading *heading) {
    bool found = has(heading, GFOLD_QUANTITY_WEIGHT);
    for (gfold_quantity noise = GFOLD_QUANTITY_SIGMA; noise <= GFOLD_QUANTITY_VARIANCE; noise++) {
        found |= has(heading, noise);
    }
    return found;
}

gfold_heading_grade gfold_heading_judge(const gfold_heading *heading) {
    return (gfold_heading_grade)(has_baselines(heading) + (has_values(heading) && has_weights(heading)));
}

const char *gfold_heading_lack(const gfold_heading *heading) {
    if (!has_baselines(heading)) {
        return "u and v";
    }
    if (!has_values(heading)) {
        return "re and im, or amp and phase";
    }
    return has_weights(heading) ? NULL : "weight or sigma";
}
