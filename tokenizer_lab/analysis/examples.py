"""Text to show, split into tokens."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tokenizer_lab.analysis.terms import is_readable
from tokenizer_lab.candidates import Candidate, Comparison
from tokenizer_lab.corpus.collection import Collection
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.tokenizer import readable

SENTENCES = 120  # How many are tried in each corpus.
# Lengths of a sentence, in characters.
SHORT = 59
LONGEST = 90
MOST_TOKENS = 32  # More don't fit a line.


class Example(NamedTuple):
    """A text as the baseline and the candidate split it. Its tokens' ids mean nothing."""

    before: list[readable.Group]
    after: list[readable.Group]

    @classmethod
    def of(cls, comparison: Comparison, text: str) -> "Example":
        return cls(_split(comparison.baseline, text), _split(comparison.candidate, text))

    @property
    def text(self) -> str:
        return "".join(group.text for group in self.after)

    @property
    def counts(self) -> list[int]:
        return [sum(len(group.tokens) for group in side) for side in self]


def telling_corpus(collection: Collection, rows: Sequence[Row]) -> str:
    """The corpus to show first: the one whose tokens rise most or, if none rises, fall most.

    Prose in the Latin script is preferred, if its change is more than half as large.
    """
    ranked = sorted(rows, key=lambda row: ((row["change"] or 0) <= 0, -abs(row["change"] or 0)))
    names = [row["corpus"] for row in ranked]
    leading_change = ranked[0]["change"] or 0
    near = (
        row["corpus"]
        for row in ranked
        if not leading_change or (row["change"] or 0) / leading_change > 0.5
    )
    return next((name for name in near if is_readable(collection, name)), names[0])


def example_sentence(comparison: Comparison) -> tuple[str, str]:
    """The `telling_corpus`, and a sentence of it."""
    rows = comparison.rows()
    collection = comparison.candidate.engine.collection
    name = telling_corpus(collection, rows)
    [change] = [row["change"] or 0 for row in rows if row["corpus"] == name]
    return name, typical_sentence(collection.surveys[name].held_out, comparison, change).text


def typical_sentence(text: Text, comparison: Comparison, change: float) -> Example:
    """A short sentence whose count changes by about the corpus's own `change`."""
    content = text.data[:60_000].decode("utf-8", "ignore")
    parts = (part.strip() for part in re.split(r"(?<=[.!?।።។။])\s+|(?<=[。！？])|\n", content))
    distinct_parts = list(filter(None, dict.fromkeys(parts)))
    whole = [part for part in distinct_parts if 14 <= len(part) <= LONGEST]
    usable = whole or [part[:LONGEST] for part in distinct_parts] or [content[:LONGEST]]
    sentences = usable[:SENTENCES]
    _, sentence = min(zip(_misfits(sentences, comparison, change), sentences, strict=True))
    return Example.of(comparison, sentence)


def same_sentence(comparison: Comparison, changes: Mapping[str, float]) -> dict[str, Example]:
    """One short line in each of these parallel corpora, typical of their changes. May be empty."""
    surveys = comparison.candidate.engine.collection.surveys
    documents = zip(*(surveys[name].held_out.passages() for name in changes), strict=False)
    lines = [
        tuple(line.strip() for line in translations)
        for passages in documents
        for translations in zip(*(passage.split("\n") for passage in passages), strict=False)
    ]
    lines = [each for each in lines if all(each) and 25 <= len(each[0]) <= 2 * LONGEST]
    lines = sorted(lines, key=lambda each: max(len(each[0]), SHORT))[:SENTENCES]
    misfits = [
        _misfits(sentences, comparison, changes[name])
        for name, sentences in zip(changes, zip(*lines, strict=True), strict=bool(lines))
    ]

    def misfit(index: int) -> tuple[bool, int, int, float]:
        contrary, _, distance = map(sum, zip(*(each[index] for each in misfits[1:]), strict=True))
        length = max(len(lines[index][0]), SHORT) // 20
        return any(map(_is_cluttered, lines[index])), length, contrary, distance

    best = lines[min(range(len(lines)), key=misfit)] if lines else ()
    return {name: Example.of(comparison, line) for name, line in zip(changes, best, strict=False)}


def _is_cluttered(sentence: str) -> bool:
    return not sentence.isprintable() or any(map(str.isdigit, sentence))


def _misfits(
    sentences: Sequence[str], comparison: Comparison, change: float
) -> list[tuple[bool, bool, float]]:
    """For each sentence, three measures of how poor an example of `change` it is.

    They are whether its count fails to move the same way, whether it is hard to read, and how far
    its own change is from `change`.
    """
    now, before = (side.tokenizer.token_counts(list(sentences)) for side in comparison)
    return [
        (
            bool(change) and (new - old) * change <= 0,
            old > MOST_TOKENS or _is_cluttered(text),
            abs(new / max(old, 1) - 1 - change),
        )
        for text, old, new in zip(sentences, before, now, strict=True)
    ]


def example_line(text: Text, longest: int = 160) -> str:
    """A line of held-out text that is long enough to show something."""
    lines = text.data[:20_000].decode("utf-8", "ignore").split("\n")
    return min(lines[:30], key=lambda line: abs(len(line.encode()) - longest * 0.8))[:longest]


def _split(side: Candidate, text: str) -> list[readable.Group]:
    def split() -> list[readable.Group]:
        # A slider has many stops, and a whole tokenizer for each would take seconds to build.
        replay = None if side.files else side.replay
        return readable.grouped(replay.trainer.train_for(text) if replay else side.tokenizer, text)

    return side.engine.cache.get(("example", side.key, text), split, disk=False)
