"""Signs in a corpus's text that it is not what its owner takes it for."""

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum

import numpy as np

from tokenizer_lab.corpus.scripts import is_spaced, script_shares
from tokenizer_lab.reading.corpus_model import Notes

MARKUP_SHARE = 0.4  # Of the lines. Subtitles have at least two in every five.
LIST_SHARE = 0.8
GARBLED_SHARE = 0.01  # Of the characters. Web text has a few garbled quotes, which do no harm.
# A divergence, in bits. News against other text of its language stays under 0.05, and against
# LaTeX under 0.15. Burmese in Zawgyi against Unicode has 0.39.
UNLIKE = 0.2
LEAST_PAIRS = 1000
EXAMPLE_CHARACTERS = 40


class Misread(StrEnum):
    """Why a text is not running text, and what the user can do about it."""

    MARKUP = (
        "Much of it is ids, tags, times or markup. Keep only the text, or if the file is a table, "
        "give it the extension .tsv."
    )
    WORD_LIST = (
        "It is a list of words with counts or tags, so each word would count once. Give the text "
        "that the list was made from."
    )
    GARBLED = (
        "It is UTF-8 that was read in another encoding, as in “Ã©” for “é”. Give the original "
        "file, and read it as utf-8."
    )


_MARKUP = re.compile(
    r"""\S+\t  # An id before the text, or a row of annotations.
    | \d+\s*$ | [\d:,.]+\ -->  # A subtitle's number and times.
    | \s*<[/?!]?[A-Za-z] | \s*[\[{]\s*["{]  # XML and JSON.
    | msg(id|str|ctxt)\b | \#[:,]\   # gettext.
    | .*?\[\[[^\[\]]+\]\] | ==.*==\s*$ | \s*\|[\w\ ]+=  # A wiki's links, headings and templates.
    | (\S+?[/_][A-Z]+\ ){3}  # word/TAG.
    """,
    re.VERBOSE,
)
_WORD_WITH_A_LABEL = re.compile(
    r"""\S+ ([\ \t,;] (\d[\d.,]*+ | [A-Z][A-Z\d_$:-]*+ | [.,:])){1,4}  # word 90000, or word TAG.
    | \d+ [\ \t] \S+  # As `uniq -c` writes it.
    """,
    re.VERBOSE,
)


def misread_in(text: str, notes: Notes) -> Misread | None:
    """Why this sample of a corpus is not running text. None if it is."""
    lines = [line[:200] for line in text.split("\n") if line.strip()]
    if not lines:
        return None
    if any(_is_garbled(text, encoding) for encoding in {"cp1252", "latin-1", *notes.encodings}):
        return Misread.GARBLED
    labelled = (len(line) < 80 and _WORD_WITH_A_LABEL.fullmatch(line.strip()) for line in lines)
    if _share(labelled) >= LIST_SHARE:
        return Misread.WORD_LIST
    if len(notes.columns) > 1 and _are_single_words(lines):  # Their counts were left out.
        return Misread.WORD_LIST
    return Misread.MARKUP if _share(map(_MARKUP.match, lines)) >= MARKUP_SHARE else None


def unlike_examples(held_out: str, training: str) -> tuple[str, ...]:
    """A typical stretch of each, if their pairs of characters are too unlike for one kind of text.

    The measure is their Jensen–Shannon divergence, less that between two halves of either text.
    """
    pairs = [_pairs(held_out), _pairs(training)]
    half = min(map(len, pairs)) // 2
    if half < LEAST_PAIRS:
        return ()
    held_halves, training_halves = ((each[:half], each[half : 2 * half]) for each in pairs)
    between = sum(map(_divergence, held_halves, training_halves)) / 2
    within = max(_divergence(*held_halves), _divergence(*training_halves))
    if between - within < UNLIKE:
        return ()
    return _least_like(held_out, pairs[1]), _least_like(training, pairs[0])


def _share(matches: Iterable[object]) -> float:
    return float(np.mean([bool(each) for each in matches]))


def _is_garbled(text: str, encoding: str) -> bool:
    """Whether most characters beyond ASCII spell UTF-8 when they are written in a code page."""
    if encoding.startswith("utf"):
        return False
    in_ascii = len(text.encode("ascii", "ignore"))
    repaired = text.encode(encoding, "ignore").decode("utf-8", "ignore")
    garbled = len(repaired.encode()) - len(repaired.encode("ascii", "ignore"))
    is_one_byte_each = len("é€яあ".encode(encoding, "replace")) == 4
    threshold = max(0.6 * (len(text) - in_ascii), GARBLED_SHARE * len(text))
    return is_one_byte_each and garbled > threshold


def _are_single_words(lines: list[str]) -> bool:
    longest = 30 if is_spaced(script_shares("".join(lines[:200]))) else 8

    def is_word(line: str) -> bool:
        return len(line) <= longest and all(unicodedata.category(c)[0] in "LM" for c in line)

    return len(lines) >= 20 and _share(map(is_word, lines)) >= LIST_SHARE


def _pairs(text: str) -> np.ndarray:
    """Each pair of neighbouring characters, as one integer."""
    points = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)
    return points[:-1] << 21 | points[1:]


def _divergence(one: np.ndarray, other: np.ndarray) -> float:
    """The Jensen–Shannon divergence, in bits, between two samples of equal length."""
    kinds, numbers = np.unique(np.concatenate([one, other]), return_inverse=True)
    counts = [np.bincount(each, minlength=len(kinds)) for each in np.split(numbers, 2)]
    mean = (counts[0] + counts[1]) / 2
    bits = sum(own[own > 0] @ np.log2(own[own > 0] / mean[own > 0]) for own in counts)
    return float(bits) / (2 * len(one))


def _least_like(text: str, other_pairs: np.ndarray) -> str:
    """The start of the line with the most pairs of characters that the other text lacks."""
    starts = [line[:EXAMPLE_CHARACTERS] for line in text.split("\n")[:100]]
    return max(starts, key=lambda line: np.isin(_pairs(line), other_pairs, invert=True).sum())
