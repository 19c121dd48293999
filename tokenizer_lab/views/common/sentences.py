"""Results in words. These return plain text; whoever shows it escapes it."""

import math
import statistics
from collections.abc import Mapping, Sequence

from tokenizer_lab.analysis import by_group
from tokenizer_lab.candidates import Candidate, Origin, Way
from tokenizer_lab.decision.gates import Gap
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.catalogue import METRICS
from tokenizer_lab.metrics.table import gains_and_losses, pivots_in
from tokenizer_lab.probe.results import Effect
from tokenizer_lab.views.common.numbers import is_nil, roughly, share
from tokenizer_lab.views.common.recipe_words import option_labels
from tokenizer_lab.views.common.table_columns import Record

MOST_NAMED = 2  # Corpora in one sentence. More belong in a chart.
MOST_TRAFFIC_SHARES = 4
PROBE_LIMITS = (
    "A model this small shows how easy the tokens are to predict early in training. It can't "
    "tell how a large model will reason, translate or write code, and it favours small "
    "vocabularies, whose tokens it sees more often. Compare tokenizers of one size."
)


def who_gains_and_pays(rows: Sequence[Record]) -> str:
    gains, pays = gains_and_losses(rows)
    changes = [row["change"] or 0 for row in rows]
    if not gains and not pays:
        if any(changes):
            return "No corpus differs clearly from the baseline."
        return "Every corpus takes the same tokens as in the baseline."
    if not gains:
        clearly = "clearly " if min(changes) < 0 else ""
        return f"No corpus {clearly}gains. {_about_side(pays, 'more')}"
    if len(pays) > 1:
        led = f"led by {pays[0]['corpus']} with {_amount(pays[0])} more"
        return f"{_about_side(gains, 'fewer')} {len(pays)} corpora pay for it, {led}."
    if pays:
        cost = f"{pays[0]['corpus']} pays for it, with {_amount(pays[0])} more"
        return f"{_about_side(gains, 'fewer')} {cost}."
    clearly = "clearly " if max(changes) > 0 else ""
    return f"{_about_side(gains, 'fewer')} No corpus {clearly}pays for it."


def highest_and_lowest(rows: Sequence[Record], baseline_rows: Sequence[Record], column: str) -> str:
    metric = METRICS[column]
    before = {row["corpus"]: row[column] for row in baseline_rows}
    values = {row["corpus"]: row[column] for row in rows if row[column] is not None}
    if not values:
        return f"{metric.label}: no corpus here has a value."
    highest, lowest = (pick(values, key=values.__getitem__) for pick in (max, min))
    top, bottom, was = map(metric.show, (values[highest], values[lowest], before[highest]))
    label = f"{metric.label} {against_pivots(rows)}" if column == "premium" else metric.label
    if top == bottom:
        return f"{label}: {top} throughout."
    change = f" (baseline {was})" if was not in ("", top) else ""
    return f"{label}: from {bottom} for {lowest} to {top} for {highest}{change}."


def against_pivots(rows: Sequence[Record]) -> str:
    return f"against {listing(pivots_in(rows), 3)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def flag(loses_text: bool) -> str:
    return " ⚠" if loses_text else ""


def describe_mix(shares: Mapping[str, float], groups: by_group.Groups | None = None) -> str:
    """{"a": 0.7, "b": 0.15, "c": 0.15} -> "70% a, the rest in equal shares"."""
    ordered = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    left_out = [name for name in shares if not shares[name]]

    def but_none_for(named: int) -> str:
        few = len(left_out) + named <= MOST_NAMED
        others = "others" if len(left_out) > 1 else "other"
        who = listing(left_out) if few else f"{len(left_out)} {others}"
        return f" but none for {who}" if left_out and len(ordered) > 1 else ""

    for count in range(3):
        rest = [shares[name] for name in ordered[count:]]
        if len(rest) > 1 and math.isclose(rest[0], rest[-1], rel_tol=1e-6):
            named = listing(f"{share(shares[name])} {name}" for name in ordered[:count])
            return (
                f"{named}, the rest in equal shares" if count else "equal shares"
            ) + but_none_for(count)
    totals = by_group.totals({name: shares[name] for name in ordered}, groups or {})
    by_size = sorted(totals, key=lambda name: -totals[name])
    parts = [f"{share(totals[name])} {name}" for name in by_size]
    if len(parts) > MOST_NAMED + 1:
        parts[MOST_NAMED:] = [f"{len(parts) - MOST_NAMED} smaller shares"]
    return listing(parts) + but_none_for(MOST_NAMED)


def describe(candidate: Candidate, size: int) -> str:
    """What a candidate is, in a line. `size` is the size that it reached."""
    if candidate.origin and candidate.is_adapted:
        return f"{steps_taken(candidate.origin)}, {size:,} slots"
    if not (recipe := candidate.recipe):
        return f"ready-made, {size:,} slots"
    asked = f" of the {recipe.vocab_size:,} asked for" if (recipe.vocab_size or 0) > size else ""
    options = f" ({', '.join(option_labels(recipe))})" if option_labels(recipe) else ""
    untrained = candidate.engine.collection.untrained if candidate.live_recipe else []
    shares = {name: part for name, part in candidate.shares.items() if name not in untrained}
    groups = candidate.engine.collection.shown_groups if candidate.live_recipe else {}
    return f"{recipe.traits.label}{options}, {size:,} slots{asked}, {describe_mix(shares, groups)}"


def describe_traffic(trial: Trial) -> str:
    """The traffic in a line. If only a few shares stand out, it says what each other text gets."""
    shares = trial.traffic_shares
    groups = trial.candidate.engine.collection.shown_groups
    usual = statistics.mode(round(part, 9) for part in shares.values())
    rest = [name for name in shares if round(shares[name], 9) == usual]
    whole_groups = {g: members for g, members in groups.items() if set(members).isdisjoint(rest)}
    others = by_group.totals({n: shares[n] for n in shares if n not in rest}, whole_groups)
    if not (usual and len(rest) > 1 and 0 < len(others) <= MOST_TRAFFIC_SHARES):
        return describe_mix(shares, groups)
    parts = (f"{share(others[name])} {name}" for name in sorted(others, key=lambda n: -others[n]))
    return f"{', '.join(parts)}, and {share(usual)} for each of the other {len(rest)} texts"


def steps_taken(origin: Origin) -> str:
    """An adapted tokenizer's base and steps, such as "GPT-2, extended and shrunk"."""
    participles = {
        Way.KEEP: "as it is",
        Way.EXTEND: "extended",
        Way.SHRINK: "shrunk",
        Way.REPLACE: "replaced",
    }
    return f"{origin.name}, {listing(participles[way] for way in dict.fromkeys(origin.ways))}"


def about_retraining(name: str, earlier: str | None) -> str:
    kept = f'The earlier tokenizer is now "{earlier}", and keeps its scores and any pin.'
    return f'Retrained "{name}". {kept if earlier else "It is the same tokenizer as before."}'


def more_or_fewer(change: float, *, digits: bool = False) -> str:
    """0.052 -> "5.2% more tokens". From 10% on it is rounded, unless `digits` are wanted."""
    return f"{how_many(change, digits=digits)} tokens"


def how_many(change: float, *, digits: bool = False) -> str:
    """0.052 -> "5.2% more", for where it is clear that tokens are meant."""
    if is_nil(change):
        return "as many"
    decimals = 1 if digits or abs(change) < 0.0995 else 0
    return f"{abs(change):.{decimals}%} {'more' if change > 0 else 'fewer'}"


def overall_change(trial: Trial) -> str:
    """The change over all corpora: "5.2% fewer tokens for your traffic"."""
    where = "for your traffic" if trial.policy.has_traffic else "overall"
    if trial.traffic.gap is Gap.CORPUS_OFF:
        where = "for the text that is switched on"
    return f"{more_or_fewer(trial.traffic_change, digits=True)} {where}"


def about_trial(trial: Trial) -> str:
    (_, pays) = gains_and_losses(trial.rows)
    worst = (
        f", and {pays[0]['corpus']} pays most, with {pays[0]['change']:.1%} more" if pays else ""
    )
    return f"The tokenizer needs {overall_change(trial)}{worst}."


def too_little_text(size: int, lacking: Mapping[str, int] | None = None) -> str:
    """The desk's headline. `lacking` has the bytes to add to each corpus, at equal shares."""
    sentence = f"Too little text to judge a mix at {size:,} slots."
    return f"{sentence} For equal shares, add {text_to_add(lacking)}." if lacking else sentence


def text_to_add(lacking: Mapping[str, int]) -> str:
    """ "about 2 MB of Khmer, 1 MB of Lao and 9 MB spread over 7 other corpora"."""
    names = list(lacking)
    parts = [f"{roughly(lacking[name])} of {name}" for name in names[:MOST_NAMED]]
    if rest := names[MOST_NAMED:]:
        where = f"spread over {len(rest)} other corpora" if rest[1:] else "of one more corpus"
        parts.append(f"{roughly(sum(lacking[name] for name in rest))} {where}")
    return f"about {listing(parts)}"


def about_default_size(before: int, after: int) -> str:
    return f"With these corpora, the default vocabulary size went from {before:,} to {after:,}."


def about_probe(table: Sequence[Record]) -> str:
    def having(finding: Effect | None) -> str:
        rows = sorted(table, key=lambda row: -abs(row.get("bits_per_byte_change") or 0))
        return listing((row["corpus"] for row in rows if row["finding"] is finding), MOST_NAMED)

    worse = having(Effect.WORSE)
    better = having(Effect.BETTER)
    result = "no difference beyond the seeds' noise."
    if worse or better:
        result = f"the model is {f'worse for {worse}' if worse else f'better for {better}'}."
        result += f" It is better for {better}." if worse and better else ""
    if lossy := having(None):
        unjudged = f"no finding for {lossy}, because a tokenizer loses some of that text."
        return f"{result} There is {unjudged}" if any(r["finding"] for r in table) else unjudged
    return result


def _about_side(rows: Sequence[Record], direction: str) -> str:
    first = rows[0]["corpus"]
    amount = _amount(rows[0])
    if len(rows) == 1:
        return f"{first} needs {amount} {direction} tokens."
    verb = "gain" if direction == "fewer" else "pay"
    return f"{len(rows)} corpora {verb}, led by {first} with {amount} {direction} tokens."


def _amount(row: Record) -> str:
    size = abs(row["change"])
    return f"{size:.{1 if size < 0.0995 else 0}%}"
