"""Python's arrays and tables as the library's, in place wherever it can read them, and back."""

import ctypes as c
import numbers
import sys
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._library import MAX_RANK, Array, call, library, text
from ._sites import Labelled, is_frame, is_series

# In the order of gfold_element_type, which has text next.
_DTYPES = [np.dtype(code) for code in "f8 f4 c16 c8 i1 i2 i4 i8 u1 u2 u4 u8 ?".split()]  # noqa: SIM905
_TEXT = len(_DTYPES)


def _is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    if value is None or value is np.ma.masked or (pandas is not None and pandas.isna(value) is True):
        return True
    return isinstance(value, float) and np.isnan(value)


def _encode(value: object) -> bytes | None:
    if _is_missing(value):
        return None
    encoded = value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")
    if b"\0" in encoded:
        raise InputError(f"the text {value!r} holds a zero byte; remove it", "input")
    return encoded


def _from_objects(values: NDArray[Any]) -> NDArray[Any]:
    """Python's own numbers are numbers, and anything else is text."""
    flat = [np.nan if _is_missing(value) else value for value in values.flat]
    if not all(isinstance(value, numbers.Number | np.bool_) for value in flat):
        return values
    kind = complex if any(isinstance(value, complex) for value in flat) else float
    return np.array(flat, kind).reshape(values.shape)


def _plain(name: str, given: Any) -> NDArray[Any]:
    """The same memory, unless the library cannot read it."""
    if str(getattr(given, "unit", None) or "") and not is_series(given):
        raise InputError(
            f"{name} has the unit '{given.unit}', which would be lost; convert it, and give plain numbers",
            "input",
        )
    if hasattr(given, "toarray"):  # sparse
        given = given.toarray()
    if np.ma.is_masked(given):
        numeric = given.dtype.kind in "biufc"
        given = given.astype(np.result_type(given.dtype, "f4") if numeric else object).filled(np.nan)
    values: NDArray[Any] = np.asarray(given)
    if values.dtype.kind == "O":
        values = _from_objects(values)
    if values.ndim > MAX_RANK:
        raise InputError(f"{name} has {values.ndim} axes, and may have {MAX_RANK}", "input")
    if values.dtype.kind == "m":
        raise InputError(f"{name} holds lengths of time; convert them to numbers, such as hours", "input")
    if values.dtype.kind == "M":
        return np.where(np.isnat(values), "", values.astype(str))
    if values.dtype.kind in "biufc" and values.dtype not in _DTYPES:
        native = values.dtype.newbyteorder("=")
        values = values.astype(native if native in _DTYPES else complex if native.kind == "c" else float)
    # To the library, strides that are all 0 mean C's order.
    return values if any(values.strides) else values.copy()


class Arrays:
    """A set of the library's arrays, which keeps alive all that they point to."""

    def __init__(self, name: str) -> None:
        self.handle = c.c_void_p()
        self._name = name
        self._kept: list[object] = []
        call("arrays_create", c.byref(self.handle))
        weakref.finalize(self, library().gfold_arrays_destroy, self.handle).atexit = False

    def _texts(self, values: Iterable[object]) -> Any:
        encoded = [_encode(value) for value in values]
        self._kept.append((c.c_char_p * len(encoded))(*encoded))
        return self._kept[-1]

    def add(self, name: str | None, given: Any, rows: Any = None, levels: Any = None) -> None:
        values = _plain(self._name if name is None else f'{self._name}["{name}"]', given)
        array = Array(c.sizeof(Array), rank=values.ndim, shape=values.shape)
        if values.dtype.kind in "biufc":
            self._kept.append(values)
            array.type, array.data, array.strides = (
                _DTYPES.index(values.dtype),
                values.ctypes.data,
                values.strides,
            )
        else:
            array.type, array.data = _TEXT, c.addressof(self._texts(values.flat))
        if rows is not None:
            array.labels[0] = rows
        if levels is not None:
            array.levels, array.level_count = self._texts(levels), len(levels)
        try:
            call("arrays_add", self.handle, None if name is None else _encode(name), c.byref(array))
        except InputError as error:
            raise InputError(f"{self._name}: {error}", error.code) from None

    def _add_series(self, name: str, series: Any, rows: Any) -> None:
        if series.dtype.name == "category":
            self.add(name, series.cat.codes, rows, series.cat.categories)
        elif isinstance(series.dtype, np.dtype):
            self.add(name, series, rows)
        elif series.dtype.kind in "biuf":  # pandas's own types, which may hold pandas.NA
            self.add(name, series.to_numpy(float, na_value=np.nan), rows)
        else:
            self.add(name, series.to_numpy(object), rows)

    def _add_frame(self, frame: Any, rows: Any) -> None:
        for name, series in frame.items():
            self._add_series(str(name), series, rows)
            rows = None

    def add_members(self, members: Mapping[str, Any]) -> None:
        for name in members.keys():  # noqa: SIM118, since not all that have keys iterate over them
            if is_series(members[name]):
                self._add_series(str(name), members[name], None)
            else:
                self.add(str(name), members[name])

    def add_table(self, table: Any) -> None:
        if isinstance(table, Labelled):
            self._add_frame(table.frame, self._texts(table.frame.index))
        elif is_frame(table):
            self._add_frame(table, None)
        elif hasattr(table, "keys"):
            self.add_members(table)
        elif names := getattr(getattr(table, "dtype", None), "names", None) or getattr(
            table, "columns", None
        ):
            self.add_members({name: table[name] for name in names})
        else:
            self._add_matrix(table)

    def _add_matrix(self, table: Any) -> None:
        # As a list, rows of words and numbers would become all words.
        values = np.asarray(table, object) if isinstance(table, list | tuple) else table
        if getattr(values, "ndim", 2) == 1:
            self.add("V1", values)
        elif isinstance(values, np.ndarray) and values.dtype.kind == "O" and values.ndim == 2:
            self.add_members({f"V{number}": column for number, column in enumerate(values.T, 1)})
        else:
            self.add(None, values)


def _view(array: Array) -> NDArray[Any]:
    shape = tuple(array.shape[: array.rank])
    count = int(np.prod(shape))
    if count == 0:
        return np.empty(shape, object if array.type == _TEXT else _DTYPES[array.type])
    if array.type == _TEXT:
        texts = (c.c_char_p * count).from_address(array.data)
        return np.array([None if each is None else text(each) for each in texts], object).reshape(shape)
    dtype = _DTYPES[array.type]
    return np.frombuffer((c.c_char * (count * dtype.itemsize)).from_address(array.data), dtype).reshape(shape)


def views(arrays: c.c_void_p) -> list[tuple[str, NDArray[Any]]]:
    """The members of a set, which last only as long as it does."""
    indices = map(c.c_size_t, range(library().gfold_arrays_count(arrays)))
    return [
        (
            text(library().gfold_arrays_name(arrays, index)),
            _view(library().gfold_arrays_get(arrays, index)[0]),
        )
        for index in indices
    ]
