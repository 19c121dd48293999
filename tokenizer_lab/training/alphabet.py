"""Which characters get a slot, for the algorithms that build on characters and not on bytes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.recipe.characters import code_points

CODE_POINTS = 0x110000


@dataclass(frozen=True)
class Words:
    """Weighted words as code points, end to end."""

    points: np.ndarray
    ends: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, table: WordTable) -> "Words":
        points, ends = kernels.matching.decoded(table.data, table.ends)
        return cls(points, ends, table.counts)

    @classmethod
    def listed(cls, texts: Sequence[str]) -> "Words":
        ends = np.cumsum(list(map(len, texts)), dtype=np.int64)
        return cls(code_points("".join(texts)).copy(), ends, np.ones_like(ends))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.ends, prepend=0)

    def totals(self) -> np.ndarray:
        """The weight of each code point."""
        return np.bincount(self.points, np.repeat(self.weights.astype(float), self.lengths))

    def in_runs(
        self, alphabet: np.ndarray, most: int, mark: str = ""
    ) -> tuple["Words", np.ndarray]:
        """The words cut as `known_runs` cuts them, and each point's place in the alphabet or -1."""
        symbol_of = np.full(CODE_POINTS, -1, np.int32)
        symbol_of[alphabet] = np.arange(len(alphabet))
        symbols = symbol_of[self.points]
        twice = int(symbol_of[ord(mark)]) if mark else -1
        ends, words = kernels.matching.known_runs(symbols, self.ends, most, twice)
        return Words(self.points, ends, self.weights[words]), symbols


def alphabet_of(totals: np.ndarray, most: int, options: Recipe) -> np.ndarray:
    """The required code points, and up to `most` of the commonest others within the coverage."""
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    if (coverage := options.character_coverage or 1) < 1:
        order = order[: np.cumsum(totals[order]).searchsorted(coverage * totals.sum()) + 1]
    required = options.required_points
    return np.union1d(order[~np.isin(order, required)][:most], required)


def spelled(alphabet: np.ndarray) -> str:
    return "".join(map(chr, alphabet.tolist()))
