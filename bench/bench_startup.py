"""The start-up time of the command, with every library linked."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import format_check, format_duration, measure_median_seconds, print_table, run_command

TARGET_SECONDS = 0.05


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        trace, model = Path(directory, "trace.csv"), Path(directory, "model.h5")
        wave = "training:-1V,3V,400ms,4s"
        run_command("dynode", "simulate", "sefet", "--wave", wave, "--noise", "0.5%", "-o", trace)
        run_command("dynode", "fit", trace, "-o", model)
        sample_count = len(trace.read_text().splitlines()) - 1
        commands = {
            "--help": ["dynode", "--help"],
            f"eval, {sample_count} simulated samples": ["dynode", "eval", str(model), str(trace)],
        }
        rows = []
        for name, command in commands.items():
            launch = partial(subprocess.run, command, capture_output=True, check=True)
            seconds = measure_median_seconds(launch, 21)
            rows.append(
                [
                    name,
                    format_duration(seconds),
                    format_duration(TARGET_SECONDS),
                    format_check(seconds <= TARGET_SECONDS),
                ]
            )
    print_table("Start-up: median wall time of 21 runs", ["command", "time", "target", ""], rows)


if __name__ == "__main__":
    main()
