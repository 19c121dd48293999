"""What all charts share."""

import html
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

# Blue against orange reads in both themes and with any colour vision.
BETTER, WORSE, NEUTRAL, LIMIT = "#3b7dd8", "#e8833a", "#98a1b0", "#d1495b"
FAINT = "rgba(140, 150, 165, 0.35)"
BETTER_TO_WORSE = ((0, "#8db6ee"), (0.5, "#f1f2f4"), (1, "#f3ae78"))
PALETTE = (
    *("#3b7dd8", "#f28e2b", "#59a14f", "#e15759", "#b07aa1", "#3fa7a3", "#c9a227", "#9c755f"),
    *("#e377a2", "#6a5acd", "#86a83a", "#17a2d8", "#c2571a", "#7f8fa6", "#a23bb5", "#2a7f62"),
)
ROW_PIXELS = 26
Colours = Mapping[str, str]


def colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(PALETTE), strict=False))


def label(text: object) -> str:
    """Plotly reads tags in text, and its templates read %{...}."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def labels(texts: Iterable[object]) -> list[str]:
    return [label(text) for text in texts]


def figure(traces: Sequence[Any], height: int, **layout: Any) -> go.Figure:
    defaults = {
        "height": height,
        "margin": {"l": 8, "r": 16, "t": 28, "b": 8},
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "font": {"size": 14},
        "dragmode": False,
    }
    return go.Figure(list(traces), defaults | layout)


def bar_figure(traces: Sequence[Any], rows: int, xaxis: dict[str, Any], **layout: Any) -> go.Figure:
    """Horizontal bars, the first on top."""
    names = {"type": "category", "autorange": "reversed", "tickfont": {"size": 14}, "dtick": 1}
    height = layout.pop("height", 100 + ROW_PIXELS * max(rows, 3))
    return figure(traces, height, yaxis=names, xaxis={"showgrid": True} | xaxis, **layout)


def rule(axis: str, at: float, text: str = "", colour: str = LIMIT) -> dict[str, Any]:
    """A dashed line across the plot at a value of the "x" or "y" axis."""
    across = "y" if axis == "x" else "x"
    ends = {
        f"{axis}0": at,
        f"{axis}1": at,
        f"{across}0": 0,
        f"{across}1": 1,
        f"{across}ref": "paper",
    }
    shown: dict[str, Any] = {
        "text": text,
        "font": {"color": colour, "size": 13},
        "textposition": "end",
    }
    shown |= {"textangle": 0, "yanchor": "bottom", "xanchor": "center" if axis == "x" else "right"}
    dashes = {"color": colour, "width": 1.5, "dash": "dash"}
    return {"type": "line", "line": dashes, "label": shown, **ends}


def line(
    name: str, x: Sequence[Any], y: Sequence[Any], colour: str, style: str, **look: Any
) -> go.Scatter:
    shown = {
        "line": {"color": colour, "width": 2} | look,
        "hovertemplate": f"%{{x:,}}: %{{y:{style}}}",
    }
    return go.Scatter(x=list(x), y=list(y), name=label(name), mode="lines", **shown)


def bars(names: Any, values: Any, colour: Any, **more: Any) -> go.Bar:
    return go.Bar(x=values, y=names, orientation="h", marker_color=colour, **more)


def numbered(texts: Sequence[str]) -> dict[str, Any]:
    """For `bars`: a text past the end of each."""
    return {"text": texts, "textposition": "outside", "cliponaxis": False, "constraintext": "none"}


def squares(x: Any, y: Any, z: Any, **more: Any) -> go.Heatmap:
    look = {"colorscale": BETTER_TO_WORSE, "showscale": False, "xgap": 3, "ygap": 3}
    look |= {"texttemplate": "%{text}", "textfont": {"color": "#1c2330", "size": 14}}
    return go.Heatmap(x=x, y=y, z=z, **look | more)


def note(text: str, x: float, y: float, colour: str, **more: Any) -> dict[str, Any]:
    """Text at a fraction `x` of the plot's width."""
    font = {"color": colour, "size": 13}
    return {"text": text, "x": x, "y": y, "xref": "paper", "showarrow": False, "font": font, **more}


def change_colours(changes: Iterable[float]) -> list[str]:
    return [WORSE if change > 0 else BETTER for change in changes]


def percent_axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": title, "tickformat": "+.0%"} | more


def side_legend(count: int) -> dict[str, Any]:
    legend = {"orientation": "v", "x": 1.01, "y": 1, "font": {"size": 12}}
    return {"showlegend": count > 1, "legend": legend}


def size_axis(sizes: Sequence[int], title: str = "Vocabulary size") -> dict[str, Any]:
    steps = (100, 500, 1000, 2000, 4000, 8000, 16_000, 32_000, 64_000, 128_000, 256_000)
    ticks = [step for step in steps if min(sizes) <= step <= max(sizes)]
    texts = [f"{tick // 1000}k" if tick >= 1000 else str(tick) for tick in ticks]
    return {"type": "log", "title": title, "tickvals": ticks, "ticktext": texts}
