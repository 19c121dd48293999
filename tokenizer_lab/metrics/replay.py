"""Scores BPE at any size from the held-out text that rode through training. Nothing is encoded."""

from collections.abc import Mapping

import numpy as np

from tokenizer_lab import progress
from tokenizer_lab.metrics.scoring_text import ScoringText
from tokenizer_lab.metrics.tally import Scores, Tally, from_token_ends
from tokenizer_lab.pool import Pool
from tokenizer_lab.training.bpe import Trainer
from tokenizer_lab.training.merges import MergeRun, Size


def scores_at(
    trainer: Trainer, texts: Mapping[str, ScoringText], run: MergeRun, size: Size
) -> Scores:
    merges = min(size.merges, len(run.merges))

    def tally(name: str) -> Tally:
        ends = trainer.riders[name].token_ends(run.closes[name], merges)
        return from_token_ends(texts[name], ends)

    with progress.muted():
        tallies = list(Pool().map(tally, list(texts), "Scoring"))
    return Scores(size.reserved + merges, dict(zip(texts, tallies, strict=True)))


def token_uses_at(
    trainer: Trainer, texts: Mapping[str, ScoringText], run: MergeRun, size: Size
) -> np.ndarray:
    merges = min(size.merges, len(run.merges))
    uses = np.zeros(size.reserved + merges, np.int64)
    for name, text in texts.items():
        rider, past_special_tokens = trainer.riders[name], uses[size.reserved - 256 :]
        past_special_tokens += rider.token_uses(run.closes[name], text.held_out_bytes, merges)
    return uses


def train_and_score(
    trainer: Trainer, texts: Mapping[str, ScoringText], task: tuple[dict[str, int], list[Size]]
) -> list[Scores]:
    """One mix, trained only as far as the largest of its sizes."""
    multipliers, sizes = task
    run = trainer.run(multipliers, max(size.merges for size in sizes))
    return [scores_at(trainer, texts, run, size) for size in sizes]
