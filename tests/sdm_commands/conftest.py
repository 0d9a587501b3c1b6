"""Running the species commands."""

import pytest


@pytest.fixture
def sdm(gridfold, tmp_path):
    """Runs a command into a new folder and returns that."""

    def run(*arguments):
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        gridfold("sdm", *arguments, "--out", out)
        return out

    return run


@pytest.fixture
def explained(sdm):
    """Fits the tables, and returns the folders of the fit and of its explanation."""

    def run(tables, *options):
        fit = sdm("fit", *tables, *options, "--no-plots")
        return fit, sdm("explain", fit / "model.npz", *tables, "--no-anova", "--no-plots")

    return run


@pytest.fixture
def refusal(gridfold, tmp_path):
    """Runs a command that must be refused and returns its message."""
    return lambda *arguments: gridfold("sdm", *arguments, "--out", tmp_path / "refused", status=2).stderr
