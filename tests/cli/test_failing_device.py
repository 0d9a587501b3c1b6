"""A search outlives its first device, whenever that fails."""

import pytest
from cli.jobs import TWO_DEVICES, score_bytes, summary


@pytest.mark.parametrize("stage", ["open", "upload", "launch"])
def test_the_other_device_searches_and_refits(programs, gridfold, job, reference, tmp_path, stage):
    fault = {"LD_PRELOAD": str(programs.parent / "lib" / "libfailing_device.so"), "GRIDFOLD_FAULT": stage}
    assert "failed on cpu:0" in gridfold(*job, "--out", tmp_path, env=TWO_DEVICES | fault, status=1).stderr
    gridfold(*job, "--device", "all", "--out", tmp_path, env=TWO_DEVICES | fault)
    assert score_bytes(tmp_path) == score_bytes(reference)
    result, expected = summary(tmp_path), summary(reference)
    refit = "loss" if job[0] == "image" else "log_likelihood"
    assert (result[refit], result["files"]) == (expected[refit], expected["files"])
    assert result["tasks"]["jobs_per_device"] == 1
    assert any("failed on cpu:0" in warning for warning in result["warnings"])
