"""How a word is built, as a picture and as advice."""

from collections.abc import Sequence

from tokenizer_lab.analysis.word_history import History
from tokenizer_lab.errors import listing
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.tokenizer.readable import Group
from tokenizer_lab.views.common.recipe_words import LABELS
from tokenizer_lab.views.common.tokens import tokens_html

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


def about_history(history: History, usual: History | None = None) -> str:
    """Why the word has its tokens. `usual` is its usual form, if it was typed in another."""
    if len(history.pre_tokens) > 1:
        return (
            f"The split rule cuts it into {len(history.pre_tokens)} pieces before any merge "
            f"({' | '.join(map(readable.visible, history.pre_tokens))}), so it is never one "
            "token, at any size."
        )
    word = _quoted(history)
    whole_at = history.whole_at
    if len(history.now) == 1:
        since = f", from a vocabulary of {whole_at:,} on" if history.is_of_every_size else ""
        return f"{word} is one token{since}."
    later = ""
    if whole_at:
        later = f", and becomes one at a vocabulary of {whole_at:,}"
    elif history.is_of_every_size:
        later = ", and no vocabulary size makes it one on this mix"
    return f"{word} is {len(history.now)} tokens now{later}. {_advice(history, usual)}"


def about_usual_form(usual: History) -> str:
    count = "one token" if len(usual.now) == 1 else f"{len(usual.now)} tokens"
    if usual.holders:
        return f"The training text has it mostly as {_quoted(usual)}, which is {count}:"
    return f"Written as {_quoted(usual)}, the word is {count}:"


def _quoted(history: History) -> str:
    return f"“{readable.visible(history.word)}”"


def _advice(history: History, usual: History | None) -> str:
    holders = history.holders
    word_bytes = len(history.word.encode())
    if holders is None:
        return "This tokenizer is ready-made, so no mix changes that. Adapt can add merges to it."
    if word_bytes > (history.most_bytes or word_bytes):
        return f"It has {word_bytes} bytes, and no token may have over {history.most_bytes}."
    if usual and usual.holders and not history.whole_at:
        return "The word is rare in this form, and merges are learned separately for each form."
    trained = [name for name in holders if holders[name]]
    if holders and not trained:
        return f"The word occurs only in {listing(holders, 2)}. Give that text a share above 0."
    if trained and history.whole_at:
        return (
            f"A larger share for {listing(trained, 2)} would make it one token in a smaller "
            "vocabulary."
        )
    if trained and not history.is_of_every_size:
        return (
            f"A larger vocabulary, or a larger share for {listing(trained, 2)}, may make it one "
            "token."
        )
    if trained:
        return (
            f"In {listing(trained, 2)} the word is too rare, or occurs only inside longer words. "
            f"To make it one token, {_KEEP}."
        )
    form = " in this form" if usual and usual.holders else ""
    return (
        f"The word seldom or never occurs{form} in the training text. "
        f"Add text that has the word, or {_KEEP}."
    )


def _as_groups(pieces: Sequence[bytes]) -> list[Group]:
    tokens = []
    position = 0
    for piece in pieces:
        end = position + len(piece)
        tokens.append(readable.Token(-1, readable.spelled(piece), position, end, False))
        position = end
    return readable.groups(b"".join(pieces).decode("utf-8", "replace"), tokens)
