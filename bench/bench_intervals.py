"""Coverage and width of the 95 % prediction interval on the test traces of every case.

An argument names a directory of default fits, CASE.h5, to use instead of fitting.
"""

import csv
import math
import statistics
import sys
import tempfile
from pathlib import Path

from harness import find_shared_path, format_check, print_table, run_command


def read_last_columns(path: Path, count: int, skipped_count: int) -> list[list[float]]:
    rows = list(csv.reader(path.read_text().splitlines()))[1 + skipped_count :]
    return [[float(cell or "nan") for cell in row[-count:]] for row in rows]


def measure_case(model: Path, tests: list[Path], warmup: int, output: Path) -> tuple[float, float]:
    """Returns the coverage, and the mean half-width over the 95 % quantile of the error."""
    errors, half_widths = [], []
    for test in tests:
        options = ["--drive", test, "--warmup", warmup, "--band", "-o", output]
        run_command("dynode", "simulate", model, *options)
        for (measured,), (low, high, predicted) in zip(
            read_last_columns(test, 1, warmup), read_last_columns(output, 3, warmup), strict=True
        ):
            if not math.isnan(measured):
                errors.append(abs(measured - predicted))
                half_widths.append((high - low) / 2)
    coverage = statistics.fmean(e <= w for e, w in zip(errors, half_widths, strict=True))
    return coverage, statistics.fmean(half_widths) / statistics.quantiles(errors, n=20)[-1]


def main(index: Path, directory: Path) -> None:
    results = {}
    for case in csv.DictReader(index.read_text().splitlines(), delimiter="\t"):
        name = case["case"]
        model = (Path(sys.argv[1]) if sys.argv[1:] else directory) / f"{name}.h5"
        if not sys.argv[1:]:
            training = sorted((index.parent / name).glob("train*.csv"))
            run_command("dynode", "fit", *training, "--effort", case["effort"], "-o", model)
        if model.exists():
            tests = sorted((index.parent / name).glob("test*.csv"))
            results[name] = measure_case(model, tests, int(case["warmup"]), directory / "out.csv")
    print_table(
        "The 95 % interval on the test traces",
        ["case", "coverage (90 %)", "width / needed width"],
        [
            [name, f"{100 * coverage:.0f} % {format_check(coverage >= 0.9)}", f"{ratio:.2g}"]
            for name, (coverage, ratio) in results.items()
        ],
    )
    median = statistics.median(ratio for _, ratio in results.values())
    print(f"Median width / needed width: {median:.2f} (3: {format_check(median <= 3)})")


if index_path := find_shared_path("data/cases.tsv"):
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(index_path, Path(temporary_directory))
