"""A record of any format as a dictionary of strings, and the lines that records come in."""

import math
from collections.abc import Iterator
from typing import Any, TextIO

from tokenizer_lab import limits
from tokenizer_lab.reading.passages import too_long

Record = dict[str, str]

NAME_CHARACTERS = 500  # Each nested field repeats its parent's name.
_MEDIA = ("image", "audio", "video", "file", "input_")


class TooDeep(Exception):
    """A record is nested past the limit."""


def flattened(value: Any, key: str = "", depth: int = 0) -> Record:
    """{"a": {"b": "x"}, "c": [{"d": "y"}, {"d": "z"}]} -> {"a.b": "x", "c.d": "y\\nz"}."""
    if depth > limits.NESTING:
        raise TooDeep
    if isinstance(value, dict):
        record: Record = {}
        for inner, item in value.items():
            path = f"{key[:NAME_CHARACTERS]}.{inner}" if key else inner
            record |= {path: item} if isinstance(item, str) else flattened(item, path, depth + 1)
        return record
    if isinstance(value, list):
        parts: dict[str, list[str]] = {}
        for item in map(_said, value) if key.endswith("content") else value:
            for path, text in flattened(item, key, depth + 1).items():
                parts.setdefault(path, []).append(text)
        return {path: "\n".join(texts) for path, texts in parts.items()}
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    is_text = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return {key or "text": str(value)} if is_text else {}


def lines_of(text: TextIO, name: str) -> Iterator[str]:
    while line := text.readline(limits.LINE_BYTES + 1):
        if len(line) > limits.LINE_BYTES:
            raise too_long(name)
        yield line


def _said(part: Any) -> Any:
    """A message's content can be a list of typed parts. Those of text stand for their text."""
    if isinstance(part, dict) and "type" in part:
        return part.get("text", None if str(part["type"]).startswith(_MEDIA) else part)
    return part
