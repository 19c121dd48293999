"""Checks -> continue, retune or roll back, with reasons and a next step."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from tokenizer_lab.decision.gates import MODEL_METRICS, Check
from tokenizer_lab.errors import listing

_ORDER = ("fail", "too close to call", "not measured", "pass")


@dataclass(frozen=True)
class Verdict:
    word: Literal["continue", "retune", "roll back"]
    reasons: list[str]
    next_step: str


def worst_first(checks: list[Check]) -> list[Check]:
    def order(check: Check) -> tuple[int, str, str, float]:
        value = check.measure.value or 0
        farthest = value if check.gate.max is None else -value
        return _ORDER.index(check.status), check.name, check.gate.limit, farthest

    return sorted(checks, key=order)


def verdict(checks: list[Check], what_fits: str, untrained: Collection[str] = ()) -> Verdict | None:
    """`untrained` are the corpora that have no training text."""
    if not checks:
        return None
    troubled = [check for check in worst_first(checks) if check.status != "pass"]
    if not troubled:
        passed = f"All {len(checks)} checks pass." if len(checks) > 1 else "The one check passes."
        return Verdict("continue", [passed], "Export this tokenizer and freeze it.")
    failed = {check.gate.metric for check in troubled if check.status == "fail"}
    if "traffic_cost" in failed and len(failed) > 1:
        step = "Go back to the baseline: this costs more for your traffic and breaks other limits."
        return Verdict("roll back", reasons(troubled), step)
    return Verdict("retune", reasons(troubled), _next_step(troubled, what_fits, untrained))


def reasons(troubled: list[Check]) -> list[str]:
    found = []
    for (status, name, limit), group in groupby(
        troubled, lambda c: (c.status, c.name, c.gate.limit)
    ):
        checks = list(group)
        if status == "not measured":
            corpora = listing((check.measure.corpus for check in checks if check.measure.corpus), 6)
            where = f" for {corpora}" if corpora else ""
            found.append(f"{name} is not measured{where}. {checks[0].measure.why_missing}".strip())
            continue
        verb = "breaks" if status == "fail" else "is too close to call against"
        if checks[0].measure.corpus:
            where = " for " + listing((f"{c.measure.corpus} ({c.shown})" for c in checks), 6)
        else:
            where = f": it is {checks[0].shown}"
        found.append(f"{name} {verb} its limit ({limit}){where}.")
    return found


def _next_step(troubled: list[Check], what_fits: str, untrained: Collection[str]) -> str:
    first, metric = troubled[0], troubled[0].gate.metric
    corpora = [c.measure.corpus for c in troubled if c.gate == first.gate and c.measure.corpus]
    trained = [name for name in corpora if name not in untrained]
    if first.status == "not measured":
        return "Measure what is missing, or remove that gate."
    if any(check.gate.metric == "memory_mb" for check in troubled):
        return what_fits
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
    if first.status == "too close to call":
        more = "seeds" if metric in MODEL_METRICS else "held-out text"
        return f"Leave more room under the limit, or add {more} to narrow the interval."
    if metric == "traffic_cost":
        return "Move the mix toward your traffic, or let the optimiser find the best mix."
    return f"Give more of the mix to {listing(trained, 3)}, or let the optimiser find the best mix."
