"""Charts of one tokenizer against its baseline."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.metrics.table import is_flattered
from tokenizer_lab.views import numbers, style
from tokenizer_lab.views.columns import Record
from tokenizer_lab.views.sentences import flag

LABEL_WIDTH = 0.07  # About this much of the axis.
FRAGMENTATION = (
    "tokens_per_byte",
    "tokens_per_word",
    "split_word_rate",
    "tokens_per_rare_term",
    "broken_character_rate",
    "premium",
)


def flagged_names(rows: Sequence[Record], baseline_rows: Sequence[Record] = ()) -> list[str]:
    """A warning sign follows each corpus of which either tokenizer loses text."""
    lossy = {row["corpus"] for row in (*rows, *baseline_rows) if is_flattered(row)}
    return [style.label(row["corpus"]) + flag(row["corpus"] in lossy) for row in rows]


def change_bars(
    rows: Sequence[Record], limit: float | None, baseline_rows: Sequence[Record] = ()
) -> go.Figure:
    rows = sorted((r for r in rows if r["change"] is not None), key=lambda row: -row["change"])
    names, changes = flagged_names(rows, baseline_rows), [row["change"] for row in rows]
    lows, highs = (
        [row["change"] if row[end] is None else row[end] for row in rows]
        for end in ("change_low", "change_high")
    )
    bars = style.bars(names, changes, style.change_colours(changes))
    bars.error_x = {"color": "#7a8494", "thickness": 1.5, "width": 3}
    bars.error_x.update(array=np.subtract(highs, changes), arrayminus=np.subtract(changes, lows))
    bars.customdata = list(zip(lows, highs, strict=True))
    interval = "%{customdata[0]:+.1%} to %{customdata[1]:+.1%}"
    bars.hovertemplate = f"%{{y}}: %{{x:+.1%}} ({interval})<extra></extra>"
    axis = change_axis([*lows, *highs, limit or 0])
    ends = [high if c >= 0 else low for c, low, high in zip(changes, lows, highs, strict=True)]
    values = go.Scatter(y=names, **value_labels(changes, ends, limit, axis["range"]))
    chart = style.bar_figure([bars, values], len(rows), axis, shapes=limit_rule("x", limit))
    # Left to itself, Plotly pads a twentieth of the rows at each end.
    return chart.update_yaxes(autorange=False, range=[len(rows) - 0.3, -0.7])


def value_labels(
    changes: Sequence[float], ends: Sequence[float], limit: float | None, shown: Sequence[float]
) -> dict[str, Any]:
    """Each change as text past its bar's end; past the limit too, where that would cross it."""
    width = LABEL_WIDTH * (shown[1] - shown[0])
    return {
        "x": [limit if limit and max(limit - width, 0) <= end < limit else end for end in ends],
        "text": [f" {numbers.percent(change)} " for change in changes],
        "textposition": ["middle right" if change >= 0 else "middle left" for change in changes],
        "mode": "text",
        "hoverinfo": "skip",
    }


def change_axis(values: Sequence[float]) -> dict[str, Any]:
    low, high = min([*values, -0.02]), max([*values, 0.02])
    room = 0.16 * (high - low)
    title = "← fewer tokens than the baseline      more tokens →"
    return style.percent_axis(title, range=[low - room, high + room], zeroline=True)


def limit_rule(axis: str, limit: float | None) -> list[dict[str, Any]]:
    return [] if limit is None else [style.rule(axis, limit, f"limit {100 * limit:+.3g}%")]


def fragmentation(
    rows: Sequence[Record], baseline_rows: Sequence[Record], column: str, colours: style.Colours
) -> go.Figure:
    metric, before = METRICS[column], {row["corpus"]: row[column] for row in baseline_rows}
    rows = sorted((row for row in rows if row[column] is not None), key=lambda row: -row[column])
    names = flagged_names(rows, baseline_rows)

    def bars(name: str, values: list[float], colour: Any) -> go.Bar:
        texts = style.numbered([metric.show(value) for value in values])
        return style.bars(
            names, values, colour, name=name, textfont_size=12, hoverinfo="skip", **texts
        )

    return style.bar_figure(
        [
            bars("Now", [row[column] for row in rows], [colours[row["corpus"]] for row in rows]),
            bars("Baseline", [before[row["corpus"]] for row in rows], style.FAINT),
        ],
        len(rows),
        {"title": metric.label, "tickformat": ".0%" if "%" in metric.style else ""},
        height=90 + 36 * max(len(rows), 3),
        shapes=[style.rule("x", 1, "parity", style.NEUTRAL)] if column == "premium" else [],
    )


def size_curves(
    sizes: Sequence[int], curves: Mapping[str, Sequence[int]], current: int, colours: style.Colours
) -> go.Figure:
    """Each corpus's tokens at each size, relative to its tokens at the current one."""
    here = list(sizes).index(current)
    lines = []
    for name, tokens in curves.items():
        line = style.line(
            name, sizes, [count / tokens[here] for count in tokens], colours[name], ""
        )
        hover = "%{x:,}: %{customdata:,} tokens (%{y:.2f}×)"
        lines.append(line.update(customdata=list(tokens), hovertemplate=hover))
    return style.figure(
        lines,
        460,
        xaxis=style.size_axis(sizes),
        yaxis={"title": "Tokens, relative to now", "ticksuffix": "×", "rangemode": "tozero"},
        shapes=[style.rule("x", current, f"now: {current:,}", style.NEUTRAL)],
        **style.side_legend(len(lines)),
    )
