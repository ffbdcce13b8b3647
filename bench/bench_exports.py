"""Runs export --check on the default fit of every measured case, for each circuit target."""

import csv
import json
import os
import subprocess
import tempfile
from pathlib import Path

from harness import BENCH_DIRECTORY, find_shared_path, print_table, run_command

TARGETS = ("spice", "osdi", "verilog-a")


def check_export(model: Path, target: str) -> str:
    """Returns the verdict, with the largest deviation as a fraction of its tolerance."""
    environment = dict(os.environ)
    if target == "osdi":
        default = str(BENCH_DIRECTORY / "../build/ngspice/ngspice")
        environment["DYNODE_NGSPICE"] = os.environ.get("DYNODE_OSDI_NGSPICE", default)
    path = model.with_name(f"dev.{target}")
    command = ["dynode", "export", str(model), "--to", target, "-o", str(path), "--check", "--json"]
    completed = subprocess.run(
        command, capture_output=True, text=True, env=environment, check=False
    )
    result = json.loads(completed.stdout or "{}")
    if result.get("verdict") != "agrees":
        return str(result.get("verdict", "not exported"))
    worst = max(run["exact_deviation"] / run["tolerance"] for run in result["runs"])
    return f"agrees in {len(result['runs'])} runs, {worst:.2f}"


def main() -> None:
    table = find_shared_path("data/cases.tsv")
    if not table:
        return
    rows = []
    with tempfile.TemporaryDirectory() as name, table.open() as cases:
        model = Path(name) / "model.h5"
        for case in csv.DictReader(cases, delimiter="\t"):
            training = sorted((table.parent / case["case"]).glob("train*.csv"))
            run_command("dynode", "fit", *training, "-o", model)
            rows.append([case["case"], *(check_export(model, target) for target in TARGETS)])
    print_table("Checks of default fits: deviation / tolerance", ["Case", *TARGETS], rows)


if __name__ == "__main__":
    main()
