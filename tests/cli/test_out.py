"""Whatever would keep a result from its place in --out is found before the work, and nothing is lost."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from cli.jobs import TWO_DEVICES, await_records, environment, score_bytes, summary

# No work fits in this, so a run that gets as far as the device ends with status 1, and not with 2.
NO_WORK = ["--memory-limit", 16]
GRID = "cube/visibilities.npz --npix 64 --cell 0.06 --spectral cube"
IMAGE = f"{GRID} --tsv 1 --max-evaluations 3 --beam auto --radial-profile"
SURVEY = "--species survey/species.csv --env survey/env.csv"
SDM = f"{SURVEY} --family gaussian --epochs 3"
# With the options that make each write all that it can.
COMMANDS = [
    "image simulate --visibilities 100",
    f"image dirty {GRID}",
    f"image fit {IMAGE}",
    f"image cv {IMAGE} --folds 2",
    "image predict cube/truth.fits cube/visibilities.npz --spectral cube",
    "sdm simulate --sites 20",
    "sdm simulate --model fit/model.npz --env survey/env.csv",
    f"sdm fit {SDM}",
    f"sdm cv {SDM} --folds 2 --env-l2 0.01,0.1",
    "sdm predict fit/model.npz --env survey/env.csv --observed survey/species.csv",
    f"sdm explain fit/model.npz {SURVEY} --bootstrap 2 --covariance",
    "sdm export fit/model.npz",
]


@pytest.fixture(scope="module")
def inputs(gridfold, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        gridfold("image", "simulate", "--visibilities", 300, "--channels", 2, "--no-plots", "--out", "cube")
        gridfold("sdm", "simulate", "--sites", 40, "--species", 4, "--out", "survey")
        gridfold("sdm", "fit", *SURVEY.split(), "--epochs", 3, "--no-plots", "--out", "fit")
        yield folder


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: "-".join(command.split()[:2]))
def test_every_result_is_claimed_before_the_work(gridfold, inputs, tmp_path, command):
    gridfold(*command.split(), "--out", tmp_path / "clean")
    words = command.split() + ([] if command.startswith("image simulate") else NO_WORK)
    for name in [*summary(tmp_path / "clean")["files"], "summary.json"]:
        out = tmp_path / name
        out.mkdir()
        (out / name).write_text("mine")
        assert "--overwrite" in gridfold(*words, "--out", out, status=2).stderr
        assert [path.read_text() for path in out.iterdir()] == ["mine"]

        (out / name).unlink()
        (out / name).mkdir()
        assert f"{name} is a folder" in gridfold(*words, "--out", out, "--overwrite", status=2).stderr
        assert [path.name for path in out.iterdir()] == [name]


def test_a_name_that_the_run_does_not_need_is_no_clash(gridfold, inputs, tmp_path):
    for name in ("dispersions.csv", "loss.png"):
        (tmp_path / name).write_text("mine")
    gridfold("sdm", "fit", *SURVEY.split(), "--epochs", 3, "--no-plots", "--out", tmp_path)
    assert (tmp_path / "dispersions.csv").read_text() == (tmp_path / "loss.png").read_text() == "mine"


def test_an_input_is_not_replaced(gridfold, job, tmp_path):
    source = next(word for word in job if Path(word).is_file())
    name = "model.npz" if job[0] == "sdm" else "residual.fits"
    words = [shutil.copy(source, tmp_path / name) if word == source else word for word in job]
    assert "is an input" in gridfold(*words, *NO_WORK, "--out", tmp_path, "--overwrite", status=2).stderr
    assert (tmp_path / name).read_bytes() == Path(source).read_bytes()


@pytest.mark.parametrize(
    ("file", "out"), [("a", "a"), ("a", "a/b"), ("journal", "."), ("journal/round-2", ".")]
)
def test_a_file_where_a_folder_must_be(gridfold, job, tmp_path, file, out):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("mine")
    said = gridfold(*job, *NO_WORK, "--out", tmp_path / out, "--overwrite", status=2).stderr
    assert "Not a directory" in said and str(tmp_path / file) in said
    assert (tmp_path / file).read_text() == "mine"


@pytest.mark.parametrize("locked", [".", "journal"])
def test_a_folder_that_cannot_be_written(as_a_user, job, tmp_path, locked):
    (tmp_path / "journal").mkdir()
    (tmp_path / locked).chmod(0o555)
    done = as_a_user(*job, *NO_WORK, "--out", tmp_path)
    assert done.returncode == 2 and "Permission denied" in done.stderr, done.stderr


@pytest.fixture
def paused(programs, job, tmp_path):
    """A search in tmp_path, stopped among its tasks."""
    process = subprocess.Popen(
        [programs / "gridfold", *job, "--out", tmp_path], env=environment(), stderr=subprocess.PIPE, text=True
    )
    await_records(process, tmp_path, 1)
    process.send_signal(signal.SIGSTOP)
    yield process
    process.kill()
    process.communicate()


def test_another_run_at_work(gridfold, job, reference, paused, tmp_path):
    for other in ([*job, "--seed", 1, *NO_WORK], ["sdm", "simulate"]):
        assert "another run is at work" in gridfold(*other, "--out", tmp_path, "--overwrite", status=2).stderr
    gridfold(*job, "--shard", "7/8", "--out", tmp_path, env=TWO_DEVICES)
    paused.send_signal(signal.SIGCONT)
    assert paused.wait() == 0
    assert score_bytes(tmp_path) == score_bytes(reference)


def test_a_killed_run_holds_nothing(gridfold, paused, tmp_path):
    paused.kill()
    paused.wait()
    gridfold("sdm", "simulate", "--sites", 20, "--out", tmp_path)


@pytest.mark.parametrize("name", ["history.csv", "summary.json"])
def test_a_clash_that_arises_during_the_work_costs_no_result(reference, paused, tmp_path, name):
    (tmp_path / name).write_text("mine")
    paused.send_signal(signal.SIGCONT)
    assert paused.wait() == 2
    (aside,) = tmp_path.glob("set-aside-*")
    assert f"results are in {aside}" in paused.stderr.read()
    assert (tmp_path / name).read_text() == "mine"
    assert score_bytes(aside) == score_bytes(reference)
    assert {path.name for path in aside.iterdir()} == {"summary.json", *summary(reference)["files"]}
