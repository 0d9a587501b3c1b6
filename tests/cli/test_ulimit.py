"""Under `ulimit -v` or `-d`, a run succeeds, or names the limit and one that is enough. It never crashes."""

import os
import re
import resource
import subprocess

import pytest
from cli.jobs import score_bytes, summary

LIMITS = {"v": resource.RLIMIT_AS, "d": resource.RLIMIT_DATA, "s": resource.RLIMIT_STACK}
# The threaded device, with as many threads on every machine.
POCL = {"POCL_DEVICES": "pthread", "POCL_MAX_PTHREAD_COUNT": "2", "GRIDFOLD_DEVICE": "cpu:0"}
# In MiB, from where the driver cannot be loaded to where one job fits.
SWEEPS = {"v": range(150, 1000, 30), "d": range(30, 800, 30)}


@pytest.fixture(scope="module")
def limited(programs):
    """Runs the command under limits in MiB, such as v=500."""

    def run(*words, env=POCL, **limits):
        def apply():
            for flag, size in limits.items():
                resource.setrlimit(LIMITS[flag], (size << 20, size << 20))

        done = subprocess.run(
            [programs / "gridfold", *map(str, words)],
            preexec_fn=apply,
            env={name: value for name, value in os.environ.items() if name not in POCL} | env,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode in (0, 1, 2), (limits, done.stderr)
        assert not re.search("crashed|aborted|ended the run", done.stderr), (limits, done.stderr)
        return done

    return run


def as_fit(job):
    """One fit of the same model."""
    words = job[:7] + ["--tsv", "1"] if job[0] == "image" else job[:8]
    return [words[0], "fit", *words[2:]]


def suggested(done):
    return int(re.search(r"raise the limit to (\d+)", done.stderr)[1]) // 1024


def first_success(limited, words, flag):
    for size in SWEEPS[flag]:
        done = limited(*words, **{flag: size})
        if done.returncode == 0:
            assert size > SWEEPS[flag][0]
            return size
        assert f"`ulimit -{flag} {size << 10}`" in done.stderr and "raise the limit" in done.stderr
    pytest.fail(done.stderr)


@pytest.mark.parametrize("flag", SWEEPS)
def test_a_fit_under_each_limit(limited, job, tmp_path, flag):
    limited(*as_fit(job), "--out", tmp_path / "free")
    first_success(limited, [*as_fit(job), "--out", tmp_path / "limited"], flag)
    result = "image.fits" if job[0] == "image" else "coefficients.csv"
    assert (tmp_path / "limited" / result).read_bytes() == (tmp_path / "free" / result).read_bytes()


@pytest.mark.parametrize("flag", SWEEPS)
def test_a_search_lowers_its_jobs_to_fit(limited, job, reference, tmp_path, flag):
    first_success(limited, [*job, "--jobs-per-device", 12, "--out", tmp_path], flag)
    assert score_bytes(tmp_path) == score_bytes(reference)
    assert summary(tmp_path)["tasks"]["jobs_per_device"] < 12


def test_buffers_that_do_not_fit_are_refused(gridfold, limited, tmp_path):
    gridfold("image", "simulate", "--visibilities", 100, "--no-plots", "--out", tmp_path)
    words = ["image", "fit", tmp_path / "visibilities.npz", "--npix", 4096, "--cell", 0.002, "--tsv", 1]
    done = limited(*words, "--out", tmp_path / "fit", v=1200)
    assert done.returncode == 1 and "make the model smaller" in done.stderr and suggested(done) > 2000


def test_the_limit_that_is_suggested_is_enough_to_compile(limited, tmp_path):
    (tmp_path / "y.csv").write_text("a,b\n" + "0,1\n1,0\n1,1\n0,0\n" * 3)
    words = ["sdm", "fit", "--species", tmp_path / "y.csv", "--factors", 0, "--epochs", 1, "--out", tmp_path]
    cold = POCL | {"POCL_CACHE_DIR": str(tmp_path / "cache")}
    first = limited(*words, env=cold, v=200)
    # These stop before the compiler starts, or after it has taken its share.
    for size in range(450, 660, 70):
        done = limited(*words, env=cold, v=size)
        assert done.returncode == 0 or f"`ulimit -v {size << 10}`" in done.stderr
    assert limited(*words, env=cold, v=suggested(first)).returncode == 0


def test_threads_are_lowered_to_fit_unless_they_were_chosen(limited):
    chosen = limited("devices", env=POCL | {"POCL_MAX_PTHREAD_COUNT": "128"}, v=2000)
    assert chosen.returncode == 2 and "lower POCL_MAX_PTHREAD_COUNT" in chosen.stderr
    # Each thread's stack is as large as `ulimit -s`.
    lowered = limited("devices", "--json", env={"POCL_DEVICES": "pthread"}, v=1500, s=400)
    assert '"compute_units": 1' in lowered.stdout


def test_openblas_is_kept_to_one_thread(limited, programs):
    blas = POCL | {"LD_PRELOAD": str(programs.parent / "lib" / "libgreedy_blas.so")}
    assert "cpu:0" in limited("devices", env=blas, v=2000).stdout
