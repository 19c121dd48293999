"""What to expect with more training text, from retraining on parts of the text that there is."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.engine import Engine
from tokenizer_lab.errors import LabError
from tokenizer_lab.metrics.tally import Scores
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.runtime import progress
from tokenizer_lab.training.bpe import FIRST_SIZES

TIMES = 4  # The step from a quarter of the text to all of it predicts the step to four times it.
# A corpus's *gain* is how many more tokens it needs after training on a quarter of the text.
SETTLED = 0.05  # A larger gain widens the range.
ENOUGH = 0.08  # Past this gain, a corpus's slots go to strings that were seen once.
# How many standard deviations of noise a range reaches to each side. A single figure has only its
# own four folds to estimate the noise from, so it takes more.
NOISE_DEVIATIONS = 1.5
LONE_NOISES = 2.0
Range = tuple[float, float]
_SIZES = np.geomspace(512, limits.VOCAB_SIZE, 73).round().astype(int)


class Trend(NamedTuple):
    """Each corpus's change at growing amounts of training text, and its range beyond them."""

    text_bytes: list[float]
    changes: dict[str, list[float]]
    ranges: dict[str, Range]


def ranges(comparison: Comparison) -> dict[str, Range]:
    """Each corpus's change to expect with `TIMES` the text. Empty unless it can be retrained."""
    if not (folds := _on_folds(comparison, TIMES)):
        return {}
    rows = comparison.rows()
    intervals = [(row["change_low"] or 0, row["change_high"] or 0) for row in rows]
    expected = _expected(_tokens, comparison, folds, intervals)
    return dict(zip((row["corpus"] for row in rows), expected, strict=True))


def range_of_cost(
    comparison: Comparison, cost: Callable[[Scores], float], interval: Range | None
) -> Range | None:
    """Like `ranges`, for one figure over all corpora, such as the traffic's cost."""
    if not (folds := _on_folds(comparison, TIMES)):
        return None
    return _expected(lambda scores: [cost(scores)], comparison, folds, [interval or (0, 0)])[0]


def trend(comparison: Comparison) -> Trend | None:
    """The changes on a sixteenth, a quarter, half and all of the text, as means over folds."""
    if not (expected := ranges(comparison)):
        return None
    amounts = {parts: _on_folds(comparison, parts) for parts in (16, 4, 2)} | {1: [comparison]}
    counts = {parts: _measured(_tokens, folds) for parts, folds in amounts.items() if folds}
    means = np.array([(each[:, 0] / each[:, 1] - 1).mean(axis=0) for each in counts.values()])
    total = comparison.candidate.engine.training_text.total_bytes
    changes = dict(zip(expected, means.T.tolist(), strict=True))
    return Trend([total / parts for parts in counts], changes, expected)


def supported_sizes(engine: Engine, recipe: Recipe, largest: int) -> dict[str, float]:
    """For each corpus in the mix, the vocabulary size up to which it has enough text.

    It is measured with BPE on the recipe's mix, at sizes up to `largest`, and estimated beyond.
    """
    plain = recipe if recipe.one_run_gives_every_size else Recipe(mix=recipe.mix)
    sizes = _SIZES[(_SIZES <= FIRST_SIZES) & (plain.smallest_size <= _SIZES)]
    gains = _gains(engine, plain, sizes) if len(sizes) else {}
    if not gains or (largest > FIRST_SIZES and all(g[-1] <= ENOUGH for g in gains.values())):
        sizes = _SIZES[plain.smallest_size <= _SIZES]
        gains = _gains(engine, plain, sizes)
    return {name: _size_at_enough(corpus_gains, sizes) for name, corpus_gains in gains.items()}


def bytes_to_add(engine: Engine, supported: Mapping[str, float], size: int) -> dict[str, int]:
    """About how many bytes to add to each corpus with too little text for a size, most first.

    The bytes include the part of the new text that will be held out.
    """
    surveys = engine.collection.surveys
    to_add = {
        name: round(surveys[name].text_bytes * (size / supported_size - 1))
        for name, supported_size in supported.items()
        if supported_size < size
    }
    return {
        name: to_add[name] for name in sorted(to_add, key=supported.__getitem__) if to_add[name]
    }


def _size_at_enough(gains: np.ndarray, sizes: np.ndarray) -> float:
    """The size past which the gain stays above `ENOUGH`."""
    lasting = np.minimum.accumulate(gains[::-1])[::-1]
    if lasting[0] < ENOUGH < lasting[-1]:
        return float(np.interp(ENOUGH, lasting, sizes))
    # Beyond the sizes tried, the gain grows about in proportion to the size.
    edge = 0 if lasting[0] >= ENOUGH else -1
    return float(sizes[edge] * ENOUGH / max(lasting[edge], 1e-3))


def _gains(engine: Engine, recipe: Recipe, sizes: np.ndarray) -> dict[str, np.ndarray]:
    """The gain of each corpus in the mix, at each size."""
    trained = [name for name, share in engine.shares(recipe).items() if share]
    trained = [name for name in trained if not engine.collection.surveys[name].unlike]

    if not trained:
        return {}

    def measure() -> np.ndarray:
        tokens = []
        for done, each in enumerate([engine, *engine.folds(TIMES)]):
            progress.report(done / (TIMES + 1), "Checking that the text is enough")
            with progress.muted():
                curves = each.token_curves(recipe, sizes.tolist())
            tokens.append([curves[name] for name in trained])
        return np.asarray(np.mean(tokens[1:], axis=0) / np.maximum(tokens[0], 1) - 1)

    key = "gains", engine.key(recipe.at_size(int(sizes[-1]))), engine.collection.scoring_key
    return dict(zip(trained, engine.cache.get(key, measure), strict=True))


def _on_folds(comparison: Comparison, parts: int) -> list[Comparison]:
    """The comparison retrained on each fold, for at most `TIMES` folds.

    A baseline that can't be retrained stays as it is.
    """

    def on(engine: Engine, side: Candidate) -> Candidate:
        return Candidate(engine, recipe) if (recipe := side.live_recipe) else side

    if not comparison.candidate.live_recipe or comparison.is_with_itself:
        return []
    engines = comparison.candidate.engine.folds(parts)[:TIMES]
    folds = [Comparison(*(on(each, side) for side in comparison)) for each in engines]
    untrained = [side for fold in folds for side in fold if side.awaits_training]
    with suppress(LabError):  # SentencePiece can refuse so little text. Callers say so.
        for done, side in enumerate(untrained):
            progress.report(done / len(untrained), "Estimating the effect of more text")
            with progress.muted():
                _ = side.scores
        return folds
    return []


def _expected(
    measure: Callable[[Scores], Sequence[float]],
    comparison: Comparison,
    folds: Sequence[Comparison],
    intervals: Sequence[Range],
) -> list[Range]:
    """The range of each figure's change with more text.

    A change may drift as far again as it did from the folds to the whole text, give or take noise.
    """
    [whole] = _measured(measure, [comparison])
    parts = _measured(measure, folds)
    change = whole[0] / whole[1] - 1
    on_parts = parts[:, 0] / parts[:, 1] - 1
    drift = change - on_parts.mean(axis=0)
    noise = np.sqrt(on_parts.var(axis=0, ddof=1).mean())  # Pooled, since there are few folds.
    noises = NOISE_DEVIATIONS if len(change) > 1 else LONE_NOISES
    reach = np.hypot(noises * noise, np.diff(intervals).ravel() / 2)
    if comparison.baseline.live_recipe:
        # With far too little text every mix gives the same, so folds agree and tell nothing.
        reach = np.maximum(reach, (parts.mean(axis=0) / whole - 1).mean(axis=0) - SETTLED)
    low = change + np.minimum(drift, 0) - reach
    high = change + np.maximum(drift, 0) + reach
    return list(zip(np.maximum(low, -1).tolist(), high.tolist(), strict=True))


def _measured(
    measure: Callable[[Scores], Sequence[float]], comparisons: Sequence[Comparison]
) -> np.ndarray:
    """The figures, indexed by [comparison, side, figure]. They are kept above zero."""
    return np.maximum([[measure(side.scores) for side in each] for each in comparisons], 1e-12)


def _tokens(scores: Scores) -> list[int]:
    return [tally.tokens for tally in scores.tallies.values()]
