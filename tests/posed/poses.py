"""Running programs on a posed device, which posed_device/layer.h describes."""

import os
import subprocess
from pathlib import Path

POSES = ["h100", "mi250", "arc", "intel-integrated", "m1"]


def layer(**settings):
    """The environment that preloads the layer. `fault="drop:"` is GRIDFOLD_FAULT, and so on."""
    library = Path(os.environ["GRIDFOLD_BIN"]).parent / "lib" / "libposed_device.so"
    return {"LD_PRELOAD": str(library)} | {f"GRIDFOLD_{key.upper()}": str(to) for key, to in settings.items()}


def posed(pose, **settings):
    return layer(pose=pose, device="gpu", **settings)


def measured(program, words, env):
    """Runs posed_transforms or posed_products, and gives {size: (the code that ran, its largest error)}."""
    command = [Path(os.environ["GRIDFOLD_BIN"]) / f"posed_{program}", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | env, check=False)
    assert done.returncode == 0, done.stderr
    # CLBlast prints the log of a program that does not compile.
    rows = [line.split() for line in done.stdout.splitlines() if line[:1].isdigit()]
    assert all(float(error) < 1e-5 for row in rows for error in row[2:]), done.stdout
    return {row[0]: (row[1], max(map(float, row[2:]))) for row in rows}


def transforms(sizes, env):
    found = measured("transforms", sizes, env)
    assert list(found) == [str(size) for size in sizes]
    return found


def products(shapes, env):
    """Each shape is rows, columns, depth and transposes."""
    found = measured("products", [number for shape in shapes for number in shape], env)
    assert len(found) == len(shapes)
    return found


def routes(found):
    return {route for route, _ in found.values()}


def with_option(job, name, value):
    """The command with another value for one option."""
    at = job.index(name)
    return [*job[: at + 1], value, *job[at + 2 :]]
