"""What every command shares: help, mistakes, device selection and the --out folder."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from cli.jobs import TWO_DEVICES, image_job, summary

COMMANDS = [
    "devices",
    "advise",
    *(f"image {verb}" for verb in ["simulate", "info", "dirty", "fit", "cv", "predict"]),
    *(f"sdm {verb}" for verb in ["simulate", "fit", "cv", "predict", "explain", "export"]),
]


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    vis = image_job(tmp_path_factory.mktemp("data"))[2]
    return ["image", "fit", vis, "--npix", 64, "--cell", 0.1, "--tsv", 1, "--no-plots"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(gridfold, command):
    assert command in gridfold("--help").stdout
    printed = gridfold(*command.split(), "--help").stdout
    example = printed.split("Example:\n")[1]
    assert example.startswith(f"  gridfold {command}")
    if command != "advise":
        assert all(
            f"  {option}" in printed.split("Example:")[0] for option in re.findall(r"--[\w-]+", example)
        )


def test_only_images_offer_warm_starts(gridfold):
    assert "--no-warm-start" in gridfold("image", "cv", "--help").stdout
    assert "warm-start" not in gridfold("sdm", "cv", "--help").stdout


def test_version(gridfold):
    assert re.fullmatch(r"gridfold \d+\.\d+\.\d+\n", gridfold("--version").stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--sparsty", 1], "did you mean --sparsity?"),
        (["--no-plot"], "did you mean --no-plots?"),
        (["-npix", 64], "did you mean --npix?"),
        (["--cell_size", 1], "did you mean --cell?"),
        (["--folds", 3], "no option --folds; it is for image cv. "),
        (["--niter", 3], "no option --niter; `gridfold image fit --help`"),
        (["--tsv"], "--tsv needs a value"),
        (["--tsv", "0,5"], "lists and ranges are for cv"),
        (["--tsv", -1], "--tsv must be a number from 0"),
        (["--memory-limit", "lots"], "such as 512M"),
        (["--kernels", "cuda"], "auto|cpu|gpu"),
        (["--device", "cuda:0"], "write gpu:0"),
        (["--device", "gpu:7"], "cpu:1"),
        (["--device", "all", "--device-shares", "1,2,3"], "a number from 0 up for each selected device"),
        (["--device", "all", "--device-shares", "0,0"], "and not all 0; 2 are selected"),
    ],
)
def test_mistakes_are_explained_and_write_nothing(gridfold, fit, tmp_path, words, message):
    done = gridfold(*fit, "--out", tmp_path / "out", *words, status=2, env=TWO_DEVICES)
    assert message in done.stderr
    assert done.stdout == "" and not list(tmp_path.glob("out/*"))


def test_a_mistyped_command_gets_the_nearest(gridfold):
    assert "did you mean 'sdm predict'?" in gridfold("sdm", "perdict", status=2).stderr
    assert "did you mean 'image fit' or 'sdm fit'?" in gridfold("fit", "vis.npz", status=2).stderr
    assert "did you mean" not in gridfold("clean", "vis.npz", status=2).stderr


def test_layers_joined_by_commas_are_corrected(gridfold):
    assert "joined as in 10-10" in gridfold("sdm", "fit", "--hidden", "10,10", status=2).stderr


def test_listed_ids_are_selectors(gridfold, fit, tmp_path):
    devices = json.loads(gridfold("devices", "--json", env=TWO_DEVICES).stdout)
    assert [device["id"] for device in devices] == ["cpu:0", "cpu:1"]
    assert all({"name", "type", "platform", "memory_bytes"} <= set(device) for device in devices)
    gridfold(*fit, "--out", tmp_path, env=TWO_DEVICES | {"GRIDFOLD_DEVICE": "cpu:1"})
    assert summary(tmp_path)["devices"] == ["cpu:1"]
    said = gridfold(
        *fit, "--out", tmp_path, "--device", "auto", env=TWO_DEVICES | {"GRIDFOLD_DEVICE": "cpu:1"}
    ).stderr
    assert "auto chose cpu:0" in said and summary(tmp_path)["devices"] == ["cpu:0"]


def test_no_runtime_says_what_to_install(gridfold, tmp_path):
    assert "pocl-opencl-icd" in gridfold("devices", status=2, env={"OCL_ICD_VENDORS": str(tmp_path)}).stderr


def test_the_summary_has_the_common_keys(programs, fit, tmp_path):
    out = tmp_path / "a b" / os.fsdecode(b"gr\xfcn")  # created with its parent, though its name is not UTF-8
    subprocess.run([programs / "gridfold", *map(str, fit), "--out", out], check=True, capture_output=True)
    result = summary(out)
    assert (result["format"], result["command"]) == (1, "image fit")
    # This grid is too coarse for the data, and its strength too high.
    assert result["warning_codes"][0] == "poor-fit" and len(result["warnings"]) == len(
        result["warning_codes"]
    )
    assert (result["options"]["tsv"], result["options"]["npix"], result["options"]["seed"]) == (1, 64, 0)
    seconds = result["seconds"]
    assert 0 < seconds["read"] + seconds["compile"] + seconds["train"] <= seconds["total"]
    assert result["peak_device_bytes"] > 64 * 64 * 4
    assert sorted(path.name for path in out.iterdir()) == sorted([*result["files"], "summary.json"])


def test_only_overwrite_replaces_another_runs_results(gridfold, fit, tmp_path):
    gridfold(*fit, "--out", tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    image = (tmp_path / "image.fits").read_bytes()
    gridfold(*fit, "--out", tmp_path, "--quiet", "--memory-limit", "1G", "--tv", 0, "--tsv", "1.0")
    assert "--overwrite" in gridfold(*fit, "--tsv", 2, "--out", tmp_path, status=2).stderr
    gridfold(*fit, "--tsv", 2, "--out", tmp_path, "--overwrite", "--memory-limit", "1K", status=1)
    assert (tmp_path / "image.fits").read_bytes() == image

    gridfold("image", "dirty", *fit[2:7], "--no-plots", "--out", tmp_path, "--overwrite")
    assert {path.name for path in tmp_path.iterdir()} == {
        "notes.txt",
        "summary.json",
        *summary(tmp_path)["files"],
    }
    assert not (tmp_path / "image.fits").exists()


def test_a_users_own_file_is_not_replaced(gridfold, fit, tmp_path):
    (tmp_path / "history.csv").write_text("mine")
    assert "history.csv" in gridfold(*fit, "--out", tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_another_programs_summary_names_nothing_to_remove(gridfold, fit, tmp_path):
    (tmp_path / "summary.json").write_text('{"files": ["thesis.tex"]}')
    (tmp_path / "thesis.tex").write_text("mine")
    gridfold(*fit, "--out", tmp_path, status=2)
    gridfold(*fit, "--out", tmp_path, "--overwrite")
    assert (tmp_path / "thesis.tex").read_text() == "mine"


def test_overwriting_keeps_the_results_that_a_run_reads(gridfold, fit, tmp_path):
    gridfold(*fit, "--out", tmp_path)
    gridfold(*fit, "--start", tmp_path / "image.fits", "--out", tmp_path, "--overwrite", status=2)
    gridfold("image", "predict", tmp_path / "image.fits", fit[2], "--out", tmp_path, "--overwrite")
    assert (tmp_path / "image.fits").exists()


def test_the_bar_shows_on_a_terminal_only(programs, gridfold, fit, tmp_path):
    words = [
        *map(str, fit),
        "--tolerance",
        "0",
        "--optimizer",
        "adam",
        "--max-evaluations",
        "1000000",
        "--out",
        tmp_path,
    ]
    reader, terminal = pty.openpty()
    process = subprocess.Popen([programs / "gridfold", *words], stderr=terminal)
    os.close(terminal)
    shown = b""
    while b" left" not in shown:
        shown += os.read(reader, 4096)
    process.terminate()
    assert process.wait() == 143
    os.close(reader)
    assert re.search(rb"\[#* *\] evaluation \d+/1000000", shown)
    assert "\r" not in gridfold(*words, "--max-evaluations", 3000).stderr


def test_every_warning_code_is_in_the_manual():
    root = Path(__file__).parents[2]
    sources = "".join(path.read_text() for path in (root / "src").rglob("*.c"))
    used = set(re.findall(r'\b(?:gfold_)?warn\(\s*[^;",]+,\s*(?:[^;",]+\? )?"([a-z-]+)"(?:,| :)', sources))
    manual = (root / "docs/reference/warnings.md").read_text()
    listed = set(re.findall(r"^\| `([a-z-]+)` \|", manual, re.MULTILINE))
    assert len(used) > 40 and used == listed
