"""The species model's rows: epochs and a whole fit beside sjSDM, memory, scale and the hot kernels."""

import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from harness import BENCH, Check, Finished, Group, Measure, Row, Settings, agree, run
from sdm_scores import PROBIT_SCALE, score

COLUMNS = 5
SAMPLES = 100
# sjSDM's method: the same work in a step, and nothing added to the loss.
LIKE_SJSDM = ["sampler=prior", f"samples={SAMPLES}", "optimizer=rmsprop", "schedule=constant", "shrinkage=0"]


@dataclass(frozen=True)
class Case:
    sites: int
    species: int
    factors: int
    hidden: str = "none"
    poisson: bool = False

    def __str__(self) -> str:
        kind = ", Poisson" if self.poisson else f", {self.hidden} network" if self.hidden != "none" else ""
        return f"{self.sites} x {self.species} x {self.factors}{kind}"

    def simulate(self, settings: Settings) -> Path:
        """Writes a community with 10 true factors, a block of sites at a time."""
        folder = settings.scratch / f"community-{self.sites}-{self.species}-{self.poisson}"
        if folder.exists():
            return folder
        folder.mkdir()
        random = np.random.default_rng(0)
        # The intercept, the environment and the factors.
        drivers = np.column_stack([np.ones(self.sites), random.normal(size=(self.sites, COLUMNS + 10))])
        effects = 0.3 * random.standard_normal((drivers.shape[1], self.species), np.float32)
        drivers[:, 1 : 1 + COLUMNS].tofile(folder / "env.f64")
        with open(folder / "species.u8", "wb") as file:
            for block in np.array_split(drivers.astype(np.float32), max(1, self.sites // 16)):
                eta = block @ effects
                if self.poisson:
                    y = random.poisson(np.exp(eta)).clip(max=254)
                else:
                    y = random.random(eta.shape, np.float32) * (1 + np.exp(-PROBIT_SCALE * eta)) < 1
                y.astype(np.uint8).tofile(file)
        return folder

    def ours(
        self, settings: Settings, options: Sequence[str], environment: dict[str, str] | None = None
    ) -> Finished:
        return run(
            [
                settings.program("bench_sdm"),
                settings.device,
                self.simulate(settings),
                self.sites,
                self.species,
            ]
            + [COLUMNS, f"factors={self.factors}", f"hidden={self.hidden}"]
            + [f"family={'poisson' if self.poisson else 'binomial'}", *options],
            environment,
        )

    def ours_like_sjsdm(self, settings: Settings, epochs: int, *words: str) -> Finished:
        return self.ours(settings, [*LIKE_SJSDM, f"batch={self.sites // 10}", f"epochs={epochs}", *words])

    def peer(self, settings: Settings, work: Path, **job: Any) -> Finished | None:
        if settings.sjsdm is None:
            return None
        hidden = [] if self.hidden == "none" else [int(width) for width in self.hidden.split("-")]
        job = {**vars(self), "columns": COLUMNS, "epochs": 1, **job, "hidden": hidden}
        job |= {"sjsdm": str(settings.sjsdm), "work": str(work), "device": settings.peer_device}
        return run([sys.executable, BENCH / "peer_sjsdm.py", json.dumps(job)])


def epoch_cases(settings: Settings) -> list[Case]:
    if settings.quick:
        return [Case(1000, 100, 50)]
    return [Case(1000, 100, 50), Case(2000, 300, 150), Case(1000, 1000, 20)]


def epochs(target: float, **variant: Any) -> Group:
    def rows(settings: Settings) -> Iterator[Row]:
        for case in (replace(case, **variant) for case in epoch_cases(settings)):
            our_seconds, their_seconds = [], []
            # The smallest takes a moment, so it runs in turn with the peer, which then meets the same drift.
            for _ in range(4 if case.species <= 100 else 1):
                ours = case.ours_like_sjsdm(settings, 51, "dump").report
                our_seconds += ours["seconds"][1:]
                if peer := case.peer(settings, case.simulate(settings), fits=4, score_dump=True):
                    their_seconds += peer.report["seconds"][1:]
            row = Row(f"species epoch, {case}", Measure(our_seconds))
            if peer:
                losses = ours["dumped_loss"], peer.report["dumped_loss"]
                same = agree("loss at the same parameters", *losses, 0.02)
                row = replace(row, peer=Measure(their_seconds), target=target, checks=[same])
            yield row

    return rows


def write_table(path: Path, values: np.ndarray, stem: str = "") -> Path:
    header = ",".join(f"{stem or path.stem}{column}" for column in range(values.shape[1]))
    np.savetxt(path, values, fmt="%.10g", delimiter=",", header=header, comments="")
    return path


def read_table(path: Path) -> np.ndarray:
    """Without its header and its first column, which hold names."""
    return np.array([line.split(",")[1:] for line in path.read_text().splitlines()[1:]], float)


def fit_command(settings: Settings, work: Path, env: np.ndarray, y: np.ndarray) -> list[object]:
    tables = ["--species", write_table(work / "y.csv", y), "--env", write_table(work / "x.csv", env)]
    return [
        settings.program("gridfold"),
        "sdm",
        "fit",
        *tables,
        "--device",
        settings.device,
        "--out",
        work / "fit",
    ]


def predict_at(settings: Settings, work: Path, env: np.ndarray, scale: str = "response") -> np.ndarray:
    """With the model of fit_command. The sites are left in new_x.csv."""
    sites = write_table(work / "new_x.csv", env, "x")
    command = [settings.program("gridfold"), "sdm", "predict", work / "fit" / "model.npz", "--env", sites]
    run([*command, "--scale", scale, "--device", settings.device, "--out", work / scale])
    return read_table(work / scale / "predictions.csv")


def butterflies(settings: Settings) -> Iterator[Row]:
    """Both at their defaults, with every fifth site held out."""
    source = settings.dataset("data/sdm/butterflies")
    env, y = read_table(source / "env.csv"), read_table(source / "species.csv")
    test = np.arange(len(y)) % 5 == 4
    work = settings.scratch / "butterflies"
    work.mkdir()
    env[~test].tofile(work / "env.f64")
    y[~test].astype(np.uint8).tofile(work / "species.u8")
    case = Case(len(y[~test]), y.shape[1], y.shape[1] // 2)
    peer_epochs = 10 if settings.quick else 100
    peer = case.peer(
        settings, work, columns=env.shape[1], fits=1, epochs=peer_epochs, test_env=env[test].tolist()
    )

    command = fit_command(settings, work, env[~test], y[~test])
    seconds = [run(command).seconds for _ in range(6)][1:]
    ours = score(
        y[test], predict_at(settings, work, env[test], "link"), read_table(work / "fit" / "loadings.csv")
    )
    title = "butterflies, the whole `sdm fit` process"
    if peer is None:
        note = f"AUC {ours.auc:.4f}; log-loss {ours.log_loss:.4f}; joint {ours.log_likelihood:.3f}"
        yield Row(title, Measure(seconds), note=note)
        return
    theirs = score(y[test], np.array(peer.report["mu"]), np.array(peer.report["loadings"]))
    yield Row(
        title,
        Measure(seconds),
        Measure(peer.report["seconds"]),
        None if settings.quick else 25,
        checks=[
            # Seeds move an AUC by about this much.
            Check(ours.auc >= theirs.auc - 0.001, f"AUC {ours.auc:.4f} vs {theirs.auc:.4f}"),
            Check(ours.log_loss <= theirs.log_loss, f"log-loss {ours.log_loss:.4f} vs {theirs.log_loss:.4f}"),
            Check(
                ours.log_likelihood >= theirs.log_likelihood,
                f"joint log-likelihood {ours.log_likelihood:.3f} vs {theirs.log_likelihood:.3f}",
            ),
        ],
        note=f"sjSDM's time is its {peer_epochs} epochs of training alone",
    )


def memory(settings: Settings) -> Iterator[Row]:
    case = Case(200, 200, 20) if settings.quick else Case(1000, 1000, 20)
    work = case.simulate(settings)
    peer = case.peer(settings, work, fits=1)
    env = np.fromfile(work / "env.f64").reshape(case.sites, -1)
    y = np.fromfile(work / "species.u8", np.uint8).reshape(case.sites, -1)
    command = [*fit_command(settings, work, env, y), "--factors", case.factors, "--epochs", 3]
    peaks = [run(command).peak_bytes for _ in range(2)]
    yield Row(
        f"peak memory of `sdm fit`, {case}",
        Measure(peaks[1:], "bytes"),
        peer.peak if peer else None,
        3,
        note="with a warm kernel cache",
    )


def start_up(settings: Settings) -> Iterator[Row]:
    """A whole process that takes one step, which bounds the time to the first."""
    case = Case(1000, 100, 10)
    options = ["epochs=1", f"batch={case.sites}"]
    work = f"species, from the start to the end of the first step, {case}"
    yield Row(
        f"{work}, warm kernel cache",
        Measure([case.ours(settings, options).seconds for _ in range(8)][1:]),
        limit=0.5,
    )
    empty = str(settings.scratch / "sdm-kernel-cache")
    cold = case.ours(
        settings, options, {"POCL_CACHE_DIR": empty, "CUDA_CACHE_PATH": empty, "NEO_CACHE_DIR": empty}
    )
    yield Row(f"{work}, cold kernel cache", Measure([cold.seconds]))


def scale(settings: Settings) -> Iterator[Row]:
    """With learned priors. The first epoch has the marginal fit in it, and draws from the prior sampler."""
    large = Case(400, 20_000, 10) if settings.quick else Case(3000, 250_000, 10)
    small = Case(large.sites // 10, large.species // 10, 10)
    # The same batch, so that steps grow with the sites.
    options = ["epochs=3", "batch=100", "shrinkage=auto"]
    small.ours(settings, options)
    tenths = [small.ours(settings, options) for _ in range(5)]
    whole = large.ours(settings, options)
    tenths += [small.ours(settings, options) for _ in range(5)]
    tenth = tenths[0]
    shutil.rmtree(large.simulate(settings))
    tenth_epoch = Measure([seconds for one in tenths for seconds in one.report["seconds"][1:]])
    whole_epoch = Measure(whole.report["seconds"][1:])
    first, last = whole.report["first_loss"], whole.report["last_loss"]
    yield Row(f"species epoch, {small}", tenth_epoch)
    yield Row(
        f"species epoch, {large}",
        whole_epoch,
        limit=100 * tenth_epoch.median,
        checks=[Check(last < first, f"loss falls from {first:.0f} to {last:.0f}")],
        note=f"{whole_epoch.median / tenth_epoch.median:.0f} times the time for 100 times the cells",
    )
    yield Row(f"the marginal fit and the first epoch, {large}", Measure(whole.report["seconds"][:1]))
    yield Row(
        f"peak memory, {large}",
        whole.peak,
        limit=min(4e9, 100 * tenth.peak_bytes),
        note=f"{whole.peak_bytes / tenth.peak_bytes:.0f} times the memory, and "
        f"{whole.report['device_bytes'] / tenth.report['device_bytes']:.0f} times on the device",
    )


def kernel_rows(title: str, report: Any, operations: dict[str, float], peak: float) -> Iterator[Row]:
    """`operations` counts a kernel's multiplies and multiply-adds in one epoch."""
    total = sum(report["kernels"].values())
    for name, seconds in report["kernels"].items():
        per_epoch = seconds / len(report["seconds"])
        if seconds > 0.05 * total:
            count = operations.get(name.removeprefix("CLBlast "))
            nearness = f", {count / per_epoch / peak:.0%} of the FMA peak" if count else ""
            yield Row(
                f"{title}: {name}", Measure([per_epoch]), note=f"{seconds / total:.0%} of a step{nearness}"
            )


def kernels(settings: Settings) -> Iterator[Row]:
    peak = run([settings.program("bench_fma_peak"), settings.device]).report["multiply_adds"]
    yield Row("FMA peak", Measure([2e-9 * peak], "GFLOP/s"))
    for case in epoch_cases(settings):
        cells = case.sites * case.species
        operations = {
            "sdm_prior_weights": 3.0 * cells * SAMPLES,
            "gemm": 2.0 * cells * (COLUMNS + 1) + 2.0 * 10 * case.species * case.factors * SAMPLES,
        }
        report = case.ours_like_sjsdm(settings, 50, "profile").report
        yield from kernel_rows(f"prior sampler, {case}", report, operations, peak)

    case, samples = Case(1000, 100 if settings.quick else 1000, 10), 16
    cells, exponential = case.sites * case.species, 8
    newton = case.factors * (case.factors + 5) / 2 + 2 * exponential
    operations = {
        # Counting one Newton step; the gradient of the prior sampler skips samples, so it has no fixed count.
        "sdm_posterior_weights": cells * (samples * (case.factors + exponential + 3) + newton),
        "sdm_posterior_gradient": cells * samples * (2 * case.factors + exponential + 2),
    }
    report = case.ours(settings, ["sampler=posterior", f"samples={samples}", "epochs=30", "profile"]).report
    yield from kernel_rows(f"posterior sampler, {case}", report, operations, peak)


GROUPS: dict[str, Group] = {
    "sdm-epoch-linear": epochs(100),
    "sdm-epoch-network": epochs(20, hidden="50-50"),
    "sdm-epoch-poisson": epochs(20, poisson=True),
    "sdm-butterflies": butterflies,
    "sdm-memory": memory,
    "sdm-start-up": start_up,
    "sdm-scale": scale,
    "sdm-kernels": kernels,
}
