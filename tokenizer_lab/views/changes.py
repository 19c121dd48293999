"""Charts of one tokenizer against its baseline."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from tokenizer_lab.metrics.table import is_flattered
from tokenizer_lab.views import lines, style
from tokenizer_lab.views.columns import Record
from tokenizer_lab.views.grid import Cell, grid
from tokenizer_lab.views.numbers import percent
from tokenizer_lab.views.sentences import flag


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


def size_curves(
    sizes: Sequence[int], curves: Mapping[str, Sequence[int]], current: int
) -> go.Figure:
    """Each corpus's tokens at each size, relative to its tokens at the current one."""
    here = list(sizes).index(current)
    series = {name: [count / tokens[here] for count in tokens] for name, tokens in curves.items()}
    highest = max(max(values) for values in series.values())
    ranked = sorted(series, key=lambda name: series[name][-1])
    return lines.chart(
        sizes,
        series,
        {ranked[-1]: style.WORSE, ranked[0]: style.BETTER},
        ".2f",
        xaxis=style.size_axis(sizes),
        yaxis={"title": "Tokens, relative to now", "ticksuffix": "×", "range": [0, 1.05 * highest]},
        shapes=[style.rule("x", current, f"now: {current:,}", style.NEUTRAL)],
    )
