"""Runs each vendor's compiler, in a process of its own, and reads what it says that the kernels use."""

import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import nvvm
import rocm
from program import CLANG, Program, run_compiler


@dataclass(frozen=True)
class Usage:
    """Of one kernel."""

    local_bytes: int
    # The memory for what did not stay in registers: spilled values, and arrays indexed by a variable.
    scratch_bytes: int


def total(pattern: str, text: str) -> int:
    return sum(map(int, re.findall(pattern, text)))


def compile_for_intel(program: Program, gpu: str) -> dict[str, Usage]:
    with TemporaryDirectory() as folder:
        run_compiler(
            *(
                "ocloc",
                "compile",
                "-file",
                program.path,
                "-device",
                gpu,
                "-options",
                " ".join(program.options),
            ),
            *("--format", "zebin", "-exclude_ir", "-out_dir", folder, "-output", "program"),
        )
        binary = next(Path(folder).glob("*.bin")).read_bytes().decode("latin-1")
    # The binary describes its kernels in YAML.
    listing = "".join(re.findall(r"(?m)^kernels:\n((?: .*\n)+)", binary))
    usages = {
        part.split()[0]: Usage(total(r"slm_size: +(\d+)", part), total(r"usage: +\w+\n +size: +(\d+)", part))
        for part in re.split(r"(?m)^  - name:", listing)[1:]
    }
    usages.pop("Intel_Symbol_Table_Void_Program", None)
    return usages


def compile_for_amd(program: Program, gpu: str) -> dict[str, Usage]:
    # Comgr's precompiled header needs a file from a clang that its package does not always bring.
    header = Path(run_compiler(CLANG, "-print-resource-dir").strip(), "include", "opencl-c-base.h")
    built_ins = ("-Xclang", "-fdeclare-opencl-builtins", "-include", header)
    assembly = run_compiler(sys.executable, rocm.__file__, gpu, program.path, *built_ins, *program.options)
    return {
        part.split()[0]: Usage(
            total(r"group_segment_fixed_size (\d+)", part), total(r"private_segment_fixed_size (\d+)", part)
        )
        for part in assembly.split(".amdhsa_kernel ")[1:]
    }


def compile_for_nvidia(program: Program, gpu: str) -> dict[str, Usage]:
    log = run_compiler(sys.executable, nvvm.__file__, gpu, program.path, *program.options)
    return {
        part.partition("'")[0]: Usage(
            total(r"(\d+) bytes smem", part), total(r"(\d+) bytes stack frame", part)
        )
        for part in log.split("Compiling entry function '")[1:]
    }


def has_nvvm() -> bool:
    load = "import ctypes, sys; [ctypes.CDLL(name) for name in sys.argv[1:]]"
    return subprocess.run([sys.executable, "-c", load, *nvvm.LIBRARIES], capture_output=True).returncode == 0


@dataclass(frozen=True)
class Target:
    vendor: str
    gpu: str
    compiler: Callable[[Program, str], dict[str, Usage]]

    def __str__(self) -> str:
        return f"{self.vendor} {self.gpu}"


TARGETS = (
    Target("AMD", "gfx90a", compile_for_amd),  # MI200
    Target("AMD", "gfx1030", compile_for_amd),  # RDNA 2
    Target("Intel", "dg2", compile_for_intel),  # Arc
    Target("Intel", "tgllp", compile_for_intel),  # Iris Xe
    Target("NVIDIA", "sm_90", compile_for_nvidia),  # H100
)
