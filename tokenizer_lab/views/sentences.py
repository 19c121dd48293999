"""Results in words. These return plain text; whoever shows it escapes it."""

import math
from collections.abc import Mapping, Sequence

from tokenizer_lab.candidates import Candidate, Origin, Way
from tokenizer_lab.decision.measures import Gap
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.probe.results import Effect
from tokenizer_lab.views.columns import Record
from tokenizer_lab.views.conventions import briefly
from tokenizer_lab.views.numbers import percent, share

NOTICEABLE = 0.005
PROBE_LIMITS = (
    "A model this small shows how easy the tokens are to predict early in training. It can't "
    "tell how a large model will reason, translate or write code, and it favours small "
    "vocabularies, whose tokens it sees more often. Compare tokenizers of one size."
)


def gains_and_pays(rows: Sequence[Record]) -> tuple[list[Record], list[Record]]:
    """The rows that gain and those that pay, noticeably and clear of zero, the largest first.

    Whatever names a corpus as gaining or paying takes it from here.
    """
    clear = sorted(filter(_is_clear, rows), key=lambda row: -abs(row["change"]))
    return [row for row in clear if row["change"] < 0], [row for row in clear if row["change"] > 0]


def who_gains_and_pays(rows: Sequence[Record]) -> str:
    gains, pays = gains_and_pays(rows)
    changes = [row["change"] or 0 for row in rows]
    if not gains and not pays:
        if any(changes):
            return "No corpus differs clearly from the baseline."
        return "Every corpus takes the same tokens as in the baseline."
    if not gains:
        return f"No corpus {'clearly ' * (min(changes) < 0)}gains. {_who(pays, 'more')}"
    if len(pays) > 1:
        led = f"led by {pays[0]['corpus']} with {_amount(pays[0])} more"
        return f"{_who(gains, 'fewer')} {len(pays)} corpora pay for it, {led}."
    if pays:
        return (
            f"{_who(gains, 'fewer')} {pays[0]['corpus']} pays for it, with {_amount(pays[0])} more."
        )
    return f"{_who(gains, 'fewer')} No corpus {'clearly ' * (max(changes) > 0)}pays for it."


def highest_and_lowest(rows: Sequence[Record], baseline_rows: Sequence[Record], column: str) -> str:
    metric, before = METRICS[column], {row["corpus"]: row[column] for row in baseline_rows}
    values = {row["corpus"]: row[column] for row in rows if row[column] is not None}
    if not values:
        return f"{metric.label}: no corpus here has a value."
    highest, lowest = (pick(values, key=values.__getitem__) for pick in (max, min))
    top, bottom, was = map(metric.show, (values[highest], values[lowest], before[highest]))
    if top == bottom:
        return f"{metric.label}: {top} throughout."
    change = f" (baseline {was})" if was not in ("", top) else ""
    return f"{metric.label}: from {bottom} for {lowest} to {top} for {highest}{change}."


def flag(loses_text: bool) -> str:
    return " ⚠" if loses_text else ""


def describe_mix(shares: Mapping[str, float]) -> str:
    """{"a": 0.7, "b": 0.15, "c": 0.15} -> "70% a, the rest in equal shares"."""
    ordered = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    left_out = listing((name for name in shares if not shares[name]), 3)
    but = f" but none for {left_out}" if left_out and len(ordered) > 1 else ""
    for count in range(3):
        rest = [shares[name] for name in ordered[count:]]
        if len(rest) > 1 and math.isclose(rest[0], rest[-1], rel_tol=1e-6):
            named = listing(f"{share(shares[name])} {name}" for name in ordered[:count])
            return (f"{named}, the rest in equal shares" if count else "equal shares") + but
    return listing((f"{share(shares[name])} {name}" for name in ordered), 3) + but


def describe(candidate: Candidate, size: int) -> str:
    """What a candidate is, in a line. `size` is the size that it reached."""
    if candidate.origin and candidate.is_adapted:
        return f"{steps_taken(candidate.origin)}, {size:,} tokens"
    if not (recipe := candidate.recipe):
        return f"ready-made, {size:,} tokens"
    asked = f" of the {recipe.vocab_size:,} asked for" if (recipe.vocab_size or 0) > size else ""
    options = f" ({', '.join(briefly(recipe))})" if briefly(recipe) else ""
    untrained = candidate.engine.collection.untrained if candidate.live_recipe else []
    shares = {name: part for name, part in candidate.shares.items() if name not in untrained}
    return f"{recipe.traits.label}{options}, {size:,} tokens{asked}, {describe_mix(shares)}"


def steps_taken(origin: Origin) -> str:
    """An adapted tokenizer's base and steps, such as "GPT-2, extended and shrunk"."""
    done = {
        Way.KEEP: "as it is",
        Way.EXTEND: "extended",
        Way.SHRINK: "shrunk",
        Way.REPLACE: "replaced",
    }
    return f"{origin.name}, {listing(done[way] for way in dict.fromkeys(origin.ways))}"


def about_retraining(name: str, earlier: str | None) -> str:
    kept = f'The tokenizer that it was is now "{earlier}", with its scores and any pin.'
    return f'Retrained "{name}". {kept if earlier else "It is the same tokenizer as before."}'


def about_stand_in(algorithm: str | None) -> str:
    return f"BPE stands in until {algorithm} is trained. " if algorithm else ""


def about_trial(tried: Trial) -> str:
    cost, worst = percent(tried.traffic_change), tried.worst
    name, change = worst["corpus"], percent(worst["change"])
    is_partial = tried.traffic.gap is Gap.CORPUS_OFF
    what = "Without what is off, the cost" if is_partial else "Traffic cost"
    return f"{what} changes by {cost}, and the worst corpus, {name}, by {change}."


def about_default_size(before: int, after: int) -> str:
    return f"With these corpora, the default vocabulary size went from {before:,} to {after:,}."


def about_probe(table: Sequence[Record]) -> str:
    def having(finding: Effect | None) -> str:
        return listing((row["corpus"] for row in table if row["finding"] is finding), 4)

    parts = [f"{each} for {having(each)}" for each in (Effect.BETTER, Effect.WORSE) if having(each)]
    found = (
        f"the model is {'; '.join(parts)}." if parts else "no difference beyond the seeds' noise."
    )
    if lossy := having(None):
        unjudged = f"no finding for {lossy}, of which a tokenizer loses text."
        return f"{found} There is {unjudged}" if any(r["finding"] for r in table) else unjudged
    return found


def _is_clear(row: Record) -> bool:
    if row["change"] is None or abs(row["change"]) < NOTICEABLE:
        return False
    return row["change_low"] is None or row["change_low"] * row["change_high"] > 0


def _who(rows: Sequence[Record], direction: str) -> str:
    first, amount = rows[0]["corpus"], _amount(rows[0])
    if len(rows) == 1:
        return f"{first} needs {amount} {direction} tokens."
    verb = "gain" if direction == "fewer" else "pay"
    return f"{len(rows)} corpora {verb}, led by {first} with {amount} {direction} tokens."


def _amount(row: Record) -> str:
    size = abs(row["change"])
    return f"{size:.{1 if size < 0.0995 else 0}%}"
