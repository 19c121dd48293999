"""Charts of memory, latency and translation cost. What is assumed is dotted or hatched."""

from collections.abc import Mapping, Sequence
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
    estimate = style.line("Memory", sizes, memory, style.WORSE, ",.0f").update(line={"dash": "dot"})
    for rule in cap:
        rule["label"] |= {"textposition": "start", "xanchor": "left"}
    return (
        style.figure(
            [estimate],
            320,
            xaxis=style.size_axis(sizes),
            yaxis={"title": "Memory, MB (estimated)"},
            shapes=marks + cap,
            margin=ROOM_FOR_LABEL,
        ),
        style.figure(
            [style.line("Traffic cost", sizes, costs, style.BETTER, ".3f", 3)],
            320,
            xaxis=style.size_axis(sizes),
            yaxis={"title": "Tokens per byte served (measured)", "rangemode": "tozero"},
            shapes=marks,
            margin=ROOM_FOR_LABEL,
        ),
    )


def translation_ratios(rows: Sequence[Record], pivots: Mapping[str, str]) -> go.Figure:
    known = sorted((row for row in rows if row["premium"]), key=lambda row: row["premium"])
    ratios = [
        [
            t["premium"] / s["premium"] if pivots[s["corpus"]] == pivots[t["corpus"]] else None
            for t in known
        ]
        for s in known
    ]
    names = style.labels(row["corpus"] for row in known)
    squares = go.Heatmap(
        x=names,
        y=names,
        z=ratios,
        zmid=1,
        texttemplate="%{z:.2f}" if len(names) <= 26 else "",
        textfont={"color": "#1c2330", "size": 11},
        hovertemplate="%{y} → %{x}: %{z:.2f} tokens out for each one in<extra></extra>",
        colorscale=style.BETTER_TO_WORSE,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    chart = style.bar_figure(
        [squares], len(names) + 2, {"type": "category", "title": "Into", "showgrid": False}
    )
    return chart.update_yaxes(title="From", showgrid=False)


def latency_bars(rows: Sequence[Record], column: str, title: str, limit: float | None) -> go.Figure:
    rows = sorted(rows, key=lambda row: -row[column])
    shared = {
        "y": style.labels(row["corpus"] for row in rows),
        "orientation": "h",
        "hovertemplate": "%{x:,.1f} ms",
    }
    measured = go.Bar(
        x=[row["p95"] for row in rows],
        name="Encoding, p95 (measured)",
        marker={"color": style.BETTER},
        **shared,
    )
    assumed = go.Bar(
        x=[row[column] - row["p95"] for row in rows],
        name="Model (assumed)",
        marker={
            "color": style.FAINT,
            "pattern": {"shape": "/", "fgcolor": style.NEUTRAL, "size": 6},
        },
        text=[f"{row[column]:,.0f}" for row in rows],
        textposition="outside",
        cliponaxis=False,
        **shared,
    )
    longest = max([limit or 0, *(row[column] for row in rows)])
    return style.bar_figure(
        [measured, assumed],
        len(rows) + 1,
        {"title": title, "range": [0, 1.15 * longest]},
        barmode="stack",
        showlegend=True,
        legend={
            "orientation": "h",
            "y": 1,
            "yref": "container",
            "yanchor": "top",
            "traceorder": "normal",
        },
        margin={"l": 8, "r": 16, "t": 56, "b": 8},
        shapes=[style.rule("x", limit, "limit")] if limit else [],
    )


def hit_rate_lines(
    rates: Mapping[str, Sequence[float]], entries: int, colours: style.Colours
) -> go.Figure:
    return style.figure(
        [
            style.line(name, CACHE_SIZES, values, colours[name], ".0%")
            for name, values in rates.items()
        ],
        400,
        xaxis=style.size_axis(CACHE_SIZES, "Words in the cache"),
        yaxis={"title": "Hit rate on held-out text", "tickformat": ".0%", "range": [0, 1]},
        shapes=[style.rule("x", entries, f"now: {entries:,}", style.NEUTRAL)],
        **style.side_legend(len(rates)),
    )
