"""One step of 64 physics devices against the same equations and stepper in JAX, in double."""

from harness import format_speedup, get_thread_counts, print_table, run_command, run_reference
from physics_cases import INPUT_SETTINGS, STEP_COUNT

jax = run_reference("reference_physics.py")
rows = []
for name, settings in INPUT_SETTINGS.items():
    specification = "wox:clamp=off" if name == "wox" else name
    runs = [
        run_command("bench_physics", specification, *settings, STEP_COUNT, n).parse_json()
        for n in get_thread_counts(64)
    ]
    dynode_result = min(runs, key=lambda result: result["seconds"])
    relative_difference = abs(dynode_result["sum"] / jax[f"{name} sum"] - 1) if jax else 0
    if relative_difference > 1e-8:
        raise SystemExit(
            f"{name}: the outputs of dynode and JAX differ by {relative_difference:.1e}"
        )
    rows.append([name, *format_speedup(dynode_result["seconds"], jax.get(name), 3)])
print_table(
    "One step of 64 physics devices", ["model", "dynode", "JAX", "ratio", "target", ""], rows
)
