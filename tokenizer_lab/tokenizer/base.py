"""What every tokenizer offers, whichever library runs it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from tokenizer_lab.corpus.normalising import are_equivalent


class Fidelity(IntEnum):
    """How text comes back from decoding, from worst to best."""

    CHANGED = 0
    RECOMPOSED = 1  # The same text to Unicode, with its letters composed otherwise.
    EXACT = 2

    @classmethod
    def of(cls, text: str, again: str) -> "Fidelity":
        if text == again:
            return cls.EXACT
        return cls.RECOMPOSED if are_equivalent(text, again) else cls.CHANGED


@dataclass(frozen=True)
class Encoding:
    """Token ids, with each token's span of the text in UTF-8 bytes. Spans never overlap."""

    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    fidelity: Fidelity


@dataclass(frozen=True)
class Tokenizer(ABC):
    """A trained or loaded tokenizer. It adds no special token, and finds none in plain text."""

    file: bytes  # As it is saved.

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.file).hexdigest()

    @property
    @abstractmethod
    def vocab_size(self) -> int: ...

    @abstractmethod
    def encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def encode_all(self, texts: Sequence[str]) -> list[list[int]]: ...

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str: ...

    @abstractmethod
    def encodings(self, texts: Sequence[str]) -> list[Encoding]: ...

    @property
    @abstractmethod
    def pieces(self) -> list[bytes]:
        """What each id stands for. WordPiece's inner forms keep their "##"."""

    @property
    @abstractmethod
    def special_ids(self) -> set[int]: ...

    @property
    def special_tokens(self) -> tuple[str, ...]:
        return tuple(self.pieces[index].decode() for index in sorted(self.special_ids))

    @property
    def fixed_ids(self) -> set[int]:
        """The special tokens, and any others that were added and not learned."""
        return self.special_ids

    @property
    def inner_mark(self) -> str:
        """What begins the pieces that stand inside a word."""
        return ""

    @property
    @abstractmethod
    def unknown_id(self) -> int | None: ...

    def __repr__(self) -> str:
        return f"<Tokenizer of {self.vocab_size:,} tokens>"
