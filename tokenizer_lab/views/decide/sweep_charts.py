"""Charts of a sweep."""

from collections.abc import Iterable, Mapping, Sequence

import plotly.graph_objects as go

from tokenizer_lab.analysis.by_group import Groups, worst_lines
from tokenizer_lab.analysis.walk import Walk
from tokenizer_lab.decision.costs import TrafficLine
from tokenizer_lab.decision.gates import Gate
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.errors import listing, numbered
from tokenizer_lab.views.common import lines, style

SHOWN_UP_TO = 90  # Percent. Toward 100 the others lose every slot, which would dwarf the rest.
Points = Mapping[float, Trial]  # By percentage.


def curves(
    points: Points, walk: Walk, served: float | None
) -> tuple[list[float], dict[str, list[float]], list[float]]:
    """The percentages, each corpus's change at them, and the change in traffic cost.

    The curves are exact at the `points`, and interpolated between them.
    """

    def cost(point: Trial) -> float:
        if served is None:
            return point.traffic_change
        return TrafficLine.of(point, walk.group).change(served)

    figures = {
        percent: [*(row["change"] or 0.0 for row in point.rows), cost(point)]
        for percent, point in points.items()
    }
    figures |= {percent: values.tolist() for percent, values in walk.curve(figures).items()}
    percents = sorted(figures)
    names = [row["corpus"] for row in next(iter(points.values())).rows]
    *changes, costs = map(list, zip(*(figures[percent] for percent in percents), strict=True))
    return percents, dict(zip(names, changes, strict=True)), costs


def shown_range(
    percents: Sequence[float], series: lines.Series, limits: Iterable[float]
) -> tuple[float, float]:
    near = [place for place, percent in enumerate(percents) if 0 < percent <= SHOWN_UP_TO]
    changes = [*(line[place] for line in series.values() for place in near), *limits, -0.02, 0.02]
    room = 0.08 * (max(changes) - min(changes))
    return min(changes) - room, max(changes) + room


def sweep_lines(
    points: Points,
    walk: Walk,
    what: str,
    gates: Iterable[Gate],
    groups: Groups,
    largest: float | None = None,
    served: float | None = None,
) -> go.Figure:
    """A sweep's curves. The best corpus, the two worst and the traffic get a colour and a name.

    `largest` is the largest percentage that passes.
    With `groups`, a curve follows a group's worst member, since that is what meets a limit.
    `served` is a share of the traffic for the walk's corpora, in place of the saved one.
    """
    (percents, series, costs) = curves(points, walk, served)
    now = walk.now
    series = worst_lines(series, groups) if groups else series
    limits: dict[float, list[str]] = {}
    for gate in gates:
        if gate.kind.is_on_change and gate.max is not None:
            limits.setdefault(gate.max, []).append(gate.corpus or "")
    end = SHOWN_UP_TO if max(now, largest or 0) <= SHOWN_UP_TO else 100
    last = max(index for index, percent in enumerate(percents) if percent <= end)
    ranked = sorted(series, key=lambda name: series[name][last])
    shapes = [style.rule("x", now, f"now: {now:.0f}%", style.NEUTRAL)]
    shapes[0]["label"]["xanchor"] = "left" if now < 10 else "center"  # Else the axis cuts it off.
    notes = []
    for limit, corpora in limits.items():
        shapes = [style.rule("y", limit), *shapes]
        text = f"limit {100 * limit:+.3g}%"
        text += f" for {style.label(listing(corpora, 2))}" if all(corpora) else ""
        # The label stands a little in from the left, as the curves crowd the ends and the middle.
        notes.append(style.note(text, 0.08, limit, style.LIMIT, xanchor="left", yanchor="bottom"))
    if largest is not None:
        shapes.append(
            style.rule("x", largest, f"largest that passes: {largest:.3g}%", style.BETTER)
        )
        shapes[-2]["label"]["yanchor"] = "top"
    named = {name: style.change_colour(series[name][last]) for name in (ranked[0], *ranked[-2:])}
    for name in series:  # The text that is varied is always named.
        if set(groups.get(name, [name])) == set(walk.group):
            named.setdefault(name, style.change_colour(series[name][last]))
    y_title = "Change in tokens, in each group's worst member" if groups else "Change in tokens"
    overall = numbered("Overall", series)
    series[overall] = costs
    named[overall] = style.OVERALL
    figure = lines.chart(
        percents,
        series,
        named,
        "+.1%",
        at=last,
        xaxis={"title": f"Share of {style.label(what)}", "ticksuffix": "%", "range": [0, end]},
        yaxis=style.percent_axis(y_title, range=shown_range(percents, series, limits)),
        height=400,
        shapes=shapes,
        annotations=notes,
    )
    dots = {"size": [7 if percent in points else 0 for percent in percents], "opacity": 1}
    return figure.update_traces({"mode": "lines+markers", "marker": dots}, {"line_width": 3})
