"""Tokens as people read them."""

import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tokenizer_lab.tokenizer.backends.base import Tokenizer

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
    encoding = tokenizer.encodings([data.decode()])[0]
    spans = encoding.ids, encoding.starts, encoding.ends
    columns = (each.tolist() for each in (*spans, tokenizer.are_lost(data, *spans)))
    tokens = zip(*columns, strict=True)
    return [Token(i, spelled(data[start:end]), start, end, lost) for i, start, end, lost in tokens]


@dataclass(frozen=True)
class Group:
    """Whole characters and the tokens that make them up: one, unless they cut a character."""

    text: str
    tokens: list[Token]  # Empty for text that the tokenizer dropped.
    end: int

    @property
    def is_broken(self) -> bool:
        return len(self.tokens) > 1


def groups(text: str, tokens: list[Token]) -> list[Group]:
    """The tokens grouped into whole characters. The groups' texts, joined, are exactly `text`."""
    data = text.encode("utf-8", "replace")
    result: list[Group] = []
    pending: list[Token] = []
    position = 0

    def close(end: int) -> None:
        nonlocal position
        result.append(Group(data[position:end].decode(), pending.copy(), end))
        pending.clear()
        position = end

    def between_characters(index: int) -> bool:
        return index >= len(data) or data[index] & 0xC0 != 0x80

    for token in tokens:
        if not pending and token.start > position and between_characters(token.start):
            close(token.start)
        pending.append(token)
        if between_characters(token.end):
            close(max(token.end, position))
    if pending or position < len(data):
        close(len(data))
    return result


def grouped(tokenizer: Tokenizer, text: str) -> list[Group]:
    return groups(text, split(tokenizer, text))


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


def extra_tokens(groups: Sequence[Group], other: Sequence[Group]) -> list[int]:
    """For each group, how many more tokens its stretch of text takes in `groups` than in `other`.

    A stretch runs between two cuts that both sides make. It gets 0 if either side loses text in it.
    """
    ends = sorted({group.end for group in groups} & {group.end for group in other})
    more = Counter[int]()
    lost = set[int]()
    for sign, side in ((1, groups), (-1, other)):
        for group in side:
            stretch = bisect_left(ends, group.end)
            more[stretch] += sign * len(group.tokens)
            is_dropped = not group.tokens and not group.text.isspace()
            if is_dropped or any(token.unknown for token in group.tokens):
                lost.add(stretch)
    stretches = (bisect_left(ends, group.end) for group in groups)
    return [0 if stretch in lost else more[stretch] for stretch in stretches]
