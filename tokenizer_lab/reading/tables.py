"""CSV and TSV -> records, with any usual separator, and titles or empty rows above the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any, TextIO

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.columns import SAMPLE_RECORDS, TERM_NAMES, TEXT_NAMES
from tokenizer_lab.reading.passages import too_long
from tokenizer_lab.reading.records import Record, lines_of

GLOSSARY_HEADER = (*TERM_NAMES, "definition", "description", "meaning", "translation")
TITLE_ROWS = 10
HEAD_LINES = 5 * SAMPLE_RECORDS
_CELL = r'(?:"[^"]*+(?:""[^"]*+)*+"|[^\t"]*+)'
_AS_A_WRITER_QUOTES = re.compile(rf"{_CELL}(?:\t{_CELL})*+\n?")


def read_table(
    text: TextIO, name: str, expected: Sequence[str] = TEXT_NAMES, *, guess_header: bool = True
) -> Iterator[Record]:
    """The table's rows as records, headed by a row with an `expected` name or with short cells."""
    csv.field_size_limit(limits.LINE_BYTES)
    lines = lines_of(text, name)
    head = list(islice(lines, HEAD_LINES))
    separators = "\t,;|" if ".tsv" in name.lower() else ",;\t|"
    dialects: list[dict[str, Any]] = [
        {"delimiter": separator, "quoting": quoting, "strict": True}
        | {"skipinitialspace": _has_spaced_header(head, separator, expected)}
        for separator in separators
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE)
    ]
    dialect = max(dialects, key=lambda dialect: _fit(head, dialect, expected))
    reader: Iterator[list[str]] = csv.reader(chain(head, lines), **dialect)
    if dialect["delimiter"] == "\t" and not dialect["skipinitialspace"]:
        plain = [row for line in head if _has_content(row := line.split("\t"))]
        if width := len(_header(plain, expected)[0]):
            quoted = dialect | {"quoting": csv.QUOTE_MINIMAL}
            reader = _tab_separated(chain(head, lines), width, quoted)
    try:
        rows = filter(_has_content, reader)
        top = list(islice(rows, SAMPLE_RECORDS))
        header, first_data_row = _header(top, expected, guess_header)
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


def _tab_separated(
    lines: Iterator[str], width: int, dialect: dict[str, Any]
) -> Iterator[list[str]]:
    """Many such files have no quoting, so a quote is text. The first telling quotes settle it."""
    while window := list(islice(lines, HEAD_LINES)):
        if votes := _votes_for_quoting(window, width):
            could_be = any(votes) or width == 1  # With one column, every line is like a row.
            is_quoted = all(votes) or (could_be and _parses(window, width, dialect))
            settled: dict[str, Any] = {} if is_quoted else {"quoting": csv.QUOTE_NONE}
            yield from csv.reader(chain(window, lines), **dialect | settled)
        else:
            yield from csv.reader(window, **dialect)


def _parses(lines: list[str], width: int, dialect: dict[str, Any]) -> bool:
    try:
        return all(len(row) <= width for row in csv.reader(lines, **dialect))
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) == HEAD_LINES


def _votes_for_quoting(lines: list[str], width: int) -> list[bool]:
    """A writer doubles quotes inside a cell, may quote every cell, and lets cells span lines."""
    filled, votes = [line for line in lines if line.strip()], []
    for line, following in pairwise([*filled, *filled[-1:]]):
        if '"' in line:
            is_row = line.count("\t") + 1 == width
            if not _AS_A_WRITER_QUOTES.fullmatch(line):
                votes.append(not is_row or following.count("\t") + 1 != width)
            elif '""' in line or not is_row or line.count('"') == 2 * width:
                votes.append(True)
    return votes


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


def _header(
    rows: list[list[str]], expected: Sequence[str], guess: bool = True
) -> tuple[list[str], int]:
    """The column names, and the index of the first row of data."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(filled).most_common(1)[0][0] if rows else 0
    top = range(min(len(rows), TITLE_ROWS))
    named = [i for i in top if any(cell.strip().lower() in expected for cell in rows[i])]
    wide = [i for i in top if filled[i] >= usual]
    index = next(iter([i for i in named if i in wide] or named or wide), 0)
    cells = [cell.strip() for cell in rows[index]] if rows else []
    is_prose = any(len(cell) > 40 or cell.rstrip('"”').endswith(tuple(".!?。")) for cell in cells)
    if not named and (is_prose or not guess):
        return [f"column {number}" for number in range(1, len(cells) + 1)], index  # No header.
    header: list[str] = []
    for number, cell in enumerate(cells, 1):
        header.append(cell if cell and cell not in header else f"{cell or 'column'} {number}")
    return header, index + 1


def _has_content(row: list[str]) -> bool:
    return any(cell.strip() for cell in row)
