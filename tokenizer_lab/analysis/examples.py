"""Text to show, split into tokens."""

import re
from typing import NamedTuple

from tokenizer_lab.candidates import Comparison
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.tokenizer import readable

SENTENCES = 120  # Tried in each corpus.
LONGEST = 90
MOST_TOKENS = 32  # More don't fit a line.


class Example(NamedTuple):
    before: list[readable.Group]
    after: list[readable.Group]

    @property
    def counts(self) -> list[int]:
        return [sum(len(group.tokens) for group in side) for side in self]


def typical_sentence(text: Text, comparison: Comparison, change: float) -> Example:
    """A short sentence whose count changes by about the corpus's own `change`."""

    def misfit(sentence: str, then: int, now: int) -> tuple[bool, bool, float, str]:
        is_contrary = bool(change) and (now - then) * change <= 0
        return is_contrary, then > MOST_TOKENS, abs(now / max(then, 1) - 1 - change), sentence

    after, before = (side.tokenizer for side in comparison)
    content = text.data[:60_000].decode("utf-8", "ignore")
    parts = (part.strip() for part in re.split(r"(?<=[.!?।።។။])\s+|(?<=[。！？])|\n", content))
    parts_once = list(filter(None, dict.fromkeys(parts)))
    whole = [part for part in parts_once if 14 <= len(part) <= LONGEST]
    usable = whole or [part[:LONGEST] for part in parts_once] or [content[:LONGEST]]
    sentences = usable[:SENTENCES]
    then, now = ([len(each.ids) for each in t.encodings(sentences)] for t in (before, after))
    *_, sentence = min(map(misfit, sentences, then, now))
    return Example(*(readable.grouped(t, sentence) for t in (before, after)))


def line(text: Text, longest: int = 160) -> str:
    """A line of held-out text that is long enough to show something."""
    lines = text.data[:20_000].decode("utf-8", "ignore").split("\n")
    return min(lines[:30], key=lambda line: abs(len(line.encode()) - longest * 0.8))[:longest]
