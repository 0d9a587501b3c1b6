#include "io/tables/records.h"
#include "core/memory.h"
#include "io/files/csv_guard.h"
#include "io/files/memory_file.h"
#include "io/tables/table_cell.h"
#include "io/tables/table_format.h"
#include <csv.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <zlib.h>

enum {
    RAW_BYTES = 1 << 16,
    TEXT_BYTES = 4 * RAW_BYTES
};

struct gfold_records {
    const char *path;
    char encoding[64];
    // It reads one of these three.
    gzFile file;
    const gfold_memory_file *memory;
    gfold_array_table arrays;
    size_t position; // of the next byte in memory, or the next row of arrays

    iconv_t converter;
    struct csv_parser parser;
    bool has_converter;
    char separator;
    bool at_start, from_biom;

    char raw[RAW_BYTES], text[TEXT_BYTES + 1];
    size_t raw_length, next, length;
    bool undecodable; // what follows `text`
    size_t line;
    bool after_return; // the last byte parsed was a CR, so an LF ends no further line

    // For libcsv's callbacks.
    gfold_record *record;
    bool complete;
    gfold_status status;
};

void gfold_record_clear(gfold_record *record) {
    free(record->text);
    free(record->starts);
    *record = (gfold_record){0};
}

static gfold_status unreadable(const gfold_records *records) {
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot read %s: %s; give the path of a CSV file", records->path,
                      strerror(errno));
}

static gfold_status copy_raw(gfold_records *records) {
    const char *bytes = records->memory->bytes;
    const size_t count =
        GFOLD_MIN(records->memory->count - records->position, RAW_BYTES - records->raw_length);
    if (records->at_start && count >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s is compressed; unpack it before putting it in memory",
                          records->path);
    }
    memcpy(records->raw + records->raw_length, bytes + records->position, count);
    records->position += count;
    records->raw_length += count;
    return GFOLD_OK;
}

static gfold_status unpack_raw(gfold_records *records) {
    const int count = gzread(records->file, records->raw + records->raw_length,
                             (unsigned)(RAW_BYTES - records->raw_length));
    int error = Z_OK;
    gzerror(records->file, &error);
    if (error == Z_ERRNO) {
        return unreadable(records);
    }
    if (error != Z_OK || count < 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s is a gzip file that is damaged or cut short; copy or compress it again",
                          records->path);
    }
    records->raw_length += (size_t)count;
    return GFOLD_OK;
}

static bool is_all_read(const gfold_records *records) {
    return records->memory != NULL ? records->position == records->memory->count : gzeof(records->file);
}

static gfold_status read_raw(gfold_records *records) {
    GFOLD_CHECK(records->memory != NULL ? copy_raw(records) : unpack_raw(records));
    const bool first = records->at_start;
    records->at_start = false;
    return first ? gfold_refuse_other_formats(records->path, records->encoding, records->raw,
                                              records->raw_length)
                 : GFOLD_OK;
}

// Replaces `text` with the next stretch of the file. It is empty at the end.
static gfold_status decode(gfold_records *records) {
    records->next = records->length = 0;
    if (!records->undecodable) {
        GFOLD_CHECK(read_raw(records));
        char *in = records->raw;
        char *out = records->text;
        size_t room = TEXT_BYTES;
        const bool stopped = iconv(records->converter, &in, &records->raw_length, &out, &room) == (size_t)-1;
        records->undecodable = stopped && (errno == EILSEQ || (errno == EINVAL && is_all_read(records)));
        memmove(records->raw, in, records->raw_length);
        *out = '\0';
        records->length = strlen(records->text);
        records->undecodable = records->undecodable || records->length < TEXT_BYTES - room;
    }
    if (records->length == 0 && records->undecodable) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s, line %zu, is not %s text, or holds a NUL; save the table as CSV in UTF-8, or "
                          "name its encoding, as in "
                          "--encoding windows-1252 or --encoding UTF-16",
                          records->path, records->line, records->encoding);
    }
    return GFOLD_OK;
}

gfold_status gfold_records_rewind(gfold_records *records) {
    records->position = 0;
    if (gfold_records_arrays(records) != NULL) {
        return GFOLD_OK;
    }
    if (records->file != NULL && gzrewind(records->file) != 0) {
        return unreadable(records);
    }
    iconv(records->converter, NULL, NULL, NULL, NULL);
    csv_set_opts(&records->parser, 0);
    csv_fini(&records->parser, NULL, NULL, NULL);
    records->raw_length = 0;
    records->undecodable = records->after_return = false;
    records->line = 1;
    records->at_start = true;
    GFOLD_CHECK(decode(records));
    const char byte_order_mark[] = "\xEF\xBB\xBF";
    records->next = strncmp(records->text, byte_order_mark, 3) == 0 ? 3 : 0;
    return GFOLD_OK;
}

gfold_status gfold_records_open(const char *path, const gfold_table_options *options,
                                gfold_records **records) {
    GFOLD_CHECK(GFOLD_NEW(*records, 1));
    gfold_records *made = *records;
    made->path = path;
    snprintf(made->encoding, sizeof made->encoding, "%s", options->encoding);
    csv_init(&made->parser, 0);
    made->memory = gfold_memory_find(path);
    if (made->memory != NULL && made->memory->contents != NULL) {
        return gfold_array_table_init(&made->arrays, path, made->memory->contents);
    }
    made->converter = iconv_open("UTF-8", made->encoding);
    made->has_converter = (intptr_t)made->converter != -1;
    if (!made->has_converter) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "the encoding \"%s\" is unknown; `iconv -l` lists the names",
                          made->encoding);
    }
    if (made->memory != NULL) {
        GFOLD_CHECK(gfold_memory_check_written(made->memory));
    } else if ((made->file = gzopen(path, "rb")) == NULL) {
        return unreadable(made);
    }
    GFOLD_CHECK(gfold_records_rewind(made));
    made->separator = " ,;\t "[options->separator];
    if (options->separator == GFOLD_SEPARATOR_AUTO) {
        made->separator = gfold_likeliest_separator(made->text + made->next);
    }
    const char comment[] = "# Constructed from biom file";
    made->from_biom = strncmp(made->text + made->next, comment, strlen(comment)) == 0;
    csv_set_delim(&made->parser, (unsigned char)made->separator);
    return GFOLD_OK;
}

void gfold_records_close(gfold_records *records) {
    if (records == NULL) {
        return;
    }
    if (records->file != NULL) {
        gzclose(records->file);
    }
    if (records->has_converter) {
        iconv_close(records->converter);
    }
    csv_free(&records->parser);
    gfold_array_table_clear(&records->arrays);
    free(records);
}

gfold_array_table *gfold_records_arrays(gfold_records *records) {
    return records->arrays.columns != NULL ? &records->arrays : NULL;
}

char gfold_records_separator(const gfold_records *records) {
    return records->separator;
}

bool gfold_records_from_biom(const gfold_records *records) {
    return records->from_biom;
}

static gfold_status cell_too_long(const gfold_records *records) {
    return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                      "%s, line %zu, has a cell of more than %d bytes; check that each quote is closed",
                      records->path, records->record->line, GFOLD_TABLE_MAX_CELL);
}

// Copies a cell without the spaces round it, and returns its length. A no-break space, which comes unseen
// with text from a web page, becomes a plain one.
static size_t copy_trimmed(char *copy, const char *text, size_t length) {
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        copy[kept] = text[i];
        if (text[i] == '\xC2' && i + 1 < length && text[i + 1] == '\xA0') {
            copy[kept] = ' ';
            i++;
        }
        kept += kept > 0 || copy[0] != ' ';
    }
    while (kept > 0 && copy[kept - 1] == ' ') {
        kept--;
    }
    copy[kept] = '\0';
    return kept;
}

static gfold_status add_cell(gfold_records *records, const char *text, size_t length) {
    gfold_record *record = records->record;
    if (length > GFOLD_TABLE_MAX_CELL) {
        return cell_too_long(records);
    }
    if (record->count == GFOLD_TABLE_MAX_COLUMNS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, line %zu, has more than %d columns; split the table",
                          records->path, record->line, GFOLD_TABLE_MAX_COLUMNS);
    }
    GFOLD_CHECK(GFOLD_RESERVE(record->text, record->text_capacity, record->length + length + 1));
    GFOLD_CHECK(GFOLD_RESERVE(record->starts, record->start_capacity, record->count + 1));
    char *copy = record->text + record->length;
    length = copy_trimmed(copy, text, length);
    record->starts[record->count++] = record->length + (*copy == '\'' && gfold_csv_needs_guard(copy));
    record->length += length + 1;
    record->extent = length > 0 ? record->count : record->extent;
    return GFOLD_OK;
}

static void on_cell(void *text, size_t length, void *user) {
    gfold_records *records = user;
    if (records->status == GFOLD_OK) {
        records->status = add_cell(records, text, length);
    }
}

// QIIME's header starts with # too, but has several cells.
static bool is_comment(const gfold_records *records) {
    const char *first = gfold_record_cell(records->record, 0);
    return strncmp(first, "#q2:", strlen("#q2:")) == 0 ||
           (*first == '#' && records->record->count == 1 && records->separator == '\t' &&
            gfold_cell_parse(first).kind == GFOLD_CELL_TEXT);
}

static void on_record(int terminator, void *user) {
    (void)terminator;
    gfold_records *records = user;
    records->complete = records->record->extent > 0 && !is_comment(records);
    if (!records->complete) {
        records->record->count = records->record->extent = records->record->length = 0;
    }
}

// Gives the parser no more than one line, so that it finishes at most one record.
static gfold_status parse_line(gfold_records *records) {
    const char *start = records->text + records->next;
    size_t length = strcspn(start, "\r\n");
    const char end = start[length];
    if (records->record->count == 0 && records->parser.entry_pos == 0) {
        records->record->line = records->line;
    }
    records->line += end == '\r' || (end == '\n' && !(length == 0 && records->after_return));
    records->after_return = end == '\r';
    length += end != '\0';
    records->next += length;
    if (csv_parse(&records->parser, start, length, on_cell, on_record, records) != length) {
        return gfold_no_memory(length, 1);
    }
    GFOLD_CHECK(records->status);
    return records->parser.entry_pos > GFOLD_TABLE_MAX_CELL ? cell_too_long(records) : GFOLD_OK;
}

static gfold_status finish_file(gfold_records *records) {
    csv_set_opts(&records->parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&records->parser, on_cell, on_record, records) != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s, line %zu, opens a quote that is never closed; close it or remove it, and "
                          "check --separator",
                          records->path, records->record->line);
    }
    return records->status;
}

static gfold_status next_row(gfold_records *records, gfold_record *record) {
    const gfold_array_table *arrays = &records->arrays;
    if (records->position < arrays->rows) {
        GFOLD_CHECK(GFOLD_RESERVE(record->text, record->text_capacity, arrays->width * GFOLD_NUMBER_TEXT));
        record->arrays = arrays;
        record->line = ++records->position;
        record->count = record->extent = arrays->width;
    }
    return GFOLD_OK;
}

gfold_status gfold_records_next(gfold_records *records, gfold_record *record) {
    record->count = record->extent = record->length = 0;
    if (gfold_records_arrays(records) != NULL) {
        return next_row(records, record);
    }
    records->record = record;
    records->complete = false;
    while (!records->complete) {
        if (records->next == records->length) {
            GFOLD_CHECK(decode(records));
        }
        if (records->length == 0) {
            return finish_file(records);
        }
        GFOLD_CHECK(parse_line(records));
    }
    return GFOLD_OK;
}
