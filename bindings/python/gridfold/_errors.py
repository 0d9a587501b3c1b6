"""Errors and warnings, with the library's codes."""


class _Coded(Exception):
    code: str
    """What happened, in a word that never changes between releases."""
    option: str | None
    """The keyword that the message advises changing."""

    def __init__(self, message: str, code: str = "", option: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.option = option


class GridfoldWarning(_Coded, UserWarning):
    """A result may be poor."""


class Error(_Coded):
    """A job failed. The message gives the cause and a remedy."""


class InputError(Error, ValueError):
    """A keyword (code ``argument``) or the data (code ``input``) cannot be used."""


class DeviceError(Error, RuntimeError):
    """There is no such device (code ``no-device``), or it failed (code ``device``)."""


class OutOfMemoryError(Error, MemoryError):
    """The work does not fit (codes ``host-memory`` and ``device-memory``)."""


_CLASSES: dict[str, type[Error]] = {
    "argument": InputError,
    "input": InputError,
    "no-device": DeviceError,
    "device": DeviceError,
    "host-memory": OutOfMemoryError,
    "device-memory": OutOfMemoryError,
}


def error_for(code: str, message: str, option: str | None = None) -> Error:
    if message.startswith("no OpenCL device"):
        message += '\nWithout root, `pip install "gridfold[cpu]"` brings a runtime for the CPU.'
    return _CLASSES.get(code, Error)(message, code, option)
