"""The overhead of the Python package over the C API. DYNODE_TEST_PYTHON selects the interpreter."""

import os
import shutil
import tempfile
from pathlib import Path

from harness import BENCH_DIRECTORY, format_check, format_duration, print_table, run_command

SAMPLE_COUNT = 1_000_000
WAVE = "sine:4V,0.1Hz + sine:1V,0.37Hz"


def main() -> None:
    python = os.environ.get("DYNODE_TEST_PYTHON", "/usr/bin/python3")
    build_directory = Path(shutil.which("dynode") or "dynode").parent
    run_command(BENCH_DIRECTORY.parent / "python/stage.sh", build_directory, python)
    with tempfile.TemporaryDirectory() as directory:
        short, long, model = (Path(directory, name) for name in ("short.h5", "long.h5", "model.h5"))
        simulate = ["dynode", "simulate", "--wave", WAVE, "--dt", 0.1, "--duration"]
        run_command(*simulate, 100, "colloid", "-o", short)
        run_command("dynode", "fit", short, "--effort", "quick", "-o", model)
        run_command(*simulate, 0.1 * (SAMPLE_COUNT - 1), model, "-o", long)
        c_command = ["bench_api", "simulate", model, long, os.devnull]
        c_seconds = min(float(run_command(*c_command).output) for _ in range(5))
        environment = {"PYTHONPATH": str(build_directory / "python")}
        script = BENCH_DIRECTORY / "python_package.py"
        times = run_command(python, script, model, long, env=environment).parse_json()
    cases = [
        ("import dynode, after NumPy", times["import"], 0.15),
        ("a step, beyond the C API's", times["step"] - c_seconds / SAMPLE_COUNT, 2e-6),
        ("simulate, a million samples", times["simulate"], 1.1 * c_seconds),
    ]
    rows = [
        [name, format_duration(seconds), format_duration(target), format_check(seconds <= target)]
        for name, seconds, target in cases
    ]
    rows.append(["dn_simulate, a million samples", format_duration(c_seconds), "", ""])
    rows.append(["rhs", format_duration(times["rhs"]), "", ""])
    print_table("The Python package", ["work", "time", "target", ""], rows)


if __name__ == "__main__":
    main()
