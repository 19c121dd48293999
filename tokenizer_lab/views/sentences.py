"""Results in words. These return plain text; whoever shows it escapes it."""

from collections.abc import Mapping, Sequence

from tokenizer_lab.analysis.terms import History
from tokenizer_lab.errors import listing
from tokenizer_lab.metrics.table import Row
from tokenizer_lab.recipe import ALGORITHMS, Recipe
from tokenizer_lab.tokenizer.readable import Group, Token, visible

NOTICEABLE = 0.005


def who_gains_and_pays(rows: Sequence[Row]) -> str:
    """Counts only changes whose interval is clear of zero."""
    ordered = sorted((row for row in rows if _is_clear(row)), key=lambda row: row["change"])
    gains = [row for row in ordered if row["change"] < 0]
    pays = [row for row in reversed(ordered) if row["change"] > 0]
    if not ordered:
        if any(row["change"] for row in rows):
            return "No corpus differs clearly from the baseline."
        return "This is the baseline itself, so nothing changes."
    if not gains:
        return f"No corpus gains. {_who(pays, 'more')}"
    if len(pays) > 1:
        led = f"led by {pays[0]['corpus']} with {_amount(pays[0])} more"
        return f"{_who(gains, 'fewer')} {len(pays)} corpora pay for it, {led}."
    if pays:
        return (
            f"{_who(gains, 'fewer')} {pays[0]['corpus']} pays for it, with {_amount(pays[0])} more."
        )
    return f"{_who(gains, 'fewer')} No corpus pays for it."


def describe_mix(shares: Mapping[str, float]) -> str:
    """{"a": 0.7, "b": 0.15, "c": 0.15} -> "70% a, the rest in equal shares"."""
    ordered = sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])
    for count in range(3):
        rest = [shares[name] for name in ordered[count:]]
        if len(rest) > 1 and rest[0] - rest[-1] < 1e-6:
            named = listing(f"{shares[name]:.0%} {name}" for name in ordered[:count])
            return f"{named}, the rest in equal shares" if count else "equal shares"
    return listing(
        (
            f"{100 * shares[name]:.2g}% {name}" if shares[name] < 0.995 else f"100% {name}"
            for name in ordered
        ),
        3,
    )


def describe(recipe: Recipe, shares: Mapping[str, float], size: int) -> str:
    return f"{ALGORITHMS[recipe.algorithm]}, {size:,} tokens, {describe_mix(shares)}"


def count_tokens(tokens: Sequence[Token], groups: Sequence[Group]) -> str:
    text = f"{len(tokens):,} token{'s' * (len(tokens) != 1)}"
    if unknown := sum(token.unknown for token in tokens):
        text += f", ⚠ {unknown:,} unknown"
    return text + ", ⚠ some text dropped" * any(not group.tokens for group in groups)


def about_history(history: History) -> str:
    now = [step for step in history.steps if step.vocab_size <= history.vocab_size][-1]
    if len(history.pre_tokens) > 1:
        return (
            f"The split rule cuts it in {len(history.pre_tokens)} before any merge "
            f"({' | '.join(map(visible, history.pre_tokens))}), so it is never one token, at any "
            "size."
        )
    if history.whole_at and history.whole_at <= history.vocab_size:
        return f"It is one token from a vocabulary of {history.whole_at:,} on."
    if history.whole_at:
        return (
            f"It is {len(now.pieces)} tokens now, and becomes one at a vocabulary of "
            f"{history.whole_at:,}. A larger share for its corpus would bring that sooner."
        )
    return (
        f"It is {len(now.pieces)} tokens now, and no merge makes it one: it is too rare in the "
        "training text. Add text that has it."
    )


def _is_clear(row: Row) -> bool:
    if row["change"] is None or abs(row["change"]) < NOTICEABLE:
        return False
    return row["change_low"] is None or row["change_low"] * row["change_high"] > 0


def _who(rows: list[Row], direction: str) -> str:
    first, amount = rows[0]["corpus"], _amount(rows[0])
    if len(rows) == 1:
        return f"{first} needs {amount} {direction} tokens."
    return f"{len(rows)} corpora need {direction} tokens, led by {first} with {amount} {direction}."


def _amount(row: Row) -> str:
    size = abs(row["change"])
    return f"{size:.{1 if size < 0.1 else 0}%}"
