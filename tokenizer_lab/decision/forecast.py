"""Forecasts each corpus's tokens under nearby mixes, from a single BPE run.

A merge enters the vocabulary when its weighted count is among the highest. Raising a corpus's
share raises the counts of the merges that it supplies, so they pass others, and each brings the
held-out tokens that it saved in this run. With little text many merges have the same count and
enter together. Tokens then move in steps, which a smooth model of the shares would miss.
"""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from tokenizer_lab.engine import Engine
from tokenizer_lab.metrics.replay import ReplayScorer
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.training.bpe import Bpe

STEP = 0.02  # Shares and counts move on a grid of this many e-folds.
REACH = 70  # Steps to either side: a factor of 4.
DEPTH = 4  # The run goes on to this many times the size, for merges that could enter.


@dataclass(frozen=True)
class Forecast:
    """Merges by their main corpus and their count. Level 0 is the highest, and levels add up."""

    slots: np.ndarray  # [corpus, level]: its merges down to that level.
    saved: np.ndarray  # [corpus, level, scored corpus]: the held-out tokens that those save.
    held_out_bytes: np.ndarray
    tokens_now: np.ndarray
    merges: int

    @classmethod
    def of(cls, engine: Engine, recipe: Recipe) -> "Forecast":
        """The forecast around a recipe's mix, with corpora in the collection's order."""
        plain = replace(recipe.as_bpe(), keep_whole=())
        names, merges = list(engine.collection.corpora), engine.size_of(plain) - plain.smallest_size
        deep = engine.trainer(plain.at_size(plain.smallest_size + DEPTH * merges + 1))
        replay = ReplayScorer(cast(Bpe, deep), engine.collection)
        supply = replay.trainer.supply(DEPTH * merges + 1)
        counts = np.log(np.maximum(sum(supply.values(), np.zeros(1)), 1))
        owners = np.array([names.index(name) for name in supply])[np.argmax([*supply.values()], 0)]
        merges, levels = min(merges, len(counts)), 4 * REACH + 1
        below_the_last = (counts[merges - 1 : merges].sum() - counts) / STEP
        level = np.clip(2 * REACH + below_the_last.round(), 0, levels - 1).astype(int)
        cells = owners * levels + level

        def added_up(amounts: np.ndarray | None) -> np.ndarray:
            sums = np.bincount(cells, amounts, len(names) * levels).astype(np.float32)
            return sums.reshape(len(names), levels).cumsum(axis=1)

        _, sizes, savings = zip(*replay.savings(len(counts)), strict=True)
        saved = np.stack([added_up(each) for each in savings], axis=-1)
        now = np.subtract(sizes, [each[:merges].sum() for each in savings])
        return cls(added_up(None), saved, np.array(sizes), now, merges)

    def changes(self, steps: np.ndarray) -> np.ndarray:
        """The log change in each corpus's tokens, with each share raised by its `steps`."""
        corpora, last = np.arange(len(steps)), self.slots.shape[1] - 1
        levels = np.clip(np.arange(last + 1) + steps[:, None], 0, last)
        taken = self.slots[corpora[:, None], levels].sum(axis=0)
        # Which merges of the level at the edge get in is a matter of luck, so none is counted on.
        sure = max(np.searchsorted(taken, self.merges, "right") - 1, 0)
        tokens = self.held_out_bytes - self.saved[corpora, levels[:, sure]].sum(axis=0)
        return np.log(np.maximum(tokens, 1) / self.tokens_now)
