"""`sdm explain` takes the data that a model was fitted to, however it is saved, and no other."""

from pathlib import Path

import numpy as np
import pytest
from survey_tables import read_cells, read_table, summary, write_cells, write_matrix

FIRST_RELEASE = Path(__file__).parent / "fixtures" / "first_release"
BRIEF = ("--no-anova", "--no-plots")
SITES = 80
MODELS = {
    "binomial": ("--space-basis", "moran", "--space-vectors", 3),
    "poisson": ("--formula", "depth + slope - 1", "--offset", "effort"),
    "gaussian": ("--hidden", 3),
}


def write_survey(folder, arrays):
    names = {"species": None, "env": ["depth", "slope", "effort"], "coords": ["x", "y"]}
    return [
        word
        for name, values in arrays.items()
        for word in (f"--{name}", write_matrix(folder / f"{name}.csv", values, names[name]))
    ]


@pytest.fixture(scope="module", params=MODELS)
def fitted(gridfold, tmp_path_factory, request):
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("fitted")
    env = random.normal(size=(SITES, 3))
    eta = env[:, :2] @ random.normal(size=(2, 4)) / 2 + random.normal(size=(SITES, 4))
    y = {"binomial": eta > 0, "poisson": random.poisson(np.exp(eta)), "gaussian": 100 + eta}[request.param]
    arrays = {"species": y * 1.0, "env": env, "coords": random.random((SITES, 2))}
    arrays["species"][3, 1] = np.nan
    options = ("--family", request.param, *MODELS[request.param], "--epochs", 3, "--no-plots")
    gridfold("sdm", "fit", *write_survey(folder, arrays), *options, "--out", folder / "fit")
    return folder / "fit" / "model.npz", arrays


def test_the_same_data_may_be_reordered_and_rounded(sdm, fitted, tmp_path):
    model, arrays = fitted
    order = np.random.default_rng(1).permutation(SITES)
    tables = write_survey(tmp_path, {name: values[order].round(4) for name, values in arrays.items()})
    write_cells(tables[1], [row[:1] + row[:0:-1] for row in read_cells(tables[1])])
    report = summary(sdm("explain", model, *tables, *BRIEF))
    assert report["sites"] == SITES and "other-data" not in report["warning_codes"]


def changed(values, place, value):
    values = values.copy()
    values[place] = value
    return values


def test_any_other_data_is_refused_with_what_differs(refusal, fitted, tmp_path):
    model, arrays = fitted
    y, env, coords = arrays.values()
    changes = [
        ({name: values[1:] for name, values in arrays.items()}, "it had 80 sites, and they have 79"),
        ({"env": env * [1, 1.1, 1]}, '"slope" had a centre'),
        ({"coords": coords**2}, "had a centre"),
        ({"env": env[::-1]}, "went with other covariates"),
        ({"env": changed(env, np.s_[:, 2], env[:, 2] + 1)}, "was not fitted to these tables"),
        ({"species": changed(y, np.s_[:, 2], y[::-1, 2])}, '"sp3" went with other covariates'),
        ({"species": changed(y, (0, 3), y[0, 3] == 0)}, '"sp4" had 80 responses'),
        ({"species": changed(y, (3, 1), 0)}, '"sp2" had 79 responses'),
    ]
    for change, words in changes:
        message = refusal("explain", model, *write_survey(tmp_path, arrays | change), *BRIEF)
        assert words in message and "predict --observed" in message
    assert not (tmp_path / "refused").exists()


def test_the_first_releases_model_is_explained_and_leads_with_mcfadden(gridfold, tmp_path):
    header, *body = read_cells(FIRST_RELEASE / "species.csv")
    tables = ("--species", write_cells(tmp_path / "y.csv", [header, *body[::-1]]))
    tables += ("--env", FIRST_RELEASE / "env.csv", "--no-plots", "--out", tmp_path / "out")
    printed = gridfold("sdm", "explain", FIRST_RELEASE / "cv" / "model.npz", *tables).stdout
    report = summary(tmp_path / "out")
    assert report["log_likelihood"] == pytest.approx(summary(FIRST_RELEASE / "cv")["log_likelihood"], abs=1)
    assert printed.startswith(f"McFadden R2 {report['r2_mcfadden']:.4f}") and "Nagelkerke" not in printed
    assert report["r2_nagelkerke"] > report["r2_mcfadden"] > 0 and report["warnings"] == []


def test_the_first_releases_model_is_checked_by_its_columns_and_its_loss(sdm, refusal, tmp_path):
    model = FIRST_RELEASE / "cv" / "model.npz"
    y, env = (read_table(FIRST_RELEASE / f"{name}.csv") for name in ("species", "env"))

    def tables(responses, covariates):
        species = write_matrix(tmp_path / "y.csv", responses, y.columns)
        return ("--species", species, "--env", write_matrix(tmp_path / "x.csv", covariates, env.columns))

    assert '"depth" had a centre' in refusal("explain", model, *tables(y.values, env.values + 0.1))
    assert "its loss per site" in refusal("explain", model, *tables(y.values[::-1], env.values))
    np.savez(tmp_path / "unsettled.npz", **dict(np.load(model)) | {"training": np.array([[60.0, 0]])})
    out = sdm("explain", tmp_path / "unsettled.npz", *tables(y.values[::-1], env.values), *BRIEF)
    assert "other-data" in summary(out)["warning_codes"]
