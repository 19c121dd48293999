"""What every tokenizer offers, whichever library runs it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from tokenizer_lab.corpus.normalising import are_equivalent

# How many tokenizers stay loaded: as many as a page shows. Each takes many times its file's size.
LOADED = 10
_PLAIN_TEXT = "A first try, isn't it ?\n  Yes."


class Family(StrEnum):
    """How a tokenizer finds its tokens, which decides how it can be changed."""

    BYTE_LEVEL = "byte-level BPE"
    BPE = "SentencePiece BPE"
    UNIGRAM = "Unigram"
    WORDPIECE = "WordPiece"
    OTHER = "of an unusual kind"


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


@dataclass(frozen=True, eq=False)
class Tokenizer(ABC):
    """A trained or loaded tokenizer. It adds no special token to a text, and reads those that
    the text spells as its own library does."""

    file: bytes  # As it is saved.
    # Its training text and recipe, set by `Lab.train`, as the file lacks, say, the chat template.
    trained_as: tuple[str, Any] | None = field(default=None, kw_only=True)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.file).hexdigest()

    @property
    def vocab_size(self) -> int:
        return len(self.pieces)

    @abstractmethod
    def encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def encode_all(self, texts: Sequence[str]) -> list[list[int]]: ...

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str: ...

    def encodings(self, texts: Sequence[str], *, is_lossy: bool = False) -> list[Encoding]:
        """Each text's tokens with their spans. `is_lossy` skips the check by decoding."""
        if not (spelling := _Spelling.of(self)):
            return self._aligned(texts, is_lossy)
        spelled_out = list(map(spelling.encoding, texts, self._id_arrays(texts)))
        rest = [text for text, each in zip(texts, spelled_out, strict=True) if not each]
        aligned = iter(self._aligned(rest, is_lossy) if rest else ())
        return [each or next(aligned) for each in spelled_out]

    def token_counts(self, texts: Sequence[str]) -> list[int]:
        return list(map(len, self.encode_all(texts)))

    @abstractmethod
    def _id_arrays(self, texts: Sequence[str]) -> list[np.ndarray]: ...

    @abstractmethod
    def _aligned(self, texts: Sequence[str], is_lossy: bool) -> list[Encoding]:
        """The `encodings` from the library's offsets and its decoder, which are slow."""

    @property
    @abstractmethod
    def pieces(self) -> list[bytes]:
        """What each id stands for. WordPiece's inner forms keep their "##"."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """Each id's token as its file spells it, such as "Ġthe" or "▁the"."""

    @property
    @abstractmethod
    def family(self) -> Family: ...

    @property
    @abstractmethod
    def merges(self) -> list[tuple[str, str]]:
        """The pairs of token names that BPE joins, in order of rank."""

    @abstractmethod
    def normalised(self, text: str) -> str: ...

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
        """The prefix of the pieces that stand inside a word, like WordPiece's "##". Often empty."""
        return ""

    @property
    @abstractmethod
    def unknown_id(self) -> int | None: ...

    def are_lost(
        self, data: bytes, ids: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> np.ndarray:
        """For each token, whether it stands for unknown text. A literal "<unk>" is not lost."""
        lost = ids == self.unknown_id
        if lost.any():
            unknown_piece = self.pieces[ids[lost][0]]
            spans = zip(starts[lost].tolist(), ends[lost].tolist(), strict=True)
            lost[np.flatnonzero(lost)] = [
                data[start:end].strip() != unknown_piece for start, end in spans
            ]
        return lost

    # By digest, since comparing two files at each use of a cache would take milliseconds.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Tokenizer of {self.vocab_size:,} slots>"


@dataclass(frozen=True)
class _Spelling:
    """A tokenizer's pieces. Where they spell a text out, their lengths give their spans."""

    pieces: np.ndarray  # Bytes as Latin-1, which joins fastest.
    lengths: np.ndarray
    prefix: str  # The space that it puts before each text and takes off again, if any.

    @staticmethod
    @lru_cache(maxsize=LOADED)
    def of(tokenizer: Tokenizer) -> "_Spelling | None":
        """None for a tokenizer that changes even plain text."""
        ids = tokenizer.encode(_PLAIN_TEXT)
        pieces = tokenizer.pieces
        joined = b"".join(pieces[index] for index in ids).decode("latin-1")
        prefix = joined.removesuffix(_PLAIN_TEXT)
        if prefix not in ("", " ") or tokenizer.decode(ids) != _PLAIN_TEXT:
            return None
        spelled = np.array([piece.decode("latin-1") for piece in pieces], object)
        spelled[list(tokenizer.fixed_ids)] = ""  # These are found and decoded by other rules.
        return _Spelling(spelled, np.fromiter(map(len, pieces), np.int64), prefix)

    def encoding(self, text: str, ids: np.ndarray) -> Encoding | None:
        if "".join(self.pieces.take(ids).tolist()) != self.prefix + text.encode().decode("latin-1"):
            return None
        bounds = np.zeros(len(ids) + 1, np.int64)
        self.lengths.take(ids).cumsum(out=bounds[1:])
        bounds[1:] -= len(self.prefix)
        return Encoding(ids, bounds[:-1], bounds[1:], Fidelity.EXACT)
