"""Charts of size and latency. What is assumed is dotted or hatched."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import plotly.graph_objects as go

from tokenizer_lab.decision.size_advice import SizeAdvice
from tokenizer_lab.views import style
from tokenizer_lab.views.columns import Record

ROW_PIXELS = 26


def size_charts(advice: SizeAdvice, limit: float | None) -> tuple[go.Figure, ...]:
    """Traffic cost, what the advice weighs, and memory, over the sizes that the text fills."""
    rows = [row for row in advice.rows if row.reached_size == row.vocab_size] or advice.rows[:1]
    sizes, now = [row.vocab_size for row in rows], advice.current.vocab_size
    marks = [style.rule("x", now, "now", style.NEUTRAL)]
    symbols = ["star" if row.recommended else "circle" for row in rows]

    def chart(
        title: str, values: list[float], shown: str, *rules: dict[str, Any], dash: str = "dot"
    ) -> go.Figure:
        line = style.line(title, sizes, values, style.BETTER, shown, dash=dash)
        line.update(mode="lines+markers", marker_symbol=symbols)
        line.marker.size = [18 if row.recommended else 7 for row in rows]
        xaxis = style.size_axis([*sizes, now]) | {"tickvals": sizes[::2]}
        xaxis["ticktext"] = [f"{size:,}" for size in sizes[::2]]
        return style.figure(
            [line], 300, xaxis=xaxis, yaxis={"title": title}, shapes=[*marks, *rules]
        )

    cheapest = min(row.training_flops for row in rows)
    over = [row.training_flops / cheapest - 1 for row in rows]
    cap = [] if limit is None else [style.rule("y", limit, "limit")]
    return (
        chart(
            "Tokens per byte served (measured)", [r.traffic_cost for r in rows], ".3f", dash="solid"
        ),
        chart("Reply, ms (estimated)", [row.reply_ms for row in rows], ",.0f")
        if advice.policy.is_on_device
        else chart("FLOPs over the least (estimated)", over, "+.1%").update_yaxes(
            tickformat="+.0%"
        ),
        chart("Memory, MB (estimated)", [row.memory_mb for row in rows], ",.0f", *cap),
    )


def latency_bars(rows: Sequence[Record], column: str, title: str, limit: float | None) -> go.Figure:
    rows = sorted(rows, key=lambda row: -row[column])
    names = style.labels(row["corpus"] for row in rows)
    bars = partial(go.Bar, y=names, orientation="h", hovertemplate="%{x:,.1f} ms")
    encoding, rest = [row["p95"] for row in rows], [row[column] - row["p95"] for row in rows]
    measured = bars(x=encoding, marker_color=style.BETTER, name="Encoding, p95 (measured)")
    assumed = bars(x=rest, marker_color=style.FAINT, name="Model (assumed)")
    totals = [f"{row[column]:,.0f}" for row in rows]
    assumed.update(text=totals, textposition="outside", cliponaxis=False, constraintext="none")
    assumed.marker.pattern = {"shape": "/", "fgcolor": style.NEUTRAL, "size": 6}
    longest = max([limit or 0, *(row[column] for row in rows)])
    return style.figure(
        [measured, assumed],
        100 + ROW_PIXELS * max(len(rows) + 1, 3),
        xaxis={"showgrid": True, "title": title, "range": [0, 1.15 * longest]},
        yaxis={"type": "category", "autorange": "reversed", "tickfont": {"size": 14}, "dtick": 1},
        barmode="stack",
        showlegend=True,
        legend={"orientation": "h", "y": 1, "yref": "container", "traceorder": "normal"},
        margin={"l": 8, "r": 44, "t": 56, "b": 8},
        shapes=[style.rule("x", limit, "limit")] if limit else [],
    ).update_legends(yanchor="top")
