"""gridfold_workflow through ctypes, as a front end would use it."""

import ctypes as c
import json
import os
from pathlib import Path

import numpy as np

NONE, PROGRESS, NOTE, WARNING, REPORT, ERROR = range(6)
CANCELLED = 9
TYPES = ["f8", "f4", "c16", "c8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
TEXT = len(TYPES)
Texts = c.POINTER(c.c_char_p)
Spell = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_char_p, c.c_void_p, c.c_size_t)

library = c.CDLL(str(Path(os.environ["GRIDFOLD_BIN"]).parent / "lib" / "libgridfold_workflow.so"))
for function in ("last_error", "results_name", "results_path", "results_summary", "results_report"):
    getattr(library, f"gfold_{function}").restype = c.c_char_p
library.gfold_job_next.restype = c.c_bool


class Array(c.Structure):
    _fields_ = (
        *[("size", c.c_size_t), ("data", c.c_void_p), ("type", c.c_int), ("rank", c.c_int)],
        *[("shape", c.c_size_t * 4), ("strides", c.c_ssize_t * 4), ("labels", Texts * 4)],
        *[("levels", Texts), ("level_count", c.c_size_t)],
    )


class Event(c.Structure):
    _fields_ = (("kind", c.c_int), ("message", c.c_char_p), ("code", c.c_char_p), ("option", c.c_char_p))


class FrontEnd(c.Structure):
    _fields_ = (("size", c.c_size_t), ("spell", Spell), ("on_devices", c.c_void_p), ("user", c.c_void_p))


class JobError(Exception):
    def __init__(self, status):
        super().__init__(library.gfold_last_error().decode())
        self.status = status


def call(name, *arguments):
    words = [str(word).encode() if isinstance(word, str | Path) else word for word in arguments]
    if status := getattr(library, f"gfold_{name}")(*words):
        raise JobError(status)


def texts(names):
    return (c.c_char_p * len(names))(*[str(name).encode() for name in names])


class Labelled:
    """An array with names along its axes, or with levels that it indexes."""

    def __init__(self, values, *labels, levels=None):
        self.values, self.labels, self.levels = values, labels, levels


def describe(given):
    given = given if isinstance(given, Labelled) else Labelled(given)
    values = np.asarray(given.values)
    array = Array(c.sizeof(Array), rank=values.ndim, shape=values.shape)
    if values.dtype.kind == "U":
        array.kept = texts(values.ravel())
        array.type, array.data = TEXT, c.addressof(array.kept)
    else:
        array.kept = values
        array.type, array.data = TYPES.index(next(t for t in TYPES if values.dtype == t)), values.ctypes.data
        array.strides = values.strides
    for axis, names in enumerate(given.labels):
        array.labels[axis] = texts(names) if names is not None else None
    if given.levels is not None:
        array.levels, array.level_count = texts(given.levels), len(given.levels)
    return array


def context():
    handle = c.c_void_p()
    call("context_create", "cpu:0", None, c.byref(handle))
    return handle


class Job:
    """Each input is a path, an array, a dict of arrays or a list of such dicts. Options have _ for -."""

    def __init__(self, command, inputs=(), *, on=None, spell=None, **options):
        self.handle, self.kept, self.events = c.c_void_p(), [], []
        call("job_create", command, c.byref(self.handle))
        if spell is not None:
            self.set_spelling(spell)
        if on is not None:
            call("job_add_context", self.handle, on)
        for name, value in options.items():
            call("job_set", self.handle, name.replace("_", "-"), str(value))
        for name, given in dict(inputs).items():
            self.add(name, given)

    def __del__(self):
        library.gfold_job_destroy(self.handle)

    def set_spelling(self, spell):
        def write(_, option, value, text, size):
            spelt = spell(option.decode(), value and value.decode()).encode() + b"\0"
            c.memmove(text, spelt, min(len(spelt), size))

        self.kept.append(FrontEnd(c.sizeof(FrontEnd), Spell(write)))
        call("job_set_front_end", self.handle, c.byref(self.kept[-1]))

    def add(self, name, given):
        if isinstance(given, str | Path):
            call("job_add_file", self.handle, name, given)
            return
        if isinstance(given, list):
            for members in given:
                self.add_set(name, members)
            return
        for member, values in (given if isinstance(given, dict) else {None: given}).items():
            self.kept.append(describe(values))
            call("job_add_array", self.handle, name, member, c.byref(self.kept[-1]))

    def add_set(self, name, members):
        arrays = c.c_void_p()
        call("arrays_create", c.byref(arrays))
        for member, values in members.items():
            self.kept.append(describe(values))
            call("arrays_add", arrays, member, c.byref(self.kept[-1]))
        call("job_add_arrays", self.handle, name, arrays)
        library.gfold_arrays_destroy(arrays)

    def start(self):
        call("job_start", self.handle)
        return self

    def next(self, seconds):
        event = c.POINTER(Event)()
        going = library.gfold_job_next(self.handle, c.c_double(seconds), c.byref(event))
        if going and event[0].kind != NONE:
            found = event[0]
            self.events.append(
                (found.kind, found.message.decode(), found.code.decode(), found.option.decode())
            )
        return going

    def cancel(self):
        library.gfold_job_cancel(self.handle)

    def finish(self):
        while self.next(1):
            pass
        handle = c.c_void_p()
        call("job_finish", self.handle, c.byref(handle))
        return Results(handle)

    def run(self):
        return self.start().finish()


class Results:
    def __init__(self, handle):
        self.handle = handle
        self.summary = json.loads(library.gfold_results_summary(handle))
        self.report = library.gfold_results_report(handle).decode()
        self.names = []
        while name := library.gfold_results_name(handle, c.c_size_t(len(self.names))):
            self.names.append(name.decode())

    def __del__(self):
        library.gfold_results_destroy(self.handle)

    def path(self, name):
        return library.gfold_results_path(self.handle, name.encode()).decode()

    def bytes(self, name):
        start, count = c.c_void_p(), c.c_size_t()
        call("results_bytes", self.handle, name, c.byref(start), c.byref(count))
        return c.string_at(start, count.value)

    def number(self, keys):
        number = c.c_double()
        call("results_number", self.handle, keys, c.byref(number))
        return number.value

    def array(self, name):
        pointer = c.POINTER(Array)()
        call("results_array", self.handle, name, c.byref(pointer))
        array = pointer[0]
        shape, kind = array.shape[: array.rank], np.dtype(TYPES[array.type])
        values = np.frombuffer(c.string_at(array.data, int(np.prod(shape)) * kind.itemsize), kind)
        labels = [
            [text.decode() for text in names[:n]] if names else None
            for names, n in zip(array.labels, shape, strict=False)
        ]
        return Labelled(values.reshape(shape), *labels)

    def write(self, folder, overwrite=False):
        call("results_write", self.handle, folder, c.c_bool(overwrite))
