"""Time and memory of every command, the API and the C header by input size and by thread count."""

import math
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from harness import CommandResult, format_duration, format_speedup, print_table, run_command

FIT_SAMPLE_COUNTS = (500, 5000, 50_000)
RUN_SAMPLE_COUNTS = (10_000, 100_000, 1_000_000)
QUICK = ("--effort", "quick")

HEADER_TEST_PROGRAM = """#include "dev.h"
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    dev_state s;
    dev_real u[1] = {0}, y[1], sum = 0;
    dev_init(&s, u, y);
    for (long k = atol(argv[argc - 1]); k > 0; k--, sum += y[0]) {
        u[0] = (dev_real)(k % 200 - 100) / 100;
        dev_step(&s, u, 1e-3, y);
    }
    printf("%g\\n", sum);
}
"""

# The label, the unit of the sizes, the sizes, and a function that runs one size.
Job = tuple[str, str, Sequence[int], Callable[[int], CommandResult]]


def generate_device_rows(sample_count: int, rng: random.Random) -> Iterator[str]:
    """Simulates a memristor that is not a built-in model, under low-pass filtered random levels."""
    x = v = level = 0.0
    for k in range(sample_count):
        level = rng.uniform(-1, 1) if rng.random() < 0.05 else level
        v += 0.25 * (level - v)
        x += 0.04 * (v * v * (1 - x) - 0.4 * x)
        current = 1e-6 * (math.sinh(v) * (0.3 + x) + rng.gauss(0, 0.003))
        yield f"{k / 1000},{v:.6g},{current:.6g}\n"


@cache
def write_trace(sample_count: int, trace_count: int = 1) -> str:
    rng, name = random.Random(sample_count), f"trace-{sample_count}-{trace_count}.csv"
    rows = (
        f"{t},{row}" for t in range(trace_count) for row in generate_device_rows(sample_count, rng)
    )
    Path(name).write_text("trace,time (s),voltage (V),current (A)\n" + "".join(rows))
    return name


def write_patterns(dome_count: int) -> str:
    rng = random.Random(dome_count)
    lines = ("".join(rng.choices("+-", k=dome_count)) + "\n" for _ in range(4))
    Path("patterns.txt").write_text("".join(lines))
    return "patterns.txt"


@cache
def fit_model(neuron_count: int) -> str:
    size = ["--form", "state", "--states", 2, "--hidden", neuron_count, "--iterations", 20]
    run_command("dynode", "fit", write_trace(2000), *size, "-o", f"model-{neuron_count}.h5")
    return f"model-{neuron_count}.h5"


def make_trace_job(*arguments: object) -> Callable[[int], CommandResult]:
    return lambda sample_count: run_command("dynode", *arguments, write_trace(sample_count))


def make_short_traces_job(*arguments: object) -> Callable[[int], CommandResult]:
    return lambda trace_count: run_command("dynode", *arguments, write_trace(60, trace_count))


def make_model_job(*arguments: object) -> Callable[[int], CommandResult]:
    return lambda neuron_count: run_command("dynode", *arguments, fit_model(neuron_count))


def run_reservoir(node_count: int, *flags: object) -> CommandResult:
    size = ["--nodes", node_count, "--steps", 2000, "--seeds", 1]
    return run_command("dynode", "reservoir", "narma10", "--device", fit_model(6), *size, *flags)


def run_network(branch_count: int, *flags: object) -> CommandResult:
    side = round(math.sqrt(branch_count / 2))
    stimulus = ["--drive", f"1=sine:{side / 2},5", "--duration", 0.4, "--steps", 200]
    return run_command("dynode", "network", f"lattice:{side}x{side}", *stimulus, *flags)


def run_hopfield(pair_count: int) -> CommandResult:
    return run_command(
        "dynode", "hopfield", "--patterns", write_patterns(round(math.sqrt(2 * pair_count)))
    )


def run_api_call(job: str, sample_count: int) -> CommandResult:
    completed = run_command("bench_api", job, fit_model(6), write_trace(sample_count), "out.csv")
    return replace(completed, seconds=float(completed.output))


def list_jobs() -> Iterator[Job]:
    fit, evaluate = ("fit", *QUICK, "-o", "out.h5"), ("eval", fit_model(6))
    neuron_counts, branch_counts = (2, 6, 60), (50, 500, 5000)
    yield "inspect", "samples", RUN_SAMPLE_COUNTS, make_trace_job("inspect")
    yield "convert", "samples", RUN_SAMPLE_COUNTS, make_trace_job("convert", "-o", "out.h5")
    yield "fit, quick", "samples", FIT_SAMPLE_COUNTS, make_trace_job(*fit)
    yield "fit, quick", "short traces", (20, 200, 2000), make_short_traces_job(*fit)
    yield "compare, quick", "samples", FIT_SAMPLE_COUNTS, make_trace_job("compare", *QUICK)
    yield "eval", "samples", RUN_SAMPLE_COUNTS, make_trace_job(*evaluate)
    yield "eval", "short traces", (20, 200, 2000), make_short_traces_job(*evaluate)
    yield (
        "eval --report",
        "samples",
        RUN_SAMPLE_COUNTS,
        make_trace_job(*evaluate, "--report", "out.html"),
    )
    yield (
        "simulate",
        "samples",
        RUN_SAMPLE_COUNTS,
        make_trace_job("simulate", fit_model(6), "-o", "out.csv", "--drive"),
    )
    yield "characterize", "neurons", neuron_counts, make_model_job("characterize")
    yield (
        "export to SPICE",
        "neurons",
        neuron_counts,
        make_model_job("export", "--to", "spice", "-o", "d.sub"),
    )
    yield "reservoir", "nodes", (20, 200, 2000), run_reservoir
    yield "network", "branches", branch_counts, run_network
    yield (
        "network --report",
        "branches",
        branch_counts,
        lambda n: run_network(n, "--report", "out.html"),
    )
    yield "hopfield", "memristors", (300, 3000, 30_000), run_hopfield
    yield "dn_traces_read", "samples", RUN_SAMPLE_COUNTS, partial(run_api_call, "read")
    yield "dn_simulate", "samples", RUN_SAMPLE_COUNTS, partial(run_api_call, "simulate")
    yield "dn_evaluate", "samples", RUN_SAMPLE_COUNTS, partial(run_api_call, "evaluate")
    yield "dn_traces_write", "samples", RUN_SAMPLE_COUNTS, partial(run_api_call, "write")
    run_command("dynode", "export", fit_model(6), "--to", "c", "-o", "dev.h")
    Path("user.c").write_text(HEADER_TEST_PROGRAM)
    run_command("cc", "-O2", "user.c", "-o", "user", "-lm")
    yield "C header, cc -O2", "steps", RUN_SAMPLE_COUNTS, partial(run_command, "./user")


def measure_scaling() -> None:
    rows = []
    for name, unit, sizes, run_job in list_jobs():
        _, medium, large = runs = [run_job(size) for size in sizes]
        inputs = " / ".join(f"{size:,}" for size in sizes)
        costs = [f"{format_duration(r.seconds)}, {r.megabytes:.0f} MB" for r in runs]
        ratios = (large.seconds / medium.seconds, large.megabytes / medium.megabytes)
        rows.append([name, f"{inputs} {unit}", *costs, *(f"{r:.1f}x" for r in ratios)])
    header = ["job", "inputs", "small", "medium", "large", "time ratio", "memory ratio"]
    print_table(
        "Wall time and peak memory of one run, and the ratio of large to medium", header, rows
    )


def measure_thread_speedup() -> None:
    cases: dict[str, Callable[..., CommandResult]] = {
        "fit, 100,000 samples": partial(
            run_command, "dynode", "fit", write_trace(100_000), "-o", "out.h5"
        ),
        "the same, quick": partial(
            run_command, "dynode", "fit", write_trace(100_000), *QUICK, "-o", "out.h5"
        ),
        "reservoir, 10,000 nodes": partial(run_reservoir, 10_000),
    }
    rows = []
    for name, run_job in cases.items():
        parallel_seconds, serial_seconds = (
            run_job("--threads", threads).seconds for threads in (2, 1)
        )
        rows.append([name, *format_speedup(parallel_seconds, serial_seconds, 1.7)])
    print_table(
        "Speed-up on two threads", ["job", "2 threads", "1 thread", "ratio", "target", ""], rows
    )


with tempfile.TemporaryDirectory() as temporary_directory, chdir(temporary_directory):
    measure_scaling()
    measure_thread_speedup()
