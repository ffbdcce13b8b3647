"""The default fits of measured cases, for the benchmarks that time them.

DYNODE_MODELS may name a directory of CASE.h5 files, which saves fitting them. DYNODE_CASES selects
the cases.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import find_shared_path, run_command


def iterate_cases() -> Iterator[tuple[Path, Path]]:
    """Yields the data directory of each case, and a temporary directory."""
    for name in os.environ.get("DYNODE_CASES", "reram knowm oect").split():
        if data := find_shared_path(f"data/{name}"):
            with tempfile.TemporaryDirectory() as temporary_directory:
                yield data, Path(temporary_directory)


def fit_default_model(data: Path, scratch: Path) -> Path:
    model = Path(os.environ.get("DYNODE_MODELS", scratch)) / f"{data.name}.h5"
    if not model.exists():
        run_command("dynode", "fit", *sorted(data.glob("train*.csv")), "-o", model)
    return model
