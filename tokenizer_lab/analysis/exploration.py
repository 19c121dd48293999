"""Compares a candidate with its baseline, with previews where that is slow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from tokenizer_lab import limits
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.analysis.option_costs import against_bpe
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.candidates.candidate import Candidate, train_all
from tokenizer_lab.engine import Engine
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.tokenizer import Caution

T = TypeVar("T")
SLOW_TABLE_BYTES = 8 * limits.MB
PREVIEW_TABLE_BYTES = 2 * limits.MB


@dataclass(frozen=True)
class Exploration:
    """A comparison's rows, as the desk shows them."""

    comparison: Comparison
    size: int  # As reached.
    rows: list[Row]
    baseline_rows: list[Row]
    cautions: Sequence[Caution] = ()
    against_bpe: Sequence[Row] = ()  # On the same mix, where it has another algorithm.
    is_preview: bool = False

    @classmethod
    def of(cls, comparison: Comparison) -> "Exploration":
        size = comparison.candidate.scores.vocab_size
        return cls(comparison, size, comparison.rows(), comparison.baseline.rows())


def explore(comparison: Comparison, on_preview: Callable[[Exploration], None]) -> Exploration:
    """The exact result. Where the retrain is slow, `on_preview` first gets a `preview`."""
    if rough := preview(comparison):
        on_preview(rough)
    found, plain = Exploration.of(comparison), against_bpe(comparison.candidate)
    return replace(found, cautions=cautions(*comparison), against_bpe=plain.rows() if plain else ())


def preview(comparison: Comparison) -> Exploration | None:
    """A result from the frequent words, or None where the exact one is no long wait."""
    return quickly([comparison])[0] if _awaits_a_slow_run([comparison.candidate]) else None


def previewed(
    comparisons: Mapping[str, Comparison],
    work: Callable[[Mapping[str, Comparison]], T],
    on_preview: Callable[[T], None],
) -> T:
    """Returns `work(comparisons)`, after a preview on frequent words where training is slow."""
    if _awaits_a_slow_run([side for each in comparisons.values() for side in each]):
        on_preview(work({name: _on_frequent_words(each) for name, each in comparisons.items()}))
    return work(comparisons)


def quickly(comparisons: Sequence[Comparison]) -> list[Exploration]:
    """Explores the comparisons side by side. Where retraining is slow, these are previews."""
    if is_preview := is_slow(comparisons[0].candidate):
        comparisons = list(map(_on_frequent_words, comparisons))
    train_all([side for each in comparisons for side in each], "Previewing")
    return [replace(Exploration.of(each), is_preview=is_preview) for each in comparisons]


def is_slow(candidate: Candidate) -> bool:
    """Whether there are so many distinct words that a retrain takes a second or more."""
    engine, recipe = candidate.engine, candidate.live_recipe
    if not recipe:
        return False
    # Every other algorithm takes at least twice as long as BPE.
    least = SLOW_TABLE_BYTES // (1 if recipe.traits.every_size_from_one_run else 2)
    is_large = engine.training_text.total_bytes >= least
    return is_large and engine.trainer(recipe).distinct_bytes >= least


def _on_frequent_words(comparison: Comparison) -> Comparison:
    """The comparison on frequent words. Each quick side is retrained, so what they miss cancels."""
    engine = Engine(comparison.candidate.engine.collection, PREVIEW_TABLE_BYTES)

    def rough(side: Candidate) -> Candidate:
        return Candidate(engine, side.live_recipe, side.name) if side.is_quick else side.on(engine)

    return Comparison(*map(rough, comparison))


def _awaits_a_slow_run(candidates: Sequence[Candidate]) -> bool:
    due = [each for each in candidates if each.awaits_training]
    return bool(due) and all(each.is_quick for each in due) and is_slow(due[0])
