"""Reading an .xlsx workbook against openpyxl."""

import tempfile
from pathlib import Path

from harness import format_check, format_duration, print_table, run_command, run_reference

ROW_COUNT = 100_000
MIN_SPEEDUP = 5

with tempfile.TemporaryDirectory() as directory:
    path = Path(directory) / "trace.xlsx"
    reference_seconds = run_reference("reference_workbooks.py", path, ROW_COUNT).get("xlsx")
    if reference_seconds:
        seconds = float(run_command("bench_reading", path).output)
        speedup = reference_seconds / seconds
        result = f"{speedup:.1f} (target {MIN_SPEEDUP}: {format_check(speedup >= MIN_SPEEDUP)})"
        print_table(
            f"Loading {ROW_COUNT} rows of three columns from .xlsx, best run",
            ["dynode", "openpyxl", "speed-up"],
            [[format_duration(seconds), format_duration(reference_seconds), result]],
        )
