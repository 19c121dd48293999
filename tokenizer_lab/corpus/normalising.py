"""Unicode's composed form (NFC), and the way back from it to the text as it was."""

import unicodedata

import numpy as np

from tokenizer_lab.runtime import lazy


def composed(text: str) -> str:
    """The text in NFC as `tokenizers` makes it, with tables older than Python's.

    The library is slow, so it gets only the lines that Python would change.
    """
    compose = lazy.tokenizers.normalizers.NFC().normalize_str
    lines = text.split("\n")
    return "\n".join(s if unicodedata.is_normalized("NFC", s) else compose(s) for s in lines)


def are_equivalent(one: str, other: str) -> bool:
    """Whether they are the same text, however its letters are composed."""
    return unicodedata.normalize("NFC", one) == unicodedata.normalize("NFC", other)


def is_decomposed(text: str) -> bool:
    """Whether most letters that could be composed are not, and they are more than a few."""
    shortest, longest = (len(unicodedata.normalize(form, text)) for form in ("NFC", "NFD"))
    return len(text) - shortest > max((longest - shortest) / 2, len(text) / 500)


def combines(character: str) -> bool:
    """Whether it belongs to the character before it, as marks and Hangul vowels and finals do."""
    is_jamo = "\u1160" <= character <= "\u11ff" or "\ud7b0" <= character <= "\ud7ff"
    return is_jamo or unicodedata.category(character).startswith("M")


def origins(text: str, equivalent: str) -> np.ndarray:
    """For each byte of `equivalent`, the byte of `text` that it stands for.

    Both have the same clusters: a character and those that combine with it. In each cluster the
    bytes are matched from its start while they are equal, and from its end after that.
    """
    old, new = (np.frombuffer(each.encode(), np.uint8) for each in (text, equivalent))
    old_edges = _cluster_edges(text, old)
    new_edges = _cluster_edges(equivalent, new)
    cluster = np.repeat(np.arange(len(new_edges) - 1), np.diff(new_edges))
    places = np.arange(len(new))
    start = old_edges[cluster]
    last = old_edges[cluster + 1] - 1
    from_start = np.minimum(start + places - new_edges[cluster], last)
    from_end = np.maximum(last - (new_edges[cluster + 1] - 1 - places), start)
    differences = np.append(0, np.cumsum(old[from_start] != new))
    is_equal_so_far = (differences[1:] == differences[new_edges[cluster]]) & (from_end < last)
    return np.maximum.accumulate(np.where(is_equal_so_far, from_start, from_end))


def _cluster_edges(text: str, data: np.ndarray) -> np.ndarray:
    points = np.frombuffer(text.encode("utf-32-le"), "<u4")
    joins = np.isin(points, [ord(each) for each in set(text) if combines(each)])
    joins[:1] = False
    return np.append(np.flatnonzero(data & 0xC0 != 0x80)[~joins], len(data))
