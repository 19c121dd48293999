"""Finds the cheapest mix within the gates, or the fairest mix."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision.gates import Check, Gap, Gate
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.prices import Prices, excesses
from tokenizer_lab.decision.size_advice import size_against_baseline
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.metrics.table import premium_gini
from tokenizer_lab.recipe import Recipe, mix
from tokenizer_lab.runtime import progress

GOALS = ("cost", "fairness")
ROUNDS = 10
FREE_ROUNDS = 3
HOLDING_ROUNDS = 5
FAIR_ROUNDS = 9
# How far inside its limits a corpus aims.
MARGIN = 0.0025
HOLDING_MARGIN = 0.012
# A corpus this close to a limit gives up no share. Ranges are less steady than intervals.
NEAR = 0.02
HOLDING_NEAR = 0.05
HARDER = 2  # What the push on a corpus that still crosses a limit grows by, in each round.
WIDER = 1.3  # What the margin is multiplied by after a round that misses.


class Result(Enum):
    BETTER_MIX = auto()
    START_IS_BEST = auto()
    BASELINE_IS_BEST = auto()
    NONE_PASSES = auto()  # The answer is the mix that came closest.


@dataclass(frozen=True)
class Optimum:
    """The best that a search has found so far."""

    result: Result
    answer: Trial  # On every gate, as the verdict sees it.
    rounds: Sequence[Trial]  # Each round's mix, in order.
    passes_now: Trial | None = None  # A cheaper one, which may not hold with more text.
    ginis: tuple[float, float] | None = None  # The baseline's and the answer's, for fairness.
    larger_size: int | None = None  # The remedy, where none passes against a larger baseline.

    @property
    def recipe(self) -> Recipe:
        return self.answer.recipe

    @property
    def has_answer(self) -> bool:
        return self.result is not Result.NONE_PASSES

    @property
    def in_conflict(self) -> list[Check]:
        """For each gate that the answer misses, or only just keeps, its worst check."""
        worst: dict[Gate, Check] = {}
        checks = self.answer.checks
        if self.answer.is_baseline:
            checks = [check.by_value_alone() for check in checks]
        for check, amount, _ in sorted(excesses(checks), key=lambda e: -e.amount):
            if check.gate.kind.follows and (not check.passes or -NEAR / 2 < amount < 0):
                worst.setdefault(check.gate, check)
        return list(worst.values())


def optimise(
    engine: Engine,
    policy: Policy,
    recipe: Recipe,
    goal: str = "cost",
    locked: Collection[str] = (),
    *,
    hold: bool = True,
) -> Optimum:
    return deque(search(engine, policy, recipe, goal, locked, hold=hold), maxlen=1).pop()


def search(
    engine: Engine,
    policy: Policy,
    recipe: Recipe,
    goal: str = "cost",
    locked: Collection[str] = (),
    *,
    hold: bool = True,
) -> Iterator[Optimum]:
    """Yields the best so far after each round, and last the answer.

    `locked` corpora keep their shares. With `hold`, the search goes on to look for a mix that also
    keeps the limits with more text.
    """
    if goal not in GOALS:
        raise unknown_name("goal", goal, GOALS)
    policy.traffic_shares(engine)  # Bad traffic is refused before the work, not after it.
    searcher = _Search(engine, policy, replace(recipe, vocab_size=engine.size_of(recipe)), locked)
    return searcher.cheapest(hold=hold) if goal == "cost" else searcher.fairest()


class _Search:
    def __init__(
        self, engine: Engine, policy: Policy, start: Recipe, locked: Collection[str]
    ) -> None:
        self.engine = engine
        self.policy = policy
        self.start = start
        shares = engine.shares(start)
        self.shares = {name: shares[name] for name in engine.collection.trainable}
        self.locked = locked
        self.free = [name for name in self.shares if name not in locked]
        self.trials: list[Trial] = []

    def cheapest(self, *, hold: bool) -> Iterator[Optimum]:
        rounds = ROUNDS + HOLDING_ROUNDS if hold else ROUNDS
        first = self._trial(self.start)
        equal = mix.keeping_locked(self.shares, dict.fromkeys(self.shares, 1), self.locked)
        equal_trial = self._trial(self._recipe(equal))
        prices = Prices(self.shares, self.free)
        margin = MARGIN
        shares = prices.halfway(first.traffic_shares)
        for number in range(1, ROUNDS + 1):
            latest = self._round(shares, rounds)
            best = self._best_of(first, equal_trial)
            yield best
            settling = number >= FREE_ROUNDS and not latest.passes
            margin = margin * WIDER if settling else MARGIN
            near = NEAR if settling else 0
            shares = prices.cheaper(latest, excesses(latest.checks), margin, near)

        progress.report(ROUNDS / rounds, "Estimating whether the mix would pass with more text")
        with progress.muted():
            best = replace(
                best, answer=trial(self.policy, best.answer.candidate, ahead=best.has_answer)
            )
        if any(c.gate.kind.is_relative and not c.measure.gap for c in best.answer.unmet):
            best = replace(best, larger_size=size_against_baseline(best.answer))
        yield best
        if hold and best.has_answer and best.answer.may_cross:
            yield from self._holding(best, first, rounds)

    def _holding(self, now: Optimum, first: Trial, rounds: int) -> Iterator[Optimum]:
        """Searches on from a mix that passes now, for one that also passes with more text."""
        prices = Prices(self.shares, self.free)
        latest = now.answer
        for number in range(HOLDING_ROUNDS):
            now_and_ahead = [*latest.checks, *(check.with_more_text for check in latest.checks)]
            # A corpus with little text hardly responds to its share, so each round pushes harder.
            push = HOLDING_MARGIN * (HARDER**number - 1)
            limits = [
                each._replace(amount=each.amount + push) if each.amount > 0 else each
                for each in excesses(now_and_ahead)
            ]
            shares = prices.cheaper(latest, limits, HOLDING_MARGIN, HOLDING_NEAR)
            latest = self._round(shares, rounds, ahead=True)
            if latest.holds:
                break
            yield replace(now, rounds=tuple(self.trials))
        if first.passes and (first.traffic_change <= latest.traffic_change or not latest.holds):
            start = self._trial(self.start, ahead=True)
            latest = start if start.holds else latest
        if latest.holds:
            result = Result.START_IS_BEST if latest.recipe == self.start else Result.BETTER_MIX
            answer = trial(self.policy, latest.candidate, ahead=True)
            yield Optimum(result, answer, tuple(self.trials), passes_now=now.answer)

    def fairest(self) -> Iterator[Optimum]:
        languages = [name for name in self.free if name in self.engine.collection.pivots]
        if len(languages) < 2:
            raise LabError(
                "The search for fairness needs two or more parallel languages whose shares it can "
                "move. Add a parallel set, and leave its languages unlocked."
            )
        shares = self.shares
        if not any(shares[name] for name in languages):
            shares = mix.moved(shares, languages, 0.5, self.locked)
        prices = Prices(shares, languages)
        shares = prices.halfway(dict.fromkeys(languages, 1))
        for _ in range(FAIR_ROUNDS):
            shares = prices.fairer(self._round(shares, FAIR_ROUNDS))
            answer = trial(self.policy, min(self.trials, key=_gini).candidate)
            result = Result.BASELINE_IS_BEST if answer.is_baseline else Result.BETTER_MIX
            ginis = premium_gini(answer.baseline.rows()) or 0, _gini(answer)
            yield Optimum(result, answer, tuple(self.trials), ginis=ginis)

    def _best_of(self, first: Trial, equal: Trial) -> Optimum:
        """The best of the rounds so far, the mix that the search started from, and equal shares."""
        contenders = [
            each for each in (first, *self.trials, equal) if each.passes or not each.is_baseline
        ]
        best = min(contenders, key=_rank, default=equal)
        result = Result.START_IS_BEST if best is first else Result.BETTER_MIX
        saves = best.passes and best.traffic_change < 0
        is_over = len(self.trials) == ROUNDS
        if is_over and not saves and _stands_as_baseline(equal):
            best = equal
            result = Result.BASELINE_IS_BEST
        elif not best.passes:
            result = Result.NONE_PASSES
        return Optimum(result, trial(self.policy, best.candidate), tuple(self.trials))

    def _round(self, shares: mix.Shares, rounds: int, *, ahead: bool = False) -> Trial:
        progress.report(len(self.trials) / rounds, "Searching")
        self.trials.append(self._trial(self._recipe(shares), ahead=ahead))
        return self.trials[-1]

    def _trial(self, recipe: Recipe, *, ahead: bool = False) -> Trial:
        with progress.muted():
            return trial(self.policy, Candidate(self.engine, recipe), searching=True, ahead=ahead)

    def _recipe(self, shares: mix.Shares) -> Recipe:
        return replace(self.start, mix=mix.percentages(shares))


def _rank(attempt: Trial) -> tuple[bool, float, float]:
    """Trials that pass come first, by cost, and the others by how far they are past a limit."""
    past = max((each.amount for each in excesses(attempt.unmet)), default=0)
    return not attempt.passes, max(past, 0), attempt.traffic_change


def _gini(attempt: Trial) -> float:
    return premium_gini(attempt.rows) or 0


def _stands_as_baseline(attempt: Trial) -> bool:
    """Whether it is the baseline, and passes every gate when judged by its values alone."""
    lacks_corpus = any(check.measure.gap is Gap.CORPUS_OFF for check in attempt.checks)
    passes = all(check.by_value_alone().passes for check in attempt.checks)
    return attempt.is_baseline and passes and not lacks_corpus
