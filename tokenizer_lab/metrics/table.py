"""Turns tallies into a row of metrics for each corpus. A value with no meaning is None, never 0."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsFloat, TypedDict

import numpy as np

from tokenizer_lab.metrics.intervals import Pair, interval
from tokenizer_lab.metrics.tally import Tally
from tokenizer_lab.tokenizer import Fidelity

MOST_UNKNOWN_FOR_PREMIUM = 0.1


NOTICEABLE = 0.005  # A smaller change is not called a gain or a loss.


class Row(TypedDict, total=False):
    """One corpus's metrics (see `catalogue.py`). Changes need a baseline, and shares a recipe."""

    corpus: str
    share: float
    repetition: float | None
    bytes: int
    characters: int
    tokens: int
    tokens_per_byte: float
    bytes_per_token: float | None
    characters_per_token: float | None
    tokens_per_word: float | None
    split_word_rate: float | None
    rare_split_rate: float | None
    tokens_per_rare_term: float | None
    broken_character_rate: float
    unknown_rate: float
    lossless: bool
    recomposed: bool
    premium: float | None
    pivot: str | None  # What the premium is against.
    change: float | None
    change_low: float | None
    change_high: float | None
    rare_worse_rate: float | None
    rare_better_rate: float | None


def value(row: Mapping[str, Any], metric: str) -> float | None:
    """A row's metric by name."""
    return row.get(metric)


def rows(
    tallies: Mapping[str, Tally],
    pivots: Mapping[str, tuple[str, Tally]],
    baseline: Mapping[str, Tally] | None = None,
) -> list[Row]:
    """A row for each corpus. `pivots` has the language that a parallel one is held against."""
    table = []
    for name, tally in tallies.items():
        row = _measures(name, tally)
        if name in pivots:
            row["pivot"], of_pivot = pivots[name]
            both = (tally, of_pivot)
            if all(t.unknown_characters <= MOST_UNKNOWN_FOR_PREMIUM * t.characters for t in both):
                row["premium"] = ratio(tally.tokens, of_pivot.tokens)
        table.append(row | _changes(tally, baseline[name]) if baseline else row)
    return table


def with_shares(
    table: list[Row], shares: Mapping[str, float], natural: Mapping[str, float]
) -> list[Row]:
    """The rows with each corpus's share of the mix, and its ratio to the natural share."""

    def of(name: str) -> Row:
        times = ratio(shares[name], natural[name])
        # Rounded, so that a share of 30% is not above a limit of 30% in the last digit.
        share = round(shares[name], 10)
        repetition = times and round(times, 6)
        return {"corpus": name, "share": share, "repetition": repetition}

    return [of(row["corpus"]) | row for row in table]


def ratio(part: SupportsFloat, whole: float) -> float | None:
    return float(float(part) / whole) if whole else None


def gini(values: list[float]) -> float | None:
    """The Gini coefficient, 0 when all are equal: [1, 3] -> 0.25. None for fewer than two."""
    if len(values) < 2:
        return None
    array = np.array(values, float)
    return ratio(np.abs(array[:, None] - array).sum(), 2 * len(array) * array.sum())


def overall_cost(table: Iterable[Mapping[Any, Any]], traffic: Mapping[str, float]) -> float:
    """Tokens per byte served. Whatever is called "overall" is this, or its change."""
    return float(sum(traffic[row["corpus"]] * row["tokens_per_byte"] for row in table))


def pivots_in(table: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(row["pivot"] for row in table if isinstance(row["pivot"], str)))


def premium_gini(table: Sequence[Row]) -> float | None:
    return gini([row["premium"] for row in table if row["premium"] is not None])


def is_flattered(row: Mapping[str, Any]) -> bool:
    """Whether some of the text never became tokens, which makes the counts look low."""
    return bool(row["unknown_rate"] > 0 or not (row["lossless"] or row.get("recomposed")))


def _measures(name: str, tally: Tally) -> Row:
    tokens = tally.tokens
    terms = tally.term_tokens
    return {
        "corpus": name,
        "bytes": tally.bytes,
        "characters": tally.characters,
        "tokens": tokens,
        "tokens_per_byte": tokens / tally.bytes,
        "bytes_per_token": ratio(tally.bytes, tokens),
        "characters_per_token": ratio(tally.characters, tokens),
        "tokens_per_word": ratio(tokens, tally.words),
        "split_word_rate": ratio(tally.split_words, tally.words),
        "rare_split_rate": ratio(np.count_nonzero(terms > 1), len(terms)),
        "tokens_per_rare_term": ratio(terms.sum(), len(terms)),
        "broken_character_rate": tally.broken_characters / tally.characters,
        "unknown_rate": tally.unknown_characters / tally.characters,
        "lossless": tally.lossless,
        "recomposed": tally.fidelity == Fidelity.RECOMPOSED,
        "premium": None,
        "pivot": None,
    }


def _changes(tally: Tally, baseline: Tally) -> Row:
    low, high = interval([[Pair(tally, baseline)]]) or (None, None)
    terms = tally.term_tokens
    before = baseline.term_tokens
    return {
        "change": tally.tokens / baseline.tokens - 1 if baseline.tokens else None,
        "change_low": low,
        "change_high": high,
        "rare_worse_rate": ratio(np.count_nonzero(terms > before), len(terms)),
        "rare_better_rate": ratio(np.count_nonzero(terms < before), len(terms)),
    }


def gains_and_losses(
    rows: Sequence[Mapping[str, Any]],
) -> tuple[list[Mapping[str, Any]], list[Mapping[str, Any]]]:
    """The rows that take fewer tokens, and those that take more, the largest change first.

    A change counts if it is noticeable and its interval excludes zero. Every sentence that says
    that a corpus gains or loses rests on this.
    """
    clear = sorted(filter(_is_clear, rows), key=lambda row: -abs(row["change"]))
    return [row for row in clear if row["change"] < 0], [row for row in clear if row["change"] > 0]


def _is_clear(row: Mapping[str, Any]) -> bool:
    if row["change"] is None or abs(row["change"]) < NOTICEABLE:
        return False
    return row["change_low"] is None or row["change_low"] * row["change_high"] > 0
