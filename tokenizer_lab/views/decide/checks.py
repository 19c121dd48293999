"""Gates and their checks in words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from tokenizer_lab.analysis.more_text import TIMES
from tokenizer_lab.decision.gates import (
    Check,
    Gap,
    Gate,
    Measure,
    Status,
    apart_from_cost,
    worst_first,
)
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.catalogue import Metric

SIGNS = {Status.PASS: "✓", Status.FAIL: "✗", Status.TOO_CLOSE: "≈", Status.NOT_MEASURED: "?"}
COLOURS = {Status.PASS: "#3b7dd8", Status.FAIL: "#d1495b", Status.TOO_CLOSE: "#d9772b"}
MOST_DIGITS = 9
MORE_TEXT = f"With {TIMES} times the training text"
_GAPS = {
    Gap.FEW_PASSAGES: "Fewer than three held-out passages give no interval. Add text.",
    Gap.NO_PIVOT: "The language that its parallel set is compared with was removed. Add that "
    "language again.",
    Gap.SEEN_TEXT: "The tokenizer was trained on the text that it is scored on. Retrain it with "
    "some of the text held out.",
    Gap.UNLIKE_TEXT: "A held-out file is unlike its corpus's training text. Remove that file, or "
    "give one like the training text.",
    Gap.UNKNOWN_MODEL: "The model's files don't tell its size. Give its width, its parameters and "
    "its KV cache in the budget.",
    Gap.LOST_TEXT: "A tokenizer loses some of that text. Lost text costs no bits, so its figure "
    "would look too good.",
}


def reasons(checks: Sequence[Check]) -> list[str]:
    """A sentence for each gate that does not pass, the worst first."""
    unmet = worst_first(check for check in checks if not check.passes)
    against_itself = [check for check in unmet if check.measure.gap is Gap.SAME_AS_BASELINE]
    others = (check for check in unmet if check not in against_itself)
    groups = groupby(
        others, lambda c: (c.status, name_of(c), c.gate.min, c.gate.max, c.measure.gap)
    )
    sentences = [_reason(list(group)) for _, group in groups]
    if against_itself:
        names = listing(dict.fromkeys(name_in_sentence(check) for check in against_itself))
        sentences.append(f"This tokenizer is the baseline itself, so {names} can't be measured.")
    return sentences


def warning_about(answer: Trial, what: str, *, at_any_cost: bool = False) -> str:
    """A warning on what the verdict would hold against a search's answer. Empty for none."""
    unmet = apart_from_cost(answer.unmet) if at_any_cost else answer.unmet
    due = [check for check in unmet if check.awaits_evidence]
    if failed := [check for check in unmet if check not in due]:
        return f"{what} would not pass the gates. {' '.join(reasons(failed))}"
    if names := listing(dict.fromkeys(name_in_sentence(check) for check in due)):
        return f"{what} gives a new tokenizer, so {names} has yet to be measured."
    crossing = apart_from_cost(answer.may_cross) if at_any_cost else answer.may_cross
    return (
        f"{what} could fail if you train on more text, because {may_cross(crossing[0])}."
        if crossing
        else ""
    )


def in_brief(check: Check) -> str:
    """Why one check does not pass, as a clause: "Thai needs 9.4% more tokens, over the limit…"."""
    gate = check.gate
    measure = check.measure
    name = name_in_sentence(check)
    about = f" for {measure.corpus}" if measure.corpus else ""
    if check.status is Status.NOT_MEASURED:
        return f"{name} is not measured{about}"
    is_low = gate.max is None or (gate.min is not None and (measure.value or 0) < gate.min)
    bound = (gate.min if is_low else gate.max) or 0
    against = _beyond(gate, bound, "under" if is_low else "over")
    if check.by_value_alone().passes:
        against = f"and the margin of error could put that {against}"
    elif check.status is Status.TOO_CLOSE:
        against += ", though by less than the margin of error"
    if not _is_in_tokens(gate):
        return f"{name} is {value_of(check)}{about}, {against}"
    return f"{_needs(check, 'needs', measure.value or 0)}, {against}"


def may_cross(check: Check) -> str:
    """Where a check may be with more text, as a clause."""
    low, high = check.measure.more_text or (0, 0)
    gate = check.gate
    end, limit = (high, gate.max) if gate.max is not None and high > gate.max else (low, gate.min)
    return (
        f"{_needs(check, 'may need', end)} than the baseline, {_beyond(gate, limit or 0, 'past')}"
    )


def about_crossing(checks: Sequence[Check]) -> str:
    """A sentence on the checks that may cross their limits, the worst first. Empty for none."""
    if not checks:
        return ""
    sentence = (
        "Some results pass today, but might fail if you train on more text. "
        f"{MORE_TEXT}, {may_cross(checks[0])}."
    )
    if others := dict.fromkeys(check.measure.corpus or "the traffic" for check in checks[1:]):
        sentence += f" A limit may also be crossed for {listing(others, 2)}."
    return sentence


def short_limit(metric: Metric, limit: float) -> str:
    """A limit without a plus sign or an idle decimal: "5%" for "+5.0%"."""
    is_whole = metric.is_percentage and math.isclose(100 * limit, round(100 * limit))
    return full_limit(replace(metric, style=".0%") if is_whole else metric.unsigned, limit)


def _is_in_tokens(gate: Gate) -> bool:
    return gate.kind.is_on_change or gate.kind.is_on_traffic


def _is_goal(gate: Gate, bound: float) -> bool:
    """A maximum below zero asks for a saving, so it is worded as a goal."""
    return _is_in_tokens(gate) and bound < 0 and bound == gate.max


def _beyond(gate: Gate, bound: float, side: str) -> str:
    """ "over the limit of 5%", or "short of the goal of 5% fewer"."""
    if _is_goal(gate, bound):
        return f"short of the goal of {short_limit(gate.kind.metric, -bound)} fewer"
    if _is_in_tokens(gate) and bound == gate.max == 0:
        return f"{side} a limit that allows no increase"
    return f"{side} the limit of {short_limit(gate.kind.metric, bound)}"


def _needs(check: Check, verb: str, change: float) -> str:
    metric = check.gate.kind.metric
    size = metric.unsigned.show(abs(change), _digits_apart(metric, change, _bounds(check.gate)))
    amount = f"{size} {'fewer' if change < 0 else 'more'} tokens"
    corpus = check.measure.corpus
    return f"{corpus} {verb} {amount}" if corpus else f"it {verb} {amount} overall"


def to_bring_back(corpus: str) -> str:
    """What to do about a corpus that a gate or the traffic names, but that is not there."""
    return (
        f"Bring back {corpus}, or take that text out of the gates and the traffic. Text that is "
        "switched off or was removed can't be measured."
    )


def to_measure(check: Check) -> str:
    """Why a check is not measured, or what would measure it. Empty if that is not known."""
    if check.measure.gap is Gap.CORPUS_OFF:
        return to_bring_back(check.measure.corpus or "the traffic's missing text")
    kind = check.gate.kind
    return _GAPS.get(check.measure.gap or Gap.NO_VALUE, kind.to_measure or kind.metric.empty_when)


def gate_name(gate: Gate) -> str:
    """A gate's name inside a sentence, with the corpora that it is for."""
    name = name_in_sentence(Check(gate, Measure(None, None, task=gate.task)))
    return f"{name} for {gate.corpus}" if gate.corpus else name


def beside_its_limit(check: Check) -> str:
    """A check in a few words: "English +2.3%, limit 3%"."""
    gate = check.gate
    limit = limit_of(gate)
    if gate.min is None and gate.max is not None:
        word = "goal" if _is_goal(gate, gate.max) else "limit"
        limit = f"{word} {short_limit(gate.kind.metric, gate.max)}"
    value = " ".join(filter(None, [check.measure.corpus, value_of(check) or "not measured"]))
    return f"{value}, {limit}"


def name_of(check: Check) -> str:
    label = "Change in tokens" if check.gate.kind.is_on_change else check.gate.kind.metric.label
    if check.measure.pivot:
        return f"{label} against {check.measure.pivot}"
    return f"{label} ({check.measure.task})" if check.measure.task else label


def name_in_sentence(check: Check) -> str:
    """A check's name as it stands inside a sentence."""
    name = name_of(check)
    return name[0].lower() + name[1:]


def value_of(check: Check) -> str:
    return "" if check.measure.gap else _formatted(check.gate, check.measure.value)


def interval_of(check: Check) -> str:
    ends = () if check.measure.gap else check.measure.interval or ()
    return " to ".join(_formatted(check.gate, end) for end in ends)


def range_of(check: Check) -> str:
    ends = () if check.measure.gap else check.measure.more_text or ()
    return " to ".join(_formatted(check.gate, end) for end in ends)


def limit_of(gate: Gate) -> str:
    bounds = (("at least", gate.min), ("at most", gate.max))
    metric = gate.kind.metric
    return ", ".join(
        f"{word} {short_limit(metric, bound)}" for word, bound in bounds if bound is not None
    )


def full_limit(metric: Metric, limit: float) -> str:
    """A limit with all the digits that it was given."""
    return metric.show(limit, _digits_of(metric, limit))


def distinct_from_limits(metric: Metric, value: float, limits: Sequence[float]) -> str:
    """A value with enough digits to tell it from each limit: 500.3 against 500 is not "500"."""
    return metric.show(value, _digits_apart(metric, value, limits))


def _digits_apart(metric: Metric, value: float, limits: Sequence[float]) -> int:
    fewest = max((_digits_of(metric, limit) for limit in limits), default=0)
    for digits in range(fewest, MOST_DIGITS):
        shown = metric.rounded(value, digits)
        if all(value == limit or shown != metric.rounded(limit, digits) for limit in limits):
            break
    return digits


def _formatted(gate: Gate, value: float | None) -> str:
    """The value, with enough digits to tell it from the gate's limits."""
    return "" if value is None else distinct_from_limits(gate.kind.metric, value, _bounds(gate))


def _bounds(gate: Gate) -> list[float]:
    return [bound for bound in (gate.min, gate.max) if bound is not None]


def _digits_of(metric: Metric, limit: float) -> int:
    """The digits that `limit` needs beyond the metric's usual ones."""
    full = metric.rounded(limit, MOST_DIGITS)
    enough = (d for d in range(MOST_DIGITS) if math.isclose(metric.rounded(limit, d), full))
    return next(enough, MOST_DIGITS - 1)


def _reason(same: list[Check]) -> str:
    first = same[0]
    name = name_of(first)
    if first.status is Status.NOT_MEASURED:
        corpora = listing((check.measure.corpus for check in same if check.measure.corpus), 2)
        about = f" for {corpora}" if corpora else ""
        return f"{name} is not measured{about}. {to_measure(first)}".strip()
    fails = first.status is Status.FAIL
    verb = "fails" if fails else "is too close to call"
    shown = value_of if fails else interval_of
    where = f": the figure is {shown(first)}"
    if first.gate.kind.is_on_traffic:
        where = f": the total number of tokens changes by {shown(first)}"
    if first.measure.corpus:
        where = " for " + listing((f"{check.measure.corpus} ({shown(check)})" for check in same), 2)
    return f"The gate on {name_in_sentence(first)} ({limit_of(first.gate)}) {verb}{where}."
