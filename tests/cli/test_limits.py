"""Input past a stated limit is refused before it is held in memory."""

import io
import resource
import subprocess
import zipfile

import numpy as np
import pytest

# Enough for the OpenCL driver, and far less than any of these inputs asks for.
CAP = 1 << 30


def write_visibilities(path):
    np.savez(path, uu=[1e5, 2e5], vv=[2e5, -1e5], data=[1 + 0j, 1 + 0j], weight=[1.0, 1.0])
    return path


def vast_image(folder):
    return ["image", "fit", write_visibilities(folder / "vis.npz"), "--npix", 1_000_000, "--cell", 0.1]


def vast_array(folder):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": True, "shape": (2, 10**10)}
    )
    with zipfile.ZipFile(folder / "vis.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("uu", "vv", "data_re", "data_im", "weight"):
            archive.writestr(f"{name}.npy", header.getvalue() + bytes(100_000))
    return ["image", "fit", folder / "vis.npz"]


def survey(folder, env):
    (folder / "y.csv").write_text("a,b\n0,1\n1,0\n1,1\n")
    (folder / "x.csv").write_text(env)
    return ["sdm", "fit", "--species", folder / "y.csv", "--env", folder / "x.csv"]


def vast_table(folder):
    return survey(folder, ",".join(f"x{k}" for k in range(20_000)) + "\n" + ("1," * 19_999 + "1\n") * 3)


def vast_name(folder):
    return survey(folder, "x" * 2000 + "\n1\n2\n3\n")


def endless_cell(folder):
    words = survey(folder, 'x\n1\n"' + "y" * 1_000_000)
    with open(folder / "x.csv", "ab") as file:
        file.truncate(8 << 30)  # sparse
    return words


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (vast_image, "16384"),
        (vast_array, "more than the file holds"),
        (vast_table, "10000"),
        (vast_name, "1024"),
        (endless_cell, "65536"),
    ],
)
def test_it_is_refused_under_a_memory_cap(programs, tmp_path, make, words):
    # A sanitizer reserves terabytes as it starts.
    sanitized = b"__asan_init" in (programs / "gridfold").read_bytes()
    done = subprocess.run(
        [programs / "gridfold", *map(str, make(tmp_path)), "--out", tmp_path / "out"],
        preexec_fn=None if sanitized else lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2, done.stderr
    assert words in done.stderr.replace(",", "")
