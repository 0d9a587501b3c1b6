"""Where the compiled parts are, and the CPU runtime that ``gridfold[cpu]`` installs."""

import hashlib
import os
from pathlib import Path

NATIVE = Path(__file__).parent / "_native"
LIBRARY = NATIVE / "lib" / "libgridfold_workflow.so"
PROGRAM = NATIVE / "bin" / "gridfold"
FONTS = NATIVE / "fonts"  # only in a wheel


def register_cpu_runtime() -> None:
    """Shows the OpenCL loader Intel's runtime, if pip has installed it, beside the system's drivers.

    The loader reads one folder, and the file that Intel ships for it names a wrong path.
    """
    from importlib import metadata  # slow to import

    if "OCL_ICD_VENDORS" in os.environ:
        return
    libraries = [
        file.locate()
        for package in metadata.distributions(name="intel-opencl-rt")
        for file in package.files or []
        if file.name == "libintelocl.so"
    ]
    if not libraries:
        return
    drivers = {file.name: file.read_bytes() for file in sorted(Path("/etc/OpenCL/vendors").glob("*.icd"))}
    drivers["intel-from-pip.icd"] = os.fsencode(os.path.abspath(str(libraries[0])))
    # The nodes of a cluster share a home, but not their drivers.
    name = hashlib.sha256(repr(drivers).encode()).hexdigest()[:16]
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gridfold", f"vendors-{name}")
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in drivers.items():
        if not (folder / file).exists():
            draft = folder / f"{os.urandom(8).hex()}.draft"
            draft.write_bytes(text)
            draft.replace(folder / file)
    os.environ["OCL_ICD_VENDORS"] = str(folder)
