"""Times gridfold beside its peers in one run, checks the answers and prints a Markdown table.

Figures are medians, with half the interquartile range. A peer that this Python lacks is left out of its rows.
The exit status is 1 if an answer is wrong or a group fails; a missed target is only shown.
"""

import argparse
import importlib
import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BENCH, TABLE_HEAD, Group, Settings, Skipped


def find_groups() -> dict[str, Group]:
    groups: dict[str, Group] = {}
    for path in sorted(BENCH.glob("rows_*.py")):
        groups |= importlib.import_module(path.stem).GROUPS
    return groups


def peer_device(device: str) -> str:
    """The peers get a GPU if we have one and PyTorch can use it."""
    if not device.startswith("gpu") or importlib.util.find_spec("torch") is None:
        return "cpu"
    # In a child, so that this process holds neither PyTorch's memory nor a share of the GPU.
    probe = [sys.executable, "-c", "import torch; raise SystemExit(not torch.cuda.is_available())"]
    return "cuda" if subprocess.run(probe, check=False).returncode == 0 else "cpu"


def run_group(name: str, group: Group, settings: Settings) -> bool:
    right = True
    try:
        for row in group(settings):
            print(row, flush=True)
            right &= row.right
    except Skipped as reason:
        print(f"| {name} | | | | | skipped: {reason} |", flush=True)
    except RuntimeError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return False
    return right


def main() -> int:
    groups = find_groups()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"names, or their beginnings, among: {', '.join(groups)}")
    parser.add_argument("--device", default=os.environ.get("GRIDFOLD_DEVICE", "auto"), help="a selector")
    parser.add_argument("--peer-device", help="PyTorch's; by default cuda beside --device gpu, if it works")
    parser.add_argument("--sjsdm", type=Path, metavar="FOLDER", help="sjSDM's inst/python")
    parser.add_argument("--eht-pipeline", type=Path, metavar="FILE", help="the EHT's eht-imaging_pipeline.py")
    parser.add_argument("--earlier", type=Path, metavar="PROGRAM", help="an earlier release's gridfold")
    parser.add_argument("--data", type=Path, default=os.environ.get("GRIDFOLD_TEST_DATA"), help="real data")
    parser.add_argument("--bin", type=Path, default=BENCH.parent / "build" / "bin", help="built programs")
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the benchmark itself")
    arguments = parser.parse_args()
    for wanted in arguments.groups:
        if not any(name.startswith(wanted) for name in groups):
            parser.error(f"no group starts with {wanted!r}; there are {', '.join(groups)}")
    chosen = [name for name in groups if name.startswith(tuple(arguments.groups or [""]))]

    peers = arguments.peer_device or peer_device(arguments.device)
    print(f"gridfold runs on `{arguments.device}`, and any peer in PyTorch on `{peers}`.\n\n{TABLE_HEAD}")
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(
            bin=arguments.bin,
            device=arguments.device,
            peer_device=peers,
            sjsdm=arguments.sjsdm,
            eht_pipeline=arguments.eht_pipeline,
            earlier=arguments.earlier,
            data=arguments.data,
            quick=arguments.quick,
            scratch=Path(scratch),
        )
        results = [run_group(name, groups[name], settings) for name in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
