"""JSON and JSON Lines -> records, as a stream. Python's parser takes all that Python writes."""

import json
import re
from collections.abc import Collection, Generator, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.columns import SAMPLE_RECORDS, is_named_like_text
from tokenizer_lab.reading.passages import too_long
from tokenizer_lab.reading.records import Record, Source, flattened

# An integer of thousands of digits is too long to convert, and its digits are all that is needed.
_DECODER = json.JSONDecoder(strict=False, parse_int=str)
_BETWEEN = re.compile(r"[\s,:]*")
# An error within this many characters of a chunk's end may mean only that the value is cut short.
_CUT_SHORT_WITHIN = 12


def first_record(head: str) -> Record | None:
    """The first record of a text that begins as JSON Lines, else None."""
    lines = head.lstrip().split("\n", 1)
    try:
        is_lines = lines[0].startswith("{") and lines[-1].lstrip()[:1] in ("{", "")
        return flattened(_DECODER.decode(lines[0])) if is_lines else None
    except ValueError:
        return None


def read_json_lines(source: Source) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1):
        try:
            if line.strip():
                yield flattened(_DECODER.decode(line))
        except json.JSONDecodeError:
            raise LabError(
                f"Line {number:,} of {source.name} is not JSON. JSON Lines holds one whole record "
                "on each line: mend or remove that line, or name the file .json if it is one list."
            ) from None


def read_json(source: Source) -> Iterator[Record]:
    """The records of a list, of all the lists in an object, of a table, or of values in a row."""
    parser = _Parser(source)
    are_records = parser.opens_with_a_record()
    while start := parser.next_character():
        if start == "[":
            yield from map(flattened, _with_named_cells(parser.items()))
        elif start == "{" and not are_records:
            rest = yield from parser.listed_records()
            if parser.has_listed:  # What stands beside lists of records is mostly metadata.
                rest = {
                    k: v for k, v in rest.items() if type(v) is not list or is_named_like_text(k)
                }
            for row in map(flattened, _rows(rest)):
                if not parser.has_listed or any(map(is_named_like_text, row)):
                    yield row
        else:
            yield flattened(parser.value())


def _with_named_cells(items: Iterator[Any]) -> Iterator[Any]:
    """The items of a list. If they are rows, their cells are named "column 1" and so on."""
    top = list(islice(items, SAMPLE_RECORDS))
    widths = {len(item) if isinstance(item, list) else 0 for item in top}
    is_table = len(widths) == 1 and min(widths) > 1 and not isinstance(top[0][0], dict)
    for item in chain(top, items):
        is_row = is_table and isinstance(item, list)
        yield {f"column {n}": cell for n, cell in enumerate(item, 1)} if is_row else item


def _rows(table: dict[str, Any]) -> Iterable[Any]:
    """The rows of a table in any form of pandas' `to_json` or `to_dict`, else the object alone."""
    match table:
        case {"columns": [*names], "data": [*rows]} if all(type(row) is list for row in rows):
            return (dict(zip(map(str, names), row, strict=False)) for row in rows)
    if table and all(isinstance(value, dict) for value in table.values()):
        inner_keys = dict.fromkeys(chain.from_iterable(table.values()))
        is_full = 2 * sum(map(len, table.values())) > len(table) * len(inner_keys)
        if is_full and (len(table) > 1 or _are_numbers(inner_keys)):
            if _column_likeness(table) <= _column_likeness(inner_keys):
                return table.values()
            return ({name: cells.get(row) for name, cells in table.items()} for row in inner_keys)
    if _are_numbers(table):
        return table.values()
    lists = {key: items for key, items in table.items() if isinstance(items, list)}
    if not lists or any(map(is_named_like_text, flattened(table | dict.fromkeys(lists)))):
        return [table]
    named = next(filter(is_named_like_text, lists), None)
    height = len(lists[named or min(lists)])
    columns = {key: cells for key, cells in lists.items() if len(cells) == height}
    if named or len(columns) == len(lists) > 1:
        transposed = zip(*columns.values(), strict=True)
        return (dict(zip(columns, row, strict=True)) for row in transposed)
    return _with_named_cells(chain.from_iterable(lists.values()))


def _is_record(value: dict[str, Any]) -> bool:
    """Whether an object is one record, with text of its own, and not a wrapper around lists."""
    own = sum(len(item) for item in value.values() if isinstance(item, str))
    is_most = 2 * own > sum(map(len, flattened(value).values())) and not _are_numbers(value)
    return is_most or isinstance(value.get("text"), str)


def _are_numbers(keys: Collection[str]) -> bool:
    return all(map(str.isdigit, keys))


def _column_likeness(keys: Collection[str]) -> tuple[bool, bool, int]:
    """A score for how much these keys look like column names and not like row labels."""
    return any(map(is_named_like_text, keys)), not _are_numbers(keys), -len(keys)


class _Parser:
    """Steps through the outer lists and objects of a file, and parses each value in them whole."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._buffer = ""
        self._position = 0
        self._held_characters = 0  # Characters parsed since the last record was yielded.
        self.has_listed = False  # Whether `listed_records` has yielded any record.

    def opens_with_a_record(self) -> bool:
        self.next_character()
        try:
            first, end = _DECODER.raw_decode(self._buffer, self._position)
        except json.JSONDecodeError:  # It is longer than a chunk.
            return False
        return isinstance(first, dict) and bool(self._buffer[end:].strip() or _is_record(first))

    def listed_records(self, depth: int = 0) -> Generator[Record, None, dict[str, Any]]:
        """Yields the records in an object's lists, at any depth. Returns the rest of the object."""
        if depth > limits.NESTING:
            raise RecursionError
        rest: dict[str, Any] = {}
        for key in map(str, self._within_memory(self.items("}"))):
            start = self.next_character()
            # In pandas' forms, a number names a row or a cell, and the schema lists no records.
            if start == "{" and not key.isdigit() and key != "schema":
                rest[key] = yield from self.listed_records(depth + 1)
            elif start == "[" and not (key.isdigit() and depth):
                rest[key] = []
                for item in self._within_memory(self.items()):
                    if isinstance(item, dict):
                        self.has_listed = True
                        self._held_characters = 0
                        yield flattened(item)
                    else:
                        rest[key].append(item)
            else:
                rest[key] = self.value()
        return rest

    def items(self, closing: str = "]") -> Iterator[Any]:
        """The items of the list that opens here, or the keys of the object."""
        self._position += 1
        while self.next_character() != closing:
            yield self.value()
        self._position += 1

    def next_character(self) -> str:
        """The start of the next value or bracket. Empty at the end of the file."""
        while True:
            self._position = _BETWEEN.match(self._buffer, self._position).end()  # type: ignore[union-attr]
            if self._position < len(self._buffer) or not self._read_on():
                return self._buffer[self._position : self._position + 1]

    def value(self) -> Any:
        is_last = False
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
                if is_last or end < len(self._buffer) - _CUT_SHORT_WITHIN:  # A number could go on.
                    self._held_characters += end - self._position
                    self._position = end
                    return value
            except json.JSONDecodeError as error:
                is_near_the_end = error.pos >= len(self._buffer) - _CUT_SHORT_WITHIN
                if is_last or not (is_near_the_end or "Unterminated" in error.msg):
                    near = self._buffer[max(error.pos - 20, 0) : error.pos + 20]
                    why = f"{error.msg.removesuffix(' at')}, near {near!r}"
                    raise self._source.damaged("valid JSON", why) from None
            is_last = not self._read_on()

    def _within_memory(self, items: Iterator[Any]) -> Iterator[Any]:
        for item in items:
            if self._held_characters > limits.IN_MEMORY_BYTES:
                raise self._source.too_large()
            yield item

    def _read_on(self) -> bool:
        """Adds the next chunk to the buffer. False at the end of the file."""
        unparsed = self._buffer[self._position :]
        if len(unparsed) > limits.LINE_BYTES:
            raise too_long(self._source.name)
        more = self._source.text.read(max(limits.MB, len(unparsed)))
        self._buffer = unparsed + more
        self._position = 0
        return bool(more)
