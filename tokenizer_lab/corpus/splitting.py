"""Text -> pre-tokens, by the steps that a tokenizer takes before its merges."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from tokenizer_lab import kernels
from tokenizer_lab.corpus import normalising, patterns
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.corpus.word_table import starts_of
from tokenizer_lab.recipe import Conventions
from tokenizer_lab.recipe.recipe import SPECIAL_TOKENS

_ALONE = rb"(?<![\w\x80-\xff])%s(?![\w\x80-\xff])"


@dataclass(frozen=True)
class Runs:
    """A text that is cut at its special and added tokens, so that each is a run of its own."""

    original: Text
    normal: Text  # The same runs, as the normaliser leaves them.
    tokens: np.ndarray  # For each run, the index of the token that it is, or -1.

    def origins(self) -> np.ndarray:
        """For each byte of `normal`, its place in `original`."""
        runs = self.original.runs(), self.normal.runs(), starts_of(self.original.run_ends)
        parts = [
            start + (np.arange(len(old.encode())) if old == new else normalising.origins(old, new))
            for old, new, start in zip(*runs, strict=True)
        ]
        return np.concatenate([np.zeros(0, int), *parts]).astype(np.int32)

    def first_change(self) -> int | None:
        """Where the first run that the normaliser changed begins."""
        if self.original is self.normal:
            return None
        pairs = zip(self.original.runs(), self.normal.runs(), strict=True)
        changed = compress(starts_of(self.original.run_ends).tolist(), (a != b for a, b in pairs))
        return next(changed)


@dataclass(frozen=True)
class Splitter:
    rule: str = "default"
    patterns: tuple[str, ...] = ()  # In place of the rule.
    composes: bool = False
    special_tokens: tuple[str, ...] = SPECIAL_TOKENS
    added_tokens: tuple[str, ...] = ()

    @classmethod
    def of(cls, conventions: Conventions) -> "Splitter":
        return cls(
            conventions.split_rule,
            conventions.split_patterns,
            bool(conventions.normalize),
            conventions.special_tokens,
            conventions.added_tokens,
        )

    @property
    def fixed_tokens(self) -> tuple[str, ...]:
        return self.special_tokens + self.added_tokens

    def normalised(self, text: str) -> str:
        return normalising.composed(text) if self.composes else text

    def for_training(self, text: Text) -> Runs:
        """The text cut at special and added tokens, so nothing is learned from their spelling."""
        # A special token that is spelled like a word matches only a whole word, or it would cut
        # other words apart. It is refused if training learns it.
        specials = [
            _ALONE % token.encode() if token.isalpha() else re.escape(token.encode())
            for token in self.special_tokens
        ]
        added = [re.escape(token.encode()) for token in self.added_tokens]
        return self._runs(text, specials + added)

    def for_encoding(self, text: Text) -> Runs:
        """The text as `tokenizers` cuts it: at each special or added token, wherever it stands."""
        return self._runs(text, [re.escape(token.encode()) for token in self.fixed_tokens])

    def spans(self, runs: Runs) -> tuple[np.ndarray, np.ndarray]:
        """The start and end of each pre-token in `runs.normal`, except in runs that are tokens."""
        text = runs.normal
        if self.patterns:
            ends = patterns.pre_token_ends(text.runs(), self.patterns)
        else:
            ends = kernels.scanner.pre_token_ends(text.array, text.run_ends, self.rule)
        if runs.tokens.max(initial=-1) < 0:
            return starts_of(ends), ends
        is_text = runs.tokens[np.searchsorted(text.run_ends, ends)] < 0
        return starts_of(ends)[is_text], ends[is_text]

    def _runs(self, text: Text, expressions: Sequence[bytes]) -> Runs:
        tokens = [token.encode() for token in self.fixed_tokens]
        occurrences = _occurrences(text, tokens, expressions)
        if len(occurrences):
            ends = np.union1d(text.run_ends, occurrences[:, :2])
            text = Text(text.data, text.passage_ends, ends[ends > 0])
        token_indices = np.full(len(text.run_ends), -1)
        token_indices[np.searchsorted(text.run_ends, occurrences[:, 1])] = occurrences[:, 2]
        if self.composes:
            normal = Text.apart(self.normalised(run).encode() for run in text.runs())
            return Runs(text, text if normal.data == text.data else normal, token_indices)
        return Runs(text, text, token_indices)


def _occurrences(text: Text, tokens: Sequence[bytes], expressions: Sequence[bytes]) -> np.ndarray:
    """Rows of start, end and the token's index. The longest wins, as in `tokenizers`."""
    beginnings = b"|".join(map(re.escape, {token[:4] for token in tokens}))
    # Most text holds no such token, and this one quick search shows that.
    is_possible = tokens and re.search(beginnings, text.data)
    openings = {o for o in {token[:4] for token in tokens} if is_possible and o in text.data}
    indices = {token: index for index, token in enumerate(tokens) if token[:4] in openings}
    rows = []
    if indices:
        longest_first = sorted(indices, key=len, reverse=True)
        search = re.compile(b"|".join(expressions[indices[token]] for token in longest_first))
        for start, end in pairwise([0, *text.run_ends.tolist()]):
            rows += [(*m.span(), indices[m[0]]) for m in search.finditer(text.data, start, end)]
    return np.array(rows, np.int64).reshape(-1, 3)
