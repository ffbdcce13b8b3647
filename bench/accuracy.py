"""The accuracy protocol: default options except --effort, and the median of three seeds."""

import csv
import statistics
import tempfile
from pathlib import Path
from typing import Any

from harness import find_shared_path, format_check, print_table, run_command

SEEDS = (0, 1, 2)
# RMSE targets in volts for single test files. The other targets are an NRMSE over all files.
RMSE_TARGETS = {
    "tanks": {"test.csv": 0.28},
    "silverbox": {"test-multisine.csv": 0.21e-3, "test-arrow.csv": 0.33e-3},
    "wiener-hammerstein": {"test.csv": 0.24e-3},
}


def get_time_limit(effort: str, sample_count: int) -> int:
    return 600 if effort == "high" else 10 if sample_count <= 5000 else 30


def measure_case(case: dict[str, str], directory: Path, work_directory: Path) -> list[list[str]]:
    training = sorted(directory.glob("train*.csv"))
    models = [work_directory / f"{seed}.h5" for seed in SEEDS]
    seconds = max(
        run_command(
            "dynode", "fit", *training, "--effort", case["effort"], "--seed", seed, "-o", model
        ).seconds
        for seed, model in zip(SEEDS, models, strict=True)
    )
    limit = get_time_limit(
        case["effort"], sum(len(path.read_text().splitlines()) - 1 for path in training)
    )
    metrics = [("nrmse", "test*.csv", float(case["target_nrmse"]))]
    metrics += [
        ("rmse", name, target) for name, target in RMSE_TARGETS.get(case["case"], {}).items()
    ]
    rows = []
    for key, pattern, target in metrics:
        tests = sorted(directory.glob(pattern))
        results: list[Any] = [
            run_command(
                "dynode", "eval", model, *tests, "--warmup", case["warmup"], "--band", "--json"
            ).parse_json()
            for model in models
        ]
        errors = [result[key] for result in results]
        median, worst = statistics.median(errors), max(errors)
        coverage = statistics.median(result["coverage"] for result in results)
        rows.append(
            [
                case["case"] if key == "nrmse" else f"- {pattern}, RMSE (V)",
                f"{median:.3g}",
                f"{target:.3g} {format_check(median <= target)}",
                f"{worst:.3g}",
                f"{worst / median:.2f} {format_check(worst <= 1.5 * median)}",
                f"{100 * coverage:.0f} %",
                f"{seconds:.1f} s",
                f"{limit} s {format_check(seconds <= limit)}",
            ]
        )
    return rows


def measure_accuracy(effort: str) -> None:
    if not (index := find_shared_path("data/cases.tsv")):
        return
    rows = []
    with tempfile.TemporaryDirectory() as work_directory:
        for case in csv.DictReader(index.read_text().splitlines(), delimiter="\t"):
            if case["effort"] == effort:
                rows += measure_case(case, index.parent / case["case"], Path(work_directory))
    header = ["case, NRMSE", "median", "target", "worst", "worst / median (1.5)", "coverage"]
    print_table(f"Accuracy at {effort} effort", [*header, "slowest fit", "limit"], rows)
