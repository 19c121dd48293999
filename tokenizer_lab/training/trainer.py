"""What every algorithm's trainer is given, and what it offers."""

import math
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.folds import Fold
from tokenizer_lab.corpus.passes import RankedSample
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.recipe import Recipe, mix
from tokenizer_lab.runtime.cache import fingerprint
from tokenizer_lab.runtime.pool import Allowance
from tokenizer_lab.tokenizer import Caution, Concern, Tokenizer
from tokenizer_lab.tokenizer.exporting.export import Files
from tokenizer_lab.training.weighted import Floors, Tables, bytes_of, floors_within, thinned

# The kernel takes about 25 times its words' bytes, so large retrains wait for each other.
WORDS_IN_TRAINING = Allowance(4 * limits.TRAINING_TABLE_BYTES)


@dataclass(frozen=True)
class Profile:
    bytes_by_count: np.ndarray
    exact_from: int  # The lowest exact count. Above 1 if the corpus was thinned when counted.


class TrainingText:
    """A trainer's only way to the corpora. Its `repr` changes with anything that it gives."""

    def __init__(self, collection: Collection, table_bytes: int, fold: Fold) -> None:
        self._collection = collection
        self.table_bytes = table_bytes
        self._fold = fold
        self.cache = collection.cache
        self.train_bytes = collection.bytes_in(fold)
        self.total_bytes = sum(self.train_bytes.values())
        # SentencePiece's result depends on the order, so no rename may change it.
        self.names = sorted(collection.corpora, key=lambda name: collection.known[name].id)

    def __repr__(self) -> str:
        # A corpus with no share counts too: it adds to the size of Unigram's sample.
        surveys = self._collection.surveys
        corpora = [(n, surveys[n].training_key) for n in self.names if self.train_bytes[n]]
        return fingerprint(corpora, self.table_bytes, self._fold)

    def counts(self, splitter: Splitter) -> Tables:
        """Each corpus's words. They stay in memory unless they are past the bound."""
        prepared = self._collection.prepared
        key = ("tables", self, splitter)
        if not (tables := prepared.find(key)):
            tables = self._collection.counts(splitter, self._fold)
            if bytes_of(tables) <= self.table_bytes:
                prepared.put(key, tables)
        return tables

    def profiles(self, splitter: Splitter) -> dict[str, Profile]:
        """What is needed of `counts` to tell how a mix is thinned, without loading them."""

        def compute() -> dict[str, Profile]:
            tables = self.counts(splitter).items()
            return {name: Profile(each.bytes_by_count(), each.exact_from) for name, each in tables}

        return self.cache.get(("profiles", self, splitter), compute)

    def samples(self, most_bytes: int) -> dict[str, RankedSample]:
        return self._collection.samples(most_bytes, self._fold)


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
    table_bytes: ClassVar[int] = limits.TRAINING_TABLE_BYTES  # Its bound on distinct words.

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
        text = self.inputs.text
        if text.total_bytes <= min(self._bound, limits.CORPUS_TABLE_BYTES):
            return []
        profiles = text.profiles(self.splitter)
        floors = self.thinning_floors()
        exact_from = {n: max(profiles[n].exact_from, floors.get(n, 1)) for n in self.inputs.weights}
        names = sorted((n for n in exact_from if exact_from[n] > 1), key=lambda n: -exact_from[n])
        return [Caution(Concern.THINNED, names, [math.ceil(exact_from[names[0]])])] if names else []

    def wait_for_memory(self) -> AbstractContextManager[None]:
        """Waits until its words fit in memory beside those of the other retrains."""
        return WORDS_IN_TRAINING.taking(bytes_of(self.tables))

    @property
    def splitter(self) -> Splitter:
        return Splitter.of(self.inputs.options.conventions)

    @property
    def counts(self) -> Tables:
        return self.inputs.text.counts(self.splitter)

    @cached_property
    def tables(self) -> Tables:
        """The words that it learns from."""
        return thinned(self.counts, self.inputs.weights, self.thinning_floors())

    def thinning_floors(self, most_bytes: int = limits.TRAINING_TABLE_BYTES) -> Floors:
        """How this mix is thinned to its bound, or to `most_bytes` if that is less."""
        text = self.inputs.text
        bound = min(most_bytes, self._bound)
        if text.total_bytes <= bound:
            return {}
        sizes = {name: each.bytes_by_count for name, each in text.profiles(self.splitter).items()}
        return floors_within(sizes, self.inputs.weights, bound)

    @property
    def distinct_bytes(self) -> int:
        """The bytes of the corpora's distinct words, which tell how long training takes."""
        profiles = self.inputs.text.profiles(self.splitter).values()
        return int(sum(each.bytes_by_count[1].sum() for each in profiles))

    @property
    def _bound(self) -> int:
        return min(self.table_bytes, self.inputs.text.table_bytes)
