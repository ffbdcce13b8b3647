"""Trained reservoirs of 50 nodes against their controls, and a training iteration against JAX."""

import tempfile
from pathlib import Path

from harness import (
    CommandResult,
    find_shared_path,
    format_check,
    format_duration,
    format_speedup,
    print_table,
    run_command,
    run_reference,
)

MAX_SECONDS = 60
TARGETS = {"narma10": 0.08, "mackey-glass": 0.006, "lorenz --closed-loop": 4}


def train_reservoir(task: str, *flags: object) -> CommandResult:
    common_flags = ["--nodes", 50, "--read-noise", "0.1%", "--train", "--json"]
    return run_command("dynode", "reservoir", *task.split(), *common_flags, *flags)


def score_case(task: str, label: str, target: float, *flags: object) -> list[object]:
    completed = train_reservoir(task, *flags)
    result = completed.parse_json()
    metric = "valid_time" if "--closed-loop" in task else "nmse"
    test, esn, memoryless = (result[key][metric] for key in ("test", "esn", "memoryless"))
    passed = test >= target if metric == "valid_time" else test <= target
    if task == "narma10" and "--twin" not in flags:
        passed = passed and test <= esn / 2
    cells = [f"{value:.3g}" for value in (test, esn, memoryless, target)]
    check = format_check(passed and completed.seconds <= MAX_SECONDS)
    return [task, label, metric, *cells, format_duration(completed.seconds), check]


def measure_accuracy(directory: Path) -> None:
    devices: dict[str, object] = {"wox": "wox"}
    if knowm := find_shared_path("data/knowm"):
        devices["knowm"] = directory / "knowm.h5"
        run_command("dynode", "fit", *sorted(knowm.glob("train-*.csv")), "-o", devices["knowm"])
    rows = [
        score_case(task, label, target, "--device", device)
        for label, device in devices.items()
        for task, target in TARGETS.items()
    ]
    trace, twin = directory / "trace.csv", directory / "twin.h5"
    wave = ["--wave", "training:-1.3,1.3,5ms,1s", "--noise", "0.5%"]
    run_command("dynode", "simulate", "wox", *wave, "-o", trace)
    run_command("dynode", "fit", trace, "--effort", "quick", "-o", twin)
    rows.append(score_case("narma10", "wox, by a twin", 0.12, "--device", "wox", "--twin", twin))
    header = ["task", "device", "metric", "test", "ESN", "memoryless", "target", "command", ""]
    print_table("50 trained nodes at 0.1 % read noise, 5 seeds", header, rows)


def measure_iteration_time() -> None:
    """The difference of two runs cancels the set-up. Each also trains the memoryless control."""
    flags = "--device wox --low 1 --high 1.3 --duty 1 --seeds 1 --no-esn --threads 1 --iterations"
    short_run, long_run = (
        train_reservoir("narma10", *flags.split(), n).seconds for n in (100, 2100)
    )
    jax_seconds = run_reference("reference_reservoir_training.py").get("iteration")
    cells = format_speedup((long_run - short_run) / (2 * 2000), jax_seconds, 2)
    print_table("One training iteration", ["dynode", "JAX", "ratio", "target", ""], [cells])


measure_iteration_time()
with tempfile.TemporaryDirectory() as temporary_directory:
    measure_accuracy(Path(temporary_directory))
