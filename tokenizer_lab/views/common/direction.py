"""Keeps users' text from reordering what stands beside it."""

import html

import regex

_OVERRIDES = regex.compile("[\u202a-\u202e\u2066-\u2069]")
_LETTER = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}][\p{M}\u200c\u200d]*"
_RIGHT_TO_LEFT = regex.compile(rf"{_LETTER}(?: *{_LETTER})*")


def without_overrides(text: str) -> str:
    return _OVERRIDES.sub("", text)


def isolated(text: object) -> str:
    """The text with each right-to-left run isolated, so that a figure after it stays in order.

    `isolated` in `bars.js` is the same rule.
    """
    return str(_RIGHT_TO_LEFT.sub("\u2067\\g<0>\u2069", without_overrides(str(text))))


def escape(text: str) -> str:
    """The text as HTML."""
    return html.escape(isolated(text))
