"""JSON and JSON Lines -> records, as a stream. Python's parser takes all that Python writes."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, TextIO

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.passages import too_long
from tokenizer_lab.reading.records import Record, TooDeep, flattened, lines_of

# An integer of thousands of digits is too long to convert, and its digits are all that is needed.
_DECODER = json.JSONDecoder(strict=False, parse_int=str)
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+(?:"\s*+:?|\\?\Z)|[\[\]{}]', re.DOTALL)
_BETWEEN = re.compile(r"[\s,]*")
_CUT_SHORT_WITHIN = 12  # Characters from the end of a chunk, where an error may be only the cut.


def first_record(head: str) -> Record | None:
    """The first record of a text that begins as JSON Lines, else None."""
    lines = head.lstrip().split("\n", 1)
    try:
        is_lines = lines[0].startswith("{") and lines[-1].lstrip()[:1] in ("{", "")
        return flattened(_DECODER.decode(lines[0])) if is_lines else None
    except RecursionError:
        raise TooDeep from None
    except ValueError:
        return None


def read_json(text: TextIO, name: str) -> Iterator[Record]:
    """The records of a JSON list, of an object around such a list, or of values in a row."""
    head = text.read(limits.MB)
    first, _, rest = head.lstrip().partition("\n")
    with suppress(ValueError, RecursionError):
        if rest.strip() and _DECODER.decode(first) is not None:
            lines = (head + text.readline(limits.LINE_BYTES)).split("\n")
            return read_json_lines(chain(lines, lines_of(text, name)), name)
    return map(flattened, _values(head, _start_of_records(head), text, name))


def read_json_lines(lines: Iterable[str], name: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield flattened(_DECODER.decode(line))
        except RecursionError:
            raise TooDeep from None
        except ValueError:
            raise LabError(
                f"Line {number:,} of {name} is not JSON. JSON Lines holds one whole record a "
                "line: mend or remove that line, or name the file .json if it is one list."
            ) from None


def _start_of_records(head: str) -> int:
    """Just inside the outermost list that holds the most text. 0 if the records are in no list."""
    characters: Counter[int] = Counter()
    depth = start = list_depth = 0
    for count, token in enumerate(_TOKEN.finditer(head)):
        if not depth and count:
            return 0
        if token[0] in "[{":
            depth += 1
            if depth > limits.NESTING:
                raise TooDeep
            if token[0] == "[" and not start:
                start, list_depth = token.end(), depth
            characters[start] += token[0] == "["
        elif token[0] in "]}":
            start, depth = (start if depth != list_depth else 0), depth - 1
        elif not token[0].endswith(":"):
            characters[start] += len(token[0]) - 2
    return start or max(characters, key=characters.__getitem__, default=0)


def _values(buffer: str, start: int, text: TextIO, name: str) -> Iterator[Any]:
    """Those of the list that begins before `start`, or all of the text's."""
    position, is_whole_file, at_end = start, not buffer[: max(start - 1, 0)].strip(), False
    while True:
        position = _BETWEEN.match(buffer, position).end()  # type: ignore[union-attr]
        if start and buffer.startswith("]", position):
            if is_whole_file and (buffer[position + 1 :] + text.read(limits.MB)).strip():
                raise _invalid(name, "there is more after its list")
            return
        try:
            value, end = _DECODER.raw_decode(buffer, position)
            if at_end or end < len(buffer) - _CUT_SHORT_WITHIN:  # A number could go on.
                yield value
                position = end
                continue
        except RecursionError:
            raise TooDeep from None
        except json.JSONDecodeError as error:
            if at_end and not start and position == len(buffer):
                return
            is_cut = error.pos >= len(buffer) - _CUT_SHORT_WITHIN or "Unterminated" in error.msg
            if at_end or not is_cut:
                near = buffer[max(error.pos - 20, 0) : error.pos + 20]
                raise _invalid(name, f"{error.msg.removesuffix(' at')}, near {near!r}") from None
        buffer, position = buffer[position:], 0
        if len(buffer) > limits.LINE_BYTES:
            raise too_long(name)
        more = text.read(max(limits.MB, len(buffer)))
        buffer, at_end = buffer + more, not more


def _invalid(name: str, why: str) -> LabError:
    return LabError(f"{name} is not valid JSON ({why}). Export it again.")
