"""Pairing the rows of pandas's tables, whose indices may name sites or be left over from a sort."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from ._errors import InputError


class Labelled(NamedTuple):
    """A frame whose index names its rows."""

    frame: Any


def is_frame(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_series(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "Series", ()))


def _as_frame(name: str, table: Any) -> Any:
    if is_series(table):
        return table.to_frame("V1" if table.name is None else table.name)
    if isinstance(table, Mapping) and (indices := [each.index for each in table.values() if is_series(each)]):
        if not all(index.equals(indices[0]) for index in indices):
            raise InputError(
                f"the series in {name} have different indices; make one data frame of them", "input"
            )
        return sys.modules["pandas"].DataFrame(table, copy=False)
    return table


def _is_numbered(frame: Any) -> bool:
    return bool(frame.index.dtype.kind in "iuf")


def _counts_rows(frame: Any) -> bool:
    return frame.index.name is None and frame.index.equals(sys.modules["pandas"].RangeIndex(len(frame)))


def _has(frame: Any, key: str | None) -> bool:
    return key is not None and (key in frame.columns or frame.index.name == key)


def _tells_rows_apart(column: Any) -> bool:
    return bool(column.dtype.kind != "f" and column.is_unique)


def _find_key(frames: list[Any]) -> str | None:
    """The name of a column or an index that holds the sites."""
    names = {frame.index.name for frame in frames if isinstance(frame.index.name, str)}
    for name in names:
        if len(names) == 1 or all(_has(frame, name) for frame in frames):
            return str(name)
    if not all(frame.index.equals(frames[0].index) for frame in frames):
        shared = (
            name for name in frames[0] if isinstance(name, str) and all(name in each for each in frames)
        )
        return next((name for name in shared if _tells_rows_apart(frames[1][name])), None)
    return None


def _align(frames: dict[str, Any]) -> dict[str, Any]:
    """Puts the others' rows in the order of the first's, if the indices say what that order is."""
    (lead_name, lead), *others = frames.items()
    aligned = {lead_name: lead}
    for name, frame in others:
        alike = lead.index.name == frame.index.name and not (_counts_rows(lead) or _counts_rows(frame))
        if frame.index.equals(lead.index) or not (_is_numbered(lead) and _is_numbered(frame)):
            aligned[name] = frame  # the library joins texts itself
        elif alike and frame.index.is_unique and lead.index.isin(frame.index).any():
            aligned[name] = frame.reindex(lead.index)
        elif any(_counts_rows(a) and b.index.name is not None for a, b in ((lead, frame), (frame, lead))):
            aligned[name] = frame  # the library warns that only one names its sites
        else:
            raise InputError(
                f"the indices of {lead_name} and {name} differ, and their numbers may be sites or be left "
                "over from a sort; give both the same index or a column of sites, or to pair the rows by "
                "position, call reset_index(drop=True) on both",
                "input",
            )
    return aligned


def pair_rows(tables: Mapping[str, Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The tables, of which the first leads, as the library can pair them, and any keyword that it needs."""
    paired = {name: _as_frame(name, table) for name, table in tables.items()}
    key = keywords.get("site_column")
    # The index of a long or a turned table is not of sites.
    turned = {"species", "given", "observed"} if keywords.get("species_in_rows") else set()
    is_long = keywords.get("long") is not None
    frames = {name: table for name, table in paired.items() if is_frame(table) and name not in turned}
    paired |= {name: Labelled(paired[name]) for name in turned if is_frame(paired.get(name))}
    if not frames or key == "none":
        return paired
    key = key or _find_key(list(frames.values()))
    if not is_long and not turned and not all(_has(frame, key) for frame in frames.values()):
        frames = _align(frames)
    for name, frame in frames.items():
        if key is not None and frame.index.name == key and key not in frame.columns:
            paired |= {name: frame.reset_index(), "site_column": key}
        elif _has(frame, key):
            paired |= {name: frame, "site_column": key}
        else:
            paired[name] = frame if _is_numbered(frame) else Labelled(frame)
    return paired


def label_species(name: str, table: Any) -> Any:
    """A table with a row for each species, which the library joins by their names."""
    table = _as_frame(name, table)
    return Labelled(table) if is_frame(table) and not _counts_rows(table) else table


def restore_index(table: Any, index: Any) -> Any:
    """A result has a row for each of the leading table's, but for any that were dropped."""
    if len(table) == len(index):
        return table.set_axis(index)
    labels = {str(label): label for label in index}
    named = index.name is not None or index.dtype.kind not in "iuf"
    return table.rename(index=labels).rename_axis(index.name) if named else table
