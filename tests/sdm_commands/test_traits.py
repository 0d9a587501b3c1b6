"""Traits and a phylogeny, against a known truth."""

import gzip

import numpy as np
import pytest
from hierarchies import PROBIT_SCALE, assert_covering, community, covers, draw
from scipy import stats
from scipy.special import expit
from survey_tables import read_cells, read_table, summary, write_cells


def survey(folder, seed, surveyed=None, **settings):
    truth = community(seed, **settings)
    y = draw("binomial", np.random.default_rng([seed, 1]), truth.mu, truth.latent)
    return truth, (*truth.write(folder, y[:, :surveyed]), "--formula", "soil + rain", "--no-plots")


def relations(folder):
    return "--traits", folder / "traits.csv", "--phylogeny", folder / "tree.nwk"


@pytest.mark.parametrize(("factors", "signal"), [(0, 0.7), (2, 0.0)])
def test_intervals_of_trait_effects_cover(sdm, tmp_path, factors, signal):
    covered = []
    for seed in range(800, 840):
        truth, tables = survey(tmp_path, seed, sites=150, factors=factors, trait_effect=0.3, signal=signal)
        fit = sdm("fit", *tables, *relations(tmp_path)[: 4 if signal else 2], "--factors", factors)
        covered.append(covers(fit / "trait_effects.csv", truth.effects.T))
    assert_covering(covered)


@pytest.mark.parametrize("signal", [0, 0.5, 0.9])
def test_the_signal_and_the_traits_share_are_recovered(sdm, tmp_path, signal):
    signals, errors = [], []
    for seed in range(900, 903):
        truth, tables = survey(tmp_path, seed, species=200, trait_effect=0.3, signal=signal)
        found = summary(sdm("fit", *tables, *relations(tmp_path), "--factors", 0))
        explained = (truth.traits @ truth.effects[1:, 1:] * [2, 10]).var(0).sum()
        signals.append(found["phylogenetic_signal"])
        errors.append(found["trait_share"] - explained / (explained + 0.5))
    print(f"signal {np.mean(signals):.2f}")
    assert np.mean(signals) == pytest.approx(signal, abs=0.15)
    assert np.mean(errors) == pytest.approx(0, abs=0.07)


def test_species_never_surveyed_are_predicted_from_traits_and_relatives(sdm, tmp_path):
    truth, tables = survey(tmp_path, 3, surveyed=80, species=100, trait_effect=0.5, signal=0.9)
    chances = expit(PROBIT_SCALE * truth.mu)

    def error(*options):
        fit = sdm("fit", *tables, *options, "--unsurveyed", "--factors", 0)
        predicted = read_table(sdm("predict", fit / "model.npz", "--env", tables[3]) / "predictions.csv")
        return np.mean((predicted.values - chances)[:, 80:] ** 2)

    of_community = np.mean((chances[:, :80].mean(1, keepdims=True) - chances[:, 80:]) ** 2)
    of_traits = error(*relations(tmp_path)[:2])
    assert error(*relations(tmp_path)) < 0.7 * of_traits < 0.7 * 0.7 * of_community


@pytest.fixture
def small(sdm, tmp_path):
    truth, tables = survey(tmp_path, 4, sites=60, species=12, trait_effect=0.3, signal=0.9)
    return truth, (*tables, *relations(tmp_path), "--factors", 0)


def test_trees_and_traits_as_users_save_them(sdm, small, tmp_path):
    truth, options = small

    def fit():
        return read_table(sdm("fit", *options) / "trait_effects.csv", labels=2).values

    clean, tree = fit(), truth.tree
    # A long stem to an outgroup is no shared history among the species themselves.
    stemmed = f"({tree[:-1]}:50,outgroup:1);"
    for text in (
        "\ufeff[&R] " + tree.replace(",", ",\r\n  ").replace(")", ")100") + "\r\n",
        tree.replace("sp1:", "'sp1'[&rate=1]:").rstrip(";"),
        stemmed,
    ):
        (tmp_path / "tree.nwk").write_text(text, encoding="utf-8")
        np.testing.assert_allclose(fit(), clean, rtol=1e-3, atol=1e-5)

    (tmp_path / "tree.nwk").write_text(tree.replace("sp", "Poa_sp"))
    header, *rows = read_cells(tmp_path / "species.csv")
    write_cells(tmp_path / "species.csv", [["site", *(f"Poa {name}" for name in header[1:])], *rows])
    header, *rows = read_cells(tmp_path / "traits.csv")
    rows = [[f"Poa {row[0]}", *(cell.replace(".", ",") for cell in row[1:])] for row in rows]
    write_cells(tmp_path / "traits.csv", [header, ["Spare one", 1, "NA"], *rows[::-1]], delimiter=";")
    (tmp_path / "traits.csv").write_bytes(gzip.compress((tmp_path / "traits.csv").read_bytes()))
    np.testing.assert_allclose(fit(), clean, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("tree.nwk", "sp3:", "other:", 'no tip for 1 of the 12 species, such as "sp3"'),
        ("tree.nwk", "sp3:", "sp3:-", "0 or more"),
        ("tree.nwk", ";", ";(a:1,b:1);", "keep one tree"),
        ("tree.nwk", "(", "#NEXUS\n(", "ape::write.tree"),
        ("traits.csv", "sp3,", "other,", 'no row for 1 of the 12 species, such as "sp3"'),
        ("traits.csv", "sp3,", "sp4,", 'two rows for "sp4"'),
    ],
)
def test_bad_trees_and_traits_are_refused(refusal, small, tmp_path, file, old, new, words):
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new, 1))
    message = refusal("fit", *small[1])
    assert words in message and file in message


def test_traits_need_the_learned_prior(refusal, small):
    assert "shrinkage" in refusal("fit", *small[1], "--shrinkage", 1)


def test_traits_and_trees_that_say_nothing_new_are_pointed_out(sdm, refusal, small, tmp_path):
    repeated = sdm("fit", *small[1], "--trait-formula", "size + mass + scale(size)")
    assert "collinear-columns" in summary(repeated)["warning_codes"]
    assert "collinear-columns" not in summary(sdm("fit", *small[1]))["warning_codes"]
    (tmp_path / "tree.nwk").write_text("(" + ",".join(f"sp{j + 1}:1" for j in range(12)) + ");")
    assert "no two species share" in refusal("fit", *small[1])


def test_a_strong_trait_of_measurements_is_as_clear_as_in_least_squares(sdm, refusal, tmp_path):
    """Its species vary by different amounts, and their slopes must still be on one scale."""
    truth, rng = community(10, sites=100, plots=100), np.random.default_rng(10)
    slopes = 3 + 2 * truth.traits[:, 0] + 0.5 * rng.normal(size=40)
    y = 80 + np.outer(truth.env["soil"], slopes) / 2 + rng.normal(size=(100, 40))
    options = ("--formula", "soil", "--family", "gaussian", *relations(tmp_path)[:2], "--factors", 0)
    fit = sdm("fit", *truth.write(tmp_path, y), *options, "--trait-formula", "size")
    effects, line = (
        read_table(fit / "trait_effects.csv", labels=2),
        stats.linregress(truth.traits[:, 0], slopes / 2),
    )
    assert effects["estimate"][1] == pytest.approx(line.slope, abs=line.stderr)
    assert effects["std_error"][1] == pytest.approx(line.stderr, rel=0.4)
    assert summary(fit)["trait_share"] == pytest.approx(line.rvalue**2, abs=0.05)
    assert "--unsurveyed" in refusal("fit", *truth.write(tmp_path, y[:, :30]), *options, "--unsurveyed")
    y[:, 4] *= 1000
    assert "one scale" in refusal("fit", *truth.write(tmp_path, y), *options)
