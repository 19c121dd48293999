"""Finds the cheapest mix within the gates, the fairest mix, and the smallest vocabulary.

BPE on a mix greedily minimises the mix-weighted tokens per byte. So traffic is the best mix
without gates, and a gate just sets a least share for its corpus. Each retrain shows how far each
corpus is from its limit; tokens fall with the logarithm of the share, which gives the next guess.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tokenizer_lab import limits, mix, progress
from tokenizer_lab.decision.gates import GATE_METRICS, Check
from tokenizer_lab.decision.policy import Policy, Trial, trials
from tokenizer_lab.decision.verdict import troubled
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError, unknown_name
from tokenizer_lab.metrics.table import premium_gini
from tokenizer_lab.recipe import Recipe

GOALS = ("cost", "fairness")
ROUNDS = 14
SLOPE = 0.14  # Measured: tokens fall by 10 to 14% when a corpus's share grows e-fold.
CAUTION = 1.5  # Aim this many half-intervals under a limit, so that other text passes too.
AIM_INSIDE = 0.001
LEAST_SHARE = 1e-4
RETREATS = (0, 0.03, 0.06, 0.1, 0.2, 0.35, 0.6, 1)  # Toward equal shares, if the answer fails.


@dataclass(frozen=True)
class Optimum:
    recipe: Recipe
    unseen: Trial  # On the half of the held-out text that the search did not use.
    retrains: int
    unmet: list[Check]  # Where no mix passes, the checks that `recipe`, the closest, does not.
    ginis: tuple[float, float] | None = None  # The baseline's and its own, if the goal is fairness.

    @property
    def found(self) -> bool:
        return not self.unmet


class SmallestSize(NamedTuple):
    size: int | None
    baseline_size: int


def optimise(engine: Engine, policy: Policy, recipe: Recipe, goal: str = "cost") -> Optimum:
    if goal not in GOALS:
        raise unknown_name("goal", goal, GOALS)
    search = _Search(engine, policy, recipe)
    return search.cheapest() if goal == "cost" else search.fairest()


def smallest_size(engine: Engine, policy: Policy, recipe: Recipe) -> SmallestSize:
    """To the next hundred, against the baseline as it is now, so sizes meet one standard."""
    fixed = replace(policy, pinned=policy.baseline(engine, recipe))
    standard = engine.size_of(policy.baseline(engine, recipe))

    def passes(hundreds: int) -> bool:
        sized = replace(recipe, vocab_size=min(100 * hundreds, limits.VOCAB_SIZE))
        engine.scores(sized)
        return trials(engine, fixed, [sized], "Trying a size")[0].passes

    low, high = recipe.smallest_size // 100, -(-engine.size_of(recipe) // 100)
    while not passes(high):
        if 100 * high >= limits.VOCAB_SIZE:
            return SmallestSize(None, standard)
        low, high = high, min(2 * high, -(-limits.VOCAB_SIZE // 100))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if passes(middle) else (middle, high)
    return SmallestSize(min(100 * high, limits.VOCAB_SIZE), standard)


class _Search:
    def __init__(self, engine: Engine, policy: Policy, recipe: Recipe) -> None:
        self.engine, self.policy = engine, policy
        self.recipe = replace(recipe, vocab_size=engine.size_of(recipe))
        self.tuning, self.unseen = (Engine(engine.collection.half(which)) for which in (0, 1))
        self.equal = {name: share for name, share in engine.shares(Recipe()).items() if share}
        self.trained: set[tuple[int, str]] = set()

    def cheapest(self) -> Optimum:
        traffic = self.policy.traffic_shares(self.engine)

        def next_shares(shares: mix.Shares, tried: Trial, steps: "_Steps") -> mix.Shares:
            excess = dict.fromkeys(shares, -math.inf)
            for check in tried.checks:
                if check.measure.corpus in excess:
                    name = check.measure.corpus
                    excess[name] = max(excess[name], _excess(check, CAUTION) + AIM_INSIDE)
            return _filled_by_traffic(steps.moved(shares, excess), traffic)

        def rank(tried: Trial) -> tuple[bool, float]:
            """A mix that passes, cheap and with room to spare; else the one that comes closest."""
            over = max([0.0, *(_excess(check, CAUTION) for check in tried.checks)])
            return not tried.passes, over + tried.passes * tried.traffic_change

        best = min(self._iterate(self.equal, next_shares), key=lambda pair: rank(pair[1]))[0]
        closest = None
        for retreat in RETREATS:
            shares = {n: (1 - retreat) * best[n] + retreat * self.equal[n] for n in best}
            confirmed = self._try(self.engine, shares, 0.9)
            closest = closest or confirmed
            if confirmed.passes:
                return self._answer(shares, [])
        assert closest
        return self._answer(best, troubled(closest.checks))

    def fairest(self) -> Optimum:
        languages = [name for name in self.engine.collection.pivots if name in self.equal]
        if len(languages) < 2:
            raise LabError(
                "Fairness compares parallel languages. Add a parallel set of two or more."
            )
        current = self.engine.shares(self.recipe)
        start = {name: current[name] for name in self.equal}
        share = sum(start[name] for name in languages) or 0.5
        start = mix.with_group_share(start | dict.fromkeys(languages, 1.0), languages, share)

        def premiums(tried: Trial) -> dict[str, float]:
            """From tokens per byte, and byte ratios over all the text, which are less noisy."""
            cost = {row["corpus"]: row["tokens_per_byte"] for row in tried.rows}
            size = {name: self._parallel_bytes(name) for name in self.engine.collection.pivots}
            tokens = {name: cost[name] * size[name] for name in size}
            return {
                name: math.log(tokens[name] / tokens[self.engine.collection.pivots[name]])
                for name in languages
            }

        def next_shares(shares: mix.Shares, tried: Trial, steps: "_Steps") -> mix.Shares:
            logs = premiums(tried)
            mean = sum(logs.values()) / len(logs)
            moved = steps.moved(shares, {name: logs.get(name, mean) - mean for name in shares})
            return mix.normalised(mix.with_group_share(moved, languages, share))

        tries = self._iterate(start, next_shares)
        best = min(tries, key=lambda pair: np.std(list(premiums(pair[1]).values())))[0]
        answer = self._answer(best, [])
        before = premium_gini(self.unseen.rows(self.policy.baseline(self.unseen, self.recipe)))
        return replace(answer, ginis=(before or 0, premium_gini(answer.unseen.rows) or 0))

    def _iterate(
        self, shares: mix.Shares, next_shares: Callable[[mix.Shares, Trial, "_Steps"], mix.Shares]
    ) -> list[tuple[mix.Shares, Trial]]:
        tries, steps = [], _Steps()
        for done in range(ROUNDS):
            tries.append((shares, self._try(self.tuning, shares, 0.85 * done / ROUNDS)))
            shares = next_shares(*tries[-1], steps)
        return tries

    def _try(self, engine: Engine, shares: mix.Shares, done: float) -> Trial:
        progress.report(done, f"Retrain {len(self.trained) + 1}")
        recipe = replace(self.recipe, mix=mix.percentages(shares))
        for subject in (recipe, self.policy.baseline(engine, recipe)):
            self.trained.add((id(engine), engine.key(subject)))
        with progress.muted():
            return trials(engine, self.policy, [recipe], "")[0]

    def _answer(self, shares: mix.Shares, unmet: list[Check]) -> Optimum:
        unseen = self._try(self.unseen, shares, 0.95)
        recipe = replace(self.recipe, mix=mix.percentages(shares))
        return Optimum(recipe, unseen, len(self.trained), unmet)

    def _parallel_bytes(self, name: str) -> int:
        survey, corpus = self.engine.collection.surveys[name], self.engine.collection.corpora[name]
        return len(survey.held_out.data) if corpus.held_out else survey.text_bytes


class _Steps:
    """Step sizes by corpus: shorter after overshooting, longer while still far off."""

    def __init__(self) -> None:
        self.last: dict[str, tuple[float, float]] = {}

    def moved(self, shares: mix.Shares, excess: Mapping[str, float]) -> mix.Shares:
        moved = {}
        for name, share in shares.items():
            gain, before = self.last.get(name, (1.0, 0.0))
            gain = max(gain * 0.6, 0.15) if before * excess[name] < 0 else min(gain * 1.15, 2.0)
            self.last[name] = gain, excess[name]
            moved[name] = max(
                share * math.exp(np.clip(gain * excess[name] / SLOPE, -1, 1)), LEAST_SHARE
            )
        return moved


def _excess(check: Check, caution: float) -> float:
    """How far past its limit a value is, as a logarithm; negative within it."""
    gate, value = check.gate, check.measure.value
    if value is None:
        return 0.0
    if gate.metric in ("unknown_rate", "lossless", "share", "repetition") and check.passes:
        return -math.inf
    if check.measure.interval:
        value += caution * (check.measure.interval[1] - value)
    is_change = gate.metric.startswith("change") or gate.metric == "traffic_cost"
    lower_is_better = GATE_METRICS[gate.metric].lower_is_better
    limit = gate.max if lower_is_better else gate.min
    if limit is None:
        return -math.inf if check.passes else 0.0
    distance = math.log(max(value + is_change, 1e-6) / max(limit + is_change, 1e-6))
    return distance if lower_is_better else -distance


def _filled_by_traffic(least: mix.Shares, traffic: Mapping[str, float]) -> mix.Shares:
    """Each corpus gets at least `least`, and what is left goes where the traffic is."""
    low, high = 0.0, 1e3
    for _ in range(50):
        scale = (low + high) / 2
        total = sum(max(share, scale * traffic[name]) for name, share in least.items())
        low, high = (low, scale) if total > 1 else (scale, high)
    return mix.normalised({name: max(share, low * traffic[name]) for name, share in least.items()})
