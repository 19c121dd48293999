"""Text as coloured tokens, in HTML."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from html import escape
from itertools import groupby

from tokenizer_lab.analysis.terms import History
from tokenizer_lab.errors import listing
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.tokenizer.readable import Group

MOST_SHOWN = 600
HUES = (212, 32, 142, 282, 350, 182)
_NEVER_JOINS_NEXT = "ءآأؤإاةدذرزوژڈڑۀے"
# Indic scripts, Burmese and Khmer. A circle of ours before their marks can break font fallback.
_CIRCLED_BY_THE_FONT = re.compile("[\u0900-\u0dff\u1000-\u109f\u1780-\u17ff]")
CSS = """
.tokens { line-height: 1.3; font-size: 1.2rem; }
.tokens .line { margin: 0.1rem 0; }
.tokens .token { display: inline-block; vertical-align: top; text-align: center; margin: 2px 1px;
  padding: 2px 5px; border-radius: 5px; background: hsl(var(--hue) 80% 58% / 0.24);
  max-width: 100%; overflow-wrap: anywhere; print-color-adjust: exact; }
.tokens small { display: block; font-size: 0.66rem; opacity: 0.75; direction: ltr; }
.tokens i { font-style: normal; opacity: 0.5; }
.tokens .broken { outline: 1.5px dashed hsl(var(--hue) 70% 50%); outline-offset: -1.5px; }
.tokens .lost { background: rgb(209 73 91 / 0.12); color: #d1495b; }
.tokens .lost > bdi { text-decoration: line-through; }
/* Reversed, it opens scrolled to the last merges. */
.history { max-height: 520px; overflow: auto; display: flex; flex-direction: column-reverse; }
.history .tokens { font-size: 1rem; }
.history td:first-child { padding-right: 0.8rem; text-align: right; white-space: nowrap;
  font-size: 0.85rem; }
.history .later { opacity: 0.45; }
.tokens .differs { border-inline-end: 3px solid #d1495b; }
"""
EXAMPLES = {
    "Mixed scripts": "The harvest came early. फ़सल जल्दी आ गई। جاء الحصاد مبكرا. 收成来得早。",
    "Code": "def parseHTTPResponse(raw_bytes) -> dict:\n    if raw_bytes != b'':\n\t\treturn {}",
    "Morphology": "unbelievably Donaudampfschifffahrt hawatakaotusaidia படித்துக்கொண்டிருக்கிறார்கள்",
    "Numbers": "3.14159 and 1,250,000 on 2031-07-04; ١٢٣ ४५६ 20310704",
    "Emoji": "Well done 👍🏽 👩‍🔬 🇰🇪 ❤️",
}


def differing_ends(splits: Mapping[str, Sequence[Group]]) -> set[int]:
    """Boundaries that some of the tokenizers make and others don't."""
    ends = [{group.end for group in groups if group.tokens} for groups in splits.values()]
    return set.union(*ends) - set.intersection(*ends) if ends else set()


def tokens_html(groups: Sequence[Group], marked: Collection[int] = (), *, ids: bool = True) -> str:
    shown = groups[:MOST_SHOWN]
    lines: list[list[tuple[str | None, str]]] = [[]]
    for index, group in enumerate(shown):
        before = shown[index - 1].text if index else ""
        after = shown[index + 1].text if index + 1 < len(shown) else ""
        chip = _chip(group, _shaped(group.text, before, after), index, group.end in marked, ids)
        lines[-1].append((_direction(group.text), chip))
        if "\n" in group.text:
            lines.append([])
    more = "" if len(groups) <= MOST_SHOWN else "<small>… the rest is counted but not shown</small>"
    return f'<div class="tokens">{"".join(map(_line, filter(None, lines)))}{more}</div>'


def history_html(history: History) -> str:
    """A row a merge. Those past the tokenizer's own size are faint."""
    rows = "".join(
        f'<tr class="{"later" if step.vocab_size > history.vocab_size else ""}">'
        f"<td>{f'at {step.vocab_size:,}' if index else 'bytes'}</td>"
        f"<td>{tokens_html(_as_groups(step.pieces), ids=False)}</td></tr>"
        for index, step in enumerate(history.steps)
    )
    return f'<div class="history"><table>{rows}</table></div>'


def count_tokens(tokens: Sequence[readable.Token], groups: Sequence[Group]) -> str:
    text = f"{len(tokens):,} {'token' if len(tokens) == 1 else 'tokens'}"
    if unknown := sum(token.unknown for token in tokens):
        lost = _examples(token.text for token in tokens if token.unknown)
        text += f", ⚠ {unknown:,} unknown, which loses {lost}"
    if dropped := [group.text for group in groups if not group.tokens]:
        text += f", ⚠ some text dropped: {_examples(dropped)}"
    return text


def _examples(texts: Iterable[str]) -> str:
    return listing((f"“{readable.visible(text[:20])}”" for text in dict.fromkeys(texts)), 3)


def about_history(history: History) -> str:
    now = [step for step in history.steps if step.vocab_size <= history.vocab_size][-1]
    if len(history.pre_tokens) > 1:
        return (
            f"The split rule cuts it in {len(history.pre_tokens)} before any merge "
            f"({' | '.join(map(readable.visible, history.pre_tokens))}), so it is never one "
            "token, at any size."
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


def _as_groups(pieces: Sequence[bytes]) -> list[Group]:
    tokens, position = [], 0
    for piece in pieces:
        tokens.append(
            readable.Token(-1, readable.spelled(piece), position, position + len(piece), False)
        )
        position += len(piece)
    return readable.groups(b"".join(pieces).decode("utf-8", "replace"), tokens)


def _line(chips: list[tuple[str | None, str]]) -> str:
    """Chips have no direction of their own, so each run of one direction gets it from a span."""
    base = current = next((direction for direction, _ in chips if direction), "ltr")
    directed = []
    for direction, chip in chips:
        current = direction or current
        directed.append((current, chip))
    runs = groupby(directed, key=lambda pair: pair[0])
    spans = "".join(f'<span dir="{d}">{"".join(chip for _, chip in run)}</span>' for d, run in runs)
    return f'<div class="line" dir="{base}" style="text-align: left">{spans}</div>'


def _chip(group: Group, text: str, index: int, differs: bool, ids: bool) -> str:
    is_unknown = any(token.unknown for token in group.tokens)
    kinds = {
        "token": True,
        "broken": group.is_broken,
        "lost": is_unknown or not group.tokens,
        "differs": differs,
    }
    notes = []
    if group.is_broken:
        pieces = (
            token.text.replace("><", " ").replace("<", " ").replace(">", " ")
            for token in group.tokens
        )
        notes.append(" | ".join(piece.strip() or "␣" for piece in pieces))
    if is_unknown or not group.tokens:
        notes.append("unknown" if is_unknown else "–" if group.text.isspace() else "dropped")
    elif ids:
        notes.append(" | ".join(str(token.id) for token in group.tokens))
    body = "".join(f"<i>{c}</i>" if c in "␣↵⇥␍" else escape(c) for c in readable.visible(text))
    classes = " ".join(kind for kind in kinds if kinds[kind])
    below = "".join(f"<small>{escape(note)}</small>" for note in notes)
    return (
        f'<span class="{classes}" style="--hue: {HUES[index % len(HUES)]}">'
        f"<bdi>{body or '<i>∅</i>'}</bdi>{below}</span>"
    )


def _shaped(text: str, before: str, after: str) -> str:
    """A mark cut from its letter gets a dotted circle; Arabic letters keep their joined forms."""
    is_mark = bool(text) and unicodedata.category(text[0]).startswith("M")
    lead = "\u200d" if _joins(before, text) else ""
    if is_mark and not _CIRCLED_BY_THE_FONT.match(text):
        lead = "◌"
    return lead + text + ("\u200d" if _joins(text, after) else "")


def _joins(left: str, right: str) -> bool:
    pair = left[-1:] + right[:1]
    are_letters = len(pair) == 2 and all(
        c.isalpha() and unicodedata.bidirectional(c) == "AL" for c in pair
    )
    return are_letters and pair[0] not in _NEVER_JOINS_NEXT and pair[1] != "ء"


def _direction(text: str) -> str | None:
    for character in text:
        if (kind := unicodedata.bidirectional(character)) in ("L", "EN", "AN", "R", "AL"):
            return "rtl" if kind in ("R", "AL") else "ltr"
    return None
