"""Finds each next mix of a search, by prices that rise where a limit is crossed.

BPE minimises the weighted count of tokens, so without limits the cheapest mix is about the traffic
itself. A limit gives its corpus a price: more share than its traffic would. Every corpus learns
from each retrain at once, so the number of retrains does not grow with the number of corpora.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tokenizer_lab.decision.gate_table import Follows
from tokenizer_lab.decision.gates import Check
from tokenizer_lab.decision.trial import Trial
from tokenizer_lab.recipe import mix

GAIN = 5.0  # To save a corpus 1% of its tokens takes about 5% more share.
RATE_GAIN = 0.3  # A rate, such as that of split words, moves about three times as fast as tokens.
# What a gain is multiplied by after a step that overshot, and after one that fell short.
SLOWER = 0.6
FASTER = 1.25
LARGEST_STEP = 1.0  # As the log of a share's growth.
LEAST_SHARE = 1e-6


class Excess(NamedTuple):
    """How far a check is past one of its limits, as the log of a ratio. Inside, it is negative."""

    check: Check
    amount: float
    wants_more: bool  # Whether more share for its corpus brings it back.


def excesses(checks: Iterable[Check]) -> list[Excess]:
    all_excesses = []
    for check in checks:
        gate = check.gate
        measure = check.measure
        metric = check.gate.kind.metric
        if measure.value is None or (not metric.style and check.passes):
            continue
        low, high = measure.interval or (measure.value, measure.value)
        is_change = metric.style.startswith("+")
        offset = 1 if is_change else 0  # Turns a change into a ratio.
        scale = RATE_GAIN if metric.is_percentage and not is_change else 1
        for sign, limit, end in ((1, gate.max, high), (-1, gate.min, low)):
            if limit is not None:
                reached = max(offset + end, 1e-6)
                allowed = max(offset + limit, 1e-6)
                amount = sign * scale * math.log(reached / allowed)
                wants_more = (sign > 0) == metric.lower_is_better
                all_excesses.append(Excess(check, amount, wants_more))
    return all_excesses


class Prices:
    """The state of one search. The `free` corpora trade shares, and the others keep theirs."""

    def __init__(self, shares: mix.Shares, free: Collection[str]) -> None:
        self._fixed = shares
        self._free = [name for name in shares if name in free]
        self._free_share = math.fsum(shares[name] for name in self._free)
        self._gains = np.full(len(self._free), GAIN)
        self._last_shortfalls = np.zeros(len(self._free))

    def halfway(self, traffic: mix.Shares) -> mix.Shares:
        """The mix to start from: between the traffic and equal shares."""
        served = self._as_array(traffic) + LEAST_SHARE
        return self._as_mix(served / served.sum() + 1 / max(len(served), 1))

    def fairer(self, trial: Trial) -> mix.Shares:
        """The next mix toward equal premiums."""
        premiums = np.log(
            self._as_array({row["corpus"]: row["premium"] or 1 for row in trial.rows})
        )
        shares = np.maximum(self._as_array(trial.candidate.shares), LEAST_SHARE)
        # The shares must add up, so each premium is held against the mean weighted by share.
        above_mean = premiums - np.average(premiums, weights=shares)
        return self._as_mix(shares * self._growth(above_mean))

    def cheaper(
        self, trial: Trial, limits: Iterable[Excess], margin: float, near: float
    ) -> mix.Shares:
        """The next mix toward the traffic, in which each corpus aims `margin` inside its limits.

        Token counts move in small jumps, so when many corpora sit on their limits, one is always
        past its limit. Corpora that are `near` a limit give up no share, so that all can land
        inside their limits at once.
        """
        shares = np.maximum(self._as_array(trial.candidate.shares), LEAST_SHARE)
        short = dict[str, Excess]()
        surplus = dict[str, float]()
        for excess in sorted(limits, key=lambda each: each.amount):
            check = excess.check
            if check.gate.kind.follows in (Follows.TOKENS, Follows.PREMIUM):
                if excess.wants_more:
                    short[str(check.measure.corpus)] = excess
                else:
                    surplus[str(check.measure.corpus)] = excess.amount + margin
        shortfalls = self._as_array(
            {name: each.amount + margin for name, each in short.items()}, -np.inf
        )
        shortfalls[(shortfalls > -near) & (shortfalls < 0)] = 0
        needs = shares * self._growth(shortfalls)
        most = shares * np.exp(-GAIN * np.minimum(self._as_array(surplus, -np.inf), 1 / GAIN))
        least, allowed = self._bounds(trial)
        traffic = self._as_array(trial.traffic_shares) + LEAST_SHARE
        rebates = self._rebates(trial, short)

        def shares_at(level: float) -> np.ndarray:
            """Up to a level of 0 the needs are met in part. What is left goes to the traffic."""
            served = traffic * math.expm1(max(level, 0))
            served -= rebates @ np.maximum(needs - served, 0)
            wanted = np.maximum(needs * math.exp(min(level, 0)), served)
            return np.clip(np.minimum(wanted, most), least, allowed)

        low = -20.0
        high = 20.0
        while high - low > 1e-12:
            middle = (low + high) / 2
            if shares_at(middle).sum() < self._free_share:
                low = middle
            else:
                high = middle
        return self._as_mix(shares_at(high))

    def _growth(self, shortfalls: np.ndarray) -> np.ndarray:
        """What to multiply each share by. Each corpus's gain adapts to how its last step went."""
        shortfalls = np.maximum(shortfalls, -1)
        agreement = np.sign(shortfalls * self._last_shortfalls)
        self._gains *= np.select([agreement < 0, agreement > 0], [SLOWER, FASTER], 1)
        self._gains = np.minimum(self._gains, 2 * GAIN)
        self._last_shortfalls = shortfalls
        return np.exp(np.clip(self._gains * shortfalls, -LARGEST_STEP, LARGEST_STEP))

    def _bounds(self, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most share that the gates on shares leave each corpus."""
        least = dict[str, float]()
        most = dict[str, float]()
        natural = mix.normalised(trial.candidate.engine.collection.full_bytes)
        for check in trial.checks:
            gate = check.gate
            name = str(check.measure.corpus)
            if gate.kind.follows is Follows.SHARE and name in natural:
                unit = natural[name] if gate.kind.is_times_natural else 1
                if gate.min is not None:
                    least[name] = max(least.get(name, 0), gate.min * unit * (1 + 1e-6))
                if gate.max is not None:
                    most[name] = min(most.get(name, 1), max(gate.max, 0) * unit * (1 - 1e-6))
        return self._as_array(least), self._as_array(most, 1)

    def _rebates(self, trial: Trial, short: Mapping[str, Excess]) -> np.ndarray:
        """How much of each corpus's price comes off its pivot's share, indexed by [pivot, corpus].

        A premium also falls as its pivot's tokens rise, so the pivot gives up share for it, token
        for token.
        """
        places = {name: place for place, name in enumerate(self._free)}
        rates = {row["corpus"]: row["tokens_per_byte"] for row in trial.rows}
        rebates = np.zeros((len(places), len(places)))
        for name, pivot in trial.candidate.engine.collection.pivots.items():
            is_priced = name in short and short[name].check.gate.kind.follows is Follows.PREMIUM
            if is_priced and name != pivot and {name, pivot} <= places.keys():
                rebates[places[pivot], places[name]] = rates[name] / rates[pivot]
        return rebates

    def _as_array(self, values: Mapping[str, float], default: float = 0) -> np.ndarray:
        return np.array([values.get(name, default) for name in self._free], float)

    def _as_mix(self, weights: np.ndarray) -> mix.Shares:
        shares = self._free_share * weights / (weights.sum() or 1)
        return self._fixed | dict(zip(self._free, shares.tolist(), strict=True))
