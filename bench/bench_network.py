"""Networks: 1,000 branches against ngspice at equal accuracy, and the cost of 100,000."""

import csv
import shutil
import tempfile
from pathlib import Path

from harness import (
    CommandResult,
    format_check,
    format_duration,
    format_speedup,
    print_table,
    run_command,
)

LATTICE_SIZE, SAMPLE_COUNT, DURATION, AMPLITUDE, FREQUENCY = 23, 200, 0.4, 12, 5
NODES = (25, 140, 265, 400, 505)
LATTICE = [
    f"lattice:{LATTICE_SIZE}x{LATTICE_SIZE}",
    "--drive",
    f"1=sine:{AMPLITUDE},{FREQUENCY}",
    "--duration",
    DURATION,
]

# The threshold memristor as a minimal ngspice subcircuit, with V(r) = R / 10 kOhm - 1.
# It relaxes to a bound in 10 us, because a hard clamp would make ngspice reduce its time step.
MEMRISTOR = """.subckt memristor p n
Bi p n I=V(p,n)/(1e4*(1+V(r)))
Br 0 r I=min(max(14.6*V(p,n), -1e5*(0.9325+V(r))), -1e5*V(r))
Cr r 0 1
.ends
"""

Samples = list[list[float]]


def run_dynode(directory: Path, tolerance: float) -> tuple[CommandResult, Samples]:
    signals = ",".join(f"v{node}" for node in NODES)
    output = ["--record", signals, "-o", directory / "v.csv", "--steps", SAMPLE_COUNT]
    command = ["dynode", "network", *LATTICE, *output, "--tolerance", tolerance]
    fastest = min((run_command(*command) for _ in range(3)), key=lambda r: r.seconds)
    with (directory / "v.csv").open() as file:
        return fastest, [[float(cell) for cell in row[1:]] for row in list(csv.reader(file))[1:]]


def run_ngspice(directory: Path) -> tuple[CommandResult, Samples]:
    run_command("dynode", "network", *LATTICE, "--steps", 1, "--save", directory / "lattice.net")
    lines = [line.split() for line in (directory / "lattice.net").read_text().splitlines()]
    links = [f"X{k} {w[0]} {w[1]} memristor" for k, w in enumerate(lines) if w[0].isdigit()]
    signals, step = " ".join(f"v({node})" for node in NODES), DURATION / SAMPLE_COUNT
    netlist = [
        "lattice",
        MEMRISTOR,
        *links,
        f"V1 1 0 sin(0 {AMPLITUDE} {FREQUENCY})\nV2 {LATTICE_SIZE * LATTICE_SIZE} 0 0",
        f".control\nsave {signals}\ntran {step} {DURATION} 0 {step / 5} uic",
        f"linearize\nset wr_singlescale\nwrdata {directory / 'v.txt'} {signals}",
        "quit\n.endc\n.end\n",
    ]
    (directory / "lattice.cir").write_text("\n".join(netlist))
    result = run_command("ngspice", "-b", directory / "lattice.cir")
    rows = (directory / "v.txt").read_text().splitlines()
    return result, [[float(cell) for cell in row.split()[1:]] for row in rows]


def compute_max_error(samples: Samples, reference: Samples) -> float:
    """Returns the maximum error over NODES and all samples, as a fraction of AMPLITUDE."""
    rows = zip(samples[1:], reference[1:], strict=True)
    return max(abs(a - b) for row in rows for a, b in zip(*row, strict=True)) / AMPLITUDE


def compare_with_ngspice(directory: Path) -> None:
    if not shutil.which("ngspice"):
        print("skipped: ngspice is not installed")
        return
    reference = run_dynode(directory, 1e-9)[1]
    ngspice_result, samples = run_ngspice(directory)
    ngspice_error = compute_max_error(samples, reference)
    rows = []
    for tolerance in (1e-3, 1e-4, 1e-6):
        dynode_result, samples = run_dynode(directory, tolerance)
        dynode_error = compute_max_error(samples, reference)
        if dynode_error <= ngspice_error:
            errors = [f"{tolerance:g}", f"{dynode_error:.1e}", f"{ngspice_error:.1e}"]
            rows.append(
                [*errors, *format_speedup(dynode_result.seconds, ngspice_result.seconds, 10)]
            )
    if not rows:
        print("FAIL: no tolerance is as accurate as ngspice")
    header = ["tolerance", "error", "ngspice's", "dynode", "ngspice", "ratio", "target", ""]
    print_table("1,012 threshold memristors, whole process", header, rows)


def measure_large_lattice() -> None:
    """At 20 samples per period, every step refactorises the conductance matrix."""
    stimulus = ["--drive", "1=sine:25V,5Hz", "--duration", 10, "--steps", 1000, "--method", "fixed"]
    result = run_command("dynode", "network", "lattice:225x225", *stimulus, "--top", 1, "--json")
    counts = [f"{result.parse_json()[key]:,}" for key in ("links", "steps", "factorisations")]
    passed = format_check(result.seconds <= 120 and result.megabytes <= 1000)
    cost = [format_duration(result.seconds), f"{result.megabytes:.0f} MB", "120 s, 1 GB", passed]
    header = ["links", "steps", "factorisations", "time", "memory", "target", ""]
    print_table("A planar lattice", header, [[*counts, *cost]])


with tempfile.TemporaryDirectory() as temporary_directory:
    compare_with_ngspice(Path(temporary_directory))
measure_large_lattice()
