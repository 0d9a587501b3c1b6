"""What scripts/posed-sweep.sh runs. It takes an hour or so, most of it in PoCL's compiler."""

import numpy as np
import pytest
from posed.poses import POSES, posed, products, transforms

from cli import jobs

LARGEST = 2048


def has_small_factors(size):
    for prime in (2, 3, 5, 7, 11, 13):
        while size % prime == 0:
            size //= prime
    return size == 1


def report(pose, found):
    replaced = [size for size, (route, _) in found.items() if route == "own"]
    worst = max(error for _, error in found.values())
    print(f"\n{pose}: {len(found)} tried, largest error {worst:.1e}, {len(replaced)} by our own code")


@pytest.mark.parametrize("pose", POSES)
def test_transforms(pose):
    even = np.arange(4, LARGEST + 1, 2)
    if pose == "mi250":
        sizes = [size for size in even if has_small_factors(size)]
    else:
        sizes = sorted(np.random.default_rng(POSES.index(pose)).choice(even, 40, replace=False))
    report(pose, transforms(sizes, posed(pose)))


@pytest.mark.parametrize("pose", POSES)
def test_products(pose):
    rng = np.random.default_rng(POSES.index(pose))
    sides = np.exp(rng.uniform(0, np.log(1500), (9, 3))).astype(int).tolist()
    sides += rng.integers(900, 1300, (3, 3)).tolist()
    report(pose, products([(*shape, index % 3) for index, shape in enumerate(sides)], posed(pose)))


@pytest.fixture(scope="module", params=[450, 750, 1000, 1350])
def disc(request, gridfold, real, tmp_path_factory):
    """A fit of HD 142527 at one size, and the loss that it reaches in the CPU form."""
    path = real / "data" / "imaging" / "hd142527_mpol.npz"
    grid = ["--npix", request.param, "--cell", 6.4 / request.param]
    fit = ["image", "fit", path, *grid, "--tsv", 0.1, "--sparsity", 1e-3, "--no-plots"]
    out = tmp_path_factory.mktemp("cpu")
    gridfold(*fit, "--out", out)
    return fit, jobs.summary(out)["loss"]


@pytest.mark.parametrize("pose", POSES)
def test_a_real_image(gridfold, disc, tmp_path, pose):
    fit, expected = disc
    gridfold(*fit, "--out", tmp_path, env=posed(pose))
    found = jobs.summary(tmp_path)
    print(f"\n{pose}, {fit[4]}: {found['loss']:.6g} for {expected:.6g}")
    assert found["loss"] == pytest.approx(expected, rel=1e-3)


def test_a_hundred_searches_with_eight_jobs(gridfold, tmp_path):
    search = [*jobs.sdm_job(tmp_path), "--jobs-per-device", 8]
    scores = set()
    for run in range(100):
        gridfold(*search, "--out", tmp_path / str(run), env=posed("h100"))
        scores.add(jobs.score_bytes(tmp_path / str(run)))
    assert len(scores) == 1
