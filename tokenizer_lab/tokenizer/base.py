"""What every tokenizer offers, whichever library runs it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Encoding:
    """Token ids, with each token's span of the text in UTF-8 bytes. Spans never overlap."""

    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    lossless: bool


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
    @abstractmethod
    def unknown_id(self) -> int | None: ...

    def __repr__(self) -> str:
        return f"<Tokenizer of {self.vocab_size:,} tokens>"
