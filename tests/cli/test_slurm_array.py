"""The example of a job array, under the variables that Slurm gives each of its tasks."""

import os
import subprocess
from pathlib import Path

import pytest
from cli.jobs import TASKS, environment, keep_kernel_cache, records, score_bytes, sdm_job, summary

SCRIPT = Path(__file__).parents[2] / "examples" / "slurm" / "array.sbatch"

pytestmark = pytest.mark.parametrize("job", [sdm_job], ids=["sdm"], indirect=True)


@pytest.fixture
def submit(programs, job, tmp_path):
    """Runs one task of an array, or the job that merges, into tmp_path/out."""
    keep_kernel_cache(programs / "gridfold", tmp_path)
    slurm = environment(
        PATH=f"{tmp_path}:{os.environ['PATH']}", SLURM_TMPDIR=str(tmp_path), SLURM_CPUS_PER_TASK="1"
    )

    def run(task=None, array=(), status=0):
        variables = {"ID": task, "COUNT": len(array), "MIN": min(array), "MAX": max(array)} if array else {}
        done = subprocess.run(
            [SCRIPT, job[3], job[5], tmp_path / "out", *job[6:]],
            env=slurm | {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stderr
        assert not list(tmp_path.glob("gridfold-*"))
        return done

    return run


@pytest.mark.parametrize(
    ("array", "failed"), [(range(10), [3, 7]), (range(4), [0, 1]), (range(1, 4), [3])], ids=str
)
def test_the_tasks_that_failed_are_submitted_again(submit, reference, tmp_path, array, failed):
    out = tmp_path / "out"
    for task in array:
        if task not in failed:
            submit(task, array)
    for task in failed:
        share = len(range(task - array[0], TASKS, len(array)))
        assert f"shard {task - array[0]}/{len(array)} ran {share} of" in submit(task, failed).stdout
    assert sum(records(out)) == TASKS
    submit()
    assert summary(out)["tasks"]["reused"] == TASKS
    assert score_bytes(out) == score_bytes(reference)


def test_an_array_that_cannot_be_dealt_out_is_refused(submit, tmp_path):
    assert "submit a whole range" in submit(3, [3, 7], status=2).stderr
    submit(0, range(10))
    assert "is not in the array 0-9" in submit(12, range(16), status=2).stderr
    (tmp_path / "out" / "array-range").unlink()
    assert "shard 12/16" in submit(12, range(16)).stdout
