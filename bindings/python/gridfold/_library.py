"""gridfold_workflow through ctypes, which lets other threads run during every call."""

import ctypes as c
import functools
import os
import threading
from typing import Any

from ._errors import error_for
from ._native_files import FONTS, LIBRARY

MAX_RANK = 4
Texts = c.POINTER(c.c_char_p)


class Array(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("data", c.c_void_p),
        ("type", c.c_int),
        ("rank", c.c_int),
        ("shape", c.c_size_t * MAX_RANK),
        ("strides", c.c_ssize_t * MAX_RANK),
        ("labels", Texts * MAX_RANK),
        ("levels", Texts),
        ("level_count", c.c_size_t),
    )


class Event(c.Structure):
    _fields_ = (("kind", c.c_int), ("message", c.c_char_p), ("code", c.c_char_p), ("option", c.c_char_p))


class _KeywordStyle(c.Structure):
    _fields_ = (("equals", c.c_char_p), ("yes", c.c_char_p), ("no", c.c_char_p), ("renamed", Texts))


class FrontEnd(c.Structure):
    _fields_ = (("size", c.c_size_t), ("spell", c.c_void_p), ("on_devices", c.c_void_p), ("user", c.c_void_p))


_STYLE = _KeywordStyle(b"=", b"True", b"False", None)
_RETURNS: dict[str, Any] = {
    "arrays_count": c.c_size_t,
    "arrays_get": c.POINTER(Array),
    "arrays_name": c.c_char_p,
    "job_next": c.c_bool,
    "last_error": c.c_char_p,
    "results_name": c.c_char_p,
    "results_path": c.c_char_p,
    "results_report": c.c_char_p,
    "results_summary": c.c_char_p,
    "status_code": c.c_char_p,
}
_loading = threading.Lock()


@functools.cache
def _load() -> c.CDLL:
    loaded = c.CDLL(str(LIBRARY))
    for name, kind in _RETURNS.items():
        getattr(loaded, f"gfold_{name}").restype = kind
    # A wheel has a fontconfig of its own, and the machine may have no fonts.
    if FONTS.is_dir():
        loaded.FcConfigCreate.restype = c.c_void_p
        fonts = c.c_void_p(loaded.FcConfigCreate())
        for font in FONTS.glob("*.ttf"):
            loaded.FcConfigAppFontAddFile(fonts, os.fsencode(font))
        loaded.FcConfigSetCurrent(fonts)
    return loaded


def library() -> c.CDLL:
    with _loading:
        return _load()


def _unlock_in_child() -> None:
    global _loading
    _loading = threading.Lock()


os.register_at_fork(after_in_child=_unlock_in_child)


def front_end() -> FrontEnd:
    spell = c.cast(library().gfold_spell_keyword, c.c_void_p)
    return FrontEnd(c.sizeof(FrontEnd), spell, None, c.addressof(_STYLE))


def text(encoded: bytes) -> str:
    return encoded.decode(errors="replace")


def call(name: str, *arguments: object) -> None:
    """Calls gfold_NAME, and raises its failure."""
    if status := getattr(library(), f"gfold_{name}")(*arguments):
        raise error_for(text(library().gfold_status_code(status)), text(library().gfold_last_error()))
