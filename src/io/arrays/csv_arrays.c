// A table as gfold_csv wrote it. Unlike the reader of surveys, this guesses nothing and leaves nothing out.
#include "core/memory.h"
#include "io/arrays/arrays.h"
#include "io/files/csv_guard.h"
#include "io/files/input.h"
#include "io/tables/names.h"

#include <csv.h>
#include <errno.h>
#include <gridfold/table.h>
#include <math.h>

enum {
    BLOCK_BYTES = 1 << 14
};

typedef union slot {
    double number;
    const char *text;
} slot;

typedef struct table_reader {
    const char *path;
    FILE *file;
    gfold_arrays *arrays;
    gfold_names headings;
    size_t rows;
    bool *is_text; // for each column
    slot *slots;   // a column after another; NULL while the rows are counted
    bool retyped;  // text turned up below numbers, which are to be read again as text

    size_t record, column; // of the next cell; the headings are record 0
    gfold_status status;
} table_reader;

// `text` is NULL for an empty cell without quotes.
static bool parse_number(const char *text, double *number) {
    if (text == NULL || strcmp(text, "NA") == 0) {
        *number = NAN;
        return true;
    }
    if (text[0] >= '0' && text[0] <= '9' && text[1] == '\0') {
        *number = text[0] - '0';
        return true;
    }
    return gfold_parse_real(text, number) && (isfinite(*number) || strcmp(text + (*text == '-'), "Inf") == 0);
}

static const char *without_guard(const char *text) {
    return text + (*text == '\'' && gfold_csv_needs_guard(text));
}

static gfold_status refuse(const table_reader *reader, const char *cause) {
    return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                      "%s, row %zu, %s; give a CSV table, a FITS image or an npz file as gridfold wrote it",
                      reader->path, reader->record + 1, cause);
}

static gfold_status store_cell(table_reader *reader, const char *text) {
    if (reader->record > reader->rows || reader->column >= reader->headings.count) {
        return refuse(reader, "changed while it was read");
    }
    slot *cell = &reader->slots[reader->column * reader->rows + reader->record - 1];
    bool *is_text = &reader->is_text[reader->column];
    if (!*is_text && parse_number(text, &cell->number)) {
        return GFOLD_OK;
    }
    reader->retyped = reader->retyped || (!*is_text && reader->record > 1);
    *is_text = true;
    cell->text = NULL;
    return text != NULL ? gfold_arrays_keep_text(reader->arrays, without_guard(text), &cell->text) : GFOLD_OK;
}

static gfold_status take_cell(table_reader *reader, const char *text, size_t length) {
    if (reader->slots != NULL) {
        return reader->record > 0 ? store_cell(reader, text) : GFOLD_OK;
    }
    if (text != NULL && strlen(text) != length) {
        return refuse(reader, "is not text");
    }
    if (reader->column == GFOLD_TABLE_MAX_COLUMNS) {
        return refuse(reader, "has too many cells");
    }
    return reader->record == 0 ? gfold_names_add(&reader->headings, text != NULL ? without_guard(text) : "")
                               : GFOLD_OK;
}

static void on_cell(void *text, size_t length, void *user) {
    table_reader *reader = user;
    if (reader->status == GFOLD_OK) {
        reader->status = take_cell(reader, text, length);
        reader->column++;
    }
}

static void on_record(int terminator, void *user) {
    (void)terminator;
    table_reader *reader = user;
    if (reader->status == GFOLD_OK && reader->column != reader->headings.count) {
        reader->status = refuse(reader, "does not have a cell for each heading");
    }
    reader->record++;
    reader->column = 0;
}

static gfold_status read_cells(table_reader *reader) {
    struct csv_parser parser;
    char block[BLOCK_BYTES];
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL | CSV_EMPTY_IS_NULL);
    rewind(reader->file);
    reader->record = 0;
    reader->retyped = false;
    bool parsed = true;
    for (size_t bytes = sizeof block; bytes == sizeof block && parsed && reader->status == GFOLD_OK;) {
        bytes = fread(block, 1, sizeof block, reader->file);
        parsed = csv_parse(&parser, block, bytes, on_cell, on_record, reader) == bytes;
        if (parser.entry_pos > GFOLD_TABLE_MAX_CELL) {
            reader->status = refuse(reader, "has a cell that is too long");
        }
    }
    const int cause = errno;
    parsed = parsed && csv_fini(&parser, on_cell, on_record, reader) == 0;
    const bool misquoted = csv_error(&parser) == CSV_EPARSE;
    csv_free(&parser);
    if (ferror(reader->file)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot read %s: %s; check the path", reader->path,
                          strerror(cause));
    }
    if (parsed || reader->status != GFOLD_OK) {
        return reader->status;
    }
    return misquoted ? refuse(reader, "has a stray quote") : gfold_no_memory(GFOLD_TABLE_MAX_CELL, 1);
}

static bool is_headed(const table_reader *reader, size_t column, const char *heading) {
    return column < reader->headings.count &&
           strcmp(gfold_names_get(&reader->headings, column), heading) == 0;
}

// Sites and species may be named by numbers. A table of associations names two species in each row.
static void mark_names(table_reader *reader) {
    reader->is_text[0] = is_headed(reader, 0, "site") || is_headed(reader, 0, "species");
    if (is_headed(reader, 0, "species") && is_headed(reader, 1, "other") &&
        is_headed(reader, 2, "correlation")) {
        reader->is_text[1] = true;
    }
}

static gfold_status read_columns(table_reader *reader) {
    void *slots = NULL;
    GFOLD_CHECK(read_cells(reader));
    const size_t columns = reader->headings.count;
    if (columns == 0) {
        return refuse(reader, "is missing");
    }
    reader->rows = reader->record - 1;
    GFOLD_CHECK(GFOLD_NEW(reader->is_text, columns));
    GFOLD_CHECK(
        gfold_arrays_allocate(reader->arrays, gfold_product(reader->rows, columns), sizeof(slot), &slots));
    reader->slots = slots;
    mark_names(reader);
    do {
        GFOLD_CHECK(read_cells(reader));
    } while (reader->retyped);
    return reader->record == reader->rows + 1 ? GFOLD_OK : refuse(reader, "changed while it was read");
}

gfold_status gfold_csv_to_arrays(const char *path, gfold_arrays *arrays) {
    gfold_status status = GFOLD_OK;
    table_reader reader = {.path = path, .arrays = arrays};
    GFOLD_CHECK(gfold_file_open(path, &reader.file));
    GFOLD_TRY(read_columns(&reader));
    for (size_t i = 0; i < reader.headings.count; i++) {
        const gfold_array column = {.data = reader.slots + i * reader.rows,
                                    .type = reader.is_text[i] ? GFOLD_TEXT : GFOLD_FLOAT64,
                                    .rank = 1,
                                    .shape = {reader.rows},
                                    .strides = {sizeof(slot)}};
        GFOLD_TRY(gfold_arrays_add_read(arrays, path, gfold_names_get(&reader.headings, i), column));
    }
done:
    fclose(reader.file);
    free(reader.is_text);
    gfold_names_clear(&reader.headings);
    return status;
}
