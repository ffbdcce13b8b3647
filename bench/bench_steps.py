"""One step of one and of 64 devices against JAX, and how a large reservoir scales."""

import math
import tempfile
from pathlib import Path

from delay_cases import CASES
from harness import (
    format_duration,
    format_speedup,
    get_thread_counts,
    print_table,
    run_command,
    run_reference,
)


def fit_model(directory: Path, name: str, *flags: object) -> Path:
    model = directory / f"{name}.h5"
    run_command("dynode", "fit", directory / "trace.csv", *flags, "-o", model)
    return model


def fit_delay_model(directory: Path, name: str) -> Path:
    """Fits a model of the size of CASES[name]. Its weights have little effect on the time."""
    size = [
        "--delays",
        CASES[name].delay_count,
        "--hidden",
        ",".join(map(str, CASES[name].hidden_widths)),
    ]
    return fit_model(
        directory, name, "--form", "delay", *size, "--optimizer", "adam", "--iterations", 5
    )


def measure_step_seconds(model: Path, instance_count: int, step_count: int) -> float:
    runs = (
        run_command("bench_steps", model, instance_count, step_count, n)
        for n in get_thread_counts(instance_count)
    )
    return min(float(completed.output) for completed in runs)


def compare_steps_with_jax(directory: Path) -> None:
    jax = run_reference("reference_jax.py", "step")
    models = {name: fit_delay_model(directory, name) for name in ("small", "paper")}
    rows = []
    for label, name, instance_count, step_count, target in (
        ("one device, 2x16", "small", 1, 200_000, 4),
        ("one device, 3x200", "paper", 1, 5000, 1.5),
        ("64 devices, 2x16", "small", 64, 50_000, 10),
        ("64 devices, 3x200", "paper", 64, 1000, 2.5),
    ):
        seconds = measure_step_seconds(models[name], instance_count, step_count)
        rows.append([label, *format_speedup(seconds, jax.get(f"{name} {instance_count}"), target)])
    print_table("One device, one step", ["work", "dynode", "JAX", "ratio", "target", ""], rows)


def measure_reservoir_scaling(directory: Path) -> None:
    model = fit_model(
        directory, "node", "--form", "state", "--states", 2, "--hidden", 6, "--iterations", 20
    )
    rows = []
    for node_count, step_count in ((2500, 10_000), (10_000, 2500), (10_000, 10_000)):
        size = ["--nodes", node_count, "--steps", step_count, "--step", 1, "--seeds", 1]
        completed = run_command("dynode", "reservoir", "narma10", "--device", model, *size)
        step_time = format_duration(completed.seconds / (node_count * step_count))
        rows.append(
            [
                node_count,
                step_count,
                format_duration(completed.seconds),
                step_time,
                f"{completed.megabytes:.0f} MB",
            ]
        )
    header = ["nodes", "steps", "whole command", "per node and step", "peak memory"]
    print_table("Surrogate nodes of 2 states on 256 read lines", header, rows)


with tempfile.TemporaryDirectory() as temporary_directory:
    samples = (f"{k},{math.sin(k / 7)},{math.sin(k / 7 - 1) ** 3}\n" for k in range(2000))
    (Path(temporary_directory) / "trace.csv").write_text("time,input,output\n" + "".join(samples))
    compare_steps_with_jax(Path(temporary_directory))
    measure_reservoir_scaling(Path(temporary_directory))
