"""Charts of several tokenizers side by side."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.views import style
from tokenizer_lab.views.sentences import flag

MOST_LEVEL_HEADINGS = 10


def heatmap(
    table: pd.DataFrame,
    index: str,
    column: str,
    metric: Metric,
    winners: Mapping[str, Sequence[str]] | None = None,
) -> go.Figure:
    """Colour compares within a row. A flattered cell is flagged and is never coloured as good."""
    rows, names = list(table[index].unique()), list(table["tokenizer"].unique())

    def grid(values: pd.Series) -> np.ndarray:
        cells = table.assign(cell=values.astype(float))
        wide = cells.pivot(index=index, columns="tokenizer", values="cell")
        return wide.reindex(index=rows, columns=names).to_numpy()

    values = grid(table[column])
    flattered = grid(table.get("flattered", pd.Series(False, table.index))) == 1
    shade = _shades(pd.DataFrame(values), is_change=column.startswith("change"))
    shade = shade if metric.lower_is_better else -shade
    texts = [
        [
            _cell(metric, values[r, c], name in (winners or {}).get(row, ()), flattered[r, c])
            for c, name in enumerate(names)
        ]
        for r, row in enumerate(rows)
    ]
    shade = np.where(flattered, np.maximum(shade, 0), shade)
    squares = style.squares(
        style.labels(names), style.labels(rows), shade, text=texts, zmin=-1, zmax=1
    )
    loss = np.where(flattered, "Loses some of this text", "")
    squares.hovertext = np.where(np.isnan(values), metric.empty_when, loss)
    squares.hovertemplate = "%{y}, %{x}: %{text}<br>%{hovertext}<extra></extra>"
    xaxis = {"type": "category", "side": "top", "showgrid": False, "tickfont": {"size": 13}}
    if len(names) <= MOST_LEVEL_HEADINGS:
        wrapped = ["<br>".join(style.labels(textwrap.wrap(name, 14))) for name in names]
        xaxis |= {"tickvals": style.labels(names), "ticktext": wrapped, "tickangle": 0}
    chart = style.bar_figure([squares], len(rows), xaxis, height=100 + 30 * len(rows))
    return chart.update_yaxes(showgrid=False)


def premium_dots(table: pd.DataFrame, ginis: Mapping[Any, float]) -> go.Figure:
    table = table.dropna(subset="premium")
    order = table.groupby("corpus")["premium"].median().sort_values(ascending=False).index
    symbols = ("circle", "diamond", "square", "triangle-up", "cross", "x", "star")
    colours = style.colours(ginis)
    dots = [
        go.Scatter(
            x=own["premium"],
            y=style.labels(own["corpus"]),
            name=style.label(name) + f" (Gini {ginis[name]:.3f})" + flag(own["flattered"].any()),
            mode="markers",
            marker={"size": 11, "color": colours[name], "symbol": symbols[index % len(symbols)]},
            hovertemplate="%{y}: %{x:.2f}×",
        )
        for index, name in enumerate(ginis)
        if len(own := table[table["tokenizer"] == name])
    ]
    ticks = [0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 20]
    xaxis = {"title": "Tokens for the same content", "type": "log", "tickvals": ticks}
    layout = {"shapes": [style.rule("x", 1, "parity", style.NEUTRAL)], **style.side_legend(2)}
    chart = style.bar_figure(dots, len(order) + 1, xaxis | {"ticksuffix": "×"}, **layout)
    return chart.update_yaxes(categoryorder="array", categoryarray=style.labels(order))


def flagged(table: pd.DataFrame) -> pd.DataFrame:
    names = table["tokenizer"] + table["flattered"].map(flag)
    return table.assign(tokenizer=names).drop(columns="flattered")


def _shades(values: pd.DataFrame, *, is_change: bool) -> np.ndarray:
    """From -1 to 1 around no change, or the row's median. An outlier doesn't pale the rest."""
    offsets = values if is_change else values.sub(values.median(axis=1), axis=0)
    typical = offsets.abs().where(offsets != 0).median(axis=1).fillna(1)
    return np.tanh(offsets.div(2 * typical, axis=0).to_numpy())


def _cell(metric: Metric, value: float, wins: bool, flattered: bool) -> str:
    if np.isnan(value):
        return ""
    text = metric.show(value) if metric.style else "yes" if value else "no"
    return f"<b>{text} ★</b>" if wins else text + flag(flattered)
