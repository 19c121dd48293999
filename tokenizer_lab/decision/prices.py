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
# After a step that overshot, and after one that fell short.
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
    found = []
    for check in checks:
        gate = check.gate
        measure = check.measure
        metric = check.gate.kind.metric
        if measure.value is None or (not metric.style and check.passes):
            continue
        low, high = measure.interval or (measure.value, measure.value)
        is_change = metric.style.startswith("+")
        scale = RATE_GAIN if "%" in metric.style and not is_change else 1
        for sign, limit, end in ((1, gate.max, high), (-1, gate.min, low)):
            if limit is not None:
                reached, allowed = (max(is_change + each, 1e-6) for each in (end, limit))
                amount = sign * scale * math.log(reached / allowed)
                found.append(Excess(check, amount, (sign > 0) == metric.lower_is_better))
    return found


class Prices:
    """The state of one search. The `free` corpora trade shares, and the others keep theirs."""

    def __init__(self, shares: mix.Shares, free: Collection[str]) -> None:
        self._fixed = shares
        self._free = [name for name in shares if name in free]
        self._room = math.fsum(shares[name] for name in self._free)
        self._gains = np.full(len(self._free), GAIN)
        self._last = np.zeros(len(self._free))

    def halfway(self, traffic: mix.Shares) -> mix.Shares:
        """The mix to start from: between the traffic and equal shares."""
        served = self._of(traffic) + LEAST_SHARE
        return self._as_mix(served / served.sum() + 1 / max(len(served), 1))

    def fairer(self, tried: Trial) -> mix.Shares:
        """The next mix toward equal premiums."""
        premiums = np.log(self._of({row["corpus"]: row["premium"] or 1 for row in tried.rows}))
        shares = np.maximum(self._of(tried.candidate.shares), LEAST_SHARE)
        # The shares must add up, so what is weighed against is the premium of the average share.
        return self._as_mix(shares * self._growth(premiums - np.average(premiums, weights=shares)))

    def cheaper(
        self, tried: Trial, limits: Iterable[Excess], margin: float, near: float
    ) -> mix.Shares:
        """The next mix toward the traffic, in which each corpus aims `margin` inside its limits.

        Tokens move in small jumps, so of many corpora on their limits one is always past it.
        Those that are `near` a limit give up no share, so that all can land inside at once.
        """
        shares = np.maximum(self._of(tried.candidate.shares), LEAST_SHARE)
        short = dict[str, Excess]()
        surplus = dict[str, float]()
        for excess in sorted(limits, key=lambda each: each.amount):
            check = excess.check
            if check.gate.kind.follows in (Follows.TOKENS, Follows.PREMIUM):
                if excess.wants_more:
                    short[str(check.measure.corpus)] = excess
                else:
                    surplus[str(check.measure.corpus)] = excess.amount + margin
        lacks = self._of({name: each.amount + margin for name, each in short.items()}, -np.inf)
        lacks[(lacks > -near) & (lacks < 0)] = 0
        needs = shares * self._growth(lacks)
        most = shares * np.exp(-GAIN * np.minimum(self._of(surplus, -np.inf), 1 / GAIN))
        least, allowed = self._bounds(tried)
        traffic = self._of(tried.traffic_shares) + LEAST_SHARE
        rebates = self._rebates(tried, short)

        def at(level: float) -> np.ndarray:
            """Up to a level of 0 the needs are met in part. What is left goes to the traffic."""
            served = traffic * math.expm1(max(level, 0))
            served -= rebates @ np.maximum(needs - served, 0)
            wanted = np.maximum(needs * math.exp(min(level, 0)), served)
            return np.clip(np.minimum(wanted, most), least, allowed)

        low = -20.0
        high = 20.0
        while high - low > 1e-12:
            middle = (low + high) / 2
            low, high = (middle, high) if at(middle).sum() < self._room else (low, middle)
        return self._as_mix(at(high))

    def _growth(self, lacks: np.ndarray) -> np.ndarray:
        """What to multiply each share by. Each corpus's gain adapts to how its last step went."""
        lacks = np.maximum(lacks, -1)
        agreement = np.sign(lacks * self._last)
        self._gains *= np.select([agreement < 0, agreement > 0], [SLOWER, FASTER], 1)
        self._gains = np.minimum(self._gains, 2 * GAIN)
        self._last = lacks
        return np.exp(np.clip(self._gains * lacks, -LARGEST_STEP, LARGEST_STEP))

    def _bounds(self, tried: Trial) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most share that the gates on shares leave each corpus."""
        least = dict[str, float]()
        most = dict[str, float]()
        natural = mix.normalised(tried.candidate.engine.collection.full_bytes)
        for check in tried.checks:
            gate = check.gate
            name = str(check.measure.corpus)
            if gate.kind.follows is Follows.SHARE and name in natural:
                unit = natural[name] if gate.kind.is_times_natural else 1
                if gate.min is not None:
                    least[name] = max(least.get(name, 0), gate.min * unit * (1 + 1e-6))
                if gate.max is not None:
                    most[name] = min(most.get(name, 1), max(gate.max, 0) * unit * (1 - 1e-6))
        return self._of(least), self._of(most, 1)

    def _rebates(self, tried: Trial, short: Mapping[str, Excess]) -> np.ndarray:
        """[pivot, corpus]: a premium also falls as its pivot's tokens rise, so its price is taken
        off the pivot's share, token for token."""
        places = {name: place for place, name in enumerate(self._free)}
        rates = {row["corpus"]: row["tokens_per_byte"] for row in tried.rows}
        rebates = np.zeros((len(places), len(places)))
        for name, pivot in tried.candidate.engine.collection.pivots.items():
            is_priced = name in short and short[name].check.gate.kind.follows is Follows.PREMIUM
            if is_priced and name != pivot and {name, pivot} <= places.keys():
                rebates[places[pivot], places[name]] = rates[name] / rates[pivot]
        return rebates

    def _of(self, values: Mapping[str, float], default: float = 0) -> np.ndarray:
        return np.array([values.get(name, default) for name in self._free], float)

    def _as_mix(self, weights: np.ndarray) -> mix.Shares:
        shares = self._room * weights / (weights.sum() or 1)
        return self._fixed | dict(zip(self._free, shares.tolist(), strict=True))
