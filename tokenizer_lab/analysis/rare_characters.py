"""The slots that hold a single character, and those whose character the text hardly has."""

import math
from typing import NamedTuple

import numpy as np

from tokenizer_lab.candidates import Candidate
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.recipe.option_table import LEAST_COVERAGE
from tokenizer_lab.tokenizer import JsonTokenizer
from tokenizer_lab.training.alphabet import CODE_POINTS, Words

RARE_COUNT = 3
# Shares of the vocabulary's slots.
FEW = 0.01
MANY = 0.05


class CharacterSlots(NamedTuple):
    slots: int = 0
    required: tuple[int, ...] = ()  # Ids.
    rare: tuple[int, ...] = ()  # Without the required ones.
    coverage: float | None = None  # A character coverage that would leave only `FEW` rare ones.


def character_slots(candidate: Candidate) -> CharacterSlots:
    """The candidate's slots for single characters. A byte-level tokenizer has none.

    Characters are counted in its training text or, without a live recipe, in all corpora.
    """
    tokenizer = candidate.tokenizer
    collection = candidate.engine.collection
    if isinstance(tokenizer, JsonTokenizer) and tokenizer.is_byte_level:
        return CharacterSlots()
    mark = tokenizer.inner_mark
    recipe = candidate.live_recipe
    texts = (piece.decode("utf-8", "ignore").removeprefix(mark) for piece in tokenizer.pieces)
    # ASCII has its bytes' slots anyway.
    single = [(i, ord(text)) for i, text in enumerate(texts) if len(text) == 1 and text > "\x7f"]
    ids, points = np.array(single, int).reshape(-1, 2).T
    shares = candidate.shares if recipe else dict.fromkeys(collection.trainable, 1.0)
    counts, weights = np.zeros((2, CODE_POINTS))
    for name, (own_points, own_counts) in _character_counts(collection).items():
        if shares.get(name):
            counts[own_points] += own_counts
            weights[own_points] += own_counts * (shares[name] / collection.train_bytes[name])
    is_required = np.isin(points, candidate.recipe.required_points if candidate.recipe else [])
    is_rare = (counts[points] <= RARE_COUNT) & ~is_required
    heaviest_first = np.sort(weights[points[is_rare]])[::-1]
    to_drop = heaviest_first[int(FEW * tokenizer.vocab_size) :]
    return CharacterSlots(
        len(ids),
        tuple(ids[is_required].tolist()),
        tuple(ids[is_rare].tolist()),
        _coverage_above(weights, to_drop[0]) if recipe and len(to_drop) else None,
    )


def _coverage_above(weights: np.ndarray, weight: float) -> float:
    """The share of the text in characters heavier than `weight`, rounded down, as in 0.99973."""
    left_out = max(weights[(weights > 0) & (weights <= weight)].sum() / weights.sum(), 1e-7)
    digits = 1 - math.floor(math.log10(left_out))
    coverage = round(1 - math.ceil(left_out * 10**digits) / 10**digits, digits)
    return max(coverage, LEAST_COVERAGE)


def _character_counts(collection: Collection) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    def count() -> dict[str, tuple[np.ndarray, np.ndarray]]:
        tables = collection.counts(Splitter())
        totals = ((name, Words.of(table).totals()) for name, table in tables.items())
        return {name: (np.flatnonzero(each), each[each > 0]) for name, each in totals}

    return collection.cache.get(("characters", collection.scoring_key), count)
