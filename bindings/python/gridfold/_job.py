"""Running one command."""

import ctypes as c
import os
import sys
import threading
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import Any

import numpy as np

from ._arrays import Arrays
from ._console import Console
from ._errors import Error, GridfoldWarning, InputError, error_for
from ._library import Event, call, front_end, library, text
from ._native_files import register_cpu_runtime

_PROGRESS, _NOTE, _WARNING, _ERROR = 1, 2, 3, 5  # of gfold_event_kind
_POLL_SECONDS = 0.05  # between Python's looks for a signal
_GRACE_SECONDS = 0.3
_ASTROPY_UNITS = {"HZ": "Hz", "SECONDS": "s", "ARCSEC": "arcsec", "DEGREES": "deg", "JY": "Jy", "METRES": "m"}


class _Pool:
    """The devices that earlier jobs opened, with their compiled kernels."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._handle = c.c_void_p()

    def lend_to(self, job: c.c_void_p) -> None:
        with self._lock:
            if not self._handle:
                register_cpu_runtime()
                call("pool_create", c.byref(self._handle))
            call("job_set_pool", job, self._handle)

    def release(self) -> None:
        with self._lock:
            handle, self._handle = self._handle, c.c_void_p()
        if handle:
            library().gfold_pool_destroy(handle)


_pool = _Pool()
os.register_at_fork(after_in_child=_pool.forget)


def release_devices() -> None:
    """Closes the devices that are kept open between calls. The next call opens them again."""
    _pool.release()


def _spell(keyword: str, value: Any, unit: str | None) -> str:
    if hasattr(value, "to_value"):
        if unit is None or unit not in _ASTROPY_UNITS:
            raise InputError(f"{keyword} takes a plain number, not {value}", "argument", keyword)
        if not value.unit.is_equivalent(_ASTROPY_UNITS[unit]):
            raise InputError(f"{keyword} is in {unit.lower()}, which {value} is not", "argument", keyword)
        value = value.to_value(_ASTROPY_UNITS[unit])
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Iterable):
        return ",".join(_spell(keyword, each, unit) for each in value)
    return str(value)


def encode(name: str, words: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(words)
    if b"\0" in encoded:
        raise InputError(f"{name} holds a zero byte; remove it", "argument", name)
    return encoded


def _caller_depth() -> int:
    depth = 1
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        depth, frame = depth + 1, frame.f_back
    return depth


class Job:
    """To be used in a `with` block, at the end of which the job is stopped, however far it has come."""

    def __init__(self, command: str) -> None:
        self.notes: list[str] = []
        self._handle = c.c_void_p()
        self._borrowed: list[object] = []
        self._running = False
        call("job_create", command.encode(), c.byref(self._handle))
        call("job_set_front_end", self._handle, c.byref(front_end()))

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        if not self._running:
            self._destroy()
            return
        # A driver's compiler cannot be stopped, so the job may have to end by itself. It keeps its inputs
        # meanwhile, and the interpreter waits for it before exiting.
        library().gfold_job_cancel(self._handle)
        waiter = threading.Thread(target=self._destroy, name="gridfold: cancelled job", daemon=False)
        waiter.start()
        waiter.join(_GRACE_SECONDS)

    def _destroy(self) -> None:
        library().gfold_job_destroy(self._handle)
        self._borrowed.clear()

    # The job remembers a failure of these, and gives it as its error once it is started.

    def set(self, keyword: str, value: Any, unit: str | None) -> None:
        flag = keyword.replace("_", "-").encode()
        library().gfold_job_set(self._handle, flag, encode(keyword, _spell(keyword, value, unit)))

    def add(self, keyword: str, source: str | os.PathLike[str] | bytes | Arrays, owner: object) -> None:
        name = keyword.replace("_", "-").encode()
        self._borrowed += [source, owner]
        if isinstance(source, Arrays):
            library().gfold_job_add_arrays(self._handle, name, source.handle)
        elif isinstance(source, bytes):
            library().gfold_job_add_bytes(self._handle, name, source, c.c_size_t(len(source)))
        else:
            library().gfold_job_add_file(self._handle, name, encode(keyword, source))

    def _follow(self, console: Console) -> Error | None:
        failure = None
        pointer = c.POINTER(Event)()
        while library().gfold_job_next(self._handle, c.c_double(_POLL_SECONDS), c.byref(pointer)):
            event = pointer[0]
            message, option = text(event.message), text(event.option).replace("-", "_") or None
            if event.kind == _PROGRESS and message:
                console.show_bar(message)
            elif event.kind == _NOTE:
                self.notes.append(message)
                console.note(message)
            elif event.kind == _WARNING:
                console.clear_bar()
                warnings.warn(GridfoldWarning(message, text(event.code), option), stacklevel=_caller_depth())
            elif event.kind == _ERROR:
                failure = error_for(text(event.code), message, option)
        return failure

    def run(self) -> c.c_void_p:
        """Returns the results, for the caller to destroy."""
        _pool.lend_to(self._handle)
        console = Console()
        self._running = True
        library().gfold_job_start(self._handle)
        try:
            failure = self._follow(console)
        finally:
            console.clear_bar()
        self._running = False
        if failure is not None:
            raise failure
        results = c.c_void_p()
        call("job_finish", self._handle, c.byref(results))
        return results
