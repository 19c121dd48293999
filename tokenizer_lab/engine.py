"""Looks up a recipe's trainer and scorer, and caches what they give."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.metrics import table
from tokenizer_lab.metrics.encoded import scores_by_encoding
from tokenizer_lab.metrics.replay import ReplayScorer, side_by_side
from tokenizer_lab.metrics.scoring_text import ScoringText, scoring_texts
from tokenizer_lab.metrics.tally import Scores
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.recipe import Recipe
from tokenizer_lab.runtime import progress
from tokenizer_lab.runtime.cache import Key, fingerprint
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.hugging_face import as_served
from tokenizer_lab.training.bpe import Bpe
from tokenizer_lab.training.trainer import Trainer, TrainingText

Subject = Recipe | Tokenizer
DEFAULT_SIZES = (1000, 2000, 4000, 8000, 16_000, 32_000)
BYTES_PER_SLOT = 150  # With less text than this, a mix's trade-off no longer shows.


class Engine:
    def __init__(
        self,
        collection: Collection,
        table_bytes: int = limits.TRAINING_TABLE_BYTES,
        *,
        is_serving: bool = False,
    ) -> None:
        self.collection, self.cache, self.table_bytes = collection, collection.cache, table_bytes
        self.is_serving = is_serving

    def only(self, names: Sequence[str]) -> "Engine":
        """An engine on just these corpora, switched on or not."""
        return Engine(self.collection.only(names), self.table_bytes, is_serving=self.is_serving)

    def serving(self) -> "Engine":
        """One that scores text as a model gets it: a special token in it counts as one token."""
        return Engine(self.collection, self.table_bytes, is_serving=True)

    @cached_property
    def default_size(self) -> int:
        supported = sum(self.collection.train_bytes.values()) / BYTES_PER_SLOT
        return max(size for size in DEFAULT_SIZES if size <= max(supported, DEFAULT_SIZES[0]))

    @property
    def texts(self) -> dict[str, ScoringText]:
        return scoring_texts(self.collection)

    def size_of(self, subject: Subject) -> int:
        if isinstance(subject, Tokenizer):
            return subject.vocab_size
        return subject.vocab_size or max(self.default_size, subject.smallest_size)

    def shares(self, recipe: Recipe) -> mix.Shares:
        given, kinds = recipe.mix, self.collection.kinds(self.collection.trainable)
        given = given if isinstance(given, str) else mix.spread_over_kinds(given, kinds)
        return mix.mix_shares(given, self.collection.train_bytes)

    def settled(self, recipe: Recipe) -> Recipe:
        """With its size and every share spelled out, so more corpora later don't change it."""
        shares = {name: share for name, share in self.shares(recipe).items() if share}
        return replace(recipe, vocab_size=self.size_of(recipe), mix=mix.percentages(shares))

    def trainer(self, recipe: Recipe) -> Trainer:
        text = TrainingText(self.collection, self.table_bytes)
        return Trainer.of(recipe, self.shares(recipe), self.size_of(recipe), text)

    def replay(self, subject: Subject) -> ReplayScorer | None:
        """The scorer of an algorithm that has merges. Others are encoded."""
        if isinstance(subject, Recipe) and subject.traits.has_merges:
            return ReplayScorer(cast(Bpe, self.trainer(subject)), self.collection)
        return None

    @staticmethod
    def is_quick(subject: Subject) -> bool:
        """Whether it is a recipe of the kind that retrains fast enough to follow a slider."""
        return isinstance(subject, Recipe) and subject.traits.every_size_from_one_run

    def key(self, subject: Subject) -> str:
        """Subjects with equal keys are the same tokenizer."""
        if isinstance(subject, Tokenizer):
            return subject.digest
        return fingerprint(self.trainer(subject).inputs)

    def tokenizer(self, subject: Subject) -> Tokenizer:
        if isinstance(subject, Tokenizer):
            return subject
        return self.cache.get(("tokenizer", self.key(subject)), self.trainer(subject).train)

    def file_bytes(self, subject: Subject) -> int:
        replay = self.replay(subject)
        return replay.trainer.file_bytes() if replay else len(self.tokenizer(subject).file)

    def scores(self, subject: Subject) -> Scores:
        def compute() -> Scores:
            if self._finds_special_tokens(subject):
                return scores_by_encoding(self.texts, as_served(self.tokenizer(subject)))
            if replay := self.replay(subject):
                return replay.scores()
            return scores_by_encoding(self.texts, self.tokenizer(subject))

        return self.cache.get(self._scores_key(subject), compute)

    def has_scores(self, subject: Subject) -> bool:
        """Whether `scores` needs no training."""
        replay = self.replay(subject)
        return self.cache.has(self._scores_key(subject)) or bool(
            replay and self.cache.has(replay.key)
        )

    def score_all(self, recipes: Sequence[Recipe], doing: str) -> None:
        """Fills the cache. Where they can, sizes of one mix share a run, and runs go at once."""
        runs: dict[str, dict[Key, ReplayScorer]] = {}
        for recipe in recipes:
            replay = self.replay(recipe)
            if replay and recipe.sizes_are_free and not self.has_scores(recipe):
                runs.setdefault(replay.trainer.mix_key, {})[self._scores_key(recipe)] = replay
        for key, scores in side_by_side(list(runs.values()), doing):
            self.cache.put(key, scores)
        for done, recipe in enumerate(recipes):
            if not self.has_scores(recipe):
                progress.report(done / len(recipes), doing)
            with progress.muted():
                self.scores(recipe)

    def token_uses(self, subject: Subject) -> np.ndarray:
        """How often each id occurs in the held-out text."""
        replay = self.replay(subject)
        return replay.token_uses() if replay else np.asarray(self.scores(subject).token_uses)

    def token_curves(self, recipe: Recipe, sizes: Sequence[int]) -> dict[str, list[int]]:
        """Held-out tokens of each corpus at each vocabulary size."""
        if recipe.sizes_are_free and (replay := self.replay(at_size(recipe, max(sizes)))):
            return replay.token_curves(sizes)
        recipes = [replace(recipe, vocab_size=size) for size in sizes]
        self.score_all(recipes, "Training at each size")
        return {n: [self.scores(each).tallies[n].tokens for each in recipes] for n in self.texts}

    def rows(self, subject: Subject, baseline: Subject | None = None) -> list[table.Row]:
        before = self.scores(baseline).tallies if baseline else None
        rows = table.rows(self.scores(subject).tallies, self.collection.pivots, before)
        if isinstance(subject, Recipe):
            shares, natural = self.shares(subject), mix.normalised(self.collection.train_bytes)
            for row in rows:
                row["share"] = shares[row["corpus"]]
                row["repetition"] = table.ratio(row["share"], natural[row["corpus"]])
        return rows

    def special_tokens_in_text(self, subject: Subject) -> dict[str, list[str]]:
        """For each corpus whose held-out text spells some, which."""

        def find() -> dict[str, list[str]]:
            splitter, surveys = Splitter(special_tokens=tokens), self.collection.surveys
            runs = {
                n: {*splitter.for_training(s.held_out).tokens} - {-1} for n, s in surveys.items()
            }
            return {name: [tokens[i] for i in sorted(runs[name])] for name in runs if runs[name]}

        tokens = (subject.conventions if isinstance(subject, Recipe) else subject).special_tokens
        return self.cache.get(("spelled", self.collection.scoring_key, tokens), find, disk=False)

    def _finds_special_tokens(self, subject: Subject) -> bool:
        return self.is_serving and bool(self.special_tokens_in_text(subject))

    def _scores_key(self, subject: Subject) -> Key:
        kind = "served" if self._finds_special_tokens(subject) else "scores"
        return kind, self.key(subject), self.collection.scoring_key


def equal_shares(subject: Subject) -> Recipe:
    """The usual baseline: the subject's own size and algorithm, with equal shares."""
    if isinstance(subject, Recipe):
        return replace(subject, mix={})
    return at_size(Recipe(), subject.vocab_size)


def at_size(recipe: Recipe, size: int) -> Recipe:
    """As near to it as a vocabulary can be."""
    return replace(recipe, vocab_size=min(max(size, recipe.smallest_size), limits.VOCAB_SIZE))
