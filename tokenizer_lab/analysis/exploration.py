"""A candidate against its baseline, as the desk shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tokenizer_lab import limits
from tokenizer_lab.analysis.cautions import cautions
from tokenizer_lab.analysis.examples import Example
from tokenizer_lab.analysis.option_costs import against_bpe
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.candidates.candidate import Candidate
from tokenizer_lab.metrics.table import Row, overall_cost
from tokenizer_lab.recipe.mix import Shares
from tokenizer_lab.tokenizer import Caution, Concern

SLOW_TABLE_BYTES = 8 * limits.MB


@dataclass(frozen=True)
class Exploration:
    """A comparison's rows, as the desk shows them."""

    comparison: Comparison
    size: int  # The vocabulary size that was reached.
    rows: list[Row]
    baseline_rows: list[Row]
    cautions: Sequence[Caution] = ()
    against_bpe: Sequence[Row] = ()  # Against BPE on the same mix, if the candidate is not BPE.
    overall_against_bpe: float = 0
    own_sentence: Example | None = None  # In a preview, as the nearest exact stop splits it.
    is_preview: bool = False  # Whether the rows are estimates.

    @classmethod
    def of(cls, comparison: Comparison, sentence: str = "") -> "Exploration":
        size = comparison.candidate.scores.vocab_size
        example = Example.of(comparison, sentence) if sentence else None
        return cls(
            comparison, size, comparison.rows(), comparison.baseline.rows(), own_sentence=example
        )


def explore(
    comparison: Comparison, traffic: Callable[[], Shares], sentence: str = ""
) -> Exploration:
    """The comparison's rows and cautions, and how the candidate's algorithm does against BPE.

    `traffic` is called only for the comparison with BPE.
    """
    exploration = replace(Exploration.of(comparison, sentence), cautions=cautions(*comparison))
    if not (bpe_comparison := against_bpe(comparison.candidate)):
        return exploration
    now, before = (overall_cost(side.rows(), traffic()) for side in bpe_comparison)
    exploration = replace(
        exploration, against_bpe=bpe_comparison.rows(), overall_against_bpe=now / before - 1
    )
    if now > before and _superwords_win_on_training_text(bpe_comparison):
        caution = Caution(Concern.SUPERWORDS_LACK_TEXT, figures=[exploration.overall_against_bpe])
        return replace(exploration, cautions=[caution, *exploration.cautions])
    return exploration


def _superwords_win_on_training_text(bpe_comparison: Comparison) -> bool:
    recipe = bpe_comparison.candidate.live_recipe
    ours, of_bpe = (
        sum(t.seen_tokens for t in side.scores.tallies.values()) for side in bpe_comparison
    )
    return bool(recipe and recipe.traits.crosses_words) and ours < of_bpe


def is_slow(candidate: Candidate) -> bool:
    """Whether there are so many distinct words that a retrain takes a second or more."""
    engine = candidate.engine
    recipe = candidate.live_recipe
    if not recipe:
        return False
    # Every other algorithm takes at least twice as long as BPE.
    least = SLOW_TABLE_BYTES // (1 if recipe.traits.every_size_from_one_run else 2)
    is_large = engine.training_text.total_bytes >= least
    return is_large and engine.trainer(recipe).distinct_bytes >= least
