"""The command line, C, Python and R give the same bits, and open each other's models."""

import subprocess
import warnings

import gridfold
import numpy as np
import pandas as pd
import pytest
from bindings.interpreters import output, r_command

FORMULA = "env1 * soil + I(env2^2) + log(area)"


def read(path):
    return pd.read_csv(path, index_col=0, float_precision="round_trip")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """With few digits, since R's reader does not always find the nearest double."""
    folder = tmp_path_factory.mktemp("tables")
    survey = gridfold.sdm.simulate(sites=120, species=5, seed=5)
    env = (survey.env * 64).round() / 64
    survey.species.to_csv(folder / "species.csv")
    env.assign(soil=["sand", "clay", "peat"] * 40, area=abs(env["env3"]) + 1).to_csv(folder / "env.csv")
    return {"species": folder / "species.csv", "env": folder / "env.csv"}


def run_everywhere(programs, folder, command, paths, held, options):
    """Leaves the results in `folder`, under cli, c and python, and returns Python's."""
    texts = {name: ",".join(map(str, np.atleast_1d(value))) for name, value in (paths | options).items()}
    words = [
        word
        for name, text in texts.items()
        for word in ([text] if name == "visibilities" else [f"--{name}", text])
    ]
    subprocess.run([programs / "gridfold", *command.split(), *words, "--out", folder / "cli"], check=True)
    pairs = [f"{name}={text}" for name, text in texts.items()]
    subprocess.run([programs / "bindings_host", command, folder / "c", *pairs], check=True)
    module, verb = command.split()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = getattr(getattr(gridfold, module), verb)(**held, **options)
    results.write(folder / "python")
    return results


def assert_same_files(folder, names):
    for name in names:
        for other in "c", "python":
            assert (folder / other / name).read_bytes() == (folder / "cli" / name).read_bytes(), (other, name)


@pytest.mark.parametrize(("verb", "tsv"), [("fit", 0.1), ("cv", [0.01, 1])])
def test_images(programs, tmp_path, verb, tsv):
    gridfold.image.simulate(visibilities=3000, out=tmp_path / "disk")
    path = tmp_path / "disk/visibilities.npz"
    options = {"npix": 64, "cell": 0.05, "tsv": tsv}
    results = run_everywhere(
        programs, tmp_path, f"image {verb}", {"visibilities": path}, {"visibilities": np.load(path)}, options
    )
    for other in "cli", "c":
        opened = gridfold.load(tmp_path / other)
        assert opened.image.tobytes() == results.image.tobytes()
        assert opened.residual.tobytes() == results.residual.tobytes()
        assert opened.summary["loss"] == results.summary["loss"]
    assert_same_files(tmp_path, ["scores.csv", "folds.csv"] if verb == "cv" else [])


@pytest.mark.parametrize(("verb", "factors"), [("fit", 2), ("cv", [0, 2])])
def test_species(programs, tmp_path, tables, verb, factors):
    held = {name: read(path) for name, path in tables.items()}
    model = run_everywhere(
        programs, tmp_path, f"sdm {verb}", tables, held, {"formula": FORMULA, "factors": factors}
    )
    assert_same_files(
        tmp_path, ["coefficients.csv", "loadings.csv", *["scores.csv", "out_of_fold.csv"] * (verb == "cv")]
    )
    source = f"""
        X <- read.csv(words[2], row.names = 1)
        Y <- read.csv(words[1], row.names = 1)
        factors <- c({str(factors).strip("[]")})
        fit <- {"jsdm_cv" if verb == "cv" else "jsdm"}(Y, ~ {FORMULA}, data = X, factors = factors)
        setwd(words[3])
        write_jsdm(fit, "r.npz")
        theirs <- lapply(c("cli", "python/model.npz"), function(path) predict(read_jsdm(path), X))
        stopifnot(identical(theirs[[1]], fitted(fit)), identical(theirs[[2]], fitted(fit)))
        writeBin(c(logLik(fit), t(coef(fit)), t(fit$loadings), t(fitted(fit))), "r.bin")
    """
    output(r_command(source, tables["species"], tables["env"], tmp_path))
    predicted = model.predict(held["env"])
    numbers = model.summary["log_likelihood"], model.coefficients, model.loadings, predicted
    assert np.concatenate([np.ravel(each) for each in numbers]).tobytes() == (tmp_path / "r.bin").read_bytes()
    for path in "r.npz", "cli/model.npz":
        opened = gridfold.load(tmp_path / path)
        assert opened.predict(held["env"]).equals(predicted) and opened.coefficients.equals(
            model.coefficients
        )
    words = ["sdm", "predict", tmp_path / "r.npz", "--env", tables["env"], "--out", tmp_path / "predicted"]
    subprocess.run([programs / "gridfold", *words], check=True)
    assert read(tmp_path / "predicted/predictions.csv").equals(predicted)


def test_species_with_groups_traits_and_a_tree(programs, tmp_path):
    survey = gridfold.sdm.simulate(sites=120, species=6, groups=20, trait_count=2, tree=True)
    held = {"species": survey.species, "env": survey.env, "traits": survey.traits}
    paths = {name: tmp_path / f"{name}.csv" for name in held} | {"phylogeny": tmp_path / "tree.nwk"}
    for name, table in held.items():
        numbers = table.select_dtypes("number")
        held[name] = table.assign(**(numbers * 64).round() / 64)
        held[name].to_csv(paths[name])
    paths["phylogeny"].write_text(survey.tree)
    options = {"formula": "env1 + env2 + (1 | plot)", "factors": 2}
    run_everywhere(programs, tmp_path, "sdm fit", paths, held | {"phylogeny": survey.tree}, options)
    assert_same_files(
        tmp_path, [f"{name}.csv" for name in ("coefficients", "variances", "random_effects", "trait_effects")]
    )
    source = f"""
        setwd(words[1])
        read <- function(name) read.csv(paste0(name, ".csv"), row.names = 1)
        fit <- jsdm(read("species"), ~ {options["formula"]}, data = read("env"), factors = 2,
            traits = read("traits"), phylogeny = "tree.nwk")
        effects <- c(VarCorr(fit)$sd, ranef(fit)$plot, trait_effects(fit)$estimate)
        writeBin(c(t(coef(fit)), effects, t(predict(fit, interval = 0.9)$low)), "r.bin")
    """
    output(r_command(source, tmp_path))
    cli = gridfold.load(tmp_path / "cli")
    numbers = [cli.coefficients, cli.variances.sd, cli.random_effects.effect, cli.trait_effects.estimate]
    numbers.append(cli.predict(held["env"], interval=0.9).low)
    assert np.concatenate([np.ravel(each) for each in numbers]).tobytes() == (tmp_path / "r.bin").read_bytes()
