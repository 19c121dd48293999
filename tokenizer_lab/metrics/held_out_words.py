"""Held-out text as its distinct pre-tokens, on which merges are replayed."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from tokenizer_lab import lazy
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import WordTable, starts_of
from tokenizer_lab.training import bpe


@dataclass(frozen=True)
class HeldOutWords:
    """`closes` is, for each byte of `words`, the rank of the merge that joins it to the next."""

    words: WordTable
    places: np.ndarray  # For each byte of the text, its place in `words.data`.

    @classmethod
    def of(cls, text: Text, split_rule: str) -> "HeldOutWords":
        ends = lazy.scanner.pre_token_ends(text, split_rule)
        starts = starts_of(ends)
        firsts, numbers = lazy.distinct.distinct(text.array, starts, ends)
        words = WordTable.of_slices(text.array, starts[firsts], ends[firsts], np.zeros_like(firsts))
        places = np.arange(len(words.data), dtype=np.int32)
        return cls(
            words, lazy.distinct.gathered(places, words.starts[numbers], words.ends[numbers])
        )

    def token_ends(self, closes: np.ndarray, merges: int) -> np.ndarray:
        """Whether a token ends at each byte of the text, with the first `merges` merges."""
        return lazy.distinct.taken(closes >= merges, self.places)

    def savings(self, closes: np.ndarray, text_bytes: int, merges: int) -> np.ndarray:
        """The tokens that each merge saves in the text's first `text_bytes`."""
        ranks = np.minimum(closes[self.places[:text_bytes]], merges)
        return np.bincount(ranks, minlength=merges + 1)[:merges]

    def token_uses(self, closes: np.ndarray, text_bytes: int, merges: int) -> np.ndarray:
        """How often the text's first `text_bytes` use each byte, and then each merge's token."""
        is_end = closes >= merges
        lasts = np.flatnonzero(is_end)
        # A token is made by the latest merge inside it.
        ranks = np.maximum.reduceat(np.where(is_end, -1, closes), starts_of(lasts + 1))
        ids = np.where(ranks < 0, bpe.symbols_of(self.words)[lasts], 256 + ranks)
        counts = np.bincount(self.places[:text_bytes], minlength=len(closes))[lasts]
        return np.bincount(ids, counts, 256 + merges).astype(np.int64)


@dataclass(frozen=True)
class Replayed:
    merges: int
    closes: dict[str, np.ndarray]  # By corpus.


def replayed(
    held_out: Mapping[str, HeldOutWords], learn: Callable[[bpe.OnMerges], np.ndarray], most: int
) -> Replayed:
    """Replays up to `most` merges on a second core, as `learn` finds them."""

    def start() -> "lazy.kernel.MergeReplayer":
        table = WordTable.joined([each.words for each in held_out.values()])
        return lazy.kernel.MergeReplayer(bpe.symbols_of(table), table.ends, most)

    def catch_up(so_far: np.ndarray) -> None:
        beside.submit(lambda: replayer.result().replay(so_far))

    with ThreadPoolExecutor(1) as beside:
        replayer = beside.submit(start)
        merges = learn(catch_up)
    merged, closes, position = replayer.result().replay(merges), {}, 0
    for name, each in held_out.items():
        closes[name] = merged.closes(position, position + len(each.words.data))
        position += len(each.words.data)
    return Replayed(len(merges), closes)


def warm_up() -> None:
    """Compiles every kernel, or loads it. That takes some seconds, once after installing."""
    text = Text.apart([b"warm warm"])
    lazy.scanner.word_spans(text.array, text.run_ends)
    held_out = HeldOutWords.of(text, "default")
    held_out.token_ends(held_out.places, 0)
    words = WordTable.merged([held_out.words, held_out.words])
    tables = {"": WordTable(words.data, words.ends, words.counts + 1)}
    replayed({"": held_out}, lambda on_merges: bpe.learn(tables, {"": 1}, 1, on_merges), 1)
