"""The default fit on simulated devices, in other units, on a long stimulus and a long trace."""

import math
import random
import tempfile
from pathlib import Path
from typing import Any

from harness import find_shared_path, format_check, print_table, run_command
from simulated_devices import DEVELOPMENT, UNSEEN, write_traces

HEADER = "time (s),voltage (V),current (A)\n"


def fit_and_score(training: Path, test: Path, model: Path) -> Any:
    run_command("dynode", "fit", training, "-o", model)
    return run_command("dynode", "eval", model, test, "--band", "--json").parse_json()


def write_rescaled_trace(path: Path, time_factor: float, current_factor: float) -> Path:
    rows = ([float(cell) for cell in line.split(",")] for line in path.read_text().splitlines()[1:])
    copy = path.with_stem(path.stem + "-rescaled")
    copy.write_text(
        HEADER + "".join(f"{t * time_factor!r},{v!r},{i * current_factor!r}\n" for t, v, i in rows)
    )
    return copy


def read_peak_current(path: Path) -> float:
    return max(abs(float(line.rsplit(",", 1)[1])) for line in path.read_text().splitlines()[1:])


def measure_devices(directory: Path) -> None:
    training, test, model, output_path = (
        directory / name for name in ("train.csv", "test.csv", "m.h5", "out.csv")
    )
    rows = []
    for device in DEVELOPMENT + UNSEEN:
        write_traces(device, training, test)
        result = fit_and_score(training, test, model)
        decades = result["outputs"][0]["rmse_decades"]
        stimulus = ["--wave", "random:-1,1,1ms", "--dt", "1ms", "--duration", 1000]
        run_command("dynode", "simulate", model, *stimulus, "-o", output_path)
        rows.append(
            [
                device.name,
                "unseen" if device in UNSEEN else "development",
                device.training_waveform.value,
                f"{result['nrmse']:.2g}",
                f"{decades:.2g}" if decades else "",
                f"{result['memoryless_nrmse']:.2g}",
                f"{100 * result['coverage']:.0f} %",
                f"{read_peak_current(output_path) / read_peak_current(training):.2g}",
            ]
        )
    header = [
        "simulated device",
        "set",
        "trained on",
        "NRMSE",
        "decades",
        "memoryless",
        "coverage",
    ]
    print_table(
        "Two sines after training on other waveforms", [*header, "peak in 1e6 random steps"], rows
    )

    unscaled_nrmse = result["nrmse"]
    rows = []
    for time_factor, current_factor in ((1e-9, 1e6), (1e6, 1e-9)):
        error = fit_and_score(
            write_rescaled_trace(training, time_factor, current_factor),
            write_rescaled_trace(test, time_factor, current_factor),
            model,
        )["nrmse"]
        rows.append(
            [
                f"{time_factor:g}",
                f"{current_factor:g}",
                f"{error / unscaled_nrmse:.4f}",
                format_check(abs(error / unscaled_nrmse - 1) <= 0.05),
            ]
        )
    print_table(
        "The last device in other units",
        ["time", "current", "NRMSE / unscaled NRMSE", "5 %"],
        rows,
    )


def measure_long_trace(directory: Path) -> None:
    rng = random.Random(0)
    x = v = level = 0.0
    lines = [HEADER]
    for k in range(1_000_000):
        level = rng.uniform(-1, 1) if rng.random() < 0.02 else level
        v += 0.2 * (level - v)
        x += 0.03 * (math.tanh(2 * v) - x)
        lines.append(f"{k / 1000},{v:.6g},{1e-6 * (v * (1.5 + x) + rng.gauss(0, 0.005)):.6g}\n")
    (directory / "long.csv").write_text("".join(lines))
    fit = run_command("dynode", "fit", directory / "long.csv", "-o", directory / "m.h5", "--json")
    passed = format_check(fit.seconds <= 180 and fit.megabytes <= 1000)
    print(
        f"A million samples: {fit.seconds:.0f} s, {fit.megabytes:.0f} MB, held-out NRMSE "
        f"{fit.parse_json()['held_out_nrmse']:.2g} (180 s and 1 GB: {passed})"
    )


with tempfile.TemporaryDirectory() as temporary_directory:
    measure_devices(Path(temporary_directory))
    measure_long_trace(Path(temporary_directory))
    if sweep := find_shared_path("labfiles/cv/sky130_varactor.mdm"):
        static = run_command(
            "dynode", "fit", sweep, "-o", Path(temporary_directory) / "m.h5", "--json"
        ).parse_json()
        held_out = static["held_out_nrmse"]
        print(
            f"Measured C-V sweep: {static['states']} states, held-out NRMSE {held_out:.2g} "
            f"(0.01: {format_check(held_out <= 0.01)})"
        )
