"""The warning that a few samples hold most of the weight."""

import numpy as np
import pytest
from aips import Observation
from sky import warning_codes


def draw(seed, shape, spread=0.5):
    rng = np.random.default_rng(seed)
    uu, vv = rng.normal(0, 2e5, (2, *np.atleast_1d(shape)))
    return {"uu": uu, "vv": vv, "data": 1 + 0j * uu, "weight": rng.lognormal(3, spread, shape)}


def save(path, arrays):
    np.savez(path, **arrays)
    return path


def warning(gridfold, *arguments):
    lines = gridfold("image", "info", *arguments).stderr.splitlines()
    return "".join(line for line in lines if "fit little else" in line)


@pytest.mark.parametrize(
    ("rows", "row", "share"), [(12, 11, 0.9995), (300, 0, 0.8005), (20000, 12345, 0.5505)]
)
def test_one_wild_row(gridfold, tmp_path, rows, row, share):
    arrays = draw(rows, rows)
    arrays["weight"][row] = np.delete(arrays["weight"], row).sum() * share / (1 - share)
    path = save(tmp_path / "v.npz", arrays)
    said = warning_codes(gridfold, tmp_path, path)["dominant-weight"]
    assert all(
        part in said for part in (f"{path}, row {row}, channel 0", f"{100 * share - 0.05:.1f}%", "flag")
    )


def test_several_wild_rows_in_several_files(gridfold, tmp_path):
    first, second = draw(1, 900), draw(2, 700)
    first["weight"][[5, 800]], second["weight"][33] = [3e9, 1e7], 2e9
    columns = [second[key].real for key in ("uu", "vv", "data", "data", "weight")]
    np.savetxt(tmp_path / "b.txt", np.transpose(columns), header="A title\nu v re im weight")
    said = warning(gridfold, save(tmp_path / "a.npz", first), tmp_path / "b.txt")
    assert f"a.npz, row 5, channel 0; {tmp_path}/b.txt, line 36; {tmp_path}/a.npz, row 800" in said
    assert "these 3 samples" in said


def test_a_wild_row_of_many_channels(gridfold, tmp_path):
    made = Observation(3, 500, 2, 100)
    made.weight[77] *= 1e6
    made.weight[77, 1, 20] *= 3
    path = made.write(tmp_path / "v.uvfits")
    said = warning(gridfold, path)
    assert "v.uvfits, row 77, channel 120;" in said and "these 200 samples" in said
    assert "row 77, channel 120 (counted from 0): this one" in warning(gridfold, path, "--channels", 120)


def test_a_sample_that_rules_only_its_plane(gridfold, tmp_path):
    arrays = draw(4, (50, 400))
    arrays["weight"][31, 7] *= 4000
    path = save(tmp_path / "v.npz", arrays)
    assert "row 7, channel 31" in warning(gridfold, path, "--channels", "1:49")
    assert not warning(gridfold, path, "--spectral", "continuum")


def test_what_is_left_out_does_not_count(gridfold, tmp_path):
    arrays = draw(5, 400)
    arrays["weight"][9] = 1e12
    assert not warning(gridfold, save(tmp_path / "v.npz", arrays | {"flag": np.arange(400) == 9}))
    mirrored = {key: np.r_[x, -x if key in ("uu", "vv") else x] for key, x in arrays.items()}
    assert "this one sample" in warning(gridfold, save(tmp_path / "v.npz", mirrored))


@pytest.mark.parametrize("rows", [1, 2, 3, 5, 10, 30, 200, 5000])
def test_honest_weights_pass(gridfold, tmp_path, rows):
    for seed in range(8):
        assert not warning(gridfold, save(tmp_path / "v.npz", draw(seed, rows, spread=1.5)))


def test_one_sensitive_baseline_passes(gridfold, tmp_path):
    arrays = draw(6, 210)
    arrays["weight"][::21] *= 400
    assert not warning(gridfold, save(tmp_path / "v.npz", arrays))
