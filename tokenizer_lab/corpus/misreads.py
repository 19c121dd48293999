"""Signs in a corpus's text that it is not what its owner takes it for."""

import re

MARKUP_SHARE = 0.4  # Of the lines. Subtitles have two lines of it to three of text, at most.
_MARKUP = re.compile(
    r"""\S+\t  # An id before the text, or a row of annotations.
    | \d+\s*$ | [\d:,.]+\ -->  # A subtitle's number and times.
    | \s*<[/?!]?[A-Za-z] | \s*[\[{]\s*["{]  # XML and JSON.
    """,
    re.VERBOSE,
)


def is_markup(text: str) -> bool:
    lines = [line for line in text.split("\n") if line.strip()]
    return sum(bool(_MARKUP.match(line)) for line in lines) >= MARKUP_SHARE * len(lines) > 0
