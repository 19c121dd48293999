"""Byte-level BPE. One run gives every vocabulary size, and held-out token counts at each."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numba import njit

from tokenizer_lab.corpus.distinct import distinct, gathered
from tokenizer_lab.corpus.scanner import pre_token_ends
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import WordTable, starts_of
from tokenizer_lab.tokenizer import byte_level
from tokenizer_lab.training import kernel
from tokenizer_lab.training.merges import MergeRun
from tokenizer_lab.training.weighted import Weighted

_ID_OF_BYTE = bytes(byte_level.BYTES.index(byte) for byte in range(256))


@dataclass(frozen=True)
class HeldOutWords:
    """Held-out text as its distinct pre-tokens, to which each merge is applied in training."""

    words: WordTable
    places: np.ndarray  # For each byte of the text, its place in `words.data`.

    @classmethod
    def of(cls, text: Text, split_rule: str) -> "HeldOutWords":
        ends = pre_token_ends(text, split_rule)
        starts = starts_of(ends)
        firsts, numbers = distinct(text.array, starts, ends)
        words = WordTable.of_slices(text.array, starts[firsts], ends[firsts], np.zeros_like(firsts))
        positions = np.arange(len(words.data), dtype=np.int32)
        return cls(words, gathered(positions, words.starts[numbers], words.ends[numbers]))

    def token_ends(self, closes: np.ndarray, merges: int) -> np.ndarray:
        """Whether a token ends at each byte of the text, with the first `merges` merges."""
        return _taken(closes >= merges, self.places)

    def token_curve(self, closes: np.ndarray, text_bytes: int, merges: np.ndarray) -> np.ndarray:
        """The tokens in the text's first `text_bytes`, at each number of `merges`."""
        return text_bytes - np.searchsorted(np.sort(closes[self.places[:text_bytes]]), merges)

    def token_uses(self, closes: np.ndarray, text_bytes: int, merges: int) -> np.ndarray:
        """How often the text's first `text_bytes` use each byte, and then each merge's token."""
        is_end = closes >= merges
        lasts = np.flatnonzero(is_end)
        # A token is made by the latest merge inside it.
        ranks = np.maximum.reduceat(np.where(is_end, -1, closes), starts_of(lasts + 1))
        ids = np.where(ranks < 0, _symbols(self.words)[lasts], 256 + ranks)
        counts = np.bincount(self.places[:text_bytes], minlength=len(closes))[lasts]
        return np.bincount(ids, counts, 256 + merges).astype(np.int64)


@dataclass(frozen=True)
class Trainer:
    """All that training needs but the mix, in one piece that can be sent to a worker."""

    tables: Mapping[str, WordTable]
    riders: Mapping[str, HeldOutWords]

    def run(self, multipliers: Mapping[str, int], merges: int) -> MergeRun:
        """The riders follow the merges on a second core, as they are found."""
        table = Weighted.of(self.tables, multipliers).table
        if not self.riders:
            return MergeRun(_learn(table, merges).merges, {})

        def start_following() -> kernel.MergeReplayer:
            riding = WordTable.joined([rider.words for rider in self.riders.values()])
            return kernel.MergeReplayer(_symbols(riding), riding.ends, merges)

        def follow(so_far: np.ndarray) -> None:
            beside.submit(lambda: follower.result().replay(so_far))

        with ThreadPoolExecutor(1) as beside:
            follower = beside.submit(start_following)
            learned = _learn(table, merges, follow)
        ridden, closes, position = follower.result().replay(learned.merges), {}, 0
        for name, rider in self.riders.items():
            closes[name] = ridden.closes(position, position + len(rider.words.data))
            position += len(rider.words.data)
        return MergeRun(learned.merges, closes)

    def supply(self, multipliers: Mapping[str, int], merges: int) -> dict[str, np.ndarray]:
        """How much of each merge's weighted count came from each corpus."""
        weighted = Weighted.of(self.tables, multipliers)
        table, learned = weighted.table, _learn(weighted.table, merges)
        starts, supplied, first = table.starts, {}, 0
        for name, last in weighted.corpus_ends.items():
            ranks = np.minimum(learned.closes(starts[first], table.ends[last - 1]), merges)
            weights = np.repeat(table.counts[first:last], (table.ends - starts)[first:last])
            supplied[name] = np.bincount(ranks, weights, merges + 1)[: len(learned.merges)]
            first = last
        return supplied


@njit(cache=True, nogil=True)
def _taken(flags: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`flags[places]`, without NumPy's copy of the indices as 64-bit."""
    result = np.empty(len(places), np.bool_)
    for i in range(len(places)):
        result[i] = flags[np.uint32(places[i])]
    return result


def _learn(table: WordTable, merges: int, on_merges: kernel.OnMerges = None) -> kernel.Learned:
    return kernel.learn(_symbols(table), table.ends, table.counts, 256, merges, on_merges)


def _symbols(table: WordTable) -> np.ndarray:
    return np.frombuffer(table.data.tobytes().translate(_ID_OF_BYTE), np.uint8)


def warm_up() -> None:
    """Compiles every kernel, or loads it. That takes some seconds, once after installing."""
    from tokenizer_lab.corpus.scanner import word_spans

    text = Text.apart([b"warm warm"])
    word_spans(text.array, text.run_ends)
    rider = HeldOutWords.of(text, "default")
    rider.token_ends(rider.places, 0)
    words = WordTable.merged([rider.words, rider.words])
    Trainer({"": WordTable(words.data, words.ends, words.counts + 1)}, {"": rider}).run({"": 1}, 1)
