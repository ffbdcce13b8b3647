"""Shared benchmark code: runs commands and reference implementations, and prints tables.

It needs only the standard library. Reference scripts run in the interpreter DYNODE_PEER_PYTHON.
"""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH_DIRECTORY = Path(__file__).resolve().parent


@dataclass
class CommandResult:
    """The standard output, wall time and peak memory of a finished command."""

    output: str
    seconds: float
    megabytes: float

    def parse_json(self) -> Any:
        return json.loads(self.output)


def run_command(*command: object, env: dict[str, str] | None = None) -> CommandResult:
    """Runs a command that must succeed, and measures its wall time and peak memory."""
    arguments = [str(argument) for argument in command]
    start = time.perf_counter()
    completed = subprocess.run(
        ["time", "-f", "%M", *arguments],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        check=False,
    )
    seconds = time.perf_counter() - start
    if completed.returncode != 0:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{completed.stderr}")
    return CommandResult(completed.stdout, seconds, int(completed.stderr.split()[-1]) / 1000)


def run_reference(
    script: str, *arguments: object, variable: str = "DYNODE_PEER_PYTHON"
) -> dict[str, float]:
    """Runs `script` on one core and on all cores; returns the minimum of each JSON value."""
    python = os.environ.get(variable)
    if not python:
        print(f"{script} skipped: install micromamba, or set {variable}")
        return {}
    command = [python, "-B", BENCH_DIRECTORY / script, *arguments]
    single_core = run_command("taskset", "-c", min(os.sched_getaffinity(0)), *command).parse_json()
    all_cores = run_command(*command).parse_json()
    return {name: min(single_core[name], all_cores[name]) for name in all_cores}


def get_thread_counts(instance_count: int) -> list[int]:
    """Returns the thread counts over which dynode's minimum time is taken."""
    return [n for n in (1, 2, 4) if n <= min(instance_count, len(os.sched_getaffinity(0)))]


def find_shared_path(relative_path: str) -> Path | None:
    """Returns `relative_path` under DYNODE_SHARED, or prints a notice and returns None."""
    path = Path(os.environ.get("DYNODE_SHARED", "/nonexistent")) / relative_path
    if path.exists():
        return path
    print(f"skipped: DYNODE_SHARED does not contain {relative_path}")
    return None


def measure_median_seconds(function: Callable[[], object], run_count: int) -> float:
    """Returns the median wall time of `run_count` calls, after one warm-up call."""
    function()
    times = []
    for _ in range(run_count):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def format_duration(seconds: float | None) -> str:
    if seconds is None:
        return "skipped"
    for size, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "us")):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def format_check(passed: bool) -> str:
    return "pass" if passed else "FAIL"


def format_speedup(seconds: float, reference_seconds: float | None, target: float) -> list[str]:
    """Returns table cells: both times, their ratio, `target`, and whether it is reached."""
    if reference_seconds is None:
        return [format_duration(seconds), "skipped", "", f"{target:g}x", ""]
    ratio = reference_seconds / seconds
    cells = [
        format_duration(seconds),
        format_duration(reference_seconds),
        f"{ratio:.2f}x",
        f"{target:g}x",
    ]
    return [*cells, format_check(ratio >= target)]


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints `rows` as a Markdown table."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(cell) for cell in column) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for line in lines:
        print("| " + " | ".join(c.ljust(w) for c, w in zip(line, widths, strict=True)) + " |")
    print(flush=True)
