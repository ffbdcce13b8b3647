"""Levenberg-Marquardt for one model of the default fit's size, against JAX, to the same loss."""

from default_models import fit_default_model, iterate_cases
from harness import format_speedup, print_table, run_command, run_reference

ITERATION_COUNT, MAX_SAMPLE_COUNT = 30, 5000


def get_losses(history: dict[str, float]) -> list[float]:
    return [history[f"loss {k}"] for k in range(len(history) // 2)]


def find_first_iteration(history: dict[str, float], target_loss: float) -> int:
    return next(k for k, loss in enumerate(get_losses(history)) if loss <= target_loss)


rows = []
for data, scratch in iterate_cases():
    lines = (
        min(data.glob("train*.csv")).read_text().splitlines(keepends=True)[: MAX_SAMPLE_COUNT + 1]
    )
    (scratch / "trace.csv").write_text("".join(lines))
    arguments = (fit_default_model(data, scratch), scratch / "trace.csv", ITERATION_COUNT)
    own = run_command("bench_lm", *arguments).parse_json()
    if jax := run_reference("reference_lm.py", *arguments):
        target = 1.001 * max(get_losses(own)[-1], get_losses(jax)[-1])  # a loss that both reach
        own_index, jax_index = (find_first_iteration(h, target) for h in (own, jax))
        speedup = format_speedup(own[f"seconds {own_index}"], jax[f"seconds {jax_index}"], 10)
        counts = f"{own_index + 1} / {jax_index + 1}"
        rows.append([data.name, len(lines) - 1, f"{target:.3g}", counts, *speedup])
columns = ["case", "samples", "loss", "iterations", "dynode", "JAX", "ratio", "target", ""]
print_table("One model to the same loss; only dynode's time includes compilation", columns, rows)
