"""How a word is built, as a picture and as advice."""

from collections.abc import Sequence

from tokenizer_lab.analysis.word_history import History
from tokenizer_lab.errors import listing
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.tokenizer.readable import Group
from tokenizer_lab.views.conventions import LABELS
from tokenizer_lab.views.tokens import tokens_html

_KEEP = f"list it under “{LABELS['keep_whole']}”"


def history_html(history: History) -> str:
    """An HTML table with a row for each merge. Those past the tokenizer's own size are faint."""
    rows = "".join(
        f'<tr class="{"later" if step.vocab_size > history.vocab_size else ""}">'
        f"<td>{f'at {step.vocab_size:,}' if index else 'bytes'}</td>"
        f"<td>{tokens_html(_as_groups(step.pieces), ids=False)}</td></tr>"
        for index, step in enumerate(history.steps)
    )
    return f'<div class="history"><table>{rows}</table></div>'


def pieces_html(history: History) -> str:
    return tokens_html(_as_groups(history.now), ids=False)


def about_history(history: History) -> str:
    word, whole_at = b"".join(history.now), history.whole_at
    it = "In running text, after a space, it" if word.startswith(b" ") and word.strip() else "It"
    if len(history.pre_tokens) > 1:
        return (
            f"The split rule cuts it in {len(history.pre_tokens)} before any merge "
            f"({' | '.join(map(readable.visible, history.pre_tokens))}), so it is never one "
            "token, at any size."
        )
    if len(history.now) == 1:
        since = f", from a vocabulary of {whole_at:,} on" if history.is_of_every_size else ""
        return f"{it} is one token{since}."
    later = f", and becomes one at a vocabulary of {whole_at:,}" if whole_at else ""
    return f"{it} is {len(history.now)} tokens now{later}. {_advice(history, len(word))}"


def about_bare_form(spaced: History, bare: History) -> str:
    """A line on the word without its space. Empty where that gives the same pieces."""
    if [spaced.now[0][1:], *spaced.now[1:]] == bare.now:
        return ""
    count = "one token" if len(bare.now) == 1 else f"{len(bare.now)} tokens"
    return f"With no space before it, as at the start of a line, it is {count}:"


def _advice(history: History, word_bytes: int) -> str:
    holders = history.holders
    if holders is None:
        return "This tokenizer is ready-made, so no mix changes that. Adapt can add merges to it."
    if word_bytes > (history.most_bytes or word_bytes):
        return f"It has {word_bytes} bytes, and no token may have over {history.most_bytes}."
    trained = [name for name in holders if holders[name]]
    if holders and not trained:
        return f"Only {listing(holders, 2)} has it, at a share of 0. Give that a share."
    if trained and history.whole_at:
        return f"A larger share for {listing(trained, 2)} would bring that sooner."
    if trained and not history.is_of_every_size:
        return f"A larger vocabulary, or a larger share for {listing(trained, 2)}, may make it one."
    if trained:
        return (
            f"In {listing(trained, 2)} it is too rare, or only part of longer words, for a merge "
            f"to make it one. To have it whole, {_KEEP}."
        )
    return f"The training text holds it seldom or never. Add text that has it, or {_KEEP}."


def _as_groups(pieces: Sequence[bytes]) -> list[Group]:
    tokens, position = [], 0
    for piece in pieces:
        end = position + len(piece)
        tokens.append(readable.Token(-1, readable.spelled(piece), position, end, False))
        position = end
    return readable.groups(b"".join(pieces).decode("utf-8", "replace"), tokens)
