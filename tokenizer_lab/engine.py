"""Looks up a recipe's trainer and scorer, and caches their results."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from tokenizer_lab import limits
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.folds import WHOLE, Fold
from tokenizer_lab.metrics.encoded import scores_by_encoding
from tokenizer_lab.metrics.held_out_words import held_out_words
from tokenizer_lab.metrics.matched import scores_by_matching
from tokenizer_lab.metrics.replay import MOST_RETRAINS_AT_ONCE, ReplayScorer, side_by_side
from tokenizer_lab.metrics.scoring_text import ScoringText, scoring_texts
from tokenizer_lab.metrics.tally import Scores
from tokenizer_lab.recipe import Recipe, mix
from tokenizer_lab.runtime.cache import Key, fingerprint
from tokenizer_lab.runtime.pool import Pool
from tokenizer_lab.tokenizer import JsonTokenizer, Tokenizer
from tokenizer_lab.training.bpe import Bpe
from tokenizer_lab.training.trainer import Trainer, TrainingText

DEFAULT_SIZES = (1000, 2000, 4000, 8000, 16_000, 32_000)
# Tokens that are not learned from the text can take this share of the default size before it grows.
SHARE_TO_SPARE = 0.5
BYTES_PER_SLOT = 150  # For the default size. Stored recipes rest on it, so it must never change.


class Engine:
    """Trains recipes on a collection of corpora, and scores tokenizers on its held-out text."""

    def __init__(
        self,
        collection: Collection,
        table_bytes: int = limits.TRAINING_TABLE_BYTES,
        fold: Fold = WHOLE,
    ) -> None:
        self.fold = fold
        self.collection = collection
        self.cache = collection.cache
        self.table_bytes = table_bytes

    def only(self, names: Sequence[str]) -> "Engine":
        """An engine on just these corpora, switched on or not."""
        return Engine(self.collection.only(names), self.table_bytes)

    @cached_property
    def absent_pivot_engine(self) -> "Engine | None":
        """An engine on the pivots that are switched off. The premiums still need them scored."""
        absent = {*self.collection.pivots.values()} - self.collection.corpora.keys()
        return self.only(sorted(absent)) if absent else None

    def folds(self, parts: int) -> list["Engine"]:
        """An engine for each fold of the training text. All score on the same held-out text."""
        return [Engine(self.collection, self.table_bytes, Fold(n, parts)) for n in range(parts)]

    @cached_property
    def default_size(self) -> int:
        supported = sum(self.collection.train_bytes.values()) / BYTES_PER_SLOT
        largest_allowed = max(supported, DEFAULT_SIZES[0])
        return max(size for size in DEFAULT_SIZES if size <= largest_allowed)

    @property
    def texts(self) -> dict[str, ScoringText]:
        return scoring_texts(self.collection)

    @cached_property
    def training_text(self) -> TrainingText:
        return TrainingText(self.collection, self.table_bytes, self.fold)

    def size_of(self, recipe: Recipe) -> int:
        """The size asked for. Else the default, with added room for many fixed tokens or terms."""
        if recipe.vocab_size:
            return recipe.vocab_size
        size = self.default_size
        fixed_slots = recipe.smallest_size - 256
        if recipe.keep_whole:
            fixed_slots += cast(Bpe, self.trainer(recipe.at_size(size))).slots_for_terms
        if fixed_slots > size * SHARE_TO_SPARE:
            size += 1000 * math.ceil(fixed_slots / 1000)
        return min(size, limits.VOCAB_SIZE)

    def shares(self, recipe: Recipe) -> mix.Shares:
        roster = self.collection.roster(self.collection.trainable)
        typed_mix = recipe.mix if isinstance(recipe.mix, str) else roster.spread(recipe.mix)
        return mix.mix_shares(typed_mix, self.collection.full_bytes)

    def settled(self, recipe: Recipe) -> Recipe:
        """The recipe with its size and every share spelled out."""
        shares = {name: share for name, share in self.shares(recipe).items() if share}
        return replace(recipe, vocab_size=self.size_of(recipe), mix=mix.percentages(shares))

    def trainer(self, recipe: Recipe) -> Trainer:
        return Trainer.of(recipe, self.shares(recipe), self.size_of(recipe), self.training_text)

    def replay(self, recipe: Recipe) -> ReplayScorer | None:
        """The scorer that replays the recipe's merges. None where the text must be encoded."""
        if not recipe.traits.has_merges or self._has_unusual_tokens(recipe):
            return None
        return ReplayScorer(cast(Bpe, self.trainer(recipe)), self.collection)

    def key(self, recipe: Recipe) -> str:
        """A hash that is equal for recipes that give the same tokenizer."""
        return fingerprint(self.trainer(recipe).inputs)

    def tokenizer(self, recipe: Recipe) -> Tokenizer:
        return self.cache.get(("tokenizer", self.key(recipe)), self.trainer(recipe).train)

    def scores(self, recipe: Recipe) -> Scores:
        def compute() -> Scores:
            if replay := self.replay(recipe):
                return replay.scores()
            tokenizer = self.tokenizer(recipe)
            splitter = self.trainer(recipe).splitter
            if recipe.traits.is_greedy and not self._has_unusual_tokens(recipe):
                held_out = held_out_words(self.collection, splitter)
                return scores_by_matching(held_out, cast(JsonTokenizer, tokenizer))
            return self.encoded(tokenizer)

        return self.cache.get(self._scores_key(recipe), compute)

    def encoded(self, tokenizer: Tokenizer) -> Scores:
        """The scores of any tokenizer, from really encoding the held-out text."""
        key = "encoded", tokenizer.digest, self.collection.scoring_key
        return self.cache.get(key, lambda: scores_by_encoding(self.texts, tokenizer))

    def has_scores(self, recipe: Recipe) -> bool:
        """Whether `scores` needs no training."""
        if self.cache.has(self._scores_key(recipe)):
            return True
        return bool((replay := self.replay(recipe)) and self.cache.has(replay.key))

    def score_all(self, recipes: Sequence[Recipe], doing: str) -> None:
        """Caches each recipe's scores, in parallel. Where they can, sizes of a mix share a run."""
        runs: dict[str, dict[Key, ReplayScorer]] = {}
        for recipe in recipes:
            replay = self.replay(recipe)
            if replay and recipe.one_run_gives_every_size and not self.has_scores(recipe):
                runs.setdefault(replay.trainer.mix_key, {})[self._scores_key(recipe)] = replay
        for key, scores in side_by_side(list(runs.values()), doing):
            self.cache.put(key, scores)
        unscored = [recipe for recipe in recipes if not self.has_scores(recipe)]
        list(Pool(most_threads=MOST_RETRAINS_AT_ONCE).map(self.scores, unscored, doing))

    def token_curves(self, recipe: Recipe, sizes: Sequence[int]) -> dict[str, list[int]]:
        """Held-out tokens of each corpus at each vocabulary size."""
        if recipe.one_run_gives_every_size and (replay := self.replay(recipe.at_size(max(sizes)))):
            return replay.token_curves(sizes)
        recipes = [replace(recipe, vocab_size=size) for size in sizes]
        self.score_all(recipes, "Training at each size")
        return {n: [self.scores(each).tallies[n].tokens for each in recipes] for n in self.texts}

    def _has_unusual_tokens(self, recipe: Recipe) -> bool:
        unusual = [token.encode() for token in recipe.conventions.unusual_tokens]
        return any(token in each.text.data for token in unusual for each in self.texts.values())

    def _scores_key(self, recipe: Recipe) -> Key:
        return "scores", self.key(recipe), self.collection.scoring_key
