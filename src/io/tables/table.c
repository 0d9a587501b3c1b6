#include "io/tables/table.h"
#include "core/memory.h"
#include "core/progress.h"
#include "io/tables/table_cell.h"
#include <math.h>
#include <stdio.h>

typedef struct gfold_table_factor {
    bool is_text;
    bool is_stated; // by the options, the model or its array, and not just voted for
    gfold_names levels;
    const char **list;
    gfold_spread spread; // if it is not text
} table_factor;

static const gfold_option options_rows[] = {
    {GFOLD_OPTION(CHOICE, "header", gfold_table_options, header), .initial = "auto", .choices = "auto|yes|no",
     .help = "whether the tables name their columns"},
    {GFOLD_OPTION(TEXT, "site-column", gfold_table_options, site_column), .initial = "auto",
     .choices = "NAME", .help = "the column that names the sites, or none"},
    {GFOLD_OPTION(FLAG, "species-in-rows", gfold_table_options, species_in_rows),
     .help = "the species table has a row for each species and a column for each site"},
    {GFOLD_OPTION(TEXT, "long", gfold_table_options, long_columns), .choices = "SITE,SPECIES[,VALUE]",
     .help = "the species table has a row for each record, in these columns; an absent pair is 0"},
    {GFOLD_OPTION(TEXT, "species-columns", gfold_table_options, species_columns), .choices = "LIST",
     .help = "the species among their table's columns: names, FIRST:LAST and patterns with *"},
    {GFOLD_OPTION(TEXT, "env-columns", gfold_table_options, env_columns), .choices = "LIST",
     .help = "the same for the environment"},
    {GFOLD_OPTION(TEXT, "coord-columns", gfold_table_options, coord_columns), .choices = "LIST",
     .help = "the same for the coordinates"},
    {GFOLD_OPTION(TEXT, "na", gfold_table_options, na), .choices = "A,B",
     .help = "more spellings of a missing value, such as -9999; none takes such codes for numbers"},
    {GFOLD_OPTION(TEXT, "text-columns", gfold_table_options, text_columns), .choices = "A,B",
     .help = "columns that are factors although they look like numbers"},
    {GFOLD_OPTION(CHOICE, "separator", gfold_table_options, separator), .initial = "auto",
     .choices = "auto|comma|semicolon|tab|space", .help = "what stands between cells"},
    {GFOLD_OPTION(CHOICE, "decimal", gfold_table_options, decimal), .initial = "auto",
     .choices = "auto|point|comma", .help = "the decimal mark"},
    {GFOLD_OPTION(TEXT, "encoding", gfold_table_options, encoding), .initial = "UTF-8", .choices = "NAME",
     .help = "of the text, such as windows-1252 or UTF-16"},
};

const gfold_option_table *gfold_table_option_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_table_options, options_rows);
    return &table;
}

void gfold_table_options_init(gfold_table_options *options, size_t size) {
    gfold_options_init(gfold_table_option_table(), options, size);
}

static gfold_status refuse_cell(const gfold_table *table, size_t variable, const char *text,
                                const char *cause) {
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, %s %zu, column \"%s\": \"%.60s\" %s", table->path, table->unit,
                      table->record.line, gfold_names_get(&table->variables, variable), text, cause);
}

static gfold_status add_name(const gfold_table *table, gfold_names *names, const char *name) {
    if (strlen(name) > GFOLD_TABLE_MAX_NAME) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s, %s %zu, has a name of more than %d bytes, \"%.40s...\"; shorten it",
                          table->path, table->unit, table->record.line, GFOLD_TABLE_MAX_NAME, name);
    }
    return gfold_names_add(names, name);
}

static gfold_status name_variables(gfold_table *table, const gfold_table_request *request) {
    for (size_t column = 0; column < table->layout.width; column++) {
        const char *name = gfold_names_get(&table->layout.names, column);
        uint8_t *field = &table->layout.fields[column];
        char numbered[GFOLD_NUMBER_TEXT];
        if (!gfold_field_is_variable(*field)) {
            continue;
        }
        if (*name == '\0') {
            snprintf(numbered, sizeof numbered, "V%zu", table->variables.count + 1);
            *field = (uint8_t)gfold_stated_field(request, numbered, (gfold_field)*field);
        }
        GFOLD_CHECK(gfold_names_add(&table->variables, *name != '\0' ? name : numbered));
    }
    if (table->variables.count == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no columns beside its sites; separate them with commas, semicolons or "
                          "tabs, and check --separator and any choice of columns",
                          table->path);
    }
    if (table->variables.repeat != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has two columns named \"%s\"; rename one, and keep the header to one row",
                          table->path, gfold_names_get(&table->variables, table->variables.repeat));
    }
    table->frame = (gfold_frame){.size = sizeof(gfold_frame), .columns = table->variables.count};
    return GFOLD_NEW(table->factors, table->variables.count);
}

gfold_status gfold_table_rewind(gfold_table *table) {
    GFOLD_CHECK(gfold_records_rewind(table->records));
    for (size_t i = 0; i < table->layout.skipped; i++) {
        GFOLD_CHECK(gfold_records_next(table->records, &table->record));
    }
    return GFOLD_OK;
}

// A pivot table ends with a row that is no site. Both readings pass over it.
static bool is_row_of_totals(const gfold_table *table) {
    const size_t site = table->layout.site;
    return site != SIZE_MAX && gfold_names_a_total(gfold_record_cell(&table->record, site));
}

// ---- The first reading

static gfold_status check_mark(gfold_table *table, size_t variable, const char *text, gfold_cell cell) {
    if (table->mark == '\0') {
        table->mark = cell.mark;
        table->mark_line = table->record.line;
    }
    table->mark_is_certain = table->mark_is_certain || !cell.may_be_grouped;
    return cell.mark == table->mark
               ? GFOLD_OK
               : refuse_cell(table, variable, text,
                             table->mark == '.' ? "has a comma, but the decimal mark is a point; use one "
                                                  "mark, and none for thousands"
                                                : "has a point, but the decimal mark is a comma; use one "
                                                  "mark, and none for thousands");
}

static gfold_status scan_level(gfold_table *table, size_t variable, const char *text, bool is_missing) {
    table->factors[variable].is_text = true;
    gfold_names *levels = &table->factors[variable].levels;
    return !is_missing && gfold_names_find(levels, text) == SIZE_MAX ? add_name(table, levels, text)
                                                                     : GFOLD_OK;
}

static gfold_status scan_cell(gfold_table *table, uint8_t *field, size_t variable, const char *text) {
    const gfold_cell cell = gfold_missing_parse(&table->layout.missing, text);
    if (*field == GFOLD_FIELD_UNKNOWN && cell.kind != GFOLD_CELL_MISSING) {
        *field = cell.kind == GFOLD_CELL_TEXT ? GFOLD_FIELD_TEXT : GFOLD_FIELD_NUMBER;
    }
    if (*field != GFOLD_FIELD_TEXT) {
        if (cell.kind == GFOLD_CELL_TEXT) {
            return refuse_cell(table, variable, text,
                               "is not a finite number; correct it or write NA, declare it in --na, remove "
                               "any row of units or notes, or name a factor in --text-columns");
        }
        if (cell.kind == GFOLD_CELL_NUMBER) {
            gfold_spread_add(&table->factors[variable].spread, cell.value, table->record.line);
        }
        return cell.mark != '\0' ? check_mark(table, variable, text, cell) : GFOLD_OK;
    }
    return scan_level(table, variable, text, cell.kind == GFOLD_CELL_MISSING);
}

static gfold_status scan_record(gfold_table *table) {
    const gfold_record *record = &table->record;
    size_t variable = 0;
    for (size_t column = 0; column < GFOLD_MAX(table->layout.width, record->extent); column++) {
        const char *text = gfold_record_text(record, column);
        const bool blank = column >= table->layout.width || table->layout.fields[column] == GFOLD_FIELD_BLANK;
        if (blank ? *text != '\0' : column >= record->count) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s, %s %zu, has %zu cells that do not match the table's %zu columns; remove "
                              "any notes, give each "
                              "row a cell for each column, and quote text that holds the separator",
                              table->path, table->unit, record->line, record->count, table->layout.width);
        }
        if (!blank && table->layout.fields[column] == GFOLD_FIELD_SITE) {
            GFOLD_CHECK(add_name(table, &table->sites, text));
        } else if (!blank && gfold_field_is_variable(table->layout.fields[column])) {
            GFOLD_CHECK(scan_cell(table, &table->layout.fields[column], variable++, text));
        }
    }
    return GFOLD_OK;
}

// Whether a cell of arrays is a number or missing as it stands, with no need to spell it and parse it.
static bool is_plain_number(const gfold_table *table, size_t column, double value) {
    return table->layout.fields[column] == GFOLD_FIELD_NUMBER && !table->arrays->columns[column].is_text &&
           !isinf(value);
}

static double unless_declared(const gfold_missing *missing, double value) {
    return isnan(value) || (missing->spellings.count > 0 && gfold_missing_has_number(missing, value)) ? NAN
                                                                                                      : value;
}

// An option may make numbers a factor, but nothing makes text a number.
static gfold_status scan_array_cell(gfold_table *table, size_t column, size_t variable) {
    const gfold_missing *missing = &table->layout.missing;
    const char *text = gfold_record_cell(&table->record, column);
    const bool is_text = table->arrays->columns[column].is_text;
    const bool is_missing = is_text ? *text == '\0' || gfold_missing_has_text(missing, text)
                                    : gfold_missing_parse(missing, text).kind == GFOLD_CELL_MISSING;
    if (table->layout.fields[column] == GFOLD_FIELD_TEXT) {
        return scan_level(table, variable, text, is_missing);
    }
    return is_missing
               ? GFOLD_OK
               : refuse_cell(table, variable, text,
                             is_text ? "is text or a factor's level; convert the column to numbers"
                                     : "is not a finite number; correct it, or make it NaN if it is missing");
}

static gfold_status scan_array_row(gfold_table *table) {
    const double *numbers = gfold_array_table_numbers(table->arrays, table->record.line - 1);
    for (size_t column = 0, variable = 0; column < table->layout.width; column++) {
        if (is_plain_number(table, column, numbers[column])) {
            const double value = unless_declared(&table->layout.missing, numbers[column]);
            if (!isnan(value)) {
                gfold_spread_add(&table->factors[variable].spread, value, table->record.line);
            }
            variable++;
        } else if (table->layout.fields[column] == GFOLD_FIELD_SITE) {
            GFOLD_CHECK(add_name(table, &table->sites, gfold_record_cell(&table->record, column)));
        } else if (gfold_field_is_variable(table->layout.fields[column])) {
            GFOLD_CHECK(scan_array_cell(table, column, variable++));
        }
    }
    return GFOLD_OK;
}

// It may be a row of totals, or lie under a merged cell.
static void warn_of_unnamed_site(const gfold_table *table, const gfold_observer *observer) {
    if (table->layout.site != SIZE_MAX && *gfold_record_cell(&table->record, table->layout.site) == '\0' &&
        gfold_names_find(&table->sites, "") == SIZE_MAX) {
        gfold_warn(observer, "unnamed-row",
                   "%s, %s %zu, is a row without a name; name every row, and remove any totals", table->path,
                   table->unit, table->record.line);
    }
}

static gfold_status scan(gfold_table *table, const gfold_observer *observer) {
    const size_t report_rows = gfold_divide_up(GFOLD_REPORT_CELLS, table->layout.width);
    for (;;) {
        GFOLD_CHECK(gfold_records_next(table->records, &table->record));
        if (table->record.count == 0) {
            break;
        }
        if (is_row_of_totals(table)) {
            gfold_warn(
                observer, "row-left-out",
                "%s, %s %zu, is named like a row of totals, so it is left out; rename it if it is not one",
                table->path, table->unit, table->record.line);
            continue;
        }
        warn_of_unnamed_site(table, observer);
        if (++table->frame.rows > GFOLD_TABLE_MAX_ROWS) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has more than %d rows; split it", table->path,
                              GFOLD_TABLE_MAX_ROWS);
        }
        GFOLD_CHECK(table->arrays != NULL ? scan_array_row(table) : scan_record(table));
        if (table->frame.rows % report_rows == 0) {
            GFOLD_CHECK(gfold_report(
                observer, (gfold_progress){
                              .unit = "row", .done = (int64_t)table->frame.rows, .total = 0, .loss = NAN}));
        }
    }
    if (table->frame.rows == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has no rows but totals; export the whole table",
                          table->path);
    }
    // Where semicolons separate cells, a point may separate thousands; elsewhere a comma may.
    const char grouping = gfold_records_separator(table->records) == ';' ? '.' : ',';
    if (table->mark == grouping && !table->mark_is_certain) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s, %s %zu: in numbers like 1%c234 the mark could be decimal or separate thousands; pass "
            "--decimal %s, or save the table without thousands separators",
            table->path, table->unit, table->mark_line, grouping, grouping == '.' ? "point" : "comma");
    }
    return GFOLD_OK;
}

// Puts the levels that occur into the order that the array gives them.
static gfold_status order_levels(const gfold_array *array, gfold_names *levels) {
    gfold_status status = GFOLD_OK;
    gfold_names ordered = {0};
    for (size_t i = 0; status == GFOLD_OK && i < array->level_count; i++) {
        if (array->levels[i] != NULL && gfold_names_find(levels, array->levels[i]) != SIZE_MAX) {
            status = gfold_names_include(&ordered, array->levels[i], NULL);
        }
    }
    gfold_names_clear(levels);
    *levels = ordered;
    return status;
}

static gfold_status take_stated_factors(gfold_table *table) {
    GFOLD_CHECK(GFOLD_NEW(table->keeps_order, table->variables.count));
    table->frame.keeps_order = table->keeps_order;
    for (size_t column = 0, variable = 0; column < table->layout.width; column++) {
        const gfold_array *array = table->arrays->columns[column].array;
        if (table->layout.fields[column] == GFOLD_FIELD_TEXT) {
            table->factors[variable].is_stated = true;
            table->keeps_order[variable] = array->levels != NULL;
            GFOLD_CHECK(array->levels != NULL ? order_levels(array, &table->factors[variable].levels)
                                              : GFOLD_OK);
        }
        variable += gfold_field_is_variable(table->layout.fields[column]);
    }
    return GFOLD_OK;
}

static gfold_status describe(gfold_table *table, const gfold_table_request *request) {
    GFOLD_CHECK(GFOLD_NEW(table->descriptions, table->variables.count));
    for (size_t i = 0; i < table->variables.count; i++) {
        table_factor *factor = &table->factors[i];
        table->descriptions[i].name = gfold_names_get(&table->variables, i);
        if (factor->is_text) {
            factor->is_stated =
                factor->is_stated || gfold_stated_field(request, table->descriptions[i].name,
                                                        GFOLD_FIELD_UNKNOWN) == GFOLD_FIELD_TEXT;
            GFOLD_CHECK(gfold_names_list(&factor->levels, &factor->list));
            table->descriptions[i].levels = factor->list;
            table->descriptions[i].level_count = factor->levels.count;
        }
    }
    table->frame.variables = table->descriptions;
    return GFOLD_OK;
}

gfold_status gfold_table_peek(const gfold_table_request *request, gfold_table **table) {
    const gfold_table_options *options = request->options;
    GFOLD_CHECK(GFOLD_NEW(*table, 1));
    gfold_table *made = *table;
    made->mark = "\0.,"[options->decimal];
    made->mark_is_certain = options->decimal != GFOLD_DECIMAL_AUTO;
    GFOLD_CHECK(gfold_copy_text(request->path, &made->path));
    GFOLD_CHECK(gfold_records_open(made->path, options, &made->records));
    made->arrays = gfold_records_arrays(made->records);
    made->unit = made->arrays != NULL ? "row" : "line";
    GFOLD_CHECK(gfold_layout_find(made->records, request, &made->layout));
    return gfold_table_rewind(made);
}

gfold_status gfold_table_open(const gfold_table_request *request, gfold_table **table) {
    GFOLD_CHECK(gfold_table_peek(request, table));
    gfold_table *made = *table;
    GFOLD_CHECK(name_variables(made, request));
    GFOLD_CHECK(scan(made, request->observer));
    GFOLD_CHECK(made->arrays != NULL ? take_stated_factors(made) : GFOLD_OK);
    GFOLD_CHECK(describe(made, request));
    return gfold_table_rewind(made);
}

void gfold_table_close(gfold_table *table) {
    if (table == NULL) {
        return;
    }
    for (size_t i = 0; table->factors != NULL && i < table->variables.count; i++) {
        if (table->factors[i].is_text) {
            gfold_names_clear(&table->factors[i].levels);
            free(table->factors[i].list);
        }
    }
    free(table->factors);
    free(table->descriptions);
    free(table->keeps_order);
    gfold_records_close(table->records);
    gfold_record_clear(&table->record);
    gfold_layout_clear(&table->layout);
    gfold_names_clear(&table->sites);
    gfold_names_clear(&table->variables);
    free(table->path);
    free(table);
}

// Digits and signs with no letter: 20, <5, 10%, 1,234.5.
static bool resembles_number(const char *text) {
    return strpbrk(text, "0123456789") != NULL &&
           strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz") == NULL;
}

void gfold_table_warn_of_factor(const gfold_table *table, size_t variable, const gfold_observer *observer) {
    const table_factor *factor = &table->factors[variable];
    const char *number = NULL;
    const char *text = NULL;
    for (size_t i = factor->levels.count; !factor->is_stated && i-- > 0;) {
        number = resembles_number(factor->list[i]) ? factor->list[i] : number;
        text = gfold_cell_parse(factor->list[i]).kind == GFOLD_CELL_TEXT ? factor->list[i] : text;
    }
    if (number != NULL && text != NULL) {
        gfold_warn(observer, "numbers-as-text",
                   "%s, column \"%s\", seems to hold numbers, but cells such as \"%.60s\" make it a factor; "
                   "write plain numbers and NA, or name it in --text-columns",
                   table->path, gfold_names_get(&table->variables, variable), text);
    }
}

gfold_status gfold_table_refuse_codes(const gfold_table *table, size_t variable, bool of_counts) {
    const gfold_spread *spread = &table->factors[variable].spread;
    if (table->layout.missing.trusts_codes || (of_counts && spread->code > 0) ||
        !gfold_spread_has_stray_code(spread)) {
        return GFOLD_OK;
    }
    char code[GFOLD_NUMBER_TEXT];
    gfold_format_real(spread->code, code);
    return GFOLD_FAIL(
        GFOLD_ERROR_INPUT,
        "%s, %s %zu, column \"%s\": %s is far from any other value, and looks like a code for no data; add "
        "it to the missing values with --na %s, or pass --na none if it was measured",
        table->path, table->unit, spread->code_line, gfold_names_get(&table->variables, variable), code,
        code);
}

// ---- The second

static double cell_value(const gfold_table *table, const table_factor *factor, const char *text) {
    if (!factor->is_text) {
        return gfold_missing_parse(&table->layout.missing, text).value;
    }
    const size_t level = gfold_names_find(&factor->levels, text);
    return level != SIZE_MAX ? (double)level : NAN;
}

static void read_record(const gfold_table *table, double *values) {
    for (size_t column = 0, variable = 0; column < table->layout.width; column++) {
        if (gfold_field_is_variable(table->layout.fields[column])) {
            *values++ =
                cell_value(table, &table->factors[variable++], gfold_record_text(&table->record, column));
        }
    }
}

static void read_array_row(gfold_table *table, double *values) {
    const double *numbers = gfold_array_table_numbers(table->arrays, table->record.line - 1);
    for (size_t column = 0, variable = 0; column < table->layout.width; column++) {
        if (is_plain_number(table, column, numbers[column])) {
            values[variable++] = unless_declared(&table->layout.missing, numbers[column]);
        } else if (gfold_field_is_variable(table->layout.fields[column])) {
            values[variable] =
                cell_value(table, &table->factors[variable], gfold_record_cell(&table->record, column));
            variable++;
        }
    }
}

gfold_status gfold_table_read(gfold_table *table, size_t rows, double *values) {
    for (size_t row = 0; row < rows; row++) {
        do {
            GFOLD_CHECK(gfold_records_next(table->records, &table->record));
        } while (is_row_of_totals(table));
        if (table->record.count == 0) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s changed while it was read; run again", table->path);
        }
        if (table->arrays != NULL) {
            read_array_row(table, values + row * table->frame.columns);
        } else {
            read_record(table, values + row * table->frame.columns);
        }
    }
    return GFOLD_OK;
}
