"""What the mixing desk shows at one position of its sliders. The browser only places it."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from statistics import mean
from typing import Any

from tokenizer_lab.analysis.examples import Example
from tokenizer_lab.analysis.exploration import Exploration
from tokenizer_lab.analysis.more_text import TIMES, Range
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.metrics.table import is_flattered, premium_gini
from tokenizer_lab.views import sentences, style
from tokenizer_lab.views.checks import MORE_TEXT
from tokenizer_lab.views.columns import Record
from tokenizer_lab.views.numbers import percent
from tokenizer_lab.views.tokens import RAISED_KEY, tokens_html

# The first four are buttons, and the others are in a menu.
MEASURES = (
    *("change", "premium", "tokens_per_word", "broken_character_rate"),
    *("tokens_per_byte", "split_word_rate", "tokens_per_rare_term"),
)
BARS_JS, BARS_CSS = (
    Path(__file__).with_name(f"bars.{e}").read_text("utf-8") for e in ("js", "css")
)
GROUPS = {"code": "All code", "domain": "All domains", "language": "All languages"}
_GINI = "How unequal the parallel languages' tokens are for the same content. 0 is equal."


def frame(found: Exploration, measure: str, limit: float | None) -> dict[str, Any]:
    rows, before = found.rows, found.baseline_rows
    recipe = sentences.describe(found.comparison.candidate, found.size)
    title, against = sentences.who_gains_and_pays(rows), found.comparison.baseline.name
    has_mix = sum(row["repetition"] is not None for row in rows) > 1
    if measure != "change":
        title = sentences.highest_and_lowest(rows, before, measure)
    elif found.size < found.comparison.candidate.size:
        title = sentences.too_little_text(found.comparison.candidate.size)
    elif has_mix and not any(row["change"] for row in rows):
        title += " Move a share."
    return {
        "title": title,
        "about": f"{recipe}. Scored on held-out text against: {against}.",
        "figures": figures(rows, before, limit) + _against_bpe(found),
        "bars": bars(rows, before, measure),
        "isPreview": found.is_preview,
    }


def with_more_text(ranges: Mapping[str, Range]) -> dict[str, Any]:
    """The ranges to draw on an exact result's bars, and a sentence on them."""
    if not ranges:
        return {}
    name = max(ranges, key=lambda name: ranges[name][1])
    low, high = map(percent, ranges[name])
    said = f"Outlines: with {TIMES} times the text, expect {low} to {high} for {name}."
    return {"ranges": outlines(ranges), "outlook": said}


def bars(rows: Sequence[Record], before: Sequence[Record], measure: str = "change") -> list[Any]:
    """The bars as `bars.js` takes them."""
    return [
        [row["corpus"], *_bar(row, old, measure)] for row, old in zip(rows, before, strict=True)
    ]


def outlines(ranges: Mapping[str, Range]) -> list[Any]:
    """The ranges with more text, as `bars.js` takes them."""
    return [
        [name, low, high, f"{MORE_TEXT}: {percent(low)} to {percent(high)}"]
        for name, (low, high) in ranges.items()
    ]


def figures(
    rows: Sequence[Record], before: Sequence[Any], limit: float | None
) -> list[tuple[str, str, str]]:
    """The desk's key figures, each as a label, a value and an explanation."""
    flag, found = sentences.flag(any(map(is_flattered, [*rows, *before]))), []
    gains, pays = sentences.gains_and_pays(rows)
    for label, side in (("Pays most", pays), ("Gains most", gains)):
        value = f"{side[0]['corpus']} {percent(side[0]['change'])}{flag}" if side else "–"
        found.append((label, value, "Among the changes whose 95% interval is clear of zero."))
    if limit is not None:
        over = f"{sum((row['change'] or 0) > limit for row in rows)} of {len(rows)}{flag}"
        found.append((f"Over the {100 * limit:.3g}% limit", over, "Set it on the Verdict page."))
    if (gini := premium_gini(rows)) is not None:  # type: ignore[arg-type]
        was = premium_gini(before) or 0
        found.append(("Inequality", f"{gini:.3f}{flag}", f"{_GINI} The baseline has {was:.3f}."))
    return found


def scale(measure: str, limit: float | None) -> dict[str, Any]:
    """Where zero lies across the bars, the dashed line, and how to read them."""
    metric = METRICS[measure]
    if measure == "change":
        dashes = "" if limit is None else f" Dashes: the {100 * limit:.3g}% limit."
        key = f"Left: fewer tokens. Right: more. Whiskers: 95% interval.{dashes}"
        return {"zero": 0.38, "rule": limit, "key": key}
    key = f"{metric.meaning} {metric.empty_when} The tick is the baseline."
    return {"zero": 0, "rule": 1 if measure == "premium" else None, "key": key}


def groups(kinds: Mapping[str, str], rows: Sequence[Record]) -> list[dict[str, Any]]:
    """The sliders by kind. The smallest kind and the top gain and loss lead, to fit one screen."""
    leaders = [side[0]["corpus"] for side in sentences.gains_and_pays(rows) if side]
    changes = {row["corpus"]: row["change"] or 0 for row in rows}
    names = sorted(kinds, key=lambda name: (name not in leaders, -abs(changes.get(name, 0))))
    members = {kind: [name for name in names if kinds[name] == kind] for kind in GROUPS}
    return [
        {"label": GROUPS[kind], "colour": style.KIND_COLOURS[kind], "members": members[kind]}
        for kind in sorted(filter(members.get, GROUPS), key=lambda kind: len(members[kind]))
    ]


def example_html(corpus: str, example: Example) -> str:
    then, now = example.counts
    change = f" ({percent(now / then - 1, 0)})" if then and now != then else ""
    sides = {
        f"Baseline: {then:,}": tokens_html(example.before, ids=False),
        f"Now: {now:,}{change}": tokens_html(example.after, example.before, ids=False),
    }
    key = RAISED_KEY if any(group.is_broken for side in example for group in side) else ""
    rows = "".join(f"<span>{label}</span>{html}" for label, html in sides.items())
    return f"<p>A held-out sentence of <b>{escape(corpus)}</b>, in tokens. {key}</p>{rows}"


def _against_bpe(found: Exploration) -> list[tuple[str, str, str]]:
    if not ((rows := found.against_bpe) and (recipe := found.comparison.candidate.recipe)):
        return []
    value = percent(mean(row["change"] or 0 for row in rows))
    why = "What the algorithm does, apart from the mix: the mean over the corpora, on this mix."
    flag = sentences.flag(any(map(is_flattered, rows)))
    return [(f"{recipe.traits.label} against BPE", value + flag, why)]


def _bar(row: Record, before: Record, measure: str) -> list[Any]:
    """Its value, its text, whether it is better or worse, and the ends of its mark."""
    value, flag = row[measure], sentences.flag(is_flattered(row) or is_flattered(before))
    if value is None:
        return [None, "–", "", None, None]
    if measure == "change":
        text, was, ends = percent(value), 0, [row["change_low"], row["change_high"]]
    else:
        text, was, ends = METRICS[measure].show(value), before[measure], [before[measure]] * 2
    tone = "" if was in (None, value) else "worse" if value > was else "better"
    return [value, text + flag, tone, *(end and round(end, 4) for end in ends)]
