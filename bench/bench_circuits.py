"""Crossbars of a fitted memristor in ngspice, beside the same array of ngspice's own diodes."""

import os
import re
import tempfile
from pathlib import Path

from harness import (
    BENCH_DIRECTORY,
    find_shared_path,
    format_check,
    format_duration,
    print_table,
    run_command,
)

TIME_POINT_COUNT = 1000
TARGET_SIZE = 64
TARGET_RATIO = 2
PERIOD = 0.01
WIRE_OHMS = 2
CASES = [(8, "spice"), (8, "osdi"), (32, "osdi"), (TARGET_SIZE, "osdi")]
if os.environ.get("DYNODE_BENCH_SLOW"):
    CASES.append((32, "spice"))  # takes several minutes

# The element letter, the model name and the definition of each kind of cell.
CELLS = {
    "diode": ("D", "cell", ".model cell d is=1e-15"),
    "osdi": ("N", "cell", ".model cell dev\n.control\npre_osdi {path}\n.endc"),
    "spice": ("X", "dev", ".include {path}"),
}


def build_crossbar_netlist(size: int, kind: str, path: Path) -> str:
    """Drives each row with a sine of a different phase, and grounds each column."""
    letter, model, definition = CELLS[kind]
    lines = ["* crossbar", definition.format(path=path), ".options klu"]
    for i in range(size):
        lines.append(f"V{i} r{i}_in 0 SIN(0 0.7 {1 / PERIOD} 0 0 {360 * i / size})")
        for j in range(size):
            row, column = f"r{i}_{j}", f"c{i}_{j}"
            next_column_node = f"c{i + 1}_{j}" if i + 1 < size else "0"
            lines += [
                f"R{row} {row} r{i}_{j - 1 if j else 'in'} {WIRE_OHMS}",
                f"R{column} {column} {next_column_node} {WIRE_OHMS}",
                f"{letter}{row} {row} {column} {model}",
            ]
    step = 2 * PERIOD / TIME_POINT_COUNT
    lines += [".save I(V0)", ".control", "set num_threads=1"]
    lines += [f"tran {step} {2 * PERIOD} 0 {step}", "print length(time) vecmax(I(V0))"]
    return "\n".join([*lines, "quit", ".endc", ".end", ""])


def time_crossbar(ngspice: Path, size: int, kind: str, path: Path) -> tuple[float, float]:
    """Returns the number of time points and the seconds."""
    netlist = path.with_name("crossbar.cir")
    netlist.write_text(build_crossbar_netlist(size, kind, path))
    completed = run_command(ngspice, "-b", netlist)
    return float(re.findall(r"\) = (\S+)", completed.output)[0]), completed.seconds


def main() -> None:
    ngspice = Path(
        os.environ.get("DYNODE_OSDI_NGSPICE", BENCH_DIRECTORY / "../build/ngspice/ngspice")
    )
    if not ngspice.exists():
        print("skipped: ./run test-exports installs an ngspice with OSDI")
        return
    data = find_shared_path("data/knowm")
    if not data:
        return
    rows = []
    with tempfile.TemporaryDirectory() as name:
        fitted = Path(name) / "dev.h5"
        run_command("dynode", "fit", *sorted(data.glob("train*.csv")), "-o", fitted)
        for size, target in CASES:
            path = Path(name) / f"dev.{target}"
            run_command("dynode", "export", fitted, "--to", target, "-o", path)
            point_count, seconds = time_crossbar(ngspice, size, target, path)
            _, diode_seconds = time_crossbar(ngspice, size, "diode", path)
            ratio = seconds / diode_seconds
            passed = ratio <= TARGET_RATIO and point_count >= TIME_POINT_COUNT
            verdict = [f"{TARGET_RATIO}", format_check(passed)] if size == TARGET_SIZE else ["", ""]
            times = [format_duration(seconds), format_duration(diode_seconds), f"{ratio:.2f}"]
            rows.append([f"{size} x {size}", target, f"{point_count:.0f}", *times, *verdict])
    header = ["Array", "Export", "Time points", "ngspice", "Diodes", "Ratio", "Target", ""]
    print_table("Crossbars of the knowm model, on one thread", header, rows)


if __name__ == "__main__":
    main()
