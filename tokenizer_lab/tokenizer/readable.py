"""Tokens as people read them."""

import unicodedata
from dataclasses import dataclass

from tokenizer_lab.tokenizer.base import Tokenizer

_VISIBLE = {" ": "␣", "\n": "↵", "\t": "⇥", "\r": "␍"}


@dataclass(frozen=True)
class Token:
    id: int
    text: str  # Bytes of a character that is cut read like <E0>.
    start: int
    end: int
    unknown: bool


def split(tokenizer: Tokenizer, text: str) -> list[Token]:
    data = text.encode("utf-8", "replace")
    found = tokenizer.encodings([data.decode()])[0]
    spans = zip(found.ids.tolist(), found.starts.tolist(), found.ends.tolist(), strict=True)
    unknown_id = tokenizer.unknown_id
    return [
        Token(index, spelled(data[start:end]), start, end, index == unknown_id)
        for index, start, end in spans
    ]


def spelled(piece: bytes) -> str:
    """b"a\\xe0\\xb8" -> "a<E0><B8>"."""
    text = piece.decode("utf-8", "surrogateescape")
    return "".join(f"<{ord(c) - 0xDC00:02X}>" if "\udc80" <= c <= "\udcff" else c for c in text)


def visible(text: str) -> str:
    """ "a b\\n" -> "a␣b↵". Control characters and odd spaces are named."""
    return "".join(
        _VISIBLE.get(character)
        or (f"<U+{ord(character):04X}>" if _is_invisible(character) else character)
        for character in text
    )


def _is_invisible(character: str) -> bool:
    joins = character in "\u200c\u200d" or "\U000e0020" <= character <= "\U000e007f"
    return not joins and unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp")
