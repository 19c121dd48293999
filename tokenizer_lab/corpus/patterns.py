"""Users' own split patterns. `tokenizers` runs them, as it will in the export.

It does so in another process, because a pattern can take for ever, or crash the library.
"""

import functools
import json
import string
import time
from collections.abc import Sequence

import numpy as np

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError, first_line
from tokenizer_lab.runtime import child, lazy, progress

# A sound pattern takes about half a second a megabyte.
SECONDS = 15
SECONDS_PER_MB = 10
_SCRIPT = """
import array, json, sys
from tokenizers import Regex, pre_tokenizers
patterns, texts = json.load(sys.stdin.buffer)
split = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(p), "isolated") for p in patterns])
for text in texts:
    pieces = split.pre_tokenize_str(text)
    sys.stdout.buffer.write(array.array("i", [len(piece.encode()) for piece, _ in pieces]))
"""
# A pattern that backtracks without end does so on a long run that ends in something else.
_UNITS = ["a", "A", "x", "1", " ", "\n", ".", "é", "कि", "中", "ab ", "a1", "aB"]
_ENDS = ["\0", "\0" + string.printable]  # Oniguruma gives up at once if a literal is missing.
_STRESS_TEXTS = [unit * 3000 + end for unit in _UNITS for end in _ENDS]
_CHARACTERS = [*string.printable, *"\0\x7f\u00a0\u200déÉǅʰжक\u093f中٣²½€🙂\ue000"]


def pre_token_ends(texts: Sequence[str], patterns: Sequence[str]) -> np.ndarray:
    """Where each pre-token ends, in bytes of the texts laid end to end."""
    request = json.dumps([patterns, texts], ensure_ascii=False).encode()
    deadline = time.monotonic() + SECONDS + SECONDS_PER_MB * len(request) / limits.MB

    def watch(_: str) -> None:
        progress.stop_if_cancelled()
        if time.monotonic() > deadline:
            raise backtracking_error()

    ending = child.run(_SCRIPT, request, watch)
    if ending.output is None:
        if "retry-limit" in ending.log:
            raise backtracking_error()
        reason = ending.reason[:160]
        raise LabError(f"The split pattern could not be run ({reason}). Use a split rule.")
    return np.cumsum(np.frombuffer(ending.output, np.intc), dtype=np.int64)


def backtracking_error() -> LabError:
    return LabError(
        "The split pattern never ends on some text: it backtracks too much. Avoid a repeat "
        "inside a repeat, like (a+)+, and repeats in a row that match the same characters."
    )


@functools.lru_cache(maxsize=32)
def check(patterns: tuple[str, ...]) -> None:
    """Refuses a bad pattern before any corpus is read."""
    for pattern in patterns:
        try:
            lazy.tokenizers.Regex(pattern)
        except Exception as error:  # `tokenizers` raises bare exceptions.
            raise LabError(
                f"The split pattern does not compile ({first_line(error)}). Write it in "
                "Oniguruma's syntax, which tokenizer.json uses."
            ) from None
    pre_token_ends(_STRESS_TEXTS, patterns)


@functools.lru_cache(maxsize=64)
def leaves_gaps(pattern: str) -> bool:
    """Whether the pattern leaves some text unmatched. `tokenizers` keeps it; tiktoken drops it."""
    rest = lazy.tokenizers.pre_tokenizers.Split(lazy.tokenizers.Regex(pattern), "removed")
    pairs = (one + other for one in _CHARACTERS for other in ("", *_CHARACTERS))
    return any(map(rest.pre_tokenize_str, pairs))
