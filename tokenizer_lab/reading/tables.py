"""CSV, TSV and workbooks -> records, with titles or empty rows above the header."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from tokenizer_lab import limits
from tokenizer_lab.errors import LabError
from tokenizer_lab.reading.columns import GLOSSARY_HEADER, SAMPLE_RECORDS, TEXT_NAMES
from tokenizer_lab.reading.passages import too_long
from tokenizer_lab.reading.records import Record, Source
from tokenizer_lab.runtime import child, progress

TITLE_ROWS = 10
HEAD_LINES = 5 * SAMPLE_RECORDS
_CELL = r'(?:"[^"]*+(?:""[^"]*+)*+"|[^\t"]*+)'
_AS_A_WRITER_QUOTES = re.compile(rf"{_CELL}(?:\t{_CELL})*+\n?")
# This runs in another process: the library allocates every cell of a sheet's rectangle, and ends
# its process if memory runs out.
_READ_SHEETS = """
import json, sys, python_calamine
def shown(cell):
    return format(cell, ".15g") if isinstance(cell, float) else str(cell)

book = python_calamine.CalamineWorkbook.from_filelike(sys.stdin.buffer)
for sheet in book.sheets_metadata:
    if sheet.visible == python_calamine.SheetVisibleEnum.Visible:
        rows = book.get_sheet_by_name(sheet.name).to_python()
        print(json.dumps([list(map(shown, row)) for row in rows if set(row) != {""}]))
"""


def read_workbook(source: Source) -> Iterator[Record]:
    """The rows of every sheet that is not hidden, each under its own header."""
    data = source.whole()
    ending = child.run(
        _READ_SHEETS, data, lambda _: progress.stop_if_cancelled(), limits.CHILD_MEMORY_BYTES
    )
    if ending.output is None:
        why = ending.reason.rpartition(": ")[2][:160]
        if "memory" in ending.log.lower():
            why = f"its cells need over {limits.readable_size(limits.CHILD_MEMORY_BYTES)} of memory"
        raise LabError(f"{source.name} can't be read as a workbook ({why}). Save it as CSV.")
    for sheet in ending.output.splitlines():
        yield from _records_under_header(json.loads(sheet), source)


def read_table(source: Source, separators: str = ",;\t|") -> Iterator[Record]:
    """The rows of a text table, with whichever of the `separators` fits it best."""
    csv.field_size_limit(limits.LINE_BYTES)
    lines = source.lines()
    expected = source.header or TEXT_NAMES
    head = list(islice(lines, HEAD_LINES))
    dialects: list[dict[str, Any]] = [
        {"delimiter": separator, "quoting": quoting, "strict": True}
        | {"skipinitialspace": _has_spaced_header(head, separator, expected)}
        for separator in separators
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE)
    ]
    dialect = max(dialects, key=lambda dialect: _fit(head, dialect, expected))
    rows: Iterator[list[str]] = csv.reader(chain(head, lines), **dialect)
    if dialect["delimiter"] == "\t" and not dialect["skipinitialspace"]:
        plain = [row for line in head if _has_content(row := line.split("\t"))]
        rows = _tab_separated(chain(head, lines), len(_header(plain, expected)[0]))
    try:
        yield from _records_under_header(rows, source, dialect["delimiter"])
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(source.name) from None
        raise LabError(
            f"{source.name} is not a well-formed table ({error}). Put quotes around text that "
            "holds the separator, or save the file as .txt."
        ) from None


def _records_under_header(
    rows: Iterable[list[str]], source: Source, separator: str = ""
) -> Iterator[Record]:
    rows = filter(_has_content, rows)
    is_glossary = source.header == GLOSSARY_HEADER
    top = list(islice(rows, SAMPLE_RECORDS))
    if is_glossary and len(top) == 1 and not {*map(str.lower, top[0])} < {*GLOSSARY_HEADER}:
        top = [[cell] for cell in top[0]]  # Its terms stand side by side.
    header, first_data_row = _header(top, source.header or TEXT_NAMES)
    for row in chain(top[first_data_row:], rows):
        if _has_content(row[len(header) :]):
            if len(header) == 1:
                row = [separator.join(row)]
            elif not is_glossary:
                raise csv.Error(f'the row that starts "{row[0][:30]}" has too many cells')
        yield dict(zip(header, row, strict=False))


def _tab_separated(lines: Iterator[str], width: int) -> Iterator[list[str]]:
    """A TSV's rows. In many, a quote is just text: the first lines with quotes show which."""
    for line in lines:
        if '"' in line:
            window = [line, *islice(lines, HEAD_LINES)]
            quoting: Any = csv.QUOTE_MINIMAL if _is_quoted(window, width) else csv.QUOTE_NONE
            yield from csv.reader(chain(window, lines), "excel-tab", quoting=quoting, strict=True)
        else:
            yield line.removesuffix("\n").split("\t")


def _is_quoted(lines: list[str], width: int) -> bool:
    """Whether the quotes stand as a CSV writer puts them, and it had a reason to."""
    are_rows = all(line.count("\t") + 1 == width for line in lines if line.strip())
    if are_rows and width > 1 and lines[0].count('"') != 2 * width:
        text = "".join(lines)
        is_for_commas = "," in text and "," not in "".join(text.split('"')[::2])  # As in Excel.
        has_reason = '""' in text or is_for_commas
        return has_reason and all(map(_AS_A_WRITER_QUOTES.fullmatch, lines[:HEAD_LINES]))
    try:  # It quotes every cell, or cells that hold tabs or line ends.
        return all(len(row) <= width for row in csv.reader(lines, "excel-tab", strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) > HEAD_LINES


def _fit(
    head: list[str], dialect: dict[str, Any], expected: Sequence[str]
) -> tuple[bool, bool, float, bool]:
    """How well a dialect explains the first lines. Higher is better."""
    rows: list[list[str]] = []
    try:
        rows.extend(filter(_has_content, csv.reader(head, **dialect)))
    except csv.Error as error:
        if "end of data" not in str(error):  # Which only means that the head stops inside a cell.
            return False, False, 0, False
    header, first_data_row = _header(rows, expected)
    body = rows[first_data_row:]
    regular_share = sum(len(row) == len(header) for row in body) / len(body) if body else 1.0
    has_known_heading = any(cell.lower() in expected for cell in header)
    has_columns = len(header) > 1
    return has_known_heading, has_columns and regular_share > 0.8, regular_share, has_columns


def _has_spaced_header(head: list[str], separator: str, expected: Sequence[str]) -> bool:
    """Whether the header is like "id, text". If not, a cell's leading space is part of its text."""
    for line in head[:TITLE_ROWS]:
        first, *rest = line.split(separator)
        if rest and any(cell.strip(' "\n').lower() in expected for cell in (first, *rest)):
            return all(cell.startswith(" ") for cell in rest)
    return False


def _header(rows: list[list[str]], expected: Sequence[str]) -> tuple[list[str], int]:
    """The column names, and the index of the first row of data."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual_width = Counter(filled).most_common(1)[0][0] if rows else 0
    top = range(min(len(rows), TITLE_ROWS))
    named = [i for i in top if any(cell.strip().lower() in expected for cell in rows[i])]
    wide = [i for i in top if filled[i] >= usual_width]
    if expected == GLOSSARY_HEADER:  # Further down, "word" or "name" is a term, not a heading.
        named = [i for i in named if i <= min(wide, default=0) + (usual_width == 1)]
    named_and_wide = [i for i in named if i in wide]
    index = next(iter(named_and_wide or named or wide), 0)
    cells = [cell.strip() for cell in rows[index]] if rows else []
    is_data = any(len(cell) > 40 or cell.rstrip('"”').endswith(tuple(".!?。")) for cell in cells)
    if expected == GLOSSARY_HEADER:  # Terms are as short as names are, but definitions are not.
        phrases = [any(" " in cell.strip() for cell in row[1:]) for row in rows[index:]]
        is_data |= any(phrases[:1]) or 2 * sum(phrases) < len(phrases)
    if is_data and not named:
        return [f"column {number}" for number in range(1, len(cells) + 1)], index
    header: list[str] = []
    for number, cell in enumerate(cells, 1):
        header.append(cell if cell and cell not in header else f"{cell or 'column'} {number}")
    return header, index + 1


def _has_content(row: list[str]) -> bool:
    return any(cell.strip() for cell in row)
