"""The characters that a recipe requires: given one by one, as a whole script, or as "emoji"."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from tokenizer_lab.errors import LabError
from tokenizer_lab.runtime import lazy

# With the joiner, the selector and the tags that sequences are made of, and without the digits.
_EMOJI = r"(?!\p{ASCII})[\p{Emoji}\p{Emoji_Component}]"


def entries_in(typed: str | Sequence[str]) -> tuple[str, ...]:
    """ "Thai, emoji €£" -> ("Thai", "emoji", "€£"). A comma beside a name is a separator."""
    text = typed if isinstance(typed, str) else " ".join(typed)
    return tuple(dict.fromkeys(re.sub(r"(?<=[A-Za-z])[,;]|[,;](?=[A-Za-z])", " ", text).split()))


@functools.lru_cache(maxsize=32)
def code_points_in(entries: tuple[str, ...]) -> np.ndarray:
    """("Thai", "€£") -> the code points of that script, and those two, in order."""
    return np.unique(code_points("".join(map(_characters, entries))))


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<i4")


def _characters(entry: str) -> str:
    name = entry.replace("_", "")
    if len(name) < 2 or not (name.isascii() and name.isalpha()):
        return entry
    try:
        members = lazy.regex.compile(_EMOJI if name.lower() == "emoji" else rf"\p{{scx={name}}}")
    except lazy.regex.error:
        raise LabError(
            f'"{entry}" is neither "emoji" nor a script, such as Thai or Ethiopic. '
            "If you meant the individual letters that you typed, put spaces between them."
        ) from None
    every = np.r_[1:0xD800, 0xE000:0x40000, 0xE0000:0xE1000].astype("<u4")
    return "".join(members.findall(every.tobytes().decode("utf-32-le")))
