"""gridfold-mpi under a real mpirun, and its example for Slurm."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from cli.jobs import (
    TASKS,
    TWO_DEVICES,
    await_records,
    data_limit,
    environment,
    image_job,
    keep_kernel_cache,
    records,
    score_bytes,
    score_rows,
    summary,
)

MPIRUN = [
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--bind-to",
    "none",
    "--mca",
    "btl",
    "self,vader",
]
SLURM = Path(__file__).parents[2] / "examples" / "slurm"


def start(programs, ranks, *words):
    command = [*MPIRUN, "-n", ranks, programs / "gridfold-mpi", *words]
    return subprocess.Popen(
        list(map(str, command)),
        env=environment(GRIDFOLD_DEVICE="auto"),
        text=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def finish(process, status=0):
    printed, errors = process.communicate()
    assert process.returncode == status, errors
    return printed + errors


def assert_same_products(out, reference):
    """Those made from the best setting's folds, which any rank may have fitted."""
    if (reference / "stability.fits").exists():
        np.testing.assert_allclose(*(fits.getdata(at / "stability.fits") for at in (out, reference)), 1e-5)
    else:
        for name in ("out_of_fold.csv", "species_scores.csv"):
            assert (out / name).read_bytes() == (reference / name).read_bytes()


def test_ranks_share_out_devices_and_tasks(programs, job, reference, tmp_path):
    printed = finish(start(programs, 3, *job, "--trials", 2, "--out", tmp_path))
    assert score_bytes(tmp_path) == score_bytes(reference)
    assert_same_products(tmp_path, reference)
    assert summary(tmp_path)["devices"] == ["cpu:0", "cpu:1", "cpu:0"]
    assert sum(records(tmp_path)) == summary(tmp_path)["tasks"]["run"] == TASKS
    assert printed.count("mean over the folds") == printed.count("--trials counts only") == 1


def test_ranks_continue_an_interrupted_run(programs, job, reference, tmp_path):
    process = subprocess.Popen([programs / "gridfold", *job, "--out", tmp_path], env=environment())
    await_records(process, tmp_path, 3)
    process.send_signal(signal.SIGKILL)
    process.wait()
    kept = sum(records(tmp_path))
    finish(start(programs, 2, *job, "--out", tmp_path))
    assert score_bytes(tmp_path) == score_bytes(reference)
    assert_same_products(tmp_path, reference)
    assert summary(tmp_path)["tasks"]["reused"] == kept


def test_ranks_prune_as_one_process_does(programs, gridfold, job, tmp_path):
    words = [
        *job,
        "--folds",
        5,
        "--prune",
        *(["--tsv", "1e-2:1e4:4"] if job[0] == "image" else ["--env-l2", "0,10"]),
    ]
    gridfold(*words, "--out", tmp_path / "alone", env=TWO_DEVICES)
    finish(start(programs, 2, *words, "--out", tmp_path / "ranks"))
    assert score_bytes(tmp_path / "ranks") == score_bytes(tmp_path / "alone")
    assert any(row["state"] == "dropped" for row in score_rows(tmp_path / "ranks"))


def test_a_rank_that_cannot_work_leaves_its_tasks_to_the_others(programs, job, reference, tmp_path):
    words = [*job, "--out", tmp_path]
    limited = [*words, "--memory-limit", data_limit(job)]
    printed = finish(start(programs, 1, *words, ":", "-n", 1, programs / "gridfold-mpi", *limited))
    assert "rank 1 stands down" in printed
    assert_same_products(tmp_path, reference)
    assert score_bytes(tmp_path) == score_bytes(reference)


def test_a_mistake_is_reported_once(programs):
    assert finish(start(programs, 2, "sdm", "cv", "--fold", 3), status=2).count("did you mean --folds") == 1


def test_a_mistake_on_one_rank_ends_the_job(programs, job, tmp_path):
    words = [*job, "--out", tmp_path]
    process = start(programs, 1, *words, ":", "-n", 1, programs / "gridfold-mpi", *words, "--kernels", "cuda")
    assert "rank 1: --kernels must be" in finish(process, status=2)


def test_closed_streams_reach_no_file(programs, job, reference, tmp_path):
    closing = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "-"]
    command = [*MPIRUN, "-n", "2", *closing, programs / "gridfold-mpi", *job, "--out", tmp_path]
    subprocess.run(command, env=environment(), check=True, timeout=300)
    assert score_bytes(tmp_path) == score_bytes(reference)
    assert sum(records(tmp_path)) == TASKS


@pytest.mark.parametrize("job", [image_job], ids=["image"], indirect=True)
def test_the_slurm_example_runs(programs, job, reference, tmp_path):
    stand_ins = {  # for Slurm's own commands, on one node
        "sbcast": 'cp "$@"',
        "srun": f'[[ $1 == --mpi=* ]] && launch="{" ".join(MPIRUN)} -n 2" && shift\nexec $launch "${{@:3}}"',
    }
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    keep_kernel_cache(programs / "gridfold-mpi", tmp_path)
    slurm = environment(
        PATH=f"{tmp_path}:{os.environ['PATH']}",
        SLURM_TMPDIR=str(tmp_path),
        SLURM_JOB_ID="7",
        SLURM_JOB_NUM_NODES="1",
        SLURM_CPUS_PER_TASK="1",
    )
    out = tmp_path / "out"
    subprocess.run([SLURM / "mpi.sbatch", job[2], out, *job[3:]], env=slurm, check=True)
    assert score_bytes(out) == score_bytes(reference)
    assert not any(path.is_dir() for path in tmp_path.glob("gridfold-*"))


def test_ranks_refine_as_one_process_does(gridfold, programs, tmp_path):
    gridfold("image", "simulate", "--visibilities", 2000, "--no-plots", "--out", tmp_path)
    words = ["image", "cv", tmp_path / "visibilities.npz", "--folds", 2, "--no-plots"]
    gridfold(*words, "--out", tmp_path / "alone")
    finish(start(programs, 2, *words, "--out", tmp_path / "ranks"))
    assert summary(tmp_path / "ranks")["tasks"]["run"] == summary(tmp_path / "alone")["tasks"]["total"] > 30
    assert score_bytes(tmp_path / "ranks") == score_bytes(tmp_path / "alone")
