"""Searches the mixes: many forecasts choose the next mix, and a real retrain then tries it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.decision.forecast import REACH, STEP, Forecast
from tokenizer_lab.decision.gate_table import Follows, Question
from tokenizer_lab.decision.gates import Check
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import Trial, trial
from tokenizer_lab.engine import Engine
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.runtime import progress

ROUNDS = 12
FORECASTS = 3000  # In a round.
# Being 1% past a limit weighs as much as this many percent of cost. At 20 the search got stuck.
PENALTY = 3
AIM_INSIDE = 0.001
LEAST_SHARE = 1e-4
# What to minimise, given by how much each corpus's tokens and share differ from a trial's, as logs.
Goal = Callable[[Trial], Callable[[np.ndarray, np.ndarray], float]]


@dataclass(frozen=True)
class MixSearch:
    engine: Engine
    policy: Policy
    goal: Goal
    free: list[str]  # These trade shares with each other. The rest keep theirs.

    def run(self, start: Recipe) -> list[Trial]:
        """Searches from `start`, and returns a trial of every mix tried, in order."""
        random, reach = np.random.default_rng(0), REACH
        tried = [self._try(start, 0)]
        for done in range(1, ROUNDS):
            with progress.muted():
                shares = self._propose(tried[-1], reach, random)
            tried.append(self._try(replace(start, mix=shares), done))
            if self.loss(tried[-1]) >= min(map(self.loss, tried[:-1])):
                reach = max(reach * 2 // 3, 10)
        return tried

    def loss(self, tried: Trial) -> float:
        unmoved = np.zeros(len(tried.rows))
        return self.goal(tried)(unmoved, unmoved)

    def _try(self, recipe: Recipe, done: int) -> Trial:
        progress.report(done / ROUNDS, f"Retrain {done + 1}")
        with progress.muted():
            return trial(self.policy, Candidate(self.engine, recipe), searching=True)

    def _propose(self, anchor: Trial, reach: int, random: np.random.Generator) -> dict[str, float]:
        """Simulated annealing on the forecast, within `reach` steps of the anchor's shares."""
        forecast, loss = Forecast.of(self.engine, anchor.recipe), self.goal(anchor)
        names = [row["corpus"] for row in anchor.rows]
        shares = np.array([row["share"] for row in anchor.rows])
        free = np.array([names.index(name) for name in self.free])
        lowest = np.clip(np.log(LEAST_SHARE / np.maximum(shares, 1e-12)) // STEP, -reach, 0)
        here = np.zeros(len(names), int)

        def moved(steps: np.ndarray) -> np.ndarray:
            """As logs, with the free corpora's total as it was."""
            logs = STEP * steps
            logs[free] -= math.log(np.average(np.exp(logs[free]), weights=shares[free]))
            return logs

        def judged(steps: np.ndarray) -> float:
            logs = moved(steps)
            return loss(forecast.changes((logs / STEP).round().astype(int)), logs)

        best, lowest_loss = here, (here_loss := judged(here))
        for heat in np.geomspace(1e-2, 1e-6, FORECASTS):
            progress.stop_if_cancelled()
            there = here.copy()
            chosen = random.choice(free, random.integers(1, 3 + len(free) // 10))
            there[chosen] += (random.laplace(size=len(chosen)) * reach / 6).round().astype(int)
            there = np.clip(there, lowest, reach).astype(int)
            if (there_loss := judged(there)) < here_loss + heat * random.exponential():
                here, here_loss = there, there_loss
                if here_loss < lowest_loss:
                    best, lowest_loss = here, here_loss
        percents = (100 * shares * np.exp(moved(best))).round(4)
        percents[percents.argmax()] += 100 - percents.sum()
        return {n: round(p, 4) for n, p in zip(names, percents.tolist(), strict=True)}


def cheapest_within_gates(pivots: dict[str, str]) -> Goal:
    """The goal of low traffic cost, with a penalty for each interval that is past its limit."""

    def goal(tried: Trial) -> Callable[[np.ndarray, np.ndarray], float]:
        names = [row["corpus"] for row in tried.rows]
        costs = np.array(
            [tried.traffic_shares[r["corpus"]] * r["tokens_per_byte"] for r in tried.rows]
        )
        bounds = [bound for check in tried.checks for bound in _bounds(check)]
        excess = np.array([excess for _, _, excess in bounds])
        # How each excess moves with the logs of each corpus's tokens and share, and of the cost.
        slopes = np.zeros((len(bounds), 2 * len(names) + 1))
        for slope, (check, sign, _) in zip(slopes, bounds, strict=True):
            kind, corpus = check.gate.kind, check.measure.corpus or ""
            if kind.follows is Follows.TRAFFIC:
                slope[-1] = sign
            elif kind.follows is Follows.SHARE:
                slope[len(names) + names.index(corpus)] = sign
            else:
                slope[names.index(corpus)] = sign = sign if kind.metric.lower_is_better else -sign
                if kind.follows is Follows.PREMIUM:
                    slope[names.index(pivots[corpus])] -= sign

        def loss(tokens: np.ndarray, shares: np.ndarray) -> float:
            cost = math.log(costs @ np.exp(tokens) / costs.sum())
            over = np.maximum(excess + slopes @ np.concatenate([tokens, shares, [cost]]), 0)
            return math.log1p(tried.traffic_change) + cost + PENALTY * float(over.sum())

        return loss

    return goal


def evenest_premiums(parallel_bytes: dict[str, int], pivots: dict[str, str]) -> Goal:
    """The goal of even premiums. It takes byte ratios over all the text, which are less noisy."""

    def goal(tried: Trial) -> Callable[[np.ndarray, np.ndarray], float]:
        names = [row["corpus"] for row in tried.rows]
        now = np.log([r["tokens_per_byte"] * parallel_bytes[r["corpus"]] for r in tried.rows])
        own, pivot = ([names.index(name) for name in side] for side in (pivots, pivots.values()))
        return lambda tokens, _: float(np.std((now + tokens)[own] - (now + tokens)[pivot]))

    return goal


def _bounds(check: Check) -> list[tuple[Check, int, float]]:
    """For each limit of a gate: 1 for a max or -1 for a min, and how far past it the value is."""
    gate, value = check.gate, check.measure.value
    if value is None or (check.passes and gate.kind.question is Question.VOCABULARY):
        return []
    low, high = check.measure.interval or (value, value)
    base = 1 if gate.kind.metric.style.startswith("+") else 0  # A change is a ratio less one.
    found = []
    for sign, limit, end in ((1, gate.max, high), (-1, gate.min, low)):
        if limit is not None:
            past = sign * math.log(max(base + end, 1e-6) / max(base + limit, 1e-6))
            found.append((check, sign, past + AIM_INSIDE))
    return found
