"""Charts of one tokenizer against its baseline."""

from collections.abc import Sequence

import plotly.graph_objects as go

from tokenizer_lab.analysis.by_group import Groups
from tokenizer_lab.analysis.more_text import TIMES, Trend
from tokenizer_lab.limits import MB, readable_size
from tokenizer_lab.metrics.table import is_flattered
from tokenizer_lab.views.common import lines, style
from tokenizer_lab.views.common.grid import Cell, grid
from tokenizer_lab.views.common.numbers import percent
from tokenizer_lab.views.common.sentences import flag
from tokenizer_lab.views.common.table_columns import Record


def change_bars(rows: Sequence[Record], limit: float | None = None) -> str:
    """Each corpus's change as a bar, the largest first, with a tick at the limit."""
    rows = sorted((r for r in rows if r["change"] is not None), key=lambda row: -abs(row["change"]))
    cells = {
        row["corpus"]: [
            Cell(
                percent(row["change"]) + flag(is_flattered(row)),
                style.change_colour(row["change"]),
                row["change"],
                limit,
                hint=f"95%: {percent(row['change_low'])} to {percent(row['change_high'])}",
            )
        ]
        for row in rows
    }
    return grid(["Change in tokens"], cells)


def steady_bars(rows: Sequence[Record], groups: Groups, limit: float | None) -> str:
    """The changes as bars that keep their places. A group's bar is its worst member's."""
    changes = {row["corpus"]: row["change"] or 0.0 for row in rows}
    if groups:
        changes = {group: max(changes[name] for name in names) for group, names in groups.items()}
    cells = {
        name: [Cell(percent(change), style.change_colour(change), change, limit)]
        for name, change in changes.items()
    }
    return grid(["Change in tokens, at worst" if groups else "Change in tokens"], cells)


def by_amount_of_text(trend: Trend, limit: float | None) -> go.Figure:
    """Each corpus's change by amount of training text.

    The best corpus and the two worst also show their range with more text.
    """
    megabytes = [size / MB for size in trend.text_bytes]
    ranked = sorted(trend.changes, key=lambda name: trend.changes[name][-1])
    named = {n: style.change_colour(trend.changes[n][-1]) for n in (ranked[0], *ranked[-2:])}
    ticks = [*megabytes, TIMES * megabytes[-1]]
    beyond = TIMES * megabytes[-1]
    values = [change for name in ranked for change in trend.changes[name]]
    values += [end for name in named for end in trend.ranges[name]]
    low = min(*values, 0) - 0.01
    high = max(*values, limit or 0) + 0.01
    texts = [readable_size(MB * tick) for tick in ticks]
    texts[-2:] = f"{texts[-2]}: yours", f"{texts[-1]}: expected"
    figure = lines.chart(
        megabytes,
        trend.changes,
        named,
        "+.1%",
        xaxis={"title": "Training text", "type": "log", "tickvals": ticks, "ticktext": texts},
        yaxis=style.percent_axis("Change in tokens", range=[low, high]),
        shapes=[] if limit is None else [style.rule("y", limit, "limit")],
    )
    for name, colour in named.items():
        fan = [megabytes[-1], beyond, beyond], [trend.changes[name][-1], *trend.ranges[name]]
        line = style.line(name, *fan, colour, "+.1%", width=0)
        figure.add_trace(line.update(fill="toself", fillcolor=colour, opacity=0.2))
    return figure
