"""Runs gridfold's checks, tests and benchmarks on one device, and writes a report that you can send us.

The report names the device, its driver, the processor and the system, and holds the output of what failed.
The exit status is 1 if anything did.
"""

import argparse
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parent
SKIPPED = 77
LINES_OF_A_FAILURE = 80
COMMAND_TESTS_NEED = "import pytest, numpy, scipy, astropy"


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None if it ran out of time
    output: str
    seconds: float = 0

    @property
    def failed(self) -> bool:
        return self.status not in (0, SKIPPED)

    def __str__(self) -> str:
        words = {0: "passed", SKIPPED: "skipped", None: "FAILED: out of time"}
        return words.get(self.status, f"FAILED with status {self.status}")


def run(command: Sequence[object], limit: float, environment: Mapping[str, str] | None = None) -> Outcome:
    start = time.monotonic()
    with subprocess.Popen(
        list(map(str, command)),
        cwd=TOP,
        env={**os.environ, **(environment or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,  # so that its children can be stopped with it
    ) as process:
        try:
            output, _ = process.communicate(timeout=limit)
            return Outcome(process.returncode, output, time.monotonic() - start)
        except subprocess.TimeoutExpired:
            return Outcome(None, stop(process), limit)
        except KeyboardInterrupt:
            stop(process)
            raise


def stop(process: subprocess.Popen[str]) -> str:
    os.killpg(process.pid, signal.SIGKILL)
    return process.communicate()[0]


def quoted(text: str) -> str:
    return f"```\n{text.strip()}\n```\n"


class Report:
    """Written as it goes, so that a job that is killed leaves what it had."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.failures = 0
        arguments.out.write_text("")

    def write(self, text: str) -> None:
        print(text, flush=True)
        with open(self.arguments.out, "a") as file:
            print(text, file=file)

    def gridfold(self, *words: object) -> Outcome:
        return run([TOP / "bin/gridfold", *words], self.arguments.time_limit)

    def register_drivers(self, folder: Path) -> None:
        """Follows the remedy that the command gives for a driver that the loader does not know."""
        unregistered = re.findall(r"The driver (\S+) is installed", self.gridfold("devices").output)
        if unregistered:
            for known in Path("/etc/OpenCL/vendors").glob("*.icd"):
                (folder / known.name).write_bytes(known.read_bytes())
            for library in unregistered:
                (folder / f"{library}.icd").write_text(f"{library}\n")
            os.environ["OCL_ICD_VENDORS"] = str(folder)
            self.write(f"Registered with the OpenCL loader for this run alone: {', '.join(unregistered)}.\n")

    def machine(self) -> str | None:
        """Describes it and checks the device. Returns the device's id, if there is one."""
        processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        self.write(f"- {self.gridfold('--version').output.strip()}")
        self.write(f"- {platform.system()} {platform.release()}, {' '.join(platform.libc_ver())}")
        self.write(f"- {len(os.sched_getaffinity(0))} cores of {(processors or [platform.machine()])[0]}\n")
        self.write(quoted(self.gridfold("devices").output))
        check = self.gridfold("devices", "--check", "--device", self.arguments.device)
        self.write(f"## Known answers: {check}\n\n{quoted(check.output)}")
        self.failures += check.failed
        named = re.search(r"^([cg]pu:\d+)", check.output, re.MULTILINE)
        return named[1] if named else None

    def run_tests(self, tests: list[dict[str, Any]]) -> Iterator[Outcome]:
        python = self.arguments.python
        has_pytest = run([python, "-c", COMMAND_TESTS_NEED], 60).status == 0

        def run_test(test: dict[str, Any]) -> Outcome:
            program, *words = test["command"]
            if "pytest" in words and not has_pytest:
                return Outcome(SKIPPED, "needs a --python with pytest, SciPy and astropy")
            if "data" in test["labels"] and "GRIDFOLD_TEST_DATA" not in os.environ:
                return Outcome(SKIPPED, "needs --data")
            command = [python if "pytest" in words else program, *words]
            return run(command, self.arguments.time_limit, test["environment"])

        with ThreadPoolExecutor(self.arguments.jobs) as pool:
            yield from pool.map(run_test, tests)

    def tests(self, device: str) -> None:
        labels = {"own-form", f"{device[:3]}-form", *(["device"] if self.arguments.both_forms else [])}
        tests = json.loads((TOP / "contents.json").read_text())["tests"]
        tests = [t for t in tests if labels & set(t["labels"]) and re.search(self.arguments.tests, t["name"])]
        self.write("## Tests\n\n| test | result | seconds |\n|---|---|---|")
        failed = {}
        for test, outcome in zip(tests, self.run_tests(tests), strict=True):
            reason = f": {outcome.output.strip().splitlines()[-1]}" if outcome.status == SKIPPED else ""
            self.write(f"| {test['name']} | {outcome}{reason} | {outcome.seconds:.0f} |")
            if outcome.failed:
                failed[test["name"]] = "\n".join(outcome.output.splitlines()[-LINES_OF_A_FAILURE:])
        for name, output in failed.items():
            self.write(f"\n### {name}\n\n{quoted(output)}")
        self.failures += len(failed)

    def benchmarks(self, device: str) -> None:
        arguments = self.arguments
        command = [arguments.python, "-B", TOP / "bench/run.py", "--bin", TOP / "bin", "--device", device]
        command += ["--sjsdm", arguments.sjsdm.resolve()] if arguments.sjsdm else []
        command += ["--quick"] if arguments.quick else []
        outcome = run([*command, *arguments.benchmarks], 10 * arguments.time_limit)
        self.write(f"\n## Benchmarks: {outcome}\n\n{outcome.output}")
        self.failures += outcome.failed


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="report", description=__doc__)
    add = parser.add_argument
    add("--device", default=os.environ.get("GRIDFOLD_DEVICE", "auto"), help="a selector (default: the best)")
    add("--out", type=Path, default="gridfold-report.md", help="the report (default: %(default)s)")
    add("--only", choices=["tests", "benchmarks"], help="leave the other out")
    add("--tests", default="", metavar="REGEX", help="the tests whose names match")
    add("--benchmarks", nargs="+", default=[], metavar="GROUP", help="the groups whose names start so")
    add("--both-forms", action="store_true", help="also test the kernels meant for the other type of device")
    add("--quick", action="store_true", help="benchmark at small sizes")
    add("--jobs", type=int, default=1, help="tests at once (default: 1)")
    add("--time-limit", type=float, default=600, metavar="SECONDS", help="for each test (default: 600)")
    add("--data", type=Path, help="the real data that docs/how-to/test-data.md lists")
    add("--python", default=sys.executable, help="one with pytest or the peers, to run what needs them")
    add("--sjsdm", type=Path, metavar="FOLDER", help="sjSDM's inst/python")
    arguments = parser.parse_args()
    if not (python := shutil.which(arguments.python)):
        parser.error(f"--python: {arguments.python} is not a program")
    arguments.python = os.path.abspath(python)
    if arguments.data and not (arguments.data / "data").is_dir():
        parser.error(f"--data: {arguments.data} has no folder called data")
    return arguments


def main() -> int:
    arguments = parse()
    os.environ["GRIDFOLD_BIN"] = str(TOP / "bin")
    os.environ["PATH"] += f":{TOP / 'bin'}"
    os.environ["GRIDFOLD_TEST_LOCALES"] = str(TOP / "tests/locales")
    if arguments.data:
        os.environ["GRIDFOLD_TEST_DATA"] = str(arguments.data.resolve())
    try:
        report = Report(arguments)
    except OSError as error:
        sys.exit(f"error: cannot write {arguments.out}: {error.strerror}; name another place with --out")
    report.write("# gridfold's report on a device\n")
    with tempfile.TemporaryDirectory() as vendors:
        report.register_drivers(Path(vendors))
        if device := report.machine():
            os.environ["GRIDFOLD_DEVICE"] = device
            if arguments.only != "benchmarks":
                report.tests(device)
            if arguments.only != "tests":
                report.benchmarks(device)
    report.write(f"\n**{report.failures} failed.**" if report.failures else "\n**Nothing failed.**")
    print(f"The report is in {arguments.out}.", file=sys.stderr)
    return int(report.failures > 0)


if __name__ == "__main__":
    sys.exit(main())
