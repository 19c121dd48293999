"""Charts of size and latency. A line that rests on assumptions is dotted."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from tokenizer_lab.decision.size_advice import SizeAdvice
from tokenizer_lab.views.common import style
from tokenizer_lab.views.common.grid import Cell, grid
from tokenizer_lab.views.common.table_columns import Record

ROW_PIXELS = 26


def size_charts(advice: SizeAdvice, limit: float | None) -> tuple[go.Figure, ...]:
    """Charts of traffic cost, reply time or FLOPs, and memory, at sizes that the text fills."""
    rows = [row for row in advice.rows if row.reached_size == row.vocab_size] or advice.rows[:1]
    sizes = [row.vocab_size for row in rows]
    now = advice.current.vocab_size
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
    extra_flops = [row.training_flops / cheapest - 1 for row in rows]
    limit_rules = [] if limit is None else [style.rule("y", limit, "limit")]
    return (
        chart(
            "Tokens per byte served (measured)", [r.traffic_cost for r in rows], ".3f", dash="solid"
        ),
        chart("Reply, ms (estimated)", [row.reply_ms for row in rows], ",.0f")
        if advice.policy.is_on_device
        else chart("FLOPs over the least (estimated)", extra_flops, "+.1%").update_yaxes(
            tickformat="+.0%"
        ),
        chart("Memory, MB (estimated)", [row.memory_mb for row in rows], ",.0f", *limit_rules),
    )


def latency_bars(rows: Sequence[Record], column: str, title: str, limit: float | None) -> str:
    """Each corpus's wait as a bar, the longest first, with a tick at the limit."""
    cells = {}
    for row in sorted(rows, key=lambda row: -row[column]):
        wait_ms = row[column]
        colour = style.WORSE if limit and wait_ms > limit else style.NEUTRAL
        hint = f"{row['p95']:,.1f} ms of this is encoding, which is measured."
        cells[row["corpus"]] = [Cell(f"{wait_ms:,.0f}", colour, wait_ms, limit, hint)]
    return grid([title], cells, ["estimated"])
