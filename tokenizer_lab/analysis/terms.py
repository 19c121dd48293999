"""Single terms: which were hit worst, and how one was built."""

import re
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

import numpy as np
import pandas as pd

from tokenizer_lab.corpus.text import Text
from tokenizer_lab.engine import Engine, Subject
from tokenizer_lab.metrics.code import Lexed
from tokenizer_lab.tokenizer import byte_level, readable
from tokenizer_lab.tokenizer.base import Tokenizer
from tokenizer_lab.tokenizer.hugging_face import JsonTokenizer

LONGEST_TERM = 40


class TermKind(StrEnum):
    RARE = "rare terms"
    GLOSSARY = "glossary terms"
    IDENTIFIERS = "identifiers"


@dataclass(frozen=True)
class Hits:
    kind: TermKind
    count: int
    worse_rate: float
    better_rate: float
    worst: pd.DataFrame  # term, before, after, and both splits.


def lexed(engine: Engine, corpus: str) -> Lexed:
    survey = engine.collection.surveys[corpus]
    return engine.cache.get(("lexed", survey.scoring_key), lambda: Lexed.of(survey.held_out))


def worst_hit(
    engine: Engine, corpus: str, subject: Subject, baseline: Subject, most: int = 30
) -> Hits | None:
    """None for a corpus without terms, as in a script written without spaces."""
    tokenizers = engine.tokenizer(baseline), engine.tokenizer(subject)
    survey = engine.collection.surveys[corpus]
    if engine.collection.corpora[corpus].kind == "code" and not survey.glossary:
        kind = TermKind.IDENTIFIERS
        terms = [f" {t}" for t in lexed(engine, corpus).distinct_identifiers()]
        counts = [np.array([len(each.ids) for each in t.encodings(terms)]) for t in tokenizers]
    else:
        kind = TermKind.GLOSSARY if survey.glossary else TermKind.RARE
        terms = engine.texts[corpus].terms
        counts = [engine.scores(each).tallies[corpus].term_tokens for each in (baseline, subject)]
    if not terms:
        return None
    before, after = counts
    order = np.lexsort((-after, -after / np.maximum(before, 1), before - after)).tolist()
    shown = [i for i in order if len(terms[i]) <= LONGEST_TERM][:most]
    worst = [
        (terms[i], before[i], after[i], *(as_split(t, terms[i]) for t in tokenizers)) for i in shown
    ]
    columns = ["term", "before", "after", "split_before", "split_after"]
    rates = float((after > before).mean()), float((after < before).mean())
    return Hits(kind, len(terms), *rates, pd.DataFrame(worst, columns=columns))


def as_split(tokenizer: Tokenizer, text: str) -> str:
    """ " tokens" -> "token · s". A character cut into three tokens reads "ค×3"."""
    groups = readable.groups(text, readable.split(tokenizer, text))
    parts = [g.text.strip() + (f"×{len(g.tokens)}" if g.is_broken else "") for g in groups]
    return " · ".join(filter(None, parts))


@dataclass(frozen=True)
class Step:
    vocab_size: int  # The smallest vocabulary that has this merge.
    pieces: list[bytes]


@dataclass(frozen=True)
class History:
    steps: list[Step]  # From single bytes on, past the tokenizer's own size where that is known.
    pre_tokens: list[str]
    vocab_size: int

    @property
    def whole_at(self) -> int | None:
        return self.steps[-1].vocab_size if len(self.steps[-1].pieces) == 1 else None


def history(engine: Engine, subject: Subject, word: str) -> History | None:
    """The merges that build `word`. None unless the tokenizer is byte-level BPE."""
    tokenizer = engine.tokenizer(subject)
    if not (isinstance(tokenizer, JsonTokenizer) and tokenizer.is_byte_level):
        return None
    backend = tokenizer.backend
    text = backend.normalizer.normalize_str(word) if backend.normalizer else word
    found = backend.pre_tokenizer.pre_tokenize_str(text) if backend.pre_tokenizer else []
    words = [[bytes([byte]) for byte in byte_level.to_bytes(part)] for part, _ in found]
    if replay := engine.replay(subject):
        ranks, base = _ranks_of_run(replay.trainer.merges(), text.encode()), replay.size[0]
    else:
        merges = tokenizer.spec["model"].get("merges", [])
        pairs = (pair.split(" ") if isinstance(pair, str) else pair for pair in merges)
        ranks = {
            (byte_level.to_bytes(a), byte_level.to_bytes(b)): r for r, (a, b) in enumerate(pairs)
        }
        base = tokenizer.vocab_size - len(merges)
    if not words or not (ranks or replay):
        return None
    pre_tokens = [b"".join(pieces).decode("utf-8", "ignore") for pieces in words]
    steps = [Step(base, [piece for pieces in words for piece in pieces])]
    while possible := {pair for pieces in words for pair in pairwise(pieces) if pair in ranks}:
        pair = min(possible, key=ranks.__getitem__)
        words = [_merged(pieces, pair) for pieces in words]
        steps.append(Step(base + ranks[pair] + 1, [piece for pieces in words for piece in pieces]))
    return History(steps, pre_tokens, tokenizer.vocab_size)


def _ranks_of_run(merges: np.ndarray, word: bytes) -> dict[tuple[bytes, bytes], int]:
    """The merges, at any size, that make a part of `word`."""
    inside = {index: bytes([byte]) for index, byte in enumerate(byte_level.BYTES) if byte in word}
    ranks = {}
    for rank, (left, right) in enumerate(merges.tolist()):
        if left in inside and right in inside and inside[left] + inside[right] in word:
            inside[256 + rank] = inside[left] + inside[right]
            ranks[inside[left], inside[right]] = rank
    return ranks


def _merged(pieces: list[bytes], pair: tuple[bytes, bytes]) -> list[bytes]:
    result: list[bytes] = []
    for piece in pieces:
        if result and (result[-1], piece) == pair:
            result[-1] += piece
        else:
            result.append(piece)
    return result


def example(text: Text, longest: int = 160) -> str:
    """A line of held-out text that is long enough to show something."""
    lines = text.data[:20_000].decode("utf-8", "ignore").split("\n")
    return min(lines[:30], key=lambda line: abs(len(line.encode()) - longest * 0.8))[:longest]


def differing_sentence(
    text: Text, before: Tokenizer, after: Tokenizer, change: float
) -> str | None:
    """A short held-out sentence whose count differs, by about the corpus's own `change`."""
    content = text.data[:200_000].decode("utf-8", "ignore")
    parts = (part.strip() for part in re.split(r"(?<=[.!?।።])\s+|(?<=[。！？])|\n", content))
    sentences = [part for part in dict.fromkeys(parts) if 20 <= len(part) <= 90][:400]
    then, now = ([len(each.ids) for each in t.encodings(sentences)] for t in (before, after))
    found = [
        ((b > a) != (change > 0), a > 60, abs(b / a - 1 - change), sentence)
        for sentence, a, b in zip(sentences, then, now, strict=True)
        if a and a != b
    ]
    return min(found)[-1] if found else None


def longest_word(text: str) -> str:
    """With the space before it, which is part of a word in running text."""
    return max(re.findall(r" ?\S+", text[:2000]), key=len, default="")[:60]
