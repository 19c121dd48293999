"""The law of Tao et al. (2024), "Scaling Laws with Vocabulary". It was fitted on English."""

import numpy as np

from tokenizer_lab.decision.budget import Budget

_SIZES = np.geomspace(256, 4e6, 20_000)


def best_size(body_millions: float, width: int, flops: float) -> int:
    """The size with the lowest loss, where a larger vocabulary leaves FLOPs for fewer tokens."""
    vocabulary_millions = _SIZES * width / 1e6
    tokens_billions = flops / (6e15 * (body_millions + vocabulary_millions))
    # The law's other two terms don't depend on the size.
    loss = 0.195842 / vocabulary_millions**0.670737 + 2.124112 / tokens_billions**0.446606
    return round(_SIZES[loss.argmin()])


def best_size_for(budget: Budget) -> int:
    """At the FLOPs of the budget's body alone, so that the answer does not move with the size."""
    return best_size(budget.body_millions, budget.width, budget.training(0, 1).flops)
