"""Charts of a sweep."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from tokenizer_lab.analysis.exploration import Exploration
from tokenizer_lab.decision.sweep import Sweep, pareto_front
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.views import lines, numbers, style
from tokenizer_lab.views.changes import limit_rule
from tokenizer_lab.views.grid import Cell, grid

SHOWN_UP_TO = 90  # Percent. Toward 100 the others lose every slot, which would dwarf the rest.
Points = Mapping[float, Trial] | Mapping[float, Exploration]  # By percentage, in order.


def changes_by_corpus(points: Points) -> dict[str, list[float]]:
    series: dict[str, list[float]] = {}
    for point in points.values():
        for row in point.rows:
            series.setdefault(row["corpus"], []).append(row["change"] or 0.0)
    return series


def shown_range(points: Points, limit: float | None) -> tuple[float, float]:
    near = [point for percent, point in points.items() if 0 < percent <= SHOWN_UP_TO]
    changes = [row["change"] or 0 for point in near for row in point.rows]
    changes += [limit or 0, -0.02, 0.02]
    room = 0.08 * (max(changes) - min(changes))
    return min(changes) - room, max(changes) + room


def sweep_lines(
    points: Points, what: str, now: float, limit: float | None, largest: float | None = None
) -> go.Figure:
    """The corpus that gains most and the two that pay most are named. `largest` still passes."""
    percents, series = list(points), changes_by_corpus(points)
    end = SHOWN_UP_TO if max(now, largest or 0) <= SHOWN_UP_TO else 100
    last = max(index for index, percent in enumerate(percents) if percent <= end)
    ranked = sorted(series, key=lambda name: series[name][last])
    shapes = [*limit_rule("y", limit), style.rule("x", now, f"now: {now:.0f}%", style.NEUTRAL)]
    notes = []
    if limit is not None:  # The lines crowd its ends and its middle.
        text = shapes[0].pop("label")["text"]
        notes.append(style.note(text, 0.08, limit, style.LIMIT, xanchor="left", yanchor="bottom"))
    if largest is not None:
        shapes.append(style.rule("x", largest, f"passes up to {largest:.3g}%", style.BETTER))
        shapes[-2]["label"]["yanchor"] = "top"
    return lines.chart(
        percents,
        series,
        {name: style.change_colour(series[name][last]) for name in (ranked[0], *ranked[-2:])},
        "+.1%",
        at=last,
        xaxis={"title": f"Share of {style.label(what)}", "ticksuffix": "%", "range": [0, end]},
        yaxis=style.percent_axis("Change in tokens", range=shown_range(points, limit)),
        height=400,
        shapes=shapes,
        annotations=notes,
    )


def scrubber(sweep: Sweep, what: str, now: float, limit: float | None) -> go.Figure:
    """Plotly's own slider, which follows the drag: every step is computed already."""
    series, shown = changes_by_corpus(sweep.points), shown_range(sweep.points, limit)
    names = sorted(series, key=lambda name: -series[name][len(sweep.points) * 3 // 4])
    frames = {}
    for index, percent in enumerate(sweep.points):
        if percent % sweep.step == 0:  # The slider spaces its steps evenly.
            changes = [series[name][index] for name in names]
            bars = {"x": changes, "marker": {"color": list(map(style.change_colour, changes))}}
            # In the margin, where no bar can push them out of sight.
            texts = [f" {numbers.percent(change)}" for change in changes]
            frames[percent] = bars, {"x": [shown[1]] * len(names), "text": texts}
    start = min(frames, key=lambda percent: abs(percent - now))
    steps = [
        {
            "method": "restyle",
            "label": f"{percent:.3g}%",
            "args": [{key: [bars.get(key), labels.get(key)] for key in ("x", "marker", "text")}],
        }
        for percent, (bars, labels) in frames.items()
    ]
    slider = {
        "steps": steps,
        "active": list(frames).index(start),
        "currentvalue": {"prefix": f"Share of {style.label(what)}: ", "font": {"size": 16}},
        "y": 1,
        "yanchor": "bottom",
        "pad": {"b": 28},
        "transition": {"duration": 0},
        "bgcolor": style.BETTER,
    }
    as_text = {"mode": "text", "textposition": "middle right", "cliponaxis": False}
    return style.bar_figure(
        [
            go.Bar(y=style.labels(names), orientation="h", hoverinfo="skip", **frames[start][0]),
            go.Scatter(y=style.labels(names), hoverinfo="skip", **as_text, **frames[start][1]),
        ],
        len(names) + 4,
        style.percent_axis("Change in tokens", range=shown, zeroline=True),
        sliders=[slider],
        shapes=limit_rule("x", limit),
        margin={"l": 8, "r": 72, "t": 120, "b": 8},
    )


def pareto(points: Sequence[tuple[str, Trial, bool]], limit: float | None) -> go.Figure:
    """Each point is a name, a trial, and whether it is a named tokenizer, not a sweep's step."""
    places = [(trial.traffic_change, trial.worst["change"] or 0) for _, trial, _ in points]
    front = [places[index] for index in pareto_front(places)]
    named = [is_named for *_, is_named in points]
    titles: dict[tuple[float, float], list[str]] = {}  # Equal recipes share a point, and a label.
    for place, (name, _, is_named) in zip(places, points, strict=True):
        titles.setdefault(place, []).extend([style.label(name)] if is_named else [])
    dots = go.Scatter(
        x=[x for x, _ in places],
        y=[y for _, y in places],
        mode="markers+text",
        text=[" = ".join(titles.pop(place, ())) for place in places],
        textposition="top left",
        hovertext=style.labels(f"{name}; worst: {t.worst['corpus']}" for name, t, _ in points),
        hovertemplate="%{hovertext} %{y:+.1%}<br>traffic cost %{x:+.1%}<extra></extra>",
        marker={
            "color": [style.BETTER if trial.passes else style.WORSE for _, trial, _ in points],
            "size": [16 if is_named else 11 for is_named in named],
            "symbol": ["diamond" if is_named else "circle" for is_named in named],
            "opacity": 1,
        },
        unselected={"marker": {"opacity": 1}},
        cliponaxis=False,
    )
    edge = style.line("", [x for x, _ in front], [y for _, y in front], style.NEUTRAL, "")
    edge.update(mode="lines+markers", marker={"symbol": "circle-open", "size": 22})
    edge.update(hoverinfo="skip", hovertemplate=None)
    return style.figure(
        [edge, dots],
        460,
        xaxis={
            "title": "Traffic cost against the baseline",
            "tickformat": "+.1%",
            "showgrid": True,
        },
        yaxis=style.percent_axis("Change for the worst corpus"),
        shapes=limit_rule("y", limit),
        hovermode="closest",
    )


def gate_map(cells: Mapping[tuple[int, int], Trial], what: str) -> str:
    percents, sizes = (sorted({cell[axis] for cell in cells}) for axis in (0, 1))
    rows = {f"{percent}%": [_cell(cells[percent, size]) for size in sizes] for percent in percents}
    return grid([f"{size:,}" for size in sizes], rows, corner=f"{what} ↓ size →")


def _cell(trial: Trial) -> Cell:
    text = "✓ " * trial.passes + numbers.percent(trial.worst["change"], 0)
    colour = style.BETTER if trial.passes else style.WORSE
    return Cell(text, colour, hint=f"Worst: {trial.worst['corpus']}")
