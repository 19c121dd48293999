"""A verdict in words: its reasons, and the next step."""

import math
from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

from tokenizer_lab import limits
from tokenizer_lab.decision.assessment import Assessment
from tokenizer_lab.decision.budget import Budget
from tokenizer_lab.decision.gates import GATE_METRICS, MODEL_METRICS, Check, Gate, Status
from tokenizer_lab.decision.verdict import Outcome, outcome, troubled
from tokenizer_lab.errors import listing

_HOW_TO_MEASURE = {
    "change": "Fewer than three held-out passages give no interval. Add text.",
    "bits_per_byte_change": "Run the probe on this tokenizer and the baseline.",
    "downstream_score": "Import downstream scores for this candidate.",
    "downstream_gain": "Import downstream scores for this candidate and the baseline.",
}


class Verdict(NamedTuple):
    word: Outcome
    reasons: list[str]
    next_step: str


def verdict_of(found: Assessment) -> Verdict | None:
    fits = what_fits(found.policy.budget, found.file_bytes_per_token)
    return verdict(found.checks, fits, found.untrained)


def verdict(checks: list[Check], fits: str, untrained: Collection[str] = ()) -> Verdict | None:
    if not (word := outcome(checks)):
        return None
    if word is Outcome.CONTINUE:
        passed = f"All {len(checks)} checks pass." if len(checks) > 1 else "The one check passes."
        return Verdict(word, [passed], "Export this tokenizer and freeze it.")
    step = "Go back to the baseline: this costs more for your traffic and breaks other limits."
    if word is Outcome.RETUNE:
        step = _next_step(troubled(checks), fits, untrained)
    return Verdict(word, reasons(checks), step)


def reasons(checks: list[Check]) -> list[str]:
    found = []
    groups = groupby(troubled(checks), lambda c: (c.status, name_of(c), limit_of(c.gate)))
    for (status, name, limit), group in groups:
        same = list(group)
        if status is Status.NOT_MEASURED:
            corpora = listing((check.measure.corpus for check in same if check.measure.corpus), 6)
            where, metric = f" for {corpora}" if corpora else "", same[0].gate.metric
            why = _HOW_TO_MEASURE.get(metric, GATE_METRICS[metric].empty_when)
            found.append(f"{name} is not measured{where}. {why}".strip())
            continue
        verb = "breaks" if status is Status.FAIL else "is too close to call against"
        if same[0].measure.corpus:
            where = " for " + listing((f"{c.measure.corpus} ({value_of(c)})" for c in same), 6)
        else:
            where = f": it is {value_of(same[0])}"
        found.append(f"{name} {verb} its limit ({limit}){where}.")
    return found


def name_of(check: Check) -> str:
    metric = check.gate.metric
    label = "Change in tokens" if metric == "change" else GATE_METRICS[metric].label
    return f"{label} ({check.measure.task})" if check.measure.task else label


def value_of(check: Check) -> str:
    return GATE_METRICS[check.gate.metric].show(check.measure.value)


def limit_of(gate: Gate) -> str:
    bounds, show = (("at least", gate.min), ("at most", gate.max)), GATE_METRICS[gate.metric].show
    return ", ".join(f"{word} {show(bound)}" for word, bound in bounds if bound is not None)


def what_fits(budget: Budget, file_bytes_per_token: float) -> str:
    largest, limit = budget.largest_size(file_bytes_per_token), budget.max_memory_mb
    if largest is None:
        return "No memory limit is set."
    if largest >= 260:
        every = " Every size fits." if largest == limits.VOCAB_SIZE else ""
        return f"The largest vocabulary that fits {limit:,.0f} MB is {largest:,}.{every}"
    needed = math.ceil(budget.memory_mb(1000, 1000 * file_bytes_per_token))
    return (
        f"No vocabulary fits {limit:,.0f} MB: the body and the KV cache alone take "
        f"{budget.memory_mb(0, 0):,.0f} MB. A limit of {needed:,} MB would fit 1,000 tokens; or "
        "use fewer parameters, fewer bits per weight or a shorter context."
    )


def _next_step(checks: list[Check], fits: str, untrained: Collection[str]) -> str:
    first, metric = checks[0], checks[0].gate.metric
    corpora = [c.measure.corpus for c in checks if c.gate == first.gate and c.measure.corpus]
    trained = [name for name in corpora if name not in untrained]
    if first.status is Status.NOT_MEASURED:
        return "Measure what is missing, or remove that gate."
    if any(check.gate.metric == "memory_mb" for check in checks):
        return fits
    if corpora and not trained:
        return f"No share can help {listing(corpora, 3)}. Add training text, or switch it off."
    if metric in ("first_token_ms", "reply_ms"):
        return (
            f"Give {corpora[0]} a larger share, raise the vocabulary size, or use a faster model."
        )
    if metric in ("unknown_rate", "lossless"):
        return "Use byte-level BPE, which loses no text, or a larger vocabulary."
    if metric == "training_cost":
        return "Lower the traffic cost or the vocabulary size, or raise the limit."
    if first.status is Status.TOO_CLOSE:
        more = "seeds" if metric in MODEL_METRICS else "held-out text"
        return f"Leave more room under the limit, or add {more} to narrow the interval."
    if metric == "traffic_cost":
        return "Move the mix toward your traffic, or let the optimiser find the best mix."
    return f"Give more of the mix to {listing(trained, 3)}, or let the optimiser find the best mix."
