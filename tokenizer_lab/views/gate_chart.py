"""Gates as intervals against their limits, in HTML for both the page and the report."""

from collections.abc import Sequence
from html import escape

from tokenizer_lab.decision.gates import Check, Gate
from tokenizer_lab.views.checks import COLOURS, SIGNS, limit_of, name_of, value_of

ROWS, MOST_ROWS = 14, 40  # For one gate: more only for those that don't pass. The table has all.
CAPTION = (
    "A dot is the measured value and its bar the 95% interval. The dashed line is the limit, and "
    "the shaded side is past it. A gate passes only when its whole bar is clear of the shade."
)
CSS = """
.gates { width: 100%; border-collapse: collapse; font-size: 0.95rem; }
.gates tbody { break-inside: avoid; }
.gates th, .gates td { border: 0; padding: 0 0.5rem; line-height: 1.55; text-align: left; }
.gates th { padding-top: 0.7rem; color: inherit; }
.gates th small { font-weight: 400; opacity: 0.7; }
.gates td.figure { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.gates td.scale { position: relative; width: 62%; padding: 0; }
.gates .scale i { position: absolute; top: 0; bottom: 0; print-color-adjust: exact; }
.gates .past { background: rgb(209 73 91 / 0.1); }
.gates .edge { border-left: 2px dashed #d1495b; margin-left: -1px; }
.gates .scale .span { top: 38%; bottom: 38%; background: var(--ink); opacity: 0.55; }
.gates .scale .dot { top: 50%; width: 10px; height: 10px; margin: -5px; border-radius: 50%;
  background: var(--ink); }
.gates b { color: var(--ink); }
"""


def gate_chart(checks: Sequence[Check]) -> str:
    """The checks as an HTML chart, grouped by gate. Give them the worst first."""
    gates: dict[Gate, list[Check]] = {}
    for check in checks:
        gates.setdefault(check.gate, []).append(check)
    return f'<table class="gates">{"".join(map(_gate, gates.values()))}</table>'


def _gate(checks: list[Check]) -> str:
    gate, alike = checks[0].gate, len({(c.status, value_of(c)) for c in checks}) == 1
    wanted = min(max(ROWS, sum(not check.passes for check in checks)), MOST_ROWS)
    shown = checks[: 1 if alike else wanted]
    ends = [end for check in shown for end in _ends(check)]
    ends += [bound for bound in (0, gate.min, gate.max) if bound is not None]
    room = 0.08 * (max(ends) - min(ends)) or 1
    low, high = min(ends) - room, max(ends) + room

    def mark(kind: str, start: float, end: float) -> str:
        left, width = (100 * part / (high - low) for part in (start - low, end - start))
        size = f"; width: {width:.2f}%" if width else ""
        return f'<i class="{kind}" style="left: {left:.2f}%{size}"></i>'

    limits = ""
    if gate.min is not None:
        limits += mark("past", low, gate.min) + mark("edge", gate.min, gate.min)
    if gate.max is not None:
        limits += mark("past", gate.max, high) + mark("edge", gate.max, gate.max)
    rows = []
    for check in shown:
        marks = ""
        if found := _ends(check):
            marks = mark("span", found[0], found[2]) + mark("dot", found[1], found[1])
        measure = check.measure
        name = ", ".join(filter(None, [measure.corpus, measure.task])) or "Overall"
        name = f"All {len(checks)}" if alike and len(checks) > 1 else name
        rows.append(
            f'<tr style="--ink: {COLOURS.get(check.status, "#7a8494")}">'
            f'<td><b title="{check.status}">{SIGNS[check.status]}</b> {escape(name)}</td>'
            f'<td class="scale">{limits}{marks}</td>'
            f'<td class="figure">{value_of(check) or check.status}</td></tr>'
        )
    rest = f"; the first {len(shown)} of {len(checks)}" if 1 < len(shown) < len(checks) else ""
    title = escape(name_of(Check(gate, checks[0].measure._replace(task=gate.task))))
    heading = f'<tr><th colspan="3">{title} <small>{limit_of(gate)}{rest}</small></th></tr>'
    return f"<tbody>{heading}{''.join(rows)}</tbody>"


def _ends(check: Check) -> tuple[float, ...]:
    """The interval's low end, the value and the high end. Empty if it is not measured."""
    value = check.measure.value
    if value is None or check.measure.gap:
        return ()
    low, high = check.measure.interval or (value, value)
    return low, value, high
