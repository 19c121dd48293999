"""Text as coloured tokens, in HTML."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby

from tokenizer_lab.analysis.terms import Hits
from tokenizer_lab.errors import listing
from tokenizer_lab.tokenizer import readable
from tokenizer_lab.tokenizer.readable import Group
from tokenizer_lab.views.common.numbers import share

MOST_SHOWN = 600
RAISED_KEY = "A dashed box takes several tokens, and its small number says how many."
SPLIT_KEY = (
    "Dots separate the tokens. Where a cut falls inside a character, the text is shown whole, "
    "with its number of tokens in brackets."
)
_NEVER_JOINS_NEXT = "ءآأؤإاةدذرزوژڈڑۀے"
# Indic scripts, Burmese and Khmer. Their fonts draw a dotted circle under a lone mark, and adding
# one ourselves can break font fallback.
_CIRCLED_BY_THE_FONT = re.compile("[\u0900-\u0dff\u1000-\u109f\u1780-\u17ff]")
CSS = """
.tokens { line-height: 1.3; font-size: 1.2rem; }
.tokens .line { margin: 0.1rem 0; }
.tokens .token { display: inline-block; vertical-align: top; text-align: center; margin: 2px 1px;
  padding: 2px 5px; border-radius: 5px; background: rgb(140 150 165 / 0.22);
  max-width: 100%; overflow-wrap: anywhere; print-color-adjust: exact; }
.tokens small { display: block; font-size: 0.66rem; opacity: 0.75; direction: ltr; }
.tokens sup { font-size: 0.7em; margin-inline-start: 2px; }
.tokens i { font-style: normal; opacity: 0.5; }
.tokens .broken { outline: 1.5px dashed rgb(140 150 165); outline-offset: -1.5px; }
.tokens .spans { box-shadow: inset 0 -3px #8d6fd6; }
.tokens .lost { background: rgb(209 73 91 / 0.12); color: #d1495b; }
.tokens .lost > bdi { text-decoration: line-through; }
/* column-reverse makes the history open scrolled to its last merges. */
.history { max-height: 520px; overflow: auto; display: flex; flex-direction: column-reverse; }
.history .tokens { font-size: 1rem; }
.history td:first-child { padding-right: 0.8rem; text-align: right; white-space: nowrap;
  font-size: 0.85rem; }
.history .later { opacity: 0.45; }
.tokens .worse { background: rgb(232 131 58 / 0.36); }
.tokens .better { background: rgb(59 125 216 / 0.32); }
"""
EXAMPLES = {
    "Mixed scripts": "The harvest came early. फ़सल जल्दी आ गई। جاء الحصاد مبكرا. 收成来得早。",
    "Code": "def parseHTTPResponse(raw_bytes) -> dict:\n    if raw_bytes != b'':\n\t\treturn {}",
    "Morphology": "unbelievably Donaudampfschifffahrt hawatakaotusaidia படித்துக்கொண்டிருக்கிறார்கள்",
    "Numbers": "3.14159 and 1,250,000 on 2031-07-04; ١٢٣ ४५६ 20310704",
    "Emoji": "Well done 👍🏽 👩‍🔬 🇰🇪 ❤️",
}


def tokens_html(
    groups: Sequence[Group],
    against: Sequence[Group] = (),
    *,
    ids: bool = True,
    attributes: Sequence[str] = (),
    space: str = "<i>␣</i>",
) -> str:
    """Tokens as HTML: orange where a stretch takes more than in `against`, blue where fewer.

    Without `ids`, a cut character shows how many tokens it takes, and not their bytes. Each
    group's box gets its `attributes`, which are HTML.
    """
    shown = groups[:MOST_SHOWN]
    surplus = readable.extra_tokens(groups, against or groups)
    lines: list[list[tuple[str | None, str]]] = [[]]
    for index, group in enumerate(shown):
        before = shown[index - 1].text if index else ""
        after = shown[index + 1].text if index + 1 < len(shown) else ""
        body = _body(_shaped(group.text, before, after), space)
        chip = _chip(group, body, surplus[index], ids, attributes[index] if attributes else "")
        if group.text.isspace() and not (group.tokens or ids):
            chip = " "  # Where boxes are only counted, a space that is no token gets none.
        lines[-1].append((_direction(group.text), chip))
        if "\n" in group.text:
            lines.append([])
    more = "" if len(groups) <= MOST_SHOWN else "<small>… the rest is counted but not shown</small>"
    return f'<div class="tokens">{"".join(map(_line, filter(None, lines)))}{more}</div>'


def key(groups: Sequence[Group], *, ids: bool) -> str:
    """How to read these tokens. It explains only the kinds of box that occur."""
    sentences = ["Ids are under the tokens."] if ids else []
    if any(group.is_broken for group in groups):
        cut = (
            "A dashed box is text that is cut inside a character. Each token's bytes are under it."
        )
        sentences.append(cut if ids else RAISED_KEY)
    if any(map(_spans_words, groups)):
        sentences.append("An underlined token spans words, which only some tokenizers allow.")
    return " ".join([*sentences, "␣ is a space, ↵ a line end and ⇥ a tab."])


def count_tokens(groups: Sequence[Group]) -> str:
    tokens = [token for group in groups for token in group.tokens]
    text = f"{len(tokens):,} {'token' if len(tokens) == 1 else 'tokens'}"
    if unknown := sum(token.unknown for token in tokens):
        lost = _examples(token.text for token in tokens if token.unknown)
        text += f", ⚠ {unknown:,} unknown, which loses {lost}"
    if dropped := [group.text for group in groups if not group.tokens]:
        text += f", ⚠ some text dropped: {_examples(dropped)}"
    return text


def about_hits(hits: Hits) -> str:
    """A Markdown sentence on how many terms got worse and better. It holds no user's text."""
    worse, better = (
        share(rate) if rate else "none" for rate in (hits.worse_rate, hits.better_rate)
    )
    return f"Of {hits.count:,} {hits.kind}, **{worse} got worse** and {better} got better."


def about_text(text: str) -> list[str]:
    """A sentence on the text's invisible characters, if it has any."""
    hidden = [f"U+{ord(c):04X} {_name(c)}" for c in dict.fromkeys(text) if _is_hidden(c)]
    return [f"The text holds invisible characters: {listing(hidden, 6)}."] if hidden else []


def _spans_words(group: Group) -> bool:
    return len(group.tokens) == 1 and bool(re.search(r"\S[ \t]+\S", group.text))


def _is_hidden(character: str) -> bool:
    is_blank = unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp")
    return (is_blank or "variation selector" in _name(character)) and character not in " \n\t\r"


def _name(character: str) -> str:
    return unicodedata.name(character, "control character").lower()


def _examples(texts: Iterable[str]) -> str:
    return listing((f"“{readable.visible(text[:20])}”" for text in dict.fromkeys(texts)), 3)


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


def _body(text: str, space: str) -> str:
    signs = {"␣": space} | {sign: f"<i>{sign}</i>" for sign in "↵⇥␍"}
    return "".join(signs.get(each) or escape(each) for each in readable.visible(text))


def _chip(group: Group, body: str, surplus: int, ids: bool, attributes: str) -> str:
    is_unknown = any(token.unknown for token in group.tokens)
    kinds = {
        "token": True,
        "broken": group.is_broken,
        "spans": _spans_words(group),
        "lost": is_unknown or not group.tokens,
        "worse": surplus > 0,
        "better": surplus < 0,
    }
    notes = []
    if group.is_broken and ids:
        pieces = (
            token.text.replace("><", " ").replace("<", " ").replace(">", " ")
            for token in group.tokens
        )
        notes.append(" | ".join(piece.strip() or "␣" for piece in pieces))
    if is_unknown or not group.tokens:
        notes.append("unknown" if is_unknown else "–" if group.text.isspace() else "dropped")
    elif ids:
        notes.append(" | ".join(str(token.id) for token in group.tokens))
    classes = " ".join(kind for kind in kinds if kinds[kind])
    below = "".join(f"<small>{escape(note)}</small>" for note in notes)
    below += f"<sup>{len(group.tokens)}</sup>" if group.is_broken and not ids else ""
    opening = f'span class="{classes}" {attributes}'.rstrip()
    return f"<{opening}><bdi>{body or '<i>∅</i>'}</bdi>{below}</span>"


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
