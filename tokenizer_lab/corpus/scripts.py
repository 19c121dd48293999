"""Which writing systems a text is in."""

import functools
import re
from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from tokenizer_lab.errors import name_key, unknown_name
from tokenizer_lab.runtime import lazy

_SCRIPTS = (
    "Latin Cyrillic Greek Armenian Georgian Hebrew Arabic Syriac Thaana Devanagari Bengali "
    "Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Thai Lao Tibetan Myanmar "
    "Khmer Mongolian Ethiopic Tifinagh Cherokee Hangul Han Hiragana Katakana"
).split()
UNSPACED = {"Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"}
_CHARACTER_START = re.compile(rb"[\x00-\x7f]|[\xc2-\xf4][\x80-\xbf]*")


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


def script_named(name: str) -> str:
    for script in _SCRIPTS:
        if name_key(script) == name_key(name.strip()):
            return script
    raise unknown_name("script", name, _SCRIPTS)


def implies_script(piece: bytes, scripts: tuple[str, ...]) -> bool:
    """Whether any text that holds these bytes must hold a character of one of the scripts."""
    return any(_begins_only(start, scripts) for start in _CHARACTER_START.findall(piece))


@functools.lru_cache(maxsize=65_536)
def _begins_only(start: bytes, scripts: tuple[str, ...]) -> bool:
    """Whether every character that begins with these bytes is in one of the scripts."""
    length = 1 + sum(start[0] >= lead for lead in (0xC0, 0xE0, 0xF0))
    endings = product(range(0x80, 0xC0), repeat=max(length - len(start), 0))
    characters = ((start + bytes(ending)).decode("utf-8", "ignore") for ending in endings)
    # Unicode has yet to give some code points a character, and those are in no script.
    assigned = filter(lazy.regex.compile(r"\P{Cn}").match, characters)
    return all(script_of(character) in scripts for character in assigned)


@functools.cache
def _matcher() -> Callable[[str], Any]:
    groups = [rf"(?P<{script}>\p{{Script={script}}})" for script in _SCRIPTS]
    others = r"(?P<Other>(?!\p{Script=Common})\p{L})"
    return lazy.regex.compile("|".join([*groups, others])).match
