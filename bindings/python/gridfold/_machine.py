"""The commands about the machine."""

from typing import Any, Literal

from ._results import Results, run


def devices(device: str | None = None, *, check: bool = False) -> list[dict[str, Any]]:
    """The OpenCL devices, or those that ``device`` selects. ``check`` tests each on known answers."""
    found: list[dict[str, Any]] = run("devices", {"device": device, "check": check}).summary["devices"]
    return found


def advise(command: Literal["image fit", "image cv", "sdm fit", "sdm cv"], **keywords: Any) -> Results:
    """Times a short trial of a command, with its own keywords, on each device, and says which to use."""
    return run(f"advise {command}", keywords)
