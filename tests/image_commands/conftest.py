"""Fixtures for the tests of the image commands."""

import subprocess

import numpy as np
import pytest


@pytest.fixture(scope="session")
def samples(programs):
    """Reads files with the library: a row of u, two stations, time, field, v, re, im and weight for each."""

    def read(*words):
        lines = subprocess.check_output([programs / "print_origins", "--values", *map(str, words)], text=True)
        return np.array([line.split(",") for line in lines.splitlines()[1:]])

    return read
