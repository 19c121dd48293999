"""Charts of who holds a vocabulary's slots."""

import pandas as pd
import plotly.graph_objects as go

from tokenizer_lab.views import style


def slot_bars(counts: pd.DataFrame, colours: style.Colours) -> go.Figure:
    names = style.labels(counts["name"])
    own = [colours.get(name, style.NEUTRAL) for name in counts["name"]]
    bars = style.bars(names, counts["slots"], own, hovertemplate="%{y}: %{x:,}<extra></extra>")
    before = go.Scatter(
        x=counts["baseline"],
        y=names,
        mode="markers",
        marker={"symbol": "line-ns-open", "size": 14, "color": "#7a8494", "line": {"width": 3}},
        hovertemplate="baseline: %{x:,}<extra></extra>",
    )
    ends = counts[["slots", "baseline"]].max(axis=1)
    pairs = zip(counts["slots"], counts["baseline"], strict=True)
    texts = [f"  {now:,} ({now - before:+,})".replace("-", "−") for now, before in pairs]
    values = go.Scatter(x=ends, y=names, mode="text", text=texts, hoverinfo="skip")
    values.textposition = "middle right"
    xaxis = {"title": "Slots", "range": [0, 1.35 * max([1, *ends])]}
    return style.bar_figure([bars, before, values], len(counts), xaxis)


def order_areas(shares: pd.DataFrame, colours: style.Colours, height: int) -> go.Figure:
    areas = [
        go.Scatter(
            x=shares.index,
            y=shares[name],
            name=style.label(name),
            stackgroup="slots",
            mode="none",
            fillcolor=colours.get(name, style.FAINT),
            hovertemplate="up to id %{x:,}: %{y:.0%}",
        )
        for name in shares.sum().sort_values(ascending=False).index
    ]
    return style.figure(
        areas,
        height,
        xaxis={"title": "Token id, in the order learned"},
        yaxis={"title": "Share of the slots so far", "tickformat": ".0%", "range": [0, 1]},
        **style.side_legend(len(areas)),
    )
