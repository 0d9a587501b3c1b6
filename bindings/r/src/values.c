// R's values as the library's, and back.
#include "binding.h"
#include <jansson.h>
#include <math.h>

void keep_with(SEXP owner, SEXP value) {
    R_SetExternalPtrProtected(owner, Rf_cons(value, R_ExternalPtrProtected(owner)));
}

// The texts are UTF-8 already. The list starts with `skipped` missing ones.
static const char *const *list_texts(SEXP texts, R_xlen_t skipped, SEXP owner) {
    const R_xlen_t count = skipped + XLENGTH(texts);
    SEXP room = PROTECT(Rf_allocVector(RAWSXP, count * (R_xlen_t)sizeof(const char *)));
    keep_with(owner, room);
    UNPROTECT(1);
    const char **list = (const char **)RAW(room);
    for (R_xlen_t index = 0; index < count; index++) {
        SEXP text = index < skipped ? NA_STRING : STRING_ELT(texts, index - skipped);
        list[index] = text != NA_STRING ? CHAR(text) : NULL;
    }
    return list;
}

gfold_array describe_array(SEXP values, SEXP owner) {
    gfold_array array = {.size = sizeof array, .rank = 1, .shape = {(size_t)XLENGTH(values)}};
    keep_with(owner, values);
    if (TYPEOF(values) == STRSXP) {
        array.type = GFOLD_TEXT;
        array.data = list_texts(values, 0, owner);
        array.strides[0] = sizeof(const char *);
    } else if (TYPEOF(values) == REALSXP) {
        array.type = GFOLD_FLOAT64;
        array.data = REAL_RO(values);
        array.strides[0] = sizeof(double);
    } else {
        array.type = GFOLD_INT32;
        array.data = INTEGER_RO(values);
        array.strides[0] = sizeof(int);
    }
    if (Rf_isFactor(values)) {
        SEXP levels = Rf_getAttrib(values, R_LevelsSymbol);
        array.levels = list_texts(levels, 1, owner); // R counts from 1
        array.level_count = 1 + (size_t)XLENGTH(levels);
    }
    if (Rf_isMatrix(values)) {
        SEXP names = Rf_GetColNames(Rf_getAttrib(values, R_DimNamesSymbol));
        array.rank = 2;
        array.shape[0] = (size_t)Rf_nrows(values);
        array.shape[1] = (size_t)Rf_ncols(values);
        array.strides[1] = array.strides[0] * Rf_nrows(values);
        array.labels[1] = names != R_NilValue ? list_texts(names, 0, owner) : NULL;
    }
    return array;
}

SEXP make_text(const char *text) {
    return text != NULL ? Rf_mkCharCE(text, CE_UTF8) : NA_STRING;
}

static SEXP make_column(const gfold_array *column) {
    const R_xlen_t rows = (R_xlen_t)column->shape[0];
    SEXP made = PROTECT(Rf_allocVector(column->type == GFOLD_TEXT ? STRSXP : REALSXP, rows));
    for (R_xlen_t row = 0; row < rows; row++) {
        if (column->type == GFOLD_TEXT) {
            SET_STRING_ELT(made, row, make_text(((const char *const *)column->data)[row]));
        } else {
            const double value = ((const double *)column->data)[row];
            REAL(made)[row] = isnan(value) ? NA_REAL : value;
        }
    }
    UNPROTECT(1);
    return made;
}

SEXP make_columns(const gfold_arrays *table) {
    const R_xlen_t count = (R_xlen_t)gfold_arrays_count(table);
    SEXP columns = PROTECT(Rf_allocVector(VECSXP, count));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, count));
    for (R_xlen_t index = 0; index < count; index++) {
        SET_VECTOR_ELT(columns, index, make_column(gfold_arrays_get(table, (size_t)index)));
        SET_STRING_ELT(names, index, make_text(gfold_arrays_name(table, (size_t)index)));
    }
    Rf_setAttrib(columns, R_NamesSymbol, names);
    UNPROTECT(2);
    return columns;
}

static SEXP from_json(json_t *value) { // NOLINT(misc-no-recursion): a summary is a few levels deep
    if (json_is_string(value)) {
        return Rf_ScalarString(make_text(json_string_value(value)));
    }
    if (json_is_number(value)) {
        return Rf_ScalarReal(json_number_value(value));
    }
    if (!json_is_array(value) && !json_is_object(value)) {
        return Rf_ScalarLogical(json_is_null(value) ? NA_LOGICAL : json_is_true(value));
    }
    const R_xlen_t count = (R_xlen_t)(json_array_size(value) + json_object_size(value));
    SEXP list = PROTECT(Rf_allocVector(VECSXP, count));
    SEXP names = PROTECT(json_is_object(value) ? Rf_allocVector(STRSXP, count) : R_NilValue);
    void *member = json_object_iter(value);
    for (R_xlen_t index = 0; index < count; index++) {
        if (member == NULL) {
            SET_VECTOR_ELT(list, index, from_json(json_array_get(value, (size_t)index)));
            continue;
        }
        SET_STRING_ELT(names, index, make_text(json_object_iter_key(member)));
        SET_VECTOR_ELT(list, index, from_json(json_object_iter_value(member)));
        member = json_object_iter_next(value, member);
    }
    Rf_setAttrib(list, R_NamesSymbol, names);
    UNPROTECT(2);
    return list;
}

SEXP parse_json(const char *text) {
    json_t *parsed = json_loads(text, 0, NULL);
    SEXP value = from_json(parsed);
    json_decref(parsed);
    return value;
}
