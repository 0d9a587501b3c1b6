"""The scheduler: what a second device or rank gains, and how near `auto` comes to the best number of jobs."""

import json
import random
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from harness import Check, Group, Measure, Row, Settings, Skipped, run

TWO_CORES = {"POCL_DEVICES": "basic basic"}  # two devices of one thread each
FIXED_JOBS = (1, 2, 3, 4, 8)


@dataclass
class Schedule:
    """One way to run a job, and what it gave."""

    words: Sequence[object]
    launcher: Sequence[object] = ()
    environment: Mapping[str, str] | None = None
    whole: list[float] = field(default_factory=list)
    train: list[float] = field(default_factory=list)
    scores: set[bytes] = field(default_factory=set)


def race(settings: Settings, job: Sequence[object], schedules: Sequence[Schedule], rounds: int) -> Check:
    """Runs the schedules in turn, each round in another order, so that any drift slows them alike."""
    out = settings.scratch / "schedule"
    shuffler = random.Random(0)
    turns = [schedules[0]]  # to fill the kernel cache
    for _ in range(1 if settings.quick else rounds):
        turns += shuffler.sample(schedules, len(schedules))
    for turn, schedule in enumerate(turns):
        shutil.rmtree(out, ignore_errors=True)
        program = settings.program("gridfold-mpi" if schedule.launcher else "gridfold")
        command = [*schedule.launcher, program, *job, *schedule.words, "--no-plots", "--out", out]
        seconds = run(command, schedule.environment).seconds
        schedule.scores.add((out / "scores.csv").read_bytes())
        if turn > 0:
            schedule.whole.append(seconds)
            schedule.train.append(json.loads((out / "summary.json").read_text())["seconds"]["train"])
    return Check(len(set().union(*(schedule.scores for schedule in schedules))) == 1, "the same scores.csv")


def image_job(settings: Settings, npix: int) -> list[object]:
    vis = settings.dataset("data/imaging/hd142527_mpol.npz")
    grid = ["--npix", npix, "--cell", 6.4 / npix, "--likelihood", "gridded"]
    return ["image", "cv", vis, *grid, "--tsv", "1e-3:1:4", "--folds", 10, "--fold-tolerance", 3e-3]


def sdm_job(settings: Settings, survey: str) -> list[object]:
    folder = settings.dataset(f"data/sdm/{survey}")
    tables = ["--species", folder / "species.csv", "--env", folder / "env.csv"]
    return ["sdm", "cv", *tables, "--env-l2", "1e-4:1e-1:4", "--folds", 10]


def scaling(settings: Settings) -> Iterator[Row]:
    if shutil.which("mpirun") is None:
        raise Skipped("needs mpirun")
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", 2]
    mpirun += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]  # one node: no network to look for
    for name, job in [
        ("480² images", image_job(settings, 480)),
        ("butterflies, 20 epochs", [*sdm_job(settings, "butterflies"), "--epochs", 20]),
    ]:
        one = Schedule(["--device", "cpu:0"], environment=TWO_CORES)
        two = Schedule(["--device", "cpu:all"], environment=TWO_CORES)
        ranks = Schedule(["--device", "cpu:all"], mpirun, TWO_CORES)
        same = race(settings, job, [one, two, ranks], 3)
        for label, schedule in [("two devices", two), ("two MPI ranks", ranks)]:
            yield Row(
                f"40 tasks, {name}, whole process: {label} against one device",
                Measure(schedule.whole),
                Measure(one.whole),
                target=1 / 0.6,
                checks=[same],
            )


def packing(settings: Settings) -> Iterator[Row]:
    for name, job in [("128² images", image_job(settings, 128)), ("frogs", sdm_job(settings, "frogs"))]:
        schedules = {
            jobs: Schedule(["--device", settings.device, "--jobs-per-device", jobs])
            for jobs in ("auto", *FIXED_JOBS)
        }
        same = race(settings, job, list(schedules.values()), 9)
        # A shared machine slows some of these short runs by half, so only the five fastest count.
        times = {jobs: Measure(sorted(schedule.train)[:5]) for jobs, schedule in schedules.items()}
        best = min(FIXED_JOBS, key=lambda jobs: times[jobs].median)
        yield Row(
            f"40 tasks, {name}, training: `auto` jobs against the best fixed number",
            times["auto"],
            times[best],
            target=1 / 1.1,
            checks=[same],
            note=", ".join(f"{jobs}: {times[jobs].median:.2f} s" for jobs in FIXED_JOBS),
        )


GROUPS: dict[str, Group] = {"schedule-scaling": scaling, "schedule-packing": packing}
