import os
import subprocess

import pytest

from cli import jobs


@pytest.fixture(scope="module", params=[jobs.image_job, jobs.sdm_job], ids=["image", "sdm"])
def job(request, tmp_path_factory):
    """A cv command of either model, without --out."""
    return [str(word) for word in request.param(tmp_path_factory.mktemp("data"))]


@pytest.fixture(scope="module")
def reference(gridfold, job, tmp_path_factory):
    """The results of that command, run one task at a time."""
    out = tmp_path_factory.mktemp("reference")
    gridfold(*job, "--jobs-per-device", 1, "--out", out, env=jobs.TWO_DEVICES)
    return out


@pytest.fixture(scope="session")
def as_a_user(programs):
    """Runs the command so that files' permissions bind it, even for root."""
    drop = (
        ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    )

    def run(*arguments, env=None):
        command = [*drop, programs / "gridfold", *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, text=True, env=os.environ | (env or {}), check=False
        )

    return run
