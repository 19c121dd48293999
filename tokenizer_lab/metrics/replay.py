"""Scores BPE at any size by replaying its merges on the held-out words. Nothing is encoded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.metrics.held_out_words import HeldOut, Replayed, held_out_words, replayed
from tokenizer_lab.metrics.tally import Scores, Tally, from_token_ends
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.cache import Key
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.training import bpe
from tokenizer_lab.training.merges import MergeLimits
from tokenizer_lab.training.weighted import Floors, Tables, thinned

MOST_RETRAINS_AT_ONCE = 4  # Each holds its own copy of the words.
Size = tuple[int, int]  # The slots for bytes and special tokens, and the number of merges.


class Task(NamedTuple):
    weights: Mapping[str, int]
    floors: Floors
    limits: MergeLimits
    sizes: list[Size]


@dataclass(frozen=True)
class ReplayScorer:
    trainer: bpe.Bpe
    collection: Collection

    @property
    def key(self) -> Key:
        """The replay's cache key, equal for all the sizes that one run serves."""
        return "replay", self.trainer.merges_key, self.collection.scoring_key

    def scores(self) -> Scores:
        run = self._replayed()
        return _scores(self.held_out(), run, self.size)

    def token_uses(self) -> np.ndarray:
        run = self._replayed()
        reserved, merges = self.size
        merges = min(merges, run.merges)
        uses = np.zeros(reserved + merges, np.int64)
        for name, (text, words) in self.held_out().items():
            ids, lasts = words.tokens(run.closes[name], merges)
            uses += np.bincount(reserved - 256 + ids[lasts < text.held_out_bytes], None, len(uses))
        return uses

    def token_curves(self, sizes: Sequence[int]) -> dict[str, list[int]]:
        """Each corpus's held-out tokens at each of these sizes, which the one run must reach."""
        run = self._replayed()
        merges = np.array(sizes) - self.size[0]
        curves = {}
        for name, (text, words) in self.held_out().items():
            size = text.held_out_bytes
            saved = words.savings(run.closes[name], size, min(merges.max(), run.merges))
            so_far = np.append(0, np.cumsum(saved))[np.minimum(merges, len(saved))]
            curves[name] = (words.merged_bytes(size) - so_far).tolist()
        return curves

    @property
    def size(self) -> Size:
        return self.trainer.inputs.options.smallest_size, self.trainer.merge_slots

    def held_out(self) -> HeldOut:
        return held_out_words(self.collection, self.trainer.splitter)

    def _replayed(self) -> Replayed:
        def compute() -> Replayed:
            _ = self.trainer.tables  # Counting takes every core, so it comes first.
            return replayed(self.held_out, self.trainer.merges, bpe.ALL_MERGES)

        return self.collection.cache.get(self.key, compute)


def side_by_side(
    runs: Sequence[Mapping[Key, ReplayScorer]], doing: str
) -> Iterator[tuple[Key, Scores]]:
    """Trains and scores runs in parallel. A run is one mix at several sizes, each under a key."""
    by_rule = groupby(runs, lambda run: next(iter(run.values())).trainer.splitter)
    for group in (list(group) for _, group in by_rule):
        scorers = [list(run.values()) for run in group]
        tasks = [
            Task(
                same[0].trainer.inputs.weights,
                same[0].trainer.thinning_floors(),
                same[0].trainer.limits,
                [s.size for s in same],
            )
            for same in scorers
        ]
        first = scorers[0][0]
        pool = replace(first.collection.pool, most_threads=MOST_RETRAINS_AT_ONCE)
        results = pool.map(_train_and_score, tasks, doing, first.trainer.counts, first.held_out())
        yield from zip(chain(*group), chain.from_iterable(results), strict=True)


def _train_and_score(counts: Tables, held_out: HeldOut, task: Task) -> list[Scores]:
    """One mix's scores at each of its sizes, trained only as far as the largest."""
    weights, floors, limits, sizes = task
    tables = thinned(counts, weights, floors)
    most = max(merges for _, merges in sizes)
    run = replayed(lambda: held_out, partial(bpe.learn, tables, weights, limits, most), most)
    return [_scores(held_out, run, size) for size in sizes]


def _scores(held_out: HeldOut, run: Replayed, size: Size) -> Scores:
    reserved = size[0]
    merges = min(size[1], run.merges)

    def tally(name: str) -> Tally:
        text, words = held_out[name]
        ends = words.token_ends(run.closes[name], merges)
        return from_token_ends(text, ends, fidelity=words.fidelity(text.held_out_bytes))

    with progress.muted():
        tallies = list(Pool().map(tally, list(held_out), "Scoring"))
    return Scores(reserved + merges, dict(zip(held_out, tallies, strict=True)))
