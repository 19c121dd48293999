"""Figures in rows and columns, each with its bar. As HTML they scroll, and are never cut."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tokenizer_lab.views.common import style
from tokenizer_lab.views.common.direction import escape

ROOMY_COLUMNS = 4  # With more, a bar stands under its figure and not beside it.
OPENER_CSS = """
.opener summary { cursor: pointer; font-weight: 600; white-space: nowrap; }
.opener small { font-weight: 400; opacity: 0.7; }
tbody:has(.opener:not([open])) > tr:not(:first-child) { display: none !important; }
tbody:has(.opener) > tr:not(:first-child) > :first-child { padding-left: 1.5rem; }
"""
CSS = """
.grid { overflow-x: auto; print-color-adjust: exact; container-type: inline-size; }
.grid table { width: 100%; border-collapse: collapse; font-size: 0.93rem; }
.grid :is(th, td) { border: 0; padding: 1px 0.4rem; line-height: 1.4; }
.grid thead th { vertical-align: bottom; text-align: center; border-bottom: 1px solid #8c96a566; }
.grid thead small { display: block; font-weight: 400; opacity: 0.7; }
.grid tbody th { width: 1%; min-width: 5.5rem; font-weight: 400; text-align: left; }
.grid tbody th span { display: block; width: max-content; max-width: min(14rem, 26cqw);
  overflow-wrap: anywhere; }
.grid tbody tr:hover { background: #8c96a51f; }
.grid td { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.grid td.tinted { background: color-mix(in srgb, var(--ink) 30%, transparent); }
.grid td > small { display: block; opacity: 0.7; line-height: 1.1; white-space: normal; }
.grid td > div { display: flex; gap: 0.4rem; }
.grid td > div > span { min-width: calc(var(--digits) + 1ch); margin-left: auto; }
.grid .track { position: relative; flex: 1; min-width: 2.5rem; }
.grid .track i { position: absolute; inset-block: 3px; min-width: 1px; background: var(--ink); }
.grid .track .tick { inset-block: -1px; width: 2px; margin-left: -1px; background: #7a8494; }
@container (min-width: 561px) {
  .grid .crowded thead th { font-size: 0.82rem; line-height: 1.2; overflow-wrap: anywhere; }
  .grid .crowded thead small { max-height: 3lh; overflow: hidden; }
  .grid .crowded td > div { flex-direction: column-reverse; gap: 0; }
  .grid .crowded td > div > span { min-width: 0; }
  .grid .crowded td > small { overflow-wrap: anywhere; }
  .grid .crowded .track { flex: none; height: 5px; margin-bottom: 2px; }
  .grid .crowded .track i { inset-block: 0; }
}
@container (max-width: 560px) {
  .grid .wide:has(.track) thead { display: none; }
  .grid .wide:has(.track) :is(tr, th, td) { display: block; width: auto; }
  .grid .wide:has(.track) th span { max-width: none; font-weight: 600; padding-top: 0.5rem; }
  .grid .wide:has(.track) td > div::before { content: attr(data-heading); width: 38%; flex: none;
    text-align: left; overflow: hidden; text-overflow: ellipsis; font-size: 0.82rem; }
  .grid .wide thead th { font-size: 0.8rem; padding-inline: 0.15rem; }
}
"""


class Cell(NamedTuple):
    text: str = ""
    colour: str = style.NEUTRAL
    value: float | None = None  # With none, there is no bar, and the colour fills the cell.
    tick: float | None = None
    hint: str = ""
    is_bold: bool = False
    note: str = ""  # In small print, under the bar.


class RowGroup(NamedTuple):
    cells: Sequence[Cell]
    members: Sequence[str]


@dataclass(frozen=True)
class Scale:
    """The values at the two ends of a track. All bars are drawn by this, except in `bars.js`."""

    low: float
    high: float

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Scale":
        values = [0, *(end for cell in cells for end in (cell.value, cell.tick) if end is not None)]
        return cls(min(values), max(values))

    def place(self, value: float) -> float:
        return 100 * (value - self.low) / (self.high - self.low or 1)

    def mark(self, kind: str, start: float, end: float) -> str:
        """A bar from one value to another, or a line or a dot where the two are equal."""
        left, right = sorted([self.place(start), self.place(end)])
        width = f"; width: {right - left:.2f}%" if right > left else ""
        return f'<i class="{kind}" style="left: {left:.2f}%{width}"></i>'


def grid(
    headings: Sequence[str],
    rows: Mapping[str, Sequence[Cell]],
    notes: Sequence[str] = (),
    *,
    corner: str = "",
    groups: Mapping[str, RowGroup] | None = None,
) -> str:
    """An HTML table whose bars share one scale. `notes` stand under the headings.

    `groups` come first, and each opens to its members' rows.
    """
    groups = groups or {}
    cells = [cell for row in (*rows.values(), *(g.cells for g in groups.values())) for cell in row]
    scale = Scale.of(cells)
    digits = max((len(cell.text) for cell in cells), default=0)
    width = 99 // max(len(headings), 1)  # Past 100% in all, the last column's bars would shrink.
    head = "".join(
        f'<th style="width: {width}%">{escape(heading)}'
        f'<small title="{escape(note)}">{escape(note)}</small></th>'
        for heading, note in zip(headings, notes or [""] * len(headings), strict=True)
    )
    cell_html = partial(_html, scale)

    def line(title: str, row: Sequence[Cell]) -> str:
        return f"<tr><th>{title}</th>{''.join(map(cell_html, row, headings))}</tr>"

    def lines(names: Iterable[str]) -> str:
        return "".join(line(f"<span>{escape(name)}</span>", rows[name]) for name in names)

    body = ""
    grouped = {name for group in groups.values() for name in group.members}
    for label, (group_cells, members) in groups.items():
        inside = lines(name for name in rows if name in members)
        body += f"<tbody>{line(group_title(label, len(members)), group_cells)}{inside}</tbody>"
    body += f"<tbody>{lines(name for name in rows if name not in grouped)}</tbody>"
    kind = "wide" if len(headings) > 1 else ""
    if len(headings) > ROOMY_COLUMNS:
        kind += " crowded"
    return (
        f'<div class="grid"><table class="{kind}" style="--digits: {digits}ch">'
        f"<thead><tr><th><small>{escape(corner)}</small></th>{head}</tr></thead>"
        f"{body}</table></div>"
    )


def group_title(label: str, count: int) -> str:
    """The title of a group's row. The rows after it in its `tbody` show only while it is open."""
    title = f"{escape(label)} <small>{count}</small>"
    return f'<details class="opener"><summary>{title}</summary></details>'


def _html(scale: Scale, cell: Cell, heading: str) -> str:
    text = f"<b>{escape(cell.text)}</b>" if cell.is_bold else escape(cell.text)
    about = f'title="{escape(cell.hint)}" style="--ink: {cell.colour if text else "transparent"}"'
    if cell.value is None:
        return f'<td class="tinted" {about}>{text}</td>'
    marks = scale.mark("amount", 0, cell.value)
    if cell.tick is not None:
        marks += scale.mark("tick", cell.tick, cell.tick)
    note = f"<small>{escape(cell.note)}</small>" if cell.note else ""
    bar = f'<div class="track">{marks}</div><span>{text}</span>'
    return f'<td {about}><div data-heading="{escape(heading)}">{bar}</div>{note}</td>'
