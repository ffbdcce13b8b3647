"""A model's summary, as text and as HTML."""

from __future__ import annotations

import html
import math
from typing import TYPE_CHECKING, Any

from ._library import format_quantity

if TYPE_CHECKING:
    from ._model import Model


def _list_rows(model: Model) -> list[tuple[str, str]]:
    info = model.info
    rows = [
        ("Model", f"{info.structure_name}: {info.description}"),
        ("Terminals", info.terminals),
        ("Size", f"{info.state_count} states, {info.parameter_count} parameters"),
    ]
    groups: list[tuple[str, Any, Any]] = [
        ("Input", info.signals.inputs, info.inputs),
        ("Output", info.signals.outputs, info.outputs),
    ]
    for role, labels, ranges in groups:
        for label, trained in zip(labels, ranges):
            limits = [format_quantity(x, label.unit) for x in (trained.minimum, trained.maximum)]
            is_trained = info.provenance.sample_count > 0 and math.isfinite(trained.maximum)
            rows.append((role, f"{label}" + f", trained from {' to '.join(limits)}" * is_trained))
    scores = {
        "held out": info.scores.held_out,
        "training": info.scores.training,
        "memoryless baseline": info.scores.memoryless_baseline,
    }
    if texts := [f"{score:.3g} {name}" for name, score in scores.items() if math.isfinite(score)]:
        rows.append(("NRMSE", ", ".join(texts)))
    rows += [(line.label, line.text) for line in model.physical_summary.lines]
    for parameter in info.parameters:
        text = format_quantity(parameter.value, parameter.unit)
        if math.isfinite(parameter.standard_error):
            text += f" ± {format_quantity(parameter.standard_error, parameter.unit)}"
        rows.append((parameter.name, f"{text} ({parameter.status})"))
    return rows


def format_text(model: Model) -> str:
    rows = _list_rows(model)
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:{width}}  {text}" for name, text in rows)


def format_html(model: Model) -> str:
    rows = (
        f'<tr><th>{html.escape(name)}</th><td align="left">{html.escape(text)}</td></tr>'
        for name, text in _list_rows(model)
    )
    return f"<table>{''.join(rows)}</table>"
