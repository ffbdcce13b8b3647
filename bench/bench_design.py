"""Test error after one sweep and 600 more samples: designed, random, or of `training`.

The devices are simulated. Arguments select them by index; the default is all.
"""

import math
import random
import statistics
import sys
import tempfile
from pathlib import Path

from harness import format_check, print_table, run_command
from simulated_devices import (
    DEVELOPMENT,
    NOISE_FRACTION,
    SAMPLE_INTERVAL,
    UNSEEN,
    Device,
    Waveform,
    generate_waveform,
    interpolate_breakpoints,
    simulate_device,
)

ADDED_SAMPLE_COUNT = 600
SAMPLING = ["--dt", SAMPLE_INTERVAL, "--duration", ADDED_SAMPLE_COUNT * SAMPLE_INTERVAL]
BASELINES = {"random": "random:-1,1,5ms", "training": "training:-1,1,fastest=4ms,slowest=40ms"}


def write_trace(path: Path, device: Device, voltages: list[float], noise_rms: float) -> Path:
    """Writes the response from the device's initial state, with absolute or relative noise."""
    rng = random.Random(f"{device.name} {path.name}")
    lines = ["time (s),voltage (V),current (A)"]
    for k, (v, i) in enumerate(zip(voltages, simulate_device(device, voltages), strict=True)):
        is_relative = device.has_relative_noise and noise_rms > 0
        deviation = NOISE_FRACTION * abs(i) + 1e-9 * noise_rms if is_relative else noise_rms
        lines.append(f"{k * SAMPLE_INTERVAL:.3f},{v:.8g},{i + rng.gauss(0, deviation):.8g}")
    path.write_text("\n".join(lines) + "\n")
    return path


def read_voltages(path: Path) -> list[float]:
    rows = path.read_text().splitlines()[1 : ADDED_SAMPLE_COUNT + 1]
    return [float(row.split(",")[1]) for row in rows]


def fit_and_score(training: list[Path], tests: list[Path], model: Path) -> float:
    """Returns the root mean square of the tests' NRMSEs."""
    run_command("dynode", "fit", *training, "-o", model)
    errors = [
        run_command("dynode", "eval", model, test, "--json").parse_json()["nrmse"] for test in tests
    ]
    return math.sqrt(statistics.fmean(error**2 for error in errors))


def measure_device(device: Device, directory: Path) -> dict[str, float]:
    model, wave = directory / "m.h5", directory / "wave.csv"
    voltages = interpolate_breakpoints([(50, 1), (100, -1), (50, 0)])
    noise_rms = NOISE_FRACTION * max(abs(i) for i in simulate_device(device, voltages))
    sweep = write_trace(directory / "sweep.csv", device, voltages, noise_rms)
    rng = random.Random(device.name)
    tests = [
        write_trace(directory / f"{kind.value}.csv", device, generate_waveform(kind, rng), 0)
        for kind in (Waveform.SINES, Waveform.PULSES)
    ]
    results = {"sweep": fit_and_score([sweep], tests, model)}
    limits = ["--low", -1, "--high", 1, *SAMPLING]
    results["seconds"] = run_command("dynode", "design", model, *limits, "-o", wave).seconds
    for name in ("designed", *BASELINES):
        if name in BASELINES:
            run_command("dynode", "simulate", "--wave", BASELINES[name], *SAMPLING, "-o", wave)
        added = write_trace(directory / f"{name}.csv", device, read_voltages(wave), noise_rms)
        results[name] = fit_and_score([sweep, added], tests, model)
    return results


def main() -> None:
    devices = DEVELOPMENT + UNSEEN
    selected = [devices[int(argument)] for argument in sys.argv[1:]] or devices
    with tempfile.TemporaryDirectory() as directory:
        results = [measure_device(device, Path(directory)) for device in selected]
    columns = ["sweep", "designed", *BASELINES, "seconds"]
    print_table(
        "NRMSE on sines and pulses, and the time of the design",
        ["simulated device", "set", *columns],
        [
            [device.name, "unseen" if device in UNSEEN else "development"]
            + [f"{result[column]:.2g}" for column in columns]
            for device, result in zip(selected, results, strict=True)
        ],
    )
    for name in BASELINES:
        ratio = statistics.median(result["designed"] / result[name] for result in results)
        target = f" (0.5: {format_check(ratio <= 0.5)})" if name == "random" else ""
        print(f"Median of designed / {name}: {ratio:.2f}{target}")
    seconds = max(result["seconds"] for result in results)
    print(f"Slowest design: {seconds:.1f} s (10 s: {format_check(seconds <= 10)})")


if __name__ == "__main__":
    main()
