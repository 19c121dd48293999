"""What all charts share."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import plotly.graph_objects as go

from tokenizer_lab.views.common.direction import isolated

# Blue against orange reads in both themes and with any colour vision.
BETTER = "#3b7dd8"
WORSE = "#e8833a"
NEUTRAL = "#98a1b0"
LIMIT = "#d1495b"
OVERALL = "#2f9e96"
FAINT = "rgba(140, 150, 165, 0.35)"
KIND_COLOURS = {"code": "#8d6fd6", "language": "#2f9e96", "domain": "#d16ba5"}


def label(text: object) -> str:
    """Text escaped for Plotly, which reads tags in text and %{...} in templates."""
    return html.escape(isolated(text), quote=False).replace("%{", "%&#123;")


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


def rule(axis: str, at: float, text: str = "", colour: str = LIMIT) -> dict[str, Any]:
    """A dashed line across the plot at a value of the "x" or "y" axis."""
    across = "y" if axis == "x" else "x"
    ends = {f"{axis}0": at, f"{axis}1": at}
    span = {f"{across}0": 0, f"{across}1": 1, f"{across}ref": "paper"}
    shown = {"text": text, "font": {"color": colour, "size": 13}, "textposition": "end"}
    place = {"textangle": 0, "yanchor": "bottom", "xanchor": "center" if axis == "x" else "right"}
    dashes = {"color": colour, "width": 1.5, "dash": "dash"}
    return {"type": "line", "line": dashes, "label": shown | place, **ends, **span}


def line(
    name: str, x: Sequence[Any], y: Sequence[Any], colour: str, style: str, **look: Any
) -> go.Scatter:
    shown = {
        "line": {"color": colour, "width": 2} | look,
        "hovertemplate": f"%{{x:,}}: %{{y:{style}}}",
    }
    return go.Scatter(x=list(x), y=list(y), name=label(name), mode="lines", **shown)


def note(text: str, x: float, y: float, colour: str, **more: Any) -> dict[str, Any]:
    """Text at a fraction `x` of the plot's width."""
    font = {"color": colour, "size": 13}
    return {"text": text, "x": x, "y": y, "xref": "paper", "showarrow": False, "font": font, **more}


def change_colour(worse_by: float) -> str:
    return WORSE if worse_by > 0 else BETTER if worse_by < 0 else NEUTRAL


def percent_axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": title, "tickformat": "+.0%"} | more


def size_axis(sizes: Sequence[int]) -> dict[str, Any]:
    steps = (100, 500, 1000, 2000, 4000, 8000, 16_000, 32_000, 64_000, 128_000, 256_000)
    ticks = [step for step in steps if min(sizes) <= step <= max(sizes)]
    texts = [f"{tick // 1000}k" if tick >= 1000 else str(tick) for tick in ticks]
    return {"type": "log", "title": "Vocabulary size", "tickvals": ticks, "ticktext": texts}
