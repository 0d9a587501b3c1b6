"""The ring of M87 from the EHT's released data, beside the EHT's own script for eht-imaging."""

import importlib.util
import sys
from collections.abc import Iterator

import numpy as np
from harness import BENCH, Check, Group, Measure, Row, Settings, Skipped, run

OPTIONS = (
    "--npix 64 --cell 2uas --selfcal complex --average scan --uv-range 1e8: --total-flux 0.6 "
    "--prior-fwhm 50uas --gain-error 0.1,LM=0.5 --entropy auto --tsv auto"
)
RADII = 1e-6 * np.arange(14, 30, 0.25)


def m87(settings: Settings) -> Iterator[Row]:
    data = settings.dataset("data/imaging/m87_eht_netcal.uvfits")
    if not all(map(importlib.util.find_spec, ["astropy", "scipy"])):
        raise Skipped("needs astropy and SciPy")
    sys.path.append(str(BENCH.parent / "tests" / "image_commands"))
    from sky import ring

    out = settings.scratch / "m87"
    command = [
        settings.program("gridfold"),
        "image",
        "fit",
        data,
        *OPTIONS.split(),
        "--device",
        settings.device,
    ]
    seconds = [
        run([*command, "--overwrite", "--out", out]).seconds for _ in range(2 if settings.quick else 6)
    ]
    diameter, south, centre = ring(out / "image.fits", RADII)
    peer, note = None, ""
    if settings.eht_pipeline is not None and importlib.util.find_spec("ehtim") is not None:
        script = [sys.executable, settings.eht_pipeline, "-i", data, "-o", out / "theirs.fits"]
        peer = Measure([run(script).seconds for _ in range(1 if settings.quick else 3)])
        note = f"eht-imaging's is {ring(out / 'theirs.fits', RADII)[0] * 1e6:.1f} µas"
    is_ring = abs(diameter - 42e-6) <= 4e-6 and south > 1 and centre < 0.5
    shape = f"a ring of {diameter * 1e6:.1f} µas, {south:.2f} times as bright in the south"
    yield Row(
        "self-calibrated image of M87, whole process",
        Measure(seconds[1:]),
        peer,
        target=10,
        checks=[Check(is_ring, shape)],
        note=note,
    )


GROUPS: dict[str, Group] = {"imaging-selfcal": m87}
