"""How commands print."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from rich.cells import cell_len

from tokenizer_lab import progress
from tokenizer_lab.caution import Caution
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.views.cautions import worded
from tokenizer_lab.views.spreadsheet import as_csv

Format = Literal["table", "csv", "json"]
SCORE_COLUMNS = (
    *("corpus", "share", "tokens", "tokens_per_byte", "tokens_per_word", "split_word_rate"),
    *("tokens_per_rare_term", "broken_character_rate", "premium", "change"),
    *("unknown_rate", "lossless"),
)
_CLEAR_LINE = "\r\x1b[K"


def say(*lines: str) -> None:
    for line in lines:
        _clear_progress()
        print(_harmless(line), file=sys.stderr)


def warn(cautions: Sequence[Caution], who: str = "This tokenizer") -> None:
    say(*(f"Warning: {sentence}" for sentence in worded(cautions, who)))


def show(
    rows: Sequence[Mapping[str, Any]],
    format: Format,
    columns: Sequence[str] = SCORE_COLUMNS,
    metrics: Mapping[str, Metric] = METRICS,
) -> None:
    """JSON and CSV hold every column; a table holds those of `columns` that have values."""
    _clear_progress()
    if format == "json":
        print(json.dumps(rows, indent=2, ensure_ascii=False))
    elif format == "csv":
        print(as_csv(rows), end="")
    else:
        _print_table(rows, [c for c in columns if any(r.get(c) is not None for r in rows)], metrics)


@contextmanager
def showing_progress() -> Iterator[None]:
    """One line that is rewritten on a terminal; in a log, a line for each stage."""
    last = ""

    def listener(news: progress.News | None) -> None:
        nonlocal last
        if news and sys.stderr.isatty():
            sys.stderr.write(f"{_CLEAR_LINE}{_harmless(news.doing)} {news.done:.0%}")
            sys.stderr.flush()
        elif news and news.doing != last and not news.routine:
            say(last := news.doing)

    with progress.listening(listener):
        yield


def _clear_progress() -> None:
    if sys.stderr.isatty():
        sys.stderr.write(_CLEAR_LINE)


def _print_table(
    rows: Sequence[Mapping[str, Any]], columns: list[str], metrics: Mapping[str, Metric]
) -> None:
    def cell(column: str, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if column in metrics and not isinstance(value, str):
            return metrics[column].show(value)
        return "" if value is None else _harmless(str(value))

    labels = [
        metrics[c].label if c in metrics else c.replace("_", " ").capitalize() for c in columns
    ]
    halves = [label.rpartition(" ")[::2] for label in labels]
    lines = [*zip(*halves, strict=True), *([cell(c, row.get(c)) for c in columns] for row in rows)]
    widths = [max(cell_len(line[index]) for line in lines) for index in range(len(columns))]
    is_text = [any(isinstance(row.get(column), str) for row in rows) for column in columns]
    for line in filter(any, lines):
        pads = [" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)]
        cells = zip(line, pads, is_text, strict=True)
        print("  ".join(text + pad if left else pad + text for text, pad, left in cells).rstrip())


def _harmless(text: str) -> str:
    """Control characters in users' text must not drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
