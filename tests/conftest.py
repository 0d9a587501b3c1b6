"""Fixtures for the tests that drive the command line."""

import os
import subprocess
from pathlib import Path

import pytest

SKIPPED = 77  # the status that CTest reports as a skip


@pytest.fixture(scope="session")
def programs():
    """The folder that holds the built executables."""
    return Path(os.environ["GRIDFOLD_BIN"])


@pytest.fixture(scope="session")
def gridfold(programs):
    """Runs the command, checks its exit status and returns the finished process."""

    def run(*arguments, status=0, env=None):
        command = [programs / "gridfold", *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | (env or {}), check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def real():
    """The folder with `data/` and `reference/`. Without it, the whole test file is skipped."""
    if "GRIDFOLD_TEST_DATA" not in os.environ:
        pytest.exit("GRIDFOLD_TEST_DATA is not set", SKIPPED)
    return Path(os.environ["GRIDFOLD_TEST_DATA"])
