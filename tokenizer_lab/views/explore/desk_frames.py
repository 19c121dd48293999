"""What the mixing desk shows at one position of its sliders. The browser only places it."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tokenizer_lab.analysis.by_group import Groups, spread
from tokenizer_lab.analysis.examples import Example
from tokenizer_lab.analysis.exploration import Exploration
from tokenizer_lab.analysis.more_text import TIMES, Range
from tokenizer_lab.corpus.collection import FEW, Collection
from tokenizer_lab.decision.gates import Check, Status
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.metrics.table import gains_and_losses, is_flattered, premium_gini
from tokenizer_lab.metrics.table import value as value_of
from tokenizer_lab.views.common import sentences, style
from tokenizer_lab.views.common.direction import escape
from tokenizer_lab.views.common.numbers import percent
from tokenizer_lab.views.common.table_columns import Record
from tokenizer_lab.views.common.tokens import RAISED_KEY, tokens_html
from tokenizer_lab.views.decide.checks import MORE_TEXT, SIGNS, short_limit

# The first four are buttons, and the others are in a menu.
MEASURES = (
    *("change", "premium", "tokens_per_word", "broken_character_rate"),
    *("tokens_per_byte", "split_word_rate", "tokens_per_rare_term"),
)
BARS_JS, BARS_CSS = (
    Path(__file__).with_name(f"bars.{e}").read_text("utf-8") for e in ("js", "css")
)
KINDS = {"code": "All code", "domain": "All domains", "language": "All languages"}
_NO_RANGE = (
    "The range to expect with more text is not known. It takes a retrain on a quarter of the text, "
    "which is too little for this algorithm."
)
_GINI = "How unequal the languages' token counts are on translations of one text. 0 is equal."


def frame(exploration: Exploration, measure: str, checks: Sequence[Check]) -> dict[str, Any]:
    """Everything on the desk for one result. `checks` are those on the measure, worst first."""
    rows = exploration.rows
    before = exploration.baseline_rows
    shown_groups = exploration.comparison.candidate.engine.collection.shown_groups
    recipe = sentences.describe(exploration.comparison.candidate, exploration.size)
    title = sentences.who_gains_and_pays(rows)
    against = exploration.comparison.baseline.name
    has_mix = sum(row["repetition"] is not None for row in rows) > 1
    if measure != "change":
        title = sentences.highest_and_lowest(rows, before, measure)
    elif exploration.size < exploration.comparison.candidate.size:
        title = sentences.too_little_text(exploration.comparison.candidate.size)
    elif has_mix and not any(row["change"] for row in rows):
        title += " Move a share."
    return {
        "title": title,
        "about": f"{recipe}. Scored on held-out text. Baseline: {against}.",
        "figures": figures(rows, before, checks) + _against_bpe(exploration),
        "bars": bars(rows, before, measure, checks),
        "groupBars": _group_bars(exploration, measure, checks, shown_groups),
        "isPreview": exploration.is_preview,
        "sentence": _own_sentence_html(exploration),
    }


def with_more_text(ranges: Mapping[str, Range], *, is_expected: bool = False) -> dict[str, Any]:
    """The ranges to draw on an exact result's bars, and a sentence on them."""
    if not ranges:
        return {"ranges": [], "outlook": _NO_RANGE} if is_expected else {}
    name = max(ranges, key=lambda name: ranges[name][1])
    low, high = map(percent, ranges[name])
    outlook = f"Outlines: with {TIMES} times the training text, expect {low} to {high} for {name}."
    return {"ranges": outlines(ranges), "outlook": outlook}


def bars(
    rows: Sequence[Record],
    before: Sequence[Record],
    measure: str = "change",
    checks: Sequence[Check] = (),
) -> list[Any]:
    """The bars as `bars.js` takes them. Those that don't pass one of the `checks` are marked."""
    unmet = _unmet(checks)
    return [
        [row["corpus"], *_bar(row, old, measure, unmet.get(row["corpus"]))]
        for row, old in zip(rows, before, strict=True)
    ]


def outlines(ranges: Mapping[str, Range]) -> list[Any]:
    """The ranges with more text, as `bars.js` takes them."""
    return [
        [name, low, high, f"{MORE_TEXT}: {percent(low)} to {percent(high)}"]
        for name, (low, high) in ranges.items()
    ]


def figures(
    rows: Sequence[Record], before: Sequence[Any], checks: Sequence[Check]
) -> list[tuple[str, str, str]]:
    """The desk's key figures, each as a label, a value and an explanation."""
    flag = sentences.flag(any(map(is_flattered, [*rows, *before])))
    key_figures = []
    gains, pays = gains_and_losses(rows)
    for label, side in (("Pays most", pays), ("Gains most", gains)):
        value = f"{side[0]['corpus']} {percent(side[0]['change'])}{flag}" if side else "–"
        key_figures.append(
            (
                label,
                value,
                "This counts only clear changes, whose 95% interval excludes 0.",
            )
        )
    if limited := {check.measure.corpus for check in checks if check.measure.value is not None}:
        past = {check.measure.corpus for check in checks if _is_past(check)}
        limit = _one_limit(checks)
        label = f"Past the limit of {limit}" if limit else "Past their limits"
        key_figures.append(
            (label, f"{len(past)} of {len(limited)}{flag}", "Set limits on the Verdict page.")
        )
    if (gini := premium_gini(rows)) is not None:  # type: ignore[arg-type]
        was = premium_gini(before) or 0
        key_figures.append(
            ("Inequality", f"{gini:.3f}{flag}", f"{_GINI} The baseline has {was:.3f}.")
        )
    return key_figures


def scale(measure: str, checks: Sequence[Check]) -> dict[str, Any]:
    """Where zero lies across the bars, each corpus's limits, and how to read them."""
    metric = METRICS[measure]
    limits = dict[str | None, set[float]]()
    relevant = [check for check in checks if check.gate.metric == measure]
    for check in relevant:
        bounds = (bound for bound in (check.gate.min, check.gate.max) if bound is not None)
        limits.setdefault(check.measure.corpus, set()).update(bounds)
    key = f"{metric.meaning} {metric.empty_when} The tick is the baseline."
    if measure == "change":
        key = "Left: fewer tokens. Right: more. Whiskers: 95% interval."
    if relevant:
        key += (
            f" Dashes: the limit of {limit}."
            if (limit := _one_limit(relevant))
            else " Dashes: limits."
        )
    return {
        "zero": 0.38 if measure == "change" else 0,
        "parity": 1 if measure == "premium" else None,
        "limits": [[name, sorted(bounds)] for name, bounds in limits.items()],
        "key": key,
    }


def sections(
    collection: Collection,
    rows: Sequence[Record] = (),
    measure: str = "change",
    checks: Sequence[Check] = (),
) -> list[dict[str, Any]]:
    """The desk's rows, by group or else by kind. Missed limits come first, then large values."""
    unmet = list(_unmet(checks))
    sizes = {row["corpus"]: abs(row[measure] or 0) for row in rows}
    gains, pays = gains_and_losses(rows) if measure == "change" else ([], [])
    first = [*unmet, *(side[0]["corpus"] for side in (pays, gains) if side)]
    places = {name: place for place, name in reversed(list(enumerate(first)))}
    names = sorted(collection.corpora, key=lambda n: (places.get(n, len(first)), -sizes.get(n, 0)))
    members: dict[str, list[str]] = {}
    for name in names:
        label = (
            collection.group_of(name)
            if collection.shown_groups
            else KINDS[collection.known[name].kind]
        )
        members.setdefault(label, []).append(name)
    labels = list(members)
    if not collection.shown_groups:  # The smallest kind leads, so that each kind is on the screen.
        labels.sort(key=lambda label: len(members[label]))
    return [
        {
            "label": label,
            "colour": style.KIND_COLOURS[collection.known[members[label][0]].kind],
            "members": members[label],
            "isGroup": bool(collection.shown_groups),
            "isOpen": len(names) <= FEW,
        }
        for label in labels
    ]


def example_html(corpus: str, example: Example) -> str:
    return _sentence_html(f"A held-out sentence of <b>{escape(corpus)}</b>, in tokens.", example)


def _own_sentence_html(exploration: Exploration) -> str | None:
    if not exploration.own_sentence:
        return None
    where = "at the nearest share that was retrained" if exploration.is_preview else "in tokens"
    return _sentence_html(f"Your sentence, {where}.", exploration.own_sentence)


def _sentence_html(caption: str, example: Example) -> str:
    then, now = example.counts
    change = f" ({percent(now / then - 1, 0)})" if then and now != then else ""
    sides = {
        f"Baseline: {then:,}": tokens_html(example.before, ids=False),
        f"Now: {now:,}{change}": tokens_html(example.after, example.before, ids=False),
    }
    key = RAISED_KEY if any(group.is_broken for side in example for group in side) else ""
    rows = "".join(f"<span>{label}</span>{html}" for label, html in sides.items())
    return f"<p>{caption} {key}</p>{rows}"


def _against_bpe(exploration: Exploration) -> list[tuple[str, str, str]]:
    if not (
        (rows := exploration.against_bpe) and (recipe := exploration.comparison.candidate.recipe)
    ):
        return []
    value = percent(exploration.overall_against_bpe)
    why = "The effect of the algorithm alone: the overall change in tokens against BPE on this mix."
    flag = sentences.flag(any(map(is_flattered, rows)))
    return [(f"{recipe.traits.label} against BPE", value + flag, why)]


def _bar(row: Record, before: Record, measure: str, unmet: Check | None) -> list[Any]:
    """Its value, its text, its tone (better, worse or past a limit), and the ends of its mark."""
    value = row[measure]
    flag = sentences.flag(is_flattered(row) or is_flattered(before))
    if value is None:
        return [None, "–", "", None, None]
    if measure == "change":
        was = 0
        ends = [row["change_low"], row["change_high"]]
    else:
        was = before[measure]
        ends = [before[measure]] * 2
    tone = "past" if unmet and _is_past(unmet) else _tone(value, was)
    text = f"{_sign(unmet)}{_shown(measure, value)}{flag}"
    return [value, text, tone, *(end and round(end, 4) for end in ends)]


def _group_bars(
    exploration: Exploration, measure: str, checks: Sequence[Check], groups: Groups
) -> list[Any]:
    """A bar for each group's mean, with its members' range and a note on its worst member."""
    values, before = (
        {row["corpus"]: value_of(row, measure) for row in rows}
        for rows in (exploration.rows, exploration.baseline_rows)
    )
    flattered = {
        row["corpus"]
        for row in (*exploration.rows, *exploration.baseline_rows)
        if is_flattered(row)
    }
    unmet = _unmet(checks)
    result = []
    for group, members in groups.items():
        if not (group_spread := spread(values, members)):
            continue
        was = 0 if measure == "change" else (spread(before, members) or group_spread).mean
        worst = next((name for name in unmet if name in members), group_spread.worst)
        past = sum(_is_past(unmet[name]) for name in members if name in unmet)
        text = _shown(measure, group_spread.mean) + sentences.flag(
            bool(flattered.intersection(members))
        )
        figure = _sign(unmet.get(worst)) + _shown(measure, values[worst] or 0)
        note = [worst, figure, f"{past} past" if past > 1 else "", past > 0]
        if group_spread.low == group_spread.high and worst not in unmet:
            note = []
        result.append(
            [
                group,
                group_spread.mean,
                text,
                _tone(group_spread.mean, was),
                round(group_spread.low, 4),
                round(group_spread.high, 4),
                note,
            ]
        )
    return result


def _unmet(checks: Sequence[Check]) -> dict[str, Check]:
    """By corpus, its worst check that fails or is too close to call. The worst come first."""
    unmet: dict[str, Check] = {}
    for check in checks:
        if check.status in (Status.FAIL, Status.TOO_CLOSE):
            unmet.setdefault(check.measure.corpus or "", check)
    return unmet


def _is_past(check: Check) -> bool:
    return check.by_value_alone().status is Status.FAIL


def _one_limit(checks: Sequence[Check]) -> str | None:
    """The limit in words, if the checks have only one."""
    bounds = {bound for c in checks for bound in (c.gate.min, c.gate.max) if bound is not None}
    return short_limit(checks[0].gate.kind.metric, bounds.pop()) if len(bounds) == 1 else None


def _sign(unmet: Check | None) -> str:
    return f"{SIGNS[unmet.status]} " if unmet else ""


def _shown(measure: str, value: float) -> str:
    return percent(value) if measure == "change" else METRICS[measure].show(value)


def _tone(value: float, was: float | None) -> str:
    return "" if was is None or math.isclose(value, was) else "worse" if value > was else "better"
