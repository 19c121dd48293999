"""Results along one slider, computed before the user moves it there."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from tokenizer_lab.analysis.exploration import Exploration, quickly
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.recipe import Recipe, mix
from tokenizer_lab.runtime import progress

Stops = dict[int, Exploration]  # By vocabulary size, or by whole percent.
Compare = Callable[[Recipe], Comparison]
WIDEST_GAP = 10  # Percent. Across more, a straight line is too far from the curve.
RETRAINS_PER_STEP = 2


def at_sizes(
    compare: Compare, recipe: Recipe, sizes: Sequence[int]
) -> Iterator[tuple[int, Exploration]]:
    """The result at each size, from the slider's place outward. Exact where one run gives all."""
    now = compare(recipe).candidate.size
    is_one_run = recipe.traits.every_size_from_one_run
    for size in sorted(sizes, key=lambda size: 0 if is_one_run else abs(math.log(size / now))):
        progress.stop_if_cancelled()
        comparison = compare(replace(recipe, vocab_size=size))
        is_at_hand = is_one_run or size == now
        yield size, Exploration.of(comparison) if is_at_hand else quickly([comparison])[0]


@dataclass(frozen=True)
class ShareSlider:
    recipe: Recipe
    shares: mix.Shares
    group: Collection[str]
    locked: Collection[str] = ()

    @cached_property
    def percents(self) -> range:
        low, high = mix.reach(self.shares, self.group, self.locked)
        return range(math.ceil(100 * low - 1e-6), math.floor(100 * high + 1e-6) + 1)

    @property
    def key(self) -> object:
        """A key that is equal wherever the slider stands, as the others keep their proportions."""
        middle = mix.moved(self.shares, self.group, 0.5, self.locked)
        return replace(self.recipe, mix={}), self.percents, [round(s, 9) for s in middle.values()]

    def at(self, percent: float) -> Recipe:
        moved = mix.moved(self.shares, self.group, percent / 100, self.locked)
        return replace(self.recipe, mix=mix.percentages(moved))

    def retrained(self, compare: Compare) -> Iterator[Stops]:
        """Yields the growing set of stops: the coarse ones first, from the slider's place outward.

        They are closer near the ends, where some corpus loses its last slots.
        """
        now = 100 * math.fsum(self.shares[name] for name in self.group)
        wanted = [p for p in self.percents if p % 5 == 0 or self._from_an_end(p) <= 3]
        wanted.sort(key=lambda p: (not self._is_coarse(p), abs(p - now)))
        stops: Stops = {}
        for start in range(0, len(wanted), RETRAINS_PER_STEP):
            step = wanted[start : start + RETRAINS_PER_STEP]
            stops |= zip(step, quickly([compare(self.at(p)) for p in step]), strict=True)
            yield stops

    def filled(self, stops: Stops) -> Stops:
        """The stops, plus a preview at each whole percent between two that are close enough."""
        filled = dict(stops)
        for low, high in pairwise(sorted(stops)):
            if high - low <= min(WIDEST_GAP, self._from_an_end(low), self._from_an_end(high)):
                pairs = list(zip(stops[low].rows, stops[high].rows, strict=True))
                rough = replace(stops[low], is_preview=True)
                near, baseline = rough.comparison
                for percent in range(low + 1, high):
                    rows = [_between(*pair, (percent - low) / (high - low)) for pair in pairs]
                    here = Comparison(replace(near, recipe=self.at(percent)), baseline)
                    filled[percent] = replace(rough, comparison=here, rows=rows)
        return filled

    def _is_coarse(self, percent: int) -> bool:
        room = self._from_an_end(percent)
        return room >= 5 and percent % (WIDEST_GAP if room >= WIDEST_GAP else 5) == 0

    def _from_an_end(self, percent: int) -> int:
        return min(percent - self.percents[0], self.percents[-1] - percent)


def _between(low: Mapping[str, Any], high: Mapping[str, Any], part: float) -> Any:
    return {
        column: value + part * (high[column] - value)
        if isinstance(value, float) and isinstance(high[column], float)
        else value
        for column, value in low.items()
    }
