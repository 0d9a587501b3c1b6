"""Runs MPoL as its tutorials do and prints one line of JSON.

usage: peer_mpol.py DEVICE FILE NPIX CELL STEPS LEARNING_RATE GOAL [STRENGTH=VALUE]...
Adam stops after STEPS, or once the loss is at most GOAL. With 0 steps it grids and checks the scatter.
"""

import json
import sys
import time
from importlib.metadata import version
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import torch

# MPoL imports this for its non-uniform FFT, which is not timed here, and it fails to load on recent PyTorch.
sys.modules["torchkbnufft"] = MagicMock()

from mpol import coordinates, gridding, losses, precomposed  # noqa: E402

# Version 0.3 renamed these two, and takes wavelengths where 0.2 took thousands of them.
RENAMED = hasattr(precomposed, "GriddedNet")
NETWORK = precomposed.GriddedNet if RENAMED else precomposed.SimpleNet
DATA_TERM = losses.r_chi_squared_gridded if RENAMED else losses.nll_gridded
BASELINE_UNIT = 1 if RENAMED else 1e3

PENALTIES = {
    "tsv": losses.TSV,
    "sparsity": losses.sparsity,
    "entropy": lambda cube: losses.entropy(cube, 1e-7),
}


def grid(path: str, coords: Any, check: bool) -> tuple[Any, dict[str, float]]:
    """The dataset; the time that gridding alone takes; and that with reading and any check of the scatter."""
    opened = time.perf_counter()
    with np.load(path) as file:
        uu, vv, data, weight = (
            file["uu"] / BASELINE_UNIT,
            file["vv"] / BASELINE_UNIT,
            file["data"],
            file["weight"],
        )
    read = time.perf_counter()
    averager = gridding.DataAverager(
        coords=coords, uu=uu, vv=vv, weight=weight, data_re=data.real, data_im=data.imag
    )
    dataset = averager.to_pytorch_dataset(check_visibility_scatter=False)
    gridded = time.perf_counter()
    if check:
        averager._check_scatter_error()  # what to_pytorch_dataset does first by default
    return dataset, {"grid_seconds": gridded - read, "load_seconds": time.perf_counter() - opened}


def fit(
    device: str, dataset: Any, steps: int, rate: float, goal: float, strengths: dict[str, float]
) -> list[list[float]]:
    """The time and the loss at each step."""
    dataset = dataset.to(device)
    model = NETWORK(coords=dataset.coords, nchan=dataset.nchan).to(device)
    model.bcube.base_cube.data.fill_(-3)  # the default since 0.3, and much the better start
    optimizer = torch.optim.Adam(model.parameters(), lr=rate)
    history = []
    start = time.perf_counter()
    for _ in range(steps):
        optimizer.zero_grad()
        loss = DATA_TERM(model(), dataset)
        for name, strength in strengths.items():
            loss = loss + strength * PENALTIES[name](model.icube.sky_cube)
        loss.backward()
        optimizer.step()
        value = loss.item()  # waits for a GPU, so it comes before the clock is read
        history.append([time.perf_counter() - start, value])
        if value <= goal:
            break
    return history


def main() -> None:
    device, path, npix, cell, steps, rate, goal, *settings = sys.argv[1:]
    strengths = {name: float(value) for name, value in (setting.split("=") for setting in settings)}
    coords = coordinates.GridCoords(cell_size=float(cell), npix=int(npix))
    dataset, times = grid(path, coords, check=int(steps) == 0)
    report = {
        "version": version("mpol"),
        **times,
        "cells": int(dataset.mask.sum()),
        "power": float((dataset.weight_indexed * dataset.vis_indexed.abs() ** 2).sum()),
        "history": fit(device, dataset, int(steps), float(rate), float(goal), strengths),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
