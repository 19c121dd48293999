"""Makes terms single tokens, by ordinary merges that follow the learned ones.

Coming last, those merges change how no other word is built. They only take the last slots.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from tokenizer_lab.corpus.scripts import is_spaced, script_shares
from tokenizer_lab.corpus.splitting import Splitter
from tokenizer_lab.corpus.text import Text
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer.backends import byte_level
from tokenizer_lab.training.merges import ID_OF_BYTE, OWED_BY_BYTE, MergeLimits

Pair = tuple[int, int]


@dataclass(frozen=True)
class Forms:
    """Terms as they stand in text: after a space, and at the start of a line."""

    words: dict[bytes, str]  # Each form that can be one token, and its term.
    cut: list[str]
    too_long: list[str]

    @classmethod
    def of(cls, terms: Sequence[str], splitter: Splitter, limits: MergeLimits) -> "Forms":
        forms = {f" {term}": term for term in terms if is_spaced(script_shares(term))}
        forms |= {term: term for term in terms}
        runs = splitter.for_training(Text.apart(form.encode() for form in forms))
        spans = zip(*(each.tolist() for each in splitter.spans(runs)), strict=True)
        pre_tokens = {runs.normal.data[start:end] for start, end in spans}
        normal = {splitter.normalised(form).encode(): term for form, term in forms.items()}
        uncut = {word: term for word, term in normal.items() if word in pre_tokens}
        bare = {term for word, term in uncut.items() if not word.startswith(b" ")}
        fixed = set(splitter.fixed_tokens)
        longest = limits.most_bytes or np.inf
        too_long = dict.fromkeys(term for word, term in uncut.items() if len(word) > longest)
        return cls(
            {word: term for word, term in uncut.items() if len(word) <= longest},
            [term for term in terms if term not in bare and term not in fixed],
            list(too_long),
        )


def with_terms(learned: np.ndarray, words: Sequence[bytes], room: int) -> np.ndarray:
    """As many of the learned merges as leave room for the words, then the words' own merges."""
    pairs = [(left, right) for left, right in learned[:room].tolist()]
    symbols = [list(word.translate(ID_OF_BYTE)) for word in words]
    kept_count = len(pairs)
    while True:
        progress.stop_if_cancelled()
        merges = _Merges(pairs[:kept_count])
        for word in symbols:
            merges.complete(word)
        if len(merges.ranks) <= room or not kept_count:
            break
        kept_count = max(kept_count - (len(merges.ranks) - room), 0)
    # Stopping earlier can save a merge. Learned tokens that were displaced then fill the gap.
    for token in range(256 + kept_count, 256 + len(pairs)):
        if len(merges.ranks) < room:
            merges.complete(list(_spelled(token, pairs)))
    return np.array(list(merges.ranks)[:room], np.int32).reshape(-1, 2)


def slots_for(words: Sequence[bytes]) -> int:
    """The merges that the words take when no learned merge helps, which is about the most."""
    merges = _Merges([])
    for word in words:
        merges.complete(list(word.translate(ID_OF_BYTE)))
    return len(merges.ranks)


def still_split(merges: np.ndarray, words: Sequence[bytes]) -> list[bytes]:
    known = _Merges([(left, right) for left, right in merges.tolist()])
    return [word for word in words if len(known.applied(list(word.translate(ID_OF_BYTE)))) > 1]


class _Merges:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.ranks = {pair: rank for rank, pair in enumerate(pairs)}
        self._owed = [OWED_BY_BYTE[byte] for byte in byte_level.BYTES]
        for left, right in pairs:
            self._owed.append(self._owed[left] + self._owed[right])

    def applied(self, tokens: list[int]) -> list[int]:
        ranks = self.ranks
        while known := [(ranks[p], i) for i, p in enumerate(pairwise(tokens)) if p in ranks]:
            rank, index = min(known)
            tokens = [*tokens[:index], 256 + rank, *tokens[index + 2 :]]
        return tokens

    def complete(self, tokens: list[int]) -> None:
        """Adds merges until `tokens` are one: characters first, then from the right.

        A term's two forms share their end, so they share those merges.
        """
        while len(tokens := self.applied(tokens)) > 1:
            pairs = list(pairwise(tokens))
            inside_a_character = (pair for pair in pairs if self._owed[pair[1]] < 0)
            left, right = next(chain(inside_a_character, pairs[-1:]))
            self.ranks[left, right] = len(self.ranks)
            self._owed.append(self._owed[left] + self._owed[right])


def _spelled(token: int, pairs: Sequence[Pair]) -> Iterator[int]:
    if token < 256:
        yield token
    else:
        for part in pairs[token - 256]:
            yield from _spelled(part, pairs)
