"""Many curves in one chart: the few that matter in colour and by name, against the rest in grey."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from tokenizer_lab.views.common import style

Series = Mapping[str, Sequence[float]]
_LABEL_PIXELS = 20
_LETTER_PIXELS = 7.5


def chart(
    x: Sequence[float],
    series: Series,
    named: Mapping[str, str],
    shown: str,
    *,
    yaxis: dict[str, Any],
    height: int = 440,
    at: int = -1,
    **layout: Any,
) -> go.Figure:
    """A chart of curves, labelled at the right at point `at`. `shown` is the values' format."""
    others = [name for name in series if name not in named]
    lines = [style.line(name, x, series[name], style.FAINT, shown, width=1.5) for name in others]
    lines += [style.line(name, x, series[name], named[name], shown, width=3) for name in named]
    labels = [(name, series[name][at], named[name]) for name in named]
    if others:
        rest = others[0] if len(others) == 1 else f"{len(others)} others"
        labels.append((rest, statistics.median(series[n][at] for n in others), style.NEUTRAL))
    low, high = yaxis["range"]
    gap = (high - low) * _LABEL_PIXELS / (height - 90)
    heights = spread_out([wanted for _, wanted, _ in labels], gap, low + gap / 2, high - gap / 2)
    texts = [name if len(name) <= 16 else f"{name[:15]}…" for name, *_ in labels]
    notes = [
        style.note(style.label(text), 1.005, y, colour, xanchor="left")
        for text, y, (*_, colour) in zip(texts, heights, labels, strict=True)
    ]
    layout["annotations"] = [*layout.get("annotations", ()), *notes]
    margin = {"l": 8, "r": 16 + _LETTER_PIXELS * max(map(len, texts), default=0), "t": 28, "b": 8}
    return style.figure(lines, height, yaxis=yaxis, margin=margin, hovermode="closest", **layout)


def spread_out(wanted: Sequence[float], gap: float, low: float, high: float) -> list[float]:
    """Heights near the `wanted` ones, at least `gap` apart, from `low` to `high` if they fit."""
    order = sorted(range(len(wanted)), key=lambda index: -wanted[index])
    placed = list(wanted)
    for index in order:
        placed[index] = min(wanted[index], high)
        high = placed[index] - gap
    for index in reversed(order):
        placed[index] = max(placed[index], low)
        low = placed[index] + gap
    return placed
