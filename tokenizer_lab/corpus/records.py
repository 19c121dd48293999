"""Tables and records -> dictionaries of strings. One reader a format."""

import csv
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TextIO

import ijson

from tokenizer_lab import lazy, limits
from tokenizer_lab.corpus.files import Member, seekable
from tokenizer_lab.corpus.passages import too_long
from tokenizer_lab.errors import LabError, first_line, listing, unknown_name

Record = dict[str, str]

TEXT_NAMES = ("text", "content", "body", "document", "sentence", "paragraph", "code")
EVIDENT_SHARE = 0.8  # Of all characters, for a column with some other name.
LABEL_CHARACTERS = 12
SAMPLE_RECORDS = 200
TITLE_ROWS = 10


class AmbiguousColumn(LabError):
    """The user has to say which of `columns` holds the text."""

    columns: tuple[str, ...] = ()


def find_column(wanted: str, columns: Iterable[str], name: str) -> str:
    columns = list(columns)
    for column in [wanted] if wanted in columns else columns:
        if column.strip().lower() == wanted.strip().lower():
            return column
    raise LabError(f"In {name}: {unknown_name('column', wanted, columns)}")


def evident_text_column(sample: list[Record], name: str) -> str:
    characters: Counter[str] = Counter()
    for record in sample:
        characters.update({key: len(text) for key, text in record.items() if _has_letter(text)})
    if not characters:
        raise LabError(f"{name} has no column of text. Check that it is the right file.")
    named = [column for column in characters if column.strip().lower() in TEXT_NAMES]
    if plain := [column for column in named if column.strip().lower() == "text"]:
        return plain[0]
    longest, most = characters.most_common(1)[0]
    if longest in named and len(named) == 1:
        return longest
    values = {record.get(longest) for record in sample}
    if most <= LABEL_CHARACTERS * len(sample) and 5 * len(values) <= len(sample):
        raise LabError(
            f'{name} has no column of text: "{longest}" holds only short labels. Check that it is '
            "the right file."
        )
    rival = (characters.most_common(2)[1:] or [("", 0)])[0][1]
    if most >= EVIDENT_SHARE * (most + rival) or rival <= LABEL_CHARACTERS * len(sample) < most / 2:
        return longest
    error = AmbiguousColumn(
        f"{name} has text in several columns: {listing(characters)}. "
        "Say which is the text column (--text-column)."
    )
    error.columns = tuple(dict.fromkeys(chain.from_iterable(sample)))
    raise error


def read_json_lines(text: TextIO, name: str) -> Iterator[Record]:
    return _json_lines(_lines(text, name), name)


def read_json(text: TextIO, name: str) -> Iterator[Record]:
    """A list of records, an object around such a list, one record, or JSON Lines."""
    head = text.read(limits.MB)
    first, _, rest = head.lstrip().partition("\n")
    with suppress(ValueError, RecursionError):
        if rest.strip() and json.loads(first) is not None:
            lines = (head + text.readline(limits.LINE_BYTES)).split("\n")
            return _json_lines(chain(lines, _lines(text, name)), name)

    def records() -> Iterator[Record]:
        chunks = chain([head], iter(lambda: text.read(limits.MB), ""))
        found: list[Any] = ijson.sendable_list()
        parser, unfinished = ijson.items_coro(found, _record_path(head), use_float=True), 0
        try:
            for chunk in chunks:
                parser.send(chunk.encode())
                unfinished = 0 if found else unfinished + len(chunk)
                if unfinished > limits.LINE_BYTES:
                    raise too_long(name)
                yield from map(flattened, found)
                found.clear()
            parser.close()
        except (ijson.JSONError, RecursionError) as error:
            raise LabError(
                f"{name} is not valid JSON ({first_line(error)}). Export it again."
            ) from None
        yield from map(flattened, found)

    return records() if head.strip() else iter(())


def read_table(text: TextIO, name: str, expected: Sequence[str] = TEXT_NAMES) -> Iterator[Record]:
    """CSV or TSV, with any usual separator, and titles or empty rows above the header."""
    csv.field_size_limit(limits.LINE_BYTES)
    lines = _lines(text, name)
    head = list(islice(lines, 5 * SAMPLE_RECORDS))
    separators = "\t,;|" if ".tsv" in name.lower() else ",;\t|"
    dialects: list[dict[str, Any]] = [
        {"delimiter": separator, "quoting": quoting, "strict": True}
        | {"skipinitialspace": _has_spaced_header(head, separator, expected)}
        for separator in separators
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE)
    ]
    dialect = max(dialects, key=lambda dialect: _fit(head, dialect, expected))
    reader = csv.reader(chain(head, lines), **dialect)
    try:
        rows = filter(_has_content, reader)
        top = list(islice(rows, SAMPLE_RECORDS))
        header, first_data_row = _header(top, expected)
        for row in chain(top[first_data_row:], rows):
            if _has_content(row[len(header) :]):
                if len(header) > 1:
                    raise csv.Error(f'the row that starts "{row[0][:30]}" has too many cells')
                row = [dialect["delimiter"].join(row)]
            yield dict(zip(header, row, strict=False))
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(name) from None
        raise LabError(
            f"{name} is not a well-formed table ({error}). Put quotes around text that holds "
            "the separator, or save the file as .txt."
        ) from None


def read_parquet(member: Member) -> Iterator[Record]:
    try:
        with seekable(member.stream) as file:
            for batch in lazy.parquet.ParquetFile(file).iter_batches(batch_size=1024):
                yield from map(flattened, batch.to_pylist())
    except lazy.pyarrow.ArrowException as error:
        raise LabError(
            f"{member.name} is not a whole Parquet file ({first_line(error)}). Export it again."
        ) from None


TEXT_READERS: dict[str, Callable[[TextIO, str], Iterator[Record]]] = {
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".csv": read_table,
    ".tsv": read_table,
}


def flattened(value: Any, key: str = "") -> Record:
    """{"a": {"b": "x"}, "c": [{"d": "y"}, {"d": "z"}]} -> {"a.b": "x", "c.d": "y\\nz"}."""
    if isinstance(value, dict):
        record: Record = {}
        for inner, item in value.items():
            path = f"{key}.{inner}" if key else inner
            record |= {path: item} if isinstance(item, str) else flattened(item, path)
        return record
    if isinstance(value, list):
        parts: dict[str, list[str]] = {}
        for item in value:
            for path, text in flattened(item, key).items():
                parts.setdefault(path, []).append(text)
        return {path: "\n".join(texts) for path, texts in parts.items()}
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    return {key or "text": str(value)} if isinstance(value, str | int | float) else {}


def _lines(text: TextIO, name: str) -> Iterator[str]:
    while line := text.readline(limits.LINE_BYTES + 1):
        if len(line) > limits.LINE_BYTES:
            raise too_long(name)
        yield line


def _json_lines(lines: Iterable[str], name: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield flattened(json.loads(line, strict=False))
        except (ValueError, RecursionError):
            raise LabError(
                f"Line {number:,} of {name} is not JSON. JSON Lines holds one whole record a "
                "line: mend or remove that line, or name the file .json if it is one list."
            ) from None


def _record_path(head: str) -> str:
    """Where the records are in a JSON file: the outermost list that holds the most text."""
    characters: Counter[str] = Counter()
    lists: list[str] = []
    with suppress(ijson.JSONError):  # The head may stop anywhere.
        for path, event, value in ijson.parse(head.encode()):
            if event == "start_array":
                lists.append(f"{path}.item".lstrip("."))
                characters[lists[0]] += 1
            elif event == "end_array":
                lists.pop()
            elif event == "string":
                characters[lists[0] if lists else ""] += len(value)
    return lists[0] if lists else max(characters, key=characters.__getitem__, default="")


def _fit(
    head: list[str], dialect: dict[str, Any], expected: Sequence[str]
) -> tuple[bool, bool, float, bool]:
    """How well a dialect explains the first lines. Higher is better."""
    rows: list[list[str]] = []
    try:
        rows.extend(filter(_has_content, csv.reader(head, **dialect)))
    except csv.Error as error:
        if "end of data" not in str(error):  # That one is just the head, stopping inside a cell.
            return False, False, 0, False
    header, first_data_row = _header(rows, expected)
    body = rows[first_data_row:]
    regular = sum(len(row) == len(header) for row in body) / len(body) if body else 1.0
    named = any(cell.lower() in expected for cell in header)
    return named, len(header) > 1 and regular > 0.8, regular, len(header) > 1


def _has_spaced_header(head: list[str], separator: str, expected: Sequence[str]) -> bool:
    """Like "id, text". Under any other header, a leading space is part of the text."""
    for line in head[:TITLE_ROWS]:
        first, *rest = line.split(separator)
        if rest and any(cell.strip(' "\n').lower() in expected for cell in (first, *rest)):
            return all(cell.startswith(" ") for cell in rest)
    return False


def _header(rows: list[list[str]], expected: Sequence[str]) -> tuple[list[str], int]:
    """The column names, and the index of the first row of data."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(filled).most_common(1)[0][0] if rows else 0
    top = range(min(len(rows), TITLE_ROWS))
    named = [i for i in top if any(cell.strip().lower() in expected for cell in rows[i])]
    wide = [i for i in top if filled[i] >= usual]
    index = next(iter([i for i in named if i in wide] or named or wide), 0)
    cells = [cell.strip() for cell in rows[index]] if rows else []
    if not named and any(len(cell) > 40 or cell.endswith(tuple(".!?。")) for cell in cells):
        return [f"column {number}" for number in range(1, len(cells) + 1)], index  # No header.
    header: list[str] = []
    for number, cell in enumerate(cells, 1):
        header.append(cell if cell and cell not in header else f"{cell or 'column'} {number}")
    return header, index + 1


def _has_content(row: list[str]) -> bool:
    return any(cell.strip() for cell in row)


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))
