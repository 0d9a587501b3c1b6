"""Fits sjSDM's Python core at the settings of its R package and prints one line of JSON.

The argument is a JSON object. `work` is a folder with env.f64 and species.u8, as bench_sdm reads them.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sdm_scores import PROBIT_SCALE


def with_intercept(env: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(env)), env])


def build(job: dict[str, Any]) -> Any:
    # PyTorch 2.16 has no TorchScript. sjSDM scripts only its penalties and predictions, which are not timed.
    vars(torch.jit).setdefault("script", lambda function: function)
    sys.path.insert(0, job["sjsdm"])
    import sjSDM_py

    model = sjSDM_py.Model_sjSDM(
        device=0 if job["device"] == "cuda" else job["device"], seed=job.get("seed", 42)
    )
    model.add_env(job["columns"] + 1, job["species"], hidden=job["hidden"], activation=["selu"], bias=[True])
    model.build(
        df=job["factors"],
        optimizer=sjSDM_py.optimizer_RMSprop(lr=0.01, weight_decay=1e-4, momentum=0.1),
        link="count" if job["poisson"] else "probit",
        alpha=1.0 if job["poisson"] else PROBIT_SCALE,
        scheduler=False,
    )
    return model


def dumped_loss(model: Any, work: Path, y: np.ndarray) -> float:
    """sjSDM's own estimate of the loss at the mu and L that gridfold wrote."""
    mu = torch.tensor(np.fromfile(work / "mu.f32", np.float32).reshape(y.shape))
    loadings = torch.tensor(np.fromfile(work / "loadings.f64").reshape(y.shape[1], -1), dtype=torch.float32)
    settings = (100, model.df, model.alpha, str(model.device), torch.float32)
    loadings = loadings.to(model.device)
    parts = zip(mu.to(model.device).split(50), torch.tensor(y).to(model.device).split(50), strict=True)
    return float(
        torch.cat([model._loss_function(m, r, loadings, len(m), *settings) for m, r in parts]).mean()
    )


def main() -> None:
    job = json.loads(sys.argv[1])
    work = Path(job["work"])
    env = np.fromfile(work / "env.f64").reshape(job["sites"], -1)
    y = np.fromfile(work / "species.u8", np.uint8).reshape(job["sites"], -1).astype(np.float32)
    centre, spread = env.mean(0), env.std(0, ddof=1)
    x = with_intercept((env - centre) / spread)
    model = build(job)

    report: dict[str, Any] = {"seconds": []}
    for _ in range(job["fits"]):
        start = time.perf_counter()
        model.fit(x, y, batch_size=job["sites"] // 10, epochs=job["epochs"], sampling=100, verbose=False)
        report["seconds"].append(time.perf_counter() - start)
    if job.get("score_dump"):
        report["dumped_loss"] = dumped_loss(model, work, y)
    if job.get("test_env"):
        test = with_intercept((np.array(job["test_env"]) - centre) / spread)
        report["mu"] = model.env(torch.tensor(test, dtype=torch.float32, device=model.device)).tolist()
        report["loadings"] = model.get_sigma.tolist()
    print(json.dumps(report))


if __name__ == "__main__":
    main()
