#include "io/tables/array_table.h"
#include "core/memory.h"
#include <gridfold/table.h>
#include <math.h>
#include <stdio.h>

enum {
    TILE_ROWS = 16
};

// Every whole number below this is exact as a double.
static const double EXACT_WHOLE = 9007199254740992.0;

static const char *or_empty(const char *text) {
    return text != NULL ? text : "";
}

static size_t columns_of(const gfold_array *array) {
    return array->rank == 2 ? array->shape[1] : 1;
}

static gfold_status refuse(const char *path, const gfold_arrays *arrays, size_t index, const char *cause) {
    const char *name = gfold_arrays_name(arrays, index);
    return *name != '\0' ? GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, array '%s': %s", path, name, cause)
                         : GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, array %zu: %s", path, index + 1, cause);
}

// False if an earlier array labels its rows otherwise.
static bool take_row_labels(gfold_array_table *table, const char *const *labels) {
    const char *const *earlier = table->row_labels.data;
    for (size_t row = 0; earlier != NULL && labels != earlier && row < table->rows; row++) {
        if (strcmp(or_empty(earlier[row]), or_empty(labels[row])) != 0) {
            return false;
        }
    }
    table->has_row_labels = true;
    table->row_labels = (gfold_array){
        .data = labels, .type = GFOLD_TEXT, .rank = 1, .shape = {table->rows}, .strides = {sizeof *labels}};
    return true;
}

static gfold_status measure(gfold_array_table *table, const char *path, const gfold_arrays *arrays) {
    for (size_t i = 0; i < gfold_arrays_count(arrays); i++) {
        const gfold_array *array = gfold_arrays_get(arrays, i);
        if (array->rank < 1 || array->rank > 2) {
            return refuse(path, arrays, i, "a table takes columns and matrices; give it a rank of 1 or 2");
        }
        if (gfold_array_is_complex(array)) {
            return refuse(path, arrays, i, "a table takes no complex numbers; give each part a column");
        }
        if (i > 0 && array->shape[0] != table->rows) {
            char cause[128];
            snprintf(cause, sizeof cause, "it has %zu rows, but the first has %zu; give them all one length",
                     array->shape[0], table->rows);
            return refuse(path, arrays, i, cause);
        }
        table->rows = array->shape[0];
        table->width += columns_of(array);
        if (table->rows > GFOLD_TABLE_MAX_ROWS || table->width >= GFOLD_TABLE_MAX_COLUMNS) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has more than %d rows or %d columns; split it", path,
                              GFOLD_TABLE_MAX_ROWS, GFOLD_TABLE_MAX_COLUMNS - 1);
        }
        if (array->labels[0] != NULL && !take_row_labels(table, array->labels[0])) {
            return refuse(path, arrays, i,
                          "its rows have other labels than an earlier array's; put them in one order");
        }
    }
    if (table->rows == 0 || table->width == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has %zu rows and %zu columns; give it at least one of each",
                          path, table->rows, table->width);
    }
    table->width += table->has_row_labels;
    return GFOLD_OK;
}

gfold_status gfold_array_table_init(gfold_array_table *table, const char *path, const gfold_arrays *arrays) {
    GFOLD_CHECK(measure(table, path, arrays));
    GFOLD_CHECK(GFOLD_NEW(table->columns, table->width));
    GFOLD_CHECK(GFOLD_NEW(table->tile, table->width * GFOLD_MIN(table->rows, TILE_ROWS)));
    gfold_array_column *column = table->columns;
    if (table->has_row_labels) {
        *column++ = (gfold_array_column){"", &table->row_labels, table->row_labels.data, true};
    }
    for (size_t i = 0; i < gfold_arrays_count(arrays); i++) {
        const gfold_array *array = gfold_arrays_get(arrays, i);
        for (size_t j = 0; j < columns_of(array); j++, column++) {
            *column = (gfold_array_column){gfold_arrays_name(arrays, i), array, gfold_array_element(array, j),
                                           gfold_array_is_text(array)};
            if (array->rank == 2) {
                column->name = array->labels[1] != NULL ? or_empty(array->labels[1][j]) : "";
            }
            table->has_names = table->has_names || *column->name != '\0';
        }
    }
    return GFOLD_OK;
}

void gfold_array_table_clear(gfold_array_table *table) {
    free(table->columns);
    free(table->tile);
}

static const char *element_at(const gfold_array_column *column, size_t row) {
    return column->top + (ptrdiff_t)row * column->array->strides[0];
}

// An identifier of 64 bits keeps every digit, and no whole number gets an exponent.
static const char *spell_number(gfold_element_type type, const char *element, char text[GFOLD_NUMBER_TEXT]) {
    double value = 0;
    gfold_elements_convert(type, element, 0, 1, &value, 1);
    if (type == GFOLD_BOOL) {
        return value != 0 ? "TRUE" : "FALSE";
    }
    if (!isfinite(value)) {
        return isnan(value) ? "" : value > 0 ? "Inf" : "-Inf";
    }
    uint64_t size = 0;
    if (type == GFOLD_INT64 || type == GFOLD_UINT64) {
        memcpy(&size, element, sizeof size);
        size = value < 0 ? 0 - size : size;
    } else if (value == floor(value) && fabs(value) < EXACT_WHOLE) {
        size = (uint64_t)fabs(value);
    } else {
        return gfold_format_real(value, text);
    }
    snprintf(text, GFOLD_NUMBER_TEXT, "%s%llu", value < 0 ? "-" : "", (unsigned long long)size);
    return text;
}

const char *gfold_array_table_text(const gfold_array_table *table, size_t row, size_t column,
                                   char scratch[GFOLD_NUMBER_TEXT]) {
    const gfold_array_column *source = &table->columns[column];
    return source->is_text ? or_empty(gfold_array_text(source->array, element_at(source, row)))
                           : spell_number(source->array->type, element_at(source, row), scratch);
}

const double *gfold_array_table_numbers(gfold_array_table *table, size_t row) {
    if (row < table->tile_first || row >= table->tile_first + table->tile_rows) {
        table->tile_first = row;
        table->tile_rows = GFOLD_MIN(table->rows - row, TILE_ROWS);
        for (size_t i = 0; i < table->width; i++) {
            const gfold_array_column *column = &table->columns[i];
            gfold_elements_convert(column->array->type, element_at(column, row), column->array->strides[0],
                                   table->tile_rows, table->tile + i, table->width);
        }
    }
    return table->tile + (row - table->tile_first) * table->width;
}
