"""Transforms, products and both models on each posed GPU. long_sweep.py goes further."""

import numpy as np
import pytest
from posed.poses import POSES, posed, products, transforms, with_option

from cli import jobs

# Where Debian 12's VkFFT would be wrong on that device. At 350 it would read beyond its buffers.
AWKWARD = {"h100": 1350, "mi250": 450, "arc": 750, "intel-integrated": 450, "m1": 450}


@pytest.mark.parametrize("pose", POSES)
def test_transforms(pose):
    transforms([64, 2 * 67, 350, AWKWARD[pose]], posed(pose))


def test_a_transform_that_needs_scratch():
    transforms([2 * 521], posed("m1"))


def test_products_where_clblast_is_wrong():
    # In the second it would write beyond its buffers.
    products([(1100, 1200, 1000, 1), (1107, 1049, 1001, 2)], posed("intel-integrated"))


@pytest.mark.parametrize("pose", POSES)
def test_searches_score_as_in_the_cpu_form(gridfold, job, reference, tmp_path, pose):
    gridfold(*job, "--jobs-per-device", 8, "--out", tmp_path, env=posed(pose))
    found, expected = ([float(row["test"]) for row in jobs.score_rows(out)] for out in (tmp_path, reference))
    np.testing.assert_allclose(found, expected, rtol=1e-2)
    assert jobs.summary(tmp_path)["devices"] == ["gpu:0"]


def test_an_image_of_an_awkward_size(gridfold, tmp_path):
    search = with_option(jobs.image_job(tmp_path), "--npix", 450)
    fit = [
        "image",
        "fit",
        *search[2:7],
        "--tsv",
        1,
        "--likelihood",
        "gridded",
        "--max-evaluations",
        10,
        "--no-plots",
    ]
    gridfold(*fit, "--out", tmp_path / "cpu")
    done = gridfold(*fit, "--out", tmp_path / "gpu", env=posed("mi250"))
    found, expected = jobs.summary(tmp_path / "gpu"), jobs.summary(tmp_path / "cpu")
    assert found["loss"] == pytest.approx(expected["loss"], rel=1e-3)
    assert all(note in done.stderr for note in found["device_notes"])
