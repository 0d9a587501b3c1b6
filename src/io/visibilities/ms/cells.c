// The single values by which a Measurement Set's tables refer to each other.
#include "io/fits/sky_frame.h"
#include "io/visibilities/ms/ms.h"

gfold_status gfold_ms_read_id(gfold_casa_column *column, uint64_t row, uint64_t *id) {
    gfold_casa_cell cell;
    GFOLD_CHECK(gfold_casa_read(column, row, &cell));
    const bool valid = cell.count == 1 && cell.values[0] >= 0 && cell.values[0] <= INT32_MAX;
    *id = valid ? (uint64_t)cell.values[0] : UINT64_MAX;
    return GFOLD_OK;
}

gfold_status gfold_ms_look_up_id(gfold_casa_table *table, const char *column, uint64_t row, uint64_t *id) {
    gfold_casa_column *found = NULL;
    GFOLD_CHECK(gfold_casa_find(table, column, false, &found));
    return gfold_ms_read_id(found, row, id);
}

gfold_status gfold_ms_look_up_name(gfold_casa_table *table, const char *column, uint64_t row,
                                   char name[GFOLD_OBJECT_NAME]) {
    gfold_casa_column *found = NULL;
    GFOLD_CHECK(gfold_casa_find(table, column, false, &found));
    GFOLD_CHECK(gfold_casa_text(found, row, name, GFOLD_OBJECT_NAME));
    gfold_keep_printable(name);
    return GFOLD_OK;
}

gfold_status gfold_ms_setup_of(const gfold_ms *ms, uint64_t row, const gfold_ms_setup **setup) {
    uint64_t field = 0;
    uint64_t id = 0;
    *setup = NULL;
    GFOLD_CHECK(gfold_ms_read_id(ms->field_ids, row, &field));
    if (field != ms->field) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_ms_read_id(ms->setup_ids, row, &id));
    if (id >= ms->setup_count) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s, row %llu: DATA_DESCRIPTION has no row %lld; export the set again", ms->path,
                          (unsigned long long)row, (long long)id);
    }
    *setup = ms->setups[id].wanted ? &ms->setups[id] : NULL;
    return GFOLD_OK;
}
