"""How commands print."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from tokenizer_lab.lab import Lab
from tokenizer_lab.metrics.catalogue import METRICS, Metric
from tokenizer_lab.recipe import Recipe
from tokenizer_lab.runtime import progress
from tokenizer_lab.tokenizer import Caution
from tokenizer_lab.views.common import recipe_words
from tokenizer_lab.views.common.caution_words import caution_sentences
from tokenizer_lab.views.common.text_table import as_csv, text_table, without_controls
from tokenizer_lab.views.corpora import corpus_notes

Format = Literal["table", "csv", "json"]
SCORE_COLUMNS = (
    *("corpus", "share", "tokens", "tokens_per_byte", "tokens_per_word", "split_word_rate"),
    *("tokens_per_rare_term", "broken_character_rate", "premium", "pivot", "change"),
    *("unknown_rate", "lossless"),
)
_CLEAR_LINE = "\r\x1b[K"


def say(*lines: str) -> None:
    for line in lines:
        _clear_progress()
        print(without_controls(line), file=sys.stderr)


def warn(cautions: Sequence[Caution], who: str = "This tokenizer") -> None:
    say(*(f"Warning: {sentence}" for sentence in caution_sentences(cautions, who)))


def show(
    rows: Sequence[Mapping[str, Any]],
    format: Format,
    columns: Sequence[str] = SCORE_COLUMNS,
    metrics: Mapping[str, Metric] = METRICS,
) -> None:
    """Prints rows: every column as JSON or CSV, or a table of the `columns` that have values."""
    _clear_progress()
    if format == "json":
        print(json.dumps(rows, indent=2, ensure_ascii=False))
    elif format == "csv":
        print(as_csv(rows), end="")
    else:
        print(*text_table(rows, columns, metrics), sep="\n")


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows progress. A terminal gets one line that is rewritten, and a log one line per stage."""
    last = ""

    def listener(news: progress.News | None) -> None:
        nonlocal last
        if news and sys.stderr.isatty():
            sys.stderr.write(f"{_CLEAR_LINE}{without_controls(news.doing)} {news.done:.0%}")
            sys.stderr.flush()
        elif news and news.doing != last and not news.routine:
            say(last := news.doing)

    with progress.listening(listener):
        yield


def _clear_progress() -> None:
    if sys.stderr.isatty():
        sys.stderr.write(_CLEAR_LINE)


def say_conventions(recipe: Recipe) -> None:
    say(" ".join(recipe_words.about_conventions(recipe)))
    say(*(f"Warning: {sentence}" for sentence in recipe_words.pitfalls(recipe.conventions)))


def say_read(lab: Lab) -> None:
    say(*corpus_notes.about_all(lab.collection.surveys))
