"""`devices --check` on the device under test."""

import os

import pytest


def test_every_check_passes(gridfold):
    report = gridfold("devices", "--check", "--device", os.environ.get("GRIDFOLD_DEVICE", "auto")).stdout
    assert f"kernels in the {os.environ['GRIDFOLD_KERNELS']} form" in report
    assert "15 of 15 checks passed" in report


@pytest.mark.parametrize("words", [["--json"], ["--device", "gpu:99"]])
def test_bad_usage(gridfold, words):
    assert gridfold("devices", "--check", *words, status=2).stdout == ""
