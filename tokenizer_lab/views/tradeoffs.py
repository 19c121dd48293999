"""Charts of a sweep."""

from collections.abc import Collection, Mapping, Sequence

import plotly.graph_objects as go

from tokenizer_lab.decision.sweep import Sweep, pareto_front
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.views import numbers, style
from tokenizer_lab.views.changes import change_axis, limit_rule, value_labels

SHOWN_UP_TO = 90  # Percent. Toward 100 the others lose every slot, which would dwarf the rest.
MOST_LABELS = 22
_SCRUBBED = ("x", "marker", "text", "textposition")


def changes_by_corpus(sweep: Sweep) -> dict[str, list[float]]:
    series: dict[str, list[float]] = {}
    for point in sweep.points.values():
        for row in point.rows:
            series.setdefault(row["corpus"], []).append(row["change"] or 0.0)
    return series


def shown_range(sweep: Sweep, limit: float | None) -> tuple[float, float]:
    near = [point for percent, point in sweep.points.items() if 0 < percent <= SHOWN_UP_TO]
    changes = [row["change"] or 0 for point in near for row in point.rows]
    changes += [limit or 0, -0.02, 0.02]
    room = 0.08 * (max(changes) - min(changes))
    return min(changes) - room, max(changes) + room


def spread_out(
    heights: Mapping[str, float], gap: float, low: float, high: float
) -> dict[str, float]:
    """Label heights near those wanted, at least `gap` apart and from `high` down."""
    placed, ceiling = {}, high
    for name in sorted(heights, key=lambda name: -heights[name]):
        placed[name] = min(heights[name], ceiling)
        ceiling = placed[name] - gap
    for name in reversed(placed):
        placed[name] = max(placed[name], low)
        low = placed[name] + gap
    return placed


def sweep_lines(
    sweep: Sweep,
    what: str,
    group: Collection[str],
    now: float,
    limit: float | None,
    colours: style.Colours,
) -> go.Figure:
    percents, series = list(sweep.points), changes_by_corpus(sweep)
    low, high = shown_range(sweep, limit)
    lines = [
        style.line(n, percents, series[n], colours[n], "+.1%", width=4 if n in group else 1.8)
        for n in series
    ]
    last = max(index for index, percent in enumerate(percents) if percent <= SHOWN_UP_TO)
    ranked = sorted(series, key=lambda name: (name not in group, -series[name][last]))[:MOST_LABELS]
    heights = spread_out({n: series[n][last] for n in ranked}, (high - low) / 26, low, high)
    names = [
        style.note(style.label(n), 1.005, heights[n], colours[n], xanchor="left") for n in ranked
    ]
    shapes = [*limit_rule("y", limit), style.rule("x", now, f"now: {now:.0f}%", style.NEUTRAL)]
    if limit is not None:  # The lines crowd its ends and its middle.
        text = shapes[0].pop("label")["text"]
        names.append(style.note(text, 0.08, limit, style.LIMIT, xanchor="left", yanchor="bottom"))
    if (largest := sweep.largest_passing) is not None:
        shapes.append(style.rule("x", largest, f"passes up to {largest:.3g}%", style.BETTER))
        if abs(largest - now) < 12:
            shapes[-2]["label"]["yanchor"] = "top"
    title = f"Share of {style.label(what)} in the training bytes"
    return style.figure(
        lines,
        500,
        xaxis={"title": title, "ticksuffix": "%", "range": [0, 100]},
        yaxis=style.percent_axis("Change in tokens", range=[low, high]),
        shapes=shapes,
        annotations=names,
        margin={"l": 8, "r": 110, "t": 28, "b": 8},
    )


def scrubber(sweep: Sweep, what: str, now: float, limit: float | None) -> go.Figure:
    """Plotly's own slider, which follows the drag: every step is computed already."""
    series, axis = changes_by_corpus(sweep), change_axis(shown_range(sweep, limit))
    names = sorted(series, key=lambda name: -series[name][len(sweep.points) * 3 // 4])
    frames = {}
    for index, percent in enumerate(sweep.points):
        if percent % sweep.step == 0:  # The slider spaces its steps evenly.
            changes = [series[name][index] for name in names]
            colours = style.change_colours(changes)
            labels = value_labels(changes, changes, limit, axis["range"])
            frames[percent] = {"x": changes, "marker": {"color": colours}}, labels
    start = min(frames, key=lambda percent: abs(percent - now))
    steps = [
        {
            "method": "restyle",
            "label": f"{percent:.3g}%",
            "args": [{key: [bars.get(key), labels.get(key)] for key in _SCRUBBED}],
        }
        for percent, (bars, labels) in frames.items()
    ]
    slider = {
        "steps": steps,
        "active": list(frames).index(start),
        "currentvalue": {"prefix": f"Share of {style.label(what)}: ", "font": {"size": 18}},
        "y": 1,
        "yanchor": "bottom",
        "pad": {"b": 28},
        "transition": {"duration": 0},
        "bgcolor": style.BETTER,
    }
    return style.bar_figure(
        [
            go.Bar(y=style.labels(names), orientation="h", hoverinfo="skip", **frames[start][0]),
            go.Scatter(y=style.labels(names), **frames[start][1]),
        ],
        len(names) + 4,
        axis,
        sliders=[slider],
        shapes=limit_rule("x", limit),
        margin={"l": 8, "r": 24, "t": 120, "b": 8},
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


def gate_map(cells: Mapping[tuple[int, int], Trial], what: str) -> go.Figure:
    percents, sizes = (sorted({cell[axis] for cell in cells}) for axis in (0, 1))
    grid = [[cells[percent, size] for percent in percents] for size in sizes]
    squares = style.squares(
        [f"{percent}%" for percent in percents],
        [f"{size:,}" for size in sizes],
        [[int(trial.passes) for trial in row] for row in grid],
        text=[[_cell(trial) for trial in row] for row in grid],
        hovertext=[[style.label(trial.worst["corpus"]) for trial in row] for row in grid],
        hovertemplate="worst: %{hovertext}<extra></extra>",
    ).update(colorscale=[[0, "#f6d3b8"], [1, "#9cc0f0"]], zmin=0, zmax=1)
    return style.figure(
        [squares],
        110 + 52 * len(sizes),
        xaxis={"title": f"Share of {style.label(what)}", "type": "category"},
        yaxis={"title": "Vocabulary size", "type": "category", "showgrid": False},
    )


def _cell(trial: Trial) -> str:
    change = numbers.percent(trial.worst["change"], 0)
    return f"✓ {change}" if trial.passes else change
