"""Learned variation: distances to measured distributions, new devices, scaling and large arrays."""

import math
import random
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import (
    CommandResult,
    find_shared_path,
    format_check,
    format_duration,
    print_table,
    run_command,
)
from simulated_population import draw_cell, write_cycle, write_population

Features = dict[str, list[float]]
SWEEP_FEATURES = ("set_voltage", "reset_voltage", "on_resistance", "off_resistance")
PERIODS, NOISE, DRAW_COUNT, MAX_FIT_SECONDS = (0.16, 0.024), 0.005, 150, 60


def run_dynode(*arguments: object) -> CommandResult:
    return run_command("dynode", *arguments)


def read_last_column(path: Path) -> list[float]:
    return [float(line.rsplit(",", 1)[1]) for line in path.read_text().splitlines()[1:]]


def measure_features(paths: Sequence[Path]) -> Features:
    """Returns each feature of every cycle that defines it; of a resistance, its logarithm."""
    result = run_dynode("characterize", *paths, "--json").parse_json()
    return {
        name: [
            math.log(cycle[name]) if name.endswith(("resistance", "ratio")) else cycle[name]
            for cycle in result["cycles"]
            if cycle[name] is not None
        ]
        for name in result["features"]
    }


def compute_distance(reference: list[float], other: list[float]) -> float:
    """The Wasserstein-1 distance, in standard deviations of `reference`."""
    steps = sorted(
        [(value, 1 / len(reference)) for value in reference]
        + [(value, -1 / len(other)) for value in other]
    )
    area = gap = 0.0
    for (value, weight), (following, _) in zip(steps, steps[1:], strict=False):
        gap += weight
        area += abs(gap) * (following - value)
    return area / statistics.stdev(reference)


def format_distances(
    reference: Features, other: Features, names: Sequence[str], target: float | None = None
) -> list[str]:
    distances = [compute_distance(reference[name], other[name]) for name in names]
    check = f"{target:g} {format_check(max(distances) <= target)}" if target else ""
    return [*(f"{distance:.2f}" for distance in distances), check]


def format_fit_time(fit: CommandResult) -> str:
    return f"{format_duration(fit.seconds)} {format_check(fit.seconds < MAX_FIT_SECONDS)}"


def simulate_draws(model: Path, option: str, stimulus: Path, count: int) -> list[Path]:
    paths = [model.with_name(f"draw{seed}.csv") for seed in range(count)]
    for seed, path in enumerate(paths):
        run_dynode("simulate", model, option, "--seed", seed, "--drive", stimulus, "-o", path)
    return paths


def compute_reset_current(path: Path, sign: float) -> float:
    """The median over the half cycles of polarity `sign` of their peak current."""
    peaks = [0.0]
    for line in path.read_text().splitlines()[1:]:
        voltage, current = (sign * float(field) for field in line.split(",")[-2:])
        if voltage > 0:
            peaks[-1] = max(peaks[-1], current)
        elif peaks[-1] > 0:
            peaks.append(0.0)
    return statistics.median(peak for peak in peaks if peak > 0.2 * max(peaks))


def benchmark_cycles(directory: Path) -> None:
    rows = []
    for case in ("reram", "reram-dc-cycles"):
        if not (data := find_shared_path(f"data/{case}")):
            continue
        model, training_path = directory / f"{case}.h5", data / "train.csv"
        fit = run_dynode("fit", training_path, "--stochastic", "-o", model)
        draws = simulate_draws(model, "--stochastic", training_path, 8)
        drawn, training, test = map(measure_features, (draws, [training_path], [data / "test.csv"]))
        sign = math.copysign(1, training["reset_voltage"][0])
        ratio = compute_reset_current(draws[0], sign) / compute_reset_current(training_path, sign)
        distances = format_distances(training, drawn, SWEEP_FEATURES, 0.3)
        rows += [
            [case, "draws, training", *distances, f"{ratio:.2f}", format_fit_time(fit)],
            [case, "draws, test", *format_distances(test, drawn, SWEEP_FEATURES), "", ""],
            [case, "training, test", *format_distances(test, training, SWEEP_FEATURES), "", ""],
        ]
    header = ["case", "cycles", *SWEEP_FEATURES, "target", "reset current ratio", "fit"]
    print_table("Wasserstein distance between cycles", header, rows)


def write_pulse_table(path: Path, program_count: int, erase_count: int) -> None:
    levels = ["0,0"] + ["5,0"] * program_count + ["0,8"] * erase_count
    rows = "".join(f"{number},{level}\n" for number, level in enumerate(levels))
    path.write_text("pulse number,program voltage (V),erase voltage (V)\n" + rows)


def simulate_flash_cycle(model: Path, seed: int) -> Path:
    """Follows the measurement: programs to below 1 nS, then erases to above 1 uS."""
    limit = 200
    stimulus, path = model.with_name("pulses.csv"), model.with_name(f"flash{seed}.csv")

    def simulate_pulses(program_count: int, erase_count: int) -> list[float]:
        write_pulse_table(stimulus, program_count, erase_count)
        options = ("--draw-device", "--seed", seed, "--drive", stimulus)
        run_dynode("simulate", model, *options, "-o", path)
        return read_last_column(path)

    count = next((k for k, read in enumerate(simulate_pulses(limit, 0)) if read < 1e-9), limit)
    reads = simulate_pulses(count, limit)
    end = next((k for k in range(count, len(reads)) if reads[k] > 1e-6), len(reads))
    path.write_text("\n".join(path.read_text().splitlines()[: end + 2]) + "\n")
    return path


def measure_flash_features(paths: Sequence[Path]) -> Features:
    features = measure_features(paths)
    tables = [read_last_column(path) for path in paths]
    features["program_pulses"] = [reads.index(min(reads)) for reads in tables]
    features["erase_pulses"] = [len(reads) - 1 - reads.index(min(reads)) for reads in tables]
    return features


def benchmark_flash_population(directory: Path) -> None:
    if not (data := find_shared_path("data/yflash-population")):
        return
    model, training_paths = directory / "flash.h5", sorted(data.glob("train*"))
    fit = run_dynode("fit", *training_paths, "--population", "-o", model)
    drawn = measure_flash_features([simulate_flash_cycle(model, s) for s in range(DRAW_COUNT)])
    training, test = map(measure_flash_features, (training_paths, sorted(data.glob("test*"))))
    rows = [
        [
            name,
            *format_distances(test, drawn, [name], 0.35),
            format_distances(test, training, [name])[0],
            format_distances(training, drawn, [name])[0],
        ]
        for name in test
    ]
    header = ["feature", "draws, test", "target", "training, test", "draws, training"]
    print_table(f"Y-Flash population (fit: {format_fit_time(fit)})", header, rows)


def predict_new_devices(model: Path, noise: float) -> list[float]:
    """Returns the errors at other sweep rates of devices that were fitted from one slow cycle."""
    generator, errors = random.Random(1), []
    trace, device = model.with_name("new.csv"), model.with_name("new.h5")
    for _ in range(10):
        cell = draw_cell(generator)
        run_dynode(
            "fit", write_cycle(trace, cell, PERIODS[0], noise), "--from", model, "-o", device
        )
        for period in (0.04, 0.08):
            evaluation = run_dynode(
                "eval", device, write_cycle(trace, cell, period, noise), "--json"
            )
            errors.append(evaluation.parse_json()["nrmse"])
    return errors


def benchmark_simulated_population(directory: Path) -> None:
    unseen_paths = write_population(directory / "unseen", 400, PERIODS[:1], 0)
    unseen, rows = measure_features(unseen_paths), []
    for noise in (NOISE, 0):
        model = directory / f"population{noise}.h5"
        paths = write_population(directory / f"noise{noise}", 100, PERIODS, noise)
        fit = run_dynode("fit", *paths, "--population", "-o", model)
        drawn = measure_features(
            simulate_draws(model, "--draw-device", unseen_paths[0], DRAW_COUNT)
        )
        errors = predict_new_devices(model, noise)
        rows.append(
            [
                noise,
                *format_distances(unseen, drawn, SWEEP_FEATURES, 0.35),
                f"{statistics.median(errors):.4f}, {max(errors):.4f}",
                f"0.02 {format_check(max(errors) <= 0.02)}",
                format_fit_time(fit),
            ]
        )
    header = ["noise", *SWEEP_FEATURES, "target", "new device: median, max NRMSE", "target", "fit"]
    print_table("100 simulated cells: draws against 400 unseen cells", header, rows)


def benchmark_scaling(directory: Path) -> None:
    paths, rows = write_population(directory / "wafer", 1000, PERIODS, NOISE), []
    architecture = ("--effort", "quick", "--states", 1, "--hidden", 4)
    options = ("--population", *architecture, "-o", directory / "wafer.h5")
    for count in (250, 500, 1000):
        fit = run_dynode("fit", *paths[:count], *options)
        rows.append([count, format_duration(fit.seconds), f"{fit.megabytes:.0f}"])
    print_table("Population fits of one architecture", ["devices", "time", "MB"], rows)


def benchmark_arrays(directory: Path) -> None:
    rows = []
    for name, pulse in (("reram", (-1.4, 1e-7, 0.1)), (f"population{NOISE}", (1, 2e-3, 0.1))):
        model = directory / f"{name}.h5"
        runs = (("fixed", 250_000), ("fixed", 1_000_000), ("controlled", 1_000_000))
        for steps, count in runs if model.exists() else ():
            run = run_command("bench_variation", model, count, *pulse, steps)
            draw_seconds, seconds, current = map(float, run.output.split())
            check = f"1 s {format_check(seconds < 1)}" if count == 1_000_000 else ""
            times = [format_duration(draw_seconds), format_duration(seconds)]
            rows.append([name, steps, count, *times, check, f"{run.megabytes:.0f}", current])
    header = ["model", "steps", "cells", "draw", "write and read", "target", "MB", "mean read (A)"]
    print_table("Arrays", header, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        benchmark_cycles(Path(temporary))
        benchmark_flash_population(Path(temporary))
        benchmark_simulated_population(Path(temporary))
        benchmark_scaling(Path(temporary))
        benchmark_arrays(Path(temporary))
