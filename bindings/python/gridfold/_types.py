"""What the functions take."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike, NDArray


class Quantity(Protocol):
    """A number with a unit, from astropy."""

    def to_value(self, unit: Any) -> Any: ...


class HDU(Protocol):
    """An image with its header, from astropy."""

    def writeto(self, file: Any, /) -> Any: ...


class Earlier(Protocol):
    """The results of an earlier call."""

    def read(self, name: str) -> bytes: ...


Path: TypeAlias = str | PathLike[str]
Axis: TypeAlias = str | Sequence[float | str] | NDArray[Any]
"""The values that a search tries: a list, or a range such as ``"1e-4:1e-1:4"``."""
Table: TypeAlias = Path | ArrayLike | Mapping[str, Any] | Earlier
"""A CSV file, a data frame, a matrix, columns by name, or a simulated survey."""
Tree: TypeAlias = Path | bytes | Earlier
"""A Newick file, Newick text, or a simulated survey."""
Visibilities: TypeAlias = Path | Mapping[str, Any] | Earlier | Sequence[Path | Mapping[str, Any] | Earlier]
"""Files, or the members of an npz file: ``uu``, ``vv``, ``data`` and ``weight`` in MPoL's layout."""
Image: TypeAlias = Path | ArrayLike | HDU | Earlier
"""A FITS file, an HDU, a fit, or pixels laid out as in ``Results.image``."""
SavedModel: TypeAlias = Path | Earlier
"""A ``model.npz``, or a fit."""
