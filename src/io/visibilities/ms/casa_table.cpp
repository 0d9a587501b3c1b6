#include "io/visibilities/ms/casa_table.h"

#include <casacore/casa/Arrays/Vector.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableLock.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <cstdio>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace casa = casacore;

struct gfold_casa_column {
    gfold_casa_table *owner;
    casa::TableColumn column;
    std::function<void(uint64_t, std::vector<double> &)> fetch;
    std::vector<double> values;
};

struct gfold_casa_table {
    std::string path;
    casa::Table table;
    std::list<gfold_casa_column> columns;
    std::list<gfold_casa_table> subtables;
};

namespace {

// casacore gives all who open a table the same object, with no guard of its own.
std::mutex one_at_a_time;

template <typename Work> gfold_status guarded(const char *path, Work work) {
    try {
        const std::lock_guard<std::mutex> lock(one_at_a_time);
        return work();
    } catch (const std::bad_alloc &) {
        return GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY, "out of memory while reading %s; close other programs",
                          path);
    } catch (const std::exception &error) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "cannot read %s: %.400s; if it was copied in part, copy it again", path,
                          error.what());
    }
}

void append(std::vector<double> &values, double value) {
    values.push_back(value);
}

template <typename Real> void append(std::vector<double> &values, std::complex<Real> value) {
    values.push_back(value.real());
    values.push_back(value.imag());
}

template <typename Element> void fetch_arrays(gfold_casa_column &made) {
    made.fetch = [column = casa::ArrayColumn<Element>(made.column),
                  cell = casa::Array<Element>()](uint64_t row, std::vector<double> &values) mutable {
        column.get(row, cell, true);
        for (const Element *element = cell.data(); element < cell.data() + cell.size(); element++) {
            append(values, *element);
        }
    };
}

void choose_fetch(gfold_casa_column &made) {
    const casa::ColumnDesc &description = made.column.columnDesc();
    const casa::DataType type = description.dataType();
    if (description.isScalar()) {
        made.fetch = [column = made.column, type](uint64_t row, std::vector<double> &values) {
            append(values, type == casa::TpBool ? double(column.asBool(row)) : column.asdouble(row));
        };
    } else if (type == casa::TpBool) {
        fetch_arrays<casa::Bool>(made);
    } else if (type == casa::TpInt) {
        fetch_arrays<casa::Int>(made);
    } else if (type == casa::TpFloat) {
        fetch_arrays<casa::Float>(made);
    } else if (type == casa::TpComplex) {
        fetch_arrays<casa::Complex>(made);
    } else if (type == casa::TpDComplex) {
        fetch_arrays<casa::DComplex>(made);
    } else {
        fetch_arrays<casa::Double>(made); // which refuses any other
    }
}

// Gives `work` a row that exists and is filled.
template <typename Work> gfold_status at_row(gfold_casa_column *column, uint64_t row, Work work) {
    if (column == nullptr) {
        return GFOLD_OK;
    }
    const char *path = column->owner->path.c_str();
    return guarded(path, [&] {
        if (row >= column->column.nrow()) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s has no row %lld, to which another table refers; export the set again", path,
                              static_cast<long long>(row));
        }
        if (column->column.isDefined(row)) {
            work();
        }
        return GFOLD_OK;
    });
}

gfold_status absent(const gfold_casa_table *table, const char *kind, const char *name, bool required) {
    return required
               ? GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has no %s %s; give a Measurement Set of an interferometer",
                            table->path.c_str(), kind, name)
               : GFOLD_OK;
}

// A frame is named for the whole column, or numbered for each row in another.
std::string frame_of(const gfold_casa_column &column, uint64_t row) {
    const casa::TableRecord &keywords = column.column.keywordSet();
    if (!keywords.isDefined("MEASINFO")) {
        return "";
    }
    const casa::TableRecord &measure = keywords.asRecord("MEASINFO");
    if (!measure.isDefined("VarRefCol")) {
        return measure.isDefined("Ref") ? measure.asString("Ref") : "";
    }
    const casa::TableColumn frames(column.owner->table, measure.asString("VarRefCol"));
    if (frames.columnDesc().dataType() == casa::TpString) {
        return frames.asString(row);
    }
    if (measure.isDefined("TabRefCodes")) {
        const std::vector<casa::uInt> codes = measure.asArrayuInt("TabRefCodes").tovector();
        const std::vector<casa::String> names = measure.asArrayString("TabRefTypes").tovector();
        for (size_t index = 0; index < codes.size(); index++) {
            if (codes[index] == static_cast<casa::uInt>(frames.asInt(row))) {
                return names.at(index);
            }
        }
    }
    return "";
}

} // namespace

gfold_status gfold_casa_open(const char *path, gfold_casa_table **table) {
    return guarded(path, [&] {
        auto opened = std::make_unique<gfold_casa_table>();
        opened->path = path;
        opened->table = casa::Table(path, casa::TableLock(casa::TableLock::NoLocking));
        *table = opened.release();
        return GFOLD_OK;
    });
}

void gfold_casa_close(gfold_casa_table *table) {
    const std::lock_guard<std::mutex> lock(one_at_a_time);
    delete table;
}

gfold_status gfold_casa_subtable(gfold_casa_table *table, const char *name, bool required,
                                 gfold_casa_table **subtable) {
    *subtable = nullptr;
    return guarded(table->path.c_str(), [&] {
        const casa::TableRecord &keywords = table->table.keywordSet();
        if (!keywords.isDefined(name)) {
            return absent(table, "table", name, required);
        }
        const casa::Table opened = keywords.asTable(name, casa::TableLock(casa::TableLock::NoLocking));
        table->subtables.push_back({table->path + "/" + name, opened, {}, {}});
        *subtable = &table->subtables.back();
        return GFOLD_OK;
    });
}

gfold_status gfold_casa_find(gfold_casa_table *table, const char *name, bool required,
                             gfold_casa_column **column) {
    *column = nullptr;
    if (table == nullptr) {
        return GFOLD_OK;
    }
    return guarded(table->path.c_str(), [&] {
        if (!table->table.tableDesc().isColumn(name)) {
            return absent(table, "column", name, required);
        }
        table->columns.push_back({table, casa::TableColumn(table->table, name), {}, {}});
        choose_fetch(table->columns.back());
        *column = &table->columns.back();
        return GFOLD_OK;
    });
}

uint64_t gfold_casa_rows(const gfold_casa_table *table) {
    return table != nullptr ? table->table.nrow() : 0;
}

gfold_status gfold_casa_read(gfold_casa_column *column, uint64_t row, gfold_casa_cell *cell) {
    *cell = {};
    return at_row(column, row, [&] {
        column->values.clear();
        column->fetch(row, column->values);
        *cell = {column->values.data(), column->values.size()};
    });
}

gfold_status gfold_casa_text(gfold_casa_column *column, uint64_t row, char *text, size_t size) {
    text[0] = '\0';
    return at_row(column, row, [&] { snprintf(text, size, "%s", column->column.asString(row).c_str()); });
}

gfold_status gfold_casa_frame(gfold_casa_column *column, uint64_t row, char *name, size_t size) {
    name[0] = '\0';
    return at_row(column, row, [&] { snprintf(name, size, "%s", frame_of(*column, row).c_str()); });
}
