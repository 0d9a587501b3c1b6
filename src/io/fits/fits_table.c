#include "io/fits/fits_table.h"

#include "core/memory.h"
#include "io/fits/sky_frame.h"

#include <math.h>
#include <strings.h>

gfold_status gfold_fits_list_tables(fitsfile *file, const char *path, gfold_fits_tables *list) {
    int code = 0;
    int type = 0;
    for (int hdu = 2; fits_movabs_hdu(file, hdu, &type, &code) == 0; hdu++) {
        if (type == BINARY_TBL) {
            GFOLD_CHECK(GFOLD_RESERVE(list->tables, list->capacity, list->count + 1));
            gfold_fits_table *table = &list->tables[list->count++];
            const double version = gfold_fits_real(file, "EXTVER", 0, 1);
            *table =
                (gfold_fits_table){file, path, .hdu = hdu, .version = (int)fmin(fmax(version, 1), INT32_MAX)};
            gfold_fits_text(file, "EXTNAME", 0, table->name);
        }
    }
    fits_clear_errmsg();
    list->damaged = code != END_OF_FILE;
    return code == MEMORY_ALLOCATION ? gfold_fits_check(path, code) : GFOLD_OK;
}

gfold_fits_table *gfold_fits_latest_table(const gfold_fits_tables *list, const char *name) {
    gfold_fits_table *latest = NULL;
    for (size_t i = 0; i < list->count; i++) {
        gfold_fits_table *table = &list->tables[i];
        if (strcasecmp(table->name, name) == 0 && (latest == NULL || table->version > latest->version)) {
            latest = table;
        }
    }
    return latest;
}

gfold_status gfold_fits_enter_table(gfold_fits_table *table) {
    int code = 0;
    LONGLONG rows = 0;
    fits_movabs_hdu(table->file, table->hdu, NULL, &code);
    fits_get_num_rowsll(table->file, &rows, &code);
    GFOLD_CHECK(gfold_fits_check(table->path, code));
    GFOLD_CHECK(gfold_fits_check_length(table->file, table->path));
    // Rows of no width take no room, and could be any number.
    table->rows = rows <= table->file->Fptr->logfilesize ? (size_t)rows : 0;
    return GFOLD_OK;
}

typedef struct column_place {
    int number, type;
    size_t width;
} column_place;

// CFITSIO's own search matches patterns, which is slow for a call on each cell.
static column_place find_column(const gfold_fits_table *table, const char *name) {
    const FITSfile *file = table->file->Fptr;
    for (int i = 0; i < file->tfield; i++) {
        const tcolumn *column = &file->tableptr[i];
        if (strcasecmp(column->ttype, name) == 0) {
            return (column_place){i + 1, column->tdatatype, (size_t)GFOLD_MAX(column->trepeat, 0)};
        }
    }
    return (column_place){0};
}

size_t gfold_fits_column_width(const gfold_fits_table *table, const char *column) {
    return find_column(table, column).width;
}

gfold_status gfold_fits_read_cell(const gfold_fits_table *table, const char *column, size_t row, size_t count,
                                  double *values) {
    const column_place place = find_column(table, column);
    const bool is_number =
        place.type > 0 && place.type != TSTRING && place.type != TCOMPLEX && place.type != TDBLCOMPLEX;
    if (place.width < count || !is_number) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s: its %s table needs a column '%s' with %zu number%s in a row; export it again",
                          table->path, table->name, column, count, count == 1 ? "" : "s");
    }
    int code = 0;
    if (place.type != TBIT && place.type != TLOGICAL) {
        fits_read_col_dbl(table->file, place.number, (LONGLONG)row + 1, 1, (LONGLONG)count, 0, values, NULL,
                          &code);
        return gfold_fits_check(table->path, code);
    }
    for (size_t i = 0; i < count; i++) {
        char value = 0;
        char undefined = 0;
        fits_read_col(table->file, place.type, place.number, (LONGLONG)row + 1, (LONGLONG)i + 1, 1,
                      &undefined, &value, &(int){0}, &code);
        values[i] = value != 0;
    }
    return gfold_fits_check(table->path, code);
}

gfold_status gfold_fits_read_optional(const gfold_fits_table *table, const char *column, size_t row,
                                      size_t count, double *values) {
    return gfold_fits_column_width(table, column) > 0
               ? gfold_fits_read_cell(table, column, row, count, values)
               : GFOLD_OK;
}

gfold_status gfold_fits_read_name(const gfold_fits_table *table, const char *column, size_t row,
                                  char text[FLEN_VALUE]) {
    const column_place place = find_column(table, column);
    const size_t width = place.type == TSTRING ? GFOLD_MIN(place.width, FLEN_VALUE - 1) : 0;
    int code = 0;
    memset(text, 0, FLEN_VALUE);
    if (width > 0) {
        fits_read_col_byt(table->file, place.number, (LONGLONG)row + 1, 1, (LONGLONG)width, 0,
                          (unsigned char *)text, NULL, &code);
    }
    for (size_t end = strlen(text); end > 0 && text[end - 1] == ' '; end--) {
        text[end - 1] = '\0';
    }
    gfold_keep_printable(text);
    return gfold_fits_check(table->path, code);
}
