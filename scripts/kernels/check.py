"""Checks recorded programs against the rules for kernels, and builds them with the vendors' compilers."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from program import CompileError, Program
from rules import broken_rules
from vendors import TARGETS, Target, has_nvvm

GROUP_LIMIT = 256
LOCAL_BYTES = 32 * 1024
CPU_VECTOR_WIDTHS = (4, 8, 16)

Check = Callable[[Program], Iterator[str]]


def excesses(target: Target, program: Program) -> Iterator[str]:
    for kernel, usage in target.compiler(program, target.gpu).items():
        where = f"{program.name}: {kernel} on {target}"
        if usage.local_bytes > LOCAL_BYTES:
            yield f"{where} takes {usage.local_bytes} bytes of local memory; the limit is {LOCAL_BYTES}"
        if usage.scratch_bytes > 0 and not program.cpu_form:
            yield (
                f"{where} spills to {usage.scratch_bytes} bytes of scratch memory; "
                "hold fewer values at once, and index private arrays by constants"
            )


def faults_of(name: str, check: Check, program: Program) -> list[str]:
    try:
        return list(check(program))
    except CompileError as error:
        return [f"{program.name} does not build for {name} with {' '.join(program.options)}: {error}"]


def plan(
    programs: list[Program], targets: list[Target], both_forms: bool
) -> Iterator[Callable[[], list[str]]]:
    for program in programs:
        variants = [program.defining("VECTOR_WIDTH", width) for width in CPU_VECTOR_WIDTHS]
        for variant in variants if program.cpu_form else [program]:
            yield partial(faults_of, "SPIR", broken_rules, variant)
        if both_forms or not program.cpu_form:
            for target in targets:
                yield partial(faults_of, str(target), partial(excesses, target), program)


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what tests/portability/record_kernels.c wrote")
    parser.add_argument("--both-forms", action="store_true", help="build the CPU form for the GPUs too")
    arguments = parser.parse_args()

    # The longest go first, so that no core is left waiting at the end.
    paths = sorted(arguments.folder.glob("*.cl"), key=lambda path: -path.stat().st_size)
    programs = [Program.read(path).defining("GROUP_LIMIT", GROUP_LIMIT) for path in paths]
    if all(program.cpu_form for program in programs):
        return f"{arguments.folder} holds no program in the GPU form; run scripts/runtimes.sh oclgrind first"
    targets = list(TARGETS)
    if not has_nvvm():
        print("NVIDIA is left out: its driver's NVVM and PTX compiler are not on the library path")
        targets = [target for target in targets if target.vendor != "NVIDIA"]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda job: job(), plan(programs, targets, arguments.both_forms))
        faults = dict.fromkeys(fault for result in results for fault in result)
    if faults:
        return "\n".join(faults)
    built = sum(arguments.both_forms or not program.cpu_form for program in programs)
    print(f"{len(programs)} programs keep the rules, and {built} build for {', '.join(map(str, targets))}")
    return None


if __name__ == "__main__":
    sys.exit(main())
