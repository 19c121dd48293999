"""Which writing systems a text is in."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from tokenizer_lab import lazy

_SCRIPTS = (
    "Latin Cyrillic Greek Armenian Georgian Hebrew Arabic Syriac Thaana Devanagari Bengali "
    "Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Thai Lao Tibetan Myanmar "
    "Khmer Mongolian Ethiopic Tifinagh Cherokee Hangul Han Hiragana Katakana"
).split()
UNSPACED = {"Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"}


@functools.lru_cache(maxsize=65_536)
def script_of(character: str) -> str | None:
    """ "ñ" -> "Latin". None for digits, punctuation and whatever else scripts share."""
    match = _matcher()(character)
    return match.lastgroup if match else None


def script_shares(text: str) -> dict[str, float]:
    """Each script's share of the letters, the largest first."""
    points = np.bincount(np.frombuffer(text.encode("utf-32-le"), "<u4"))
    letters: Counter[str] = Counter()
    for point in np.flatnonzero(points).tolist():
        if script := script_of(chr(point)):
            letters[script] += int(points[point])
    return {script: count / letters.total() for script, count in letters.most_common()}


def is_spaced(shares: dict[str, float]) -> bool:
    return sum(share for script, share in shares.items() if script in UNSPACED) < 0.3


@functools.cache
def _matcher() -> Callable[[str], Any]:
    groups = [rf"(?P<{script}>\p{{Script={script}}})" for script in _SCRIPTS]
    others = r"(?P<Other>(?!\p{Script=Common})\p{L})"
    return lazy.regex.compile("|".join([*groups, others])).match
