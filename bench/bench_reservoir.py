"""SONDS and Henon against Mohamed et al. 2024 and a separate simulation; tuning; surrogates."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import CommandResult, format_check, format_duration, print_table, run_command

FOURFOLD = "memcapacitor:preset=fourfold"
PAPER_SETTING = "--low -0.15 --high 0.15 --step 0.2 --duty 0.5 --offset 0.138"


class ReferenceCase(NamedTuple):
    """The flags of a noise-free run, its published result, and a separate simulation's result."""

    flags: str
    paper: str
    mean: float
    deviation: float


REFERENCE_CASES = (
    ReferenceCase("sonds --device memcapacitor", "1.80e-4", 6.6e-5, 0.5e-5),
    ReferenceCase(f"sonds --device {FOURFOLD}", "1.80e-4", 9.5e-5, 3.5e-5),
    ReferenceCase(
        "sonds --device memcapacitor --encoding amplitude", "100x worse", 1.03e-2, 0.04e-2
    ),
    ReferenceCase("sonds --device wox", "1.087e-3", 8.0e-4, 0.4e-4),
    ReferenceCase("sonds --device wox --encoding pulse-width", "2.227e-3", 2.10e-3, 0.25e-3),
    ReferenceCase("sonds --device alamethicin", "3.55e-4", 0.79e-3, 0.04e-3),
    ReferenceCase("sonds --device alamethicin --encoding pulse-width", "1.30e-3", 1.49e-3, 0.08e-3),
    ReferenceCase("henon --device memcapacitor", "0.080", 0.0647, 0.0014),
    ReferenceCase(f"henon --device {FOURFOLD}", "0.080", 0.087, 0.007),
    ReferenceCase(f"henon --device {FOURFOLD} --low -0.15 --high 0.15", "0.080", 0.072, 0.002),
    ReferenceCase("henon --device memcapacitor --variant observed", "", 0.144, 0.005),
    ReferenceCase("henon --device memcapacitor --encoding amplitude", "about 1", 0.281, 0.003),
    ReferenceCase("henon --device wox --variant clean", "0.142", 0.131, 0.004),
    ReferenceCase(
        "henon --device wox --variant clean --encoding pulse-width", "0.417", 0.585, 0.015
    ),
    ReferenceCase("henon --device alamethicin --variant clean", "0.054", 0.105, 0.002),
    ReferenceCase(
        "henon --device alamethicin --variant clean --encoding pulse-width", "0.682", 0.216, 0.006
    ),
)


def run_reservoir(flags: str, *extra_arguments: object) -> CommandResult:
    return run_command("dynode", "reservoir", *flags.split(), *extra_arguments, "--json")


def format_mean_and_deviation(score: dict[str, float], metric: str) -> str:
    return f"{score[metric]:.3g} +- {score[metric + '_sd']:.1g}"


def compare_with_papers() -> None:
    rows = []
    for case in REFERENCE_CASES:
        metric = "pe" if case.flags.startswith("sonds") else "nrmse"
        result = run_reservoir(case.flags, "--read-noise", 0).parse_json()
        passed = abs(result["test"][metric] - case.mean) <= 3 * case.deviation
        cells = [
            format_mean_and_deviation(result["test"], metric),
            f"{result['control'][metric]:.3g}",
        ]
        rows.append(
            [
                case.flags,
                *cells,
                case.paper,
                f"{case.mean:g} +- {case.deviation:g}",
                format_check(passed),
            ]
        )
    header = ["run", "dynode", "control", "paper", "separate simulation", "within 3 deviations"]
    print_table("SONDS (PE) and Henon (NRMSE) without read noise, 5 seeds", header, rows)


def measure_tuning() -> None:
    rows = []
    for device, target in ((FOURFOLD, 9e-5), ("wox", 3e-5), ("alamethicin", 3e-5)):
        completed = run_reservoir("sonds --tune --device", device)
        test = completed.parse_json()["test"]
        passed = test["pe"] <= target and completed.seconds <= 20
        rows.append(
            [
                device,
                format_mean_and_deviation(test, "pe"),
                target,
                format_duration(completed.seconds),
                format_check(passed),
            ]
        )
    header = ["11 nodes of", "PE", "target", "time (limit 20 s)", ""]
    print_table("SONDS with --tune at 0.1 % read noise", header, rows)


def measure_surrogates(directory: Path) -> None:
    trace, model = directory / "trace.csv", directory / "model.h5"
    wave = ["--wave", "training:-0.34,0.34,50ms,3s", "--noise", "0.1%"]
    run_command("dynode", "simulate", "memcapacitor", *wave, "-o", trace)
    run_command("dynode", "fit", trace, "-o", model)
    physics = run_reservoir("sonds --device memcapacitor").parse_json()["test"]
    rows = [["physics, the paper's setting", format_mean_and_deviation(physics, "pe"), "", ""]]
    for label, flags in (
        ("surrogate, the paper's setting", PAPER_SETTING),
        ("surrogate, its derived setting", ""),
        ("6 surrogates and 5 wox", "--device wox --nodes 11"),
    ):
        test = run_reservoir(
            "sonds --read-noise 0.1% --device", model, *flags.split()
        ).parse_json()["test"]
        ratio = test["pe"] / physics["pe"]
        check = "" if "wox" in flags else format_check(ratio <= 1.5)
        rows.append([label, format_mean_and_deviation(test, "pe"), f"{ratio:.2f}x", check])
    header = ["11 nodes", "PE", "of physics (limit 1.5x)", ""]
    print_table(
        "SONDS on surrogates of the simulated memcapacitor, at 0.1 % read noise", header, rows
    )


compare_with_papers()
measure_tuning()
with tempfile.TemporaryDirectory() as temporary_directory:
    measure_surrogates(Path(temporary_directory))
