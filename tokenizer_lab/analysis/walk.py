"""One share moved from end to end: a few exact retrains, and a smooth curve through them.

A corpus's change is nearly straight in the log-odds of the share that moves, so a few exact stops
tell more than many rough ones. The desk, the sweep and the report all walk a share this way.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from tokenizer_lab.engine import Engine
from tokenizer_lab.recipe import Recipe, mix

FIRST_STOPS = (1, 10, 40, 70, 88, 95, 98, 99)  # In percent of the way.
SMOOTH = 0.02  # Where no figure moves by more between two stops, the curve is close enough.


@dataclass(frozen=True)
class Walk:
    """The mixes in which `group` has each share. The others keep their proportions and locks."""

    recipe: Recipe
    shares: mix.Shares
    group: Collection[str]
    locked: Collection[str] = ()

    @classmethod
    def of(cls, engine: Engine, recipe: Recipe, group: Collection[str]) -> "Walk":
        shares = engine.shares(recipe)
        return cls(recipe, {name: shares[name] for name in engine.collection.trainable}, group)

    @property
    def now(self) -> float:
        return round(100 * math.fsum(self.shares[name] for name in self.group), 6)

    @cached_property
    def percents(self) -> range:
        low, high = self._reach
        return range(math.ceil(low - 1e-6), math.floor(high + 1e-6) + 1)

    @property
    def key(self) -> object:
        """A key that is equal wherever the share stands, as the others keep their proportions."""
        middle = mix.moved(self.shares, self.group, sum(self._reach) / 200, self.locked)
        return replace(self.recipe, mix={}), self.percents, [round(s, 9) for s in middle.values()]

    def at(self, percent: float) -> Recipe:
        moved = mix.moved(self.shares, self.group, percent / 100, self.locked)
        return replace(self.recipe, mix=mix.percentages(moved))

    @property
    def first_stops(self) -> list[int]:
        """The percentages to retrain at first, which are enough for a rough curve."""
        percents = self.percents
        places = {round(part / 100 * (len(percents) - 1)) for part in FIRST_STOPS if percents}
        return [percents[place] for place in sorted(places)]

    def next_stops(self, stops: Mapping[int, Sequence[float]]) -> list[int]:
        """The ends, and then the middle of each gap that the figures jump across, widest first."""
        if ends := sorted({*self.percents[:1], *self.percents[-1:]} - stops.keys()):
            return ends
        jumps = {
            (low + high) // 2: np.abs(np.subtract(stops[high], stops[low])).max()
            for low, high in pairwise(sorted(stops))
            if high - low > 1
        }
        return sorted((p for p in jumps if jumps[p] > SMOOTH), key=lambda p: -jumps[p])

    def curve(self, stops: Mapping[float, Iterable[float]]) -> dict[int, np.ndarray]:
        """Estimates of the stops' figures at each whole percent between them.

        At an end some corpus loses every slot, so the curve leaves out the stops at the ends.
        """
        low, high = self._reach
        inner = sorted(percent for percent in stops if low + 1e-6 < percent < high - 1e-6)
        wanted = [p for p in self.percents if inner and inner[0] < p < inner[-1] and p not in stops]
        if not wanted:
            return {}
        known_log_odds = np.log((np.array(inner) - low) / (high - np.array(inner)))
        wanted_log_odds = np.log((np.array(wanted) - low) / (high - np.array(wanted)))
        values = np.array([list(stops[percent]) for percent in inner], float)
        estimates = _monotone_cubic(known_log_odds, values, wanted_log_odds)
        return dict(zip(wanted, estimates, strict=True))

    @cached_property
    def _reach(self) -> tuple[float, float]:
        low, high = mix.share_limits(self.shares, self.group, self.locked)
        return 100 * low, 100 * high


def _monotone_cubic(x: np.ndarray, y: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Each column of `y` at `asked`, by Fritsch and Butland's cubic, which never overshoots."""
    widths = np.diff(x)[:, None]
    slopes = np.diff(y, axis=0) / widths
    before = slopes[:-1]
    after = slopes[1:]
    first = 2 * widths[1:] + widths[:-1]
    second = widths[1:] + 2 * widths[:-1]
    agree = before * after > 0
    mean = (first + second) * before * after / np.where(agree, first * after + second * before, 1)
    tangents = np.concatenate([slopes[:1], np.where(agree, mean, 0), slopes[-1:]])
    left = np.searchsorted(x, asked) - 1
    width = widths[left]
    slope = slopes[left]
    part = (asked - x[left])[:, None] / width
    bend = (1 - part) * (tangents[left] - slope) - part * (tangents[left + 1] - slope)
    return np.asarray(y[left] + width * part * (slope + (1 - part) * bend))
