"""What a command made, and running one to get it."""

import ctypes as c
import io
import json
import os
import threading
import weakref
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _figures
from ._arrays import Arrays, views
from ._commands import INPUTS, UNITS, ModelCommands
from ._errors import InputError
from ._job import Job, encode
from ._library import call, library, text
from ._sites import is_frame, is_series, label_species, pair_rows, restore_index

_Columns = list[tuple[str, NDArray[Any]]]
# The file that stands for a whole result, as a picture or as another command's input.
_MAIN_PICTURES = ("image", "dirty", "truth", "anova", "associations", "coefficients", "amplitude")
_MAIN_FILES = {
    "image": ("image.fits", "truth.fits", "dirty.fits"),
    "visibilities": ("visibilities.npz", "model.npz"),
    "tree": ("tree.nwk",),
}
# These have a row for each species, and the other tables one for each site.
_SPECIES_TABLES = ("traits",)


class Interval(NamedTuple):
    """Predictions, and the ends of an interval for each. All three are sites x species."""

    mean: Any
    low: Any
    high: Any


def _is_matrix(columns: _Columns) -> bool:
    """Whether it has a row of numbers for each site, species or trait."""
    is_numeric = all(values.dtype.kind == "f" for _, values in columns[1:])
    return is_numeric and columns[0][0] in ("site", "species", "trait")


def _matrix(columns: _Columns) -> NDArray[Any]:
    return np.array([values for _, values in columns[1:]]).reshape(len(columns) - 1, len(columns[0][1])).T


def _table(columns: _Columns) -> Any:
    if find_spec("pandas") is None:
        return _matrix(columns) if _is_matrix(columns) else {name: values.copy() for name, values in columns}
    import pandas

    names = [name for name, _ in columns]
    if _is_matrix(columns):
        return pandas.DataFrame(_matrix(columns), pandas.Index(columns[0][1], name=names[0]), names[1:])
    # By number first, since headings may repeat.
    frame = pandas.DataFrame(dict(enumerate(values.copy() for _, values in columns))).set_axis(names, axis=1)
    return frame.set_index("site") if names[0] == "site" else frame


def _restore(files: Mapping[str, bytes]) -> c.c_void_p:
    arrays = Arrays("the results")
    arrays.add_members({name: np.frombuffer(contents, np.uint8) for name, contents in files.items()})
    handle = c.c_void_p()
    call("results_restore", arrays.handle, c.byref(handle))
    return handle


class Results:
    """The files of a command, each of which is an attribute: ``image.fits`` is ``.image``.

    An image is an array, an npz file a dict of arrays, and a tree Newick text. A table is a data frame if
    pandas is installed. Otherwise it is a matrix if it has a row of numbers for each site, species or trait,
    and else a dict of columns.
    """

    summary: dict[str, Any]
    """What summary.json holds."""
    report: str
    """What the command line prints."""
    notes: list[str]
    """What the job chose or assumed."""
    files: tuple[str, ...]
    """The names of the files."""
    _index: Any = None  # of the table that led

    def __init__(self, handle: c.c_void_p, notes: list[str]) -> None:
        self._adopt(handle)
        self.summary = json.loads(library().gfold_results_summary(handle))
        self.report = text(library().gfold_results_report(handle))
        self.notes = notes

    def _adopt(self, handle: c.c_void_p) -> None:
        self._handle = handle
        self._lock = threading.Lock()
        self._parsed: dict[str, Any] = {}
        weakref.finalize(self, library().gfold_results_destroy, handle).atexit = False
        self.files = ()
        while name := library().gfold_results_name(handle, c.c_size_t(len(self.files))):
            self.files += (text(name),)

    def __getstate__(self) -> dict[str, Any]:
        state = {
            name: value for name, value in vars(self).items() if name not in ("_handle", "_lock", "_parsed")
        }
        return state | {"files": {name: self.read(name) for name in self.files}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._adopt(_restore(state["files"]) if state["files"] else c.c_void_p())

    def __repr__(self) -> str:
        files = f"files: {', '.join(self.files)}" if self.files else ""
        return (self.report + files).strip()

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *(Path(name).stem for name in self.files if ".png" not in name)})

    def _find(self, name: str, extensions: tuple[str, ...]) -> str:
        for file in (name, *(name + extension for extension in extensions)):
            if file in self.files:
                return file
        raise KeyError(f"there is no {name!r} among the results: {', '.join(self.files) or 'no files'}")

    def _columns(self, file: str) -> _Columns:
        arrays = c.c_void_p()
        with self._lock:
            call("results_arrays", self._handle, file.encode(), c.byref(arrays))
        return views(arrays)

    def _parse(self, file: str) -> Any:
        if file.endswith(".fits"):
            pixels = self._columns(file)[0][1].copy()
            pixels.flags.writeable = False  # a change would not reach hdu() or write()
            return pixels
        if file.endswith(".csv"):
            columns = self._columns(file)
            by_site = self._index is not None and columns[0][0] == "site"
            return restore_index(_table(columns), self._index) if by_site else _table(columns)
        if file.endswith(".npz"):
            return {name: values.copy() for name, values in self._columns(file)}
        if file.endswith(".nwk"):
            return self.read(file).decode()
        return self.summary if file == "summary.json" else self.read(file)

    def __getitem__(self, name: str) -> Any:
        """A file's contents, by its name with or without the extension."""
        file = self._find(name, (".fits", ".csv", ".npz", ".nwk"))
        if file not in self._parsed:
            self._parsed[file] = self._parse(file)
        return self._parsed[file]

    def __contains__(self, name: str) -> bool:
        return any(name in (file, Path(file).stem) for file in self.files)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "files":
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    @property
    def image(self) -> NDArray[np.float32]:
        """The pixels of image.fits in Jy/arcsec²: the first row is southernmost, and East is to the left."""
        pixels: NDArray[np.float32] = self.__getattr__("image")
        return pixels

    def read(self, name: str) -> bytes:
        """One of the files, whole."""
        start, count = c.c_void_p(), c.c_size_t()
        file = self._find(name, ())
        with self._lock:
            call("results_bytes", self._handle, file.encode(), c.byref(start), c.byref(count))
        return bytes((c.c_char * count.value).from_address(start.value or 0))

    def write(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes what ``out=folder`` would have. Another run's results there need ``overwrite=True``."""
        if not self.files:
            raise InputError("this command makes no files; its findings are in .summary", "argument")
        try:
            with self._lock:
                call("results_write", self._handle, encode("folder", folder), c.c_bool(overwrite))
        except InputError as error:
            message = str(error).replace("--overwrite", "overwrite=True").replace("--out", "folder")
            raise InputError(message, error.code) from None

    def _main(self, names: tuple[str, ...], what: str) -> str:
        for name in names:
            if name in self:
                return name
        raise InputError(f"these results hold no {what}, but only: {', '.join(self.files)}", "argument")

    def hdu(self, name: str | None = None) -> Any:
        """An image as astropy's ``PrimaryHDU``, whose header has the world coordinates."""
        from astropy.io import fits

        file = self._find(name or self._main(_MAIN_FILES["image"], "image"), (".fits",))
        return fits.HDUList.fromstring(self.read(file))[0].copy()

    def plot(
        self, name: str | None = None, *, channel: int | None = None, ax: Any = None, **style: Any
    ) -> Any:
        """Draws an image or one of the pictures with matplotlib, in ``ax`` if given, and returns the figure.

        An image has its axes in angles from the phase centre, and takes the keywords of ``imshow``. Of a
        cube it shows ``channel``, or else the one with the highest peak.
        """
        file = self._find(name or self._main(_MAIN_PICTURES, "picture"), (".fits", ".png"))
        if not file.endswith(".fits"):
            return _figures.draw_picture(self.read(file), ax)
        header = {key: value.item() for key, value in self._columns(file)[1:]}
        return _figures.draw_sky(self[file], header, channel, ax, style)

    def _per_site(self, file: str, *, as_array: bool) -> Any:
        """That table, with its interval if there is one."""
        files = (file, "low.csv", "high.csv") if "low.csv" in self.files else (file,)
        tables = [_matrix(self._columns(each)) if as_array else self[each] for each in files]
        return Interval(*tables) if len(tables) > 1 else tables[0]

    def _repr_png_(self) -> bytes | None:
        return next(
            (self.read(f"{name}.png") for name in _MAIN_PICTURES if f"{name}.png" in self.files), None
        )

    def _as_input(self, keyword: str, kind: str) -> str | bytes:
        names = (f"{keyword}.csv",) if kind == "table" else _MAIN_FILES.get(kind, ())
        file = self._main(names, names[0] if kind == "table" else kind)
        path = library().gfold_results_path(self._handle, file.encode())
        return os.fsdecode(path) if path else self.read(file)  # which then says what became of it


class Model(Results, ModelCommands):
    """A fitted species model."""

    _saved: bytes | None = None  # of one that was loaded without the other results

    def _bytes(self) -> bytes:
        return self._saved or self.read(self._main(("model.npz",), "model.npz"))

    def _as_input(self, keyword: str, kind: str) -> str | bytes:
        return self._bytes() if kind == "model" else super()._as_input(keyword, kind)

    def _run(self, command: str, keywords: dict[str, Any]) -> Results:
        return run(command, keywords | {"model": self})

    def _for_sites(self, command: str, file: str, keywords: dict[str, Any]) -> Any:
        results = self._run(command, keywords)
        return results._per_site(file, as_array=isinstance(keywords["env"], np.ndarray | list))

    @property
    def coefficients(self) -> Any:
        """A row for each species: the intercept and the slopes, in the covariates' units."""
        return self["coefficients"]

    @property
    def loadings(self) -> Any:
        """A row for each species, and a column for each latent factor."""
        return self["loadings"]

    @property
    def correlations(self) -> Any:
        """The associations between the species, on the link scale."""
        return self.__getattr__("correlations")

    @property
    def species_names(self) -> list[str]:
        return list(self._columns("coefficients.csv")[0][1])

    @property
    def term_names(self) -> list[str]:
        """The names of the coefficients' columns."""
        return [name for name, _ in self._columns("coefficients.csv")[1:]]

    def write(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        target = Path(folder, "model.npz")
        if self._saved and not overwrite and target.exists() and target.read_bytes() != self._saved:
            raise InputError(
                f"{target} is another model; choose another folder, or add overwrite=True", "argument"
            )
        super().write(folder, overwrite=overwrite)
        if self._saved:
            self.save(target)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model alone, as a ``model.npz`` that the command line and R open too."""
        Path(path).write_bytes(self._bytes())


def _is_newick(words: str) -> bool:
    return (words.lstrip().startswith("(") or words.rstrip().endswith(";")) and not os.path.exists(words)


def _source(keyword: str, kind: str, value: Any) -> str | os.PathLike[str] | bytes | Arrays:
    if isinstance(value, Results):
        return value._as_input(keyword, kind)
    if kind == "tree" and isinstance(value, str) and _is_newick(value):
        return value.encode(errors="surrogateescape")
    if isinstance(value, str | bytes | os.PathLike):
        return value
    if kind == "tree":
        raise TypeError(f"{keyword} must be Newick text or a path, not {type(value).__name__}")
    if kind == "image" and hasattr(value, "writeto"):
        from astropy.io import fits

        stream = io.BytesIO()
        is_extension = isinstance(value, fits.ImageHDU)
        (fits.PrimaryHDU(value.data, value.header) if is_extension else value).writeto(stream)
        return stream.getvalue()
    arrays = Arrays(keyword)
    if kind == "table":
        arrays.add_table(label_species(keyword, value) if keyword in _SPECIES_TABLES else value)
    elif hasattr(value, "keys"):
        arrays.add_members(value)
    elif kind == "image":
        arrays.add(None, value)
    else:
        raise TypeError(f"{keyword} must be a path, a mapping or a result, not {type(value).__name__}")
    return arrays


def _wrap(handle: c.c_void_p, notes: list[str]) -> Results:
    is_model = library().gfold_results_path(handle, b"loadings.csv") is not None
    return (Model if is_model else Results)(handle, notes)


def run(command: str, keywords: Mapping[str, Any]) -> Results:
    inputs = INPUTS.get(command.removeprefix("advise "), {})
    tables = {
        name: keywords[name]
        for name, kind in inputs.items()
        if kind == "table" and name not in _SPECIES_TABLES and keywords.get(name) is not None
    }
    lead = next(iter(tables.values()), None)
    keywords = {**keywords, **pair_rows(tables, keywords)}
    with Job(command) as job:
        for keyword, value in keywords.items():
            if value is None:
                continue
            if keyword not in inputs:
                job.set(keyword, value, UNITS.get(keyword))
                continue
            several = inputs[keyword] == "visibilities" and isinstance(value, list | tuple)
            for each in value if several else [value]:
                job.add(keyword, _source(keyword, inputs[keyword], each), each)
        results = _wrap(job.run(), job.notes)
    if (is_frame(lead) or is_series(lead)) and not (keywords.get("long") or keywords.get("species_in_rows")):
        results._index = lead.index  # type: ignore[union-attr]
    if command == "sdm export" and isinstance(results, Model):
        model = keywords["model"]
        results._saved = model._bytes() if isinstance(model, Model) else _contents(model)
    return results


def _contents(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "input") from error


def load(path: str | os.PathLike[str], *, device: str | None = None) -> Any:
    """Opens a ``model.npz`` as a `Model`, or a folder of results, whichever front end wrote it."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"there is no file or folder {path}", "input")
    if not path.is_dir():
        return run("sdm export", {"model": path, "device": device})
    summary = _contents(path / "summary.json")
    try:
        names = [Path(name).name for name in json.loads(summary)["files"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path / 'summary.json'} is not one that gridfold wrote", "input") from error
    files = {name: _contents(path / name) for name in names if not (path / name).is_dir()}
    results = _wrap(_restore(files | {"summary.json": summary}), [])
    if isinstance(results, Model) and "model.npz" not in files and (path / "model.npz").exists():
        results._saved = _contents(path / "model.npz")
    return results
