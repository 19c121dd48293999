"""How merges build one word, and what keeps it from being one token."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.candidates import Candidate
from tokenizer_lab.corpus.scripts import is_spaced, script_shares
from tokenizer_lab.engine import Engine
from tokenizer_lab.metrics.scoring_text import RARE_COUNT
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.tokenizer.backends import byte_level
from tokenizer_lab.tokenizer.backends.hugging_face import JsonTokenizer

LONGEST = 60


@dataclass(frozen=True)
class AfterMerge:
    vocab_size: int  # The smallest vocabulary that has this merge.
    pieces: list[bytes]


@dataclass(frozen=True)
class History:
    # They start from single bytes, and go past the tokenizer's size where later merges are known.
    steps: list[AfterMerge]
    pre_tokens: list[str]
    vocab_size: int
    holders: dict[str, float] | None  # The shares of the corpora that often hold it, if known.
    most_bytes: int | None  # The recipe's limit on a token's length.
    is_of_every_size: bool = False  # Otherwise another size would have other merges.

    @property
    def word(self) -> str:
        return "".join(self.pre_tokens)

    @property
    def now(self) -> list[bytes]:
        return [step for step in self.steps if step.vocab_size <= self.vocab_size][-1].pieces

    @property
    def whole_at(self) -> int | None:
        return self.steps[-1].vocab_size if len(self.steps[-1].pieces) == 1 else None


def history(candidate: Candidate, word: str) -> History | None:
    """The merges that build `word`. None unless the tokenizer is byte-level BPE."""
    engine = candidate.engine
    tokenizer = candidate.tokenizer
    recipe = candidate.live_recipe
    if not (isinstance(tokenizer, JsonTokenizer) and tokenizer.is_byte_level):
        return None
    backend = tokenizer.backend
    text = backend.normalizer.normalize_str(word) if backend.normalizer else word
    parts = backend.pre_tokenizer.pre_tokenize_str(text) if backend.pre_tokenizer else []
    words = [[bytes([byte]) for byte in byte_level.to_bytes(part)] for part, _ in parts]
    replay = candidate.replay
    is_unfinished = len(tokenizer.encode(word)) > len(words)
    is_of_every_size = bool(replay and recipe and recipe.one_run_gives_every_size)
    if recipe and is_of_every_size and is_unfinished:  # The largest size has the later merges.
        replay = engine.replay(recipe.at_size(limits.VOCAB_SIZE))
    if replay:
        ranks = _ranks_of_run(replay.trainer.merges(), text.encode())
        base = replay.size[0]
        sizes: Sequence[int] = range(base + 1, base + 1 + limits.VOCAB_SIZE)
    else:
        merges = tokenizer.merges
        pairs = [(byte_level.to_bytes(a), byte_level.to_bytes(b)) for a, b in merges]
        ranks = {pair: rank for rank, pair in enumerate(pairs)}
        token_numbers = dict[bytes, int]()
        # From a tiktoken file, several merges make one token.
        counts = [
            token_numbers.setdefault(b"".join(pair), len(token_numbers) + 1) for pair in pairs
        ]
        base = tokenizer.vocab_size - len(token_numbers)
        sizes = [base + count for count in counts]
    if not words or not (ranks or replay):
        return None
    pre_tokens = [b"".join(pieces).decode("utf-8", "ignore") for pieces in words]
    steps = [AfterMerge(base, [piece for pieces in words for piece in pieces])]
    while possible := {pair for pieces in words for pair in pairwise(pieces) if pair in ranks}:
        pair = min(possible, key=ranks.__getitem__)
        words = [_merged(pieces, pair) for pieces in words]
        size = max(sizes[ranks[pair]], steps[-1].vocab_size)
        steps.append(AfterMerge(size, [piece for pieces in words for piece in pieces]))
    holders = _holders(engine, recipe, text) if recipe else None
    most_bytes = recipe.max_token_bytes if recipe else None
    return History(steps, pre_tokens, tokenizer.vocab_size, holders, most_bytes, is_of_every_size)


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


def forms(candidate: Candidate, typed: str) -> list[str]:
    """The word as it was typed, and then its usual form if that differs, such as " word".

    The usual form is the training text's commonest. Without that text, a space leads the word.
    """
    word = _without_punctuation(typed.rstrip()) or typed
    letters = word if word[:1].isalpha() else word[1:]
    if not letters[:1].isalpha():
        return [word] if word else []
    if (recipe := candidate.live_recipe) and (counts := _forms_seen(candidate, recipe, letters)):
        usual = max(counts, key=counts.__getitem__)
    else:
        usual = f" {letters}" if word == letters and is_spaced(script_shares(word)) else word
    return list(dict.fromkeys([word, usual]))


def _forms_seen(candidate: Candidate, recipe: Recipe, letters: str) -> Counter[str]:
    """How often the training text has the letters as a pre-token, by the sign before them."""
    wanted = re.compile(re.escape(letters.encode()))
    counts = Counter[str]()
    for table in candidate.engine.trainer(recipe.as_bpe()).counts.values():
        starts = table.starts
        for match in wanted.finditer(table.data.data):
            index = table.ends.searchsorted(match.start(), "right")
            lead = table.data[starts[index] : match.start()].tobytes().decode()
            if table.ends[index] == match.end() and len(lead) < 2 and not lead.isalpha():
                counts[lead + letters] += int(table.counts[index])
    return counts


def longest_word(text: str) -> str:
    """The text's longest word, with the space or the dot that it follows there."""
    words = map(_without_punctuation, re.findall(r"[ .]?[^\s()\[\]{}=,.]+", text[:2000]))
    return max(words, key=lambda word: len(word.lstrip(" .")), default="")[:LONGEST]


def _without_punctuation(word: str) -> str:
    """The word less its closing punctuation, except underscores. Punctuation alone stays."""
    marks = {c for c in word if unicodedata.category(c).startswith("P") and c != "_"}
    return word.rstrip("".join(marks)) or word


def _holders(engine: Engine, recipe: Recipe, word: str) -> dict[str, float]:
    tables = engine.trainer(recipe).counts
    shares = engine.shares(recipe)
    wanted = re.compile(re.escape(word.encode()))

    def count(name: str) -> int:
        table = tables[name]  # The words lie end to end, so a match could span two.
        spans = np.array([m.span() for m in wanted.finditer(table.data.data)], int).reshape(-1, 2)
        words = table.ends.searchsorted(spans[:, 0], "right")
        return int(table.counts[words[table.ends[words] >= spans[:, 1]]].sum())

    rates = {
        name: seen / engine.collection.train_bytes[name]
        for name in tables
        if (seen := count(name)) > RARE_COUNT
    }
    most = max(rates.values(), default=0)
    # More of a corpus helps only where the word is about as common as anywhere.
    return {n: shares[n] for n in sorted(rates, key=lambda n: -rates[n]) if rates[n] > most / 4}
