"""Rows as text: a table for a terminal, or CSV that a spreadsheet can't mistake for formulas."""

import csv
import re
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from rich.cells import cell_len

from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.views.common.direction import without_overrides


def text_table(
    rows: Sequence[Mapping[str, Any]],
    columns: Sequence[str],
    metrics: Mapping[str, Metric] = METRICS,
) -> list[str]:
    """The lines of a table, with those of `columns` that have values."""
    columns = [column for column in columns if any(row.get(column) is not None for row in rows)]

    def cell(column: str, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if column in metrics and not isinstance(value, str):
            return metrics[column].show(value)
        return "" if value is None else without_controls(str(value))

    labels = [
        metrics[c].label if c in metrics else c.replace("_", " ").capitalize() for c in columns
    ]
    halves = [label.rpartition(" ")[::2] for label in labels]
    lines = [*zip(*halves, strict=True), *([cell(c, row.get(c)) for c in columns] for row in rows)]
    widths = [max(cell_len(line[index]) for line in lines) for index in range(len(columns))]
    is_text = [any(isinstance(row.get(column), str) for row in rows) for column in columns]
    padded = []
    for line in filter(any, lines):
        pads = [" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)]
        cells = zip(line, pads, is_text, strict=True)
        padded.append("  ".join(text + pad if left else pad + text for text, pad, left in cells))
    return [line.rstrip() for line in padded]


def without_controls(text: str) -> str:
    """The text with spaces for its control characters, so that it can't drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", without_overrides(text))


def as_csv(rows: Sequence[Mapping[Any, Any]]) -> str:
    lines: list[str] = []
    # `csv` quotes a cell for \r or \n only if its own line ending has that character. So it writes
    # \r\n, and the \r is cut off afterwards.
    file = SimpleNamespace(write=lambda line: lines.append(line.removesuffix("\r\n") + "\n"))
    writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return "".join(lines)


def _cell(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return None if value != value else value  # NaN becomes an empty cell.
