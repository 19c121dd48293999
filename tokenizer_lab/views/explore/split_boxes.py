"""The Inspect page's results: each tokenizer's tokens, under a line that counts them."""

import html
from collections.abc import Sequence
from itertools import accumulate, pairwise

from tokenizer_lab.analysis.inspection import Split
from tokenizer_lab.tokenizer.readable import Group
from tokenizer_lab.views.common import tokens
from tokenizer_lab.views.common.direction import escape


def about_colours(baseline: str) -> str:
    return (
        f"Orange text takes more tokens than with the baseline, {baseline}, and blue text takes "
        "fewer."
    )


def split_html(
    name: str, split: Split, against: Sequence[Group], notes: Sequence[str], *, ids: bool
) -> str:
    """`against` is the baseline's split of the same text. With it, boxes carry their offsets."""
    shown = split.groups[: tokens.MOST_SHOWN]
    attributes = []
    count = tokens.count_tokens(split.groups)
    if split.of_template is not None:
        parts = zip(split.groups, split.of_template, strict=True)
        added = sum(len(group.tokens) for group, is_added in parts if is_added)
        count += f", of which {added:,} are the template's"
        attributes = ["data-template" if is_added else "" for is_added in split.of_template]
    elif against:
        # The browser counts a text in UTF-16.
        lengths = (len(group.text.encode("utf-16-le")) // 2 for group in shown)
        attributes = [
            f'data-from="{a}" data-to="{b}"' for a, b in pairwise([0, *accumulate(lengths)])
        ]
    body = tokens.tokens_html(split.groups, against, ids=ids, attributes=attributes)
    if split.decoded is not None:
        body += f'<p class="decoded" dir="auto">{html.escape(split.decoded)}</p>'
    button = f'<button data-ids="{split.ids}">Copy ids</button>'
    return _section(name, f" · {escape(count)}{button}", body, notes)


def refusal_html(name: str, reason: str) -> str:
    return _section(name, "", "", [reason])


def notes_html(notes: Sequence[str]) -> str:
    return "".join(f'<p class="note">{escape(note)}</p>' for note in notes if note)


def _section(name: str, summary: str, body: str, notes: Sequence[str]) -> str:
    heading = f"<header><b>{escape(name)}</b>{summary}</header>"
    return f"<section>{heading}{notes_html(notes)}{body}</section>"
