"""What a report shows beyond its verdict: a sweep, a sentence and the terms hit worst."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tokenizer_lab.analysis import examples, terms
from tokenizer_lab.decision import sweep
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.decision.verdict import Verdict
from tokenizer_lab.metrics.table import Row


class TradeOff(NamedTuple):
    """A sweep of the share of code, or else of the largest corpus."""

    what: str
    group: list[str]
    swept: sweep.Sweep
    now: float | None  # The candidate's own share, if the sweep is of its recipe.


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    trade_off: TradeOff | None
    example: tuple[str, examples.Example] | None  # With its corpus.
    terms: list[dict[Any, Any]]
    corpora: dict[str, dict[str, Any]]  # Each one's hashes, sizes and credit.
    recipe: dict[str, Any] | None
    digest: str

    @classmethod
    def of(cls, verdict: Verdict) -> "Evidence":
        tried = verdict.trial
        candidate, engine = tried.candidate, tried.candidate.engine
        recipe = engine.settled(live) if (live := candidate.live_recipe) else candidate.recipe
        changed = sorted(
            (row for row in tried.rows if row["change"]),
            key=lambda r: (r["corpus"] in verdict.untrained, *_pays_first(r["change"] or 0)),
        )
        return cls(
            verdict,
            None if candidate.is_adapted else _trade_off(tried),
            _example(tried, changed),
            _terms(tried, changed),
            engine.collection.facts(),
            recipe.written() if recipe else None,
            candidate.tokenizer.digest,
        )


def _pays_first(change: float) -> tuple[bool, float]:
    return change < 0, -abs(change)


def _trade_off(tried: Trial) -> TradeOff | None:
    engine, own = tried.candidate.engine, tried.candidate.live_recipe
    if not (recipe := own or tried.baseline.live_recipe) or not (groups := sweep.groups(engine)):
        return None
    shares, corpora = engine.shares(recipe), engine.collection.corpora
    codes = [what for what, group in groups.items() if corpora[group[0]].kind == "code"]
    what = codes[0] if codes else max(groups, key=lambda what: shares[groups[what][0]])
    swept = sweep.sweep(engine, tried.policy, recipe, groups[what], sweep.usual_step(recipe))
    now = sum(shares[name] for name in groups[what]) if own else None
    return TradeOff(what, groups[what], swept, now)


def _example(tried: Trial, changed: list[Row]) -> tuple[str, examples.Example] | None:
    """A sentence that takes another number of tokens, from the corpus that pays most."""
    surveys = tried.candidate.engine.collection.surveys
    for row in changed:
        held_out = surveys[row["corpus"]].held_out
        found = examples.typical_sentence(held_out, tried.comparison, row["change"] or 0)
        if len(set(found.counts)) > 1:
            return row["corpus"], found
    return None


def _terms(tried: Trial, changed: list[Row]) -> list[dict[Any, Any]]:
    found = []
    for name in (row["corpus"] for row in changed[:8]):
        if hits := terms.worst_hit(tried.comparison, name, most=3):
            found += hits.worst.assign(corpus=name).to_dict("records")
    return found[:9]
