"""Gates as intervals against their limits, in HTML for both the page and the report."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice

from tokenizer_lab.analysis.by_group import Groups, by_member
from tokenizer_lab.decision.gates import Check, Gate, Status
from tokenizer_lab.recipe.selection import is_several
from tokenizer_lab.views.common.direction import escape
from tokenizer_lab.views.common.grid import Scale, group_title
from tokenizer_lab.views.decide.checks import COLOURS, SIGNS, limit_of, name_of, value_of

MOST_ROWS = 40  # In all. The table has every check.
CAPTION = (
    "Dot: the value. Bar: its 95% interval. To pass, the whole bar must be outside the shading. "
    "Outline: the range that we expect with more training text."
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
.gates .scale .ahead { top: 22%; bottom: 22%; border: 1px solid var(--ink); border-radius: 4px;
  box-sizing: border-box; }
.gates .scale .dot { top: 50%; width: 10px; height: 10px; margin: -5px; border-radius: 50%;
  background: var(--ink); }
.gates .opener { display: inline-block; }
.gates td small { opacity: 0.7; }
.gates td:has(.opener) { white-space: nowrap; }
.gates b { color: var(--ink); }
"""


def gate_chart(
    checks: Sequence[Check], lines: int = MOST_ROWS, groups: Groups | None = None
) -> str:
    """An HTML table of the checks by gate, about `lines` rows long. `checks` come worst first.

    With `groups`, a row is a group, which shows its worst member and opens to show every member.
    """
    gates: dict[Gate, list[Check]] = {}
    for check in checks:
        gates.setdefault(check.gate, []).append(check)
    long_gates = sum(not _are_alike(each) for each in gates.values())
    rows_per_gate = 1 + max(lines - 2 * len(gates), 0) // max(long_gates, 1)
    group_of = by_member(groups or {})
    body = "".join(_gate_html(each, rows_per_gate, group_of) for each in gates.values())
    return f'<table class="gates">{body}</table>'


def _are_alike(checks: list[Check]) -> bool:
    return len({(check.status, value_of(check)) for check in checks}) == 1


def _gate_html(checks: list[Check], most: int, group_of: Mapping[str, str]) -> str:
    gate = checks[0].gate
    alike = _are_alike(checks)
    by_group: dict[str, list[Check]] = {}
    for check in checks:
        by_group.setdefault(group_of.get(check.measure.corpus or "", ""), []).append(check)
    is_grouped = len(by_group) > 1 and not alike
    worst_groups = dict(islice(by_group.items(), most))
    shown = [*chain(*worst_groups.values())] if is_grouped else checks[: 1 if alike else most]
    ends = [end for check in shown for end in (*_ends(check), *(check.measure.more_text or ()))]
    ends += [bound for bound in (0, gate.min, gate.max) if bound is not None]
    room = 0.08 * (max(ends) - min(ends)) or 1
    low = min(ends) - room
    high = max(ends) + room
    mark = Scale(low, high).mark
    limits = ""
    if gate.min is not None:
        limits += mark("past", low, gate.min) + mark("edge", gate.min, gate.min)
    if gate.max is not None:
        limits += mark("past", gate.max, high) + mark("edge", gate.max, gate.max)

    def row(check: Check, group: str = "") -> str:
        marks = ""
        if interval := _ends(check):
            start, value, stop = interval
            marks = mark("span", start, stop) + mark("dot", value, value)
            if more_text := check.measure.more_text:
                marks += mark("ahead", *more_text)
        colour = COLOURS.get(Status.TOO_CLOSE if check.may_cross else check.status, "#7a8494")
        hint = "may cross with more text" if check.may_cross else check.status
        name = ", ".join(filter(None, [check.measure.corpus, check.measure.task])) or "Overall"
        name = f"All {len(checks)}" if alike and len(checks) > 1 else name
        title = escape(name)
        if group:
            title = f"{group_title(group, len(by_group[group]))} <small>· {title}</small>"
        return (
            f'<tr style="--ink: {colour}">'
            f'<td><b title="{hint}">{SIGNS[check.status]}</b> {title}</td>'
            f'<td class="scale">{limits}{marks}</td>'
            f'<td class="figure">{value_of(check) or check.status}</td></tr>'
        )

    about = limit_of(gate) + (f", for {gate.corpus}" if is_several(gate.corpus or "") else "")
    if is_grouped:
        some = f"the worst {most} of " if most < len(by_group) else ""
        about += f"; {some}{len(by_group)} groups, by their worst member"
    elif len(shown) < len(checks) and not alike:
        about += f"; the worst {len(shown)} of {len(checks)}"
    title = escape(name_of(Check(gate, checks[0].measure._replace(task=gate.task))))
    heading = f'<tr><th colspan="3">{title} <small>{escape(about)}</small></th></tr>'
    if not is_grouped:
        return f"<tbody>{heading}{''.join(map(row, shown))}</tbody>"
    bodies = (
        (row(members[0], group) if group and members[1:] else "") + "".join(map(row, members))
        for group, members in worst_groups.items()
    )
    return "".join(f"<tbody>{body}</tbody>" for body in (heading, *bodies))


def _ends(check: Check) -> tuple[float, ...]:
    """The interval's low end, the value and the high end. Empty if it is not measured."""
    value = check.measure.value
    if value is None or check.measure.gap:
        return ()
    low, high = check.measure.interval or (value, value)
    return low, value, high
