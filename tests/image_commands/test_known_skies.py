"""`image cv` with no other option, against the truth."""

import numpy as np
import pytest
from known_skies import BOUNDS, observe
from sky import summary


@pytest.fixture(scope="module", params=["simulated", "hd142527"])
def baselines(request, gridfold, real, tmp_path_factory):
    if request.param == "hd142527":
        return real / "data" / "imaging" / "hd142527_mpol.npz"
    folder = tmp_path_factory.mktemp("array")
    gridfold("image", "simulate", "--no-plots", "--out", folder)
    return folder / "visibilities.npz"


def test_the_defaults_find_each_sky(gridfold, baselines, tmp_path):
    errors = []
    for name, bound in BOUNDS.items():
        sky = observe(name, baselines, 50, tmp_path / f"{name}.npz")
        gridfold("image", "cv", tmp_path / f"{name}.npz", "--no-plots", "--out", tmp_path / name)
        flux, error = sky.judge(tmp_path / name / "image.fits")
        results = summary(tmp_path / name)
        assert error <= bound and flux == pytest.approx(1, abs=0.15), name
        assert results["chi2"] < 1.1 and results["warnings"] == [], name
        errors.append(error)
    assert np.mean(errors) <= 0.12
