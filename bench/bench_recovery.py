"""Calibrations to simulated traces, from equation files whose values are ten times off."""

import random
import re
import tempfile
from pathlib import Path

from harness import format_check, format_duration, print_table, run_command

SEEDS = (0, 1)
NOISE_FRACTION = 0.005
MAX_ERROR_RATIO = 1.2  # to the NRMSE of the true parameters
CASES = [  # model, waveform, sample interval
    ("vteam", "sine:0.2,200k,4 + sine:0.07,730k", "20ns"),
    ("vteam", "sine:1,50M,3", "0.1ns"),
    ("vteam", "triangle:0.3,100k,3", "30ns"),
    ("stanford", "sine:1.3,100k,4 + sine:0.35,370k", "40ns"),
    ("stanford", "triangle:1.6,100k,3", "30ns"),
    ("stanford", "triangle:1.6,1k,3", "3us"),
    ("yakopcic", "sine:0.35,500,4 + sine:0.12,1850", "8us"),
    ("memdiode", "sine:1.2,0.7,4 + sine:0.4,2.6", "6ms"),
    ("mms", "sine:0.3,250,4 + sine:0.12,925", "16us"),
    ("ion-drift", "sine:0.8,0.8,4 + sine:0.3,3", "5ms"),
    ("ferroelectric", "sine:2.4,12k,4 + sine:0.8,45k", "0.3us"),
    ("bernards", "sine:0.5,1,4 + sine:0.3,3.7", "4ms"),
    ("diode", "sine:0.5,20M,4 + sine:0.15,74M", "0.2ns"),
]


def perturb_parameters(equations: str, seed: int) -> str:
    """Multiplies each free parameter by 10 or 0.1; one with an upper bound always by 0.1."""
    generator = random.Random(seed)

    def perturb_line(match: re.Match[str]) -> str:
        declaration, value, attributes = match.groups()
        factor = 0.1 if "below" in attributes else generator.choice([0.1, 10])
        return (
            match[0]
            if "fixed" in attributes
            else f"{declaration}{float(value) * factor:g}{attributes}"
        )

    return re.sub(r"^(param \w+ = )([^ ,]+)([^#\n]*)", perturb_line, equations, flags=re.MULTILINE)


def compute_nrmse(device: object, trace: Path) -> float:
    result = run_command("dynode", "eval", device, trace, "--warmup", 0, "--json").parse_json()
    return float(result["nrmse"])


def measure_case(model: str, waveform: str, interval: str, directory: Path) -> list[str]:
    trace, start, fitted = (directory / name for name in ("trace.csv", "start.eq", "model.h5"))
    stimulus = ["--wave", waveform, "--dt", interval, "--noise", NOISE_FRACTION]
    run_command("dynode", "simulate", model, *stimulus, "-o", trace)
    equations = run_command("dynode", "inspect", model, "--equations").output
    errors, times = [], []
    for seed in SEEDS:
        start.write_text(perturb_parameters(equations, seed))
        fit = run_command("dynode", "fit", trace, "--physics", start, "--seed", seed, "-o", fitted)
        times.append(fit.seconds)
        errors.append(compute_nrmse(fitted, trace))
    noise_floor = compute_nrmse(model, trace)
    return [
        model,
        waveform,
        f"{noise_floor:.4f}",
        ", ".join(f"{error:.4f}" for error in errors),
        format_duration(max(times)),
        format_check(max(errors) <= MAX_ERROR_RATIO * noise_floor),
    ]


with tempfile.TemporaryDirectory() as name:
    rows = [measure_case(*case, Path(name)) for case in CASES]
header = ["model", "waveform", "true parameters", "calibrated, by seed", "slowest fit", ""]
print_table("NRMSE after a calibration from values ten times off", header, rows)
