"""What is scored for a corpus. None of it depends on the tokenizer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tokenizer_lab import kernels, limits
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.scripts import is_spaced
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import WordTable
from tokenizer_lab.runtime.pool import Pool

RARE_COUNT = 2
PART_BYTES = 1 * limits.MB  # Finding words takes some twenty times their bytes.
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
        held_out = survey.held_out
        data = survey.held_out.array
        spaced = is_spaced(survey.scripts)
        inside_word = np.zeros(len(data), bool)
        tables = []
        characters = 0
        for offset, part in held_out.parts(PART_BYTES):
            characters += int(np.count_nonzero(part.array & 0xC0 != 0x80))
            spans = kernels.scanner.word_spans(part.array, part.run_ends)
            starts, ends = (span[: None if spaced else 0].astype(np.int64) for span in spans)
            tables.append(WordTable.counted(part.array, starts, ends))
            steps = np.zeros(len(part.data), np.int8)
            steps[starts - ((part.array[starts - 1] == 0x20) & (starts > 0))] += 1
            steps[ends - 1] -= 1
            inside_word[offset : offset + len(steps)] = np.cumsum(steps, dtype=np.int8)
            if sum(len(table.data) for table in tables) > 1.25 * len(tables[0].data):
                tables = [WordTable.merged(tables)]
        words = WordTable.merged(tables)
        glossary = [term.encode() for term in survey.glossary]
        space = b" " if spaced else b""
        term_text = Text.apart(space + term for term in glossary)
        term_text = term_text if glossary else _rare(words, training)
        count = len(held_out.passage_ends)
        block_lasts = np.linspace(0, count, min(count, MOST_BLOCKS) + 1).round().astype(int)[1:] - 1
        return cls(
            Text.joined(held_out, term_text, survey.seen),
            held_out_bytes=len(data),
            characters=characters,
            words=int(words.counts.sum()),
            inside_word=np.packbits(inside_word, bitorder="little"),
            block_ends=held_out.passage_ends[block_lasts],
            term_ends=term_text.passage_ends + len(data),
        )

    @property
    def seen_start(self) -> int:
        return int(self.term_ends[-1]) if len(self.term_ends) else self.held_out_bytes

    @cached_property
    def terms(self) -> list[str]:
        """The rare terms as they are scored: after a space, in scripts that have spaces."""
        return next(self.terms_in_batches(len(self.term_ends) + 1), [])

    def terms_in_batches(self, most: int) -> Iterator[list[str]]:
        bounds = np.append(self.held_out_bytes, self.term_ends)
        for first in range(0, len(self.term_ends), most):
            spans = pairwise(bounds[first : first + most + 1].tolist())
            yield [self.text.data[start:end].decode() for start, end in spans]

    @property
    def seen(self) -> list[str]:
        """The runs of training text that are scored too."""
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
        return as_bits(self.text.array[1 : self.held_out_bytes].view(np.int8) < -0x40)


def scoring_texts(collection: Collection) -> dict[str, ScoringText]:
    key = "texts", collection.scoring_key
    return collection.prepared.get(key, lambda: _scoring_texts(collection))


def _scoring_texts(collection: Collection) -> dict[str, ScoringText]:
    surveys = collection.surveys
    cache = collection.cache
    keys = {name: ("scoring", survey.scoring_key) for name, survey in surveys.items()}
    texts = {name: cache.find(key) for name, key in keys.items()}
    missing = [name for name in texts if texts[name] is None]
    trained = set(missing).intersection(collection.trainable)
    counts = collection.counts(Splitter()) if trained else {}

    def prepare(name: str) -> ScoringText:
        return ScoringText.of(surveys[name], counts[name] if name in trained else None)

    for name, text in zip(missing, Pool().map(prepare, missing, "Finding rare terms"), strict=True):
        cache.put(keys[name], text)
        texts[name] = text
    return texts


def as_bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _rare(words: WordTable, training: WordTable | None) -> Text:
    """The rare ones among the words, each after a space."""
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
    rare = counts <= RARE_COUNT
    table = WordTable.of_slices(words.data, words.starts[rare], words.ends[rare], counts[rare])
    ends = table.ends + np.arange(1, len(table.ends) + 1)
    return Text(np.insert(table.data, table.starts, 0x20).tobytes(), ends, ends)
