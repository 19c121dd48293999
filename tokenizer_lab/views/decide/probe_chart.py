"""The probe's chart."""

from collections.abc import Sequence
from functools import partial

import plotly.graph_objects as go

from tokenizer_lab.probe.results import Effect
from tokenizer_lab.views.common import style
from tokenizer_lab.views.common.table_columns import Record

_FINDINGS = {Effect.BETTER: style.BETTER, Effect.WORSE: style.WORSE}


def tokens_against_bits(rows: Sequence[Record]) -> go.Figure:
    rows = [row for row in rows if row["bits_per_byte_change"] is not None]
    ends = [row[f"bits_per_byte_change_{end}"] for row in rows for end in ("low", "high")]
    x_reach = _reach([row["change"] for row in rows])
    y_reach = _reach(ends)
    margins = [row["bits_per_byte_change_high"] - row["bits_per_byte_change"] for row in rows]
    colours = [_FINDINGS.get(row["finding"], style.NEUTRAL) for row in rows]
    dots = go.Scatter(
        x=[row["change"] for row in rows],
        y=[row["bits_per_byte_change"] for row in rows],
        error_y={"array": margins, "color": style.FAINT, "width": 0},
        mode="markers+text",
        text=_uncrowded_names(rows, x_reach, y_reach),
        hovertext=style.labels(row["corpus"] for row in rows),
        textposition="middle right",
        textfont={"size": 12},
        cliponaxis=False,
        marker={"size": 12, "color": colours},
        hovertemplate="%{hovertext}: tokens %{x:+.1%}, bits %{y:+.1%}<extra></extra>",
    )
    corners = [
        style.note("packs worse, yet models better", 1, 0, style.NEUTRAL, yref="paper"),
        style.note("packs better, yet models worse", 0, 1, style.NEUTRAL, yref="paper"),
    ]
    axis = partial(style.percent_axis, zeroline=True, zerolinecolor=style.NEUTRAL)
    xaxis = axis("Change in tokens", range=[-x_reach, x_reach])
    yaxis = axis("Change in bits per byte", range=[-y_reach, y_reach])
    return style.figure([dots], 480, xaxis=xaxis, yaxis=yaxis, annotations=corners)


def _reach(values: Sequence[float]) -> float:
    return 1.25 * max([0.02, *map(abs, values)])


def _uncrowded_names(rows: Sequence[Record], x_reach: float, y_reach: float) -> list[str]:
    """A name stands right of its dot, unless another dot is there. Hovering shows them all."""
    places = {
        r["corpus"]: (r["change"] / x_reach, r["bits_per_byte_change"] / y_reach) for r in rows
    }
    return [
        ""
        if any(0 < a - x < 0.15 and abs(b - y) < 0.07 for a, b in places.values())
        else style.label(name)
        for name, (x, y) in places.items()
    ]
