"""A candidate and its baseline. Every change that the lab shows is between these two."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe import Recipe

EQUAL_SHARES = "Equal shares"


class Comparison(NamedTuple):
    """A candidate, and the baseline that it is held against."""

    candidate: Candidate
    baseline: Candidate

    @classmethod
    def of(cls, candidate: Candidate, chosen: Candidate | None = None) -> "Comparison":
        """The candidate against the baseline that the user chose, if any.

        Otherwise a candidate that was made for a model is held against that model's tokenizer, and
        any other candidate against equal shares. No other code chooses a baseline.
        """
        engine = candidate.engine
        origin = candidate.origin
        if chosen:
            return cls(candidate, chosen.scored_on(engine))
        if origin:
            return cls(candidate, Candidate(engine, name=origin.name, files=origin.files))
        return cls(candidate, equal_shares(candidate))

    def rows(self) -> list[Row]:
        return self.candidate.rows(self.baseline)

    @property
    def is_with_itself(self) -> bool:
        """Whether the two are the same, or differ in their special tokens alone."""
        ours, theirs = (each.scores.tallies for each in self)
        if not all(np.array_equal(ours[n].block_tokens, theirs[n].block_tokens) for n in ours):
            return False
        if self.candidate.is_same(self.baseline):
            return True
        return _learned_pieces(self.candidate) == _learned_pieces(self.baseline)


def equal_shares(candidate: Candidate) -> Candidate:
    """The candidate's recipe with equal shares, or BPE of its size where no recipe is known."""
    recipe = candidate.recipe or Recipe().at_size(candidate.size)
    return Candidate(candidate.engine, replace(recipe, mix={}), EQUAL_SHARES)


def _learned_pieces(candidate: Candidate) -> set[bytes]:
    tokenizer = candidate.tokenizer
    return set(tokenizer.pieces) - {tokenizer.pieces[index] for index in tokenizer.special_ids}
