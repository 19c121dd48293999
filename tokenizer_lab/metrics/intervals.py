"""95% intervals of a change in tokens: a paired jackknife over passages, with Student's t."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokenizer_lab.metrics.tally import Tally

FEWEST_BLOCKS = 3


class Pair(NamedTuple):
    """One corpus under two tokenizers, and its share of the traffic."""

    now: Tally
    before: Tally
    share: float = 1.0


def interval(samples: Sequence[Sequence[Pair]]) -> tuple[float, float] | None:
    """The 95% interval of the change in Σ share × tokens per byte. None with too few passages.

    Each sample is drawn independently. The corpora in one are translations of the same passages.
    """
    if any(len(pair.now.block_tokens) < FEWEST_BLOCKS for sample in samples for pair in sample):
        return None
    costs = [sum(map(_costs, sample), np.zeros((2, 1))) for sample in samples]
    whole = np.maximum(sum(cost[:, :1] for cost in costs), 1e-12)
    variances = []
    freedoms = []
    for sample, cost in zip(samples, costs, strict=True):
        now, before = np.log(np.maximum(whole - cost[:, :1] + cost[:, 1:], 1e-12))
        variances.append((len(now) - 1) * float(np.var(now - before)))
        freedoms.append(_degrees_of_freedom(sample[0].now.block_bytes))
    margin = 0.0
    if (variance := math.fsum(variances)) > 1e-24:
        # Welch and Satterthwaite's degrees of freedom for a sum of variances.
        freedom = variance**2 / np.sum(np.square(variances) / freedoms)
        margin = student_t(round(freedom, 1)) * math.sqrt(variance)
    ratio = float(whole[0, 0] / whole[1, 0])
    spread = math.exp(min(margin, 20))
    return ratio / spread - 1, ratio * spread - 1


@functools.lru_cache(maxsize=4096)
def student_t(freedom: float) -> float:
    """The 97.5% point of Student's t.

    With t = √freedom · tan θ, the density is cos θ to the power freedom − 1.
    """
    angles = np.linspace(0, np.pi / 2, 4001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, angles[1:]))


def _costs(pair: Pair) -> np.ndarray:
    """A row for each tokenizer: the cost on all blocks, and then without each in turn."""
    now, before, share = pair
    blocks = np.array([now.block_tokens, before.block_tokens, now.block_bytes], float)
    left = blocks.sum(axis=1, keepdims=True) - np.pad(blocks, ((0, 0), (1, 0)))
    return share * left[:2] / np.maximum(left[2], 1)


def _degrees_of_freedom(sizes: np.ndarray) -> float:
    """The degrees of freedom, which are few where a few long passages hold most of the text."""
    squares = (sizes / max(sizes.sum(), 1)) ** 2 + 1e-30
    return max(1.0, min(1 / squares.sum() - 1, squares.sum() ** 2 / (squares**2).sum()))
