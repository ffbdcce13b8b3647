"""Default fits to sweeps alone, tested on pulses, hour-long rests and reads."""

import tempfile
from pathlib import Path

from harness import format_check, print_table, run_command
from memory_cells import DEVELOPMENT, UNSEEN, Cell, create_protocol, simulate_currents, write_sweeps

MAX_READ_ERROR = 0.25


def measure_cell(cell: Cell, directory: Path) -> list[str]:
    model, stimulus, response = (directory / name for name in ("m.h5", "drive.csv", "out.csv"))
    samples, read_indices = create_protocol()
    stimulus.write_text("time (s),voltage (V)\n" + "".join(f"{t!r},{v!r}\n" for t, v in samples))
    fit = run_command("dynode", "fit", *write_sweeps(cell, directory), "-o", model, "--json")
    run_command("dynode", "simulate", model, "--drive", stimulus, "-o", response)
    predicted = [float(line.rsplit(",", 1)[1]) for line in response.read_text().splitlines()[1:]]
    expected = simulate_currents(cell, samples, 2000)
    error = max(abs(predicted[k] / expected[k] - 1) for k in read_indices)
    return [
        cell.name,
        "unseen" if cell in UNSEEN else "development",
        fit.parse_json()["structure"].split(",")[0],
        f"{100 * error:.0f} % {format_check(error <= MAX_READ_ERROR)}",
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        rows = [measure_cell(cell, Path(directory)) for cell in DEVELOPMENT + UNSEEN]
    header = ["simulated cell", "set", "selected structure", "largest of 10 read errors"]
    print_table("Reads after pulses and rests, trained on sweeps", header, rows)


if __name__ == "__main__":
    main()
