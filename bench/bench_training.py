"""One Adam step of `dynode fit` against JAX and torchdiffeq, and the paper model's memory."""

import math
import statistics
import tempfile
from pathlib import Path

from delay_cases import CASES
from harness import (
    CommandResult,
    find_shared_path,
    format_check,
    format_speedup,
    print_table,
    run_command,
    run_reference,
)


def run_fit(
    trace: Path, directory: Path, name: str, iterations: int, *flags: str, isa: str = ""
) -> CommandResult:
    case = CASES[name]
    size = ["--delays", case.delay_count, "--hidden", ",".join(map(str, case.hidden_widths))]
    batches = ["--batch", case.batch_size, "--window", case.step_count, "--iterations", iterations]
    output = ["-o", directory / "model.h5", "--json"]
    command = ["dynode", "fit", trace, "--form", "delay", *size, *batches, *output, *flags]
    return run_command(*command, env={"DYNODE_ISA": isa} if isa else None)


def measure_step_seconds(
    directory: Path, name: str, iterations: int, *flags: str, isa: str = ""
) -> float:
    trace = directory / "trace.csv"
    results = [
        run_fit(trace, directory, name, iterations, *flags, isa=isa).parse_json() for _ in range(5)
    ]
    return statistics.median(float(r["optimizer_seconds"] / r["iterations"]) for r in results)


def main(directory: Path) -> None:
    samples = (f"{k},{math.sin(k / 7)},{math.sin(k / 7 - 1) ** 3}\n" for k in range(5000))
    (directory / "trace.csv").write_text("time,input,output\n" + "".join(samples))
    jax, torch = run_reference("reference_jax.py", "train"), run_reference("reference_torch.py")
    rows = []
    for label, name, iterations, gradient, reference_times, target in (
        ("10 delays, 3x200, 50 windows of 20 steps; JAX", "paper", 100, "discrete", jax, 2.5),
        ("the same, continuous adjoint; torchdiffeq", "paper", 100, "continuous", torch, 8),
        ("4 delays, 2x64, 64 windows of 64 steps; JAX", "mid", 300, "discrete", jax, 5),
        ("4 delays, 2x16, 64 windows of 64 steps; JAX", "small", 2000, "discrete", jax, 10),
    ):
        seconds = measure_step_seconds(directory, name, iterations, "--gradient", gradient)
        rows.append([label, *format_speedup(seconds, reference_times.get(name), target)])
    if "avx2" in Path("/proc/cpuinfo").read_text():
        seconds = measure_step_seconds(
            directory, "small", 2000, "--gradient", "discrete", isa="avx2"
        )
        rows.append(
            ["the same, restricted to AVX2; JAX", *format_speedup(seconds, jax.get("small"), 2)]
        )
    print_table(
        "One Adam step", ["work; reference", "dynode", "reference", "ratio", "target", ""], rows
    )

    if trace := find_shared_path("data/reram/train.csv"):
        peak = run_fit(trace, directory, "paper", 100).megabytes
        print(
            f"Peak memory of 3x200 on reram: {peak:.0f} MB (limit 200: {format_check(peak < 200)})"
        )


with tempfile.TemporaryDirectory() as temporary_directory:
    main(Path(temporary_directory))
