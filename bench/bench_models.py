"""Stepping default fits, against JAX, Diffrax and CasADi at equal error, and an earlier release.

DYNODE_BASELINE may name the source tree of that release, built in its directory `build`.
"""

import csv
import os
import resource
from pathlib import Path
from typing import Any

from default_models import fit_default_model, iterate_cases
from harness import (
    BENCH_DIRECTORY,
    format_duration,
    format_speedup,
    print_table,
    run_command,
    run_reference,
)

MAX_SAMPLE_COUNT, LONG_SAMPLE_COUNT = 500, 1_000_000
ROOT, BASELINE = BENCH_DIRECTORY.parent, os.environ.get("DYNODE_BASELINE")


def write_reference(model: Path, data: Path, scratch: Path) -> list[list[str]]:
    """Writes samples.txt and the converged response reference.csv, and returns its rows."""
    with min(data.glob("test*.csv")).open() as file:
        rows = [row[:2] for row in csv.reader(file)][: MAX_SAMPLE_COUNT + 1]
    stimulus, reference = scratch / "stimulus.csv", scratch / "reference.csv"
    stimulus.write_text("".join(",".join(row) + "\n" for row in rows))
    (scratch / "samples.txt").write_text("".join(" ".join(row) + "\n" for row in rows[1:]))
    run_command(
        "dynode", "simulate", model, "--drive", stimulus, "--tolerance", 1e-9, "-o", reference
    )
    return list(csv.reader(reference.read_text().splitlines()[1:]))


def run_samples(scratch: Path, flags: list[str], *arguments: str) -> Any:
    """Compiles header_samples.inc with the dev.h in `scratch`, and runs it."""
    source, program = BENCH_DIRECTORY / "header_samples.inc", scratch / "program"
    run_command("cc", "-O2", "-I", scratch, "-xc", source, "-o", program, *flags, "-lm")
    return run_command(program, scratch / "samples.txt", *arguments).parse_json()


def measure_header(tree: Path, model: Path, scratch: Path, *arguments: str) -> Any:
    run_command(tree / "build/dynode", "export", model, "--to", "c", "-o", scratch / "dev.h")
    return run_samples(scratch, [], *arguments)


def measure_api(tree: Path, model: Path, scratch: Path) -> Any:
    (scratch / "dev.h").write_text((BENCH_DIRECTORY / "library_as_header.inc").read_text())
    library = [f"-L{tree}/build", f"-Wl,-rpath,{tree}/build", "-ldynode"]
    return run_samples(scratch, [f"-I{tree}/include", f'-DMODEL_PATH="{model}"', *library])


def measure_command(tree: Path, model: Path, scratch: Path, rows: list[list[str]]) -> float:
    """The user time per sample of the whole `simulate` command, on repetitions of `rows`."""
    stimulus = scratch / "long.h5"
    if not stimulus.exists():
        dt = (float(rows[-1][0]) - float(rows[0][0])) / len(rows)
        lines = (f"{k * dt},{rows[k % len(rows)][1]},{k % 2}\n" for k in range(LONG_SAMPLE_COUNT))
        (scratch / "long.csv").write_text("time (s),voltage (V),current (A)\n" + "".join(lines))
        run_command(tree / "build/dynode", "convert", scratch / "long.csv", "-o", stimulus)
    start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    run_command(
        tree / "build/dynode", "simulate", model, "--drive", stimulus, "-o", scratch / "out.h5"
    )
    return (resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start) / LONG_SAMPLE_COUNT


def compare_with_baseline(baseline: Path, data: Path, scratch: Path) -> list[list[object]]:
    """Both releases step the same file, which only the earlier one can write."""
    model, traces = scratch / "baseline.h5", sorted(data.glob("train*.csv"))
    run_command(baseline / "build/dynode", "fit", *traces, "--effort", "quick", "-o", model)
    reference = write_reference(model, data, scratch)
    peak = max(abs(float(row[2])) for row in reference)
    rows: list[list[object]] = []
    for label, (old, new) in (
        ("header", [measure_header(tree, model, scratch) for tree in (baseline, ROOT)]),
        ("C API", [measure_api(tree, model, scratch) for tree in (baseline, ROOT)]),
    ):
        difference = max(abs(a - b) for a, b in zip(old["outputs"], new["outputs"], strict=True))
        speedup = format_speedup(new["seconds"], old["seconds"], 4)
        rows.append([data.name, label, f"{difference / peak:.0e}", *speedup])
    old, new = (measure_command(tree, model, scratch, reference) for tree in (baseline, ROOT))
    return [*rows, [data.name, "simulate", "", *format_speedup(new, old, 5)]]


def compare_with_peers(name: str, model: Path, reference: Path) -> list[list[object]]:
    one, many = (
        run_command("bench_samples", model, reference, count, "double").parse_json()
        for count in (1, 1024)
    )
    arguments = ("reference_models.py", model, reference, one["error"])
    peers = run_reference(*arguments, "jax", "casadi")
    peers |= run_reference(*arguments, "diffrax", variable="DYNODE_DIFFRAX_PYTHON")
    rows: list[list[object]] = []
    for peer, device_count, result in (
        ("JAX 1", 1, one),
        ("Diffrax 1", 1, one),
        ("CasADi 1", 1, one),
        ("JAX 1024", 1024, many),
        ("CasADi 1", 1024, many),  # its scalar code runs one device after another
    ):
        errors = f"{result['error']:.0e} / {peers.get(f'{peer} error', 0):.0e}"
        speedup = format_speedup(result["seconds"], peers.get(peer), 2)
        rows.append([name, device_count, peer.split()[0], errors, *speedup])
    return rows


def main() -> None:
    header_rows, peer_rows, baseline_rows = [], [], []
    for data, scratch in iterate_cases():
        model = fit_default_model(data, scratch)
        write_reference(model, data, scratch)
        result = measure_header(ROOT, model, scratch, "rest")
        line_count = len((scratch / "dev.h").read_text().splitlines())
        durations = map(format_duration, (result["seconds"], result["rest_seconds"]))
        header_rows.append([data.name, line_count, *durations])
        peer_rows += compare_with_peers(data.name, model, scratch / "reference.csv")
        if BASELINE:
            baseline_rows += compare_with_baseline(Path(BASELINE).resolve(), data, scratch)
    print_table("The header at -O2", ["case", "lines", "per sample", "ten years"], header_rows)
    columns = ["case", "devices", "peer", "errors", "dynode", "peer", "ratio", "target", ""]
    print_table("Per device and sample, in double", columns, peer_rows)
    columns = ["case", "interface", "difference", "dynode", "baseline", "ratio", "target", ""]
    if BASELINE:
        print_table("One device, per sample, against DYNODE_BASELINE", columns, baseline_rows)


main()
