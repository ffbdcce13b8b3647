"""The delay-form models that dynode and the reference implementations are timed on."""

from typing import NamedTuple


class Case(NamedTuple):
    delay_count: int
    hidden_widths: list[int]
    batch_size: int
    step_count: int


CASES = {
    "paper": Case(10, [200, 200, 200], 50, 20),
    "mid": Case(4, [64, 64], 64, 64),
    "small": Case(4, [16, 16], 64, 64),
}
DT_OVER_TAU = 0.1
