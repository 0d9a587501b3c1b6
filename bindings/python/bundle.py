"""bundle.py BUILD NATIVE: fills a wheel's folder of compiled files with all that they need but a driver."""

import shutil
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts" / "portable"))
from libraries import SPARE, copy_font, copy_licences, needed_libraries, output, package_of  # noqa: E402

# The package opens this one by name.
ENTRY = {"libgridfold_workflow.so.0": "libgridfold_workflow.so"}


def main(build: Path, native: Path) -> None:
    (native / "lib").mkdir(parents=True)
    (native / "bin").mkdir()
    # A driver may need a newer C++ library than ours, and NumPy needs the system's anyway.
    needed = {
        n: path for n, path in needed_libraries([build / "bin/gridfold"]).items() if not n.startswith(SPARE)
    }
    own = {name: path for name, path in needed.items() if name.startswith("libgridfold")}
    # Only a library whose licence can come along is copied. The others are used where they are.
    packaged = {name: path for name, path in needed.items() if name not in own and package_of(path.resolve())}
    outside = sorted({str(path.parent) for name, path in needed.items() if name not in own | packaged})
    if outside:
        print(f"This wheel needs libraries in {', '.join(outside)}, so it is for this machine only.")
    # Under new names, or the host's other modules would get these copies in place of the system's.
    renamed = {name: ENTRY.get(name, name.replace(".so", "-gridfold.so", 1)) for name in own | packaged}
    program = Path(shutil.copy(build / "bin/gridfold", native / "bin"))
    copies = [Path(shutil.copy(needed[name], native / "lib" / new)) for name, new in renamed.items()]
    output("strip", "--strip-unneeded", program, *copies)
    replacements = [word for pair in renamed.items() for word in ("--replace-needed", *pair)]
    for binary in program, *copies:
        output("patchelf", *replacements, binary)
        output("patchelf", "--force-rpath", "--set-rpath", ":".join(["$ORIGIN/../lib", *outside]), binary)
    for binary in copies:
        output("patchelf", "--set-soname", binary.name, binary)
    fonts = [copy_font(native / "fonts")] if any("fontconfig" in name for name in packaged) else []
    if packaged:
        copy_licences(native, [*(path.resolve() for path in packaged.values()), *fonts])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
