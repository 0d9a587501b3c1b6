"""How `cv` widens and refines its ranges, and what its journal remembers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sky import ARCSEC, summary, table

FIRST_RELEASE = Path(__file__).parent / "fixtures" / "first_release"
FOLDS = ["--folds", 3, "--no-plots"]
OLD_SEARCH = ["--folds", 2, "--sigma-scale", "auto", "--no-plots"]


@pytest.fixture(scope="module")
def disk(gridfold, tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    gridfold("image", "simulate", "--visibilities", 3000, "--no-plots", "--out", folder)
    return folder / "visibilities.npz"


@pytest.fixture(scope="module")
def refined(gridfold, disk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("refined")
    gridfold("image", "cv", disk, *FOLDS, "--out", folder)
    return folder


def test_the_best_sparsity_has_near_neighbours(refined):
    results, scores = summary(refined), table(refined / "scores.csv")
    assert results["tasks"]["total"] == len(scores) > 15 * 3 and results["warnings"] == []
    ratios = np.unique(scores["sparsity"]) / results["best"]["sparsity"]
    assert ratios[ratios < 1].max() > 1 / 3.5 and ratios[ratios > 1].min() < 3.5
    means = scores["test"].reshape(-1, 3).mean(1)
    assert results["best_test"] - means.min() <= results["best_test_error"]


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_a_range_whose_edge_wins_is_widened_if_asked(gridfold, disk, refined, tmp_path, factor):
    best = summary(refined)["best"]
    values = f"{best['tsv'] * factor:g},{best['tsv'] * factor * 3:g}"
    command = ["image", "cv", disk, *FOLDS, "--tsv", values, "--sparsity", best["sparsity"]]
    gridfold(*command, "--out", tmp_path / "fixed")
    gridfold(*command, "--refine", "--out", tmp_path / "widened")
    fixed, widened = summary(tmp_path / "fixed"), summary(tmp_path / "widened")
    assert "edge-of-range" in fixed["warning_codes"] and fixed["tasks"]["total"] == 6
    assert widened["warning_codes"] == [] and 0.2 < widened["best"]["tsv"] / best["tsv"] < 5


def test_a_flat_curve_gives_the_smoother_image(gridfold, disk, refined, tmp_path):
    best = summary(refined)["best"]
    strengths = ["--tsv", f"{best['tsv'] / 10:g}:{best['tsv'] * 10:g}:30", "--sparsity", best["sparsity"]]
    gridfold("image", "cv", disk, *FOLDS, *strengths, "--refine", "--out", tmp_path)
    scores = table(tmp_path / "scores.csv")
    lowest = scores["tsv"][3 * scores["overall"].reshape(-1, 3).mean(1).argmin()]
    assert lowest < summary(tmp_path)["best"]["tsv"] < 10 * best["tsv"]


def test_the_shortest_baselines_are_never_held_out(refined):
    cells = table(refined / "folds.csv")
    assert np.all(cells["fold"][np.argsort(np.hypot(cells["iu"], cells["iv"]), kind="stable")[:3]] == -1)


def test_shards_and_a_lost_round_give_the_same_scores(gridfold, disk, refined, tmp_path):
    command = ["image", "cv", disk, *FOLDS, "--out", tmp_path]
    for shard in range(2):
        gridfold(*command, "--shard", f"{shard}/2")
    gridfold(*command)
    assert summary(tmp_path)["tasks"]["reused"] == 45
    shutil.rmtree(tmp_path / "journal" / "round-1")
    gridfold(*command)
    assert 0 < summary(tmp_path)["tasks"]["run"] <= 12
    assert (tmp_path / "scores.csv").read_bytes() == (refined / "scores.csv").read_bytes()


def test_a_journal_keeps_the_grid_that_it_started_with(gridfold, disk, refined, tmp_path):
    """As if an earlier release had chosen another grid for the same command."""
    command = ["image", "cv", disk, *FOLDS, "--out", tmp_path]
    gridfold(*command, "--npix", 48, "--cell", 0.07, "--shard", "0/2")
    (tmp_path / "summary.json").unlink()
    (path,) = (tmp_path / "journal").glob("*.jsonl")
    header, *records = path.read_text().splitlines(keepends=True)
    with next((refined / "journal").glob("*.jsonl")).open() as file:
        identity = json.loads(file.readline())["chosen"]["command"]
    header = json.loads(header)
    header["chosen"] |= {"command": identity, "npix": "48", "cell": "0.07"}
    path.write_text("".join([json.dumps(header) + "\n", *records]))
    gridfold(*command)
    results = summary(tmp_path)
    assert (results["options"]["npix"], results["options"]["cell"]) == (48, 0.07)
    assert results["tasks"]["reused"] == len(records)


@pytest.mark.parametrize("other", [["--likelihood", "gridded"], ["--tsv", 0]])
def test_another_command_does_not_inherit_those_choices(gridfold, disk, refined, tmp_path, other):
    shutil.copytree(refined, tmp_path / "out")
    command = ["image", "cv", disk, *FOLDS, *other]
    gridfold(*command, "--out", tmp_path / "out", status=2)
    gridfold(*command, "--out", tmp_path / "out", "--overwrite")
    gridfold(*command, "--out", tmp_path / "fresh")
    assert (tmp_path / "out" / "scores.csv").read_bytes() == (tmp_path / "fresh" / "scores.csv").read_bytes()


@pytest.fixture
def old(tmp_path):
    """What the first release left: half of a search in `cv`, and the summary of a fit in `fit`."""
    shutil.copytree(FIRST_RELEASE, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.mark.parametrize("more", [[], ["--overwrite"], ["--likelihood", "gridded"]])
def test_the_first_releases_journal_resumes_with_its_values(gridfold, old, more):
    before = summary(old / "cv")
    (path,) = (old / "cv" / "journal").glob("*.jsonl")
    records = [json.loads(line) for line in path.read_text().splitlines()[1:]]
    for reused in (25, 50):
        gridfold("image", "cv", old / "vis.txt", *OLD_SEARCH, *more, "--out", old / "cv")
        results, scores = summary(old / "cv"), table(old / "cv" / "scores.csv")
        assert (results["tasks"]["total"], results["tasks"]["reused"]) == (50, reused)
    for name in ("likelihood", "npix", "cell", "tsv", "sparsity", "sigma-scale", "max-evaluations"):
        assert results["options"][name] == before["options"][name]
    for record in records:
        assert scores["test"][2 * record["setting"] + record["fold"]] == record["test"]


def test_another_search_over_that_journal_gets_todays_defaults(gridfold, old):
    command = ["image", "cv", old / "vis.txt", *FOLDS]
    gridfold(*command, "--out", old / "cv", status=2)
    gridfold(*command, "--out", old / "cv", "--overwrite")
    gridfold(*command, "--out", old / "fresh")
    assert summary(old / "cv")["options"]["likelihood"] == "auto"
    assert (old / "cv" / "scores.csv").read_bytes() == (old / "fresh" / "scores.csv").read_bytes()


def test_the_first_releases_fit_may_be_run_again(gridfold, old):
    command = ["image", "fit", old / "vis.txt", "--tsv", "auto", "--no-plots", "--out", old / "fit"]
    gridfold(*command)
    assert summary(old / "fit")["options"]["likelihood"] == "auto"
    assert "--overwrite" in gridfold(*command, "--likelihood", "gridded", status=2).stderr


def test_a_journal_of_format_2_resumes(gridfold, old):
    shutil.copytree(FIRST_RELEASE.parent / "journal_2", old / "out" / "journal")
    gridfold("image", "cv", old / "vis.txt", "--folds", 2, "--no-plots", "--out", old / "out")
    assert summary(old / "out")["tasks"]["reused"] == 15


def test_the_overall_score_adds_what_always_trains(gridfold, disk, tmp_path):
    """With an empty image every χ² is that of the data."""
    gridfold("image", "cv", disk, *FOLDS, "--sparsity", 1e6, "--out", tmp_path)
    cells, scores, given = table(tmp_path / "folds.csv"), table(tmp_path / "scores.csv"), np.load(disk)
    options = summary(tmp_path)["options"]
    places = np.floor(
        np.array([given["uu"], given["vv"]]).T * options["npix"] * options["cell"] * ARCSEC + 0.5
    )
    labels = {(cell["iu"], cell["iv"]): cell["fold"] for cell in cells}
    folds = np.array([labels[tuple(place)] for place in places])
    each = given["weight"] * abs(given["data"]) ** 2 / 2
    share = np.mean(folds == -1)
    for fold in range(3):
        expected = (1 - share) * each[folds == fold].mean() + share * each[folds == -1].mean()
        assert scores["overall"][fold] == pytest.approx(expected, rel=1e-4)


def test_a_pruned_search_refines_and_resumes(gridfold, disk, refined, tmp_path):
    command = ["image", "cv", disk, "--folds", 6, "--prune", "--no-plots", "--out", tmp_path]
    gridfold(*command)
    first, scores = summary(tmp_path), (tmp_path / "scores.csv").read_bytes()
    assert first["tasks"]["dropped"] > 0 and first["tasks"]["total"] > 15 * 6
    assert first["flux"] == pytest.approx(summary(refined)["flux"], rel=0.1)
    gridfold(*command)
    assert summary(tmp_path)["tasks"]["run"] == 0 and (tmp_path / "scores.csv").read_bytes() == scores
