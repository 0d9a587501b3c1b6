"""A full disk or a kill, at each write and each rename of a run, leaves only whole files."""

import itertools
import json
import os
import shutil
import signal
import subprocess

import pytest

# The files whose bytes do not depend on how long the run took.
REPEATABLE = ("*.fits", "*.npz", "*.png", "species.csv", "env.csv", "coords.csv", "folds.csv")


def results(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def repeatable(folder):
    return {path.name: path.read_bytes() for pattern in REPEATABLE for path in folder.glob(pattern)}


def interrupt(programs, command, out, fault, at):
    settings = {
        "LD_PRELOAD": str(programs.parent / "lib" / "libdisk_faults.so"),
        "GRIDFOLD_FAULT": fault,
        "GRIDFOLD_FAULT_FOLDER": str(out.resolve()),
        "GRIDFOLD_FAULT_AT": str(at),
    }
    words = [programs / "gridfold", *map(str, command), "--out", out.resolve()]
    return subprocess.run(words, env=os.environ | settings, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("fault", ["full", "kill"])
@pytest.mark.parametrize(
    "command", ["image simulate --visibilities 200", "sdm simulate --sites 20 --species 4"]
)
def test_replacing_earlier_results(gridfold, programs, tmp_path, command, fault):
    old, new, out = tmp_path / "old", tmp_path / "new", tmp_path / "out"
    again = [*command.split(), "--seed", 2, "--overwrite"]
    gridfold(*command.split(), "--seed", 1, "--out", old)
    gridfold(*again, "--out", new)
    assert repeatable(old) != repeatable(new)

    for at in itertools.count(1):
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(old, out)
        done = interrupt(programs, again, out, fault, at)
        if done.returncode == 0:
            break
        if fault == "full":
            assert done.returncode == 1 and "cannot write" in done.stderr, done.stderr
            assert results(out) == results(old)
            assert len(list(out.iterdir())) == len(results(old))
            continue
        assert done.returncode == -signal.SIGKILL, done.stderr
        for name, contents in repeatable(out).items():
            assert contents in (results(old)[name], results(new)[name])
        # A summary vouches for the files beside it, so it never stands among a mixture.
        if (out / "summary.json").exists():
            assert results(out)["summary.json"] == results(old)["summary.json"]
            assert repeatable(out) == repeatable(old)
    assert at > 3
    assert repeatable(out) == repeatable(new)


def test_a_search_goes_on_after_the_disk_was_full(gridfold, programs, tmp_path):
    gridfold("image", "simulate", "--visibilities", 300, "--no-plots", "--out", tmp_path)
    command = [
        "image",
        "cv",
        tmp_path / "visibilities.npz",
        "--npix",
        64,
        "--cell",
        0.06,
        "--tsv",
        "1e-3,1e-2",
    ]
    command += ["--folds", 2, "--max-evaluations", 5, "--no-plots"]
    clean, out = tmp_path / "clean", tmp_path / "out"
    gridfold(*command, "--out", clean)

    # The first write is the journal's, and by the third every task is in it.
    for at in (1, 3):
        done = interrupt(programs, command, out, "full", at)
        assert done.returncode == 1 and "No space left" in done.stderr, done.stderr
        assert results(out) == {}
    gridfold(*command, "--out", out)
    assert json.loads((out / "summary.json").read_text())["tasks"]["reused"] == 4
    assert repeatable(out) == repeatable(clean)
