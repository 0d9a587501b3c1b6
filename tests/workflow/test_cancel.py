"""Every command stops within a second of being cancelled, whatever it is doing, once its kernels are built.

The second is of the process's own time on all cores, which other programs do not lengthen.
"""

import time

import numpy as np
import pytest
from workflow.binding import CANCELLED, Job, JobError

RNG = np.random.default_rng(0)


def visibilities(count):
    u, v = RNG.normal(0, 2e5, (2, count)).astype("f4")
    noise = RNG.normal(0, 0.1, 2 * count).astype("f4").view("c8")
    return {
        "uu": u,
        "vv": v,
        "data": np.exp(-(u**2 + v**2) / 4e10) + noise,
        "weight": np.full(count, 100, "u1"),
    }


def survey(sites, species):
    env = RNG.normal(size=(sites, 3))
    return {
        "species": env @ RNG.normal(size=(3, species)) + RNG.normal(size=(sites, species)) > 0,
        "env": env,
    }


@pytest.fixture(scope="module")
def long_jobs(context):
    """For each command, the inputs and options of a job that would take many seconds."""
    few, many = {"visibilities": visibilities(20000)}, {"visibilities": visibilities(8 * 10**6)}
    small, large = survey(300, 20), survey(4000, 500)
    fitted = Job("sdm fit", small, on=context).run()
    model = {"model": fitted.path("model.npz")}
    on = {"on": context}
    # These build the kernels, which cannot be interrupted.
    Job("sdm explain", model | small, bootstrap=2, **on).run()
    Job("sdm cv", survey(300, 40), factors=2, folds=2, max_epochs=5, **on).run()
    image = Job("image cv", few, npix=64, tsv=1, folds=2, **on).run()
    Job("image dirty", few, npix=64, **on).run()
    Job("devices", check="yes", device="cpu:0").run()
    yield {
        "image simulate": ({}, {"visibilities": 10**6, "channels": 20}),
        "image info": ({"visibilities": [many["visibilities"]] * 16}, {}),
        "image dirty": (many, on | {"npix": 1024}),
        "image fit": (few, on | {"npix": 1024, "tv": 1e-6}),
        "image cv": (few, on | {"npix": 512}),
        "image predict": ({"image": image.path("image.fits")} | many, on),
        "sdm simulate": ({}, on | {"sites": 10**5, "species": 2000}),
        "sdm fit": (large, on),
        "sdm cv": (large, on | {"factors": "2,5"}),
        "sdm predict": (model | {"env": RNG.normal(size=(3 * 10**6, 3))}, on),
        "sdm explain": (model | small, on | {"bootstrap": 1000}),
        "devices": ({}, {"check": "yes", "device": "cpu:0"}),
        "advise sdm cv": (large, {"trial_seconds": 100, "device": "cpu:0"}),
    }


COMMANDS = [f"image {verb}" for verb in ("simulate", "info", "dirty", "fit", "cv", "predict")]
COMMANDS += [f"sdm {verb}" for verb in ("simulate", "fit", "cv", "predict", "explain")]


@pytest.mark.parametrize("command", [*COMMANDS, "devices", "advise sdm cv"])
def test_a_job_stops_within_a_second(long_jobs, tmp_path, command):
    inputs, options = long_jobs[command]
    # The device check cannot be made longer, and a fast machine ends it in half a second.
    for work in (0.02, 0.1 if command == "devices" else 0.5):
        folder = {"out": tmp_path / str(work)} if command in COMMANDS and command != "image info" else {}
        job = Job(command, inputs, **options, **folder)
        start = time.process_time()
        job.start()
        while time.process_time() < start + work:
            assert job.next(0.005), "it ended before it could be cancelled"
        job.cancel()
        cancelled = time.process_time()
        with pytest.raises(JobError) as failure:
            job.finish()
        assert failure.value.status == CANCELLED
        assert time.process_time() - cancelled < 1
    assert [path for path in tmp_path.rglob("*") if path.is_file() and "journal" not in path.parts] == []
