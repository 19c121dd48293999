"""Charts of memory, latency and translation cost. What is assumed is dotted or hatched."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import itemgetter

import plotly.graph_objects as go

from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.latency import CACHE_SIZES
from tokenizer_lab.views import style
from tokenizer_lab.views.columns import Record

ROOM_FOR_LABEL = {"l": 8, "r": 60, "t": 28, "b": 8}


def memory_and_cost(
    sizes: Sequence[int],
    costs: Sequence[float],
    budget: Budget,
    file_bytes_per_token: float,
    now: int,
) -> tuple[go.Figure, go.Figure]:
    memory = [budget.memory_mb(size, size * file_bytes_per_token) for size in sizes]
    marks = [style.rule("x", now, f"now: {now:,}", style.NEUTRAL)]
    largest = budget.largest_size(file_bytes_per_token)
    if largest and sizes[0] < largest < sizes[-1]:
        marks.append(style.rule("x", largest, "largest fit"))
        for mark, side in zip(sorted(marks, key=itemgetter("x0")), ("right", "left"), strict=True):
            mark["label"]["xanchor"] = side
    cap = [style.rule("y", budget.max_memory_mb, "limit")] if budget.max_memory_mb else []
    estimate = style.line("Memory", sizes, memory, style.WORSE, ",.0f", dash="dot")
    for rule in cap:
        rule["label"] |= {"textposition": "start", "xanchor": "left"}
    cost = style.line("Traffic cost", sizes, costs, style.BETTER, ".3f", width=3)
    figure = partial(style.figure, height=320, xaxis=style.size_axis(sizes), margin=ROOM_FOR_LABEL)
    served = {"title": "Tokens per byte served (measured)", "rangemode": "tozero"}
    return (
        figure([estimate], yaxis={"title": "Memory, MB (estimated)"}, shapes=marks + cap),
        figure([cost], yaxis=served, shapes=marks),
    )


def translation_ratios(rows: Sequence[Record], pivots: Mapping[str, str]) -> go.Figure:
    known = sorted((row for row in rows if row["premium"]), key=lambda row: row["premium"])

    def ratio(source: Record, target: Record) -> float | None:
        same_set = pivots[source["corpus"]] == pivots[target["corpus"]]
        return target["premium"] / source["premium"] if same_set else None

    names = style.labels(row["corpus"] for row in known)
    squares = style.squares(names, names, [[ratio(s, t) for t in known] for s in known], zmid=1)
    squares.update(texttemplate="%{z:.2f}" if len(names) <= 26 else "", textfont_size=11)
    squares.hovertemplate = "%{y} → %{x}: %{z:.2f} tokens out for each one in<extra></extra>"
    xaxis = {"type": "category", "title": "Into", "showgrid": False}
    chart = style.bar_figure([squares], len(names) + 2, xaxis)
    return chart.update_yaxes(title="From", showgrid=False)


def latency_bars(rows: Sequence[Record], column: str, title: str, limit: float | None) -> go.Figure:
    rows = sorted(rows, key=lambda row: -row[column])
    bars = partial(
        style.bars, style.labels(r["corpus"] for r in rows), hovertemplate="%{x:,.1f} ms"
    )
    measured = bars([row["p95"] for row in rows], style.BETTER, name="Encoding, p95 (measured)")
    assumed = bars([row[column] - row["p95"] for row in rows], style.FAINT, name="Model (assumed)")
    assumed.update(style.numbered([f"{row[column]:,.0f}" for row in rows]))
    assumed.marker.pattern = {"shape": "/", "fgcolor": style.NEUTRAL, "size": 6}
    longest = max([limit or 0, *(row[column] for row in rows)])
    return style.bar_figure(
        [measured, assumed],
        len(rows) + 1,
        {"title": title, "range": [0, 1.15 * longest]},
        barmode="stack",
        showlegend=True,
        legend={"orientation": "h", "y": 1, "yref": "container", "traceorder": "normal"},
        margin={"l": 8, "r": 16, "t": 56, "b": 8},
        shapes=[style.rule("x", limit, "limit")] if limit else [],
    ).update_legends(yanchor="top")


def hit_rate_lines(
    rates: Mapping[str, Sequence[float]], entries: int, colours: style.Colours
) -> go.Figure:
    return style.figure(
        [style.line(name, CACHE_SIZES, rates[name], colours[name], ".0%") for name in rates],
        400,
        xaxis=style.size_axis(CACHE_SIZES, "Words in the cache"),
        yaxis={"title": "Hit rate on held-out text", "tickformat": ".0%", "range": [0, 1]},
        shapes=[style.rule("x", entries, f"now: {entries:,}", style.NEUTRAL)],
        **style.side_legend(len(rates)),
    )
