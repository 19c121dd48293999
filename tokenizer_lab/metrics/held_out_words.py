"""Held-out text as its distinct pre-tokens, on which merges are replayed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.metrics.scoring_text import ScoringText, scoring_texts
from tokenizer_lab.runtime.pool import Threads
from tokenizer_lab.tokenizer import Fidelity
from tokenizer_lab.training import bpe


@dataclass(frozen=True)
class HeldOutWords:
    """A text as its distinct pre-tokens, and the way back from them to the text.

    `closes` is, for each byte of `words`, the rank of the merge that joins it to the next.
    """

    words: WordTable
    numbers: np.ndarray  # For each pre-token of the text, which of `words` it is.
    # The text that is merged may be normalised, and has each fixed token as just one byte.
    origins: np.ndarray | None  # For each of its bytes, the place in the text as it was.
    added: np.ndarray  # For each fixed token: its byte's place, and its id minus the first byte's.
    text_bytes: int
    first_change: int | None

    @classmethod
    def of(cls, text: Text, splitter: Splitter) -> "HeldOutWords":
        runs = splitter.for_encoding(text)
        data = runs.normal.array
        starts, ends = splitter.spans(runs)
        token_ends = runs.normal.run_ends[runs.tokens >= 0]
        origins = None
        added = np.zeros((0, 2), int)
        if len(token_ends) or runs.normal is not runs.original:
            starts = np.union1d(starts, token_ends - 1)
            ends = np.union1d(ends, token_ends)
            origins = kernels.distinct.gathered(runs.origins(), starts, ends)
            at = np.cumsum(ends - starts)[np.searchsorted(ends, token_ends)] - 1
            added = np.c_[at, runs.tokens[runs.tokens >= 0] - len(splitter.fixed_tokens)]
        firsts, numbers = kernels.distinct.distinct(data, starts, ends)
        words = WordTable.of_slices(data, starts[firsts], ends[firsts], np.zeros_like(firsts))
        return cls(words, numbers, origins, added, len(text.data), runs.first_change())

    @cached_property
    def places(self) -> np.ndarray:
        """For each byte of the text, its place in `words.data`."""
        words = self.words
        every = np.arange(len(self.words.data), dtype=np.int32)
        return kernels.distinct.gathered(
            every, words.starts[self.numbers], words.ends[self.numbers]
        )

    @property
    def memory_bytes(self) -> int:
        return 4 * self.text_bytes  # Of `places`.

    def merged_bytes(self, text_bytes: int) -> int:
        """How many tokens the text's first `text_bytes` are before any merge."""
        return text_bytes if self.origins is None else int(self.origins.searchsorted(text_bytes))

    def fidelity(self, text_bytes: int) -> Fidelity:
        is_changed = self.first_change is not None and self.first_change < text_bytes
        return Fidelity.RECOMPOSED if is_changed else Fidelity.EXACT

    def token_ends(self, closes: np.ndarray, merges: int) -> np.ndarray:
        """How many tokens end at each byte of the text, with the first `merges` merges."""
        is_end = kernels.distinct.flags_at(closes >= merges, self.places)
        if self.origins is None:
            return is_end
        return np.bincount(self.origins[is_end], minlength=self.text_bytes).astype(np.uint16)

    def savings(self, closes: np.ndarray, text_bytes: int, merges: int) -> np.ndarray:
        """The tokens that each merge saves in the text's first `text_bytes`."""
        ranks = np.minimum(closes[self.places[: self.merged_bytes(text_bytes)]], merges)
        return np.bincount(ranks, minlength=merges + 1)[:merges]

    def tokens(self, closes: np.ndarray, merges: int) -> tuple[np.ndarray, np.ndarray]:
        """Each token's id minus the id of the first byte token, and the place of its last byte."""
        is_end = closes >= merges
        ids = np.zeros(len(closes), np.int32)
        ids[is_end] = kernels.merging.tokens_of(bpe.symbols_of(self.words), closes, merges)[1]
        at = np.flatnonzero(kernels.distinct.flags_at(is_end, self.places))
        text_ids = ids[self.places[at]]
        text_ids[at.searchsorted(self.added[:, 0])] = self.added[:, 1]
        return text_ids, at if self.origins is None else self.origins[at]


HeldOut = Mapping[str, tuple[ScoringText, HeldOutWords]]  # By corpus.


def held_out_words(collection: Collection, splitter: Splitter) -> HeldOut:
    def prepare() -> HeldOut:
        texts = scoring_texts(collection)
        cache = collection.cache
        if not (words := cache.find(key, memory=False)):
            words = {name: HeldOutWords.of(each.text, splitter) for name, each in texts.items()}
            cache.put(key, words, memory=False)
        return {name: (texts[name], words[name]) for name in texts}

    key = "words", collection.scoring_key, splitter
    return collection.prepared.get(key, prepare)


@dataclass(frozen=True)
class Replayed:
    merges: int
    closes: dict[str, np.ndarray]  # By corpus.


def replayed(
    prepare: Callable[[], HeldOut],
    learn: Callable[["kernels.merging.OnMerges"], np.ndarray],
    most: int,
) -> Replayed:
    """Runs `learn`, while a second core prepares the words and replays up to `most` merges."""

    def start() -> "kernels.merging.MergeReplayer":
        table = WordTable.joined([each.words for _, each in held_out.result().values()])
        return kernels.merging.MergeReplayer(bpe.symbols_of(table), table.ends, most)

    def catch_up(so_far: np.ndarray) -> None:
        beside.submit(lambda: replayer.result().replay(so_far))

    with Threads(1) as beside:
        held_out = beside.submit(prepare)
        replayer = beside.submit(start)
        merges = learn(catch_up)
    merged = replayer.result().replay(merges)
    closes = {}
    position = 0
    for name, (_, each) in held_out.result().items():
        closes[name] = merged.closes(position, position + len(each.words.data))
        position += len(each.words.data)
    return Replayed(len(merges), closes)
