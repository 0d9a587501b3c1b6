"""Whatever the schedule, and whatever interrupts it, a search writes the same scores."""

import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from cli.jobs import (
    TASKS,
    TWO_DEVICES,
    await_records,
    data_limit,
    environment,
    records,
    score_bytes,
    score_rows,
    summary,
)


def start(programs, *words):
    return subprocess.Popen(
        [programs / "gridfold", *map(str, words)],
        env=environment(),
        text=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )


def counts(out):
    tasks = summary(out)["tasks"]
    assert tasks["total"] == TASKS
    return tasks["run"], tasks["reused"]


def test_scores_are_sorted_and_the_best_has_the_lowest_mean(reference):
    rows = score_rows(reference)
    assert [(int(row["setting"]), int(row["fold"])) for row in rows] == [
        divmod(task, 3) for task in range(TASKS)
    ]
    best = summary(reference)["best"]
    assert list(rows[0])[:6] == ["setting", "fold", *best, "train", "test"]
    lowest = min(
        range(0, TASKS, 3), key=lambda first: sum(float(row["test"]) for row in rows[first : first + 3])
    )
    assert best == {name: float(rows[lowest][name]) for name in best}
    assert counts(reference) == (TASKS, 0)


@pytest.mark.parametrize(
    ("devices", "schedule"),
    [
        ("basic basic", ["--device", "all"]),
        ("pthread", ["--jobs-per-device", 5]),
        ("basic pthread", ["--device", "all"]),
    ],
)
def test_devices_and_jobs_change_nothing(gridfold, job, reference, tmp_path, devices, schedule):
    gridfold(*job, *schedule, "--out", tmp_path, env=TWO_DEVICES | {"POCL_DEVICES": devices})
    assert score_bytes(tmp_path) == score_bytes(reference)
    assert len(summary(tmp_path)["devices"]) == len(devices.split())


def test_shards_run_at_once_and_merge(programs, gridfold, job, reference, tmp_path):
    shards = [start(programs, *job, "--shard", f"{index}/3", "--out", tmp_path) for index in range(3)]
    assert [(shard.communicate(), shard.returncode)[1] for shard in shards] == [0, 0, 0]
    assert len(records(tmp_path)) == 3 and sum(records(tmp_path)) == TASKS
    assert not (tmp_path / "scores.csv").exists()
    gridfold(*job, "--out", tmp_path, env=TWO_DEVICES)
    assert score_bytes(tmp_path) == score_bytes(reference)
    gridfold(*job, "--shard", "0/3", "--out", tmp_path, env=TWO_DEVICES)
    assert counts(tmp_path) == (0, TASKS)
    assert summary(tmp_path)["best"] == summary(reference)["best"]


def test_journals_from_several_folders_can_be_copied_together(gridfold, job, reference, tmp_path):
    for index in "01":
        gridfold(*job, "--shard", f"{index}/2", "--out", tmp_path / index, env=TWO_DEVICES)
        shutil.copytree(tmp_path / index / "journal", tmp_path / "all" / "journal", dirs_exist_ok=True)
    gridfold(*job, "--out", tmp_path / "all", env=TWO_DEVICES)
    assert counts(tmp_path / "all") == (0, TASKS)
    assert score_bytes(tmp_path / "all") == score_bytes(reference)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_continues(programs, gridfold, job, reference, tmp_path, number):
    process = start(programs, *job, "--out", tmp_path)
    await_records(process, tmp_path, 3)
    process.send_signal(number)
    process.communicate()
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
    assert [path.name for path in tmp_path.iterdir()] == ["journal"]

    (journal,) = tmp_path.glob("journal/*.jsonl")
    journal.write_bytes(journal.read_bytes()[:-9])
    kept = sum(records(tmp_path))
    assert "another run" in gridfold(*job, "--seed", 1, "--out", tmp_path, env=TWO_DEVICES, status=2).stderr
    gridfold(*job, "--out", tmp_path, env=TWO_DEVICES)
    assert score_bytes(tmp_path) == score_bytes(reference)
    assert counts(tmp_path) == (TASKS - kept, kept)
    assert not list(tmp_path.glob(".*"))


def test_a_run_is_known_by_its_data_not_by_its_paths(gridfold, job, reference, tmp_path):
    out = shutil.copytree(reference, tmp_path / "out")
    moved = [shutil.copy(word, tmp_path) if Path(word).is_file() else word for word in job]
    gridfold(*moved, "--out", out, env=TWO_DEVICES)
    assert counts(out) == (0, TASKS)

    if job[0] == "sdm":
        species = tmp_path / "species.csv"
        species.write_text(species.read_text().replace("\n0,", "\n1,", 1))
    else:
        moved += ["--sigma-scale", 2]
    assert "--overwrite" in gridfold(*moved, "--out", out, env=TWO_DEVICES, status=2).stderr
    assert score_bytes(out) == score_bytes(reference)
    gridfold(*moved, "--out", out, "--overwrite", env=TWO_DEVICES)
    assert counts(out) == (TASKS, 0)
    assert score_bytes(out) != score_bytes(reference)


def test_the_size_that_an_error_asks_for_is_enough(gridfold, job, reference, tmp_path):
    refusal = gridfold(*job, "--memory-limit", data_limit(job), "--out", tmp_path, status=1).stderr
    needed = re.search(r"one fit needs .*?, ([\d.]+ \w+) with what is there", refusal)[1]
    gridfold(*job, "--memory-limit", needed, "--jobs-per-device", 4, "--out", tmp_path)
    assert score_bytes(tmp_path) == score_bytes(reference)
    assert summary(tmp_path)["tasks"]["jobs_per_device"] == 1
    assert summary(tmp_path)["peak_device_bytes"] <= summary(tmp_path)["options"]["memory-limit"]


def test_memory_does_not_grow_with_folds(gridfold, job, reference, tmp_path):
    gridfold(*job, "--folds", 20, "--out", tmp_path, env=TWO_DEVICES)
    assert summary(tmp_path)["tasks"]["total"] == 160
    assert summary(tmp_path)["peak_device_bytes"] <= 1.05 * summary(reference)["peak_device_bytes"]


def test_the_profile_accounts_for_the_device(gridfold, job, tmp_path):
    printed = gridfold(*job, "--profile", "--jobs-per-device", 1, "--out", tmp_path).stdout
    (profile,) = summary(tmp_path)["profile"]
    commands = profile["kernels"] + profile["transfers"]
    assert profile["busy_seconds"] == pytest.approx(sum(row["seconds"] for row in commands), rel=0.01)
    assert {"upload", "download"} <= {row["name"] for row in profile["transfers"]}
    assert 0 < profile["busy_share"] <= 1
    assert profile["kernels"][0]["name"] in printed and "peak memory" in printed


def test_advice_tries_every_device_and_writes_nothing(gridfold, job, tmp_path):
    words = ["advise", *job, "--out", tmp_path / "unused", "--trial-seconds", 0.1]
    advice = json.loads(gridfold(*words, "--json", env=TWO_DEVICES).stdout)
    assert [trial["device"] for trial in advice["trials"]] == ["cpu:0", "cpu:1"]
    assert all(trial["steps_per_second"] > 0 and trial["peak_bytes"] > 0 for trial in advice["trials"])
    assert (advice["gpu_pays"], advice["tasks"], advice["fits"]) == (False, TASKS, TASKS + 3 + 1)
    assert (advice["batch"] is not None) == (job[0] == "sdm")
    assert "sbatch --cpus-per-task=" in gridfold(*words).stdout
    assert not (tmp_path / "unused").exists()


def test_advice_on_a_cube_counts_every_channel(gridfold, tmp_path):
    gridfold("image", "simulate", "--visibilities", 300, "--channels", 5, "--no-plots", "--out", tmp_path)
    fit = ["image", "fit", tmp_path / "visibilities.npz", "--npix", 64, "--cell", 0.06, "--spectral", "cube"]
    assert json.loads(gridfold("advise", *fit, "--trial-seconds", 0.05, "--json").stdout)["fits"] == 5
