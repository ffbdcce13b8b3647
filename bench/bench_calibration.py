"""The time to calibrate an equation file to the noise floor, against lmfit, JAX and CasADi."""

import tempfile
from pathlib import Path

from calibration_case import (
    EQUATIONS,
    NOISE_FRACTION,
    SAMPLE_INTERVAL,
    START_VALUES,
    TRUE_VALUES,
    WAVEFORM,
)
from harness import format_speedup, print_table, run_command, run_reference

TARGETS = {"lmfit": 20, "JAX": 2, "CasADi": 2, "CasADi compiled to C": 2}

with tempfile.TemporaryDirectory() as name:
    truth, start, trace, model = (
        Path(name) / file for file in ("truth.eq", "start.eq", "trace.csv", "model.h5")
    )
    truth.write_text(EQUATIONS.format(**TRUE_VALUES))
    start.write_text(EQUATIONS.format(**START_VALUES))
    stimulus = ["--wave", WAVEFORM, "--dt", SAMPLE_INTERVAL, "--noise", NOISE_FRACTION]
    run_command("dynode", "simulate", truth, *stimulus, "-o", trace)
    run_command("dynode", "fit", trace, "--physics", start, "-o", model)
    timings = run_command("bench_calibration", trace, start).parse_json()
    evaluation = run_command("dynode", "eval", model, trace, "--warmup", 0, "--json").parse_json()
    references = run_reference("reference_calibration.py", trace)

for stage, title, nrmse, names in (
    ("complete", "with compilation", evaluation["nrmse"], list(TARGETS)),
    ("optimizer", "the compiled optimiser alone", timings["optimizer nrmse"], list(TARGETS)[1:]),
):
    print_table(
        f"Calibration of three parameters to 2,001 simulated samples: {title}",
        ["reference", "NRMSE", "its NRMSE", "dynode", "its time", "ratio", "target", ""],
        [
            [
                name,
                f"{nrmse:.5f}",
                f"{references.get(f'{name} nrmse', float('nan')):.5f}",
                *format_speedup(
                    timings[f"{stage} seconds"],
                    references.get(f"{name} {stage} seconds"),
                    TARGETS[name],
                ),
            ]
            for name in names
        ],
    )
