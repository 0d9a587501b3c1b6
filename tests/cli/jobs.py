"""A small cross-validation of each model, and ways to look at what a run left."""

import csv
import json
import os
import time

import numpy as np

TASKS = 24
TWO_DEVICES = {"POCL_DEVICES": "basic basic", "GRIDFOLD_DEVICE": "cpu:0"}


def image_job(folder):
    rng = np.random.default_rng(0)
    u, v = rng.normal(0, 2e5, (2, 3000)).clip(-9e5, 9e5)
    sky = np.exp(-0.5 * (np.hypot(u, v) / 1.5e5) ** 2 + 2e-6j * u)
    noise = rng.normal(0, 0.1, (2, u.size))
    np.savez(
        folder / "vis.npz", uu=u, vv=v, data=sky + noise[0] + 1j * noise[1], weight=np.full(u.size, 100.0)
    )
    return [
        "image",
        "cv",
        folder / "vis.npz",
        "--npix",
        64,
        "--cell",
        0.1,
        "--tsv",
        "1e-2:10:4",
        "--sparsity",
        "0,1e-3",
        "--folds",
        3,
        "--no-plots",
    ]


def sdm_job(folder):
    rng = np.random.default_rng(0)
    env = rng.normal(size=(120, 2))
    eta = env @ rng.normal(size=(2, 6)) + rng.normal(size=(120, 1)) + rng.normal(size=(120, 6))
    np.savetxt(folder / "env.csv", env, delimiter=",", header="a,b", comments="")
    np.savetxt(folder / "species.csv", eta > 0, "%d", ",", header="p,q,r,s,t,u", comments="")
    return [
        "sdm",
        "cv",
        "--species",
        folder / "species.csv",
        "--env",
        folder / "env.csv",
        "--epochs",
        40,
        "--env-l2",
        "1e-4:1e-1:4",
        "--factors",
        "1,2",
        "--folds",
        3,
        "--no-plots",
    ]


def summary(out):
    return json.loads((out / "summary.json").read_text())


def score_bytes(out):
    return (out / "scores.csv").read_bytes()


def score_rows(out):
    with open(out / "scores.csv") as file:
        return list(csv.DictReader(file))


def records(out):
    """The number of whole records in each file of the journal."""
    return [max(path.read_text().count("\n") - 1, 0) for path in sorted(out.glob("journal/*.jsonl"))]


def await_records(process, out, count):
    while sum(records(out)) < count:
        assert process.poll() is None, "the run ended before it could be interrupted"
        time.sleep(0.001)


def environment(**more):
    return os.environ | TWO_DEVICES | more


def keep_kernel_cache(program, folder):
    """Wraps the program for a Slurm script, whose empty kernel cache would cost a test its time."""
    cache = os.environ.get("POCL_CACHE_DIR")
    setting = f"POCL_CACHE_DIR={cache}" if cache else "-u POCL_CACHE_DIR"
    (folder / program.name).write_text(f'#!/bin/bash\nexec env {setting} {program} "$@"\n')
    (folder / program.name).chmod(0o755)


def data_limit(job):
    """A memory limit that holds the job's data, and no fit."""
    return "120K" if job[0] == "image" else "20K"
