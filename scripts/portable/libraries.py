"""What a build takes from the system, for the portable archive and for the Python wheel."""

import functools
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util))\.so")
SPARE = ("libstdc++", "libgcc_s")  # launch.sh says why
FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
# Only their headers are used, so no program names them as its libraries.
COMPILED_IN = ("libvkfft-dev", "librandom123-dev")


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def needed_libraries(binaries: Iterable[Path]) -> dict[str, Path]:
    found = re.findall(r"(\S+) => (/.+) \(0x", output("ldd", *binaries))
    return {name: Path(path) for name, path in found if not GLIBC.match(name)}


@functools.cache
def package_of(file: Path) -> str | None:
    """The Debian package that it comes from."""
    try:
        return output("dpkg-query", "--search", "*" + str(file).removeprefix("/usr")).split(":")[0]
    except (FileNotFoundError, subprocess.CalledProcessError):
        return None


def copy_licences(top: Path, files: Iterable[Path]) -> None:
    """Debian keeps a package's terms in one file, and the common licences that it names in a folder."""
    shutil.copytree("/usr/share/common-licenses", top / "licences/common")
    for package in *map(package_of, files), *COMPILED_IN:
        shutil.copy(f"/usr/share/doc/{package}/copyright", top / f"licences/{package}")


def copy_font(folder: Path) -> Path:
    """With the file that shows it to fontconfig. Returns the original."""
    folder.mkdir()
    shutil.copy(FONT, folder)
    (folder / "fonts.conf").write_text(
        '<fontconfig><dir prefix="relative">.</dir>'
        '<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>\n'
    )
    return FONT
