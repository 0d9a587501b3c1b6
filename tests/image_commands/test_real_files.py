"""Real files raise none of the doubts about reading."""

import pytest
from sky import warning_codes


@pytest.mark.parametrize(
    "name",
    [
        "3c279_vlba.UVP",
        "as209_frank.txt",
        "hd142527_frank.npz",
        "j0000_vlba.fits",
        "m87_eht_netcal.csv",
        "m87_eht_netcal.uvfits",
        "m87_eht_selfcal.uvfits",
        "m87_mojave.uvfits",
        "simulated_galario.txt",
    ],
)
def test_no_doubts(gridfold, real, tmp_path, name):
    options = ["--wavelength", 1e-3] if "galario" in name else []
    assert not warning_codes(gridfold, tmp_path, real / "data/imaging" / name, *options)
