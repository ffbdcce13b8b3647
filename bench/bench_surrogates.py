"""Default fits of simulated devices on unseen waveforms, and `compare` on measured ones."""

import csv
import math
import tempfile
from pathlib import Path

from harness import find_shared_path, format_check, format_duration, print_table, run_command

MAX_SAMPLE_COUNT, MAX_SECONDS = 5000, 30
PULSE_WIDTHS = [f"{milliseconds}ms" for milliseconds in range(20, 241, 20)]


def simulate_device(device: object, wave: str, path: Path, *flags: object) -> list[float]:
    run_command("dynode", "simulate", device, "--wave", wave, "-o", path, *flags)
    with path.open() as file:
        return [float(row[-1]) for row in list(csv.reader(file))[1:]]


def compute_scaled_rmse(directory: Path, waves: list[str], *flags: object) -> float:
    """Returns the surrogate's RMSE over the physics model's output range, from default states."""
    expected, actual = (
        [y for wave in waves for y in simulate_device(device, wave, directory / "run.csv", *flags)]
        for device in ("sefet", directory / "sefet.h5")
    )
    return math.dist(expected, actual) / math.sqrt(len(expected)) / (max(expected) - min(expected))


def measure_transistor(directory: Path) -> list[tuple[str, float, float]]:
    """Follows the protocol of Gaurav et al."""
    simulate_device("sefet", "random:0,3,100ms,2399", directory / "train.csv", "--dt", "100ms")
    run_command("dynode", "fit", directory / "train.csv", "-o", directory / "sefet.h5")
    pulses = compute_scaled_rmse(directory, ["pulses:2V,180ms,count=8"], "--dt", "20ms")
    trains = [f"pulses:2V,{width},count=8" for width in PULSE_WIDTHS]
    epsc = compute_scaled_rmse(directory, trains, "--dt", "20ms", "--duration", "10s")
    long_run = ["random:0,3,100ms,5000"], "--dt", "100ms", "--seed", 1
    steps = compute_scaled_rmse(directory, long_run[0], *long_run[1:])
    faster = compute_scaled_rmse(directory, long_run[0], *long_run[1:], "--time-scale", 0.7)
    return [
        ("sefet, eight 180 ms pulses (RMSE on 0 to 1)", pulses, 0.03),
        ("sefet, trains of 20 to 240 ms pulses and their decay", epsc, 0.0046),
        ("sefet, 5,000 steps", steps, 0.015),
        ("the same for an instance with a time scale of 0.7", faster, 0.015),
    ]


def measure_memcapacitor(directory: Path) -> tuple[str, float, float]:
    train, unseen, model = (
        directory / "train.csv",
        directory / "unseen.csv",
        directory / "membrane.h5",
    )
    simulate_device("memcapacitor", "training:-0.2,0.2,100ms,1.5s", train)
    simulate_device("memcapacitor", "sine:0.12,0.3,6 + triangle:0.07,1.1", unseen, "--dt", "25ms")
    run_command("dynode", "fit", train, "-o", model)
    error = run_command("dynode", "eval", model, unseen, "--json").parse_json()["nrmse"]
    return "memcapacitor, C-V on an unseen waveform (NRMSE)", error, 0.01


def compare_models(case: str, warmup: int, work_directory: Path) -> None:
    """Trains on the first MAX_SAMPLE_COUNT samples of the case's only training trace."""
    if not (directory := find_shared_path(f"data/{case}")):
        return
    tests = [
        argument for path in sorted(directory.glob("test*.csv")) for argument in ("--test", path)
    ]
    trace = work_directory / "compared.csv"
    lines = next(directory.glob("train*.csv")).read_text().splitlines(keepends=True)
    trace.write_text("".join(lines[: 1 + MAX_SAMPLE_COUNT]))
    completed = run_command("dynode", "compare", trace, *tests, "--warmup", warmup, "--json")
    result = completed.parse_json()
    rows = [
        [m["name"], m.get("failure") or f"{m['nrmse']:.3f}", m.get("parameter_count", "")]
        + [format_duration(m.get("fit_seconds")), format_duration(m.get("step_seconds"))]
        for m in result["models"]
    ]
    print_table(f"compare on {case}", ["model", "NRMSE", "parameters", "fit", "per sample"], rows)
    print(f"Best surrogate over best physics: {result['ratio']:.0%}.", end=" ")
    check = format_check(completed.seconds < MAX_SECONDS)
    print(f"It took {format_duration(completed.seconds)} (limit {MAX_SECONDS} s: {check}).")


with tempfile.TemporaryDirectory() as temporary_directory:
    results = [
        *measure_transistor(Path(temporary_directory)),
        measure_memcapacitor(Path(temporary_directory)),
    ]
cells = [
    [name, f"{error:.2g}", max_error, format_check(error <= max_error)]
    for name, error, max_error in results
]
print_table("Surrogates of simulated devices", ["case", "error", "target", ""], cells)
with tempfile.TemporaryDirectory() as temporary_directory:
    compare_models("reram", 50, Path(temporary_directory))
    compare_models("oect", 175, Path(temporary_directory))
