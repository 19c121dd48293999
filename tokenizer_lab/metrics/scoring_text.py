"""What is scored for a corpus. None of it depends on the tokenizer."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.scripts import is_spaced
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.runtime.pool import Pool

RARE_COUNT = 2
MOST_BLOCKS = 200  # Left out in turn for intervals; each is one passage or a run of them.


@dataclass(frozen=True)
class ScoringText:
    """What is scored for a corpus: held-out text, each rare term alone, a little training text."""

    text: Text
    held_out_bytes: int
    characters: int
    words: int  # 0 in scripts written without spaces.
    inside_word: np.ndarray  # Packed bits: whether the boundary after each byte is in a word.
    block_ends: np.ndarray
    term_ends: np.ndarray

    @classmethod
    def of(cls, survey: Survey, training: WordTable | None) -> "ScoringText":
        """A corpus's text to score. Without `training`, rare terms are those rare in that text."""
        held_out, data = survey.held_out, survey.held_out.array
        spaced = is_spaced(survey.scripts)
        spans = kernels.scanner.word_spans(data, held_out.run_ends)
        starts, ends = (span[: None if spaced else 0] for span in spans)
        glossary = [term.encode() for term in survey.glossary]
        terms = glossary or _rare(held_out, starts, ends, training)
        term_text = Text.apart(b" " + term if spaced else term for term in terms)
        steps = np.zeros(len(data) + 1, np.int8)
        steps[starts - ((data[starts - 1] == 0x20) & (starts > 0))] += 1
        steps[ends - 1] -= 1
        count = len(held_out.passage_ends)
        block_lasts = np.linspace(0, count, min(count, MOST_BLOCKS) + 1).round().astype(int)[1:] - 1
        return cls(
            Text.joined(held_out, term_text, survey.seen),
            held_out_bytes=len(data),
            characters=int(np.count_nonzero(data & 0xC0 != 0x80)),
            words=len(starts),
            inside_word=np.packbits(np.cumsum(steps, dtype=np.int8), bitorder="little"),
            block_ends=held_out.passage_ends[block_lasts],
            term_ends=term_text.passage_ends + len(data),
        )

    @property
    def seen_start(self) -> int:
        return int(self.term_ends[-1]) if len(self.term_ends) else self.held_out_bytes

    @cached_property
    def terms(self) -> list[str]:
        """The rare terms as they are scored: after a space, in scripts that have spaces."""
        spans = pairwise([self.held_out_bytes, *self.term_ends.tolist()])
        return [self.text.data[start:end].decode() for start, end in spans]

    @property
    def seen(self) -> list[str]:
        """The runs of training text."""
        ends = self.text.run_ends[self.text.run_ends > self.seen_start].tolist()
        return [self.text.data[a:b].decode() for a, b in pairwise([self.seen_start, *ends])]

    def characters_in(self, starts: np.ndarray, ends: np.ndarray) -> int:
        inside = kernels.distinct.gathered(self.text.array, starts, ends) if len(starts) else starts
        return int(np.count_nonzero(inside & 0xC0 != 0x80))

    @cached_property
    def word_bits(self) -> int:
        return int.from_bytes(self.inside_word.tobytes(), "little")

    @cached_property
    def character_bits(self) -> int:
        return as_bits(self.text.array[1 : self.held_out_bytes] & 0xC0 == 0x80)


def scoring_texts(collection: Collection) -> dict[str, ScoringText]:
    key = "texts", collection.scoring_key
    return collection.prepared.get(key, lambda: _scoring_texts(collection))


def _scoring_texts(collection: Collection) -> dict[str, ScoringText]:
    surveys, cache = collection.surveys, collection.cache
    keys = {name: ("scoring", survey.scoring_key) for name, survey in surveys.items()}
    found = {name: cache.find(key) for name, key in keys.items()}
    missing = [name for name in found if found[name] is None]
    trained = set(missing).intersection(collection.trainable)
    counts = collection.counts(Splitter()) if trained else {}

    def prepare(name: str) -> ScoringText:
        return ScoringText.of(surveys[name], counts[name] if name in trained else None)

    for name, text in zip(missing, Pool().map(prepare, missing, "Finding rare terms"), strict=True):
        cache.put(keys[name], text)
        found[name] = text
    return found


def as_bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _rare(
    held_out: Text, starts: np.ndarray, ends: np.ndarray, training: WordTable | None
) -> list[bytes]:
    words = WordTable.counted(held_out.array, starts.astype(np.int64), ends.astype(np.int64))
    counts = words.counts
    if training and len(counts):
        seen_starts, seen_ends = kernels.scanner.word_spans(training.data, training.ends)
        seen_counts = training.counts[np.searchsorted(training.ends, seen_ends)]
        offset = len(words.data)
        _, numbers = kernels.distinct.distinct(
            np.concatenate([words.data, training.data]),
            np.concatenate([words.starts, seen_starts + offset]),
            np.concatenate([words.ends, seen_ends + offset]),
        )
        counts = np.bincount(numbers[len(counts) :], seen_counts, len(counts))[: len(counts)]
    data, rare = words.data.tobytes(), counts <= RARE_COUNT
    spans = zip(words.starts[rare].tolist(), words.ends[rare].tolist(), strict=True)
    return [data[start:end] for start, end in spans]
