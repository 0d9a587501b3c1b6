"""A GPU's memory that runs out unannounced, and its watchdog."""

import pytest
from cli.jobs import score_bytes, summary
from posed.poses import posed, products

# OpenCL's codes for a failed allocation, and for no resources on the device and on the host.
REPORTS = [f"{moment} {code}" for moment in ("creation", "use", "wait") for code in (-4, -5, -6)]


@pytest.fixture(scope="module")
def alone(gridfold, job, tmp_path_factory):
    """The search on a posed device, one task at a time, with no launch cut into pieces."""
    out = tmp_path_factory.mktemp("alone")
    gridfold(*job, "--jobs-per-device", 1, "--out", out, env=posed("mi250", pose_units=10**6))
    return out


@pytest.mark.parametrize("report", REPORTS)
def test_exhausted_memory_lowers_the_jobs(gridfold, job, alone, tmp_path, report):
    env = posed("mi250", pose_free=1.1 * summary(alone)["peak_device_bytes"], pose_exhaustion=report)
    gridfold(*job, "--jobs-per-device", 8, "--out", tmp_path, env=env)
    assert score_bytes(tmp_path) == score_bytes(alone)
    assert "low-memory" in summary(tmp_path)["warning_codes"]
    assert summary(tmp_path)["tasks"]["jobs_per_device"] < 8


@pytest.mark.parametrize("report", ["creation -6", "use -4", "wait -5"])
def test_no_room_for_one_fit_is_an_error(gridfold, job, alone, tmp_path, report):
    env = posed("mi250", pose_free=0.2 * summary(alone)["peak_device_bytes"], pose_exhaustion=report)
    done = gridfold(*job, "--out", tmp_path, env=env, status=1)
    assert "gpu:0" in done.stderr.splitlines()[-1]
    assert not (tmp_path / "summary.json").exists()


def test_launches_in_pieces_give_the_same_bits(gridfold, job, alone, tmp_path):
    gridfold(*job, "--out", tmp_path, env=posed("mi250", pose_units=1))
    assert score_bytes(tmp_path) == score_bytes(alone)


def test_a_long_product_is_cut_by_rows_and_by_terms():
    products([(130, 35000, 1000, 1)], posed("m1", fault="reject:Xgemm"))
