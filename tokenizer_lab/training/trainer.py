"""What every algorithm's trainer is given, and what it offers."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import ClassVar

from tokenizer_lab import limits
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.folds import Fold
from tokenizer_lab.corpus.passes import RankedSample
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.recipe import Recipe, mix
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.runtime.pool import Allowance
from tokenizer_lab.tokenizer import Caution, Concern, Tokenizer
from tokenizer_lab.tokenizer.export import Files
from tokenizer_lab.training.weighted import bytes_of, within

# The kernel takes about 25 times its words' bytes, so large retrains wait for each other.
WORDS_IN_TRAINING = Allowance(4 * limits.TRAINING_TABLE_BYTES)


class TrainingText:
    """A trainer's only way to the corpora. Its `repr` changes with anything that it gives."""

    def __init__(self, collection: Collection, table_bytes: int, fold: Fold) -> None:
        self._collection, self._table_bytes, self._fold = collection, table_bytes, fold
        self.cache, self.train_bytes = collection.cache, collection.bytes_in(fold)
        self.total_bytes = sum(self.train_bytes.values())
        # SentencePiece's result depends on the order, so no rename may change it.
        self.names = sorted(collection.corpora, key=lambda name: collection.known[name].id)

    def __repr__(self) -> str:
        # A corpus with no share counts too: it takes room in the tables, and adds to the sample.
        surveys = self._collection.surveys
        corpora = [(n, surveys[n].training_key) for n in self.names if self.train_bytes[n]]
        return fingerprint(corpora, self._table_bytes, self._fold)

    def tables(self, splitter: Splitter, most_bytes: int | None = None) -> dict[str, WordTable]:
        def fit() -> dict[str, WordTable]:
            counts = self._collection.counts(splitter, self._fold)
            return within({n: counts[n] for n in self.names}, self._bound(most_bytes))

        return self._collection.prepared.get(("tables", self, splitter, most_bytes), fit)

    def samples(self, most_bytes: int) -> dict[str, RankedSample]:
        return self._collection.samples(most_bytes, self._fold)

    def exact_from(self, splitter: Splitter, most_bytes: int | None) -> dict[str, int]:
        """For each table that was thinned, the count from which it is exact."""

        def compute() -> dict[str, int]:
            tables = self.tables(splitter, most_bytes)
            return {name: each.exact_from for name, each in tables.items() if each.exact_from > 1}

        if self.total_bytes <= min(self._bound(most_bytes), limits.CORPUS_TABLE_BYTES):
            return {}
        return self.cache.get(("thinned", self, splitter, most_bytes), compute)

    def _bound(self, most_bytes: int | None) -> int:
        return min(most_bytes or self._table_bytes, self._table_bytes)


@dataclass(frozen=True)
class TrainingInputs:
    """Everything that decides a tokenizer, and nothing else. Its `repr` is the cache key."""

    text: TrainingText
    weights: Mapping[str, int]  # The mix, in the unit that the trainer takes.
    size: int
    options: Recipe  # Without a mix or a size, which can each be written in several ways.


@dataclass(frozen=True)
class Trainer(ABC):
    inputs: TrainingInputs
    table_bytes: ClassVar[int | None] = None  # Its own bound on distinct words, if it has one.

    @staticmethod
    def of(recipe: Recipe, shares: mix.Shares, size: int, text: TrainingText) -> "Trainer":
        kind: type[Trainer] = pkgutil.resolve_name(f"{__package__}.{recipe.traits.trainer}")
        weights = kind.weights(shares, text.train_bytes)
        weights = {name: weights[name] for name in text.names if weights[name]}
        return kind(TrainingInputs(text, weights, size, replace(recipe, mix={}, vocab_size=None)))

    @staticmethod
    def weights(shares: mix.Shares, train_bytes: Mapping[str, int]) -> dict[str, int]:
        return mix.multipliers(shares, train_bytes)

    @abstractmethod
    def train(self) -> Tokenizer: ...

    def files(self, tokenizer: Tokenizer) -> tuple[Files, dict[str, object]]:
        """What to export of the tokenizer that it trained, and what to add to the manifest."""
        return {"tokenizer.json": tokenizer.file}, {}

    def left_out(self) -> list[Caution]:
        thinned = self.inputs.text.exact_from(self.splitter, self.table_bytes)
        names = [name for name in thinned if name in self.inputs.weights]
        exact_from = [thinned[name] for name in names]
        return [Caution(Concern.THINNED, names, [max(exact_from)])] if names else []

    def its_turn(self) -> AbstractContextManager[None]:
        """Waits until its words fit in memory beside those of the other retrains."""
        return WORDS_IN_TRAINING.taking(bytes_of(self.tables))

    @property
    def splitter(self) -> Splitter:
        return Splitter.of(self.inputs.options.conventions)

    @property
    def tables(self) -> dict[str, WordTable]:
        return self.inputs.text.tables(self.splitter, self.table_bytes)

    @property
    def distinct_bytes(self) -> int:
        """The bytes of the distinct words in `tables`, which tell how long training takes."""
        key = "distinct", self.inputs.text, self.splitter, self.table_bytes
        return self.inputs.text.cache.get(key, lambda: bytes_of(self.tables))
