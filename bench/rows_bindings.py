"""What a warm call from Python or R costs beyond its training."""

import shutil
import sys
from collections.abc import Iterator

from harness import Measure, Row, Settings, Skipped, run

LIMIT = 0.05
# Each prints, for every call after the first few, its time and the training's.
PYTHON = """
import json, sys, time, warnings, gridfold
warnings.simplefilter("ignore")
survey = gridfold.sdm.simulate(sites=200, species=10)
disk = gridfold.image.simulate(visibilities=5000).visibilities
def timed():
    start = time.perf_counter()
    results = {call}, device=sys.argv[1])
    results.{result}
    return [time.perf_counter() - start, results.summary["seconds"]["train"]]
print(json.dumps([timed() for _ in range(int(sys.argv[2]) + 3)][3:]))
"""
R = """
library(gridfold); words <- commandArgs(TRUE); survey <- simulate_community(200, 10)
timed <- function(number) {
  start <- Sys.time()
  fit <- jsdm(survey$Y, ~ ., data = survey$data, device = words[1])
  sprintf("[%f, %f]", as.numeric(Sys.time() - start, units = "secs"), fit$summary$seconds$train)
}
cat("[", toString(sapply(seq_len(as.integer(words[2]) + 3), timed)[-(1:3)]), "]", fill = 1e4)
"""
SPECIES = "gridfold.sdm.fit(survey.species, survey.env"
IMAGE = "gridfold.image.fit(disk, npix=64, cell=0.05, tsv=0.1"


def overhead(work: str, command: list[object], environment: dict[str, str], settings: Settings) -> Row:
    calls = run([*command, settings.device, 3 if settings.quick else 40], environment).report
    training = Measure([train for _, train in calls])
    beyond = Measure([whole - train for whole, train in calls])
    return Row(f"a warm call beyond its training: {work}", beyond, limit=LIMIT, note=f"training {training}")


def python_rows(settings: Settings) -> Iterator[Row]:
    package = settings.bin.parent / "python"
    if not (package / "gridfold").is_dir():
        raise Skipped("needs the Python package of a build with the tests")
    for name, call, result in ("sdm.fit", SPECIES, "coefficients"), ("image.fit", IMAGE, "image"):
        for plots in True, False:
            source = PYTHON.format(call=f"{call}, plots={plots}", result=result)
            work = f"Python's {name}, {'with' if plots else 'without'} pictures"
            yield overhead(work, [sys.executable, "-c", source], {"PYTHONPATH": str(package)}, settings)


def r_rows(settings: Settings) -> Iterator[Row]:
    library = settings.bin.parent / "r" / "library"
    if shutil.which("Rscript") is None or not (library / "gridfold").is_dir():
        raise Skipped("needs the R package, which scripts/test.sh -R r_install installs")
    script = settings.scratch / "calls.R"
    script.write_text(R)
    yield overhead("R's jsdm", ["Rscript", script], {"R_LIBS": str(library)}, settings)


GROUPS = {"bindings-python": python_rows, "bindings-r": r_rows}
