"""Spoken digits from audio to result, against the control and the published results."""

import tempfile
from pathlib import Path

from harness import find_shared_path, format_check, format_duration, print_table, run_command

PAPER_DATASET = "on TI46"


def main(recordings: Path, directory: Path) -> None:
    trace, model = directory / "trace.csv", directory / "model.h5"
    wave = ["--wave", "random:-1,3,100ms", "--dt", "100ms", "--duration", 240, "--noise", "0.2%"]
    run_command("dynode", "simulate", "sefet", *wave, "-o", trace)
    run_command("dynode", "fit", trace, "-o", model)
    rows = []
    for label, device, flags, paper in (
        ("64 sefet", "sefet", "", f"99 {PAPER_DATASET}"),
        ("64 of its surrogate", model, "", ""),
        ("1 sefet", "sefet", "--nodes 1 --seeds 1", f"99.8 {PAPER_DATASET}"),
        ("colloid, all speakers", "colloid", "--seeds 1", "56.83"),
        ("colloid, per speaker", "colloid", "--seeds 1 --scenario per-speaker", "82.15"),
        ("colloid, from one speaker", "colloid", "--seeds 1 --scenario cross-speaker", "7.91"),
    ):
        task = ["digits", "--data", recordings, "--device", device, *flags.split(), "--json"]
        completed = run_command("dynode", "reservoir", *task)
        test, control = (completed.parse_json()[part]["accuracy"] for part in ("test", "control"))
        check = "" if flags else format_check(test >= 0.975 and completed.seconds <= 20)
        cells = [
            completed.parse_json()["seeds"],
            f"{100 * test:.1f}",
            f"{100 * control:.1f}",
            paper,
        ]
        rows.append([label, *cells, format_duration(completed.seconds), check])
    header = ["reservoir", "seeds", "accuracy (%)", "control", "paper", "time", "97.5 % in 20 s"]
    print_table("Free Spoken Digit Dataset", header, rows)


if fsdd := find_shared_path("data/fsdd"):
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(fsdd, Path(temporary_directory))
