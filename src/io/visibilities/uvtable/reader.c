// Text tables: u v Re Im weight, or whatever columns a heading names, as in the EHT's CSV files.
#include "core/memory.h"
#include "io/tables/table_layout.h"
#include "io/visibilities/uvtable/origin_columns.h"
#include "io/visibilities/uvtable/preamble.h"

#include <math.h>

enum {
    ROWS_TO_JUDGE_PHASES = 20
};

typedef struct text_reader {
    const gfold_observation_options *options;
    gfold_lines lines; // at the next row
    gfold_preamble preamble;
    gfold_column_layout *layout;
    gfold_origin_columns origin_columns;
    char decimal;                             // the mark that numbers have used so far
    uint64_t unused_columns, numeric_columns; // a bit for each; numeric as the first row has them
} text_reader;

// The columns that an image does not need still tell a row of totals from a visibility.
static void note_unused_columns(text_reader *reader) {
    const gfold_column_layout *layout = reader->layout;
    const int count = GFOLD_MIN(gfold_lines_preview(&reader->lines, layout->columns), layout->columns);
    for (int i = 0; i < count; i++) {
        double value = NAN;
        const bool is_number = gfold_parse_field(reader->lines.fields[i], &value) && isfinite(value);
        reader->unused_columns |= (uint64_t)1 << i;
        reader->numeric_columns |= (uint64_t)is_number << i;
    }
    for (int quantity = 0; quantity < GFOLD_QUANTITIES; quantity++) {
        if (layout->place[quantity] >= 0 && quantity != GFOLD_QUANTITY_W) {
            reader->unused_columns &= ~((uint64_t)1 << layout->place[quantity]);
        }
    }
}

// Each row's own frequency serves baselines in metres where no wavelength is given for the whole file.
static void describe_baselines(text_reader *reader, gfold_visibility_header *header) {
    const gfold_visibility_notes *notes = &reader->preamble.notes;
    gfold_column_layout *layout = reader->layout;
    gfold_unit unit =
        layout->unit[GFOLD_QUANTITY_U].size > 0 ? layout->unit[GFOLD_QUANTITY_U] : notes->baselines;
    if (notes->frequency > 0 || reader->options->wavelength > 0 ||
        reader->options->uv_units != GFOLD_UV_AUTO) {
        layout->place[GFOLD_QUANTITY_FREQUENCY] = -1;
    }
    if (layout->place[GFOLD_QUANTITY_FREQUENCY] >= 0) {
        unit = (gfold_unit){GFOLD_IN_WAVELENGTHS, 1, unit.name};
    }
    if (unit.size > 0) {
        header->units = unit.dimension == GFOLD_IN_METRES ? GFOLD_UV_METRES : GFOLD_UV_LAMBDA;
        header->unit_multiple = unit.size;
        header->unit_name = unit.name;
    }
    header->has_w = layout->place[GFOLD_QUANTITY_W] >= 0;
}

static gfold_status open_text(const char *path, const gfold_observation_options *options,
                              gfold_visibility_header *header, void **opened) {
    text_reader *reader = NULL;
    GFOLD_CHECK(GFOLD_NEW(reader, 1));
    *opened = reader;
    reader->options = options;
    reader->layout = &reader->preamble.layout;
    const gfold_visibility_notes *notes = &reader->preamble.notes;
    GFOLD_CHECK(gfold_lines_open(path, &reader->lines));
    GFOLD_CHECK(gfold_preamble_read(&reader->lines, options->columns, &reader->preamble));
    *header = (gfold_visibility_header){
        .format = "text", .channels = 1, .casa_sign = true, .is_text = true, .start_mjd = notes->start_mjd};
    memcpy(header->object, notes->object, sizeof header->object);
    describe_baselines(reader, header);
    note_unused_columns(reader);
    if (notes->frequency > 0) {
        GFOLD_CHECK(GFOLD_NEW(header->frequency, 1));
        header->frequency[0] = notes->frequency;
    }
    return GFOLD_OK;
}

static gfold_status read_field(text_reader *reader, int column, double *value) {
    char *field = reader->lines.fields[column];
    if (!gfold_parse_field(field, value)) {
        return GFOLD_FAIL_AT_LINE(
            &reader->lines,
            "column %d is not a plain number, such as -1234.5; correct it, or start the line with #",
            column + 1);
    }
    const char *mark = strpbrk(field, ".,");
    if (mark != NULL && reader->decimal != '\0' && reader->decimal != *mark) {
        return GFOLD_FAIL_AT_LINE(
            &reader->lines,
            "'%s' has a '%c' where earlier numbers have a '%c'; save the table with decimal points "
            "and no thousands separators",
            field, *mark, reader->decimal);
    }
    if (mark != NULL) {
        reader->decimal = *mark;
    }
    return GFOLD_OK;
}

// Any number but 0 flags a sample, as does the True of pandas and R.
static gfold_status read_flag(text_reader *reader, int column, double *value) {
    char *field = reader->lines.fields[column];
    gfold_lower_ascii(field);
    *value = strcmp(field, "true") == 0;
    return *value == 1 || strcmp(field, "false") == 0 ? GFOLD_OK : read_field(reader, column, value);
}

// No baseline is called "mean", though a site may be.
static bool names_a_summary(const char *label) {
    char word[16];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(label, ":"), label);
    return gfold_names_a_total(word) || strcmp(word, "sum") == 0 || strcmp(word, "mean") == 0 ||
           strcmp(word, "average") == 0;
}

static gfold_status check_unused_columns(text_reader *reader) {
    for (int i = 0; i < reader->layout->columns; i++) {
        char *field = reader->lines.fields[i];
        double value = 0;
        if ((reader->unused_columns >> i & 1U) == 0 || strchr("0123456789+-.", field[0]) != NULL) {
            continue;
        }
        gfold_lower_ascii(field);
        if (names_a_summary(field) ||
            ((reader->numeric_columns >> i & 1U) && !gfold_parse_field(field, &value))) {
            return GFOLD_FAIL_AT_LINE(
                &reader->lines,
                "the word in column %d makes it a row of totals or a note, not a visibility; "
                "remove the line, or start it with #",
                i + 1);
        }
    }
    return GFOLD_OK;
}

static gfold_status read_row(text_reader *reader, int count, double values[GFOLD_QUANTITIES]) {
    const int *place = reader->layout->place;
    if (count != reader->layout->columns) {
        return GFOLD_FAIL_AT_LINE(
            &reader->lines, "it has %d columns where %d are expected; %s", count, reader->layout->columns,
            reader->options->columns[0] != '\0'
                ? "--columns must name them all, with - for one to pass over"
                : "a table is u v Re Im weight, unless a heading or --columns names its columns");
    }
    GFOLD_CHECK(check_unused_columns(reader));
    for (int quantity = 0; quantity < GFOLD_QUANTITIES; quantity++) {
        double *value = &values[quantity];
        if (place[quantity] < 0) {
            *value = 0;
        } else if (quantity == GFOLD_QUANTITY_W) {
            *value = gfold_parse_field(reader->lines.fields[place[quantity]], value) ? *value : NAN;
        } else {
            GFOLD_CHECK(
                (quantity == GFOLD_QUANTITY_FLAG ? read_flag : read_field)(reader, place[quantity], value));
        }
    }
    return GFOLD_OK;
}

// Reads the next row, past comments and blank lines. `line` is its number, or 0 at the end of the file.
// `batch` may be NULL; if it has origins, the row's become those of its next sample.
static gfold_status next_row(text_reader *reader, const gfold_visibility_batch *batch,
                             double values[GFOLD_QUANTITIES], size_t *line) {
    gfold_lines *lines = &reader->lines;
    for (*line = 0; *line == 0 && lines->line != NULL;) {
        if (lines->line[strspn(lines->line, " \t")] == '#') {
            GFOLD_CHECK(
                gfold_preamble_check_comment(&reader->preamble, lines, reader->options->columns[0] != '\0'));
        }
        const int count = gfold_lines_split(lines, reader->layout->columns);
        // Before the row's words are put in small letters.
        if (batch != NULL && batch->origins != NULL && count == reader->layout->columns) {
            GFOLD_CHECK(gfold_origin_columns_read(&reader->origin_columns, lines->fields, batch->count,
                                                  batch->origins));
        }
        if (count > 0) {
            GFOLD_CHECK(read_row(reader, count, values));
            *line = lines->number;
        }
        GFOLD_CHECK(gfold_lines_next(lines));
    }
    return GFOLD_OK;
}

// Degrees that all lie within one turn of radians are a point source at the centre, or are radians.
static gfold_status warn_of_phases(text_reader *reader, const gfold_observer *observer) {
    const double turn = 6.284;
    double largest = 0;
    size_t rows = 0;
    for (size_t line = 1; line > 0 && largest <= turn; rows += line > 0) {
        double values[GFOLD_QUANTITIES] = {0};
        GFOLD_CHECK(next_row(reader, NULL, values, &line));
        largest = fmax(largest, fabs(values[GFOLD_QUANTITY_PHASE]));
    }
    if (rows >= ROWS_TO_JUDGE_PHASES && largest > 0 && largest <= turn) {
        gfold_warn(
            observer, "assumed-unit",
            "%s: its phases have no unit and are taken as degrees, but none is beyond %.3g, as if they "
            "were radians; write phase[rad] or phase[deg], in the heading or in --columns",
            reader->lines.path, largest);
    }
    return GFOLD_OK;
}

static gfold_status warn_of_text(void *opened, const gfold_observer *observer) {
    text_reader *reader = opened;
    const gfold_column_layout *layout = reader->layout;
    gfold_preamble_warn(&reader->preamble, reader->lines.path, reader->options, observer);
    const bool assumes_degrees =
        layout->place[GFOLD_QUANTITY_PHASE] >= 0 && layout->unit[GFOLD_QUANTITY_PHASE].size == 0;
    return assumes_degrees ? warn_of_phases(reader, observer) : GFOLD_OK;
}

static gfold_status start_origins(void *opened, const gfold_visibility_header *header,
                                  gfold_origins *origins) {
    text_reader *reader = opened;
    reader->origin_columns = gfold_origin_columns_find(&reader->preamble.heading, header->start_mjd, origins);
    return GFOLD_OK;
}

static gfold_status read_text(void *opened, gfold_visibility_batch *batch) {
    text_reader *reader = opened;
    while (batch->count < GFOLD_BATCH_SAMPLES) {
        double values[GFOLD_QUANTITIES];
        size_t line = 0;
        GFOLD_CHECK(next_row(reader, batch, values, &line));
        if (line == 0) {
            break;
        }
        const gfold_table_row row = gfold_layout_convert(reader->layout, values);
        const size_t i = batch->count++;
        batch->u[i] = row.u;
        batch->v[i] = row.v;
        batch->w[i] = row.w;
        batch->re[i] = row.re;
        batch->im[i] = row.im;
        batch->weight[i] = row.weight;
        batch->channel[i] = 0;
        batch->row[i] = line;
    }
    return GFOLD_OK;
}

static void close_text(void *opened) {
    text_reader *reader = opened;
    if (reader != NULL) {
        gfold_lines_close(&reader->lines);
        free(reader);
    }
}

const gfold_visibility_format gfold_text_visibilities = {open_text, warn_of_text, start_origins,
                                                         read_text, close_text,   NULL};
