"""A one-line progress display for terminals and notebooks."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable
from typing import Optional, Union

# None shows a display in a terminal or notebook, True always does, and False never. A callable
# receives the fraction done and the lowest validation error or NaN, and returns False to stop.
Progress = Union[bool, Callable[[float, float], Optional[bool]], None]

_DELAY_SECONDS = 0.5


class ProgressDisplay:
    """Reports to a callable or to standard error, as the `progress` argument of a call selects."""

    def __init__(self, title: str, progress: Progress) -> None:
        if progress is None:
            progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._title, self._progress = title, progress
        self._start_time = time.monotonic()
        self._width = 0

    def update(self, fraction: float, error: float) -> bool:
        """Returns False if the call should stop."""
        if callable(self._progress):
            should_continue = self._progress(fraction, error)
            return should_continue is None or bool(should_continue)
        elapsed_seconds = time.monotonic() - self._start_time
        if self._progress and elapsed_seconds >= _DELAY_SECONDS:
            text = f"{self._title}: {elapsed_seconds:.0f} s"
            text += f", {fraction:.0%}" if fraction > 0 else ""
            text += f", error {error:.3g}" if math.isfinite(error) else ""
            self._width = max(self._width, len(text))
            print(f"\r{text:{self._width}}", end="", file=sys.stderr, flush=True)
        return True

    def erase(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
