"""Finds the cheapest mix within the gates, or the fairest mix."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision.measures import Gap
from tokenizer_lab.decision.mix_search import (
    ROUNDS,
    MixSearch,
    cheapest_within_gates,
    evenest_premiums,
)
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.size_advice import size_against_baseline
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.metrics.table import premium_gini
from tokenizer_lab.recipe import Recipe, mix
from tokenizer_lab.runtime import progress

GOALS = ("cost", "fairness")


class Result(Enum):
    BETTER_MIX = auto()
    START_IS_BEST = auto()
    BASELINE_IS_BEST = auto()
    NONE_PASSES = auto()  # The answer is the mix that came closest.


@dataclass(frozen=True)
class Optimum:
    result: Result
    answer: Trial  # On all the held-out text, as the verdict sees it.
    unseen: Trial | None  # On the half that had no part in choosing it, if one had none.
    retrains: int
    ginis: tuple[float, float] | None = None  # The baseline's and its own, if the goal is fairness.
    larger_size: int | None = None  # The remedy, where none passes against a larger baseline.

    @property
    def recipe(self) -> Recipe:
        return self.answer.recipe

    @property
    def found(self) -> bool:
        return self.result is not Result.NONE_PASSES


def optimise(engine: Engine, policy: Policy, recipe: Recipe, goal: str = "cost") -> Optimum:
    if goal not in GOALS:
        raise unknown_name("goal", goal, GOALS)
    policy.traffic_shares(engine)  # Bad traffic is refused before the work, not after it.
    recipe = replace(recipe, vocab_size=engine.size_of(recipe))
    return (_cheapest if goal == "cost" else _fairest)(engine, policy, recipe)


def _cheapest(engine: Engine, policy: Policy, start: Recipe) -> Optimum:
    """One mix is chosen on half of the held-out text. The other half only accepts or rejects it.

    The half's intervals are wider than the verdict's, which leaves room for the other half to
    differ. After a rejection no text is unseen any more. The search then runs on all of it, and
    reports no unseen figure.
    """
    tuning, other_half = (Engine(engine.collection.half(which)) for which in (0, 1))
    goal = cheapest_within_gates(engine.collection.pivots)

    def tried(text: Engine, recipe: Recipe) -> Trial:
        return trial(policy, Candidate(text, recipe), searching=True)

    def best_on(text: Engine) -> Recipe:
        search = MixSearch(text, policy, goal, engine.collection.trainable)
        mixes = search.run(replace(start, mix={}))
        return min(mixes, key=lambda each: (not each.passes, search.loss(each))).recipe

    with progress.step(0, 2, "Searching"):
        chosen = best_on(tuning)
    best, unseen = tried(engine, chosen), tried(other_half, chosen)
    if not (confirmed := best.passes and _is_within_limits(unseen)):
        with progress.step(1, 2, "Searching on all the held-out text"):
            best = tried(engine, best_on(engine))

    result = Result.BETTER_MIX if best.passes else Result.NONE_PASSES
    first, equal = tried(engine, start), tried(engine, replace(start, mix={}))
    if first.passes and not (best.passes and best.traffic_change < first.traffic_change):
        best, result = first, Result.START_IS_BEST
    if _stands_as_baseline(equal) and not (best.passes and best.traffic_change < 0):
        best, result = equal, Result.BASELINE_IS_BEST
    reported = unseen if confirmed and result is Result.BETTER_MIX else None
    retrains = ROUNDS if confirmed else 2 * ROUNDS
    answer = trial(policy, best.candidate, ahead=best.passes)
    is_behind = any(check.gate.kind.is_relative and not check.measure.gap for check in best.unmet)
    size = size_against_baseline(answer) if is_behind else None
    return Optimum(result, answer, reported, retrains, larger_size=size)


def _fairest(engine: Engine, policy: Policy, start: Recipe) -> Optimum:
    collection = engine.collection
    pivots = {
        name: pivot for name, pivot in collection.pivots.items() if name in collection.trainable
    }
    if len(pivots) < 2:
        raise LabError("Fairness compares parallel languages. Add a parallel set of two or more.")
    current = engine.shares(start)
    shares = {name: current[name] for name in collection.trainable}
    together = sum(shares[name] for name in pivots) or 0.5
    shares = mix.with_group_share(shares | dict.fromkeys(pivots, 1.0), pivots, together)
    sizes = {
        name: len(survey.held_out.data) if collection.corpora[name].held_out else survey.text_bytes
        for name, survey in collection.surveys.items()
    }
    tuning, other_half = (Engine(collection.half(which)) for which in (0, 1))
    search = MixSearch(tuning, policy, evenest_premiums(sizes, pivots), list(pivots))
    recipe = min(search.run(replace(start, mix=mix.percentages(shares))), key=search.loss).recipe
    unseen = trial(policy, Candidate(other_half, recipe), searching=True)
    ginis = premium_gini(unseen.baseline.rows()) or 0, premium_gini(unseen.rows) or 0
    answer = trial(policy, Candidate(engine, recipe), ahead=True)
    result = Result.BASELINE_IS_BEST if answer.is_baseline else Result.BETTER_MIX
    return Optimum(result, answer, unseen, ROUNDS, ginis)


def _is_within_limits(tried: Trial) -> bool:
    """Whether its values pass. Intervals are ignored, as half of the text makes them wider."""
    return all(check.by_value_alone().passes for check in tried.checks)


def _stands_as_baseline(tried: Trial) -> bool:
    """Whether it is the baseline, and the gates would have nothing against it otherwise."""
    lacks_corpus = any(check.measure.gap is Gap.CORPUS_OFF for check in tried.checks)
    return tried.is_baseline and not lacks_corpus and _is_within_limits(tried)
