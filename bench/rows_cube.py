"""A cube that is larger than the device's memory limit, through the command line."""

import json
from collections.abc import Iterator

from harness import Check, Group, Measure, Row, Settings, agree, run

LIMIT = 256 * 2**20


def cube(settings: Settings) -> Iterator[Row]:
    channels, npix = (8, 128) if settings.quick else (64, 512)
    image = [settings.program("gridfold"), "image"]
    grid = ["--npix", npix, "--cell", 6.4 / npix, "--no-plots"]
    sky, fit = settings.scratch / "cube_sky", settings.scratch / "cube_fit"
    run([*image, "simulate", "--channels", channels, "--noise", 0.01, *grid, "--out", sky])
    options = ["--tsv", 1e-3, "--sparsity", 1e-4, "--memory-limit", LIMIT, "--device", settings.device]
    options += ["--likelihood", "gridded"]
    finished = run([*image, "fit", sky / "visibilities.npz", *grid, *options, "--out", fit])
    summary = json.loads((fit / "summary.json").read_text())
    spectrum = [float(line.split(",")[2]) for line in (fit / "channels.csv").read_text().splitlines()[1:]]
    yield Row(
        f"{channels}-channel {npix}² cube under --memory-limit 256M: peak device memory",
        Measure([summary["peak_device_bytes"]], "bytes"),
        limit=LIMIT,
        checks=[
            Check(summary["converged"], "every channel converged"),
            agree("peak flux", max(spectrum), 0.3, 0.05),
        ],
        note=f"{finished.seconds:.1f} s and {finished.peak_bytes / 2**20:.0f} MiB for the whole process",
    )


GROUPS: dict[str, Group] = {"imaging-cube": cube}
