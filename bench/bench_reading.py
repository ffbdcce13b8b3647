"""Reading ten million rows against pandas and h5py, and the start-up time of the command."""

import tempfile
from pathlib import Path

from harness import (
    format_check,
    format_duration,
    measure_median_seconds,
    print_table,
    run_command,
    run_reference,
)

ROW_COUNT = 10_000_000
COLUMN_MEGABYTES = 3 * 8 * ROW_COUNT / 1e6


def measure_reading(directory: Path) -> None:
    files = {extension: directory / f"trace.{extension}" for extension in ("csv", "h5")}
    for path in files.values():
        run_command("bench_reading", path, ROW_COUNT)
    reference_times = run_reference("reference_reading.py", *files.values())
    rows = []
    for extension, label, limit in (
        ("csv", "CSV; pandas", 0.4),
        ("h5", "HDF5; h5py", 1.2),
    ):
        runs = [run_command("bench_reading", files[extension]) for _ in range(2)]
        dynode_seconds, reference_seconds = (
            min(float(r.output) for r in runs),
            reference_times.get(extension),
        )
        memory = max(r.megabytes for r in runs) / COLUMN_MEGABYTES
        ratio = ""
        if reference_seconds:
            check = format_check(dynode_seconds <= limit * reference_seconds)
            ratio = f"{dynode_seconds / reference_seconds:.2f} (limit {limit}: {check})"
        peak = f"{memory:.2f} (limit 2: {format_check(memory <= 2)})"
        rows.append(
            [
                label,
                format_duration(dynode_seconds),
                format_duration(reference_seconds),
                ratio,
                peak,
            ]
        )
    header = ["format; reference", "dynode", "reference", "time ratio", "peak memory / data size"]
    print_table("Loading 10 million rows of three columns, best run", header, rows)


def measure_startup(directory: Path) -> None:
    trace, model = directory / "small.csv", directory / "model.h5"
    run_command("bench_reading", trace, 1000)
    size = ["--form", "delay", "--delays", 2, "--hidden", 8, "--iterations", 10]
    run_command("dynode", "fit", trace, *size, "-o", model)

    def measure_command(label: str, *arguments: object) -> list[str]:
        seconds = measure_median_seconds(lambda: run_command("dynode", *arguments), 15)
        return [label, format_duration(seconds), format_check(seconds < 0.05)]

    rows = [
        measure_command("--help", "--help"),
        measure_command("eval on 1000 samples", "eval", model, trace),
    ]
    print_table("A whole command, median", ["command", "time", "within 50 ms"], rows)


with tempfile.TemporaryDirectory() as temporary_directory:
    measure_reading(Path(temporary_directory))
    measure_startup(Path(temporary_directory))
