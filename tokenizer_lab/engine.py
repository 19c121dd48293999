"""Trains and scores on a collection of corpora. It wires and caches, no more.

Numba and the tokenizer libraries are imported only where something must be computed, so a
command whose results are all cached starts quickly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from tokenizer_lab import limits, mix, progress
from tokenizer_lab.cache import Key, fingerprint
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.parallel import pivot
from tokenizer_lab.metrics import cautions, table, tally
from tokenizer_lab.metrics.scoring_text import ScoringText
from tokenizer_lab.metrics.tally import Scores
from tokenizer_lab.pool import Pool
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.training.merges import MergeRun, Size, bpe_tokenizer

if TYPE_CHECKING:
    from tokenizer_lab.training.bpe import Trainer

Subject = Recipe | Tokenizer
DEFAULT_SIZES = (1000, 2000, 4000, 8000, 16_000, 32_000)
BYTES_PER_SLOT = 150  # With less text than this, a mix's trade-off no longer shows.
SLOW_TABLE_BYTES = 8 * limits.MB
PREVIEW_TABLE_BYTES = 2 * limits.MB
ALL_MERGES = limits.VOCAB_SIZE - 256
MOST_RETRAINS_AT_ONCE = 4  # Each holds its own copy of the words.


class Engine:
    def __init__(
        self, collection: Collection, table_bytes: int = limits.TRAINING_TABLE_BYTES
    ) -> None:
        self.collection, self.cache, self.table_bytes = collection, collection.cache, table_bytes
        self._trainer: tuple[str, Trainer] | None = None

    @cached_property
    def default_size(self) -> int:
        supported = sum(self.collection.train_bytes.values()) / BYTES_PER_SLOT
        return max(size for size in DEFAULT_SIZES if size <= max(supported, DEFAULT_SIZES[0]))

    def only(self, names: Sequence[str]) -> "Engine":
        """An engine on just these corpora, switched on or not."""
        return Engine(self.collection.only(names))

    def size_of(self, subject: Subject) -> int:
        if isinstance(subject, Tokenizer):
            return subject.vocab_size
        return subject.vocab_size or max(self.default_size, subject.smallest_size)

    def shares(self, recipe: Recipe) -> mix.Shares:
        return mix.mix_shares(recipe.mix, self.collection.train_bytes)

    def settled(self, recipe: Recipe) -> Recipe:
        """With its size and every share spelled out, so more corpora later don't change it."""
        shares = {name: share for name, share in self.shares(recipe).items() if share}
        return replace(recipe, vocab_size=self.size_of(recipe), mix=mix.percentages(shares))

    def equal_shares(self, subject: Subject) -> Recipe:
        """The usual baseline: the subject's own size and algorithm, with equal shares."""
        if isinstance(subject, Recipe):
            return replace(subject, mix={})
        return Recipe(
            vocab_size=min(max(subject.vocab_size, Recipe().smallest_size), limits.VOCAB_SIZE)
        )

    def tokenizer(self, subject: Subject) -> Tokenizer:
        if isinstance(subject, Tokenizer):
            return subject
        return self.cache.get(("tokenizer", self.key(subject)), lambda: self._train(subject))

    def scores(self, subject: Subject) -> Scores:
        return self.cache.get(self._scores_key(subject), lambda: self._score(subject))

    def token_uses(self, subject: Subject) -> np.ndarray:
        """How often each id occurs in the held-out text."""
        if not is_bpe(subject):
            return np.asarray(self.scores(subject).token_uses)
        from tokenizer_lab.metrics.replay import token_uses_at

        run, trainer = self._merge_run(subject), self.trainer(subject.split_rule)
        return token_uses_at(trainer, self.texts, run, self._size(subject))

    def has_scores(self, subject: Subject) -> bool:
        """Whether `scores` needs no training."""
        if self.cache.has(self._scores_key(subject)):
            return True
        return is_bpe(subject) and self.cache.has(self._run_key(subject))

    def scores_of_many(self, recipes: Sequence[Recipe], doing: str) -> list[Scores]:
        """BPE trains side by side, once a mix, and only as far as the largest size asked for."""
        found = [self.scores(recipe) if self.has_scores(recipe) else None for recipe in recipes]
        groups: dict[Key, list[int]] = {}
        for index, recipe in enumerate(recipes):
            if not found[index] and recipe.algorithm == "bpe":
                groups.setdefault(self._run_key(recipe), []).append(index)
        tasks = [[recipes[index] for index in group] for group in groups.values()]
        for group, results in zip(groups.values(), self._run_tasks(tasks, doing), strict=True):
            for index, scores in zip(group, results, strict=True):
                self.cache.put(self._scores_key(recipes[index]), scores)
                found[index] = scores
        for index, recipe in enumerate(recipes):
            if not found[index]:
                progress.report(index / len(recipes), doing)
                with progress.muted():
                    found[index] = self.scores(recipe)
        return [scores for scores in found if scores]

    def rows(self, subject: Subject, baseline: Subject | None = None) -> list[table.Row]:
        before = self.scores(baseline) if baseline else None
        rows = self.rows_of(self.scores(subject), before)
        if isinstance(subject, Recipe):
            shares, natural = self.shares(subject), mix.normalised(self.collection.train_bytes)
            for row in rows:
                row["share"] = shares[row["corpus"]]
                row["repetition"] = table.ratio(row["share"], natural[row["corpus"]])
        return rows

    def rows_of(self, scores: Scores, baseline: Scores | None = None) -> list[table.Row]:
        tallies = {name: scores.tallies[name] for name in self.collection.corpora}
        return table.rows(tallies, self.pivots, baseline.tallies if baseline else None)

    def cautions(self, subject: Subject, baseline: Subject | None = None) -> list[str]:
        scores = self.scores(subject)
        found = cautions.about_lost_text(scores, "This tokenizer")
        if baseline:
            found += cautions.about_lost_text(self.scores(baseline), "The baseline")
            if self.size_of(baseline) != self.size_of(subject):
                found.append(
                    f"The baseline has {self.size_of(baseline):,} tokens and this tokenizer "
                    f"{self.size_of(subject):,}. The larger vocabulary hides regressions."
                )
        if isinstance(subject, Recipe):
            found += cautions.about_size(scores, self.size_of(subject))
            found += cautions.about_memorising(scores, self.shares(subject))
            found += cautions.about_untrained(self.collection.untrained)
            found += cautions.about_thinning(self._thinned(subject.split_rule))
        return found + cautions.about_corpora(self.collection.surveys)

    def token_curves(self, recipe: Recipe, sizes: Sequence[int]) -> dict[str, list[int]]:
        """Held-out tokens of each corpus at each vocabulary size."""
        if recipe.algorithm != "bpe":
            recipes = [replace(recipe, vocab_size=size) for size in sizes]
            found = self.scores_of_many(recipes, "Training at each size")
            return {name: [each.tallies[name].tokens for each in found] for name in self.texts}

        def compute() -> dict[str, list[int]]:
            run, riders = self._merge_run(recipe), self.trainer(recipe.split_rule).riders
            merges = np.array(sizes) - recipe.smallest_size
            return {
                name: riders[name]
                .token_curve(run.closes[name], text.held_out_bytes, merges)
                .tolist()
                for name, text in self.texts.items()
            }

        key = ("curves", self._run_key(recipe), recipe.smallest_size, tuple(sizes))
        return self.cache.get(key, compute, disk=False)

    def merges(self, recipe: Recipe) -> np.ndarray:
        """All the merges there are, so that no other size retrains.

        Held-out text rides along only once something has been scored: preparing it takes time.
        """
        if self._trainer or self.cache.has(self._run_key(recipe)):
            return self._merge_run(recipe).merges
        from tokenizer_lab.training.bpe import Trainer
        from tokenizer_lab.training.weighted import within

        def without_scoring() -> np.ndarray:
            tables = within(self.collection.counts(recipe.split_rule), self.table_bytes)
            return Trainer(tables, {}).run(self.multipliers(recipe), ALL_MERGES).merges

        return self.cache.get(("unscored", self._mix_key(recipe)), without_scoring)

    def trainer(self, split_rule: str) -> "Trainer":
        from tokenizer_lab.training.bpe import HeldOutWords, Trainer
        from tokenizer_lab.training.weighted import within

        with self.cache.turn(("trainer", id(self))):
            if not self._trainer or self._trainer[0] != split_rule:
                tables = within(self.collection.counts(split_rule), self.table_bytes)
                riders = {
                    name: HeldOutWords.of(text.text, split_rule)
                    for name, text in self.texts.items()
                }
                self._trainer = split_rule, Trainer(tables, riders)
            return self._trainer[1]

    def preview(self, recipe: Recipe) -> "Engine | None":
        """An engine on the frequent words alone, where `recipe` would take over a second or so."""
        if not is_bpe(recipe) or self.has_scores(recipe):
            return None
        exact = self.trainer(recipe.split_rule)
        if sum(len(each.data) for each in exact.tables.values()) < SLOW_TABLE_BYTES:
            return None
        from tokenizer_lab.training.weighted import within

        quick = Engine(self.collection, PREVIEW_TABLE_BYTES)
        key = ("preview", self.scoring_key, recipe.split_rule)
        tables = self.cache.get(key, lambda: within(exact.tables, PREVIEW_TABLE_BYTES), disk=False)
        quick.texts, quick._trainer = self.texts, (recipe.split_rule, replace(exact, tables=tables))
        return quick

    @cached_property
    def texts(self) -> dict[str, ScoringText]:
        surveys = self.collection.surveys
        keys = {name: ("scoring", survey.scoring_key) for name, survey in surveys.items()}
        found = {name: self.cache.find(key) for name, key in keys.items()}
        missing = [name for name in found if found[name] is None]
        has_training = any(surveys[name].train_bytes for name in missing)
        counts = self.collection.counts("default") if has_training else {}

        def prepare(name: str) -> ScoringText:
            return ScoringText.of(
                surveys[name], counts[name] if surveys[name].train_bytes else None
            )

        for name, text in zip(
            missing, Pool().map(prepare, missing, "Finding rare terms"), strict=True
        ):
            self.cache.put(keys[name], text)
            found[name] = text
        return found

    @cached_property
    def pivots(self) -> dict[str, str]:
        """For each parallel corpus, the language that its premium is against."""
        corpora = self.collection.corpora.values()
        sets = {c.parallel: [m for m in corpora if m.parallel == c.parallel] for c in corpora}
        leaders = {label: pivot(members) for label, members in sets.items() if len(members) > 1}
        return {
            c.name: leaders[c.parallel] for c in corpora if c.parallel and c.parallel in leaders
        }

    def multipliers(self, recipe: Recipe) -> dict[str, int]:
        return mix.multipliers(self.shares(recipe), self.collection.train_bytes)

    def key(self, subject: Subject) -> str:
        """Equal for subjects that give the same tokenizer."""
        if isinstance(subject, Tokenizer):
            return subject.digest
        options = subject.algorithm, self.size_of(subject), subject.special_tokens
        return fingerprint(self._mix_key(subject), options)

    @cached_property
    def scoring_key(self) -> str:
        return fingerprint(sorted((n, s.scoring_key) for n, s in self.collection.surveys.items()))

    def facts(self, recipe: Recipe) -> dict[str, Any]:
        """What it takes to train the same tokenizer again."""
        return {
            "recipe": asdict(self.settled(recipe)),
            "holdout": self.collection.holdout,
            "corpora": self.collection.facts(),
        }

    def _mix_key(self, recipe: Recipe) -> Key:
        surveys = self.collection.surveys
        weights = [
            (name, surveys[name].training_key, m)
            for name, m in self.multipliers(recipe).items()
            if m
        ]
        return sorted(weights), recipe.split_rule, self.table_bytes

    def _merge_run(self, recipe: Recipe) -> MergeRun:
        return self.cache.get(
            self._run_key(recipe),
            lambda: self.trainer(recipe.split_rule).run(self.multipliers(recipe), ALL_MERGES),
        )

    def _run_key(self, recipe: Recipe) -> Key:
        return "merges", fingerprint(self._mix_key(recipe)), self.scoring_key

    def _scores_key(self, subject: Subject) -> Key:
        return "scores", self.key(subject), self.scoring_key

    def _thinned(self, split_rule: str) -> dict[str, int]:
        def compute() -> dict[str, int]:
            tables = self.trainer(split_rule).tables
            return {name: each.exact_from for name, each in tables.items() if each.exact_from > 1}

        if sum(self.collection.train_bytes.values()) <= min(
            self.table_bytes, limits.CORPUS_TABLE_BYTES
        ):
            return {}
        return self.cache.get(("thinned", self.scoring_key, split_rule, self.table_bytes), compute)

    def _train(self, recipe: Recipe) -> Tokenizer:
        if recipe.algorithm == "bpe":
            return bpe_tokenizer(self.merges(recipe)[: self._size(recipe).merges], recipe)
        from tokenizer_lab.training import algorithms

        return algorithms.train(self.collection, recipe, self.size_of(recipe), self.table_bytes)

    def _score(self, subject: Subject) -> Scores:
        if not is_bpe(subject):
            return tally.by_encoding(self.texts, self.tokenizer(subject))
        from tokenizer_lab.metrics.replay import scores_at

        run, trainer = self._merge_run(subject), self.trainer(subject.split_rule)
        return scores_at(trainer, self.texts, run, self._size(subject))

    def _run_tasks(self, tasks: list[list[Recipe]], doing: str) -> Iterator[list[Scores]]:
        for rule, group in groupby(tasks, key=lambda recipes: recipes[0].split_rule):
            from tokenizer_lab.metrics.replay import train_and_score

            items = [(self.multipliers(same[0]), list(map(self._size, same))) for same in group]
            pool = replace(self.collection.pool, most_threads=MOST_RETRAINS_AT_ONCE)
            yield from pool.map(train_and_score, items, doing, self.trainer(rule), self.texts)

    def _size(self, recipe: Recipe) -> Size:
        return Size(recipe.smallest_size, self.size_of(recipe) - recipe.smallest_size)


def is_bpe(subject: Subject) -> TypeGuard[Recipe]:
    return isinstance(subject, Recipe) and subject.algorithm == "bpe"
